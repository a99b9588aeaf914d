"""The instances demo: a detector that finds things by colour, and a clean-up of its results."""

from functools import partial

import cv2
import numpy as np

from segviewer.demo.corpora.encoding import as_jpeg
from segviewer.demo.corpora.recipe import Blueprint, Piece
from segviewer.demo.drawing.render import render
from segviewer.demo.drawing.scene import HEIGHT, WIDTH
from segviewer.demo.plan import credit_tags, table_csv
from segviewer.demo.referring.segments import Segment, colour_segments
from segviewer.demo.scenery.display import display
from segviewer.pixels import Array

_CLASSES = ("ball", "bowl", "mug", "vase")
_FULL_SCORE_AREA_PX = 5000
_NO_GAP = np.ones((1, 1), np.uint8)
_WIDE_GAP = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (25, 25))

_CONFIGURATION = """\
name = "segviewer-demo-instances"
task = "instances"
reference = { path = "reference", format = "yolo", names = "classes.txt" }
scope = "Synthetic scenes drawn by segviewer. They show the tool and say nothing of real photos."
limitations = [
    "Every picture is synthetic, and its reference comes from the drawn geometry.",
    "Every mask is stored as one outline, so it has no holes.",
]

[stages]
raw = { path = "raw", names = "classes.txt", about = "Regions of one hue, scored by their size" }
test = { path = "test", names = "classes.txt", about = "raw, with nearby pieces of one hue joined" }

[[gate]]
metric = "ap"
compare = ["raw", "test"]
min_gain = "0pp"

[[gate]]
metric = "false_objects"
compare = ["raw", "test"]
min_gain = 0
"""


def _line(kind: str, mask: Array, score: float | None = None) -> str:
    """One object in YOLO's form: its class, the outline of its largest piece, and its score."""
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    points = (max(outlines, key=cv2.contourArea)[:, 0] + 0.5) / (WIDTH, HEIGHT)
    words = [str(_CLASSES.index(kind)), *(f"{value:.5f}" for value in points.ravel())]
    return " ".join(words if score is None else [*words, f"{score:.3f}"]) + "\n"


def _results(segments: list[Segment]) -> bytes:
    scores = [min(0.35 + 0.6 * each.area / _FULL_SCORE_AREA_PX, 0.99) for each in segments]
    return "".join(
        map(_line, (s.kind for s in segments), (s.mask for s in segments), scores)
    ).encode()


def _files(number: int, seed: int) -> list[bytes]:
    scene, things = display(np.random.default_rng([seed, number]))
    drawn = render(scene)
    jpeg, photo = as_jpeg(drawn.photo)
    reference = "".join(_line(thing.kind, drawn.mask(thing.instance)) for thing in things)
    raw, test = colour_segments(photo, gap=_NO_GAP), colour_segments(photo, gap=_WIDE_GAP)
    return [jpeg, reference.encode(), _results(raw), _results(test)]


def blueprint(cases: int, seed: int) -> Blueprint:
    rows, pieces = [], []
    for number in range(1, cases + 1):
        name = f"{number:03d}-display"
        rows.append({"case_id": name, **credit_tags("Display", number, seed)})
        paths = [
            f"images/{name}.jpg",
            *(f"{each}/{name}.txt" for each in ("reference", "raw", "test")),
        ]
        pieces.append(Piece(paths, partial(_files, number, seed)))
    names = Piece(["classes.txt"], lambda: ["".join(f"{name}\n" for name in _CLASSES).encode()])
    return Blueprint(_CONFIGURATION, "cases.csv", table_csv(rows), [*pieces, names])
