"""Works out what each source adds to the case ids, such as `_mask` or `pred_`."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import product
from typing import NamedTuple

from segviewer.sources.detection import names
from segviewer.sources.detection.draft import Draft

_ROLE_WORDS = {word for words in names.ROLE_WORDS.values() for word in words}
# A suffix holds a letter, as `_1stHO` does, or is nnU-Net's number for the first channel.
_SUFFIX_START = re.compile(r"(?<=.)[-_. ](?=[0-9]*[^\W\d_]|0000$)")
_PREFIX = re.compile(r"([a-z]+)(?:[-_. ]|(?=[0-9]))", re.IGNORECASE)
_NAMES_TRIED = 200
_AFFIXES_TRIED = 8


class _Affix(NamedTuple):
    """What stands before or after the case's name."""

    prefix: str = ""
    suffix: str = ""

    @property
    def text(self) -> str:
        return self.prefix or self.suffix

    def removed_from(self, stems: set[str]) -> set[str]:
        if self.prefix:
            return {stem[len(self.prefix) :] for stem in stems if stem.startswith(self.prefix)}
        return {stem.removesuffix(self.suffix) for stem in stems} if self.suffix else stems


def find_affixes(draft: Draft) -> None:
    """The first source that pairs with the reference settles the reference's own affix."""
    if not draft.catalog.places:
        return
    anchor, *others = draft.catalog.places
    is_settled = False
    for name in others:
        if _pairs_already(draft, name, anchor):
            is_settled = True
            continue
        own, theirs = _stems(draft.catalog.keys(name)), _stems(draft.catalog.keys(anchor))
        of_anchor = [_Affix()] if is_settled else _possible_affixes(draft, anchor, theirs)
        paired = {
            (first, second): len(first.removed_from(theirs) & second.removed_from(own))
            for first, second in product(of_anchor, _possible_affixes(draft, name, own))
        }
        best = max(paired, key=paired.__getitem__)
        is_settled = is_settled or paired[best] > 0
        _set_affix(draft, anchor, best[0])
        _set_affix(draft, name, best[1])


def _pairs_already(draft: Draft, name: str, anchor: str) -> bool:
    keys, wanted = draft.catalog.keys(name), draft.catalog.keys(anchor)
    if keys is wanted:
        return bool(keys)
    lookup = set(wanted) if isinstance(wanted, list) else wanted
    return sum(map(lookup.__contains__, keys)) > 0.9 * min(len(keys), len(wanted))


def _stems(keys: Collection[str]) -> set[str]:
    return {key.rpartition("/")[2] for key in keys}


def _possible_affixes(draft: Draft, name: str, stems: set[str]) -> list[_Affix]:
    """No affix comes first. A word that is not a usual one must be on nearly every name."""
    spec = draft.spec(name)
    if spec.suffix is not None or spec.pattern or not draft.catalog.is_folder(name):
        return [_Affix()]
    tried = sorted(stems)[:: len(stems) // _NAMES_TRIED + 1]
    found = Counter[_Affix]()
    for stem in tried:
        found.update(_Affix(suffix=stem[at.start() :]) for at in _SUFFIX_START.finditer(stem))
        if (prefix := _PREFIX.match(stem)) and prefix[1].lower() in _ROLE_WORDS:
            found[_Affix(prefix=prefix[0])] += 1
    kept = [
        affix
        for affix, count in found.most_common(_AFFIXES_TRIED)
        if count > 0.8 * len(tried) or _ROLE_WORDS.intersection(names.words(affix.text))
    ]
    return [_Affix(), *sorted(kept, key=lambda affix: (len(affix.text), affix))]


def _set_affix(draft: Draft, name: str, affix: _Affix) -> None:
    note = f"Names in {draft.label(name)} pair without their {affix.text!r}."
    if affix.prefix:
        draft.set_source(name, note, pattern=f"{affix.prefix}*")
    elif affix.suffix:
        draft.set_source(name, note, suffix=affix.suffix)
