"""The cases that are listed, in their order."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from segviewer.analysis.query import CaseIndex, ordered
from segviewer.gui.state.persistence import ViewState
from segviewer.gui.state.reviews import ReviewState
from segviewer.model.metric import Metric
from segviewer.model.review import VERDICTS
from segviewer.pixels import Array


@dataclass(frozen=True)
class ListedGroup:
    """A group of a folded list. While it is closed, its first case stands for it."""

    name: str
    cases: Array
    is_open: bool


class CaseQueue:
    """The result of the filter and the sort order, or an audit's sample. It never changes.

    A *row* is a position in this list; an *index* is a position in the corpus.
    """

    def __init__(
        self,
        index: CaseIndex | None = None,
        order: Array | None = None,
        groups: Mapping[int, ListedGroup] | None = None,
    ) -> None:
        self._index = index
        self.order: Array = np.empty(0, np.int64) if order is None else order
        """The index of each row."""
        self.groups = groups or {}
        """In a folded list, the group that starts at each row."""

    @classmethod
    def of(
        cls,
        index: CaseIndex,
        state: ViewState,
        metric: Metric,
        reviews: ReviewState,
        disagreement: Array | None,
    ) -> "CaseQueue":
        if state.audit:
            known = [case_id for case_id in state.audit.case_ids if case_id in index.index_of]
            return cls(index, np.array([index.index_of[case_id] for case_id in known], np.int64))
        chosen = index.matching(
            state.query, state.stages, reviews.states, state.class_id, reviews.texts
        )
        values = _sort_values(index, state, metric, reviews, disagreement)
        order = ordered(chosen, values, reverse=state.reverse)
        if state.is_folded and index.tags.group and len(order):
            return cls(index, *_folded(index, state, order, values))
        return cls(index, order)

    @property
    def matching(self) -> Array:
        """The indices of all cases that the filter keeps, even those in closed groups."""
        if self.groups:
            return np.concatenate([group.cases for group in self.groups.values()])
        return self.order

    def __len__(self) -> int:
        return len(self.order)

    def case_at(self, row: int) -> str:
        assert self._index
        return self._index.case_ids[int(self.order[row])]

    def row_of(self, case_id: str | None) -> int | None:
        """The case's row or that of its closed group; None if it is not listed."""
        if self._index is None:
            return None
        index = self._index.index_of.get(case_id or "", -1)
        rows = np.flatnonzero(self.order == index)
        if len(rows):
            return int(rows[0])
        return next((row for row, group in self.groups.items() if index in group.cases), None)


def mean_of_defined(values: Array) -> float:
    """NaN if no value is a number."""
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else np.nan


def _folded(
    index: CaseIndex, state: ViewState, order: Array, values: Array
) -> tuple[Array, dict[int, ListedGroup]]:
    """Groups are sorted by the mean of their cases' values."""
    column = index.tags[index.tags.group or ""].categories
    by_group = order[np.argsort(column.codes[order], kind="stable")]
    members = np.split(by_group, np.flatnonzero(np.diff(column.codes[by_group])) + 1)
    means = np.array([mean_of_defined(values[cases]) for cases in members])
    rows: list[int] = []
    groups = {}
    for at in ordered(np.ones(len(means), np.bool_), means, reverse=state.reverse).tolist():
        cases = members[at]
        name = column.text(int(cases[0]))
        groups[len(rows)] = ListedGroup(name, cases, is_open=name in state.open_groups)
        rows += cases.tolist() if name in state.open_groups else cases[:1].tolist()
    return np.array(rows, np.int64), groups


def extra_values(index: CaseIndex, state: ViewState, disagreement: Array | None) -> Array | None:
    """The values by which the list is sorted, if they are not scores."""
    if state.sort == "disagreement":
        values = disagreement
    elif state.sort == "attribute":
        column = index.tags.get(state.sort_attribute)
        values = None if column is None else column.numbers
    else:
        return None
    return np.full(len(index.case_ids), np.nan) if values is None else values


def _sort_values(
    index: CaseIndex,
    state: ViewState,
    metric: Metric,
    reviews: ReviewState,
    disagreement: Array | None,
) -> Array:
    cases = len(index.case_ids)
    extra = extra_values(index, state, disagreement)
    if extra is not None:
        return -extra if state.sort == "disagreement" else extra
    if state.sort == "verdict":
        ranks = np.full(cases, np.nan)
        for rank, name in enumerate(("stale", *VERDICTS)):
            ranks[index.marked(reviews.states.get(name, ()))] = rank
        return ranks
    if state.sort in ("raw", "test", "change"):
        column = state.sort if state.is_paired else "test"
        return index.values(state.stages, metric.id, column, state.class_id) * metric.sign
    return np.arange(cases, dtype=np.float64)
