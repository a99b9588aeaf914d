"""The third level: masks re-hashed and re-scored, with no cache."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
import PIL

from segviewer.bundle.checks.malformed import as_mismatch
from segviewer.bundle.container import Reader
from segviewer.bundle.differences import differences
from segviewer.bundle.layout import LAYOUT
from segviewer.bundle.schema import MANIFEST, PER_CASE, Mismatch
from segviewer.bundle.stored import StoredBundle, mask_name, photo_name
from segviewer.bundle.visuals import Illustrator
from segviewer.model.config import PHOTOS
from segviewer.model.metric import Measurement
from segviewer.model.results import Results
from segviewer.pixels.decode import check_size
from segviewer.support.progress import Progress

_SUMS_AGREE_TO = 1e-8


def check_stored_masks(bundle: StoredBundle, rescored: Results) -> Iterator[Mismatch]:
    """`rescored` comes from the bundle's own `masks/`."""
    results, used = bundle.results, set()
    for source, column in results.layers.items():
        for index in np.flatnonzero(column.present).tolist():
            if source == PHOTOS and not bundle.spec.contents.photos:
                break
            name = (
                photo_name(results, index)
                if source == PHOTOS
                else mask_name(results, source, index)
            )
            is_new = name not in used
            used.add(name)
            if is_new and name not in bundle.names:
                yield Mismatch(name, "it is missing")
            elif is_new and _hash(rescored, source, index) != _hash(results, source, index):
                what = f"{source} of case {results.case_ids[index]}"
                yield Mismatch(name, f"its pixels are not those recorded for {what}")
    for name in sorted(bundle.names - used):
        if name.startswith(("masks/", "photos/")):
            yield Mismatch(name, "no case uses it")
    yield from _count_faults(bundle, rescored, "masks/", from_files=False)


def check_against_corpus(
    bundle: StoredBundle, rescored: Results, from_files: bool = True
) -> Iterator[Mismatch]:
    """Not `from_files` if the corpus is a pack or a bundle, which hold only what was scored."""
    results = bundle.results
    for index, case_id in enumerate(results.case_ids):
        there = rescored.index_of.get(case_id)
        if there is None:
            yield Mismatch(PER_CASE, f"the corpus has no case {case_id}")
            continue
        for source in results.layers:
            # A recipient may hold the masks but have no right to the photos.
            if source == PHOTOS and source not in rescored.layers:
                continue
            found, recorded = _hash(rescored, source, there), _hash(results, source, index)
            if found != recorded:
                state = "is other than recorded" if found and recorded else "is not in both"
                yield Mismatch(PER_CASE, f"case {case_id}: the corpus's {source} {state}")
        tags = {tag: value for tag, value in rescored.tags_of(there).items() if tag in results.tags}
        for fault in differences({tag: results.tags[tag][index] for tag in tags}, tags, "tags"):
            yield Mismatch(PER_CASE, f"case {case_id}: by the corpus, {fault}")
    if not bundle.spec.subset:
        for case_id in rescored.case_ids:
            if case_id not in results.index_of:
                yield Mismatch(PER_CASE, f"it leaves out the corpus's case {case_id}")
    yield from _count_faults(bundle, rescored, "the corpus", from_files)


def _hash(results: Results, source: str, index: int) -> str | None:
    column = results.layers.get(source)
    if column is None:
        return None
    return column.source_hash(index) if source == PHOTOS else column.pixels_hash(index)


