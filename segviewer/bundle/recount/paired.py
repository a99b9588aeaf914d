"""Format 2's comparisons, which add the paired change of every figure that is not a mean."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from segviewer.bundle.columns import Array
from segviewer.bundle.documents import Json
from segviewer.bundle.recount import changes
from segviewer.bundle.recount.aggregates import in_declared_order
from segviewer.bundle.recount.means import pooled, stage_means
from segviewer.bundle.recount.resampling import middle_95, resample
from segviewer.bundle.recount.rules import (
    POOLED,
    TIE,
    Cases,
    CaseValues,
    Parts,
    Records,
    Tally,
    among,
)
from segviewer.bundle.recount.thirds import slice_groups

_NO_PARTS = Parts([], lambda sums: None)
_PRESENCE_COUNTS = (("tp", "fp", "fn"), ("objects_matched", "objects_false", "objects_missed"))
_CASES = ""
"""The name, which no count has, under which a class's cases are counted."""


def stages_section(records: Records) -> Json:
    cases = records.headline
    return {"stages": [_means(records, stage, cases) for stage in records.spec["stages"]]}


def _means(records: Records, stage: str, cases: Cases) -> Json:
    tally, both_empty = records.tallies[stage], 0
    for names in _PRESENCE_COUNTS:
        if names[0] in tally.counts:
            has_anything = np.any([tally.counts[name] != 0 for name in names], axis=0)
            both_empty = len(among(cases, tally.scored & ~has_anything))
    # Parity also has tp, fp and fn, but no figure that an empty pair would flatter.
    if records.spec["task"].endswith("-parity"):
        both_empty = 0
    return stage_means(records, stage, cases) | {"both_empty": both_empty}


def interval_of(
    records: Records, pair: Sequence[str], cases: Cases, figure: str
) -> tuple[float | None, float | None]:
    """The interval of one figure's change."""
    return _Stages.of(records, pair, cases).interval(figure)


def comparisons_section(records: Records) -> Json:
    found = []
    for pair in records.spec["comparisons"]:
        stages = _Stages.of(records, pair, records.headline)
        found.append(stages.comparison())
        stages.add_intervals(found[-1])
    return {"comparisons": found}


def slices_section(records: Records) -> Json:
    spec, found = records.spec, []
    for tag in spec["slice_tags"]:
        within = records.sliced_by(tag)
        for value, cases in slice_groups(records, tag, within):
            found.append(
                {
                    "tag": tag,
                    "value": value,
                    "held_out": records.held_out.get(tag, {}).get(value),
                    "stages": [_means(records, stage, cases) for stage in spec["stages"]],
                    "comparisons": [
                        _Stages.of(records, pair, cases).comparison()
                        for pair in spec["comparisons"]
                    ],
                }
            )
    return {"slices": found}


