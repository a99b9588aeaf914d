"""COCO's AP family as aggregates.

The matches are in each case's tables where a case is a photo. Where a case is one annotation they
are in `Results.detections`, beside the number of results that no case accounts for.
"""

import math
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from segviewer.metrics.average_precision import (
    IOU_THRESHOLDS,
    AllRankings,
    Matches,
    mean_over_classes,
)
from segviewer.metrics.weighted_precision import class_rankings, class_values
from segviewer.model.aggregate import Aggregate, Estimate, Family, Sample, Weighted
from segviewer.model.objects import PREDICTIONS, REFERENCES, Expected, PhotoMatches, in_coco_order
from segviewer.pixels import Array

UNMATCHED_RESULTS = "unmatched_results"
_EVERY_STEP = tuple(range(len(IOU_THRESHOLDS)))
_NO_CASE = -1


@dataclass(frozen=True)
class _Photos:
    """A sample's matches, and for each photo the case whose weight it has in a resample."""

    matches: Matches
    cases: Array
    _weights: dict[int, Array] = field(default_factory=dict)

    @cached_property
    def rankings(self) -> AllRankings:
        return AllRankings(self.matches)

    def weights(self, case_weights: Array) -> Array:
        """A row for each photo. One with no case counts once in every resample."""
        key = id(case_weights)
        if key not in self._weights:
            narrow = case_weights.astype(
                np.int16 if case_weights.max(initial=0) < 2**15 else np.int32
            )
            weights = np.ones((len(self.cases), len(case_weights)), narrow.dtype)
            weights[self.cases != _NO_CASE] = narrow.T
            # All of a stage's figures ask in turn. The answer lasts as long as the question.
            self._weights[key] = weights
            weakref.finalize(case_weights, self._weights.pop, key)
        return self._weights[key]


def _photos(sample: Sample) -> _Photos | None:
    """None where there are no scores to rank by.

    Most tables ask about the same cases, so each stage's latest answer is kept.
    """
    cases = sample.mask.tobytes(), sample.scored.tobytes()
    key = "ranked photos", sample.stage
    latest: tuple[object, _Photos | None] = sample.results.derived.get(key, (None, None))
    if latest[0] != cases:
        latest = sample.results.derived[key] = cases, _gather_photos(sample)
    return latest[1]


def _gather_photos(sample: Sample) -> _Photos | None:
    if not len(sample.cases):
        return None
    if sample.results.detections is None:
        return _from_tables(sample)
    chosen = sample.shared(_chosen_photos)
    if chosen is None:
        return None
    stage_results = sample.results.detections[sample.stage]
    has_scores = {score is not None for p in stage_results for _, score, _, _ in p.results}
    return _from_records(chosen) if has_scores == {True} else None


def _from_tables(sample: Sample) -> _Photos | None:
    predicted, expected = (sample.scores.tables[t.name] for t in (PREDICTIONS, REFERENCES))
    if not len(predicted.case) or not predicted.columns["has_score"].all():
        return None
    cases, tags = sample.cases, sample.results.tags
    if "image_id" in tags:
        cases = cases[in_coco_order(list(tags["image_id"].take(cases)))]
    photo_of = np.full(len(sample.results), -1)
    photo_of[cases] = np.arange(len(cases))
    rows = sample.mask[predicted.case]
    objects = sample.mask[expected.case] & (expected.columns["outcome"] != Expected.CROWD)
    matches = Matches(
        photo=photo_of[predicted.case[rows]],
        class_id=predicted.columns["class_id"][rows],
        score=predicted.columns["score"][rows],
        hits=predicted.columns["ap_hits"][rows],
        ignored=predicted.columns["ap_ignored"][rows],
        reference_photo=photo_of[expected.case[objects]],
        reference_class=expected.columns["class_id"][objects],
        reference_area=expected.columns["area"][objects],
    )
    return _Photos(matches, cases)


def _chosen_photos(sample: Sample) -> list[tuple[PhotoMatches, int]] | None:
    """The sample's photos, each with one of its cases; None if the sample cuts through a photo."""
    results = sample.results
    photos = (results.detections or {}).get(sample.stage)
    if photos is None:
        return None
    left_out = results.headline & sample.scored & ~sample.mask
    is_headline = not left_out.any() and results.headline[sample.cases].all()
    chosen = []
    for photo in photos:
        cases = [results.index_of[each] for each in photo.case_ids if each in results.index_of]
        counted = [case for case in cases if sample.mask[case]]
        if counted and left_out[cases].any():
            return None
        if counted:
            chosen.append((photo, counted[0]))
        elif not cases and is_headline:
            chosen.append((photo, _NO_CASE))
    return chosen


