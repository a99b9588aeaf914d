import math

import numpy as np
import pytest
from scipy.spatial import KDTree

from segviewer.metrics.contour import (
    boundary_band_px,
    boundary_iou_counts,
    davis_counts,
    surface_distances,
)
from segviewer.metrics.mask import MaskScore, score_mask
from segviewer.metrics.nearest import squared_distances


def davis_f(prediction, reference):
    return MaskScore(0, 0, 0, *davis_counts(prediction, reference)).boundary_f1


def vos_f(oracle, prediction, reference):
    evaluator = oracle("vos_benchmark.evaluator").Evaluator()
    # It scores only objects that it has met in some reference.
    evaluator.objects_in_gt.add(1)
    evaluator.feed_frame(prediction.astype(np.uint8), reference.astype(np.uint8))
    return evaluator.conclude()[1][1] / 100


def blackswan(sample, frame):
    return (
        sample(f"davis/results/semi-supervised/osvos/blackswan/{frame:05}.png") == 1,
        sample(f"davis/davis2017/Annotations/480p/blackswan/{frame:05}.png") == 1,
    )


def test_boundary_iou_matches_faster_coco_eval(oracle, mask_pairs):
    coco = oracle("faster_coco_eval.core.mask")

    def band(mask):
        runs = coco.encode(np.asfortranarray(mask[..., None], np.uint8))[0]
        return coco.decode([coco.rleToBoundary(runs, backend="opencv")]).astype(bool)

    # The last pair has a diagonal of 125 px, whose band of 2.5 px rounds to even.
    for prediction, reference in [*mask_pairs, [mask[:75, :100] for mask in mask_pairs[24]]]:
        first, second = band(prediction), band(reference)
        expected = (first & second).sum(), (first | second).sum()
        assert boundary_iou_counts(prediction, reference) == expected


@pytest.mark.parametrize(
    ("width", "height", "band_px"), [(854, 480, 20), (3, 3, 1), (100, 75, 2), (140, 105, 4)]
)
def test_band_width(width, height, band_px):
    assert boundary_band_px(width, height) == band_px


def test_image_edge_bounds_the_band():
    full, empty = np.ones((5, 5), bool), np.zeros((5, 5), bool)
    assert boundary_iou_counts(full, full) == (16, 16)
    assert boundary_iou_counts(empty, full) == (0, 16)
    assert boundary_iou_counts(empty, empty) == (0, 0)


def test_boundary_iou_is_plain_iou_when_the_band_swallows_the_object():
    reference = np.zeros((480, 854), bool)
    reference[100:102, 100:102] = True
    assert boundary_iou_counts(np.roll(reference, 1, axis=1), reference) == (2, 6)


def test_surface_distances_match_medpy(oracle, mask_pairs):
    medpy = oracle("medpy.metric.binary")
    # MedPy's own hd95 pools the directions, so MONAI's rule is applied to its distances.
    directed = getattr(medpy, "__surface_distances")
    for first, second in mask_pairs:
        hd95 = max(
            np.percentile(directed(*pair), 95) for pair in [(first, second), (second, first)]
        )
        expected = hd95, medpy.assd(first, second)
        assert surface_distances(first, second) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("shape", [(3, 9000), (9000, 3), (400, 500)])
@pytest.mark.parametrize("target_count", [1, 7, 3000])
def test_distances_are_exact_beyond_float32(shape, target_count):
    rng = np.random.default_rng(2)
    points, targets = rng.random(shape) < 0.05, np.zeros(shape, bool)
    targets.flat[rng.choice(targets.size, target_count)] = True
    nearest = KDTree(np.argwhere(targets)).query(np.argwhere(points))[0]
    assert np.array_equal(squared_distances(points, targets), np.rint(nearest**2))


def test_symmetric_distances_of_outlines_of_unequal_length(drawn):
    # The directed distances are [0] and [0, 1, 2, 3, 4]. Averaging the two directed means would
    # give 1, and the 95th percentile of the pooled lists 3.75.
    short, long = drawn("#...."), drawn("#####")
    assert surface_distances(short, long) == surface_distances(long, short) == (3.8, 1.66666667)


def test_a_miss_costs_the_diagonal_and_only_two_empty_masks_are_at_zero():
    empty, square = np.zeros((30, 40), bool), np.pad(np.ones((8, 8), bool), ((5, 17), (5, 27)))
    assert surface_distances(empty, square) == surface_distances(square, empty) == (50, 50)
    assert surface_distances(empty, empty) == (0, 0)


def test_a_miss_never_beats_the_worst_guess(drawn):
    reference = drawn("#..", "...")
    worst = surface_distances(drawn("...", "..#"), reference)
    miss = surface_distances(drawn("...", "..."), reference)
    assert max(worst) < min(miss) < math.inf


def test_davis_f_matches_vos_benchmark(oracle, mask_pairs):
    for pair in mask_pairs:
        assert davis_f(*pair) == pytest.approx(vos_f(oracle, *pair), abs=1e-12)


@pytest.mark.parametrize(
    ("prediction", "reference", "expected"),
    [
        ("......", "......", 1),
        ("######", "......", 1),
        ("......", "######", 1),
        ("......", "##....", 0),
        ("##....", "......", 0),
        ("######", "##....", 0),
        ("#.....", ".....#", 0),
    ],
)
def test_davis_f_with_nothing_to_match(oracle, drawn, prediction, reference, expected):
    pair = drawn(prediction, prediction), drawn(reference, reference)
    assert davis_f(*pair) == expected
    assert vos_f(oracle, *pair) == expected


def test_davis_boundary_lies_up_and_left_of_the_object(drawn):
    centre, corner = drawn("...", ".#.", "..."), drawn("#..", "...", "...")
    assert davis_counts(centre, corner) == (4, 1, 3, 1)


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (0, (0.946528, 0.991614, 0.877731)),
        (1, (0.939136, 0.961853, 0.835452)),
        (2, (0.945614, 0.977693, 0.870772)),
        (3, (0.947609, 0.981505, 0.886180)),
    ],
)
def test_official_j_f_and_boundary_iou_of_davis_frames(sample, frame, expected):
    pair = blackswan(sample, frame)
    intersection, union = boundary_iou_counts(*pair)
    ours = score_mask(*pair).iou, davis_f(*pair), intersection / union
    assert ours == pytest.approx(expected, abs=5e-7)


def test_surface_distances_of_a_davis_frame(sample):
    assert surface_distances(*blackswan(sample, 3)) == pytest.approx((5, 1.497632), abs=5e-7)
