"""Pairs a source's names with the reference's where the two spell them differently."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from segviewer.sources.base import Source

_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-(?=.)")


def tails(key: str) -> Iterator[str]:
    """`a/b/c`, `b/c` and `c`."""
    while key:
        yield key
        key = key.partition("/")[2]


def _loose(key: str) -> str:
    folder, slash, name = key.lower().rpartition("/")
    return folder + slash + (name.lstrip("0") or "0" if name.isdecimal() else name)


def shares_any(first: Collection[str], second: Collection[str]) -> bool:
    lookup = set(second) if isinstance(second, list) else second
    return any(key in lookup for key in first)


def loose_pairs(keys: Collection[str], wanted: Collection[str]) -> dict[str, str]:
    """The wanted name of each key, for a source in which no name pairs as it is.

    Names then pair if they differ only in leading folders, case or leading zeros, and only one
    name on either side fits.
    """
    if not wanted or shares_any(keys, wanted):
        return {}
    whole: dict[str, list[str]] = {}
    ends: dict[str, list[str]] = {}
    for name in wanted:
        whole.setdefault(_loose(name), []).append(name)
        for tail in tails(_loose(name)):
            ends.setdefault(tail, []).append(name)
    claims: dict[str, list[str]] = {}
    for key in keys:
        within = (whole[tail] for tail in tails(_loose(key)) if tail in whole)
        uploaded = _loose(_UPLOAD_PREFIX.sub("", key))
        found = ends.get(_loose(key)) or next(within, None) or ends.get(uploaded, [])
        if len(found) == 1:
            claims.setdefault(found[0], []).append(key)
    return {rivals[0]: name for name, rivals in claims.items() if len(rivals) == 1}


def renamed(source: Source, names: Mapping[str, str]) -> Source:
    if not names:
        return source
    own = {names.get(key, key): key for key in source.case_ids}
    return replace(
        source,
        case_ids=own.keys(),
        locate=lambda case_id: source.locate(own[case_id]) if case_id in own else None,
    )