def _count_faults(
    bundle: StoredBundle, rescored: Results, origin: str, from_files: bool
) -> Iterator[Mismatch]:
    results = bundle.results
    subjects = [
        (f"stage {s}", each, rescored.stages.get(s), s) for s, each in results.stages.items()
    ]
    for pair, parity in results.parities.items():
        if not from_files and bundle.spec.sources[pair[0]].options.get("resize"):
            continue  # They were compared at their own size, and are stored at the reference's.
        again = rescored.parities.get(pair)
        label = f"parity of {' and '.join(pair)}"
        subjects.append(
            (label, parity.stages[pair[1]], again.stages[pair[1]] if again else None, "")
        )
    for label, recorded, fresh, stage in subjects:
        for index in np.flatnonzero(recorded.scored).tolist():
            there = rescored.index_of.get(results.case_ids[index])
            if fresh is None or there is None or not fresh.scored[there]:
                continue  # The missing or altered mask has been named already.
            found, expected = recorded.measurement(index), fresh.measurement(there)
            if not stage and not from_files:
                found, expected = _decisions_only(found), _decisions_only(expected)
            if found != expected:
                pair_of = msgspec.to_builtins(found), msgspec.to_builtins(expected)
                for fault in differences(*pair_of, tolerance=_SUMS_AGREE_TO):
                    where = f"case {results.case_ids[index]}, {label}"
                    yield Mismatch(PER_CASE, f"{where}: by {origin}, {fault}")


def _decisions_only(measured: Measurement) -> Measurement:
    """A bundle holds decisions, not the values behind them."""
    counts = {k: value for k, value in measured.counts.items() if k not in ("soft", "max_abs")}
    return Measurement(counts, measured.classes, measured.tables)


def check_visuals(bundle: StoredBundle, reader: Reader, progress: Progress) -> Iterator[Mismatch]:
    manifest = bundle.manifest
    assert manifest is not None
    illustrator = Illustrator(bundle.spec, bundle.results, manifest.selection)
    by_folder: dict[str, list[str]] = {}
    for name in sorted(bundle.names - {MANIFEST}):
        if name.startswith("visuals/"):
            by_folder.setdefault(name.rpartition("/")[0], []).append(name)
    with as_mismatch(MANIFEST):
        examples = illustrator.selection.examples
        chosen = [
            [bundle.results.case_ids[each.index], each.role, each.chosen_by] for each in examples
        ]
        listed = [[c["case_id"], c["selection_role"], c["chosen_by"]] for c in manifest.cases]
        if fault := next(differences(listed, chosen, "cases"), None):
            raise Mismatch(MANIFEST, f"by its own selection method, {fault}")
        entries = list(manifest.cases)
        for at, (example, stated) in enumerate(zip(examples, manifest.cases, strict=True)):
            progress("Checking visuals", at, len(examples))
            check_size(*bundle.results.sizes[example.index].tolist())
            folder = f"visuals/{illustrator.directory(at + 1, example)}"
            files = {n.rpartition("/")[2]: reader.read(n) for n in by_folder.pop(folder, [])}
            try:
                entries[at] = illustrator.entry(at + 1, example, files, stated["photo_orientation"])
            except Mismatch as mismatch:
                yield Mismatch(f"{folder}/{mismatch.file}", mismatch.detail)
                continue
            if manifest.runtime.get("pillow") != PIL.__version__:
                # Another decoder may differ by a level; the file's own hash has been checked.
                entries[at]["rgb_sha256"] = stated["rgb_sha256"]
        expected = illustrator.manifest(entries, manifest.runtime)
        found, wanted = msgspec.to_builtins(manifest), msgspec.to_builtins(expected)
        if bundle.spec.versions.get("summary_layout") != LAYOUT:
            found, wanted = _without_wording(found), _without_wording(wanted)
        for fault in differences(found, wanted, tolerance=_SUMS_AGREE_TO):
            yield Mismatch(MANIFEST, fault)
    for names in by_folder.values():
        yield Mismatch(names[0], "it belongs to no case in the manifest")


def _without_wording(manifest: dict[str, Any]) -> dict[str, Any]:
    """Another release may put the same facts in other words."""
    cases = [case | {"suggested_heading": "", "credit_line": ""} for case in manifest["cases"]]
    reasons = {key: sorted(manifest[key]) for key in ("empty_roles", "left_out")}
    return manifest | reasons | {"scope": "", "selection_method": "", "cases": cases}
