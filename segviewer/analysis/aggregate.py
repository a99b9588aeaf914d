"""Every figure about a corpus as a whole."""

from collections.abc import Sequence
from typing import Any

import msgspec

from segviewer.analysis.changes import compare
from segviewer.analysis.command_figures import figure_ids, interventions
from segviewer.analysis.gates import decide, overall
from segviewer.analysis.means import class_figures, stage_means
from segviewer.analysis.slices import slices
from segviewer.model.commands import Interventions
from segviewer.model.comparison import ClassFigures, Comparison, Slice, StageMeans
from segviewer.model.gate import Gate, GateResult, Verdict
from segviewer.model.results import Results
from segviewer.model.review import Pair


class Aggregate(msgspec.Struct, frozen=True):
    stages: tuple[StageMeans, ...]
    comparisons: tuple[Comparison, ...]
    slices: tuple[Slice, ...]
    classes: tuple[ClassFigures, ...]
    gates: tuple[GateResult, ...]
    gate_verdict: Verdict
    subset: str | None = None
    interventions: tuple[Interventions, ...] = ()
    """Only for commands; the JSON of other tasks has no such key."""


def aggregate(
    results: Results, pairs: Sequence[Pair], gates: Sequence[Gate], tags: Sequence[str]
) -> Aggregate:
    outcomes = tuple(decide(results, gate) for gate in gates)
    return Aggregate(
        tuple(stage_means(results, stage) for stage in results.stages),
        tuple(compare(results, pair) for pair in pairs),
        tuple(each for tag in tags for each in slices(results, tag, pairs)),
        tuple(each for stage in results.stages for each in class_figures(results, stage)),
        outcomes,
        overall(outcome.verdict for outcome in outcomes),
        results.subset.filter if results.subset else None,
        tuple(interventions(results, pair) for pair in pairs if figure_ids(results)),
    )


def as_json_values(figures: object) -> Any:
    """Plain values, with each stage's figures as columns beside its name, like the CSV."""
    if isinstance(figures, msgspec.Struct):
        fields = {key: as_json_values(getattr(figures, key)) for key in figures.__struct_fields__}
        if fields.get("interventions") == []:
            del fields["interventions"]
        values = fields.pop("values", {})
        return fields | values if isinstance(values, dict) else fields
    if isinstance(figures, tuple | list):
        return [as_json_values(each) for each in figures]
    return figures
