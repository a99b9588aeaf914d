import numpy as np
import pytest

from segviewer.metrics import class_outlines
from segviewer.metrics.class_outlines import Edges
from segviewer.pixels.codec import pack_runs, unpack


def maps():
    rng = np.random.default_rng(0)
    for dtype in (np.uint8, np.uint16, np.uint32):
        for _ in range(10):
            coarse = rng.integers(0, 3, rng.integers(1, 6, 2))
            labels = coarse.repeat(rng.integers(1, 5), 0).repeat(rng.integers(1, 5), 1)
            yield labels.astype(dtype), None
            yield labels.astype(dtype), rng.random(labels.shape) > 0.1


def plain_outline(labels, kept):
    kept = np.ones(labels.shape, bool) if kept is None else kept
    framed = np.pad(np.where(kept, labels.astype(int), -1), 1, constant_values=-1)
    neighbours = framed[:-2, 1:-1], framed[2:, 1:-1], framed[1:-1, :-2], framed[1:-1, 2:]
    return np.flatnonzero(kept & np.any([each != labels for each in neighbours], axis=0))


@pytest.mark.parametrize("band_px", [1, 30, 10_000])
def test_edges_do_not_depend_on_where_the_bands_meet(monkeypatch, band_px):
    monkeypatch.setattr(class_outlines, "_BAND_PX", band_px)
    for labels, kept in maps():
        edges = Edges.of(labels, kept)
        assert np.array_equal(edges.outline, plain_outline(labels, kept))
        restored = unpack(pack_runs(labels, edges.run_starts))
        assert restored.dtype == labels.dtype and np.array_equal(restored, labels)
