import numpy as np
import pytest

from segviewer.model.protocol import ScoringProtocol
from segviewer.pixels.svg import mask_to_svg
from segviewer.tasks import make_task
from segviewer.tasks.kind import DamagedFile


def test_a_reference_svg_may_not_hide_anything_under_the_ignored_pixels():
    kind = make_task("mask", ScoringProtocol(ignore=255)).kind
    colors = {"reference": "#ffffff", "ignored": "#808080"}
    mask, ignored = np.array([[[1, 1, 0]], [[0, 1, 1]]], np.bool_)
    names = kind.example_names("reference")
    drawings = mask_to_svg(mask, colors["reference"]), mask_to_svg(ignored, colors["ignored"])
    files = dict(zip(names, drawings, strict=True))
    with pytest.raises(DamagedFile, match="covers pixels that are ignored"):
        kind.from_example_files("reference", files, colors, dtype="uint8", size=(3, 1))
