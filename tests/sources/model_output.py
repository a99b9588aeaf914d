"""A square object and a prediction of it that lies two pixels to the right, in several forms."""

import numpy as np
import pytest
from pycocotools import mask as mask_tools

WIDTH, HEIGHT = 32, 24
SHIFTED_IOU = pytest.approx(2 / 3)


def square(left=4, top=4, side=10):
    pixels = np.zeros((HEIGHT, WIDTH), np.uint8)
    pixels[top : top + side, left : left + side] = 255
    return pixels


def photo():
    return np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)


def run_lengths(pixels):
    rle = mask_tools.encode(np.asfortranarray(pixels > 0, np.uint8))
    return {"size": rle["size"], "counts": rle["counts"].decode()}


def ious(opened, stage="test"):
    return opened.score().column(stage, "iou").tolist()


def doubts(opened):
    """The problems that keep a gate from passing, as one text."""
    found = (each for each in opened.score().problems if each.suspect or each.severity == "error")
    return "\n".join(each.describe() for each in found)


def advice(text, key):
    """The first setting of `key` that a message spells out."""
    return next(part for part in text.split("`")[1::2] if part.startswith(f"{key} = "))


def with_stage(path, setting):
    return f'stages.test = {{ path = "{path}", {setting} }}'
