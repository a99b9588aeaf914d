"""Breakdowns by tag, with held-out splits and families kept apart."""

from collections.abc import Iterator, Sequence

import numpy as np

from segviewer.analysis.changes import compare
from segviewer.analysis.means import stage_means
from segviewer.model.case import MOST_TAG_VALUES, PHOTO_TAGS
from segviewer.model.commands import COMMAND_TAG, COMMANDS_TASK, PAIR_TAG
from segviewer.model.comparison import Slice
from segviewer.model.results import SPLIT_TAG, Results, unknown_name
from segviewer.model.review import Pair
from segviewer.model.text import natural_key
from segviewer.pixels import Array

_MOST_LONE_VALUES = 12


def resolve_tag(tag: str, known: Sequence[str]) -> str:
    """Column names are stored in lower case, however the header spelt them."""
    for spelling in (tag, tag.lower()):
        if spelling in known:
            return spelling
    raise unknown_name("tag", tag, known)


def groups(results: Results, tag: str, within: Array) -> Iterator[tuple[str, Array]]:
    """Each value of a tag, with the cases among `within` that have it."""
    values = results.tags[resolve_tag(tag, list(results.tags))]
    numbers: dict[str, int] = {}
    codes = np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int64)
    for value in sorted(numbers, key=natural_key):
        chosen = (codes == numbers[value]) & within
        if chosen.any():
            yield value, chosen


def grouping_tags(results: Results) -> list[str]:
    """The tags that sort cases into groups, as credits and one-per-case ids do not."""
    free_text = (COMMAND_TAG, PAIR_TAG) if results.task.startswith(COMMANDS_TASK) else ()
    return [
        tag
        for tag, values in sorted(results.tags.items())
        if tag not in (*PHOTO_TAGS, *free_text)
        and any(values)
        and (tag == SPLIT_TAG or tag in results.held_out or _forms_groups(values))
    ]


def _forms_groups(values: Sequence[str]) -> bool:
    distinct = len(set(values))
    return distinct <= (MOST_TAG_VALUES if distinct < len(values) else _MOST_LONE_VALUES)


def slices(
    results: Results, tag: str, pairs: Sequence[Pair], *, with_intervals: bool = False
) -> list[Slice]:
    """Held-out cases appear only under the tag that holds them out, in rows of their own."""
    tag = resolve_tag(tag, list(results.tags))
    reasons = results.held_out.get(tag, {})
    within = results.headline
    if reasons:
        within = within | np.array([value in reasons for value in results.tags[tag]], np.bool_)
    return [
        Slice(
            tag,
            value,
            reasons.get(value),
            tuple(stage_means(results, stage, chosen) for stage in results.stages),
            tuple(compare(results, pair, chosen, with_intervals=with_intervals) for pair in pairs),
        )
        for value, chosen in groups(results, tag, within)
    ]


def held_out_slices(results: Results, pairs: Sequence[Pair]) -> list[Slice]:
    if results.headline.all():
        return []
    found = (each for tag in results.held_out for each in slices(results, tag, pairs))
    return [each for each in found if each.held_out is not None]
