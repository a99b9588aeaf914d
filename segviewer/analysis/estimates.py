"""Evaluates a corpus's aggregates, for one stage or for two on the same cases."""

from collections.abc import Sequence

import numpy as np

from segviewer.model.aggregate import Aggregate, Estimate, Sample
from segviewer.model.results import Results
from segviewer.pixels import Array


def scored_in_all(results: Results, stages: Sequence[str]) -> Array:
    """Marks the cases that every one of the stages has scored."""
    scored: Array = np.logical_and.reduce([results.stage(stage).scored for stage in stages])
    return scored


def estimates(
    results: Results, aggregates: Sequence[Aggregate], stages: Sequence[str], chosen: Array
) -> list[list[Estimate]]:
    """For each aggregate, its estimate in each stage, on the chosen cases that all have scored."""
    scored = scored_in_all(results, stages)
    samples = [Sample(results, stage, chosen, scored) for stage in stages]
    return [[aggregate.estimate(sample) for sample in samples] for aggregate in aggregates]


def difference(before: float | None, after: float | None) -> float | None:
    """Later minus earlier, if both exist."""
    if before is None or after is None:
        return None
    return after - before
