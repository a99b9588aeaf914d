"""Per-class scores and the confusion counts of label maps."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from segviewer.metrics.class_outlines import Edges, OutlineCounts, outline_counts
from segviewer.metrics.mask import MaskScore, binary, count_mask, same_size_planes
from segviewer.model.tolerance import Tolerance, tolerance_px
from segviewer.pixels import Array, Indices, LabelMap, Mask
from segviewer.pixels.geometry import Box
from segviewer.pixels.ranks import ranked
from segviewer.support.errors import InputError

LARGEST_CLASS_ID = 2**32 - 1


@dataclass(frozen=True)
class LabelScore:
    """Counts over the pixels that are not ignored, and the scores derived from them.

    `classes` holds every class present in either map, in order of id. `confusion` holds sorted
    (reference id, predicted id, pixels) cells that add up to `pixels`, so a predicted ignore value
    appears there although it is no class. Classes in `omit` enter no mean.
    """

    classes: dict[int, MaskScore] = field(default_factory=dict)
    confusion: tuple[tuple[int, int, int], ...] = ()
    pixels: int = 0
    correct: int = 0
    omit: frozenset[int] = frozenset()

    @property
    def averaged(self) -> tuple[int, ...]:
        """The ids of the classes that the means cover."""
        return tuple(class_id for class_id in self.classes if class_id not in self.omit)

    @property
    def miou(self) -> float | None:
        """Mean IoU of the averaged classes; None when there are none."""
        return _mean([self.classes[class_id].iou for class_id in self.averaged])

    @property
    def boundary_f1(self) -> float | None:
        """Mean boundary F1 of the averaged classes; None when there are none."""
        return _mean([self.classes[class_id].boundary_f1 for class_id in self.averaged])

    @property
    def pixel_accuracy(self) -> float | None:
        """Share of pixels labelled correctly, omitted classes included; None if all are ignored."""
        return self.correct / self.pixels if self.pixels else None


class _Runs(NamedTuple):
    """Stretches of a row along which neither map changes; one entry for each in every array."""

    start: Indices
    """Its first pixel, counted in reading order."""
    length: Array
    predicted: Array
    expected: Array


class _Cells(NamedTuple):
    """The cells of the confusion table that have any pixels."""

    expected_rank: Indices
    predicted_rank: Indices
    pixels: Array


class LabelReference(NamedTuple):
    """A reference, with the work that any number of predictions can share."""

    ignore_id: int | None
    kept: Mask | None
    """The pixels that count, unless that is all of them."""
    edges: Edges

    @classmethod
    def of(cls, reference: Array, ignore: ArrayLike | None) -> "LabelReference":
        ignore_id, kept = _ignored(ignore, reference)
        kept = None if kept is None else np.ascontiguousarray(kept)
        return cls(ignore_id, kept, Edges.of(_integers(reference, "reference"), kept))


def score_labels(
    prediction: ArrayLike,
    reference: ArrayLike,
    tolerance: Tolerance = 2,
    ignore: ArrayLike | None = None,
    *,
    omit: Iterable[int] = (),
) -> LabelScore:
    """Scores one map of class ids against another.

    `ignore` is the value that marks pixels of `reference` which count nowhere, or a mask of them.
    That value predicted anywhere else is a wrong pixel. `omit` leaves classes out of the means,
    while mistakes on their pixels still count against other classes.
    """
    predicted, expected = same_size_planes(prediction, reference)
    height, width = expected.shape
    radius_px = tolerance_px(tolerance, width, height)
    omitted = _omitted_ids(omit)
    shared = LabelReference.of(expected, ignore)
    edges = Edges.of(_integers(predicted, "prediction"), shared.kept)
    return count_labels(edges, shared, radius_px, omitted)


def count_labels(
    predicted: Edges,
    reference: LabelReference,
    radius_px: float,
    omitted: frozenset[int] = frozenset(),
) -> LabelScore:
    """`score_labels` for a prediction whose edges were found with the reference's `kept`."""
    ignore_id, kept, expected = reference
    runs = _joint_runs(predicted, expected, kept)
    _check_ids(runs.predicted, ignore_id, "prediction")
    _check_ids(runs.expected, ignore_id, "reference")
    # Ranks stand in for ids, so that nothing is sized by an id or by the classes declared.
    both = np.concatenate((runs.predicted, runs.expected), dtype=np.int64, casting="unsafe")
    ids, ranks = ranked(both)
    predicted_rank, expected_rank = np.split(ranks, 2)
    cells = _cells(ids.size, expected_rank, predicted_rank, runs.length)
    if outlines := outline_counts(predicted, expected, ids, radius_px):
        scores = _scores_from_cells(cells, *outlines)
    else:
        width = predicted.labels.shape[1]
        boxes = _joint_boxes(runs, (predicted_rank, expected_rank), ids.size, width)
        scores = [
            _score_of_class(predicted.labels, expected.labels, kept, class_id, box, radius_px)
            for class_id, box in zip(ids.tolist(), boxes, strict=True)
        ]
    classes = dict(zip(ids.tolist(), scores, strict=True))
    classes.pop(ignore_id, None)
    return LabelScore(
        classes=classes,
        confusion=_confusion(ids, cells),
        pixels=int(runs.length.sum()),
        correct=sum(score.tp for score in classes.values()),
        omit=omitted,
    )


