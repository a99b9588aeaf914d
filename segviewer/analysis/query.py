"""Filters and orders cases, fast enough to do on every key press."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec.structs import asdict, replace

from segviewer.model.case_table import CaseTable
from segviewer.model.config import REFERENCE
from segviewer.model.metric import TIE
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.model.text import NO_TAG
from segviewer.pixels import Array

Column = Literal["raw", "test", "change"]
Outcome = Literal["improved", "declined", "tied", "changed", "unchanged", "unscored"]
SortKey = Literal["case", "raw", "test", "change", "verdict", "disagreement", "attribute"]
_Condition = tuple[str, dict[str, object]]
"""A condition in words, and the fields of a query that would remove it."""


class Range(msgspec.Struct, frozen=True):
    """Limits on a metric's score in one stage, or on its change."""

    metric: str
    column: Column
    low: float | None = None
    high: float | None = None

    def describe(self, pair: Pair = ("raw", "test")) -> str:
        column = {"raw": pair[0], "test": pair[1]}.get(self.column, self.column)
        low = "" if self.low is None else f"{self.low:.4g} ≤ "
        high = "" if self.high is None else f" ≤ {self.high:.4g}"
        return f"{low}{self.metric} {column}{high}"


class Query(msgspec.Struct, frozen=True, omit_defaults=True):
    """A filter on cases. A case must meet every condition that is set."""

    search: str = ""
    tags: dict[str, tuple[str, ...]] = {}
    outcome: tuple[str, Outcome] | None = None
    """A metric, and what happened to it."""
    ranges: tuple[Range, ...] = ()
    review: str | tuple[str, ...] | None = None
    """One or several of: a verdict, unreviewed, reviewed, stale, pinned and worse_before."""
    problems: bool = False
    headline_only: bool = False
    class_id: int | None = None
    confusion: tuple[str, int, int] | None = None
    """A stage, a reference class, and the class predicted for it."""
    case_ids: tuple[str, ...] | None = None
    chosen_as: str = ""
    """What the cases in `case_ids` have in common."""
    reasons: tuple[str, ...] = ()
    """Reason tags, of which a case needs any one."""
    unless: tuple["Query", ...] = ()
    """The negated conditions: a case that matches any of them is left out."""

    @property
    def review_states(self) -> tuple[str, ...]:
        return (self.review,) if isinstance(self.review, str) else self.review or ()

    @property
    def uses_reviews(self) -> bool:
        """Whether a new verdict or reason can change which cases match."""
        return bool(self.review or self.reasons) or any(each.uses_reviews for each in self.unless)

    @property
    def uses_scores(self) -> bool:
        by_class = self.class_id is not None or self.confusion
        return bool(self.outcome or self.ranges or self.problems or self.headline_only or by_class)

    def conditions(
        self, class_name: Callable[[int], str] = "class {}".format, pair: Pair = ("raw", "test")
    ) -> list[tuple[str, "Query"]]:
        """Each condition in words, with the query that is left without it."""
        found = self._conditions(class_name, pair)
        return [(words, replace(self, **cleared)) for words, cleared in found]

    def negated(self, number: int) -> "Query":
        """The same query, with the condition at this place in `conditions` turned round."""
        _, cleared = self._conditions(str, ("raw", "test"))[number]
        rest = replace(self, **cleared)
        if "unless" in cleared:
            return rest._with(next(each for each in self.unless if each not in rest.unless))
        alone = Query(**{name: _removed(getattr(self, name), cleared[name]) for name in cleared})
        return rest if alone in rest.unless else replace(rest, unless=(*rest.unless, alone))

    def _with(self, other: "Query") -> "Query":
        """Where both have a condition on the same thing, that of `other` is kept."""
        blank = asdict(Query())
        changes = {name: value for name, value in asdict(other).items() if value != blank[name]}
        changes["tags"] = self.tags | other.tags
        changes["ranges"] = tuple(dict.fromkeys(self.ranges + other.ranges))
        return replace(self, **changes)

    def _conditions(self, class_name: Callable[[int], str], pair: Pair) -> list[_Condition]:
        found = [
            *self._tag_conditions(),
            *self._score_conditions(pair),
            *self._review_conditions(),
            *self._other_conditions(class_name),
        ]
        for negated in self.unless:
            words = " and ".join(words for words, _ in negated._conditions(class_name, pair))
            others = tuple(other for other in self.unless if other != negated)
            found.append((f"not ({words})", {"unless": others}))
        return found

    def _tag_conditions(self) -> Iterator[_Condition]:
        if self.search:
            yield f"search “{self.search}”", {"search": ""}
        for tag, values in self.tags.items():
            others = {name: kept for name, kept in self.tags.items() if name != tag}
            shown = " or ".join(value or NO_TAG for value in values)
            yield f"{tag} = {shown}", {"tags": others}

    def _score_conditions(self, pair: Pair) -> Iterator[_Condition]:
        if self.outcome:
            metric, outcome = self.outcome
            by_metric = outcome in ("improved", "declined", "tied")
            yield f"{metric} {outcome}" if by_metric else outcome, {"outcome": None}
        for limits in self.ranges:
            others = tuple(other for other in self.ranges if other != limits)
            yield limits.describe(pair), {"ranges": others}

    def _review_conditions(self) -> Iterator[_Condition]:
        if self.review:
            yield f"review: {' or '.join(self.review_states).replace('_', ' ')}", {"review": None}
        if self.reasons:
            yield f"reason: {' or '.join(self.reasons)}", {"reasons": ()}

    def _other_conditions(self, class_name: Callable[[int], str]) -> Iterator[_Condition]:
        if self.problems:
            yield "has problems", {"problems": False}
        if self.headline_only:
            yield "in the headline", {"headline_only": False}
        if self.class_id is not None:
            yield f"holds {class_name(self.class_id)}", {"class_id": None}
        if self.confusion:
            stage, expected, predicted = self.confusion
            words = f"{class_name(expected)} read as {class_name(predicted)} by {stage}"
            yield words, {"confusion": None}
        if self.case_ids is not None:
            words = self.chosen_as or f"{len(self.case_ids)} chosen"
            yield words, {"case_ids": None, "chosen_as": ""}

    def describe(self) -> str:
        return "; ".join(words for words, _ in self.conditions())


