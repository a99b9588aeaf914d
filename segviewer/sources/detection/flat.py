"""Finds photos and masks that share a folder, told apart by a word in their names."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from segviewer.model.config import REFERENCE
from segviewer.sources.detection.names import MATTE_WORDS, ROLE_WORDS, STAGE
from segviewer.sources.folder import is_mask_name

_ROLE_OF = {word: role for role, words in ROLE_WORDS.items() for word in words}
_WORD = "|".join(sorted(_ROLE_OF, key=len, reverse=True))
_SUFFIXED = re.compile(rf"(.+?)([-_. ]({_WORD})(?:[-_. ][a-z][a-z0-9]*)?)", re.IGNORECASE)
_PREFIXED = re.compile(rf"(({_WORD})(?:[-_. ]|(?=[0-9])))(.+)", re.IGNORECASE)
_ESTIMATE_WORDS = {*MATTE_WORDS, "cutout"}
_MOST_GROUPS = 50


class _Group(NamedTuple):
    """The files that have one `pattern`, with the word in it that suggests their role."""

    pattern: str
    word: str


_PLAIN = _Group("*", "image")
_Splitter = Callable[[str, str], tuple[_Group, str]]
"""Takes a file's stem and extension, and gives its group and its case."""


@dataclass
class Flat:
    """The `pattern` of each source in a shared folder."""

    roles: dict[str, str] = field(default_factory=dict)
    stages: dict[str, str] = field(default_factory=dict)
    examples: dict[str, str] = field(default_factory=dict)
    """A file for each pattern."""


def flat_layout(files: list[str]) -> Flat | None:
    pictures = list(filter(is_mask_name, files))
    for split in (_by_suffix, _by_prefix, _by_extension):
        if flat := _layout_by(split, pictures):
            return flat
    return None


def _by_suffix(stem: str, extension: str) -> tuple[_Group, str]:
    if found := _SUFFIXED.fullmatch(stem):
        return _Group(f"*{found[2]}", found[3].lower()), found[1]
    return _PLAIN, stem


def _by_prefix(stem: str, extension: str) -> tuple[_Group, str]:
    if found := _PREFIXED.fullmatch(stem):
        return _Group(f"{found[1]}*", found[2].lower()), found[3]
    return _PLAIN, stem


def _by_extension(stem: str, extension: str) -> tuple[_Group, str]:
    word = "image" if extension in ("jpg", "jpeg") else "mask"
    return _Group(f"*.{extension}", word), stem


def _layout_by(split: _Splitter, files: list[str]) -> Flat | None:
    cases: dict[_Group, set[str]] = {}
    flat = Flat()
    for file in files:
        folder, _, name = file.rpartition("/")
        stem, _, extension = name.rpartition(".")
        group, case = split(stem, extension.lower())
        cases.setdefault(group, set()).add(f"{folder}/{case}")
        flat.examples.setdefault(group.pattern, file)
    if len(cases) > _MOST_GROUPS:
        return None
    paired = [group for group in cases if _has_partner(group, cases)]
    if sum(len(cases[group]) for group in paired) * 2 < len(files):
        return None
    _give_roles(flat, sorted(paired, key=_preference))
    return flat if flat.stages or REFERENCE in flat.roles else None


def _has_partner(group: _Group, cases: dict[_Group, set[str]]) -> bool:
    own = cases[group]
    others = (theirs for other, theirs in cases.items() if other != group)
    return any(len(own & theirs) * 2 >= len(own) or theirs <= own for theirs in others)


def _preference(group: _Group) -> tuple[int, int, str]:
    """The most usual word for a role comes first, and then the shortest pattern."""
    return ROLE_WORDS[_ROLE_OF[group.word]].index(group.word), len(group.pattern), group.pattern


def _give_roles(flat: Flat, groups: list[_Group]) -> None:
    # Of several mattes, none of them called the truth, any may be an estimate.
    are_estimates = sum(group.word in _ESTIMATE_WORDS for group in groups) > 1
    for pattern, word in groups:
        role = STAGE if are_estimates and word in _ESTIMATE_WORDS else _ROLE_OF[word]
        if role != STAGE and role not in flat.roles:
            flat.roles[role] = pattern
        elif role in (STAGE, REFERENCE):
            flat.stages[pattern.strip("*-_. ")] = pattern