def _scores_from_cells(
    cells: _Cells, predicted: OutlineCounts, expected: OutlineCounts
) -> list[MaskScore]:
    def pixels(ranks: Indices, lengths: Array) -> Array:
        return np.bincount(ranks, lengths, len(predicted.outline)).astype(np.int64)

    tp = pixels(cells.expected_rank, cells.pixels * (cells.predicted_rank == cells.expected_rank))
    fp = pixels(cells.predicted_rank, cells.pixels) - tp
    fn = pixels(cells.expected_rank, cells.pixels) - tp
    columns = tp, fp, fn, predicted.outline, expected.outline, predicted.matched, expected.matched
    return [MaskScore(*counts) for counts in np.column_stack(columns).tolist()]


def _score_of_class(
    predicted: LabelMap,
    expected: LabelMap,
    kept: Mask | None,
    class_id: int,
    box: Box,
    radius_px: float,
) -> MaskScore:
    predicted_mask = predicted[box.slices] == class_id
    expected_mask = expected[box.slices] == class_id
    if kept is not None:
        predicted_mask &= kept[box.slices]
        expected_mask &= kept[box.slices]
    return count_mask(predicted_mask, expected_mask, radius_px)


def _mean(scores: list[float]) -> float | None:
    return math.fsum(scores) / len(scores) if scores else None


def _omitted_ids(omit: Iterable[int]) -> frozenset[int]:
    try:
        ids = list(omit)
    except TypeError:
        ids = None
    if ids is None or not all(isinstance(class_id, Integral) for class_id in ids):
        raise InputError(
            f"{omit!r} is not a list of class ids to omit.", "Pass whole numbers, such as [0]."
        )
    return frozenset(map(int, ids))


def _ignored(ignore: ArrayLike | None, reference: Array) -> tuple[int | None, Mask | None]:
    """The ignore value, if one is given, and the pixels that count, unless that is all of them."""
    if ignore is None:
        return None, None
    given = np.asarray(ignore)
    if given.ndim:
        name = "ignore mask"
        return None, ~binary(same_size_planes(given, reference, name)[0], name)
    if given.dtype.kind not in "iu" or int(given) > LARGEST_CLASS_ID:
        raise InputError(
            f"{ignore!r} is not a value to ignore.",
            f"Pass a whole number up to {LARGEST_CLASS_ID}, such as 255, or a mask of pixels.",
        )
    kept = reference != int(given)
    if kept.all():
        return int(given), None
    return int(given), kept


def _integers(labels: Array, name: str) -> LabelMap:
    if labels.dtype.kind == "f":
        raise InputError(
            f"The {name} holds {labels.dtype} values, not class ids.",
            "Pass integers; take the argmax of per-class scores first.",
        )
    if labels.dtype == np.bool_:
        return binary(labels, name).view(np.uint8)
    return labels


def _joint_runs(prediction: Edges, reference: Edges, kept: Mask | None) -> _Runs:
    # A stable sort merges two sorted lists in one pass.
    starts = np.sort(np.concatenate([prediction.run_starts, reference.run_starts]), kind="stable")
    length = np.diff(starts, append=reference.labels.size).astype(np.int64, copy=False)
    distinct = np.flatnonzero(length > 0)
    starts, length = starts.take(distinct), length.take(distinct)
    if kept is not None:
        counted = kept.take(starts)
        starts, length = starts[counted], length[counted]
    return _Runs(starts, length, prediction.labels.take(starts), reference.labels.take(starts))


def _check_ids(values: Array, ignore_id: int | None, name: str) -> None:
    if np.can_cast(values.dtype, np.uint32):
        return
    for class_id in np.unique(values).tolist():
        if class_id != ignore_id and not 0 <= class_id <= LARGEST_CLASS_ID:
            raise InputError(
                f"The {name} holds {class_id}; class ids run from 0 to {LARGEST_CLASS_ID}.",
                "Renumber the classes, or set `ignore` if it marks unlabelled pixels.",
            )


def _joint_boxes(runs: _Runs, sides: tuple[Indices, Indices], count: int, width: int) -> list[Box]:
    """For each rank, the box around its pixels in both maps."""
    row, column = np.divmod(runs.start, width)
    left, top = np.full((2, count), np.iinfo(np.int64).max)
    right, bottom = np.zeros((2, count), np.int64)
    for ranks in sides:
        np.minimum.at(left, ranks, column)
        np.minimum.at(top, ranks, row)
        np.maximum.at(right, ranks, column + runs.length)
        np.maximum.at(bottom, ranks, row + 1)
    return [Box(*edges) for edges in np.column_stack((left, top, right, bottom)).tolist()]


def _cells(classes: int, expected_rank: Indices, predicted_rank: Indices, length: Array) -> _Cells:
    cells, cell_of_run = ranked(expected_rank * classes + predicted_rank)
    rows, columns = np.divmod(cells, classes)
    return _Cells(rows, columns, np.bincount(cell_of_run, length, cells.size).astype(np.int64))


def _confusion(ids: Array, cells: _Cells) -> tuple[tuple[int, int, int], ...]:
    expected, predicted = ids[cells.expected_rank].tolist(), ids[cells.predicted_rank].tolist()
    return tuple(zip(expected, predicted, cells.pixels.tolist(), strict=True))
