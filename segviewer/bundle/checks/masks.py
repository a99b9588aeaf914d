"""Scores the bundle's own `masks/` again, with no cache."""

from collections.abc import Iterator

import numpy as np

from segviewer.bundle.checks.alike import same_hashes
from segviewer.bundle.checks.counts import CountCheck, layer_hash
from segviewer.bundle.checks.explanations import explanation_faults
from segviewer.bundle.checks.malformed import as_mismatch
from segviewer.bundle.layers import mask_name, photo_name
from segviewer.bundle.schema import PER_CASE, Mismatch
from segviewer.bundle.stored import StoredBundle
from segviewer.engine.change_work import ChangeTally
from segviewer.engine.explaining import Explainer, baseline_of, explaining_counters
from segviewer.engine.parity import score_with_parities
from segviewer.engine.runner import Runner
from segviewer.model.config import PHOTOS
from segviewer.model.results import Results
from segviewer.sources.base import Corpus
from segviewer.support.progress import Progress


def rescore(
    bundle: StoredBundle, corpus: Corpus, runner: Runner, progress: Progress
) -> tuple[Results, Explainer]:
    """Scores with no cache. The explainer has counted what the bundle's explanations need."""

    def report(activity: str, done: int, total: int) -> None:
        progress("Re-scoring", done, total)

    spec, counters = bundle.spec, []
    if spec.attributes or bundle.results.error_kinds:
        baseline = baseline_of(spec.comparisons, spec.stages)
        counters = explaining_counters(corpus, baseline, bundle.results.error_kinds)
    tally = ChangeTally(counters, len(corpus.case_ids))
    results = score_with_parities(corpus, None, runner, report, tally=tally)
    return results, Explainer(corpus, None, runner, progress, tally.counts)


class StoredMaskCheck:
    origin = "masks/"

    def __init__(self, bundle: StoredBundle, runner: Runner, progress: Progress) -> None:
        self._bundle, self._runner, self._progress = bundle, runner, progress
        self.skipped: set[str] = set()

    def findings(self) -> Iterator[Mismatch]:
        bundle = self._bundle
        with as_mismatch(PER_CASE, input_errors=False):
            corpus = bundle.corpus(from_visuals=False)
            rescored, explainer = rescore(bundle, corpus, self._runner, self._progress)
            faulty: set[int] = set()
            yield from self._file_faults(rescored, faulty)
            counts = CountCheck(
                bundle, rescored, self.origin, from_files=False, skipped=self.skipped
            )
            faults = list(counts.findings(faulty))
            yield from faults
            if not faults and not faulty:
                yield from explanation_faults(bundle, rescored, explainer, self.origin)

    def _file_faults(self, rescored: Results, faulty: set[int]) -> Iterator[Mismatch]:
        """Names each bad file once, and adds every case that uses it to `faulty`."""
        bundle, results = self._bundle, self._bundle.results
        used, named = set(), set()
        rows = np.arange(len(results))
        same_pixels = {
            source: same_hashes(column.pixels_sha256, rescored.layers[source].pixels_sha256, rows)
            for source, column in results.layers.items()
            if source != PHOTOS
        }
        for source, index, name in self._stored_layers():
            used.add(name)
            if source != PHOTOS and same_pixels[source][index]:
                continue
            if layer_hash(rescored, source, index) == layer_hash(results, source, index):
                continue
            faulty.add(index)
            if name in named:
                continue
            named.add(name)
            if name in bundle.names:
                what = f"{source} of case {results.case_ids[index]}"
                yield Mismatch(name, f"its pixels are not those recorded for {what}")
            else:
                yield Mismatch(name, "it is missing")
        for name in sorted(bundle.names - used):
            if name.startswith(("masks/", "photos/")):
                yield Mismatch(name, "no case uses it")

    def _stored_layers(self) -> Iterator[tuple[str, int, str]]:
        """The source, case and file name of each layer that the bundle should hold."""
        results = self._bundle.results
        for source, column in results.layers.items():
            for index in np.flatnonzero(column.present).tolist():
                if source != PHOTOS:
                    yield source, index, mask_name(results, source, index)
                elif self._bundle.spec.contents.photos:
                    yield source, index, photo_name(results, index)
