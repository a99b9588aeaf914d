"""Checks a bundle against the corpus that it claims to come from."""

from collections.abc import Iterator

import numpy as np

from segviewer.bundle.checks.alike import rows_in, same_layers
from segviewer.bundle.checks.counts import CountCheck, layer_hash
from segviewer.bundle.checks.explanations import explanation_faults
from segviewer.bundle.checks.masks import rescore
from segviewer.bundle.checks.original import Original
from segviewer.bundle.checks.statements import differing_statements
from segviewer.bundle.differences import differences
from segviewer.bundle.documents import as_json
from segviewer.bundle.schema import DETECTIONS, PER_CASE, Mismatch
from segviewer.bundle.specification import encodings_used, recorded_versions
from segviewer.bundle.stored import StoredBundle
from segviewer.engine.runner import Runner
from segviewer.model.config import PHOTOS
from segviewer.model.results import Results
from segviewer.pixels import Array
from segviewer.support.progress import Progress
from segviewer.support.version import __version__


class CorpusCheck:
    """Other pixels, files, tags or counts are faults. Other settings are only named."""

    origin = "the corpus"

    def __init__(
        self, bundle: StoredBundle, original: Original, runner: Runner, progress: Progress
    ) -> None:
        self._bundle, self._original = bundle, original
        corpus = original.as_recorded(bundle)
        self._rescored, self._explainer = rescore(bundle, corpus, runner, progress)
        # A pack does not hold the files, but it recorded their hashes and problems.
        self._files = original.stored.results if original.stored else self._rescored
        self._read_otherwise: set[str] = set()
        """The sources that disagree with the bundle, where no changed file explains it."""
        self.skipped: set[str] = set()
        self.differences = differing_statements(bundle, original, self._files)
        """By key of the specification, how the corpus differs."""

    def findings(self) -> Iterator[Mismatch]:
        results, rescored = self._bundle.results, self._rescored
        faulty = set()
        rows = rows_in(rescored, results)
        for index in np.flatnonzero(~self._surely_same(rows)).tolist():
            case_id = results.case_ids[index]
            if rows[index] < 0:
                self._read_otherwise.update(results.layers)
                yield Mismatch(PER_CASE, f"the corpus has no case {case_id}")
                continue
            for fault in self._case_faults(index, int(rows[index])):
                faulty.add(index)
                yield Mismatch(PER_CASE, f"case {case_id}: {fault}")
        if not self._bundle.spec.subset:
            for there in np.flatnonzero(rows_in(results, rescored) < 0).tolist():
                self._read_otherwise.update(results.layers)
                case_id = rescored.case_ids[there]
                yield Mismatch(PER_CASE, f"it leaves out the corpus's case {case_id}")
        yield from self._detection_faults()
        from_files = self._original.stored is None
        counts = CountCheck(self._bundle, rescored, self.origin, from_files, self.skipped)
        for mismatch in counts.findings(faulty):
            self._read_otherwise.update(results.layers)
            yield mismatch
        if not faulty and not self._read_otherwise:
            yield from explanation_faults(self._bundle, rescored, self._explainer, self.origin)

    def _detection_faults(self) -> Iterator[Mismatch]:
        spec, recorded = self._bundle.spec, self._bundle.results.detections
        # Format 1 has no such file, and a subset's is empty.
        if spec.format_version > 1 and not spec.subset:
            found = as_json(self._rescored.detections)
            for fault in differences(as_json(recorded), found, "the matches"):
                yield Mismatch(DETECTIONS, f"by the corpus, {fault}")

    def _surely_same(self, rows: Array) -> Array:
        """Marks cases in which `_case_faults` would find nothing."""
        results, rescored = self._bundle.results, self._rescored
        same: Array = (rows >= 0) & (results.sizes == rescored.sizes[rows]).all(axis=1)
        # A pack's files are not the corpus's, so its cases are all compared one by one.
        same &= self._files is rescored
        for source, column in results.layers.items():
            if source != PHOTOS or source in rescored.layers:
                same &= same_layers(column, rescored.layers.get(source), rows)
        for tag in rescored.tags.keys() & results.tags.keys() - set(results.tags.attributes):
            texts = zip(results.tags[tag], rescored.tags[tag].take(rows), strict=True)
            same &= np.array([stated == found for stated, found in texts], np.bool_)
        return same

    def _case_faults(self, index: int, there: int) -> Iterator[str]:
        results, rescored = self._bundle.results, self._rescored
        for source in results.layers:
            # A recipient may hold the masks but have no right to the photos.
            if source == PHOTOS and source not in rescored.layers:
                continue
            if fault := self._layer_fault(source, index, there):
                yield f"the corpus's {source} {fault}"
        size, found = results.sizes[index].tolist(), rescored.sizes[there].tolist()
        if size != found and any(found):
            yield f"the corpus's is {found[0]}×{found[1]}, not {size[0]}×{size[1]}"
        given = results.tags.keys() - results.tags.attributes
        tags = {tag: value for tag, value in rescored.tags_of(there).items() if tag in given}
        for fault in differences({tag: results.tags[tag][index] for tag in tags}, tags, "tags"):
            yield f"by the corpus, {fault}"

    def _layer_fault(self, source: str, index: int, there: int) -> str | None:
        results = self._bundle.results
        found, recorded = (
            layer_hash(self._rescored, source, there),
            layer_hash(results, source, index),
        )
        if not (found and recorded):
            if found == recorded:
                return None
            self._read_otherwise.add(source)
            return "is not in both"
        file_hash = self._files.layers[source].source_hash(there)
        file_differs = file_hash != results.layers[source].source_hash(index)
        if file_differs and not self._hashes_are_comparable(source, results.case_ids[index]):
            self.differences["source_sha256"] = (
                f"Release {self._bundle.spec.versions.get('segviewer')} hashed the records of "
                f"{source} to other values than this one does, so only their pixels were compared."
            )
            file_differs = False
        if found != recorded:
            if not file_differs:
                self._read_otherwise.add(source)
            return "is other than recorded"
        if _dtype(self._rescored, source, there) != _dtype(results, source, index):
            return "has another dtype than recorded"
        if file_differs:
            return "has the recorded pixels, but its file has another source_sha256"
        return None

    def _hashes_are_comparable(self, source: str, case_id: str) -> bool:
        """A file's hash is final. A record within a file is hashed as each release encodes it."""
        if self._original.stored:
            return self._original.stored.spec.versions.get("segviewer") == self._release
        locator = self._original.corpus.sources[source].locate(case_id)
        is_file = locator is not None and locator.content is None and locator.fetch is None
        return is_file or self._release == __version__

    @property
    def _release(self) -> str | None:
        return self._bundle.spec.versions.get("segviewer")

    def likely_causes(self) -> list[str]:
        """Why unchanged files gave other results. Ask after `findings`."""
        if not self._read_otherwise:
            return []
        causes = [*filter(None, map(self._changed_reading, sorted(self._read_otherwise)))]
        stated, now = self._bundle.spec.versions, recorded_versions()
        differing = [name for name in now if name in stated and stated[name] != now[name]]
        if differing:
            theirs, ours = (", ".join(f"{n} {v[n]}" for n in differing) for v in (stated, now))
            causes.append(
                f"Likely cause: the bundle was made with {theirs}, and this is {ours}. Versions "
                "can draw or decode the same file differently. Verify it with its own versions."
            )
        return causes

    def _changed_reading(self, name: str) -> str | None:
        source, record = self._original.corpus.sources.get(name), self._bundle.spec.sources[name]
        if source is None or self._original.stored:
            return None
        theirs, ours = record.rule or "as stored", source.rule or "as stored"
        if theirs == ours:
            theirs = "; ".join(sorted(record.encodings))
            ours = "; ".join(sorted(encodings_used(self._rescored, name)))
        if theirs == ours or not ours:
            return None
        return (
            f"Likely cause: {name} was read by the rule “{theirs}”, which is now “{ours}”. "
            "Export it again, or verify it with the release that made it."
        )


def _dtype(results: Results, source: str, index: int) -> str:
    column = results.layers[source]
    dtype: str = column.kinds[column.kind[index]][0]
    return dtype