def _from_records(chosen: Sequence[tuple[PhotoMatches, int]]) -> _Photos:
    numbers: dict[str, int] = {}
    results, references = [], []
    for number, (photo, _) in enumerate(chosen):
        for name, area in photo.references:
            references.append((number, numbers.setdefault(name, len(numbers)), area))
        for name, score, hits, ignored in photo.results:
            results.append((number, numbers.setdefault(name, len(numbers)), score, hits, ignored))
    # The bits fit in a float's 53.
    predicted = np.array(results, np.float64).reshape(-1, 5).T
    expected = np.array(references, np.float64).reshape(-1, 3).T
    matches = Matches(
        photo=predicted[0].astype(np.int64),
        class_id=predicted[1].astype(np.int64),
        score=predicted[2],
        hits=predicted[3].astype(np.int64),
        ignored=predicted[4].astype(np.int64),
        reference_photo=expected[0].astype(np.int64),
        reference_class=expected[1].astype(np.int64),
        reference_area=expected[2],
    )
    return _Photos(matches, np.array([case for _, case in chosen], np.int64))


@dataclass(frozen=True)
class _Figure:
    """One of COCOeval's summary figures."""

    size: int = 0
    steps: tuple[int, ...] = _EVERY_STEP
    is_recall: bool = False

    def estimate(self, sample: Sample) -> Estimate:
        photos = sample.shared(_photos)
        if photos is None:
            return Estimate(None, covered=len(sample.cases))
        values = list(self.by_class(sample).values())
        mean = math.fsum(values) / len(values) if values else None
        return Estimate(mean, len(sample.cases), partial(self._resampler, photos))

    def _resampler(self, photos: _Photos) -> Weighted:
        rankings = class_rankings(photos.matches, self.size, self.steps)

        def formula(case_weights: Array) -> Array:
            weights = photos.weights(case_weights)
            return mean_over_classes(class_values(rankings, weights, recall=self.is_recall))

        return Weighted(photos.cases[photos.cases != _NO_CASE], formula)

    def by_class(self, sample: Sample) -> dict[int, float]:
        photos = sample.shared(_photos)
        if photos is None:
            return {}
        return photos.rankings.by_class(self.size, self.steps, recall=self.is_recall)


def _unmatched(sample: Sample) -> Estimate:
    chosen = sample.shared(_chosen_photos) if len(sample.cases) else None
    if chosen is None:
        return Estimate(None, covered=len(sample.cases))
    fixed = sum(photo.unmatched for photo, case in chosen if case == _NO_CASE)
    cases = np.array([case for _, case in chosen if case != _NO_CASE], np.int64)
    counts = np.array([photo.unmatched for photo, case in chosen if case != _NO_CASE], np.float64)
    return Estimate.of_weights(
        cases, lambda weights: weights @ counts + fixed, covered=len(sample.cases)
    )


AP_FAMILY = Family(
    title="COCO mask AP",
    subject="Objects",
    note=lambda _: (
        "As COCOeval computes them, from every result whatever its score. They need scores."
    ),
    needs_scores=True,
)


def _aggregate(name: str, label: str, definition: str, figure: _Figure) -> Aggregate:
    return Aggregate(
        id=name,
        label=label,
        definition=f"COCO mask {definition}",
        estimate=partial(_Figure.estimate, figure),
        family=AP_FAMILY,
        by_class=figure.by_class,
        is_in_answer=name == "ap",
    )


AP_AGGREGATES = (
    _aggregate("ap", "AP", "AP, averaged over classes and IoUs of 0.5 to 0.95", _Figure()),
    _aggregate("ap50", "AP50", "AP at an IoU of 0.5", _Figure(steps=(0,))),
    _aggregate("ap75", "AP75", "AP at an IoU of 0.75", _Figure(steps=(5,))),
    _aggregate("ap_small", "AP small", "AP of objects up to 32² pixels", _Figure(size=1)),
    _aggregate("ap_medium", "AP medium", "AP of objects of 32² to 96² pixels", _Figure(size=2)),
    _aggregate("ap_large", "AP large", "AP of objects from 96² pixels", _Figure(size=3)),
    _aggregate(
        "ar100",
        "AR100",
        "recall with 100 results a class and photo, averaged as AP is",
        _Figure(is_recall=True),
    ),
)
AP_IDS = frozenset(aggregate.id for aggregate in AP_AGGREGATES)

ANNOTATION_AGGREGATES = (
    *(replace(aggregate, by_class=None) for aggregate in AP_AGGREGATES),
    Aggregate(
        id=UNMATCHED_RESULTS,
        label="Unmatched results",
        definition="The number of COCO results that match no annotation, and so lower no score",
        estimate=_unmatched,
        family=AP_FAMILY,
        higher_is_better=False,
        unit="results",
        is_in_answer=True,
    ),
)
"""The figures of a COCO corpus that has a case for each annotation."""
