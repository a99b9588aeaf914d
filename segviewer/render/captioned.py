"""A painted view with its title and legend, for snapshots and the clipboard."""

from contextlib import suppress
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from segviewer.pixels import Array
from segviewer.render.colors import BACKDROP
from segviewer.render.drawing import LegendEntry
from segviewer.render.paint import PaintedFrame

_FONTS = ("DejaVuSans.ttf", "NotoSans-Regular.ttf", "segoeui.ttf", "Arial Unicode.ttf", "Arial.ttf")
_TEXT = "#e6e8ec"
_NARROWEST_PX = 420


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in _FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def captioned(frame: PaintedFrame, lines: list[str], density: float = 1) -> Array:
    """An RGB picture with the frame at the top left, and its legend and `lines` below it."""
    size = round(13 * density)
    font = _font(size)
    row_px = round(size * 1.7)
    gap = size
    width = max(frame.rgba.shape[1], round(_NARROWEST_PX * density))
    paragraphs = [(frame.legend, gap)]
    for line in lines:
        paragraphs.append(([LegendEntry(word) for word in line.split()], size // 3))
    placed = []
    y = frame.rgba.shape[0] + gap // 2
    for entries, spacing in paragraphs:
        x = float(gap)
        for entry in entries:
            text = " ".join(entry.text.split())
            extent = font.getlength(text) + (size * 1.4 if entry.color else 0)
            if x > gap and x + extent > width - gap:
                x, y = gap, y + row_px
            placed.append((x, y + row_px // 2, entry, text))
            x += extent + spacing
        if entries:
            y += row_px
    image = Image.new("RGB", (width, y + gap // 2), BACKDROP)
    image.paste(Image.fromarray(np.ascontiguousarray(frame.rgba[..., :3])))
    pen = ImageDraw.Draw(image)
    for x, y, entry, text in placed:
        if entry.color:
            half = max(1, size // 10) if entry.is_line else size * 0.4
            pen.rectangle((x, y - half, x + size, y + half), entry.color)
            x += size * 1.4
        pen.text((x, y), text, _TEXT, font, anchor="lm")
    return np.asarray(image)
