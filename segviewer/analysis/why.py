"""The tables that say why a comparison came out as it did."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from segviewer.analysis.attributes import BASELINE_SCORE
from segviewer.analysis.findings import FEWEST_GROUPS, Search, SliceFinding
from segviewer.analysis.query import Query
from segviewer.analysis.tables import Cell, Table, change_cell, headline_query, interval_cell
from segviewer.model.comparison import Comparison
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.model.text import change_text, counted, score_text
from segviewer.tasks import task_type

FAILURE_LIMIT = 0.1
_MOST_FAILURES = 10
_MOST_FINDINGS = 12


def outright_failures(results: Results, pair: Pair) -> list[int]:
    """The cases that both stages all but miss, which no refinement of outlines can mend."""
    metric_id = task_type(results.task).scorer.overlap_metric
    if metric_id not in results.figures or metric_id is None:
        return []
    best = np.maximum(*(results.column(stage, metric_id) for stage in pair))
    cases: list[int] = np.flatnonzero((best < FAILURE_LIMIT) & results.headline).tolist()
    return cases


def failure_tables(results: Results, pair: Pair) -> Iterator[Table]:
    cases = outright_failures(results, pair)
    if not cases:
        return
    metric = results.metric(task_type(results.task).scorer.overlap_metric or "")
    query = Query(
        case_ids=tuple(results.case_ids[at] for at in cases), chosen_as="outright failures"
    )
    rows = [
        [
            Cell(results.case_ids[at], query=Query(case_ids=(results.case_ids[at],)), pair=pair),
            *(Cell(score_text(results.score(at, stage, metric.id))) for stage in pair),
        ]
        for at in cases[:_MOST_FAILURES]
    ]
    if len(cases) > 1:
        rows.append([Cell(f"All {len(cases):,}", query=query, pair=pair), Cell(""), Cell("")])
    yield Table(
        title="Outright failures",
        header=["Case", *(f"{metric.label} {stage}" for stage in pair)],
        rows=rows if len(cases) > _MOST_FAILURES else rows[: len(cases)],
        lead=f"In {counted(len(cases), 'case')}, {metric.label} is under {FAILURE_LIMIT:g} in both "
        "stages. The wrong object was picked, or the reference is wrong.",
    )


def part_tables(results: Results, comparison: Comparison) -> Iterator[Table]:
    """The figures that break others down: the halves of boundary F1, and the causes of errors."""
    pair = comparison.from_stage, comparison.to_stage
    parts = [metric.id for metric in results.metrics if metric.is_detail]
    groups = {"Outline precision and recall": parts} if parts else {}
    for family, aggregates in results.families.items():
        if family.is_detail and not any(each.case_metric for each in aggregates):
            groups.setdefault("Errors by cause", []).extend(each.id for each in aggregates)
    for title, ids in groups.items():
        rows = []
        for figure_id in ids:
            figure, change = results.figures[figure_id], comparison[figure_id]
            values = (Cell(score_text(v, figure.unit)) for v in (change.before, change.after))
            interval = interval_cell(change, figure.unit, comparison.groups)
            rows.append([Cell(figure.label), *values, change_cell(change, figure), interval])
        yield Table(title, ["Figure", *pair, "Change", "95% interval"], rows)


def finding_query(results: Results, finding: SliceFinding) -> Query:
    return replace(headline_query(results), tags={finding.attribute: (finding.slice,)})


def findings_table(results: Results, pair: Pair, search: Search) -> Table:
    """The strongest finding for each attribute and metric."""
    strongest: dict[tuple[str, str], SliceFinding] = {}
    for finding in search.findings:
        strongest.setdefault((finding.attribute, finding.metric), finding)
    rows = []
    for finding in list(strongest.values())[:_MOST_FINDINGS]:
        metric = results.metric(finding.metric)
        where = f"{finding.attribute}: {finding.slice}" + (
            " (a trend)" if finding.value is None else ""
        )
        rows.append(
            [
                Cell(where, query=finding_query(results, finding), pair=pair),
                Cell(metric.label),
                Cell(f"{finding.cases:,}"),
                Cell(change_text(finding.delta_inside, metric.unit)),
                Cell(change_text(finding.delta_outside, metric.unit)),
                Cell(f"{finding.p_adjusted:.4f}"),
            ]
        )
    header = ["Where", "Metric", "Cases", "Change there", "Elsewhere", "Adjusted p"]
    lead, note = _search_words(search)
    if any(finding.attribute == BASELINE_SCORE for finding in search.findings):
        note += " A low baseline has more room to gain, so that finding is partly to be expected."
    return Table("Where it changes most", header, rows, lead, note, text_columns=2)


def _search_words(search: Search) -> tuple[str, str]:
    if not search.metrics:
        return "No score changed, so there is nothing to search.", ""
    if not search.candidates:
        return (
            f"No slice has {FEWEST_GROUPS} photos or groups on both sides, so none was tried.",
            "",
        )
    tried = f"{counted(search.candidates, 'candidate')} on {counted(search.metrics, 'metric')}"
    if search.findings:
        lead = f"Of {tried}, these stand out beyond chance."
        return lead, "A finding is a lead to check on new data."
    note = "Small effects can go unseen: on 60 cases, a real 2 pp effect is found 28% of the time."
    return f"None of {tried} stands out beyond chance.", note
