"""The lines of a YOLO file: a class, an outline, and perhaps a confidence and a track id."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

_FEWEST_COORDINATES = 6


class Line(NamedTuple):
    """One object."""

    class_word: str
    coordinates: list[str]
    score: float | None


def numbered_words(text: str) -> Iterator[tuple[int, list[str]]]:
    """The number and the words of each line that is neither empty nor a comment."""
    for number, line in enumerate(text.splitlines(), 1):
        if (words := line.split()) and not words[0].startswith("#"):
            yield number, words


def parse_line(words: list[str], *, has_track_ids: bool) -> Line:
    """Ultralytics appends the confidence if asked to, and then the id of a tracked object."""
    class_word, *numbers = words
    if has_track_ids and _may_end_in_track_id(numbers):
        numbers.pop()
    score = _fraction(numbers.pop()) if len(numbers) % 2 else None
    return Line(class_word, numbers, score)


def has_track_ids(lines: Iterable[list[str]], *, is_prediction: bool) -> bool | None:
    """Whether these lines end in a confidence and a track id; None if they cannot tell.

    Such an ending looks like one more vertex when the id is 1, on the picture's bottom edge.
    """
    paired = [words[1:] for words in lines if len(words) % 2 and len(words) > _FEWEST_COORDINATES]
    possible = list(filter(_may_end_in_track_id, paired))
    if any(numbers[-1] != "1" for numbers in possible):
        return True
    outlines = [numbers[:-2] for numbers in possible if len(numbers) > _FEWEST_COORDINATES]
    if not is_prediction or not outlines or len(possible) < len(paired):
        return False
    # An outline that is traced from a mask never ends in a lone leap to the bottom edge.
    if any("1" not in outline[1::2] for outline in outlines):
        return True
    return None


def _may_end_in_track_id(numbers: list[str]) -> bool:
    if len(numbers) % 2 or len(numbers) < 2:
        return False
    confidence, track = numbers[-2:]
    is_id = track.isascii() and track.isdecimal() and track[0] != "0"
    # Outlines in whole pixels also end in a whole number.
    are_fractions = None not in map(_fraction, numbers[:-1])
    return is_id and are_fractions and bool(_fraction(confidence))


def _fraction(word: str) -> float | None:
    try:
        value = float(word)
    except ValueError:
        return None
    return value if 0 <= value <= 1 else None
