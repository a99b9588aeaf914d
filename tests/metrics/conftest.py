"""Oracles, sample data and seeded inputs for the parity tests."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from scipy.spatial import KDTree

REPOSITORY = Path(__file__).resolve().parents[2]
# Single rows and columns are here because OpenCV can mistake a tiny array for a scalar.
SHAPES = [(1, 1), (1, 4), (4, 1), (1, 37), (29, 1), (2, 2), (17, 23), (64, 48), (131, 250)]


@pytest.fixture(scope="session")
def sample():
    """Reads an image from the format samples: as stored, or converted to a Pillow mode."""
    formats = REPOSITORY / os.environ.get("SEGVIEWER_TEST_DATA", "../shared/data") / "formats"

    def read(name, mode=None):
        if not (formats / name).is_file():
            pytest.skip(f"formats/{name} is absent; set SEGVIEWER_TEST_DATA to the sample data")
        with Image.open(formats / name) as image:
            return np.array(image.convert(mode) if mode else image)

    return read


@pytest.fixture(scope="session")
def drawn():
    """Turns rows such as "##." into a boolean mask."""
    return lambda *rows: np.array([[mark == "#" for mark in row] for row in rows])


@pytest.fixture(scope="session")
def smooth_noise():
    """Makes a random field of blobs, with values from 0 to 1."""

    def make(rng, shape, sigma):
        field = ndimage.gaussian_filter(rng.random(shape), sigma)
        return (field - field.min()) / np.ptp(field) if np.ptp(field) else field

    return make


@pytest.fixture(scope="session")
def mask_pairs(smooth_noise):
    """Prediction and reference pairs, none empty: near, unrelated, speckled and far apart."""
    rng = np.random.default_rng(1)
    pairs = []
    for shape in SHAPES:
        field, other = smooth_noise(rng, shape, 5), smooth_noise(rng, shape, 2)
        reference = field >= np.median(field)
        for prediction in (0.8 * field + 0.2 * other, other, rng.random(shape)):
            pairs.append((prediction >= np.median(prediction), reference))
    # Margins on some sides only, so that a crop meets both background and the image's edge.
    for margins in (((40, 90), (200, 30)), ((0, 300), (0, 500)), ((300, 0), (1, 0))):
        pairs += [(np.pad(a, margins), np.pad(b, margins)) for a, b in pairs[21:23]]
    corner = np.pad(pairs[18][1], ((0, 280), (0, 400)))
    return [*pairs, (corner, corner[::-1, ::-1]), (np.asfortranarray(corner), corner)]


@pytest.fixture(scope="session")
def tree_boundary_f1():
    """Boundary F1 from SciPy's erosion and nearest-neighbour search."""

    def score(prediction, reference, tolerance):
        ours, theirs = (
            np.argwhere(m & ~ndimage.binary_erosion(m)) for m in (prediction, reference)
        )
        if not len(ours) or not len(theirs):
            return float(len(ours) == len(theirs))
        precision = np.mean(KDTree(theirs).query(ours)[0] <= tolerance)
        recall = np.mean(KDTree(ours).query(theirs)[0] <= tolerance)
        return 2 * precision * recall / (precision + recall) if precision + recall else 0.0

    return score
