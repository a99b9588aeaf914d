"""The scoreboard's JSON file: small, with six decimals, and no curve arrays."""

from collections.abc import Mapping
from typing import Any

import msgspec

from segviewer.bundle.schema import to_json
from segviewer.model.aggregate import Aggregate
from segviewer.model.metric import Metric
from segviewer.scoreboard.comparability import Split
from segviewer.scoreboard.contents import Scoreboard
from segviewer.scoreboard.curves import Panel
from segviewer.scoreboard.ranking import Ranking, Values, ranks

SCOREBOARD_KIND = "segviewer-scoreboard"
SCOREBOARD_FORMAT = 1


class Header(msgspec.Struct):
    kind: str
    subset: dict[str, Any] | None = None


def scoreboard_json(scoreboard: Scoreboard) -> bytes:
    ranking = scoreboard.ranking
    first = ranking.entries[0].results
    held_out = {
        split.name: split.held_out for split in ranking.splits if split.held_out is not None
    }
    optional = [metric.id for metric in ranking.metrics if metric.id in first.protocol.metrics]
    subset = {"omitted_stages": ranking.omitted_stages, "case_filter": ranking.subset_filter}
    document = {
        "kind": SCOREBOARD_KIND,
        "format_version": SCOREBOARD_FORMAT,
        "task": first.task,
        "protocol": first.protocol.spelled_out() | {"held_out": held_out, "metrics": optional},
        "subset": subset if scoreboard.is_subset else None,
        "bundles": [
            {
                "name": bundle.spec.name,
                "digest": bundle.verification.digest,
                "stages": bundle.spec.stages,
                "verified": {
                    name: level.status for name, level in bundle.verification.levels.items()
                },
            }
            for bundle in scoreboard.bundles
        ],
        "headline": _headline(ranking),
        "splits": {split.name: _split(ranking, split) for split in ranking.splits},
        "precision_recall": [_panel(panel) for panel in scoreboard.curves.panels],
        "precision_recall_gaps": scoreboard.curves.gaps,
    }
    return to_json(_six_decimals(document))


def _ranking(figures: Mapping[str, Values], lead: Metric | Aggregate | None) -> dict[str, Any]:
    places = ranks(figures, lead) if lead else {}
    rows = [{"stage": stage, "rank": rank} | figures[stage] for stage, rank in places.items()]
    return {"ranked_by": lead and lead.id, "stages": rows}


def _headline(ranking: Ranking) -> dict[str, Any]:
    splits = ranking.headline_splits
    ranked = ranking.complete(splits)
    headline = {
        "splits": [split.name for split in splits],
        "cases": sum(split.cases for split in splits),
        "mean_over_splits": _ranking(
            {s: ranking.mean_over_splits(s) for s in ranked}, ranking.lead
        ),
        "pooled": _ranking({s: ranking.pooled(s, splits) for s in ranked}, ranking.pooled_lead),
        "left_out": {stage: ranking.gap(stage) for stage in ranking.stages if stage not in ranked},
    }
    if ranking.aggregates:
        values = {stage: ranking.aggregates_over_splits(stage, splits) for stage in ranked}
        headline["aggregates"] = _ranking(values, ranking.aggregates[0])
    return headline


def _split(ranking: Ranking, split: Split) -> dict[str, Any]:
    complete = {
        stage: ranking.scores[stage, split.name].means for stage in ranking.complete([split])
    }
    places, stages = ranks(complete, ranking.lead), {}
    for stage in ranking.stages:
        scores = ranking.scores.get((stage, split.name))
        stages[stage] = {
            "cases": ranking.cases(stage, split),
            "rank": places.get(stage),
            "mean_over_cases": scores.means if scores else None,
            "pooled": ranking.pooled(stage, [split]) if scores else None,
        }
        if ranking.aggregates:
            stages[stage]["aggregates"] = scores.aggregates if scores else None
    counts = {"cases": split.cases, "cases_without_reference": split.unreferenced}
    return {**counts, "held_out": split.held_out, "stages": stages}


def _panel(panel: Panel) -> dict[str, Any]:
    stages = [
        {
            "stage": trace.stage,
            "ap": trace.curve and trace.curve.ap,
            "score_floor": trace.curve and trace.curve.score_floor,
            "operating_point": msgspec.structs.asdict(trace.point),
        }
        for trace in panel.ordered()
    ]
    return {"kind": panel.kind, "splits": [split.name for split in panel.splits], "stages": stages}


def _six_decimals(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _six_decimals(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_six_decimals(item) for item in value]
    return msgspec.Raw(f"{value:.6f}".encode()) if isinstance(value, float) else value
