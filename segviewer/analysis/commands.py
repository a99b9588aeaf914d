"""The tables of a corpus of commands, and the partners of each command."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from segviewer.analysis.command_figures import (
    Reckoning,
    command_figures,
    figure_changes,
    figure_ids,
    interventions,
)
from segviewer.analysis.query import Outcome, Query
from segviewer.analysis.slices import groups
from segviewer.analysis.tables import Cell, Table, Tone
from segviewer.model.case import MOST_TAG_VALUES
from segviewer.model.commands import (
    COMMAND_FIGURES,
    COMMAND_TAG,
    FAMILY_TAG,
    IMAGE_TAG,
    PAIR_TAG,
    RENDER_STYLE_TAG,
)
from segviewer.model.metric import TIE
from segviewer.model.results import SPLIT_TAG, Results
from segviewer.model.review import Pair
from segviewer.model.text import NO_TAG, change_text, counted, score_text
from segviewer.pixels import Array

__all__ = [
    "COMMAND_TAG",
    "FAMILY_TAG",
    "IMAGE_TAG",
    "PAIR_TAG",
    "RENDER_STYLE_TAG",
    "SPLIT_TAG",
    "breakdown_tags",
    "command_tables",
    "partners",
]

_HEADINGS = [f"{figure.label} ↑" for figure in COMMAND_FIGURES]
_OF_EVERY_CASE = ("giou", "ciou")


@dataclass(frozen=True)
class _Group:
    name: str
    chosen: Array
    scope: Query
    held_out: str | None = None


def partners(tags: Mapping[str, Sequence[str]], index: int) -> list[int]:
    """The other cases of a case's pair, in the corpus's order."""
    pairs = tags.get(PAIR_TAG)
    if not pairs or not (own := pairs[index]):
        return []
    return [other for other, pair in enumerate(pairs) if pair == own and other != index]


def breakdown_tags(results: Results) -> list[str]:
    """The tags by which commands are broken down without being asked."""
    values = {tag: set(results.tags.get(tag, ())) for tag in (FAMILY_TAG, RENDER_STYLE_TAG)}
    wanted = [tag for tag in values if any(values[tag]) and len(values[tag]) <= MOST_TAG_VALUES]
    return wanted if figure_ids(results) else []


def command_tables(results: Results, pairs: Sequence[Pair], by: Sequence[str] = ()) -> list[Table]:
    """Overall, by family, by render style and by the tags in `by`; none for other tasks."""
    if not figure_ids(results) or not results.stages:
        return []
    pairs = [pair for pair in pairs if pair[0] != pair[1]]
    whole = _Group("All", results.headline, Query(headline_only=not results.headline.all()))
    shown = dict.fromkeys([*breakdown_tags(results), *by])
    by_tag = {tag: list(_groups(results, tag, whole)) for tag in shown}
    tables = [_overall(results, whole, pairs)]
    tables += [
        _breakdown(results, f"Commands by {tag.replace('_', ' ')}", tag, found, pairs)
        for tag, found in by_tag.items()
        if found
    ]
    held_out = list(_held_out_groups(results))
    if held_out:
        tables.append(_breakdown(results, "Held-out commands", "Held out", held_out, pairs))
    rows = [whole, *(group for found in by_tag.values() for group in found), *held_out]
    return tables + [_repairs(results, pair, rows) for pair in pairs]


def _groups(results: Results, tag: str, whole: _Group) -> Iterator[_Group]:
    for value, chosen in groups(results, tag, whole.chosen):
        yield _Group(value or NO_TAG, chosen, replace(whole.scope, tags={tag: (value,)}))


def _held_out_groups(results: Results) -> Iterator[_Group]:
    for tag, reasons in results.held_out.items():
        for value, chosen in groups(results, tag, ~results.headline):
            if value in reasons:
                yield _Group(value, chosen, Query(tags={tag: (value,)}), reasons[value])


def _overall(results: Results, whole: _Group, pairs: Sequence[Pair]) -> Table:
    note = (
        "gIoU is the mean IoU, and cIoU the pooled IoU. N-acc is the share of empty targets "
        "predicted empty, which means an empty mask; T-acc is the share of other targets with a "
        "mask. A pair is correct when every member has IoU ≥ "
        f"{results.protocol.pair_iou:g}. In brackets: the targets or pairs behind each share."
    )
    note += " Held-out cases are not included." * whole.scope.headline_only
    rows = [_stage_row(results, stage, whole, pairs) for stage in results.stages]
    return Table("Command compliance", ["Stage", "Cases", *_HEADINGS], rows, note=note)


def _breakdown(
    results: Results, title: str, heading: str, found: Sequence[_Group], pairs: Sequence[Pair]
) -> Table:
    rows = [
        [Cell(group.name, query=group.scope), *_stage_row(results, stage, group, pairs)]
        for group in found
        for stage in results.stages
    ]
    lead = " ".join(f"{each.name}: {each.held_out}" for each in found if each.held_out is not None)
    return Table(title, [heading, "Stage", "Cases", *_HEADINGS], rows, lead, text_columns=2)


def _stage_row(results: Results, stage: str, group: _Group, pairs: Sequence[Pair]) -> list[Cell]:
    figures = command_figures(results, stage, group.chosen)
    cases, total = figures["giou"].covered, int(np.count_nonzero(group.chosen))
    coverage = Cell(f"{cases:,} of {total:,}")
    if cases < total:
        unscored = replace(group.scope, outcome=("", "unscored"))
        coverage = Cell(coverage.text, "unsure", unscored, (stage, stage))
    showing = next((pair for role in (1, 0) for pair in pairs if pair[role] == stage), (stage,) * 2)
    cells = (_figure_cell(results, name, figure, showing) for name, figure in figures.items())
    return [Cell(stage), coverage, *cells]


def _figure_cell(results: Results, name: str, figure: Reckoning, showing: Pair) -> Cell:
    """A share of targets or pairs leads to the cases that failed."""
    if name in _OF_EVERY_CASE or not figure.covered:
        return Cell(score_text(figure.value))
    failing = tuple(results.case_ids[at] for at in np.flatnonzero(figure.failing).tolist())
    text = f"{score_text(figure.value)} ({figure.covered:,})"
    return Cell(text, "", Query(case_ids=failing), showing) if failing else Cell(text)


def _repairs(results: Results, pair: Pair, found: Sequence[_Group]) -> Table:
    done = interventions(results, pair)
    lead = (
        f"{pair[1]} touched {done.touched:,} of {counted(done.cases, 'case')}"
        f"{_percent(done.touched_share)}, with {counted(done.harmful, 'harmful intervention')}."
    )
    changes = (f"Δ {figure.label}" for figure in COMMAND_FIGURES)
    return Table(
        f"Interventions: {' → '.join(pair)}",
        ["Commands", "Touched", "Helpful", "Harmful", *changes],
        [_repair_row(results, pair, group) for group in found],
        lead,
        "A case is touched when its mask changed, and the intervention is harmful when its IoU "
        "declined. Changes are in percentage points, over what both stages have scored.",
    )


def _repair_row(results: Results, pair: Pair, group: _Group) -> list[Cell]:
    def linked(text: str, number: int, outcome: tuple[str, Outcome], tone: Tone = "") -> Cell:
        return (
            Cell(text, tone, replace(group.scope, outcome=outcome), pair) if number else Cell(text)
        )

    done = interventions(results, pair, group.chosen)
    touched = f"{done.touched:,} of {done.cases:,}{_percent(done.touched_share)}"
    name = group.name if group.held_out is None else f"{group.name} (held out)"
    return [
        Cell(name, "", group.scope, pair),
        linked(touched, done.touched, ("", "changed")),
        linked(f"{done.helpful:,}", done.helpful, ("iou", "improved"), "good"),
        linked(f"{done.harmful:,}", done.harmful, ("iou", "declined"), "bad"),
        *map(_change_cell, figure_changes(results, pair, group.chosen).values()),
    ]


def _change_cell(delta: float | None) -> Cell:
    text = change_text(delta, suffix=False)
    if delta is None or abs(delta) <= TIE:
        return Cell(text)
    return Cell(text, "good") if delta > 0 else Cell(f"{text} (worse)", "bad")


def _percent(share: float | None) -> str:
    return "" if share is None else f" ({share:.1%})"
