"""Tag values that look alike, and would split one slice or leave a case in the headline."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence

from segviewer.model.case import MOST_TAG_VALUES


def unify_accents(column: list[str]) -> list[str]:
    """Where an accent is spelt both composed and decomposed, the composed form stands for both."""
    accented = {value for value in set(column) if not value.isascii()}
    twins = {value: _composed(value) for group in _alike(accented, _composed) for value in group}
    return [twins.get(value, value) for value in column] if twins else column


def near_duplicates(column: Sequence[str]) -> list[list[str]]:
    """Values that differ only in case, width or a final full stop. Free text has none."""
    values = set(column)
    return _alike(values, _folded) if len(values) <= MOST_TAG_VALUES else []


def _composed(value: str) -> str:
    return unicodedata.normalize("NFC", value)


def _folded(value: str) -> str:
    return unicodedata.normalize("NFKC", value).casefold().removesuffix(".")


def _alike(values: set[str], spelling: Callable[[str], str]) -> list[list[str]]:
    groups = defaultdict(list)
    for value in sorted(values):
        groups[spelling(value)].append(value)
    return [group for group in groups.values() if len(group) > 1]
