"""A keyword parser that follows commands, and rules that repair its answers.

Both see only a command's text and the segments of the photo.
"""

import re

from segviewer.demo.referring.segments import Segment, united
from segviewer.demo.scenery.display import COLOURS, KINDS
from segviewer.pixels import Array

_SYNONYMS = {"cup": "mug", "dish": "bowl", "golden": "yellow", "scarlet": "red", "violet": "purple"}
_NEGATION = re.compile(r"\b(?:not|except)\b")
_SIDE = re.compile(r"\b(left|right) of\b")
_SAME_ROW_PX = 90


def _keywords(text: str) -> tuple[set[str], set[str]]:
    words = {word.removesuffix("s") for word in re.findall(r"[a-z]+", text.lower())}
    return words.intersection(COLOURS), words.intersection(KINDS)


def _matching(text: str, segments: list[Segment]) -> list[Segment]:
    colours, kinds = _keywords(text)
    return [
        each
        for each in (segments if colours or kinds else ())
        if each.colour in (colours or COLOURS) and each.kind in (kinds or KINDS)
    ]


def follow_keywords(text: str, segments: list[Segment], photo_rgb: Array) -> Array:
    """It knows no negation or synonym, and would rather guess by colour than answer nothing."""
    if any(f"{kind}s" in text for kind in KINDS):
        _, kinds = _keywords(text)
        return united([each for each in segments if each.kind in kinds], photo_rgb)
    colours, _ = _keywords(text)
    found = _matching(text, segments) or [each for each in segments if each.colour in colours]
    found.sort(key=lambda each: -each.area)
    if "most" in text:
        found.sort(key=lambda each: each.x, reverse="rightmost" in text)
    if found and (side := _SIDE.search(text)):
        anchor, sign = found[0], -1 if side[1] == "left" else 1
        row = [each for each in segments if abs(each.y - anchor.y) < _SAME_ROW_PX]
        found = [each for each in row if (each.x - anchor.x) * sign > 0]
        found.sort(key=lambda each: abs(each.x - anchor.x))
    return united(found[:1], photo_rgb)


def repair(text: str, segments: list[Segment], mask: Array) -> Array:
    """Three rules; a mask that none applies to is kept as it is."""
    _, *negated = _NEGATION.split(text, maxsplit=1)
    if negated:
        return mask & ~united(_matching(negated[0], segments), mask)
    plain = re.sub(r"[a-z]+", lambda word: _SYNONYMS.get(word[0], word[0]), text)
    if plain != text:
        return follow_keywords(plain, segments, mask)
    if all(_keywords(text)) and not _matching(text, segments):
        return united([], mask)
    return mask
