"""Large pictures are done in strips and within a limit of memory, with the same result."""

import cv2
import numpy as np
import pytest

from segviewer.render import groups, plane_cache
from segviewer.render.look import Look
from segviewer.render.paint import paint, paint_cached
from tests.render.test_paint import scene_of, whole


def label_scene(seed, **protocol):
    rng = np.random.default_rng(seed)
    coarse = rng.integers(0, 4, (3, 12, 5), np.uint8)
    return scene_of(*coarse.repeat(7, axis=1).repeat(6, axis=2), task="labels", **protocol)


@pytest.mark.parametrize("seed", range(30))
def test_groups_found_in_strips_are_opencvs_in_the_same_order(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    marked = rng.random((41, 37)) < rng.uniform(0.01, 0.12)
    _, labels = cv2.connectedComponents(cv2.dilate(marked.view(np.uint8), np.ones((3, 3))))
    monkeypatch.setattr(groups, "STRIP_PIXELS", 37 * int(rng.integers(1, 9)))
    _, ranks = np.unique(groups.group_numbers(marked), return_inverse=True)
    assert (ranks + 1).tolist() == labels[marked].tolist()


@pytest.mark.parametrize("tolerance", [0, 1, 2.5, "5%"])
@pytest.mark.parametrize("seed", range(3))
def test_marks_made_in_strips_are_those_of_the_whole_picture(seed, tolerance, monkeypatch):
    def marks():
        scene = label_scene(seed, tolerance=tolerance, ignore=3)
        found = (
            scene.boundary("test", (0, 1, 2)),
            scene.errors("test", 1),
            scene.regions(scene.layer_groups[0], 2),
        )
        return [(each.plane.values.tolist(), each.counts) for each in found]

    expected = marks()
    monkeypatch.setattr("segviewer.render.scene._STRIP_PIXELS", 50)
    assert marks() == expected


def test_planes_of_earlier_views_are_dropped_at_the_limit(monkeypatch):
    scene = label_scene(0)
    plane_bytes = scene.width * scene.height
    monkeypatch.setattr(plane_cache, "LIMIT_BYTES", 7 * plane_bytes)
    viewport = whole(scene, 1)
    for class_id in (0, 1, 2, 3, 0):
        for view in ("change", "error", "boundary"):
            look = Look(view=view, class_id=class_id)
            frame = paint_cached(scene, look, viewport, 1, "#000000")
            fresh = paint(label_scene(0), look, viewport, 1, "#000000")
            assert np.array_equal(frame.rgba, fresh.rgba)
            assert scene.cache.nbytes <= 7 * plane_bytes
