"""The tables of each family of aggregates that a scorer declares."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from segviewer.analysis.changes import interventions
from segviewer.analysis.estimates import difference, estimates
from segviewer.analysis.means import stage_means
from segviewer.analysis.query import Outcome, Query
from segviewer.analysis.slices import groups
from segviewer.analysis.tables import (
    HELD_OUT_NOTE,
    Cell,
    Table,
    Tone,
    coverage_cell,
    gain_cell,
    headline_query,
    metric_heading,
)
from segviewer.model.aggregate import Aggregate, Estimate, Family
from segviewer.model.case import MOST_TAG_VALUES
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.model.text import NO_TAG, change_text, counted, score_text
from segviewer.pixels import Array


@dataclass(frozen=True)
class _Row:
    """The cases behind one row of a table, and the query that finds them."""

    name: str
    chosen: Array
    scope: Query
    held_out: str | None = None


def breakdown_tags(results: Results) -> list[str]:
    """The tags by which some aggregates are broken down without being asked."""
    tags = [tag for family in results.families for tag in _own_tags(results, family)]
    return list(dict.fromkeys(tags))


def _own_tags(results: Results, family: Family) -> Iterator[str]:
    for tag in family.breakdown_tags:
        names = results.tags.slices(tag).names if tag in results.tags else ()
        if any(names) and len(names) <= MOST_TAG_VALUES:
            yield tag


def aggregate_tables(
    results: Results, pairs: Sequence[Pair], by: Sequence[str] = ()
) -> list[Table]:
    """For each family: overall, by its own tags and those in `by`, held out, and interventions."""
    if not results.stages:
        return []
    pairs = [pair for pair in pairs if pair[0] != pair[1]]
    tables: list[Table] = []
    for family, declared in results.families.items():
        aggregates = declared
        if family.needs_scores:
            aggregates = [each for each in declared if has_value(results, each)]
        if aggregates:
            tables += _FamilyTables(results, family, aggregates, pairs).tables(by)
    return tables


def has_value(results: Results, aggregate: Aggregate) -> bool:
    """False for a figure that no stage can have, such as AP without scores."""
    if not results.headline.any():
        return True
    return any(stage_means(results, stage)[aggregate.id] is not None for stage in results.stages)


@dataclass(frozen=True)
class _FamilyTables:
    """Lays out the tables of one family."""

    results: Results
    family: Family
    aggregates: Sequence[Aggregate]
    pairs: Sequence[Pair]

    def tables(self, by: Sequence[str]) -> Iterator[Table]:
        results, subject = self.results, self.family.subject
        whole = _Row("All", results.headline, headline_query(results))
        yield self._overall(whole)
        every_row = [whole]
        for tag in dict.fromkeys([*_own_tags(results, self.family), *by]):
            rows = [
                _Row(value or NO_TAG, chosen, replace(whole.scope, tags={tag: (value,)}))
                for value, chosen in groups(results, tag, whole.chosen)
            ]
            if rows:
                yield self._breakdown(f"{subject} by {tag.replace('_', ' ')}", tag, rows)
            every_row += rows
        if held_out := list(self._held_out_rows()):
            yield self._breakdown(f"Held-out {subject.lower()}", "Held out", held_out)
        if metric_id := self.family.intervention_metric:
            for pair in self.pairs:
                yield self._interventions(pair, metric_id, every_row + held_out)

    def _held_out_rows(self) -> Iterator[_Row]:
        for tag, reasons in self.results.held_out.items():
            for value, chosen in groups(
                self.results, tag, ~self.results.headline & ~self.results.excluded
            ):
                if value in reasons:
                    yield _Row(value, chosen, Query(tags={tag: (value,)}), reasons[value])

    def _header(self) -> list[str]:
        return ["Stage", "Cases", *map(metric_heading, self.aggregates)]

    def _overall(self, whole: _Row) -> Table:
        note = self.family.note(self.results.protocol) if self.family.note else ""
        if whole.scope.headline_only:
            note += HELD_OUT_NOTE
        rows = [self._stage_cells(stage, whole) for stage in self.results.stages]
        return Table(self.family.title, self._header(), rows, note=note.strip())

    def _breakdown(self, title: str, heading: str, rows: Sequence[_Row]) -> Table:
        cells = [
            [Cell(row.name, query=row.scope), *self._stage_cells(stage, row)]
            for row in rows
            for stage in self.results.stages
        ]
        lead = " ".join(f"{row.name}: {row.held_out}" for row in rows if row.held_out is not None)
        return Table(title, [heading, *self._header()], cells, lead, text_columns=2)

    def _stage_cells(self, stage: str, row: _Row) -> list[Cell]:
        cases = int(np.count_nonzero(row.chosen & self.results.stage(stage).scored))
        total = int(np.count_nonzero(row.chosen))
        cells = [Cell(stage), coverage_cell(stage, cases=cases, total=total, scope=row.scope)]
        found = estimates(self.results, self.aggregates, [stage], row.chosen)
        for aggregate, (estimate,) in zip(self.aggregates, found, strict=True):
            cells.append(self._value_cell(stage, aggregate, estimate))
        return cells

    def _value_cell(self, stage: str, aggregate: Aggregate, estimate: Estimate) -> Cell:
        """A share of successes says how many it counts, and leads to the cases that failed."""
        text, cases = score_text(estimate.value, aggregate.unit), estimate.behind
        if estimate.failing is not None and estimate.covered:
            text, cases = f"{text} ({estimate.covered:,})", estimate.failing
        if cases is None or not cases.any():
            return Cell(text)
        case_ids = tuple(self.results.case_ids[at] for at in np.flatnonzero(cases).tolist())
        return Cell(text, query=Query(case_ids=case_ids), pair=self._pair_showing(stage))

    def _pair_showing(self, stage: str) -> Pair:
        """A comparison in which the stage is the later one, or else the earlier."""
        for role in (1, 0):
            for pair in self.pairs:
                if pair[role] == stage:
                    return pair
        return stage, stage

    def _interventions(self, pair: Pair, metric_id: str, rows: Sequence[_Row]) -> Table:
        done = interventions(self.results, pair, metric_id, self.results.headline)
        changes = [f"Δ {aggregate.label}" for aggregate in self.aggregates]
        return Table(
            title=f"Interventions: {' → '.join(pair)}",
            header=[self.family.subject, "Touched", "Helpful", "Harmful", *changes],
            rows=[self._intervention_cells(pair, metric_id, row) for row in rows],
            lead=(
                f"{pair[1]} touched {done.touched:,} of {counted(done.cases, 'case')}"
                f"{_percent(done.touched_share)}, "
                f"with {counted(done.harmful, 'harmful intervention')}."
            ),
            note=(
                "A case is touched when its mask changed, and the intervention is harmful when its "
                f"{self.results.metric(metric_id).label} declined. "
                "Changes are in percentage points, over what both stages have scored."
            ),
        )

    def _intervention_cells(self, pair: Pair, metric_id: str, row: _Row) -> list[Cell]:
        def linked(text: str, number: int, outcome: tuple[str, Outcome], tone: Tone = "") -> Cell:
            if not number:
                return Cell(text)
            return Cell(text, tone, replace(row.scope, outcome=outcome), pair)

        done = interventions(self.results, pair, metric_id, row.chosen)
        touched = f"{done.touched:,} of {done.cases:,}{_percent(done.touched_share)}"
        name = row.name if row.held_out is None else f"{row.name} (held out)"
        cells = [
            Cell(name, query=row.scope, pair=pair),
            linked(touched, done.touched, ("", "changed")),
            linked(f"{done.helpful:,}", done.helpful, (metric_id, "improved"), "good"),
            linked(f"{done.harmful:,}", done.harmful, (metric_id, "declined"), "bad"),
        ]
        found = estimates(self.results, self.aggregates, pair, row.chosen)
        for aggregate, (before, after) in zip(self.aggregates, found, strict=True):
            delta = difference(before.value, after.value)
            text = change_text(delta, aggregate.unit, suffix=False)
            cells.append(gain_cell(text, gain=(delta or 0) * aggregate.sign))
        return cells


def _percent(share: float | None) -> str:
    return "" if share is None else f" ({share:.1%})"
