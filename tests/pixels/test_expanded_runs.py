import numpy as np

from segviewer.pixels.bits import Bits
from segviewer.pixels.decode import Raster
from segviewer.pixels.run_lengths import expanded


def run_lists():
    """Some have runs of no length, start or end in foreground, or are one run."""
    rng = np.random.default_rng(0)
    for _ in range(2000):
        width, height = rng.integers(1, 30), rng.integers(1, 5)
        low, high = np.sort(rng.integers(0, width * height + 1, 2))
        cuts = np.sort(rng.integers(low, high + 1, rng.integers(6)))
        yield np.diff(cuts, prepend=0, append=width * height), (int(width), int(height))


def test_runs_give_their_mask_and_its_own_bits():
    for runs, size in run_lists():
        expected = (np.arange(len(runs)) % 2 == 1).repeat(runs).reshape(size).T
        mask, bits = expanded(runs, size)
        assert np.array_equal(mask, expected)
        plain = Bits.of(np.ascontiguousarray(expected))
        assert bits[:3] == plain[:3] and np.array_equal(bits.inside, plain.inside)


def test_bits_are_dropped_once_reading_has_changed_the_values():
    mask, bits = expanded(np.array([3, 4, 9]), (4, 4))
    raster, layer = Raster(mask, "", bits=bits), mask.view(np.uint8)
    assert raster.bits_of(layer) is bits
    for changed in (1 - layer, layer.T, layer[::-1], layer[1:], object()):
        assert raster.bits_of(changed) is None
