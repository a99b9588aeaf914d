"""The figures over many cases that have no value for a single one."""

from segviewer.bundle.recount import referring
from segviewer.bundle.recount.rules import AggregateFormula

AGGREGATES: dict[str, AggregateFormula] = {
    "giou": AggregateFormula(referring.giou, higher_is_better=True),
    "ciou": AggregateFormula(referring.ciou, higher_is_better=True),
    "n_acc": AggregateFormula(referring.n_acc, higher_is_better=True),
    "t_acc": AggregateFormula(referring.t_acc, higher_is_better=True),
    "paired_correct": AggregateFormula(referring.paired_correct, higher_is_better=True),
}
"""By id, in the order of their CSV columns. A new aggregate adds its line here."""
