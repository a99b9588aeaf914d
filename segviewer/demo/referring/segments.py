"""Finds the coloured things in a photo, and guesses each one's kind from its outline."""

from dataclasses import dataclass

import cv2
import numpy as np

from segviewer.pixels import Array

# OpenCV's hue runs from 0 to 179.
_HUES = {"red": 0, "yellow": 22, "green": 70, "blue": 106, "purple": 137}
_LEAST_SATURATION = 95
_LEAST_AREA_PX = 500
_GAP = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
_SPECK = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Segment:
    mask: Array
    colour: str
    kind: str
    x: float
    y: float
    area: int


def colour_segments(photo_rgb: Array, *, gap: Array = _GAP) -> list[Segment]:
    """Connected regions of one strong hue. Pale patterns leave holes, or cut a thing in two."""
    hue, saturation, _ = cv2.split(cv2.cvtColor(photo_rgb, cv2.COLOR_RGB2HSV))
    gaps = np.abs(np.arange(180)[:, None] - np.array(list(_HUES.values())))
    nearest = np.minimum(gaps, 180 - gaps).argmin(axis=1)[hue]
    segments = []
    for number, colour in enumerate(_HUES):
        strong = ((nearest == number) & (saturation >= _LEAST_SATURATION)).view(np.uint8)
        strong = cv2.morphologyEx(strong, cv2.MORPH_OPEN, _SPECK)
        strong = cv2.morphologyEx(strong, cv2.MORPH_CLOSE, gap)
        count, labels, stats, centres = cv2.connectedComponentsWithStats(strong)
        for label in range(1, count):
            *_, width, height, area = stats[label].tolist()
            if area >= _LEAST_AREA_PX:
                mask, (x, y) = labels == label, centres[label].tolist()
                segments.append(Segment(mask, colour, _kind(mask, width / height), x, y, area))
    return segments


def _kind(mask: Array, aspect: float) -> str:
    if aspect < 0.75:
        return "vase"
    if aspect > 1.5:
        return "bowl"
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = cv2.convexHull(outlines[0])
    _, radius = cv2.minEnclosingCircle(hull)
    return "ball" if cv2.contourArea(hull) > 0.88 * np.pi * radius**2 else "mug"


def united(segments: list[Segment], like: Array) -> Array:
    union: Array = np.logical_or.reduce(
        [np.zeros(like.shape[:2], np.bool_), *(s.mask for s in segments)]
    )
    return union
