"""Figures laid out as tables of text, for the terminal, the window, README and report alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from segviewer.analysis import wording
from segviewer.analysis.agreement import Agreement
from segviewer.analysis.estimates import difference
from segviewer.analysis.means import paired_class_figures
from segviewer.analysis.query import Outcome, Query
from segviewer.model.aggregate import Aggregate
from segviewer.model.comparison import Change, ClassFigures, Comparison, Slice, StageMeans
from segviewer.model.gate import BY_CLASS, Gate, GateCheck, GateResult
from segviewer.model.grouping import FEW_GROUPS
from segviewer.model.metric import POOLED, SHARE, TIE, Metric
from segviewer.model.pooling import POOLED_FAMILY
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.model.text import COUNTED_UNITS, NO_TAG, NO_VALUE, change_text, counted, score_text

Tone = Literal["", "good", "bad", "unsure"]
VERDICT_TONES: dict[str, Tone] = {"PASS": "good", "FAIL": "bad", "INCOMPLETE": "unsure"}
HELD_OUT_NOTE = " Held-out and excluded cases are not included."
_MOST_CHECKS = 6


@dataclass(frozen=True)
class Cell:
    """One cell of a table. In the window, a cell with a query is a link."""

    text: str
    tone: Tone = ""
    query: Query | None = None
    """Finds the cases that the cell counts, under `pair` if that is given."""
    pair: Pair | None = None


@dataclass(frozen=True)
class Table:
    """A table of text, with a sentence above it (`lead`) and one below it (`note`)."""

    title: str
    header: list[str]
    rows: list[list[Cell]]
    lead: str = ""
    note: str = ""
    text_columns: int = 1
    """How many columns, from the left, hold words rather than numbers."""


def metric_heading(metric: Metric | Aggregate) -> str:
    unit = "" if metric.unit in (SHARE, *COUNTED_UNITS) else f" ({metric.unit})"
    return f"{metric.label}{unit} {'↑' if metric.higher_is_better else '↓'}"


def headline_query(results: Results) -> Query:
    """Finds the cases that are not held out."""
    return Query(headline_only=not results.headline.all())


def coverage_cell(stage: str, *, cases: int, total: int, scope: Query) -> Cell:
    """Says how many cases a stage has scored, and leads to the others."""
    text = f"{cases:,} of {total:,}"
    if cases == total:
        return Cell(text)
    return Cell(text, "unsure", replace(scope, outcome=("", "unscored")), (stage, stage))


def _coverage(means: StageMeans, scope: Query) -> Cell:
    cell = coverage_cell(means.stage, cases=means.cases, total=means.cases_total, scope=scope)
    if not means.both_empty:
        return cell
    return Cell(
        f"{cell.text} · {means.both_empty:,} empty on both sides", "unsure", cell.query, cell.pair
    )


def gain_cell(text: str, *, gain: float) -> Cell:
    """A loss is marked in words too, since colour alone does not reach every reader."""
    if abs(gain) <= TIE:
        return Cell(text)
    return Cell(text, "good") if gain > 0 else Cell(f"{text} (worse)", "bad")


def _mean_cell(means: StageMeans, metric: Metric) -> Cell:
    text, covered = score_text(means[metric.id], metric.unit), means.coverage[metric.id]
    return Cell(text if covered in (0, means.cases) else f"{text} (of {covered})")


def means_tables(results: Results, stages: Sequence[StageMeans]) -> list[Table]:
    """The mean of each metric; then, if any metric pools, the pooled figures."""
    scope = headline_query(results)
    held_out = HELD_OUT_NOTE if scope.headline_only else ""
    pooled = [metric for metric in results.metrics if metric.pools]
    mean_rows, pooled_rows = [], []
    for means in stages:
        start = [Cell(means.stage), _coverage(means, scope)]
        mean_rows.append(start + [_mean_cell(means, metric) for metric in results.metrics])
        totals = [Cell(score_text(means[POOLED + metric.id], metric.unit)) for metric in pooled]
        pooled_rows.append(start + totals)
    means_table = Table(
        title="Means over cases",
        header=["Stage", "Cases", *map(metric_heading, results.metrics)],
        rows=mean_rows,
        note=f"Every case weighs the same. ↑ higher is better, ↓ lower is better.{held_out}",
    )
    if not pooled:
        return [means_table]
    pooled_table = Table(
        title=POOLED_FAMILY.title,
        header=["Stage", "Cases", *map(metric_heading, pooled)],
        rows=pooled_rows,
        note=f"From counts summed over the cases, so large cases weigh more.{held_out}",
    )
    return [means_table, pooled_table]


def change_cell(change: Change, figure: Metric | Aggregate) -> Cell:
    """Only a clear change has the colour of better or worse."""
    tones: dict[str, Tone] = {"better": "good", "worse": "bad"}
    tone = tones.get(wording.finding_of(change, figure), "unsure" if change.worse else "")
    return Cell(wording.change_words(change, figure), tone)


def interval_cell(change: Change, unit: str, groups: int) -> Cell:
    text = wording.interval_words(change, unit)
    is_thin = change.ci_low is not None and 0 < groups < FEW_GROUPS
    return Cell(f"{text} (only {groups} groups)", "unsure") if is_thin else Cell(text)


def _outcome_cells(change: Change, scope: Query, pair: Pair) -> list[Cell]:
    counts: dict[Outcome, int] = {
        "improved": change.improved,
        "declined": change.declined,
        "tied": change.tied,
    }
    return [
        Cell(f"{n:,}", "", replace(scope, outcome=(change.metric, name)) if n else None, pair)
        for name, n in counts.items()
    ]


def comparison_table(results: Results, comparison: Comparison) -> Table:
    pair = comparison.from_stage, comparison.to_stage
    metrics = {metric.id: metric for metric in results.metrics}
    rows = []
    for change in comparison.changes:
        cells = _change_cells(metrics[change.metric], change, comparison.groups)
        rows.append(cells + _outcome_cells(change, headline_query(results), pair))
    return Table(
        " → ".join(pair),
        ["Mean", *pair, "Change", "95% interval", "Better", "Worse", "Same"],
        rows,
        lead=f"{wording.changed_words(comparison)}.",
    )


def aggregate_change_tables(results: Results, comparison: Comparison) -> list[Table]:
    """The paired changes of the figures that are not means: one table, or none."""
    if not comparison.aggregates:
        return []
    pair = comparison.from_stage, comparison.to_stage
    aggregates = {aggregate.id: aggregate for aggregate in results.aggregates}
    rows = [
        _change_cells(aggregates[change.metric], change, comparison.groups)
        for change in comparison.aggregates
        if (change.before, change.after) != (None, None)
        or not aggregates[change.metric].family.needs_scores
    ]
    title = f"{' → '.join(pair)}: figures of the whole corpus"
    return [Table(title, ["Figure", *pair, "Change", "95% interval"], rows)]


def figure_rows(
    changes: Sequence[tuple[Metric | Aggregate, Change]], groups: int
) -> list[list[Cell]]:
    """For each figure: its name, its two values, its change and its interval."""
    return [_change_cells(figure, change, groups) for figure, change in changes]


def _change_cells(figure: Metric | Aggregate, change: Change, groups: int) -> list[Cell]:
    return [
        Cell(metric_heading(figure)),
        Cell(score_text(change.before, figure.unit)),
        Cell(score_text(change.after, figure.unit)),
        change_cell(change, figure),
        interval_cell(change, figure.unit, groups),
    ]


def slice_tables(results: Results, slices: Sequence[Slice]) -> list[Table]:
    """Of one tag, or of all that is held out. Held-out values get tables of their own."""
    tables = []
    for held_out in (False, True):
        chosen = [each for each in slices if (each.held_out is not None) == held_out]
        if chosen:
            title = "Held out" if held_out else f"By {chosen[0].tag}"
            lead = " ".join(f"{each.value}: {each.held_out}" for each in chosen) if held_out else ""
            tables.append(_slice_means(results, chosen, title, lead))
            for at in range(len(chosen[0].comparisons)):
                tables.append(_slice_changes(results, chosen, at, title))
    return tables


def _tags_of(slices: Sequence[Slice]) -> str:
    return " or ".join(dict.fromkeys(each.tag for each in slices))


def _slice_scope(results: Results, each: Slice) -> Query:
    scope = headline_query(results) if each.held_out is None else Query()
    return replace(scope, tags={each.tag: (each.value,)})


def _slice_means(results: Results, slices: list[Slice], title: str, lead: str) -> Table:
    rows = [
        [
            Cell(each.value or NO_TAG, query=_slice_scope(results, each)),
            Cell(means.stage),
            _coverage(means, _slice_scope(results, each)),
            *(_mean_cell(means, metric) for metric in results.metrics),
        ]
        for each in slices
        for means in each.stages
    ]
    header = [_tags_of(slices), "Stage", "Cases", *map(metric_heading, results.metrics)]
    return Table(f"{title}: means", header, rows, lead, text_columns=2)


def _slice_changes(results: Results, slices: list[Slice], at: int, title: str) -> Table:
    rows = []
    pair = slices[0].comparisons[at].from_stage, slices[0].comparisons[at].to_stage
    for each in slices:
        comparison, scope = each.comparisons[at], _slice_scope(results, each)
        row = [Cell(each.value or NO_TAG, "", scope, pair)]
        changed = replace(scope, outcome=("", "changed")) if comparison.changed else None
        row.append(Cell(f"{comparison.changed:,} of {comparison.cases:,}", "", changed, pair))
        for change in comparison.changes:
            cell = change_cell(change, results.metric(change.metric))
            text = cell.text
            declined = replace(scope, outcome=(change.metric, "declined"))
            text += f" · {change.declined} declined" if change.declined else ""
            row.append(Cell(text, cell.tone, declined if change.declined else None, pair))
        rows.append(row)
    header = [_tags_of(slices), "Changed", *(metric.label for metric in results.metrics)]
    return Table(f"{title}: {' → '.join(pair)}", header, rows)


def class_table(results: Results, figures: Sequence[ClassFigures]) -> Table:
    rows = [
        [
            Cell(each.name, query=replace(headline_query(results), class_id=each.class_id)),
            Cell(each.stage),
            Cell(f"{each.cases:,}"),
            *(
                Cell(score_text(each.values[metric.id], metric.unit))
                for metric in results.class_columns
            ),
        ]
        for each in sorted(figures, key=lambda each: each.class_id)
    ]
    header = ["Class", "Stage", "Cases", *map(metric_heading, results.class_columns)]
    averaged = [metric.label for metric in results.class_metrics if not metric.pools]
    note = "From counts pooled over the corpus."
    if averaged:
        note += f" Means over the cases with the class: {', '.join(averaged)}."
    return Table("By class", header, rows, note=note, text_columns=2)


def class_change_table(results: Results, pair: Pair) -> Table:
    """Worst first, so that a collapsed class cannot hide."""
    rows = []
    for class_id, *sides in paired_class_figures(results, *pair):
        scope = replace(headline_query(results), class_id=class_id)
        row, gains = [Cell(results.class_name(class_id), "", scope, pair)], []
        for metric in results.class_columns:
            before, after = (each.values[metric.id] if each else None for each in sides)
            delta = difference(before, after)
            gains.append((delta or 0) * metric.sign)
            row += [Cell(score_text(before, metric.unit)), Cell(score_text(after, metric.unit))]
            row.append(gain_cell(change_text(delta, metric.unit), gain=gains[-1]))
        rows.append((gains[0], class_id, row))
    header = ["Class"]
    for metric in results.class_columns:
        header += [f"{metric.short} {pair[0]}", f"{metric.short} {pair[1]}", "Change"]
    note = f"Worst first. {NO_VALUE}: the class is in neither that stage nor the reference."
    ordered = [row for *_, row in sorted(rows, key=lambda entry: entry[:2])]
    return Table(f"By class: {' → '.join(pair)}", header, ordered, note=note)


def gate_table(results: Results, outcomes: Sequence[GateResult], note: str = "") -> Table:
    rows, gates = [], [outcome.gate for outcome in outcomes]
    for outcome in outcomes:
        checks = wording.deciding_checks(outcome)
        verdict = Cell(outcome.verdict, VERDICT_TONES[outcome.verdict])
        evidence = [_check_cell(results, outcome, check, gates) for check in checks[:_MOST_CHECKS]]
        if len(checks) > _MOST_CHECKS:
            evidence.append(Cell(f"and {len(checks) - _MOST_CHECKS} more that do not pass"))
        first, *others = evidence or [Cell("no value")]
        rows.append(
            [verdict, Cell(outcome.gate.describe(wording.gate_unit(results, outcome.gate))), first]
        )
        rows += [[Cell(""), Cell(""), cell] for cell in others]
    lead = f"{wording.gates_words(outcomes)}."
    if outcomes and (excluded := int(results.excluded.sum())):
        lead += f" Excluded from every gate: {counted(excluded, 'case')}."
    return Table("Gates", ["Verdict", "Gate", "Measured"], rows, lead, note, text_columns=3)


def _check_cell(
    results: Results, outcome: GateResult, check: GateCheck, gates: Sequence[Gate]
) -> Cell:
    gate, scope = outcome.gate, headline_query(results)
    missing = [stage for stage in gate.stages if stage not in results.stages]
    if missing and gate.parity not in results.parities:
        return Cell(f"there is no stage {missing[0]} yet")
    if gate.by == BY_CLASS and results.class_metrics:
        ids = results.stages[gate.tested_stage].class_id.tolist()
        named = (label for label in set(ids) if results.class_name(label) == check.slice)
        scope = replace(scope, class_id=next(named, None))
    elif gate.by and check.slice is not None:
        scope = replace(scope, tags={gate.by.lower(): (check.slice,)})
    closest = "closest to the limit is " if gate.by and outcome.verdict == "PASS" else ""
    text = closest + wording.check_words(check, gate, wording.gate_unit(results, gate))
    text += wording.incomplete_words(results, gate, check, gates)
    return Cell(text, query=scope, pair=gate.compare or gate.parity)


def excluded_table(results: Results) -> list[Table]:
    """The excluded cases with their reasons: one table, or none."""
    rows = [
        [Cell(case_id, query=Query(case_ids=(case_id,))), Cell(reason)]
        for case_id, reason in sorted(results.protocol.exclude.items())
        if case_id in results.index_of
    ]
    note = "They are scored, but enter no headline figure and no gate."
    return [Table("Excluded cases", ["Case", "Reason"], rows, note=note, text_columns=2)] * bool(
        rows
    )


def agreement_table(overlaps: Sequence[Agreement]) -> Table:
    rows = [
        [
            *(Cell(f"{who.name} ({who.kind})") for who in (each.first, each.second)),
            Cell(f"{each.agreed} of {each.cases} ({each.agreed / each.cases:.0%})"),
            Cell(score_text(each.kappa, digits=2)),
        ]
        for each in overlaps
    ]
    header = ["Reviewer", "Reviewer", "Same verdict", "Cohen's κ"]
    return Table("Agreement", header, rows, text_columns=2)
