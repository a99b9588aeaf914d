"""J, F and their mean, as the semi-supervised evaluation of DAVIS 2017 computes them."""

from collections.abc import Callable
from functools import partial

import numpy as np

from segviewer.model.aggregate import Aggregate, Estimate, Family, Sample
from segviewer.model.grouping import mean_of_means
from segviewer.model.video import OBJECT_TAG, SEQUENCE_TAG, frame_numbers
from segviewer.pixels import Array

FRAME_COUNTS = (
    *("j_intersection", "j_union"),
    *("f_outline_pred", "f_outline_ref", "f_matched_pred", "f_matched_ref"),
)
"""Counted with void as background, unlike all other counts."""
NEEDED_METRIC = "davis_f"


def _share(part: Array, whole: Array, *, when_empty: float) -> Array:
    shares: Array = np.divide(part, whole, out=np.full(len(whole), when_empty), where=whole > 0)
    return shares


def _j(sample: Sample) -> Array:
    return _share(sample.count("j_intersection"), sample.count("j_union"), when_empty=1.0)


def _f(sample: Sample) -> Array:
    predicted, expected, matched_predicted, matched_expected = map(sample.count, FRAME_COUNTS[2:])
    precision = _share(matched_predicted, predicted, when_empty=1.0)
    recall = _share(matched_expected, expected, when_empty=1.0)
    return _share(2 * precision * recall, precision + recall, when_empty=0.0)


def _inner_frames(sample: Sample) -> Array:
    """Marks the cases that are in neither the first nor the last frame of their sequence."""
    results = sample.results
    if "inner frames" not in results.derived:
        sequences = results.tags[SEQUENCE_TAG].categories.codes
        frames = frame_numbers(results.tags)
        last = np.zeros(int(sequences.max()) + 1, np.int64)
        np.maximum.at(last, sequences, frames)
        results.derived["inner frames"] = (frames > 0) & (frames < last[sequences])
    inner: Array = results.derived["inner frames"]
    return inner


def _over_objects(frame_scores: Callable[[Sample], Array], sample: Sample) -> Estimate:
    # A subset does not show which frames began and ended a sequence.
    if sample.results.subset:
        return Estimate(None, covered=0)
    kept = _inner_frames(sample)[sample.cases]
    cases = sample.cases[kept]
    objects = sample.results.tags[OBJECT_TAG].categories.codes[cases]
    return mean_of_means(cases, frame_scores(sample)[kept], objects)


_FAMILY = Family(
    title="DAVIS J and F",
    subject="Video objects",
    note=lambda _: (
        "Means over each object's frames and then over objects, without each sequence's first "
        "and last frame. Void counts as background."
    ),
    breakdown_tags=(SEQUENCE_TAG,),
)


def _aggregate(
    name: str, label: str, subject: str, frame_scores: Callable[[Sample], Array]
) -> Aggregate:
    return Aggregate(
        id=name,
        label=label,
        definition=f"{subject}, averaged over each object's frames and then over objects, without "
        "each sequence's first and last frame and with void as background (DAVIS 2017)",
        estimate=partial(_over_objects, frame_scores),
        family=_FAMILY,
        is_in_answer=name == "jf_mean",
    )


VIDEO_AGGREGATES = (
    _aggregate("jf_mean", "J&F mean", "The mean of J and F", lambda s: (_j(s) + _f(s)) / 2),
    _aggregate("j_mean", "J mean", "J, which is IoU", _j),
    _aggregate("f_mean", "F mean", "F, the boundary measure", _f),
)
