import numpy as np
import pytest
from scipy import ndimage

from segviewer.metrics.error_kinds import changed_kinds, classify_errors
from segviewer.metrics.mask import score_mask
from segviewer.model.error_kinds import CODE, IS_FALSE_POSITIVE, iou_deltas
from segviewer.pixels.geometry import Box


def kinds_by_scipy(prediction, reference, radius):
    prediction, reference = np.pad(prediction, 1), np.pad(reference, 1)
    tp, tn = prediction & reference, ~prediction & ~reference
    near = ndimage.distance_transform_edt(~tp) <= radius if tp.any() else tp

    def lacking(mask, seeds, structure=None):
        labels = ndimage.label(mask, structure)[0]
        return ~np.isin(labels, labels[seeds])

    def side(own, other, names):
        tests = [lacking(own, tp, np.ones((3, 3))), lacking(~other, tn), near, np.ones_like(tp)]
        return np.select(tests, [CODE[name] for name in names.split()]) * (own & ~other)

    extra = side(prediction, reference, "island filled_gap edge_outside spill")
    missed = side(reference, prediction, "missed_piece hole edge_inside missing_part")
    return (extra + missed)[1:-1, 1:-1]


def random_masks(rng, count):
    shape = rng.integers(1, 28, 2)
    for _ in range(count):
        field = ndimage.gaussian_filter(rng.random(shape), rng.choice([0, 0.8, 2]))
        share = rng.choice([0, 0.1, 0.5, 0.8, 0.95, 1])
        yield (field >= np.quantile(field, 1 - share)) & bool(share)


def test_every_pixel_has_the_kind_that_scipy_gives_it():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(500):
        prediction, reference = random_masks(rng, 2)
        radius = rng.choice([0, 1, 1.5, 2, 7])
        whole = Box(0, 0, *reference.shape[::-1])
        codes = classify_errors(prediction, reference, radius).within(whole)
        np.testing.assert_array_equal(codes, kinds_by_scipy(prediction, reference, radius))
        seen.update(np.unique(codes).tolist())
    assert seen == {0, *CODE.values()}


def test_kinds_add_up_to_the_errors_and_to_the_change_in_iou():
    rng = np.random.default_rng(1)
    for _ in range(500):
        reference, *stages = random_masks(rng, 3)
        before, after = scores = [score_mask(stage, reference) for stage in stages]
        maps = [classify_errors(stage, reference, 2) for stage in stages]
        for found, score in zip(maps, scores, strict=True):
            assert found.counts()[IS_FALSE_POSITIVE].sum() == score.fp
            assert found.counts()[~IS_FALSE_POSITIVE].sum() == score.fn
        fixed, broken = changed_kinds(*maps)
        assert (fixed + broken).sum() == (stages[0] != stages[1]).sum()
        assert (fixed - broken)[IS_FALSE_POSITIVE].sum() == before.fp - after.fp
        assert (fixed - broken)[~IS_FALSE_POSITIVE].sum() == before.fn - after.fn
        union = np.array([before.tp + before.fp + before.fn])
        deltas = iou_deltas(fixed[None], broken[None], overlap=np.array([before.tp]), union=union)
        assert deltas.sum() == pytest.approx(after.iou - before.iou, abs=1e-12)
