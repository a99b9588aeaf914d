"""The figures over many cases that have no value for a single one."""

from segviewer.bundle.recount import (
    groups,
    objects,
    precision,
    referring,
    referring_parts,
    saliency,
)
from segviewer.bundle.recount.formulas import FORMULAS
from segviewer.bundle.recount.rules import AggregateFormula, Records
from segviewer.bundle.recount.summed import summed


def _errors(table: str, key: str, value: int) -> AggregateFormula:
    return summed(objects.rows_with(table, key, value), higher_is_better=False)


AGGREGATES: dict[str, AggregateFormula] = {
    "giou": AggregateFormula(
        referring.giou, higher_is_better=True, parts=referring_parts.giou, case_metric="iou"
    ),
    "ciou": AggregateFormula(
        referring.ciou, higher_is_better=True, parts=referring_parts.ciou, case_metric="iou"
    ),
    "n_acc": AggregateFormula(referring.n_acc, higher_is_better=True, parts=referring_parts.n_acc),
    "t_acc": AggregateFormula(referring.t_acc, higher_is_better=True, parts=referring_parts.t_acc),
    "paired_correct": AggregateFormula(
        referring.paired_correct, higher_is_better=True, parts=referring_parts.paired_correct
    ),
    "max_f": summed(saliency.max_f),
    **precision.FIGURES,
    "unmatched_results": summed(precision.unmatched_parts, higher_is_better=False),
    "pooled_pq": summed(objects.pooled_pq, case_metric="pq"),
    "pooled_sq": summed(objects.pooled_sq),
    "pooled_rq": summed(objects.pooled_rq),
    "pooled_object_f1": summed(objects.pooled_f1, case_metric="object_f1"),
    **{
        f"false_{cause}": _errors("predictions", "outcome", objects.PREDICTED.index(cause))
        for cause in objects.FALSE_CAUSES
    },
    **{
        f"missed_{cause}": _errors("references", "outcome", objects.EXPECTED.index(cause))
        for cause in objects.MISSED_CAUSES
    },
    "splits": _errors("references", "is_split", 1),
    "merges": _errors("predictions", "is_merge", 1),
    **groups.VIDEO_FIGURES,
    **{f"grouped_{name}": groups.grouped(name, f.higher_is_better) for name, f in FORMULAS.items()},
}
"""By id, in the order of their CSV columns. A new aggregate adds its line here."""


def in_declared_order(records: Records) -> list[str]:
    """The bundle's aggregates. Those of groups come last, in the order of its metrics."""
    grouped = [f"grouped_{metric['id']}" for metric in records.spec["metrics"]]
    others = [name for name in records.rules.aggregates if not name.startswith("grouped_")]
    return [name for name in others + grouped if name in records.aggregates]
