"""Decides the task and the ignore value of arrays that a program gives in memory."""

import operator
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from segviewer.model.case import Locator
from segviewer.pixels.channels import distinct
from segviewer.sources.formats.arrays import decode_array
from segviewer.support.errors import InputError

_VOID = 255
_MOST_CLASSES_IN_A_PICTURE = 64


@dataclass(frozen=True)
class DetectedTask:
    task: str
    ignore: int | None
    notes: tuple[str, ...]
    """What was decided, for the user to see."""


def detect_task(
    references: Iterable[Locator], *, task: str | None, ignore: int | None, classes: Collection[int]
) -> DetectedTask:
    """Fills in `task` and `ignore` where they are None, by the values of every reference."""
    if isinstance(ignore, np.integer):
        ignore = operator.index(ignore)
    if task == "commands":
        raise InputError("Arrays hold no commands.", 'Give task="mask".')
    if task in ("matte", "instances") or (task is not None and ignore is not None):
        return DetectedTask(task, ignore, ())
    values = _values_by_label(references)
    if values is None:
        notes = () if task else ('The task is "matte": the reference holds fractions.',)
        return DetectedTask(task or "matte", ignore, notes)
    found = set[int]().union(*values.values()) - {0, ignore}
    decisions = []
    if task is None:
        task, reason = _task_of_ids(values, found, has_classes=bool(classes))
        decisions.append(f'The task is "{task}": {reason}.')
    if ignore is None and _VOID not in classes and _has_void(values, found, task):
        ignore = _VOID
        decisions.append(f"Reference pixels of {_VOID} are ignored; `classes` can name that id.")
    return DetectedTask(task, ignore, tuple(decisions))


def _values_by_label(references: Iterable[Locator]) -> dict[str, set[int]] | None:
    """The whole numbers in each array, or None if some array holds fractions."""
    found = {}
    for locator in references:
        try:
            pixels = decode_array(locator.content or b"", locator).values
        except InputError:
            continue  # Reading it for the task names the fault.
        values = distinct(pixels)
        if (values % 1).any():
            return None
        found[locator.label] = set(map(int, values.tolist()))
    return found


def _task_of_ids(
    values: dict[str, set[int]], found: set[int], *, has_classes: bool
) -> tuple[str, str]:
    if has_classes:
        return "labels", "the corpus has classes"
    if len(found) <= 1 or found == {1, _VOID}:
        return "mask", "the reference holds binary masks"
    for label, own in values.items():
        if len(own) > _MOST_CLASSES_IN_A_PICTURE:
            raise InputError(
                f"{label} holds {len(own)} values, which may be class ids or levels of alpha.",
                'Give task="labels" or task="matte".',
            )
    return "labels", "the reference holds several ids"


def _has_void(values: dict[str, set[int]], found: set[int], task: str) -> bool:
    """255 marks void pixels where it stands well apart from the ids, as in Pascal VOC."""
    if task == "mask":
        return any({1, _VOID} <= own for own in values.values())
    return _VOID in found and 0 < max(found - {_VOID}, default=0) < _VOID - 1
