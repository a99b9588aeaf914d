"""Every figure about a corpus as a whole."""

from collections.abc import Sequence
from typing import Any

import msgspec

from segviewer.analysis.changes import compare, interventions
from segviewer.analysis.gates import decide_all, overall
from segviewer.analysis.kinds import kind_changes
from segviewer.analysis.means import class_figures, stage_means
from segviewer.analysis.slices import slices
from segviewer.model.comparison import ClassFigures, Comparison, Interventions, Slice, StageMeans
from segviewer.model.gate import Gate, GateResult, Verdict
from segviewer.model.results import Results
from segviewer.model.review import Pair


class CorpusFigures(msgspec.Struct, frozen=True):
    """What `score --json` prints, and a bundle's `aggregate.json` holds."""

    stages: tuple[StageMeans, ...]
    comparisons: tuple[Comparison, ...]
    slices: tuple[Slice, ...]
    classes: tuple[ClassFigures, ...]
    gates: tuple[GateResult, ...]
    gate_verdict: Verdict
    subset: str | None = None
    interventions: tuple[Interventions, ...] = ()
    """Only where a family of aggregates asks for them; otherwise the JSON has no such key."""
    error_kinds: tuple[dict[str, Any], ...] = ()
    """Likewise, only for the pairs that have been explained."""


def corpus_figures(
    results: Results, pairs: Sequence[Pair], gates: Sequence[Gate], tags: Sequence[str]
) -> CorpusFigures:
    outcomes = decide_all(results, gates)
    return CorpusFigures(
        stages=tuple(stage_means(results, stage) for stage in results.stages),
        comparisons=tuple(compare(results, pair) for pair in pairs),
        slices=tuple(each for tag in tags for each in slices(results, tag, pairs)),
        classes=tuple(each for stage in results.stages for each in class_figures(results, stage)),
        gates=outcomes,
        gate_verdict=overall(outcome.verdict for outcome in outcomes),
        subset=results.subset.filter if results.subset else None,
        interventions=tuple(
            interventions(results, pair, family.intervention_metric, results.headline)
            for family in results.families
            if family.intervention_metric
            for pair in pairs
        ),
        error_kinds=tuple(
            {"from_stage": pair[0], "to_stage": pair[1], **msgspec.structs.asdict(change)}
            for pair, counts in sorted(results.error_kinds.items())
            for change in kind_changes(counts, results.headline)
        ),
    )


def as_json_values(figures: object) -> Any:
    """Plain values, with each stage's figures as columns beside its name, like the CSV."""
    if isinstance(figures, msgspec.Struct):
        fields = {key: as_json_values(getattr(figures, key)) for key in figures.__struct_fields__}
        for optional in ("interventions", "error_kinds"):
            if fields.get(optional) == []:
                del fields[optional]
        values = fields.pop("values", {})
        return fields | values if isinstance(values, dict) else fields
    if isinstance(figures, tuple | list):
        return [as_json_values(each) for each in figures]
    return figures
