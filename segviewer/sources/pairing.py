"""Pairs a source's names with the reference's where the two spell them differently."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from segviewer.sources.base import Source

_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-(?=.)")
_ROBOFLOW_SUFFIX = re.compile(r"(?<=.)_(jpe?g|png|bmp|tiff?|webp)\.rf\.[0-9a-z]{20,32}$")


def tails(key: str) -> Iterator[str]:
    """`a/b/c`, `b/c` and `c`."""
    while key:
        yield key
        key = key.partition("/")[2]


def loose_name(key: str) -> str:
    """A name without what tools change in it: case, leading zeros and Roboflow's hash."""
    folder, slash, name = _ROBOFLOW_SUFFIX.sub("", key.lower()).rpartition("/")
    if name.isdecimal():
        name = name.lstrip("0") or "0"
    return folder + slash + name


def picture_folders(keys: Collection[str], wanted: Collection[str]) -> dict[str, int]:
    """The number of files in each folder, if a source has a folder for each of the wanted names."""
    if not keys or "/" not in next(iter(keys)) or shares_any(keys, wanted):
        return {}
    lookup = set(wanted)
    # Data Science Bowl's layout has one more level, as in `<picture>/masks/<object>.png`.
    for levels in (1, 2):
        counts = Counter(key.rsplit("/", levels)[0] for key in keys)
        matched = len(counts.keys() & lookup)
        if matched > 0.8 * len(counts) and matched * 2 >= len(lookup):
            # A lone file that repeats its folder's name pairs by that name.
            repeats = all(key.rpartition("/")[2] == key.partition("/")[0] for key in keys)
            return {} if repeats else dict(counts)
    return {}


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
    if picture_folders(keys, wanted) or picture_folders(wanted, keys):
        return {}
    whole: dict[str, list[str]] = {}
    ends: dict[str, list[str]] = {}
    for name in wanted:
        whole.setdefault(loose_name(name), []).append(name)
        for tail in tails(loose_name(name)):
            ends.setdefault(tail, []).append(name)
    claims: dict[str, list[str]] = {}
    for key in keys:
        within = (whole[tail] for tail in tails(loose_name(key)) if tail in whole)
        uploaded = loose_name(_UPLOAD_PREFIX.sub("", key))
        found = ends.get(loose_name(key)) or next(within, None) or ends.get(uploaded, [])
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
