"""Breakdowns by tag, with held-out splits and families kept apart."""

from collections.abc import Iterator, Sequence

from segviewer.analysis.changes import compare
from segviewer.analysis.means import stage_means
from segviewer.model.case import MOST_TAG_VALUES
from segviewer.model.case_table import MOST_LONE_VALUES
from segviewer.model.comparison import Slice
from segviewer.model.results import SPLIT_TAG, Results, unknown_name
from segviewer.model.review import Pair
from segviewer.pixels import Array


def resolve_tag(tag: str, known: Sequence[str]) -> str:
    """Column names are stored in lower case, however the header spelt them."""
    for spelling in (tag, tag.lower()):
        if spelling in known:
            return spelling
    raise unknown_name("tag", tag, known)


def groups(results: Results, tag: str, within: Array) -> Iterator[tuple[str, Array]]:
    """Each value of a tag, or each third of a quantity, with its cases among `within`."""
    tag = resolve_tag(tag, list(results.tags))
    if tag in results.held_out:
        # Values are held out by name, so they must stay apart even if they are numbers.
        return results.tags[tag].categories.groups(within)
    return results.tags.slices(tag).groups(within)


def grouping_tags(results: Results) -> list[str]:
    """The tags that sort cases into groups, as credits and one-per-case ids do not."""
    return [tag for tag in sorted(results.tags) if _forms_groups(results, tag)]


def _forms_groups(results: Results, tag: str) -> bool:
    if tag in results.tags.identifiers:
        return False
    names = results.tags.slices(tag).names
    if not any(names):
        return False
    if tag == SPLIT_TAG or tag in results.held_out:
        return True
    return len(names) <= (MOST_TAG_VALUES if len(names) < len(results) else MOST_LONE_VALUES)


def slices(
    results: Results, tag: str, pairs: Sequence[Pair], *, with_intervals: bool = False
) -> list[Slice]:
    """Held-out cases appear only under the tag that holds them out, in rows of their own."""
    tag = resolve_tag(tag, list(results.tags))
    reasons = results.held_out.get(tag, {})
    within = results.headline
    if reasons:
        within = within | (results.tags[tag].categories.among(reasons) & ~results.excluded)
    return [
        Slice(
            tag=tag,
            value=value,
            held_out=reasons.get(value),
            stages=tuple(stage_means(results, stage, chosen) for stage in results.stages),
            comparisons=tuple(
                compare(results, pair, chosen, with_intervals=with_intervals) for pair in pairs
            ),
        )
        for value, chosen in groups(results, tag, within)
    ]


def held_out_slices(results: Results, pairs: Sequence[Pair]) -> list[Slice]:
    if results.headline.all():
        return []
    found = (each for tag in results.held_out for each in slices(results, tag, pairs))
    return [each for each in found if each.held_out is not None]
