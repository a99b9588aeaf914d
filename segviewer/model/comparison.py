"""Figures over many cases: means, and paired changes between two stages."""

import msgspec


class StageMeans(msgspec.Struct, frozen=True):
    """One stage's figures. `values` has each metric's mean and each aggregate, by id."""

    stage: str
    cases: int
    cases_total: int
    values: dict[str, float | None]
    coverage: dict[str, int]
    """The cases behind each mean; fewer than `cases` where a score is undefined."""
    both_empty: int = 0
    """The cases in which both the prediction and the reference are empty, which score perfectly."""

    def __getitem__(self, metric: str) -> float | None:
        return self.values[metric]


class Change(msgspec.Struct, frozen=True):
    """A mean or an aggregate over the cases scored in both stages. `delta` is later minus earlier.

    `improved`, `declined` and `tied` are all 0 for an aggregate that says nothing of single cases.
    """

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
    """The paired changes from one stage to another. Index it by a metric's or aggregate's id."""

    from_stage: str
    to_stage: str
    cases: int
    cases_total: int
    changed: int
    """The cases whose pixels differ between the two stages."""
    changes: tuple[Change, ...]
    """The change of each metric's mean."""
    aggregates: tuple[Change, ...] = ()
    """The change of each figure that is not a mean, such as `pooled_iou`."""
    groups: int = 0
    """The number of photos or groups that the intervals resample."""

    def __getitem__(self, metric: str) -> Change:
        return {change.metric: change for change in self.changes + self.aggregates}[metric]


class Slice(msgspec.Struct, frozen=True):
    """The cases that share one value of a tag. `held_out` is the reason, if they are."""

    tag: str
    value: str
    held_out: str | None
    stages: tuple[StageMeans, ...]
    comparisons: tuple[Comparison, ...]


class Interventions(msgspec.Struct, frozen=True):
    """How many of the cases scored in both stages the later one changed, helped and harmed."""

    from_stage: str
    to_stage: str
    cases: int
    touched: int
    touched_share: float | None
    helpful: int
    harmful: int
    harmful_share: float | None
    """Of the touched cases."""


class ClassFigures(msgspec.Struct, frozen=True):
    """One stage's class metrics for one class, over the cases that hold it."""

    stage: str
    class_id: int
    name: str
    cases: int
    values: dict[str, float | None]
