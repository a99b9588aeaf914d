"""The figures over many cases that have no value for a single one."""

from segviewer.bundle.recount import referring, referring_parts
from segviewer.bundle.recount.rules import AggregateFormula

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
}
"""By id, in the order of their CSV columns. A new aggregate adds its line here."""
