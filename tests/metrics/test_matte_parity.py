import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import distance

from segviewer.metrics.matte import MatteScore, derive_band, score_matte, to_alpha
from segviewer.support.errors import InputError


def as_floats(matte):
    scale = np.iinfo(matte.dtype).max if matte.dtype.kind == "u" else 1
    return matte.astype(np.float64, order="C") / scale


def quantised(alpha, dtype):
    scale = np.iinfo(dtype).max if np.dtype(dtype).kind == "u" else None
    return (np.rint(alpha * scale) if scale else alpha).astype(dtype)


def mmeval_scores(mmeval, prediction, reference, band):
    trimap = [np.where(band, 128, 0)]
    whole = [prediction], [reference]
    # Its SAD and MSE sum over the whole image, so they are given the band alone.
    banded = [prediction * band], [reference * band]
    return (
        mmeval.SumAbsoluteDifferences()(*banded)["sad"],
        mmeval.MattingMeanSquaredError()(*banded, trimap)["matting_mse"],
        mmeval.GradientError()(*whole, trimap)["gradient_error"],
        mmeval.ConnectivityError()(*whole, trimap)["connectivity_error"],
    )


def assert_matches_mmeval(oracle, prediction, reference, band):
    score = score_matte(prediction, reference, band)
    inputs = oracle("mmeval"), as_floats(prediction), as_floats(reference)
    assert (score.sad, score.mse, score.grad, score.conn) == pytest.approx(
        mmeval_scores(*inputs, np.ones_like(band)), rel=1e-8, abs=1e-15
    )
    assert (score.band_sad, score.band_mse, score.band_grad, score.band_conn) == pytest.approx(
        mmeval_scores(*inputs, band), rel=1e-8, abs=1e-15
    )


@pytest.fixture(scope="module")
def matte_pairs(smooth_noise):
    rng = np.random.default_rng(4)
    pairs = []
    for shape in [(1, 1), (1, 4), (4, 1), (5, 7), (60, 45), (121, 243)]:
        reference = np.clip(3 * smooth_noise(rng, shape, 6) - 1, 0, 1)
        near = np.clip(reference + 0.5 * (smooth_noise(rng, shape, 1.5) - 0.5), 0, 1)
        pairs += [(near, reference), (0.2 + 0.7 * near, reference), (rng.random(shape), near)]
    return pairs


@pytest.mark.parametrize(
    "dtypes", [("u1", "u1"), ("u2", ">u2"), ("f8", "f8"), ("f4", "u1"), ("u2", "f2")], ids="-".join
)
def test_whole_and_band_scores_match_mmeval(oracle, matte_pairs, dtypes):
    rng = np.random.default_rng(5)
    for pair in matte_pairs:
        band = rng.random(pair[0].shape) < 0.4
        band[0, 0] = True
        assert_matches_mmeval(oracle, *map(quantised, pair, dtypes), band)


@pytest.mark.parametrize("peak", [0.6, 1.0])
def test_one_wrong_pixel_at_a_tile_corner_matches_mmeval(oracle, smooth_noise, peak):
    # A peak above the reference's stretches the prediction differently, even where they are equal.
    reference = np.clip(2 * smooth_noise(np.random.default_rng(6), (250, 370), 20) - 0.7, 0, 0.8)
    prediction = reference.copy()
    prediction[119, 120] = peak
    assert_matches_mmeval(oracle, prediction, reference, reference < 0.4)


def test_tied_regions_match_mmeval(oracle):
    rng = np.random.default_rng(7)
    for _ in range(40):
        prediction, reference = rng.choice([0, 0.35, 0.75, 1], (2, 4, 6))
        assert_matches_mmeval(oracle, prediction, reference, np.ones((4, 6), bool))


def test_the_largest_of_many_subjects_matches_mmeval(oracle):
    rng = np.random.default_rng(8)
    for subjects in range(2, 14):
        reference = np.zeros((9, 10 * subjects))
        for left in range(0, 10 * subjects, 10):
            reference[: rng.integers(6, 9), left : left + rng.integers(6, 9)] = 1
        prediction = reference * rng.uniform(0.7, 1, reference.shape)
        assert_matches_mmeval(oracle, prediction, reference, np.ones(reference.shape, bool))


def test_single_precision_on_and_beside_each_threshold_matches_mmeval(oracle):
    for tenth in np.arange(1, 9, dtype=np.float32) / 10:
        for alpha in (np.nextafter(tenth, 0), tenth, np.nextafter(tenth, 1)):
            prediction, reference = np.full((3, 3), alpha, np.float32), np.ones((3, 3))
            assert_matches_mmeval(oracle, prediction, reference, np.ones((3, 3), bool))


def test_a_broadcast_matte_scores_as_its_copy():
    prediction = np.broadcast_to(np.uint8(140), (32, 1))
    reference = np.full((32, 1), 255, np.uint8)
    assert score_matte(prediction, reference) == score_matte(prediction.copy(), reference)


