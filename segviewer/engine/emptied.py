"""Notices a source that is empty in every case only because of how it is set to be read."""

from collections.abc import Iterator

import numpy as np

from segviewer.engine.doubts import with_problems
from segviewer.engine.loading import CaseLoader
from segviewer.engine.reading import LayerReader
from segviewer.model.config import REFERENCE
from segviewer.model.problem import suspect_reading
from segviewer.model.results import Results
from segviewer.pixels import Array
from segviewer.sources.base import Corpus, Source
from segviewer.support.errors import InputError

_VALUE_OPTIONS = ("threshold", "select", "ids", "shift", "colors", "channel", "invert", "ignore")


def check_emptied(results: Results, corpus: Corpus, loader: CaseLoader) -> Results:
    """Raises InputError for such a reference, and marks such a stage as suspect.

    An empty prediction matches an empty reference perfectly, so every score would be the best.
    """
    problems = []
    suspects = {problem.source for problem in results.problems if problem.suspect}
    for name in (REFERENCE, *(stage for stage in corpus.stages if stage not in suspects)):
        if settings := _emptying_settings(results, corpus, loader, name):
            source = corpus.sources[name]
            cause = f"It is empty in every case, only because of {' or '.join(settings)}."
            remedy = "Correct or remove that setting."
            if source.spec.threshold is not None:
                remedy += " A threshold is a share of the full range: for class ids, use `select`."
            if name == REFERENCE:
                raise InputError(
                    f"{source.label or name}: {cause}",
                    f"{remedy} If it should be empty, set `confirmed = true` on its source.",
                )
            problems.append(suspect_reading(name, cause, remedy, file=source.label))
    if not problems:
        return results
    return with_problems(results, corpus, [*results.problems, *problems])


def _emptying_settings(
    results: Results, corpus: Corpus, loader: CaseLoader, name: str
) -> list[str]:
    """The settings that may have emptied a source; none unless it is empty throughout."""
    source = corpus.sources.get(name)
    if source is None or source.spec.confirmed or source.is_stored:
        return []
    on_shapes = _shape_settings(source)
    options = source.spec.reading_options()
    on_values = [f"`{key}`" for key in _VALUE_OPTIONS if key in options]
    if name == REFERENCE and corpus.task.protocol.ignore is not None:
        on_values.append("`ignore` under [protocol]")
    if not (on_shapes or on_values) or not _is_always_empty(results, corpus, loader, name):
        return []
    return on_values if on_values and _files_hold_something(results, corpus, name) else on_shapes


def _shape_settings(source: Source) -> list[str]:
    """The settings that choose which shapes are drawn, and so leave no trace in the pixels."""
    drawn = source.facts.get("options")
    keys = [key for key in drawn if key in _VALUE_OPTIONS] if isinstance(drawn, dict) else []
    if source.spec.shapes:
        keys.append("shapes")
    return [f"`{key}`" for key in keys]


def _distinct_cases(results: Results, name: str, hashes: Array) -> Iterator[str]:
    """One case for each distinct hash. It is lazy, since the first case usually decides."""
    seen = set()
    for index in np.flatnonzero(results.layers[name].present):
        if (digest := hashes[index].tobytes()) not in seen:
            seen.add(digest)
            yield results.case_ids[int(index)]


def _is_always_empty(results: Results, corpus: Corpus, loader: CaseLoader, name: str) -> bool:
    kind, column = corpus.task.kind, results.layers[name]
    for case_id in _distinct_cases(results, name, column.pixels_sha256):
        layer = loader.load(case_id, [name], results, photo=False).layers.get(name)
        if layer is None:
            return False
        covered = kind.opacity(layer) != 0
        if name == REFERENCE and (ignored := kind.ignored(layer)) is not None:
            covered &= ~ignored
        if covered.any():
            return False
    return bool(column.present.any())


def _files_hold_something(results: Results, corpus: Corpus, name: str) -> bool:
    source = corpus.sources[name]
    reader = LayerReader(name, source.spec, corpus.task.kind)
    for case_id in _distinct_cases(results, name, results.layers[name].source_sha256):
        if locator := source.locate(case_id):
            raster, _ = reader.stored(locator)
            if raster.values.any() or (raster.alpha is not None and np.ptp(raster.alpha)):
                return True
    return False
