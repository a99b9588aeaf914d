"""Notices label maps whose ids do not mean what the corpus takes them to mean."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from segviewer.model.config import REFERENCE, SourceSpec
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.pixels import Array
from segviewer.pixels.channels import listed
from segviewer.tasks.sense.findings import Specs, finding, source_words
from segviewer.tasks.sense.overlaps import Overlaps

_USUAL_VOID = 255
_LONGEST_ID_TABLE = 40
_CITYSCAPES_ROAD = 7, 0  # Its label id and its train id.
_IF_CITYSCAPES = (
    'For Cityscapes, set `format` on each source to "cityscapes" (label ids) or "cityscapes-train".'
)
_IF_OBJECTS = (
    'Ids that number objects need `task = "instances"`. To score the foreground alone, set '
    '`task = "mask"`, and `select = [0]` and `invert = true` on the reference and on each stage.'
)


@dataclass(frozen=True)
class _Stage:
    name: str
    specs: Specs
    overlaps: Overlaps
    has_class_list: bool

    @property
    def foreground(self) -> Overlaps:
        """A large background would hide that every other class is wrong."""
        return self.overlaps.where(self.overlaps.expected != 0)


def check_labels(results: Results, specs: Specs) -> list[Problem]:
    problems: list[Problem] = []
    checks = _binary_as_classes, _shifted, _other_class_ids, _other_object_ids, _nothing_right
    for name, scores in results.stages.items():
        if not len(scores.confusion):
            continue
        overlaps = Overlaps.sampled(scores.confusion, len(results))
        stage = _Stage(name, specs, overlaps, bool(results.classes))
        problem = next(filter(None, (check(stage) for check in checks)), None)
        if problem and problem not in problems:
            problems.append(problem)
    return problems + _unlisted_ids(results) + _unignored_void(results)


def _ids_setting(ids: dict[int, int], spec: SourceSpec) -> str:
    """The `ids` that add this mapping to the one that a source already has."""
    table = {int(stored): ids.get(read, read) for stored, read in spec.ids.items()}
    table = {stored: read for stored, read in (ids | table).items() if stored != read}
    entries = ", ".join(f"{stored} = {read}" for stored, read in sorted(table.items()))
    return f"`ids = {{ {entries} }}`"


def _binary_as_classes(stage: _Stage) -> Problem | None:
    expected = set(stage.overlaps.expected.tolist()) - {0}
    predicted = set(stage.overlaps.predicted.tolist()) - {0}
    if len(expected) != 1 or len(predicted) != 1 or expected == predicted:
        return None
    low, high = sorted(expected | predicted)
    if high not in (255, 65535):
        return None
    source = REFERENCE if high in expected else stage.name
    other = "a stage" if source == REFERENCE else "the reference"
    return finding(
        source,
        f"The masks of {source_words(source)} are 0/{high} and those of {other} are 0/{low}, so "
        "as classes their objects never match.",
        f"Set {_ids_setting({high: low}, stage.specs[source])} on {source_words(source)}, or set "
        '`task = "mask"`.',
    )


def _shifted(stage: _Stage) -> Problem | None:
    overlaps = stage.overlaps
    right = overlaps.share_right()
    for shift in (1, -1):
        agreeing = overlaps.where(overlaps.expected == overlaps.predicted + shift)
        share = agreeing.total / overlaps.total
        # One large class can fit by chance, as the background of a blank or inverted stage does.
        is_general = len(np.unique(agreeing.predicted)) > 1 or (
            agreeing.total == overlaps.total and overlaps.predicted.any()
        )
        if share > 0.5 and share > 2 * right and is_general:
            return finding(
                stage.name,
                f"The ids of stage {stage.name} look shifted by one: {right:.0%} of its pixels "
                f"are right, and {share:.0%} would be.",
                f"Set `shift = {stage.specs[stage.name].shift + shift}` on it.",
            )
    return None


def _other_class_ids(stage: _Stage) -> Problem | None:
    """One table, the same for all cases, makes the stage far better, or undoes a swap."""
    pooled = stage.overlaps.pooled()
    if len(np.unique(pooled.predicted)) < 2:
        return None
    ids = _renumbering(pooled.best_pairs())
    right, mapped = stage.foreground.share_right(), stage.foreground.share_right(ids)
    by_case = stage.foreground.best_pairs().total / max(stage.foreground.total, 1)
    is_far_better = mapped >= 0.5 and mapped > 2 * right and mapped > 0.9 * by_case
    is_swap = _is_swap(_renumbering(pooled.where(pooled.iou() > 0.5)))
    if not (is_far_better or is_swap) or len(ids) > _LONGEST_ID_TABLE:
        return None
    remedy = f"Set {_ids_setting(ids, stage.specs[stage.name])} on it."
    if _CITYSCAPES_ROAD in ids.items() or _CITYSCAPES_ROAD[::-1] in ids.items():
        remedy += f" {_IF_CITYSCAPES}"
    elif not stage.has_class_list:
        remedy += f" {_IF_OBJECTS}"
    return finding(
        stage.name,
        f"The regions of stage {stage.name} agree with the reference, but its ids do not: "
        f"{right:.0%} of the foreground has the right id, and {mapped:.0%} would with other ids.",
        remedy,
    )


def _renumbering(pairs: Overlaps) -> dict[int, int]:
    changed = pairs.where(pairs.expected != pairs.predicted)
    return dict(zip(changed.predicted.tolist(), changed.expected.tolist(), strict=True))


def _is_swap(ids: dict[int, int]) -> bool:
    """A model takes one class for another, but seldom does the reverse just as steadily."""
    return any(ids.get(expected) == predicted for predicted, expected in ids.items())


def _other_object_ids(stage: _Stage) -> Problem | None:
    """Each case needs a table of its own, as when ids number objects."""
    foreground = stage.foreground
    marked = foreground.where(foreground.predicted != 0)
    if not marked.total:
        return None
    right, matched = foreground.share_right(), marked.best_pairs().total / foreground.total
    # Among a few numbered objects, many ids agree by chance.
    may_be_objects = not stage.has_class_list and foreground.reference_counts_up
    if matched < 0.3 or right > matched * (0.75 if may_be_objects else 0.2):
        return None
    covered = marked.total / foreground.total
    return finding(
        stage.name,
        f"The foreground of stage {stage.name} agrees with the reference, but its ids do not: it "
        f"covers {covered:.0%} of the foreground, and has the right id on {right:.0%}.",
        f"{_IF_OBJECTS} If they are classes, map them with `ids` on the stage.",
    )


def _nothing_right(stage: _Stage) -> Problem | None:
    right = stage.overlaps.share_right()
    if right >= 0.02 or not stage.overlaps.predicted.any():
        return None
    return finding(
        stage.name,
        f"Only {right:.1%} of the pixels of stage {stage.name} are right.",
        f"If it uses other ids than the reference, map them with `ids` on it. {_IF_CITYSCAPES}",
    )


def _unignored_void(results: Results) -> list[Problem]:
    """Detection reads only a few references, and void may be rare."""
    if results.protocol.ignore is not None or _USUAL_VOID in results.classes:
        return []
    tables = [scores.confusion for scores in results.stages.values()]
    ids = _distinct(table[:, 1] for table in tables)
    if _USUAL_VOID not in ids or not 0 < max(ids - {_USUAL_VOID}, default=0) < _USUAL_VOID // 2:
        return []
    cause = f"Some references hold {_USUAL_VOID}, which is scored as a class."
    remedy = f"If it marks void, set `ignore = {_USUAL_VOID}` under [protocol]."
    if _USUAL_VOID in _distinct(table[:, 2] for table in tables):
        # Models predict classes, and not void.
        return [Problem("", REFERENCE, "", cause, remedy, "warning")]
    return [finding(REFERENCE, cause, remedy)]


def _distinct(columns: Iterable[Array]) -> set[int]:
    return {value for column in columns for value in np.unique(column).tolist()}


def _unlisted_ids(results: Results) -> list[Problem]:
    if not results.classes:
        return []
    known = [0, results.protocol.ignore or 0, *results.classes]
    found: dict[tuple[int, str], set[int]] = {}
    for stage, scores in results.stages.items():
        confusion = scores.confusion
        for source, column in ((REFERENCE, 1), (stage, 2)):
            rows = confusion[~np.isin(confusion[:, column], known)]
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
