"""What a format version says about its figures, and the records that those rules apply to."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from segviewer.bundle.columns import Array, CaseColumns, Subject, rows_of
from segviewer.bundle.documents import Json
from segviewer.bundle.entries import StageEntry
from segviewer.bundle.recount.photos import photo_numbers

TIE = 1e-12
POOLED = "pooled_"
_ROUNDING = 1e-15

Cases = Sequence[int]
"""Case numbers, in the order of `per-case.json`."""
Tables = Mapping[str, Sequence[Sequence[Any]]]
"""One case's rows by the name of their table. An empty table is left out."""


class Measured(dict[str, Any]):
    """The counts of one prediction by name, with its classes' counts, tables and protocol."""

    __slots__ = ("classes", "protocol", "tables")

    def __init__(
        self,
        counts: Mapping[str, Any],
        classes: Mapping[int, Mapping[str, Any]],
        protocol: Json,
        tables: Tables | None = None,
    ) -> None:
        super().__init__(counts)
        self.classes = classes
        self.protocol = protocol
        self.tables = tables or {}


def among(cases: Cases | Array, marks: Array) -> Array:
    """Those of the cases that are marked."""
    if isinstance(cases, range):
        cases = np.arange(cases.start, cases.stop, cases.step)
    numbers = np.asarray(cases, np.intp)
    kept: Array = numbers[marks[numbers]]
    return kept


class CaseValues(Mapping[int, float]):
    """A column's values for some cases, in rising order. It is far smaller than a dictionary."""

    def __init__(self, cases: Array, column: Array) -> None:
        self.cases, self.column = cases, column

    def __getitem__(self, case: int) -> float:
        at = self.cases.searchsorted(case)
        if at == len(self.cases) or self.cases[at] != case:
            raise KeyError(case)
        value: float = self.column.item(case)
        return value

    def __iter__(self) -> Iterator[int]:
        return map(int, self.cases)

    def __len__(self) -> int:
        return len(self.cases)


@dataclass
class Tally:
    """One subject's counts and scores. Columns have a row for every case."""

    scored: Array
    counts: dict[str, Array]
    scores: dict[str, Array]
    """As the verifier's formulas give them, with NaN where there is none."""
    classes: dict[int, dict[int, Any]] = field(default_factory=dict)
    tables: dict[int, Tables] = field(default_factory=dict)
    detections: Sequence[Json] | None = None
    """The stage's photos in `detections.json`."""
    prepared: dict[object, Any] = field(default_factory=dict)
    """Whatever an aggregate keeps from one call to the next."""

    def rows(self, cases: Iterable[int]) -> list[Json]:
        return rows_of(self.counts, np.fromiter(cases, np.intp))

    @cached_property
    def scored_cases(self) -> set[int]:
        return set(np.flatnonzero(self.scored).tolist())

    def differs_from(self, stated: Mapping[str, Array]) -> Array:
        """Marks the cases whose stated scores are not these, apart from the last few bits."""
        if stated.keys() != self.scores.keys():
            return self.scored
        agrees = np.ones(len(self.scored), np.bool_)
        for metric, own in self.scores.items():
            with np.errstate(all="ignore"):
                is_close = abs(stated[metric] - own) <= _ROUNDING
            agrees &= is_close | (np.isnan(stated[metric]) & np.isnan(own))
        return ~agrees

    def has_score(self, metric: str) -> Array:
        """Marks the cases that have a score. A metric that the bundle lacks has none."""
        if metric not in self.scores:
            return np.zeros(len(self.scored), np.bool_)
        marks: Array = ~np.isnan(self.scores[metric])
        return marks


