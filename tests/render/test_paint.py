"""Drawing, with no Qt."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from segviewer.model.case import CasePixels
from segviewer.model.protocol import ScoringProtocol
from segviewer.render import colors
from segviewer.render.colors import ROLE_COLORS, class_color, rgb
from segviewer.render.drawing import LegendEntry
from segviewer.render.look import Look
from segviewer.render.paint import paint, paint_drawing
from segviewer.render.regions import largest_regions
from segviewer.render.scene import Scene
from segviewer.render.viewport import Viewport
from segviewer.render.views import drawing_of_layers
from segviewer.tasks import make_task

TEST_OUTLINE = Look(outlines=frozenset({"test"}))
SOLID_TEST = Look(dims_surround=False, fills=frozenset({"test"}), outlines=frozenset(), opacity=1)


def scene_of(test, reference=None, raw=None, photo=None, task="mask", **protocol):
    given_layers = {"test": test, "reference": reference, "raw": raw}
    layers = {name: each for name, each in given_layers.items() if each is not None}
    pixels = CasePixels("case", test.shape[1], test.shape[0], photo, layers)
    return Scene(pixels, ("raw", "test"), make_task(task, ScoringProtocol(**protocol)))


def whole(scene, scale):
    width, height = (round(size * scale) + 8 for size in (scene.width, scene.height))
    return Viewport(width, height, scale, scene.width / 2, scene.height / 2)


def where(frame, color):
    return (frame.rgba[..., :3] == rgb(color)).all(axis=2)


@given(st.integers(0, 999), st.floats(1, 40), st.floats(0, 12), st.floats(0, 9))
def test_magnified_each_screen_pixel_shows_the_image_pixel_under_its_centre(seed, scale, x, y):
    rng = np.random.default_rng(seed)
    mask, photo = rng.integers(0, 2, (9, 12), np.uint8), rng.integers(0, 256, (9, 12, 3), np.uint8)
    viewport = Viewport(50, 40, scale, x + 0.0123, y + 0.0123)
    frame = paint(scene_of(mask, photo=photo), SOLID_TEST, viewport)
    across, down = (
        np.floor(each).astype(int)
        for each in viewport.to_image(*np.meshgrid(np.arange(50) + 0.5, np.arange(40) + 0.5))
    )
    inside = (across >= 0) & (across < 12) & (down >= 0) & (down < 9)
    expected = np.where(mask[..., None], rgb(ROLE_COLORS["test"]), photo)[
        down[inside], across[inside]
    ]
    assert np.array_equal(frame.rgba[inside][:, :3], expected)
    assert where(frame, colors.BACKDROP)[~inside].all()


@pytest.mark.parametrize("scale", [0.97, 0.51, 0.5, 0.2, 0.07])
def test_reduced_outlines_stay_closed_and_specks_hairs_and_pinholes_survive(scale):
    mask = np.zeros((1501, 2003), np.uint8)
    cv2.circle(mask, (700, 700), 500, 1, -1)
    cv2.line(mask, (1400, 100), (1900, 1400), 1)
    mask[701, 703], mask[1500, 2002], mask[0, 0] = 0, 1, 1
    scene = scene_of(mask)
    drawn = where(paint(scene, TEST_OUTLINE, whole(scene, scale)), ROLE_COLORS["test"])
    # The disc's rim, the pinhole's, the hair and two specks; and the disc is sealed off.
    assert cv2.connectedComponents(drawn.view(np.uint8))[0] - 1 == 5
    areas = cv2.connectedComponents((~drawn).view(np.uint8), connectivity=4)[1]
    assert 0 != areas[4 + int(700 * scale), 4 + int(450 * scale)] != areas[0, -1] != 0


def test_a_mask_cut_by_the_edge_of_the_screen_gets_no_outline_there():
    scene = scene_of(np.ones((100, 100), np.uint8))
    frame = paint(scene, TEST_OUTLINE, Viewport(60, 60, 4, 50, 50))
    assert len(np.unique(frame.rgba.reshape(-1, 4), axis=0)) == 1


def test_coinciding_outlines_all_show_and_white_shows_on_white():
    mask = np.zeros((120, 120), np.uint8)
    cv2.circle(mask, (60, 60), 45, 1, -1)
    scene = scene_of(mask, mask, mask, photo=np.full((120, 120, 3), 254, np.uint8))
    frame = paint(scene, Look(dims_surround=False), Viewport(120, 120, 1, 60, 60))
    shares = [where(frame, color).sum() for color in ROLE_COLORS.values()]
    assert min(shares) > sum(shares) / 5
    assert frame.rgba[60, 14:17, 0].tolist()[::2] == [106, 106]


def test_the_boundary_view_and_legends_count_what_the_metric_counts():
    rng = np.random.default_rng(1)
    raw, test, reference = (
        cv2.medianBlur(rng.integers(0, 2, (60, 80), np.uint8), 7) for _ in range(3)
    )
    reference[:9] = 255
    scene = scene_of(test, reference, raw, ignore=255)
    before, counts = (scene.task.measure(each, reference, None).counts for each in (raw, test))

    def legend(view):
        return {
            each.label: each.pixels for each in paint(scene, Look(view), whole(scene, 1)).legend
        }

    boundary, error, change = legend("boundary"), legend("error"), legend("change")
    assert (boundary["test matched"], boundary["reference matched"]) == (
        counts["matched_pred"],
        counts["matched_ref"],
    )
    assert boundary["test unmatched"] == counts["outline_pred"] - counts["matched_pred"]
    assert (error["leaked"], error["missed"], error["ignored"]) == (counts["fp"], counts["fn"], 720)
    assert change["still wrong"] + change["broken"] == counts["fp"] + counts["fn"]
    assert change["still wrong"] + change["fixed"] == before["fp"] + before["fn"]


def test_wide_ids_draw_as_narrow_ones_do_and_large_ones_stay_apart():
    ids = np.arange(8, dtype=np.uint32).repeat(4)[None].repeat(4, axis=0)
    frames = [
        paint(scene_of(ids.astype(kind), task="labels"), SOLID_TEST, Viewport(32, 4, 1, 16, 2)).rgba
        for kind in (np.uint8, np.uint16, np.uint32)
    ]
    assert np.array_equal(frames[0], frames[1]) and np.array_equal(frames[0], frames[2])
    large = paint(scene_of(ids + 2**24, task="labels"), SOLID_TEST, Viewport(32, 4, 1, 16, 2))
    assert [tuple(each) for each in large.rgba[0, ::4, :3]] == [
        rgb(class_color(2**24 + n, {})) for n in range(8)
    ]
    assert len({class_color(2**24 + n, {}) for n in range(8)}) == 8


def test_a_thin_change_all_round_an_object_is_cut_into_places():
    ring = np.zeros((480, 640), np.uint8)
    cv2.circle(ring, (320, 240), 200, 1, 2)
    regions = largest_regions(ring > 0, most=99)
    assert sum(each.pixels for each in regions) == ring.sum()
    assert max(max(each.box.width, each.box.height) for each in regions) <= 120
    [solid] = largest_regions(cv2.circle(ring, (320, 240), 200, 1, -1) > 0)
    assert solid.pixels == ring.sum()


def many_stages(count):
    """Stage n marks the nth block of a row, and the reference marks the first."""
    blocks = np.arange(count).repeat(10)[None].repeat(10, axis=0)
    layers = {f"stage {n}": (blocks == n).astype(np.uint8) for n in range(count)}
    pixels = CasePixels("case", 10 * count, 10, None, layers | {"reference": layers["stage 0"]})
    return Scene(pixels, list(layers), make_task("mask", ScoringProtocol()))


def test_twelve_stages_are_filled_and_outlined_in_one_pane():
    scene = many_stages(12)
    palette = {stage: class_color(n + 1, {}) for n, stage in enumerate(scene.stages)}
    viewport = Viewport(240, 20, 2, 60, 5)
    for fills, outlines, area in ((palette, {}, 400), ({}, palette, 76)):
        drawing = drawing_of_layers(scene, Look(opacity=1), fills=fills, outlines=outlines)
        frame = paint_drawing(scene, drawing, viewport)
        assert [entry.label for entry in frame.legend] == list(scene.stages)
        for n, color in enumerate(palette.values()):
            columns = np.nonzero(where(frame, color))[1]
            assert (columns.min(), columns.max()) == (20 * n, 20 * n + 19)
            assert len(columns) == area


def test_any_two_stages_of_a_scene_are_compared_and_share_its_planes():
    scene = many_stages(12)
    forwards, backwards = (
        scene.comparing(pair) for pair in (("stage 0", "stage 7"), ("stage 7", "stage 0"))
    )
    for compared, fixed, broken in ((forwards, 0, 200), (backwards, 200, 0)):
        legend = paint(compared, Look("change"), whole(scene, 1)).legend
        assert [entry.pixels for entry in legend] == [broken, fixed, 0]
    assert forwards.error_levels("stage 7", None) is scene.error_levels("stage 7", None)


@pytest.mark.parametrize("control", ["\n", "\r", "\t", "\x1b", "\u2028", "\u202e"])
def test_a_control_character_in_a_name_stays_on_the_legends_line(control):
    assert LegendEntry(f"thin{control}pole", pixels=3).text == "thin pole 3 px"


@pytest.mark.parametrize("scale", [0.9, 0.6])
def test_a_picture_wider_than_opencv_s_limit_is_drawn_at_every_zoom(scale):
    photo = np.zeros((8, 40_000, 3), np.uint8)
    photo[:, 39_000:] = 200
    scene = scene_of(np.zeros((8, 40_000), np.uint8), photo=photo)
    row = paint(scene, SOLID_TEST, Viewport(100, 4, scale, 39_000, 4)).rgba[2, :, 0]
    assert (row[:49] == 0).all() and (row[51:] == 200).all()


def test_a_change_worked_out_in_strips_is_the_same(monkeypatch):
    masks = list(np.random.default_rng(0).integers(0, 2, (3, 25, 12), np.uint8))
    whole = scene_of(*masks).change(None)
    monkeypatch.setattr("segviewer.render.scene._STRIP_PIXELS", 50)
    stacked = scene_of(*masks).change(None)
    assert stacked.counts == whole.counts and np.array_equal(
        stacked.plane.values, whole.plane.values
    )
