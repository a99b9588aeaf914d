"""Precision and recall: a curve for each stage that has scores, and a point for the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from segviewer.analysis.tables import Cell, Table
from segviewer.bundle.schema import Specification
from segviewer.model.protocol import Share
from segviewer.model.text import counted, natural_key
from segviewer.scoreboard.comparability import Entry, Split
from segviewer.scoreboard.ranking import Ranking
from segviewer.scoreboard.tables import figure_text, scope_text

Kind = Literal["pixel", "detection"]
_FACTS: dict[Kind, str] = {"pixel": "pixel_curve", "detection": "detections"}
_AP_NAMES = {"pixel": "Pixel AP", "detection": "Class-pooled AP at IoU 0.5"}
_RECORDED = "Curves and AP are as recorded at export; verification does not recompute them."
_NOTES = {
    "pixel": "Pooled over pixels. The operating point is at the stage's own threshold; a stage "
    "with no scores has only that point.",
    "detection": "Objects are counted, not pixels, at IoU 0.5 and with all classes in one ranking. "
    "This is neither COCO's AP nor its AP50, and it is not comparable with a pixel AP.",
}


class Point(msgspec.Struct, frozen=True):
    precision: Share | None
    recall: Share | None


class Curve(msgspec.Struct, frozen=True):
    """As a bundle records it."""

    score_floor: float
    ap: Share
    recall: list[Share]
    precision: list[Share]
    operating_point: Point
    annotations: int | None = None

    def __post_init__(self) -> None:
        if len(self.recall) != len(self.precision):
            raise ValueError("`recall` and `precision` differ in length")


@dataclass(frozen=True)
class Trace:
    stage: str
    point: Point
    curve: Curve | None = None


@dataclass(frozen=True)
class Panel:
    """Traces of one kind over the same cases: only these may be compared."""

    kind: Kind
    splits: tuple[Split, ...]
    annotations: int | None = None
    traces: dict[str, Trace] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return f"{self.kind.capitalize()} precision and recall"

    @property
    def scope(self) -> str:
        objects = f" ({counted(self.annotations, 'annotation')})" if self.annotations else ""
        return scope_text(self.splits) + objects

    def ordered(self) -> list[Trace]:
        """The traces by falling AP. Single points follow, by name."""
        return sorted(
            self.traces.values(),
            key=lambda trace: (-trace.curve.ap if trace.curve else 1, natural_key(trace.stage)),
        )


@dataclass(frozen=True)
class PrecisionRecall:
    panels: list[Panel]
    gaps: list[str]


def precision_recall(ranking: Ranking, specs: Sequence[Specification]) -> PrecisionRecall:
    """`specs` are those of the ranking's entries, in their order."""
    if not {"leakage", "missed"} <= {metric.id for metric in ranking.pooled_metrics}:
        return PrecisionRecall([], ["Precision and recall are given for binary masks only."])
    headline = tuple(ranking.headline_splits)
    panels: dict[object, Panel] = {("pixel", headline, None): Panel("pixel", headline)}
    gaps = []
    for entry, spec in zip(ranking.entries, specs, strict=True):
        for stage, kind, fact in _recorded(ranking, spec):
            splits = _covered(ranking, entry, kind)
            try:
                curve = msgspec.convert(fact, Curve)
                _check(ranking, entry, stage, kind, splits, curve)
            except (msgspec.ValidationError, _Unusable) as error:
                gaps.append(f"The {kind} curve of {stage} in {entry.name} is not shown: {error}.")
                continue
            key = kind, splits, curve.annotations
            panel = panels.setdefault(key, Panel(*key))
            panel.traces.setdefault(stage, Trace(stage, curve.operating_point, curve))
    for panel in (panel for panel in panels.values() if panel.kind == "pixel"):
        for stage in ranking.complete(panel.splits):
            panel.traces.setdefault(
                stage, Trace(stage, _pooled_point(ranking, stage, panel.splits))
            )
    shown = [panel for panel in panels.values() if panel.traces]
    if absent := [s for s in ranking.stages if not any(s in panel.traces for panel in shown)]:
        gaps.append(f"No point is shown, for want of whole coverage, for: {', '.join(absent)}.")
    return PrecisionRecall(sorted(shown, key=lambda p: p.kind != "pixel"), [*dict.fromkeys(gaps)])


class _Unusable(Exception):
    """Why a recorded curve cannot be shown."""


def _recorded(ranking: Ranking, spec: Specification) -> Iterator[tuple[str, Kind, object]]:
    for stage in (stage for stage in spec.stages if stage in ranking.stages):
        facts = spec.sources[stage].facts
        yield from ((stage, kind, facts[key]) for kind, key in _FACTS.items() if key in facts)


def _covered(ranking: Ranking, entry: Entry, kind: Kind) -> tuple[Split, ...]:
    """A pixel curve covers its bundle's headline cases, and a detection curve all of them."""
    shares = ((split, part) for split in ranking.splits for part in split.parts)
    return tuple(
        split
        for split, part in shares
        if part.entry is entry
        and (part.chosen & (entry.results.headline | (kind == "detection"))).any()
    )


def _check(
    ranking: Ranking, entry: Entry, stage: str, kind: Kind, splits: Sequence[Split], curve: Curve
) -> None:
    if kind == "detection":
        if entry.results.subset:
            raise _Unusable("it covers the whole corpus, not this subset")
    elif stage not in ranking.complete(splits):
        raise _Unusable("the stage lacks some cases")
    else:
        point, recorded = _pooled_point(ranking, stage, splits), curve.operating_point
        pairs = (point.precision, recorded.precision), (point.recall, recorded.recall)
        if any(abs((ours or 0) - (theirs or 0)) > 1e-6 for ours, theirs in pairs):
            raise _Unusable("its operating point is not the one that the verified counts give")


def _pooled_point(ranking: Ranking, stage: str, splits: Sequence[Split]) -> Point:
    pooled = ranking.pooled(stage, splits)
    return Point(1 - (pooled["leakage"] or 0), 1 - (pooled["missed"] or 0))


def panel_table(panel: Panel) -> Table:
    rows = []
    for trace in panel.ordered():
        curve = trace.curve
        texts = [figure_text(curve.ap), figure_text(curve.score_floor)] if curve else []
        texts = texts or ["single point", "no curve"]
        texts += [figure_text(trace.point.precision), figure_text(trace.point.recall)]
        rows.append([Cell(trace.stage), *map(Cell, texts)])
    lead = f"On the {panel.scope}."
    if held_out := [split.name for split in panel.splits if split.held_out is not None]:
        lead += f" This is no headline figure: it includes the held-out {', '.join(held_out)}."
    header = ["Stage", _AP_NAMES[panel.kind], "Score floor", "Precision", "Recall"]
    has_curve = any(trace.curve for trace in panel.traces.values())
    note = f"{_NOTES[panel.kind]} {_RECORDED * has_curve}".strip()
    return Table(panel.title, header, rows, lead, note)
