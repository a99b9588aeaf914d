from dataclasses import replace

import numpy as np
import pytest

from segviewer.demo.drawing.curves import box, oval
from segviewer.demo.drawing.render import alpha, render
from segviewer.demo.drawing.scene import GLAZE, Instance, Part, SyntheticScene, placed
from segviewer.demo.drawing.shapes import fill
from segviewer.demo.plan import plan_cases
from segviewer.demo.scenery.compose import SHARP_TARGETS, SOFT_TARGETS

RED, BLACK, WHITE = (1, 0, 0), (0, 0, 0), (1, 1, 1)


def thing(shape, colour=RED, **options):
    return Instance("thing", "thing", (Part(shape, colour, **options),))


def test_a_reference_is_the_shape_less_its_holes_and_occluders():
    back = thing(fill(box(10, 20, 60, 50)).without(box(20, 30, 25, 35)))
    front = thing(fill(box(50, 0, 70, 40)))
    expected = np.zeros((480, 640), bool)
    expected[20:50, 10:60] = True
    expected[30:35, 20:25] = expected[:40, 50:70] = False
    assert np.array_equal(render(SyntheticScene((back, front))).mask(back), expected)


def test_a_disc_has_its_true_area_and_a_soft_edge():
    coverage = alpha(thing(fill(oval(200, 200, 80))))
    assert coverage.sum() == pytest.approx(np.pi * 80**2, rel=0.005)
    assert np.count_nonzero((coverage > 0) & (coverage < 1)) > 200


def test_placing_turns_y_downwards_and_can_mirror():
    parts = placed([Part(fill(box(0, 0, 10, 5)), RED)], 100, 200, 2, mirrored=True)
    instance = Instance("thing", "thing", parts)
    pixels = np.argwhere(render(SyntheticScene((instance,))).mask(instance))
    assert (pixels.min(0).tolist(), pixels.max(0).tolist()) == ([190, 80], [199, 99])


def test_a_part_outside_the_picture_shifts_no_other_reference():
    gone, seen = thing(fill(oval(-90, 700, 9)), finish=GLAZE), thing(fill(box(0, 0, 4, 4)))
    picture = render(SyntheticScene((gone, seen)))
    assert (picture.mask(gone).sum(), picture.mask(seen).sum()) == (0, 16)


def test_flat_and_rich_renders_share_their_geometry():
    scene, _ = plan_cases(["teapot"], 1, seed=0)[0].scene()
    flat, rich = render(scene, flat=True), render(scene)
    assert np.array_equal(flat.part_ids, rich.part_ids)
    assert len(np.unique(flat.photo[:20])) == 3 < len(np.unique(rich.photo[:20]))


@pytest.mark.parametrize("target", SOFT_TARGETS)
def test_alpha_is_what_the_subject_hides_of_its_backdrop(target):
    _, subject = plan_cases([target], 1, seed=0)[0].scene()
    assert not any(part.finish.shadow for part in subject.parts)
    black, white = (
        render(SyntheticScene((thing(fill(box(0, 0, 640, 480)), colour), subject)), flat=True).photo
        / 255
        for colour in (BLACK, WHITE)
    )
    assert np.abs(1 - (white - black)[..., 0] - alpha(subject)).max() < 1.5 / 255


@pytest.mark.parametrize("target", SHARP_TARGETS)
def test_every_target_is_in_view_and_leaves_room_for_the_rest(target):
    plan = plan_cases([target], 1, seed=0)[0]
    for seed in range(3):
        scene, instance = replace(plan, seed=seed).scene()
        assert 0.02 < render(scene, flat=True).mask(instance).mean() < 0.8
