import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from segviewer.refiners import (
    BUILT_IN,
    grabcut_band,
    guided_filter,
    morphological_cleanup,
    soft_guided_filter,
)
from segviewer.support.errors import InputError

COCO60 = Path(os.environ.get("SEGVIEWER_TEST_DATA", "../shared/data")) / "coco60"
every_refiner = pytest.mark.parametrize("refine", BUILT_IN.values(), ids=BUILT_IN)


def noise(height, width):
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)


def disc(x, radius=18):
    rows, columns = np.mgrid[:64, :80]
    return (columns - x) ** 2 + (rows - 32) ** 2 <= radius**2


def photo_of(mask):
    colours = np.where(mask[..., None], (200, 60, 40), (40, 120, 160))
    return (colours + noise(*mask.shape) // 32).astype(np.uint8)


def drawn(*rows):
    return np.array([[cell == "#" for cell in row] for row in rows])


@every_refiner
@pytest.mark.parametrize("value", [False, True])
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (3, 2), (40, 50)])
def test_empty_and_full_masks_come_back_as_copies(refine, value, shape):
    mask = np.full(shape, value)
    refined = refine(noise(*shape), mask)
    assert np.array_equal(refined, mask)
    assert not np.shares_memory(refined, mask)


@every_refiner
@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize("shape", [(1, 2), (1, 30), (30, 1), (3, 3), (40, 50)])
def test_one_odd_pixel_does_not_spread(refine, inverted, shape):
    mask = np.full(shape, inverted)
    mask[0, 0] = not inverted
    refined = refine(noise(*shape), mask)
    assert (refined.dtype, refined.shape) == (np.bool_, shape)
    assert np.count_nonzero(refined != mask) <= 1


@every_refiner
def test_read_only_strided_inputs_are_accepted_and_left_alone(refine):
    photo, mask = photo_of(disc(40)).swapaxes(0, 1), disc(43).T
    expected = refine(photo.copy(), mask.copy())
    photo.flags.writeable = mask.flags.writeable = False
    assert np.array_equal(refine(photo, mask), expected)
    assert np.array_equal(mask, disc(43).T)


def test_grabcut_ignores_earlier_random_draws_and_other_threads():
    photo = cv2.GaussianBlur(noise(64, 80), (0, 0), 2)

    def refined(seed):
        cv2.setRNGSeed(seed)
        return grabcut_band(photo, disc(40)).tobytes()

    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(refined, range(2, 8)))) == 1


@every_refiner
@pytest.mark.parametrize(
    ("photo", "mask", "cause"),
    [
        (noise(4, 5), np.ones((5, 4), bool), "shape"),
        (noise(4, 5), np.ones((4, 5)), "float64"),
        (noise(4, 5) / 255, np.ones((4, 5), bool), "photo"),
        (noise(4, 5)[..., 0], np.ones((4, 5), bool), "photo"),
    ],
)
def test_unusable_arrays_are_refused(refine, photo, mask, cause):
    with pytest.raises(InputError, match=cause):
        refine(photo, mask)


@pytest.mark.parametrize(
    ("refine", "name", "value"),
    [
        (guided_filter, "radius", -1),
        (guided_filter, "epsilon", 0),
        (guided_filter, "threshold", 128),
        (grabcut_band, "iterations", 0),
        (morphological_cleanup, "radius", 1.5),
    ],
)
def test_unusable_parameters_are_named(refine, name, value):
    with pytest.raises(InputError, match=name):
        refine(noise(64, 80), disc(40), **{name: value})


def test_soft_filter_is_the_mean_of_each_windows_ridge_regression():
    photo, values = noise(9, 9), np.random.default_rng(1).random((9, 9))
    colours = photo / 255
    estimates = []
    for top in range(2, 5):
        for left in range(2, 5):
            x = colours[top : top + 3, left : left + 3].reshape(9, 3)
            y = values[top : top + 3, left : left + 3].ravel()
            centred = x - x.mean(0)
            slope = np.linalg.solve(centred.T @ centred / 9 + 0.01 * np.eye(3), centred.T @ y / 9)
            estimates.append(y.mean() + (colours[4, 4] - x.mean(0)) @ slope)
    soft = soft_guided_filter(photo, values, radius=1, epsilon=0.01)
    assert soft[4, 4] == pytest.approx(np.mean(estimates), abs=1e-12)


@pytest.mark.parametrize("threshold", [0.01, 0.5])
def test_cropping_changes_nothing(threshold):
    photo, mask = noise(64, 80), disc(30, radius=9)
    whole = soft_guided_filter(photo, mask) >= threshold
    assert np.array_equal(guided_filter(photo, mask, threshold=threshold), whole)


@pytest.mark.parametrize("refine", [guided_filter, grabcut_band])
def test_a_shifted_outline_moves_to_the_colour_edge(refine):
    truth, shifted = disc(40), disc(42)
    wrong = np.count_nonzero(refine(photo_of(truth), shifted) != truth)
    assert wrong < np.count_nonzero(shifted != truth) / 2


def test_grabcut_stays_inside_its_band():
    refined = grabcut_band(photo_of(disc(40, radius=25)), disc(40, radius=15), band_px=3)
    assert not (refined & ~disc(40, radius=18)).any()
    assert refined[disc(40, radius=11)].all()


def test_cleanup_drops_specks_and_fills_pinholes_but_not_notches_or_large_holes():
    mask = drawn(
        ".########...",
        "##.##..##..#",
        "#####..##...",
        "#########...",
    )
    expected = drawn(
        ".########...",
        "#####..##...",
        "#####..##...",
        "#########...",
    )
    cleaned = morphological_cleanup(noise(4, 12), mask, radius=0, speck_px=2, pinhole_px=4)
    assert np.array_equal(cleaned, expected)


def test_cleanup_removes_whiskers_and_closes_cracks():
    mask = disc(40)
    mask[32, 58:75] = True
    mask[:, 40] = False
    cleaned = morphological_cleanup(noise(64, 80), mask)
    assert not cleaned[32, 61:].any()
    assert cleaned[20:44, 40].all()


@pytest.mark.skipif(not COCO60.is_dir(), reason="SEGVIEWER_TEST_DATA has no coco60 folder")
def test_guided_filter_reproduces_an_independent_implementation():
    for path in sorted((COCO60 / "raw").iterdir())[::10]:
        photo = np.asarray(Image.open(COCO60 / "images" / f"{path.stem}.jpg").convert("RGB"))
        raw, expected = (
            np.asarray(Image.open(COCO60 / stage / path.name)) > 0 for stage in ("raw", "test")
        )
        assert np.count_nonzero(guided_filter(photo, raw) != expected) <= 2