@dataclass(frozen=True)
class _Stages:
    """Two stages on some cases. `paired` are those of `cases` that both have scored."""

    records: Records
    pair: Sequence[str]
    tallies: list[Tally]
    cases: Cases
    paired: Array

    @classmethod
    def of(cls, records: Records, pair: Sequence[str], cases: Cases) -> "_Stages":
        tallies = [records.tallies[stage] for stage in pair]
        paired = among(cases, tallies[0].scored & tallies[1].scored)
        return cls(records, pair, tallies, cases, paired)

    @cached_property
    def scored(self) -> set[int]:
        """All cases of the bundle that both have scored."""
        return self.tallies[0].scored_cases & self.tallies[1].scored_cases

    @property
    def _pooling(self) -> list[str]:
        return [metric["id"] for metric in self.records.spec["metrics"] if metric["pools"]]

    @property
    def _declared(self) -> list[str]:
        return in_declared_order(self.records)

    def comparison(self) -> Json:
        found = changes.comparison(self.records, self.pair, self.cases, with_intervals=False)
        of_means = {change["metric"]: change for change in found["changes"]}
        rows = [*self._pooled_changes(of_means), *self._declared_changes(of_means)]
        groups = np.count_nonzero(np.bincount(self.records.photos[self.paired]))
        return found | {"aggregates": rows, "groups": int(groups)}

    def _pooled_changes(self, of_means: Mapping[str, Json]) -> Iterator[Json]:
        sides = [pooled(self.records, tally, self._pooling, self.paired) for tally in self.tallies]
        for metric in self._pooling:
            name = POOLED + metric
            change = self._change(name, sides[0][name], sides[1][name], len(self.paired))
            yield change | _outcomes_of(of_means[metric])

    def _declared_changes(self, of_means: Mapping[str, Json]) -> Iterator[Json]:
        for name in self._declared:
            formula = self.records.aggregates[name]
            (before, _), (after, items) = (
                formula.compute(self.records, tally, self.cases, self.scored)
                for tally in self.tallies
            )
            change = self._change(name, before, after, items)
            old, new = (parts.outcomes for parts in self._declared_parts(name))
            if old is not None and new is not None:
                sign = self.records.sign(name)
                gains = [(second - first) * sign for first, second in zip(old, new, strict=True)]
                change["improved"] = sum(gain > 0 for gain in gains)
                change["declined"] = sum(gain < 0 for gain in gains)
                change["tied"] = gains.count(0)
            elif formula.case_metric:
                change |= _outcomes_of(of_means[formula.case_metric])
            yield change

    def _change(self, name: str, before: float | None, after: float | None, items: int) -> Json:
        delta = _difference(before, after)
        return {
            "metric": name,
            "cases": items,
            "before": before,
            "after": after,
            "delta": delta,
            "improved": 0,
            "declined": 0,
            "tied": 0,
            "worse": (delta or 0) * self.records.sign(name) < -TIE,
            "ci_low": None,
            "ci_high": None,
        }

    def add_intervals(self, comparison: Json) -> None:
        figures = [self._mean_parts(change["metric"]) for change in comparison["changes"]]
        for sides in zip(*map(self._pooled_parts, self.tallies), strict=True):
            figures += sides
        for name in self._declared:
            figures += self._declared_parts(name)
        resampled = iter(resample(self.records, self.paired, figures))
        for change in comparison["changes"]:
            change["ci_low"], change["ci_high"] = middle_95(next(resampled))
        for change in comparison["aggregates"]:
            deltas = list(map(_difference, next(resampled), next(resampled)))
            change["ci_low"], change["ci_high"] = middle_95(deltas)

    def interval(self, figure: str) -> tuple[float | None, float | None]:
        if figure in self.records.aggregates:
            sides = self._declared_parts(figure)
        elif figure.startswith(POOLED):
            at = self._pooling.index(figure.removeprefix(POOLED))
            sides = [self._pooled_parts(tally)[at] for tally in self.tallies]
        else:
            return middle_95(*resample(self.records, self.paired, [self._mean_parts(figure)]))
        return middle_95(list(map(_difference, *resample(self.records, self.paired, sides))))

    def _mean_parts(self, metric: str) -> Parts:
        return changes.change_parts(self.records, self.pair, self.paired, metric)

    def _declared_parts(self, name: str) -> list[Parts]:
        parts = self.records.aggregates[name].parts
        if parts is None:
            return [_NO_PARTS, _NO_PARTS]
        return [parts(self.records, tally, self.cases, self.scored) for tally in self.tallies]

    def _pooled_parts(self, tally: Tally) -> list[Parts]:
        """One column for each count of the whole picture, and for each count of each class."""
        if not self._pooling:
            return []
        whole: dict[str, Mapping[int, float]] = {
            name: CaseValues(self.paired, column) for name, column in tally.counts.items()
        }
        by_class: dict[int, dict[str, dict[int, float]]] = {}
        for case in self.paired.tolist() if tally.classes else ():
            for label, counts in tally.classes.get(case, {}).items():
                of_class = by_class.setdefault(label, {})
                for name, value in {**counts, _CASES: 1}.items():
                    of_class.setdefault(name, {})[case] = value
        columns = list(whole.values())
        columns += [column for each in by_class.values() for column in each.values()]
        class_names = {label: list(each) for label, each in by_class.items()}
        return [
            Parts(columns, partial(self._pooled_score, metric, list(whole), class_names))
            for metric in self._pooling
        ]

    def _pooled_score(
        self,
        metric: str,
        names: list[str],
        class_names: Mapping[int, list[str]],
        sums: Sequence[float],
    ) -> float | None:
        """A maximum cannot be resampled, and a class counts only if a case with it was drawn."""
        remaining = iter(sums)
        counts, classes = self._counts(names, remaining), {}
        for label, of_class in class_names.items():
            row = self._counts(of_class, remaining)
            if row[_CASES]:
                classes[label] = row
        return self.records.score(metric, counts, classes)

    def _counts(self, names: list[str], sums: Iterator[float]) -> Json:
        """Takes one sum for each name."""
        counts = dict(zip(names, sums, strict=False))
        for name in self.records.maxima:
            if name in counts:
                counts[name] = math.nan
        return counts


def _outcomes_of(change: Json) -> Json:
    return {key: change[key] for key in ("improved", "declined", "tied")}


def _difference(before: float | None, after: float | None) -> float | None:
    return None if before is None or after is None else after - before
