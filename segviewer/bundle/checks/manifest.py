"""Rebuilds the illustrated cases from their files, and their manifest from those."""

from collections.abc import Iterator

import msgspec
import PIL

from segviewer.analysis.examples import Example
from segviewer.bundle.checks.malformed import as_mismatch
from segviewer.bundle.container import Reader
from segviewer.bundle.differences import differences
from segviewer.bundle.documents import Json
from segviewer.bundle.formats import FORMATS
from segviewer.bundle.measurements import SUMS_AGREE_TO
from segviewer.bundle.schema import MANIFEST, Manifest, Mismatch
from segviewer.bundle.stored import StoredBundle
from segviewer.bundle.visuals import Illustrator
from segviewer.pixels.limits import check_size
from segviewer.support.progress import Progress

_SENTENCES = ("scope", "selection_method", "empty_roles", "left_out")
_CASE_SENTENCES = ("suggested_heading", "credit_line")


class ManifestCheck:
    """The layout decides which cases are chosen, and in what words; all figures are checked."""

    def __init__(
        self, bundle: StoredBundle, manifest: Manifest, reader: Reader, progress: Progress
    ) -> None:
        self._bundle, self._manifest = bundle, manifest
        self._reader, self._progress = reader, progress
        self._illustrator = Illustrator(bundle.spec, bundle.results, manifest.selection)
        layout = bundle.spec.versions.get("summary_layout", "")
        self._is_older = layout in FORMATS[bundle.spec.format_version].older_layouts
        self._files: dict[str, list[str]] = {}
        self.is_rechecked = True
        """False if an older layout chose other cases or words than today's would."""
        self.notes: list[str] = []

    def findings(self) -> Iterator[Mismatch]:
        for name in sorted(self._bundle.names - {MANIFEST}):
            if name.startswith("visuals/"):
                self._files.setdefault(name.rpartition("/")[0], []).append(name)
        with as_mismatch(MANIFEST):
            examples, entries = self._examples(), list(self._manifest.cases)
            for at, example in enumerate(examples):
                self._progress("Checking visuals", at, len(examples))
                try:
                    entries[at] = self._entry(at + 1, example, entries[at])
                except Mismatch as mismatch:
                    yield mismatch
            yield from self._compare(self._illustrator.manifest(entries, self._manifest.runtime))
        for names in self._files.values():
            yield Mismatch(names[0], "it belongs to no case in the manifest")

    def _examples(self) -> list[Example]:
        results, chosen = self._bundle.results, self._illustrator.selection.examples
        listed = [[c["case_id"], c["selection_role"], c["chosen_by"]] for c in self._manifest.cases]
        expected = [[results.case_ids[each.index], each.role, each.chosen_by] for each in chosen]
        fault = next(differences(listed, expected, "cases"), None)
        if fault is None:
            return chosen
        if not self._is_older:
            raise Mismatch(MANIFEST, f"by its own selection method, {fault}")
        self.is_rechecked = False
        return [Example(results.index_of[case_id], role, by) for case_id, role, by in listed]

    def _entry(self, number: int, example: Example, stated: Json) -> Json:
        check_size(*self._bundle.results.sizes[example.index].tolist())
        folder = f"visuals/{self._illustrator.directory(number, example)}"
        names = self._files.pop(folder, [])
        files = {name.rpartition("/")[2]: self._reader.read(name) for name in names}
        try:
            rebuilt = self._illustrator.rebuild(example, files, stated["photo_orientation"])
            entry = self._illustrator.entry(number, example, rebuilt)
        except Mismatch as mismatch:
            raise Mismatch(f"{folder}/{mismatch.file}", mismatch.detail) from mismatch
        pillow = self._manifest.runtime.get("pillow")
        if entry["rgb_sha256"] != stated["rgb_sha256"] and pillow != PIL.__version__:
            # Another decoder may differ by a level. The file's own hash has been checked.
            entry["rgb_sha256"] = stated["rgb_sha256"]
            self.notes.append(
                f"Pillow {PIL.__version__} does not decode the photos to the rgb_sha256 that "
                f"Pillow {pillow} recorded, so only the hashes of their files were confirmed."
            )
        return entry

    def _compare(self, expected: Manifest) -> Iterator[Mismatch]:
        found, wanted = msgspec.to_builtins(self._manifest), msgspec.to_builtins(expected)
        faults = list(differences(found, wanted, tolerance=SUMS_AGREE_TO))
        if faults and self._is_older:
            self.is_rechecked = False
            facts = _without_sentences(found), _without_sentences(wanted)
            faults = list(differences(*facts, tolerance=SUMS_AGREE_TO))
        yield from (Mismatch(MANIFEST, fault) for fault in faults)


def _without_sentences(manifest: Json) -> Json:
    cases = [case | dict.fromkeys(_CASE_SENTENCES) for case in manifest["cases"]]
    return manifest | dict.fromkeys(_SENTENCES) | {"cases": cases}
