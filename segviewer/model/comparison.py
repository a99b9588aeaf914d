"""Figures over many cases: means, and paired changes between two stages."""

import msgspec


class StageMeans(msgspec.Struct, frozen=True):
    """`values` has the mean under each metric id, and the pooled figure under `pooled_` + id."""

    stage: str
    cases: int
    cases_total: int
    values: dict[str, float | None]
    coverage: dict[str, int]
    """The cases behind each mean; fewer than `cases` where a score is undefined."""

    def __getitem__(self, metric: str) -> float | None:
        return self.values[metric]


class Change(msgspec.Struct, frozen=True):
    """One metric over the cases scored in both stages. `delta` is later minus earlier."""

    metric: str
    cases: int
    before: float | None
    after: float | None
    delta: float | None
    improved: int
    declined: int
    tied: int
    worse: bool
    ci_low: float | None = None
    ci_high: float | None = None


class Comparison(msgspec.Struct, frozen=True):
    from_stage: str
    to_stage: str
    cases: int
    cases_total: int
    changed: int
    """The cases whose pixels differ between the two stages."""
    changes: tuple[Change, ...]

    def __getitem__(self, metric: str) -> Change:
        return {change.metric: change for change in self.changes}[metric]


class Slice(msgspec.Struct, frozen=True):
    """The cases that share one value of a tag. `held_out` is the reason, if they are."""

    tag: str
    value: str
    held_out: str | None
    stages: tuple[StageMeans, ...]
    comparisons: tuple[Comparison, ...]


class ClassFigures(msgspec.Struct, frozen=True):
    stage: str
    class_id: int
    name: str
    cases: int
    values: dict[str, float | None]