def test_real_mattes_match_mmeval(oracle, sample):
    prediction, reference, trimap = (
        sample(f"matting-lemur/lemur_{name}.png", "L") for name in ("alpha_fba", "alpha", "trimap")
    )
    assert score_matte(prediction, reference, trimap).band_pixels == 38_666
    assert_matches_mmeval(oracle, prediction, reference, trimap == 102)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_max_abs_and_iou_match_scipy(matte_pairs, dtype):
    for pair in matte_pairs:
        mattes = [quantised(alpha, dtype) for alpha in pair]
        first, second = (as_floats(matte).ravel() for matte in mattes)
        score = score_matte(*mattes)
        assert score.max_abs == pytest.approx(distance.chebyshev(first, second), rel=1e-8)
        assert 1 - score.iou == pytest.approx(
            distance.jaccard(first >= 0.5, second >= 0.5), abs=1e-12
        )


def test_worked_sums_and_their_units():
    score = score_matte([[0, 0.5, 1, 0.75]], [[0, 0.25, 1, 0.25]], [[0, 0.5, 1, 1]])
    assert (score.abs_sum, score.sad, score.mse, score.max_abs) == (0.75, 0.00075, 0.078125, 0.5)
    assert (score.band_pixels, score.band_sad, score.band_mse) == (1, 0.00025, 0.0625)
    assert (score.tp, score.fp, score.fn, score.iou) == (1, 2, 0, 1 / 3)


def test_depth_and_memory_order_do_not_change_the_score(matte_pairs):
    prediction, reference = (quantised(alpha, "u1") for alpha in matte_pairs[-3])
    score = score_matte(prediction, reference)
    assert score == score_matte(prediction * np.uint16(257), to_alpha(reference))
    assert score == score_matte(np.asfortranarray(prediction), np.asfortranarray(reference))


def test_equal_mattes_have_no_error(matte_pairs):
    reference = matte_pairs[-3][1]
    expected = MatteScore(pixels=reference.size, tp=(reference >= 0.5).sum())
    assert score_matte(reference, reference) == expected


def test_grad_does_not_see_lower_contrast(matte_pairs):
    reference = matte_pairs[-3][1]
    assert score_matte(0.1 + 0.7 * reference, reference).grad == 0


def test_conn_charges_only_the_detached_island():
    # The right pixel is cut off at level 0; the difference of 0.05 on the left is too small.
    assert score_matte([[1, 0.95, 0, 0.5]], [[1, 1, 0, 0.75]]).conn_sum == 0.25


def test_conn_follows_mmagic_where_alpha_153_fails_the_threshold_of_0_6():
    # At MMagic's level of 0.5, 153 is within 0.15 and 255 is 0.5 above. MATLAB's level is 0.6.
    assert score_matte(np.uint8([[153]]), np.uint8([[255]])).conn_sum == 0.5


@pytest.mark.parametrize(
    "trimap",
    [
        *(np.uint8([[0, unknown, 255]]) for unknown in (1, 102, 127, 128, 254)),
        np.uint16([[0, 255, 65535]]),
        np.float32([[0, 0.5, 1]]),
        np.array([[False, True, False]]),
    ],
)
def test_any_middle_trimap_value_is_unknown(trimap):
    score = score_matte([[1, 0.5, 0]], [[0.0, 0, 1]], trimap)
    assert (score.band_pixels, score.band_abs_sum) == (1, 0.5)


@pytest.mark.parametrize("trimap", [None, np.uint8([[0, 255]])])
def test_empty_band_has_no_score_rather_than_a_perfect_one(trimap):
    score = score_matte([[1.0, 0]], [[0.0, 1]], trimap)
    assert (score.band_sad, score.band_mse, score.band_grad, score.band_conn) == (None,) * 4


@pytest.mark.parametrize("width_px", [0, 1, 1.5, 5, 12.3, 10**9])
def test_derived_band_matches_scipy(width_px):
    reference = np.zeros((70, 90), np.uint8)
    reference[:25, 60:], reference[50, 20], reference[69, 89] = 255, 3, 255
    opaque = reference >= 128
    edge = ndimage.binary_dilation(opaque) & ndimage.binary_dilation(~opaque)
    expected = ndimage.distance_transform_edt(~edge & (reference != 3)) <= width_px
    assert np.array_equal(derive_band(reference, width_px), expected)


def test_derived_band_straddles_a_hard_edge_but_not_the_images(drawn):
    assert np.array_equal(derive_band(drawn("....####"), 1), drawn("..####.."))
    assert np.array_equal(derive_band(drawn("....####").T, 1), drawn("..####..").T)
    assert not derive_band(np.ones((5, 5)), 3).any()


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ([[0.0, 255.0]], "0 to 1"),
        ([[-0.1, 1.0]], "0 to 1"),
        ([[np.nan, 1.0]], "NaN"),
        ([[0, 255]], "full scale"),
        (np.zeros((1, 2, 3)), "shape"),
    ],
)
def test_bad_matte_is_refused_wherever_it_is_passed(bad, cause):
    good = np.zeros((1, 2))
    for arguments in [(bad, good), (good, bad), (good, good, bad)]:
        with pytest.raises(InputError, match=cause):
            score_matte(*arguments)
    with pytest.raises(InputError, match=cause):
        derive_band(bad, 1)


@pytest.mark.parametrize("width_px", [-1, np.nan, np.inf, "wide"])
def test_bad_band_width_is_refused(width_px):
    with pytest.raises(InputError, match="band width"):
        derive_band(np.zeros((2, 2)), width_px)
