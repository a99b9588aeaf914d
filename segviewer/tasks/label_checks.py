"""Notices label maps whose ids do not mean what the corpus thinks they do."""

import numpy as np

from segviewer.model.config import REFERENCE
from segviewer.model.problem import Problem, suspect_reading
from segviewer.model.results import Results
from segviewer.pixels.channels import listed

_USUAL_VOID = 255


def label_suspicions(results: Results) -> list[Problem]:
    shifts = [problem for stage in results.stages if (problem := _shifted(results, stage))]
    return shifts + _strays(results) + _unignored_void(results)


def _unignored_void(results: Results) -> list[Problem]:
    """Detection reads only a few references, and void may be rare."""
    if results.protocol.ignore is not None or _USUAL_VOID in results.classes:
        return []
    ids = {each for stage in results.stages.values() for each in np.unique(stage.confusion[:, 1])}
    if _USUAL_VOID not in ids or not 0 < max(ids - {_USUAL_VOID}, default=0) < _USUAL_VOID // 2:
        return []
    cause = f"Some references hold {_USUAL_VOID}, which is scored as a class."
    remedy = f"If it marks void, set `ignore = {_USUAL_VOID}` under [protocol]."
    return [Problem("", REFERENCE, "", cause, remedy, "warning")]


def _shifted(results: Results, stage: str) -> Problem | None:
    _, expected, predicted, pixels = results.stages[stage].confusion.T
    total, right = pixels.sum(), pixels[expected == predicted].sum()
    for shift in (1, -1):
        agreeing = pixels[expected == predicted + shift].sum()
        if agreeing > total / 2 and agreeing > 2 * right:
            cause = (
                f"The ids of stage {stage} look shifted by one: {right / total:.0%} of its pixels "
                f"are right, and {agreeing / total:.0%} would be."
            )
            return suspect_reading(stage, cause, f"Set `shift = {shift}` on it.")
    if total and right < total / 50:
        cause = f"Only {right / total:.1%} of the pixels of stage {stage} are right."
        remedy = (
            "If it uses other ids than the reference, map them with `ids` on it; for Cityscapes, "
            'set `format` to "cityscapes" (label ids) or "cityscapes-train".'
        )
        return suspect_reading(stage, cause, remedy)
    return None


def _strays(results: Results) -> list[Problem]:
    if not results.classes:
        return []
    known = [0, results.protocol.ignore or 0, *results.classes]
    found: dict[tuple[int, str], set[int]] = {}
    for stage, scores in results.stages.items():
        for source, column in ((REFERENCE, 1), (stage, 2)):
            rows = scores.confusion[~np.isin(scores.confusion[:, column], known)]
            for index, value in rows[:, [0, column]].tolist():
                found.setdefault((index, source), set()).add(value)
    return [
        Problem(
            results.case_ids[index],
            source,
            f"{source}/{results.case_ids[index]}",
            f"It holds ids that are not in the class list: {listed([*map(str, sorted(ids))])}. "
            "They are scored as classes of their own.",
            "Add them to `classes`, or map them with `ids` on its source.",
            "warning",
        )
        for (index, source), ids in found.items()
    ]