def _removed(value: Any, rest: Any) -> Any:
    """The part of a field's value that is not in `rest`."""
    if isinstance(value, dict):
        return {key: item for key, item in value.items() if key not in rest}
    if isinstance(value, tuple) and rest:
        return tuple(item for item in value if item not in rest)
    return value


def comparable(results: Results, stages: Sequence[str]) -> Array:
    """Marks the cases that every stage has scored or, with no reference, that every stage has."""
    if REFERENCE in results.layers:
        marks = [results.stages[stage].scored for stage in stages]
    else:
        marks = [results.layers[stage].present for stage in stages]
    marked: Array = np.logical_and.reduce(marks)
    return marked


def reason_state(reason: str) -> str:
    """The key under which review states list the cases that have a reason tag."""
    return f"reason:{reason}"


class CaseIndex:
    """What filtering needs, prepared once for a corpus. It works before scores arrive."""

    def __init__(self, case_ids: Sequence[str], tags: CaseTable, results: Results | None) -> None:
        self.case_ids = case_ids
        self.results = results
        if results and results.case_ids is case_ids:
            self.index_of = results.index_of
        else:
            self.index_of = {case_id: index for index, case_id in enumerate(case_ids)}
        self.tags = tags
        self._texts: list[str] | None = None
        self._with_problems = self.marked({p.case_id for p in results.problems} if results else ())

    def prepare_search(self) -> list[str]:
        if self._texts is None:
            rows = zip(self.case_ids, *self.tags.values(), strict=True)
            self._texts = ["\n".join(row).casefold() for row in rows]
        return self._texts

    def values(self, pair: Pair, metric_id: str, column: Column, class_id: int | None) -> Array:
        """With a class, the figures of that class where the metric has them."""
        results = self.results
        if results is None or not all(stage in results.stages for stage in pair):
            return np.full(len(self.case_ids), np.nan)
        of_class = results.class_metric(metric_id) if class_id is not None else None
        if of_class and class_id is not None:
            before, after = (results.class_column(stage, of_class.id, class_id) for stage in pair)
        else:
            before, after = (results.column(stage, metric_id) for stage in pair)
        if column == "change":
            return after - before
        return before if column == "raw" else after

    def matching(
        self,
        query: Query,
        pair: Pair,
        review_states: Mapping[str, set[str]],
        class_id: int | None = None,
        review_texts: Mapping[str, str] | None = None,
    ) -> Array:
        """`review_states` lists the cases with each verdict and reason, and the stale and pinned.

        `review_texts` has each case's reasons and notes in folded case, which are searched too.
        With `class_id`, conditions on scores apply to that class's scores.
        """
        chosen = np.ones(len(self.case_ids), np.bool_)
        for word in query.search.casefold().split():
            in_tags = np.array([word in text for text in self.prepare_search()], np.bool_)
            noted = [case_id for case_id, text in (review_texts or {}).items() if word in text]
            chosen &= in_tags | self.marked(noted)
        for tag, wanted in query.tags.items():
            chosen &= tag in self.tags and self.tags[tag].matching(wanted)
        for states in (query.review_states, tuple(map(reason_state, query.reasons))):
            if states:
                chosen &= self._in_any_state(states, review_states)
        if query.case_ids is not None:
            chosen &= self.marked(query.case_ids)
        if self.results:
            chosen &= self._by_scores(query, pair, self.results, class_id)
        for negated in query.unless:
            # Until scores arrive a condition on them keeps every case, and so must its opposite.
            if self.results or not negated.uses_scores:
                chosen &= ~self.matching(negated, pair, review_states, class_id, review_texts)
        return chosen

    def _in_any_state(self, states: Sequence[str], review_states: Mapping[str, set[str]]) -> Array:
        found = np.zeros(len(self.case_ids), np.bool_)
        for state in states:
            if state == "unreviewed":
                found |= ~self.marked(review_states.get("reviewed", ()))
            else:
                found |= self.marked(review_states.get(state, ()))
        return found

    def _by_scores(self, query: Query, pair: Pair, results: Results, class_id: int | None) -> Array:
        chosen = self._with_problems.copy() if query.problems else np.ones(len(results), np.bool_)
        if query.headline_only:
            chosen &= results.headline
        if not all(stage in results.stages for stage in pair):
            return chosen
        known = [metric.id for metric in results.metrics]
        for each in (each for each in query.ranges if each.metric in known):
            values = self.values(pair, each.metric, each.column, class_id)
            chosen &= values >= (-np.inf if each.low is None else each.low)
            chosen &= values <= (np.inf if each.high is None else each.high)
        if query.outcome and query.outcome[0] in ("", *known):
            chosen &= self._with_outcome(results, pair, *query.outcome, class_id)
        if query.class_id is not None:
            stages = [results.stages[stage] for stage in pair]
            holders = [each.class_case[each.class_id == query.class_id] for each in stages]
            chosen &= np.isin(np.arange(len(results)), np.concatenate(holders))
        if query.confusion and query.confusion[0] in results.stages:
            cells = results.stages[query.confusion[0]].confusion
            confused = cells[(cells[:, 1:3] == query.confusion[1:]).all(axis=1), 0]
            chosen &= np.isin(np.arange(len(results)), confused)
        return chosen

    def _with_outcome(
        self, results: Results, pair: Pair, metric_id: str, outcome: Outcome, class_id: int | None
    ) -> Array:
        if outcome in ("improved", "declined", "tied"):
            gain = self.values(pair, metric_id, "change", class_id) * results.metric(metric_id).sign
            tied = abs(gain) <= TIE
            return {"improved": gain > TIE, "declined": gain < -TIE, "tied": tied}[outcome]
        scored = comparable(results, pair)
        if outcome == "unscored":
            return ~scored
        matching: Array = scored & (results.changed(*pair) == (outcome == "changed"))
        return matching

    def marked(self, case_ids: Collection[str]) -> Array:
        marked = np.zeros(len(self.case_ids), np.bool_)
        marked[[self.index_of[each] for each in case_ids if each in self.index_of]] = True
        return marked


def ordered(chosen: Array, values: Array, *, reverse: bool = False) -> Array:
    """The chosen cases by rising value; those with none come last either way."""
    indices = np.flatnonzero(chosen)
    keys = -values[indices] if reverse else values[indices]
    if (keys[1:] >= keys[:-1]).all():
        return indices
    # Two plain sorts are quicker than one stable sort. The second orders the ties.
    order = np.argsort(keys)
    rising = keys[order]
    is_new = (rising[1:] != rising[:-1]) & ~np.isnan(rising[:-1])
    ranks = np.append(0, np.cumsum(is_new))
    # One number holds a value's rank in its upper 32 bits, and its position in the lower.
    positions: Array = np.sort(ranks << 32 | order) & 0xFFFFFFFF
    return indices[positions]
