"""Embeds a figure's font in its SVG, so that the text stays text and looks the same everywhere."""

import base64
import html
import io
import re

from fontTools import subset
from fontTools.ttLib import TTFont
from matplotlib.font_manager import findfont

_FAMILY = "DejaVu Sans"


def embed_font(svg: bytes) -> bytes:
    """Adds just the glyphs that the SVG's texts use."""
    used = html.unescape("".join(re.findall(r">([^<]*)</text>", svg.decode())))
    if not used:
        return svg
    font = TTFont(findfont(_FAMILY), recalcTimestamp=False)
    options = subset.Options()
    options.drop_tables = [*options.drop_tables, "FFTM"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=used)
    subsetter.subset(font)
    content = io.BytesIO()
    font.save(content)
    source = f"url(data:font/ttf;base64,{base64.b64encode(content.getvalue()).decode()})"
    rule = f"<style>@font-face {{ font-family: '{_FAMILY}'; src: {source}; }}</style>"
    return svg.replace(b"<defs>", b"<defs>" + rule.encode(), 1)
