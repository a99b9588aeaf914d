"""Format 2: what it adds to format 1.

Its JSON documents have whatever the engine's types have. Each addition needs its check here:

- a metric: a line in `recount.formulas.FORMULAS`;
- a figure over many cases: a line in `recount.aggregates.AGGREGATES`;
- a rule of gates: a function in `gate_rules`;
- a top-level key of `aggregate.json`: a function in `sections`;
- a column or a CSV file: an entry in `_CSV_FILES`, which both writes and checks it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import methodcaller

import msgspec

from segviewer.analysis import bootstrap
from segviewer.analysis.markup import defused
from segviewer.bundle.csv_files import Column, CsvFile, column
from segviewer.bundle.documents import Documents, Json, as_json
from segviewer.bundle.formats.base import BundleFormat, Definitions
from segviewer.bundle.formats.v1 import FORMAT_1
from segviewer.bundle.formats.v1_csv import case_rows
from segviewer.bundle.layout import LAYOUT
from segviewer.bundle.recount import (
    coverage,
    error_kinds,
    gates,
    limits,
    means,
    objects,
    paired,
    preferences,
    referring,
    thirds,
)
from segviewer.bundle.recount.aggregates import AGGREGATES
from segviewer.bundle.recount.formulas import FORMULAS
from segviewer.bundle.schema import MetricDefinition
from segviewer.model.gate import Gate
from segviewer.model.metric import Metric
from segviewer.model.results import Results
from segviewer.tasks import make_task
from segviewer.tasks.traits import Traits


def _definitions(results: Results) -> Definitions:
    task = make_task(results.task, results.protocol)
    traits = Traits.recorded([each.id for each in results.declared_aggregates], results.tags.group)
    return Definitions(
        metrics=_metric_definitions(task.metrics),
        class_metrics=_metric_definitions(task.class_metrics),
        figures={aggregate.id: aggregate.definition for aggregate in traits.aggregates(task)},
    )


def _metric_definitions(metrics: Sequence[Metric]) -> list[MetricDefinition]:
    return [
        MetricDefinition(
            id=metric.id,
            label=metric.label,
            definition=metric.definition,
            better="higher" if metric.higher_is_better else "lower",
            unit=metric.unit,
            pools=metric.pools,
        )
        for metric in metrics
    ]


def _gate_rule(row: Json) -> str:
    return msgspec.convert(row["gate"], Gate).describe()


def _change_rows(comparisons: Iterable[Json]) -> Iterator[Json]:
    """The changes of the means, then those of the aggregates."""
    for comparison in comparisons:
        for change in comparison["changes"] + comparison["aggregates"]:
            yield comparison | change


def _slice_change_rows(documents: Documents) -> Iterator[Json]:
    for group in documents.aggregate["slices"]:
        for row in _change_rows(group["comparisons"]):
            yield group | row


def _has_reference(documents: Documents) -> bool:
    return "reference" in documents.specification["sources"]


def _case_metrics(documents: Documents, before: Sequence[str]) -> list[Column]:
    if _has_reference(documents):
        return [column(metric["id"]) for metric in documents.specification["metrics"]]
    return [column(name) for name in FORMAT_1.rules.parity_metrics]


def _case_blocks(documents: Documents) -> Iterator[Json]:
    """With no reference, a stage's row has its parity with the first stage."""
    for block in documents.cases.blocks():
        stages = block.stages
        if not _has_reference(documents):
            pairs = sorted(pair for pair in block.parities if pair[0] == next(iter(block.stages)))
            stages = {pair[1]: block.parities[pair] for pair in pairs}
        yield from case_rows(block, stages)


def _class_aggregates(documents: Documents, before: Sequence[str]) -> list[Column]:
    defined = documents.specification["figures"]
    return [column(name) for name, each in AGGREGATES.items() if name in defined and each.by_class]


_STRICTER_FIGURES = ("lowest_gain", "largest_drop", "declined_share")

_RULES = replace(
    FORMAT_1.rules,
    formulas=FORMULAS,
    aggregates=AGGREGATES,
    gate_defaults=as_json(msgspec.structs.asdict(Gate(metric=""))),
    gate_rules=(
        coverage.require_full_coverage,
        limits.apply_stricter_limits,
        limits.guard_against_padding,
    ),
    slice_tags=thirds.slice_tags,
    gate_groups=thirds.gate_groups,
    case_checks=(error_kinds.faults,),
    sections=(
        paired.stages_section,
        paired.comparisons_section,
        paired.slices_section,
        means.classes_section,
        gates.gates_section,
        means.subset_section,
        referring.interventions_section,
        error_kinds.section,
    ),
    table_checks={"objects_matched": objects.table_faults},
)

_CSV_FILES = {
    **FORMAT_1.csv_files,
    "paired-changes.csv": replace(
        FORMAT_1.csv_files["paired-changes.csv"],
        rows=lambda documents: _change_rows(documents.aggregate["comparisons"]),
    ),
    "slice-changes.csv": replace(FORMAT_1.csv_files["slice-changes.csv"], rows=_slice_change_rows),
    "gates.csv": FORMAT_1.csv_files["gates.csv"]
    .replacing(Column("rule", _gate_rule))
    .adding(*(Column(key, methodcaller("get", key)) for key in _STRICTER_FIGURES)),
    "aggregate.csv": FORMAT_1.csv_files["aggregate.csv"].adding("both_empty"),
    "slices.csv": FORMAT_1.csv_files["slices.csv"].adding("both_empty"),
    "per-class.csv": FORMAT_1.csv_files["per-class.csv"].adding(_class_aggregates),
    "per-case.csv": replace(
        FORMAT_1.csv_files["per-case.csv"],
        rows=_case_blocks,
        columns=(
            "case_id",
            "stage",
            _case_metrics,
            *FORMAT_1.csv_files["per-case.csv"].columns[3:],
        ),
    ),
    "reviews.csv": FORMAT_1.csv_files["reviews.csv"].adding("sampled"),
    "error-kinds.csv": CsvFile(
        rows=lambda documents: documents.aggregate.get("error_kinds", []),
        columns=("from_stage", "to_stage", "kind", "fixed_px", "broken_px", "iou_delta"),
    ),
    "preferences.csv": CsvFile(
        rows=preferences.csv_rows,
        columns=(
            *("from_stage", "to_stage", "reviewer_kind", "cases_from"),
            *("better", "same", "worse", "preference", "ci_low", "ci_high"),
        ),
    ),
    "objects.csv": CsvFile(
        rows=objects.csv_rows,
        columns=("case_id", "stage", "outcome", "cause", "class", "class_id", "score", "iou"),
    ),
    "problems.csv": FORMAT_1.csv_files["problems.csv"].adding("suspect"),
}

FORMAT_2 = BundleFormat(
    version=2,
    rules=_RULES,
    definitions=_definitions,
    bootstrap=FORMAT_1.bootstrap | {"resamples": bootstrap.RESAMPLES, "seed": bootstrap.SEED},
    csv_files=_CSV_FILES,
    csv_escape=defused,
    # Git on Windows would otherwise change the line ends, and so the checksums.
    fixed_files={".gitattributes": b"* -text\n"},
    keys={},
    convert=lambda documents: documents,
    layout=LAYOUT,
    older_layouts={},
    explains=True,
)
