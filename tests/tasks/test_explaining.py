"""Cases that are counted together get what SciPy gives each by itself."""

import numpy as np
import pytest
from scipy import ndimage

from segviewer.model.error_kinds import CODE
from segviewer.model.protocol import ScoringProtocol
from segviewer.model.tolerance import tolerance_px
from segviewer.pixels import stacks
from segviewer.tasks import make_task
from segviewer.tasks.explaining import SHAPE, ChangeLayers, kinds_counter
from tests.metrics.test_error_kinds import kinds_by_scipy, random_masks

STEPS = np.arange(-4, 5) ** 2
DISC = STEPS[:, None] + STEPS <= 4.5**2


def random_case(rng):
    """Most are small and plain. Some are too large to be stacked, or have ignored pixels."""
    layers = [mask.astype(np.uint8) for mask in random_masks(rng, 3)]
    if rng.random() < 0.3:
        layers = [layer.repeat(3, axis=0).repeat(3, axis=1) for layer in layers]
    margins = rng.choice([0, 0, 3, 8, 13], (2, 2))
    layers = [np.pad(layer, margins) for layer in layers]
    if rng.random() < 0.03:
        layers = [np.tile(layer, (9, 9)) for layer in layers]
    if rng.random() < 0.05:
        layers[2][0] = 255
    return layers


def regions(layers):
    return [(layer == 1) & (layers[2] != 255) for layer in layers]


def kinds_of(layers, tolerance):
    before, after, reference = regions(layers)
    radius = tolerance_px(tolerance, *reference.shape[::-1])
    earlier, later = (kinds_by_scipy(stage, reference, radius) for stage in (before, after))
    fixed = [np.sum((earlier == code) & (later == 0)) for code in sorted(CODE.values())]
    broken = [np.sum((later == code) & (earlier == 0)) for code in sorted(CODE.values())]
    return [*fixed, *broken, np.sum(before & reference), np.sum(before | reference)]


def shape_of(layers):
    before, _, reference = regions(layers)
    thin = reference & ~ndimage.binary_opening(reference, DISC)
    on_frame = reference[[0, -1]].any() or reference[:, [0, -1]].any()
    pieces = ndimage.label(before, np.ones((3, 3)))[1]
    holes = ndimage.label(~np.pad(before, 1))[1] - 1
    return [reference.sum(), thin.sum(), int(on_frame), pieces + holes]


def counted(counter, cases, tolerance=2):
    kind = make_task("mask", ScoringProtocol(tolerance=tolerance)).kind
    blobs = [[kind.pack(layer) for layer in layers] for layers in zip(*cases, strict=True)]
    return counter.run(ChangeLayers(kind, *blobs), kind.protocol).tolist()


@pytest.fixture
def cases(monkeypatch):
    monkeypatch.setattr(stacks, "_STACK_PX", 30_000)
    rng = np.random.default_rng(0)
    return [random_case(rng) for _ in range(150)]


@pytest.mark.parametrize("tolerance", [0, 1.5, 2, 7, "5%", 20_000])
def test_kinds_of_error(cases, tolerance):
    expected = [kinds_of(layers, tolerance) for layers in cases]
    assert counted(kinds_counter(), cases, tolerance) == expected


def test_shapes(cases):
    expected = [shape_of(layers) for layers in cases]
    assert counted(SHAPE, cases) == expected
    assert all(len(set(column)) > 1 for column in zip(*expected, strict=True))


def test_most_small_cases_share_a_stack(cases):
    kind = make_task("mask", ScoringProtocol()).kind
    masks = [kind.small_masks([kind.pack(layers[0]) for layers in cases])]
    sizes = [len(stack.cases) for stack in stacks.small_stacks(masks, lambda width, height: 2)]
    assert len(sizes) > 1 and 120 < sum(sizes) < len(cases)


@pytest.mark.parametrize("value", [0, 1])
def test_pictures_of_one_pixel(value):
    cases = [[np.full((1, 1), each, np.uint8) for each in (value, 1, 1 - value)]] * 2
    assert counted(SHAPE, cases) == [shape_of(layers) for layers in cases]
    assert counted(kinds_counter(), cases) == [kinds_of(layers, 2) for layers in cases]
