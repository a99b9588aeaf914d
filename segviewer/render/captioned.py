"""A painted view with its title and legend, for snapshots and the clipboard."""

from contextlib import suppress
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from segviewer.pixels import Array
from segviewer.render.colors import BACKDROP
from segviewer.render.overlays import LegendEntry
from segviewer.render.paint import Frame

_FONTS = ("DejaVuSans.ttf", "NotoSans-Regular.ttf", "segoeui.ttf", "Arial Unicode.ttf", "Arial.ttf")
_TEXT = "#e6e8ec"
_NARROWEST_PX = 420


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in _FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def legend_text(entry: LegendEntry) -> str:
    return entry.label if entry.pixels is None else f"{entry.label} {entry.pixels:,} px"


def captioned(frame: Frame, lines: list[str], density: float = 1) -> Array:
    """RGB. The frame keeps its pixels and its place at the top left; text goes below it."""
    size = round(13 * density)
    font, row_px, gap = _font(size), round(size * 1.7), size
    height, width = frame.rgba.shape[0], max(frame.rgba.shape[1], round(_NARROWEST_PX * density))
    words = [[LegendEntry(word, None) for word in line.split()] for line in lines]
    placed, y = [], height + gap // 2
    for entries, spacing in [(frame.legend, gap), *((each, size // 3) for each in words)]:
        x = float(gap)
        for entry in entries:
            text = " ".join(legend_text(entry).split())
            extent = font.getlength(text) + (size * 1.4 if entry.color else 0)
            if x > gap and x + extent > width - gap:
                x, y = gap, y + row_px
            placed.append((x, y + row_px // 2, entry, text))
            x += extent + spacing
        y += row_px if entries else 0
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
