"""The cases that are listed, in their order."""

from collections.abc import Mapping

import numpy as np

from segviewer.analysis.query import CaseIndex, ordered
from segviewer.gui.state.persistence import ViewState
from segviewer.model.metric import Metric
from segviewer.model.review import VERDICTS
from segviewer.pixels import Array

ReviewStates = Mapping[str, set[str]]


class CaseQueue:
    """The result of the filter and the sort order, or an audit's sample. It never changes.

    A *row* is a position in this list; an *index* is a position in the corpus.
    """

    def __init__(self, index: CaseIndex | None = None, order: Array | None = None) -> None:
        self._index = index
        self.order: Array = np.empty(0, np.int64) if order is None else order
        """The index of each row."""

    @classmethod
    def of(
        cls, index: CaseIndex, state: ViewState, metric: Metric, reviews: ReviewStates
    ) -> "CaseQueue":
        if state.audit:
            known = [case_id for case_id in state.audit.case_ids if case_id in index.index_of]
            return cls(index, np.array([index.index_of[case_id] for case_id in known], np.int64))
        chosen = index.matching(state.query, state.stages, reviews, state.class_id)
        values = _sort_values(index, state, metric, reviews)
        return cls(index, ordered(chosen, values, reverse=state.reverse))

    def __len__(self) -> int:
        return len(self.order)

    def case_at(self, row: int) -> str:
        assert self._index
        return self._index.case_ids[int(self.order[row])]

    def row_of(self, case_id: str | None) -> int | None:
        """The case's row, or None if it is not listed."""
        if self._index is None:
            return None
        rows = np.flatnonzero(self.order == self._index.index_of.get(case_id or "", -1))
        return int(rows[0]) if len(rows) else None


def _sort_values(
    index: CaseIndex, state: ViewState, metric: Metric, reviews: ReviewStates
) -> Array:
    cases = len(index.case_ids)
    if state.sort == "case":
        return np.arange(cases, dtype=np.float64)
    if state.sort == "verdict":
        ranks = np.full(cases, np.nan)
        for rank, name in enumerate(("stale", *VERDICTS)):
            ranks[index.marked(reviews.get(name, ()))] = rank
        return ranks
    column = state.sort if state.is_paired else "test"
    return index.values(state.stages, metric.id, column, state.class_id) * metric.sign
