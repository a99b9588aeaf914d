"""The CSV files of format 1. Frozen."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import itemgetter

import numpy as np

from segviewer.bundle.columns import CaseColumns, ResultColumns
from segviewer.bundle.csv_files import BlockCsvFile, Column, CsvFile, Texts, column
from segviewer.bundle.documents import Documents, Json
from segviewer.bundle.recount.aggregates import AGGREGATES


def escape(text: str) -> str:
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def _metrics(documents: Documents, before: Sequence[str]) -> list[Column]:
    return [column(metric["id"]) for metric in documents.specification["metrics"]]


def _class_metrics(documents: Documents, before: Sequence[str]) -> list[Column]:
    return [column(metric["id"]) for metric in documents.specification["class_metrics"]]


def _corpus_figures(documents: Documents, before: Sequence[str]) -> list[Column]:
    spec = documents.specification
    names = [f"pooled_{metric['id']}" for metric in spec["metrics"] if metric["pools"]]
    names += [name for name in AGGREGATES if name in spec["figures"]]
    return [column(name) for name in names]


def _tag_column(name: str, tag: str) -> Column:
    return Column(name, lambda block: block["tags"][tag])


def _tags(documents: Documents, before: Sequence[str]) -> Iterator[Column]:
    taken = {*before, "subset"}
    for tag in documents.specification["tags"]:
        name = tag
        while name in taken:
            name = f"tag_{name}"
        taken.add(name)
        yield _tag_column(name, tag)


def case_rows(block: CaseColumns, stages: Mapping[str, ResultColumns]) -> Iterator[Json]:
    """The block's rows, if it has any: one for each case and each stage that scored it."""
    names = [stage for stage, results in stages.items() if results.scored.any()]
    if not names:
        return
    scored = np.column_stack([stages[name].scored for name in names])
    cases, stage_numbers = np.nonzero(scored)
    scores = {
        metric: np.column_stack([stages[name].scores[metric] for name in names])[scored]
        for metric in stages[names[0]].scores
    }
    yield scores | {
        "case_id": Texts(block.case_ids, cases),
        "stage": Texts(names, stage_numbers),
        "width": block.sizes[cases, 0],
        "height": block.sizes[cases, 1],
        "tags": {tag: Texts(texts, cases) for tag, texts in block.tags.items()},
    }


def _case_blocks(documents: Documents) -> Iterator[Json]:
    for block in documents.cases.blocks():
        yield from case_rows(block, block.stages)


def _change_rows(comparisons: Iterable[Json]) -> Iterator[Json]:
    for comparison in comparisons:
        for change in comparison["changes"]:
            yield comparison | change


def _slice_rows(documents: Documents) -> Iterator[Json]:
    for group in documents.aggregate["slices"]:
        for means in group["stages"]:
            yield group | means


def _slice_change_rows(documents: Documents) -> Iterator[Json]:
    for group in documents.aggregate["slices"]:
        for row in _change_rows(group["comparisons"]):
            yield group | row


def _gate_rows(documents: Documents) -> Iterator[Json]:
    """A row for each check, with the gate under `gate`."""
    for number, outcome in enumerate(documents.aggregate["gates"], 1):
        verdict = outcome["verdict"]
        shared = {"number": number, "gate": outcome["gate"], "gate_verdict": verdict}
        nothing = {"slice": None, "value": None, "cases": 0, "cases_total": 0, "verdict": verdict}
        for check in outcome["checks"] or [nothing]:
            yield outcome | shared | check


def _gate_rule(row: Json) -> str:
    gate = row["gate"]
    if gate["compare"]:
        text = f"{gate['metric']} gain from {' to '.join(gate['compare'])} ≥ {gate['min_gain']:g}"
    else:
        limits = [("≥", gate["min"]), ("≤", gate["max"])]
        bounds = " and ".join(f"{sign} {limit:g}" for sign, limit in limits if limit is not None)
        stages = " against ".join(reversed(gate["parity"] or [gate["stage"]]))
        text = f"{gate['metric']} of {stages} {bounds}"
    return f"{text}, for every {gate['by']}" if gate["by"] else text


_MEANS = ("stage", "cases", "cases_total", _metrics, _corpus_figures)
_SLICE = ("tag", "value", "held_out")
_CHANGE = (
    *("from_stage", "to_stage", "metric", "delta", "improved", "declined", "tied"),
    *("ci_low", "ci_high", "cases", "before", "after", "worse"),
    Column("cases_changed", itemgetter("changed")),
    "cases_total",
)

CSV_FILES = {
    "per-case.csv": BlockCsvFile(
        rows=_case_blocks,
        columns=("case_id", "stage", _metrics, "width", "height", _tags),
        always=True,
    ),
    "aggregate.csv": CsvFile(
        rows=lambda documents: documents.aggregate["stages"], columns=_MEANS, always=True
    ),
    "paired-changes.csv": CsvFile(
        rows=lambda documents: _change_rows(documents.aggregate["comparisons"]),
        columns=_CHANGE,
        always=True,
    ),
    "slices.csv": CsvFile(rows=_slice_rows, columns=(*_SLICE, *_MEANS)),
    "slice-changes.csv": CsvFile(rows=_slice_change_rows, columns=(*_SLICE, *_CHANGE)),
    "per-class.csv": CsvFile(
        rows=lambda documents: documents.aggregate["classes"],
        columns=("stage", "class_id", Column("class", itemgetter("name")), _class_metrics, "cases"),
    ),
    "interventions.csv": CsvFile(
        rows=lambda documents: documents.aggregate.get("interventions", []),
        columns=(
            *("from_stage", "to_stage", "cases", "touched", "touched_share"),
            *("helpful", "harmful", "harmful_share"),
        ),
    ),
    "gates.csv": CsvFile(
        rows=_gate_rows,
        columns=(
            Column("gate", itemgetter("number")),
            Column("rule", _gate_rule),
            *("gate_verdict", "slice", "value", "cases", "cases_total", "verdict"),
        ),
    ),
    "reviews.csv": CsvFile(
        rows=lambda documents: documents.reviews,
        columns=(
            *("case_id", "from_stage", "to_stage", "verdict", "stale", "blind"),
            Column("tags", lambda row: "; ".join(row["tags"])),
            *("note", "pinned", "reviewer", "reviewer_kind"),
            *("raw_sha256", "test_sha256", "reference_sha256"),
        ),
    ),
    "problems.csv": CsvFile(
        rows=lambda documents: documents.problems,
        columns=("case_id", "source", "file", "severity", "cause", "remedy"),
    ),
}
