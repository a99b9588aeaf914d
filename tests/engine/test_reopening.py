"""Opening itself, before the engine starts, decodes nothing a second time either."""

import hashlib
import json

import numpy as np
import pytest
from PIL import ImageFile

import segviewer
from segviewer.pixels.bits import Bits
from segviewer.pixels.hashes import pixels_sha256
from segviewer.sources.formats import coco_rle


def refuse(*given):
    raise AssertionError("pixels were decoded")


def test_detection_reads_its_samples_once(corpus, monkeypatch, cli, private_home):
    first = list(segviewer.open(corpus).score().rows())
    decoded = []
    open_image = ImageFile.ImageFile.__init__
    monkeypatch.setattr(
        ImageFile.ImageFile, "__init__", lambda *given: decoded.append(1) or open_image(*given)
    )
    assert list(segviewer.open(corpus).score().rows()) == first and not decoded
    assert cli("cache", "--clear").code == 0 and not list(private_home.rglob("*.h5"))
    segviewer.open(corpus)
    assert decoded


def test_coco_results_are_matched_once_and_again_when_a_shape_changes(tmp_path, monkeypatch):
    def square(left):
        return {
            "image_id": 1,
            "category_id": 1,
            "segmentation": [[left, 0, left + 8, 0, left + 8, 8, left, 8]],
        }

    def ious(result_left):
        (tmp_path / "raw.json").write_text(json.dumps([square(result_left) | {"score": 1}]))
        return [row["iou"] for row in segviewer.open(tmp_path).score().rows()]

    reference = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 40, "height": 10}],
        "categories": [{"id": 1, "name": "box"}],
        "annotations": [square(0) | {"id": 1}, square(20) | {"id": 2}],
    }
    (tmp_path / "instances.json").write_text(json.dumps(reference))
    assert ious(0) == [1, 0]
    with monkeypatch.context() as patch:
        patch.setattr(coco_rle, "_rings_rle", refuse)
        assert ious(0) == [1, 0]
    assert ious(20) == [0, 1]


@pytest.mark.parametrize("value", [1, 2, 128, 255])
@pytest.mark.parametrize("first", [0, 8191, 8192, 8193, 9599, 9600, 100_000, 2_500_000, None])
def test_skipping_leading_background_leaves_the_hash_as_it_is(value, first):
    pixels = np.zeros((1600, 1600), np.uint8)
    if first is not None:
        pixels.flat[first] = value
    expected = hashlib.sha256(pixels.tobytes()).hexdigest()
    assert pixels_sha256(pixels, Bits.if_exact(pixels)) == expected
