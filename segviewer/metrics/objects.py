"""Matches predicted objects with reference objects, and says why the rest went unmatched."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from segviewer.metrics.average_precision import coco_matches
from segviewer.model.objects import Expected, Predicted
from segviewer.pixels import Array
from segviewer.pixels.objects import ANY_OBJECT, Objects
from segviewer.pixels.run_lengths import mask_tools

MATCH_IOU = 0.5
NEAR_IOU = 0.1
_PREDICTIONS_AT_ONCE = 256


class Overlap(NamedTuple):
    """A predicted and a reference object that share pixels."""

    predicted: int
    expected: int
    pixels: int
    iou: float
    """Against a crowd, the share of the prediction that lies on it."""


def _blocks(first: Objects, second: Objects, among: Array) -> Iterator[tuple[Array, Array]]:
    """Neighbours are taken together, so that thousands of objects need no full matrix."""
    if len(among) <= _PREDICTIONS_AT_ONCE:
        yield among, np.arange(len(second))
        return
    order = among[np.argsort(first.boxes[among, 0], kind="stable")]
    for start in range(0, len(order), _PREDICTIONS_AT_ONCE):
        rows = order[start : start + _PREDICTIONS_AT_ONCE]
        left, right = first.boxes[rows, 0].min(), first.boxes[rows, 2].max()
        yield rows, np.flatnonzero((second.boxes[:, 0] < right) & (second.boxes[:, 2] > left))


def shared_pixels(
    first: Objects, second: Objects, among: Array | None = None
) -> tuple[Array, Array, Array]:
    """The indices of each pair of objects that overlap, and the pixels that they share.

    `among` holds the indices of the objects of `first` to look at; by default, all.
    """
    among = np.arange(len(first)) if among is None else among
    found = [np.zeros((3, 0), np.int64)]
    for rows, columns in _blocks(first, second, among):
        if not len(rows) or not len(columns):
            continue
        own, other = first.rles_of(rows), second.rles_of(columns)
        # Against a crowd, pycocotools divides by the first mask's area alone.
        shares = mask_tools().iou(own, other, np.ones(len(other), np.uint8))
        down, across = np.nonzero(shares > 0)
        pixels = np.rint(shares[down, across] * first.areas[rows[down]]).astype(np.int64)
        found.append(np.stack((rows[down], columns[across], pixels)))
    rows, columns, pixels = np.hstack(found)
    return rows, columns, pixels


class PredictedObject(NamedTuple):
    """What became of one predicted object."""

    outcome: Predicted
    partner: int = -1
    """The reference object that it matched or was taken for."""
    iou: float = 0.0


class Matching:
    """The one-to-one matching of a prediction with its reference. docs/objects.md has the rules."""

    def __init__(self, prediction: Objects, reference: Objects) -> None:
        self.prediction = prediction
        self.reference = reference
        self.by_class = prediction.has_classes and reference.has_classes
        self.predicted_classes = self._classes(prediction)
        self.expected_classes = self._classes(reference)
        self._counted: list[bool] = prediction.counted.tolist()
        self._areas: list[int] = prediction.areas.tolist()
        self._on_void = self._pixels_on_void()
        self._overlaps = self._measure()
        self._by_prediction: dict[int, list[Overlap]] = {}
        for overlap in self._overlaps:
            self._by_prediction.setdefault(overlap.predicted, []).append(overlap)
        self.pairs = self._match()
        """By reference object, its overlap with the prediction that matched it."""

    def _classes(self, objects: Objects) -> list[int]:
        if not self.by_class:
            return [ANY_OBJECT] * len(objects)
        return [item.class_id for item in objects.items]

    def _pixels_on_void(self) -> Array:
        prediction, void = self.prediction, self.reference.void
        if void is None or not prediction.items:
            return np.zeros(len(prediction), np.int64)
        shares = mask_tools().iou(prediction.rles, [prediction.rle(void)], [1])[:, 0]
        pixels: Array = np.rint(shares * prediction.areas).astype(np.int64)
        return pixels

    def _measure(self) -> list[Overlap]:
        """A result under `min_score` counts only in AP, where only its own class matters."""
        present = set(self.expected_classes)
        is_present = np.array([each in present for each in self.predicted_classes], np.bool_)
        among = np.flatnonzero(self.prediction.counted | is_present)
        predicted, expected, pixels = shared_pixels(self.prediction, self.reference, among)
        is_same_class = np.equal(
            np.take(self.predicted_classes, predicted), np.take(self.expected_classes, expected)
        )
        kept = is_same_class | self.prediction.counted[predicted]
        predicted, expected, pixels = predicted[kept], expected[kept], pixels[kept]
        own = self.prediction.areas[predicted]
        unions = own - self._on_void[predicted] + self.reference.areas[expected] - pixels
        is_crowd = np.array([item.is_crowd for item in self.reference.items], np.bool_)
        ious = pixels / np.where(is_crowd[expected], own, unions)
        columns = (column.tolist() for column in (predicted, expected, pixels, ious))
        return sorted(map(Overlap, *columns))

    def _is_same_class(self, overlap: Overlap) -> bool:
        return self.predicted_classes[overlap.predicted] == self.expected_classes[overlap.expected]

    def _is_on_crowd(self, overlap: Overlap) -> bool:
        return self.reference.items[overlap.expected].is_crowd

    def _takes_part(self, predicted: int) -> bool:
        return self._counted[predicted] and not self.prediction.items[predicted].is_crowd

    def _can_match(self, overlap: Overlap) -> bool:
        if self._is_on_crowd(overlap) or not self._is_same_class(overlap):
            return False
        if self.reference.is_panoptic:
            return overlap.iou > MATCH_IOU
        return overlap.iou >= MATCH_IOU

    def _match(self) -> dict[int, Overlap]:
        def precedence(overlap: Overlap) -> tuple[float, int, float, int]:
            score = self.prediction.items[overlap.predicted].score
            if score is None:
                return -np.inf, 0, -overlap.iou, -overlap.expected
            # As in COCOeval, the earlier of equal results and the later of equal objects win.
            return -score, overlap.predicted, -overlap.iou, -overlap.expected

        possible = [
            o for o in self._overlaps if self._takes_part(o.predicted) and self._can_match(o)
        ]
        pairs: dict[int, Overlap] = {}
        placed = set()
        for overlap in sorted(possible, key=precedence):
            if overlap.expected not in pairs and overlap.predicted not in placed:
                pairs[overlap.expected] = overlap
                placed.add(overlap.predicted)
        return pairs

    @cached_property
    def predicted(self) -> list[PredictedObject]:
        """The outcome of each predicted object."""
        matched = {overlap.predicted: overlap for overlap in self.pairs.values()}
        below = PredictedObject(Predicted.BELOW_MIN_SCORE)
        outcomes = []
        for index, is_counted in enumerate(self._counted):
            if not is_counted:
                outcomes.append(below)
            elif index in matched:
                outcomes.append(_outcome(Predicted.MATCHED, matched[index]))
            elif self._is_ignored(index):
                outcomes.append(PredictedObject(Predicted.IGNORED))
            else:
                outcomes.append(self._why_false(index))
        return outcomes

    def _is_ignored(self, index: int) -> bool:
        if self.prediction.items[index].is_crowd:
            return True
        overlaps = self._by_prediction.get(index, [])
        crowds = [o for o in overlaps if self._is_on_crowd(o) and self._is_same_class(o)]
        if not self.reference.is_panoptic and any(each.iou >= MATCH_IOU for each in crowds):
            return True
        hidden = self._on_void[index] + max((each.pixels for each in crowds), default=0)
        return bool(hidden * 2 > self._areas[index])

    def _why_false(self, index: int) -> PredictedObject:
        overlaps = [o for o in self._by_prediction.get(index, []) if not self._is_on_crowd(o)]
        own = _best([each for each in overlaps if self._is_same_class(each)])
        other = _best([each for each in overlaps if not self._is_same_class(each)])
        if own and NEAR_IOU <= own.iou < MATCH_IOU:
            return _outcome(Predicted.POOR_OVERLAP, own)
        if other and other.iou >= MATCH_IOU:
            return _outcome(Predicted.WRONG_CLASS, other)
        if own and own.iou >= MATCH_IOU and own.expected in self.pairs:
            return _outcome(Predicted.DUPLICATE, own)
        best = _best(overlaps)
        if best is None or best.iou < NEAR_IOU:
            return PredictedObject(Predicted.BACKGROUND, iou=best.iou if best else 0.0)
        return _outcome(Predicted.OTHER, best)

    @cached_property
    def expected(self) -> list[Expected]:
        """The outcome of each reference object."""
        outcomes = [Expected.UNDETECTED] * len(self.reference)
        for overlap in self._overlaps:
            # The causes are numbered in the order in which they are tried.
            outcomes[overlap.expected] = min(outcomes[overlap.expected], self._why_missed(overlap))
        for index, item in enumerate(self.reference.items):
            if item.is_crowd:
                outcomes[index] = Expected.CROWD
            elif index in self.pairs:
                outcomes[index] = Expected.MATCHED
        return outcomes

    def _why_missed(self, overlap: Overlap) -> Expected:
        if not self._counted[overlap.predicted]:
            return Expected.LOW_SCORE if self._can_match(overlap) else Expected.UNDETECTED
        if self._is_same_class(overlap):
            return Expected.POOR_OVERLAP if overlap.iou >= NEAR_IOU else Expected.UNDETECTED
        return Expected.WRONG_CLASS if overlap.iou >= MATCH_IOU else Expected.UNDETECTED

    def nearest_prediction(self, expected: int) -> Overlap | None:
        """The match of a reference object, or else the prediction that came closest."""
        if expected in self.pairs:
            return self.pairs[expected]
        near = self._near.get(expected, [])
        if self.expected[expected] is Expected.LOW_SCORE:
            return _best([each for each in near if self._can_match(each)])
        return _best([each for each in near if self._counted[each.predicted]])

    @cached_property
    def _near(self) -> dict[int, list[Overlap]]:
        near: dict[int, list[Overlap]] = {}
        for overlap in self._overlaps:
            if overlap.iou >= NEAR_IOU:
                near.setdefault(overlap.expected, []).append(overlap)
        return near

    @cached_property
    def splits_and_merges(self) -> tuple[set[int], set[int]]:
        """The reference objects that are split, and the predictions that are merges."""
        pieces: dict[int, int] = {}
        members: dict[int, int] = {}
        for overlap in self._overlaps:
            if self._takes_part(overlap.predicted) and not self._is_on_crowd(overlap):
                if overlap.pixels * 2 > self._areas[overlap.predicted]:
                    pieces[overlap.expected] = pieces.get(overlap.expected, 0) + 1
                if overlap.pixels * 2 > self.reference.areas[overlap.expected]:
                    members[overlap.predicted] = members.get(overlap.predicted, 0) + 1
        splits = {index for index, number in pieces.items() if number > 1}
        merges = {index for index, number in members.items() if number > 1}
        return splits, merges

    @cached_property
    def expected_areas(self) -> list[float]:
        """The areas that decide the reference objects' size ranges."""
        counted = zip(self.reference.items, self.reference.areas.tolist(), strict=True)
        return [float(pixels if item.area is None else item.area) for item, pixels in counted]

    def ap_matches(self) -> tuple[list[int], list[int]]:
        """For each prediction, its hits and ignored bits in AP. They are 0 without scores."""
        scores = [item.score for item in self.prediction.items if item.score is not None]
        if len(scores) < len(self.prediction):
            return [0] * len(self.prediction), [0] * len(self.prediction)
        candidates: dict[int, list[tuple[float, int]]] = {}
        for overlap in self._overlaps:
            if overlap.iou >= MATCH_IOU and self._is_same_class(overlap):
                candidates.setdefault(overlap.predicted, []).append((overlap.iou, overlap.expected))
        return coco_matches(
            classes=self.predicted_classes,
            scores=scores,
            areas=self._areas,
            candidates=candidates,
            reference_areas=self.expected_areas,
            is_crowd=[item.is_crowd for item in self.reference.items],
        )


def _best(overlaps: list[Overlap]) -> Overlap | None:
    return max(overlaps, key=lambda overlap: overlap.iou, default=None)


def _outcome(outcome: Predicted, overlap: Overlap) -> PredictedObject:
    return PredictedObject(outcome, overlap.expected, overlap.iou)
