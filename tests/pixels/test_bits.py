"""Measuring packed masks is only a shortcut: it gives the same counts, or declines."""

import numpy as np
import pytest

from segviewer.model.protocol import ScoringProtocol
from segviewer.pixels.bits import Bits
from segviewer.tasks import TASKS


def patches(count):
    """Ragged patches, some empty, that overlap, lie apart or touch the frame."""
    rng = np.random.default_rng(3)
    for _ in range(count):
        mask = np.zeros((40, 150), np.uint8)
        top, left = rng.integers(0, mask.shape)
        inside = mask[top : top + rng.integers(30), left : left + rng.integers(120)]
        inside[:] = rng.random(inside.shape) < 0.9
        yield mask


@pytest.mark.parametrize("name", ["mask", "commands"])
@pytest.mark.parametrize("tolerance", [0, 2, 7.9, 32, "3%"])
def test_bits_give_the_counts_of_their_pixels(name, tolerance):
    task, masks = TASKS[name](ScoringProtocol(tolerance, metrics=("dice",))), list(patches(80))
    for prediction, reference in zip(masks[::2], masks[1::2], strict=True):
        quick = task.measure_bits(Bits.of(prediction), Bits.of(reference))
        assert quick == task.measure(prediction, reference, None)
        assert (quick.counts["tp"], quick.counts["fp"]) == (
            (prediction & reference).sum(),
            (prediction > reference).sum(),
        )


@pytest.mark.parametrize(
    ("name", "terms"),
    [(name, {}) for name in sorted(TASKS.keys() - {"mask", "commands"})]
    + [("mask", {"tolerance": 33})]
    + [("mask", {"metrics": (metric,)}) for metric in ("hd95", "assd", "davis_f", "boundary_iou")],
)
def test_a_task_that_counts_more_declines_bits(name, terms):
    bits = Bits.of(next(patches(1)))
    assert TASKS[name](ScoringProtocol(**terms)).measure_bits(bits, bits) is None
