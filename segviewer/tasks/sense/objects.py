"""Signs that a source of objects is being read wrongly."""

import numpy as np

from segviewer.model.config import REFERENCE
from segviewer.model.objects import PREDICTIONS, REFERENCES, Predicted
from segviewer.model.problem import Problem, suspect_reading
from segviewer.model.results import Results, StageScores
from segviewer.tasks.sense.findings import Specs

_FEWEST_OBJECTS = 5


def check_objects(results: Results, specs: Specs) -> list[Problem]:
    problems = []
    for stage, scores in results.stages.items():
        found = _other_classes(stage, scores) or _one_object_for_many(stage, scores)
        if found:
            source, cause, remedy = found
            problems.append(suspect_reading(source, cause, remedy, file=specs[source].path))
    return list(dict.fromkeys(problems))


def _other_classes(stage: str, scores: StageScores) -> tuple[str, str, str] | None:
    """The objects are found, but nearly never under their own class."""
    predicted, expected = scores.tables[PREDICTIONS.name], scores.tables[REFERENCES.name]
    outcomes = predicted.columns["outcome"]
    is_wrong = outcomes == Predicted.WRONG_CLASS
    rows = np.searchsorted(expected.case, predicted.case[is_wrong])
    rows += predicted.columns["partner"][is_wrong]
    confused = len(set(rows.tolist()))
    matched = int(np.count_nonzero(outcomes == Predicted.MATCHED))
    if not confused or (matched and confused < max(_FEWEST_OBJECTS, 4 * matched)):
        return None
    if not matched and confused < min(_FEWEST_OBJECTS, len(expected.case)):
        return None
    cause = (
        f"Stage {stage} finds {confused:,} objects under another class, and only {matched:,} "
        "under their own."
    )
    shifts = expected.columns["class_id"][rows] - predicted.columns["class_id"][is_wrong]
    for shift in (1, -1):
        if np.count_nonzero(shifts == shift) * 2 > len(shifts):
            return stage, f"{cause} Its ids look shifted.", f"Set `shift = {shift}` on it."
    return stage, cause, "Give its classes the reference's names, or map them with `ids` on it."


def _one_object_for_many(stage: str, scores: StageScores) -> tuple[str, str, str] | None:
    """A binary mask reads as one object, however many it shows."""
    predicted, expected = scores.tables[PREDICTIONS.name], scores.tables[REFERENCES.name]
    sides = (
        (stage, predicted, predicted.columns["is_merge"]),
        (REFERENCE, expected, expected.columns["is_split"]),
    )
    if predicted.columns["has_score"].any():
        return None
    most = max(len(predicted.case), len(expected.case))
    for source, rows, spans_several in sides:
        is_lone = bool(np.diff(rows.case).all())
        is_outnumbered = most >= max(_FEWEST_OBJECTS, 3 * len(rows.case))
        if is_lone and is_outnumbered and spans_several.sum() * 2 > len(rows.case):
            return (
                source,
                "It has one object on each picture where the other side has many, as if it held "
                "binary masks.",
                'Give each object its own id, or set task = "mask".',
            )
    return None