@dataclass(frozen=True)
class Records:
    """All that the figures are recomputed from."""

    rules: "Rules"
    spec: Json
    problems: list[Json]
    cases: CaseColumns
    tallies: dict[Subject, Tally]
    detections: Json | None = None

    @cached_property
    def photos(self) -> Array:
        """For each case, a number that the cases of one photo share, in order of first use."""
        return photo_numbers(self.cases, self.spec.get("group"))

    @property
    def case_ids(self) -> Sequence[str]:
        return self.cases.case_ids

    @property
    def tags(self) -> dict[str, list[str]]:
        return self.cases.tags

    def changed(self, from_stage: str, to_stage: str) -> Array:
        """Marks the cases whose masks differ between two stages."""
        layers = self.cases.layers
        # Four columns of words compare more quickly than rows of 32 bytes.
        before, after = (layers[name].pixels_sha256.view("u8") for name in (from_stage, to_stage))
        marks: Array = np.any(list((before != after).T), axis=0)
        return marks

    @cached_property
    def case_numbers(self) -> dict[str, int]:
        return {case_id: case for case, case_id in enumerate(self.case_ids)}

    @cached_property
    def excluded(self) -> set[int]:
        named = self.spec["protocol"].get("exclude", ())
        return {self.case_numbers[each] for each in named if each in self.case_numbers}

    @cached_property
    def held_out(self) -> dict[str, dict[str, str]]:
        """By tag, the values that are held out, each with its reason."""
        protocol = self.spec["protocol"]
        return {"split": protocol["held_out"], "family": protocol["held_out_families"]}

    def sliced_by(self, tag: str) -> Cases:
        """The cases in a tag's slices: the headline's, and those that the tag itself holds out."""
        held_out = self.held_out_by(tag)
        return sorted({*self.headline, *held_out}) if held_out else self.headline

    def held_out_by(self, tag: str) -> list[int]:
        reasons = self.held_out.get(tag)
        if not reasons:
            return []
        cases = [case for case, value in enumerate(self.tags.get(tag, ())) if value in reasons]
        return [case for case in cases if case not in self.excluded]

    @cached_property
    def headline(self) -> Cases:
        apart = {case for tag in self.held_out for case in self.held_out_by(tag)} | self.excluded
        cases = range(len(self.cases))
        return [case for case in cases if case not in apart] if apart else cases

    @cached_property
    def aggregates(self) -> dict[str, "AggregateFormula"]:
        """The figures over many cases that this bundle defines."""
        return {name: self.rules.aggregates[name] for name in self.spec["figures"]}

    @cached_property
    def maxima(self) -> set[str]:
        return {name for formula in self.rules.formulas.values() for name in formula.maxima}

    def sign(self, figure: str) -> int:
        """Turns a change of a metric or an aggregate into a gain."""
        formula = self.aggregates.get(figure) or self.rules.formulas[figure.removeprefix(POOLED)]
        return 1 if formula.higher_is_better else -1

    def score(
        self, metric: str, counts: Mapping[str, Any], classes: Mapping[int, Json] | None = None
    ) -> float | None:
        measured = Measured(counts, classes or {}, self.spec["protocol"])
        return self.rules.formulas[metric].compute(measured)


@dataclass(frozen=True)
class Formula:
    """A metric: the score of one case, or of pooled counts."""

    compute: Callable[[Measured], float | None]
    higher_is_better: bool
    maxima: tuple[str, ...] = ()
    """The counts that pool by their maximum. All others are summed."""


@dataclass(frozen=True)
class Parts:
    """What an aggregate is made of, so that it can be worked out on resampled photos."""

    columns: Sequence[Mapping[int, float]]
    """Quantities by case, each of which is summed over the drawn cases."""
    finish: Callable[[Sequence[float]], float | None]
    """The figure from those sums."""
    by_weights: bool = False
    """For a figure that no sums give. `finish` then gets, instead, how often each case of the
    first column was drawn."""
    finish_all: Callable[[Any], list[float | None]] | None = None
    """The same as `finish`, for a matrix with a row for each resample. It is only quicker."""
    outcomes: Sequence[float] | None = None
    """For a share of successes, 1 or 0 for each item."""


@dataclass(frozen=True)
class AggregateFormula:
    """A figure over many cases, which has no value for a single one."""

    compute: Callable[[Records, Tally, Cases, Container[int]], tuple[float | None, int]]
    """Given the chosen cases, and all the cases that may count: those scored in the stage, or in
    both stages of a comparison. It returns the value and the number of items behind it."""
    higher_is_better: bool
    parts: Callable[[Records, Tally, Cases, Container[int]], Parts] | None = None
    """It takes the same arguments. Without it, a change has no interval."""
    case_metric: str | None = None
    """The metric by which single cases improve or decline, and can lack a value."""
    by_class: Callable[[Records, Tally, Cases], Mapping[int, float]] | None = None


GateRule = Callable[[Records, Json], None]
"""Amends one entry of `gates` in place. The entry's `verdict` then follows from its `checks`."""


@dataclass(frozen=True)
class Rules:
    formulas: Mapping[str, Formula]
    aggregates: Mapping[str, AggregateFormula]
    parity_metrics: tuple[str, ...]
    slice_tags: Callable[[Records], list[str]]
    gate_groups: Callable[[Records, str, Cases], list[tuple[str, list[int]]]]
    """The slices of a gate by a tag."""
    gate_defaults: Json
    """Every key of a gate, with the value that it has where the specification leaves it out."""
    gate_rules: tuple[GateRule, ...]
    sections: tuple[Callable[[Records], Json], ...]
    """Each gives some top-level keys of `aggregate.json`. A later one replaces an earlier's."""
    table_checks: Mapping[str, Callable[[StageEntry], Iterable[str]]] = field(default_factory=dict)
    """By the name of a count, what else is wrong with an entry that has it."""
    case_checks: tuple[Callable[[Records], Iterable[str]], ...] = ()
    """Each says what else is wrong with the cases."""

    # Edited counts can overflow, and the figures that they then give are reported as wrong.
    @np.errstate(all="ignore")
    def aggregate(self, records: Records) -> Json:
        """What `aggregate.json` should hold."""
        document: Json = {}
        for section in self.sections:
            document |= section(records)
        return document
