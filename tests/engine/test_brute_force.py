"""The engine's counts against their definitions, written out pixel by pixel."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from segviewer.metrics import score_mask
from segviewer.support.errors import InputError
from tests.corpora import save
from tests.engine.probes import scored

TOLERANCES = [0, 1, 1.5, 2, 2.3, 3, 5, 6.5, 100]
STEPS = ((0, 1), (0, -1), (1, 0), (-1, 0))


def brute_force(prediction, reference, tolerance):
    def outline(area):
        return {(y, x) for y, x in area if any((y + dy, x + dx) not in area for dy, dx in STEPS)}

    def matched(points, others):
        return sum(
            any((y - v) ** 2 + (x - u) ** 2 <= tolerance**2 for v, u in others) for y, x in points
        )

    ours, theirs = ({*map(tuple, np.argwhere(mask).tolist())} for mask in (prediction, reference))
    return {
        "tp": len(ours & theirs),
        "fp": len(ours - theirs),
        "fn": len(theirs - ours),
        "outline_pred": len(outline(ours)),
        "outline_ref": len(outline(theirs)),
        "matched_pred": matched(outline(ours), outline(theirs)),
        "matched_ref": matched(outline(theirs), outline(ours)),
    }


@st.composite
def mask_pairs(draw):
    shape = draw(array_shapes(min_dims=2, max_dims=2, max_side=18))
    return draw(arrays(np.bool_, shape)), draw(arrays(np.bool_, shape))


@given(mask_pairs(), st.sampled_from(TOLERANCES), st.sampled_from([True, np.uint8(255), 7, 1.0]))
def test_score_mask_equals_brute_force(pair, tolerance, foreground):
    score = score_mask(*(mask * foreground for mask in pair), tolerance)
    assert vars(score) == brute_force(*pair, tolerance)


@pytest.mark.parametrize("width", [55, 56, 62, 63, 64, 65, 96, 127, 128, 129])
def test_rows_and_masks_do_not_reach_each_other_through_their_packing(width):
    rng = np.random.default_rng(width)
    sides = np.zeros((2, 6, width), np.bool_)
    sides[0, :, 0] = sides[1, :, -1] = True
    ends = np.zeros((2, 40, width), np.bool_)
    ends[0, -1, ::9] = ends[1, 0, ::9] = True
    noise = [rng.random((2, 4, width)) < density for density in (0.02, 0.9)]
    for pair in (sides, ends, *noise):
        for tolerance in (0, 2, 8, 32, 33):
            assert vars(score_mask(*pair, tolerance)) == brute_force(*pair, tolerance)


@pytest.mark.parametrize("foreground", [True, np.uint8(255)])
def test_layout_in_memory_does_not_matter(foreground):
    masks = (np.random.default_rng(0).random((2, 24, 32)) < 0.7) * foreground
    views = (np.transpose, np.asfortranarray, np.fliplr, lambda mask: mask[::2, ::2])
    for pair in ([view(mask) for mask in masks] for view in views):
        assert vars(score_mask(*pair)) == brute_force(*pair, 2)


@pytest.mark.parametrize("tolerance", [2, 40])
def test_booleans_that_are_stored_as_255_count_once(tolerance):
    masks = np.random.default_rng(0).random((2, 12, 16)) < 0.7
    odd = (masks[0] * np.uint8(255)).view(np.bool_)
    assert vars(score_mask(odd, masks[1], tolerance)) == brute_force(*masks, tolerance)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.float32])
def test_third_value_is_refused_wherever_it_lies(dtype):
    reference = np.zeros((40, 50), dtype)
    reference[10:20, 10:20] = 100
    for place in ((0, 0), (15, 15), (39, 49)):
        for value in (3, 120):
            prediction = reference.copy()
            prediction[place] = value
            with pytest.raises(
                InputError, match=f"prediction is not binary.* 0.* {max(value, 100)}"
            ):
                score_mask(prediction, reference)


@pytest.mark.parametrize(("common", "stray"), [(1, 2), (1, 255), (255, 1), (255, 254)])
def test_one_stray_byte_is_refused_in_the_usual_masks(common, stray):
    prediction = np.full((40, 50), common, np.uint8)
    reference = prediction.copy()
    reference[20, 20] = stray
    with pytest.raises(InputError, match="reference is not binary"):
        score_mask(prediction, reference)


def test_engine_equals_brute_force_on_every_pair_of_awkward_masks(tmp_path):
    masks = {name: np.zeros((9, 11), np.bool_) for name in ("empty", "full", "dot", "corner")}
    masks["full"][:] = masks["dot"][4, 5] = masks["corner"][5:, 6:] = True
    masks["noise"] = np.random.default_rng(0).random((9, 11)) < 0.6
    for reference, expected in masks.items():
        save(tmp_path / "reference" / f"{reference}.png", expected)
        for stage, predicted in masks.items():
            save(tmp_path / stage / f"{reference}.png", predicted)

    for tolerance in TOLERANCES:
        results = scored(tmp_path, tolerance=tolerance)
        for reference, expected in masks.items():
            for stage, predicted in masks.items():
                counts = results.stage(stage).whole.row(results.index_of[reference])
                assert counts == brute_force(predicted, expected, tolerance)
