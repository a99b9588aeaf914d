"""Finds photos and masks that share a folder, told apart by a word in their names."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from segviewer.sources.detection.names import ROLE_WORDS
from segviewer.sources.folder import is_mask_name

_ROLE_OF = {word: role for role, words in ROLE_WORDS.items() for word in words}
_WORD = "|".join(sorted(_ROLE_OF, key=len, reverse=True))
_SUFFIXED = re.compile(rf"(.+?)([-_. ]({_WORD})(?:[-_. ][a-z][a-z0-9]*)?)", re.IGNORECASE)
_PREFIXED = re.compile(rf"(({_WORD})(?:[-_. ]|(?=[0-9])))(.+)", re.IGNORECASE)
_MATTE_WORDS = ("alpha", "matte", "pha", "cutout")
_MOST_GROUPS = 50

# A file's pattern, the word in it, and its case.
_Reading = tuple[str, str, str]


@dataclass
class Flat:
    """Patterns by role, and by stage name."""

    roles: dict[str, str] = field(default_factory=dict)
    stages: dict[str, str] = field(default_factory=dict)


def _by_suffix(stem: str, extension: str) -> _Reading:
    found = _SUFFIXED.fullmatch(stem)
    return (f"*{found[2]}", found[3].lower(), found[1]) if found else ("*", "image", stem)


def _by_prefix(stem: str, extension: str) -> _Reading:
    found = _PREFIXED.fullmatch(stem)
    return (f"{found[1]}*", found[2].lower(), found[3]) if found else ("*", "image", stem)


def _by_extension(stem: str, extension: str) -> _Reading:
    return f"*.{extension}", "image" if extension in ("jpg", "jpeg") else "mask", stem


def flat_layout(files: list[str]) -> Flat | None:
    names = list(filter(is_mask_name, files))
    for read in (_by_suffix, _by_prefix, _by_extension):
        if flat := _grouped(names, read):
            return flat
    return None


def _grouped(files: list[str], read: Callable[[str, str], _Reading]) -> Flat | None:
    groups: dict[tuple[str, str], set[str]] = {}
    for file in files:
        folder, _, name = file.rpartition("/")
        stem, _, extension = name.rpartition(".")
        pattern, word, case = read(stem, extension.lower())
        groups.setdefault((pattern, word), set()).add(f"{folder}/{case}")
    if len(groups) > _MOST_GROUPS:
        return None
    paired = [
        group
        for group, cases in groups.items()
        if any(other != group and len(cases & groups[other]) * 2 >= len(cases) for other in groups)
        or any(other != group and groups[other] <= cases for other in groups)
    ]
    if sum(len(groups[group]) for group in paired) * 2 < len(files):
        return None
    paired.sort(key=lambda at: (ROLE_WORDS[_ROLE_OF[at[1]]].index(at[1]), len(at[0]), at[0]))
    # Of several mattes, none of them called the truth, any may be an estimate.
    are_estimates = sum(word in _MATTE_WORDS for _, word in paired) > 1
    flat = Flat()
    for pattern, word in paired:
        role = "stage" if are_estimates and word in _MATTE_WORDS else _ROLE_OF[word]
        if role != "stage" and role not in flat.roles:
            flat.roles[role] = pattern
        elif role in ("stage", "reference"):
            flat.stages[pattern.strip("*-_. ")] = pattern
    return flat if flat.stages or "reference" in flat.roles else None
