"""Notices binary masks that are inverted, or that cannot match the reference at all."""

from dataclasses import dataclass

import numpy as np

from segviewer.model.config import REFERENCE
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.pixels import Array
from segviewer.tasks.sense.findings import Specs, finding, invert_remedy, source_words

# A poor model's masks correlate with the reference at about 0, and an inverted model's far below.
_INVERTED_CORRELATION = -0.4
# One or two masks can miss their objects by chance.
_FEWEST_MISSES = 3
_FILTERS = ("threshold", "select", "ids", "colors", "ignore", "channel")


@dataclass(frozen=True)
class _Areas:
    """Pixel counts of a stage's scored cases, as floats."""

    predicted: Array
    expected: Array
    shared: Array
    picture: Array

    @classmethod
    def of(cls, results: Results, stage: str) -> "_Areas":
        scores = results.stages[stage]
        tp, fp, fn = (scores.whole.counts[name][scores.scored] * 1.0 for name in ("tp", "fp", "fn"))
        picture = results.sizes[scores.scored].prod(axis=1) * 1.0
        return cls(predicted=tp + fp, expected=tp + fn, shared=tp, picture=picture)

    @property
    def mean_iou(self) -> float:
        union = self.predicted + self.expected - self.shared
        return float(np.mean(np.where(union > 0, self.shared / np.maximum(union, 1), 1)))

    def with_stage_inverted(self) -> "_Areas":
        shared = self.expected - self.shared
        return _Areas(self.picture - self.predicted, self.expected, shared, self.picture)

    def with_reference_inverted(self) -> "_Areas":
        shared = self.predicted - self.shared
        return _Areas(self.predicted, self.picture - self.expected, shared, self.picture)

    @property
    def are_opposite(self) -> bool:
        """By Matthews' correlation, which an empty or a full mask cannot make negative."""
        spread = self.predicted * (self.picture - self.predicted)
        spread *= self.expected * (self.picture - self.expected)
        known = spread > 0
        if not known.any():
            return False
        covariance = self.shared * self.picture - self.predicted * self.expected
        correlation = np.mean(covariance[known] / np.sqrt(spread[known]))
        inverted = max(self.with_stage_inverted().mean_iou, self.with_reference_inverted().mean_iou)
        return bool(correlation <= _INVERTED_CORRELATION and inverted > 2 * self.mean_iou)


def check_masks(results: Results, specs: Specs) -> list[Problem]:
    areas = {
        stage: _Areas.of(results, stage)
        for stage, scores in results.stages.items()
        if scores.scored.any()
    }
    opposite = [stage for stage in areas if areas[stage].are_opposite]
    # Objects are usually smaller than their background, which tells which side is inverted.
    if opposite and all(
        stage in opposite and found.expected.sum() > found.predicted.sum()
        for stage, found in areas.items()
    ):
        return [_inverted_reference(opposite[0], areas[opposite[0]], specs)]
    problems = [_inverted_stage(stage, areas[stage], specs) for stage in opposite]
    for stage, found in areas.items():
        if stage not in opposite and (problem := _no_overlap(stage, found, specs)):
            problems.append(problem)
    return problems


def _inverted_reference(stage: str, areas: _Areas, specs: Specs) -> Problem:
    cause = (
        f"The reference looks inverted: stage {stage} has a mean IoU of {areas.mean_iou:.2f} with "
        f"it, and of {areas.with_reference_inverted().mean_iou:.2f} with its complement."
    )
    remedy = f"{invert_remedy(REFERENCE, specs)} If it shows the objects, invert the stages."
    return finding(REFERENCE, cause, remedy)


def _inverted_stage(stage: str, areas: _Areas, specs: Specs) -> Problem:
    cause = (
        f"Stage {stage} looks inverted: its mean IoU is {areas.mean_iou:.2f}, and that of its "
        f"complement is {areas.with_stage_inverted().mean_iou:.2f}."
    )
    remedy = f"{invert_remedy(stage, specs)} If it shows the objects, invert the reference."
    return finding(stage, cause, remedy)


def _no_overlap(stage: str, areas: _Areas, specs: Specs) -> Problem | None:
    """A stage that really found nothing must fail its gates, so blank files are not suspect."""
    if areas.shared.any() or not areas.expected.any():
        return None
    misses = np.count_nonzero(areas.predicted * areas.expected)
    if misses >= _FEWEST_MISSES:
        return finding(
            stage,
            f"None of the {misses:,} masks of stage {stage} shares a pixel with its reference.",
            "Check that both mark the same class, and that their files are named alike.",
        )
    options = specs[stage].reading_options()
    filters = [name for name in _FILTERS if name in options]
    if filters and not areas.predicted.any():
        return finding(
            stage,
            f"Every mask of {source_words(stage)} is empty once its `{filters[0]}` is applied.",
            f"Correct or remove `{filters[0]}`.",
        )
    return None
