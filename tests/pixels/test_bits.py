"""Measuring packed masks is only a shortcut: it gives the same counts, or declines."""

import numpy as np
import pytest

from segviewer.model.counter import Measurement
from segviewer.model.protocol import ScoringProtocol
from segviewer.pixels.bits import Bits
from segviewer.tasks import TASKS, make_task
from segviewer.tasks.scorer import CaseLayers


def patches(count):
    """Ragged patches, some empty, that overlap, lie apart or touch the frame."""
    rng = np.random.default_rng(3)
    for _ in range(count):
        mask = np.zeros((40, 150), np.uint8)
        top, left = rng.integers(0, mask.shape)
        inside = mask[top : top + rng.integers(30), left : left + rng.integers(120)]
        inside[:] = rng.random(inside.shape) < 0.9
        yield mask


def with_bits(task, prediction, reference):
    layers = CaseLayers(prediction, reference, None, Bits.of(prediction), Bits.of(reference))
    return Measurement.merged(task.scorer.count(layers, task.scorer.counters).values())


@pytest.mark.parametrize("name", ["mask", "commands"])
@pytest.mark.parametrize("tolerance", [0, 2, 7.9, 32, "3%"])
def test_bits_give_the_counts_of_their_pixels(name, tolerance):
    task, masks = make_task(name, ScoringProtocol(tolerance, metrics=("dice",))), list(patches(80))
    for prediction, reference in zip(masks[::2], masks[1::2], strict=True):
        quick = with_bits(task, prediction, reference)
        assert quick == task.measure(prediction, reference, None)
        assert (quick.counts["tp"], quick.counts["fp"]) == (
            (prediction & reference).sum(),
            (prediction > reference).sum(),
        )


@pytest.mark.parametrize(
    ("name", "terms"),
    [
        (name, {})
        for name in [
            "labels",
            "matte",
            *(f"{name}-parity" for name in TASKS if name != "instances"),
        ]
    ]
    + [("mask", {"tolerance": 33})]
    + [("mask", {"metrics": (metric,)}) for metric in ("hd95", "assd", "davis_f", "boundary_iou")],
)
def test_bits_change_nothing_for_a_task_that_counts_more(name, terms):
    task = make_task(name, ScoringProtocol(**terms))
    prediction, reference = patches(2)
    assert with_bits(task, prediction, reference) == task.measure(prediction, reference, None)
