"""Seeded 95% intervals, which resample groups of cases: photos, sequences or patients.

A resample is a weight for each group: how often it was drawn. Every figure sees the same weights,
so the resampled values of two stages are paired.
"""

import hashlib
import math
from collections.abc import Iterator, Sequence

import numpy as np

from segviewer.metrics.rounding import nine_digits
from segviewer.model.aggregate import Resampler, Sums, Term, Weighted
from segviewer.model.memo import Memo
from segviewer.pixels import Array
from segviewer.support.code_digest import code_digest

RESAMPLES = 2000
SEED = 0
_DRAWS_AT_ONCE = 1 << 20
_WEIGHTED_DRAWS_AT_ONCE = 10_000_000
"""A weighted figure makes many small calls for each block of resamples, so it gets larger ones."""
_FEWEST_RESAMPLES_AT_ONCE = 8
"""All sums are read for each block of resamples, which is slow for a vast corpus."""
_COUNTED_AT_ONCE = 1 << 15
_FEWEST_GROUPS_TO_REMEMBER = 5000

Interval = tuple[float, float] | tuple[None, None]
NO_INTERVAL: Interval = (None, None)


def interval(resampled: Array) -> Interval:
    """The middle 95% of the resampled values that are not NaN."""
    values = np.sort(resampled[~np.isnan(resampled)])
    if not len(values):
        return NO_INTERVAL
    tail = len(values) // 40
    return nine_digits(values[tail]) + 0.0, nine_digits(values[-1 - tail]) + 0.0


def resample(
    resamplers: Sequence[Resampler], groups: Array, drawn: Array, *, memo: Memo | None = None
) -> list[Array]:
    """Each figure's value in every resample; all NaN for one that rests on a single group.

    `groups` numbers the group of every case, and `drawn` marks the cases that take part.
    """
    values = [np.full(RESAMPLES, np.nan) for _ in resamplers]
    group_of = np.zeros(len(groups), np.int64)
    group_of[drawn] = np.unique(groups[drawn], return_inverse=True)[1]
    usable = {at: each for at, each in enumerate(resamplers) if _spans_groups(each, group_of)}
    if not usable:
        return values
    sums = {at: each for at, each in usable.items() if isinstance(each, Sums)}
    weighted = {at: each for at, each in usable.items() if isinstance(each, Weighted)}
    table = _GroupSums([term for each in sums.values() for term in each.terms], group_of)
    if memo and not weighted and table.groups >= _FEWEST_GROUPS_TO_REMEMBER:
        content = memo.remember(table.identity, bytes, lambda: _draw(table, {})[0].tobytes())
        totals = np.frombuffer(content).reshape(RESAMPLES, table.width)
    else:
        totals, weighted_values = _draw(table, weighted)
        for at, resampled in weighted_values.items():
            values[at] = resampled
    for at, summed in sums.items():
        values[at] = summed.formula(totals[:, table.columns(summed.terms)])
    return values


def _draw(table: "_GroupSums", weighted: dict[int, Weighted]) -> tuple[Array, dict[int, Array]]:
    """The table's totals in every resample, and the value of each weighted figure."""
    totals = np.empty((RESAMPLES, table.width))
    values = {at: np.empty(RESAMPLES) for at in weighted}
    widest = max([table.groups, *(len(each.cases) for each in weighted.values())])
    draws = _WEIGHTED_DRAWS_AT_ONCE if weighted else _DRAWS_AT_ONCE
    # Figures of the same cases get the very same weights, and may share their work on them.
    alike: dict[bytes, tuple[Array, list[int]]] = {}
    for at, figure in weighted.items():
        alike.setdefault(figure.cases.tobytes(), (figure.cases, []))[1].append(at)
    at_once = max(_FEWEST_RESAMPLES_AT_ONCE, draws // widest)
    for rows, weights in _weights(table.groups, rows_at_once=at_once):
        totals[rows] = table.totals(weights)
        for cases, positions in alike.values():
            case_weights = _columns(weights, table.group_of[cases])
            for at in positions:
                values[at][rows] = weighted[at].formula(case_weights)
    return totals, values


def _columns(weights: Array, groups: Array) -> Array:
    """Some columns of the weights. Usually all are wanted, and then nothing is copied."""
    wants_all = np.array_equal(groups, np.arange(weights.shape[1]))
    return weights if wants_all else weights.take(groups, axis=1)


def _spans_groups(resampler: Resampler, group_of: Array) -> bool:
    if isinstance(resampler, Weighted):
        parts = [resampler.cases]
    else:
        parts = [term.cases for term in resampler.terms]
    seen: set[int] = set()
    for cases in parts:
        if len(cases):
            seen.update((int(group_of[cases].min()), int(group_of[cases].max())))
        if len(seen) > 1:
            return True
    return False


class _GroupSums:
    """Each term summed within each group. Equal terms, such as numbers of cases, share a column."""

    def __init__(self, terms: Sequence[Term], group_of: Array) -> None:
        self.group_of = group_of
        self.groups = int(group_of.max()) + 1
        self._column_of: dict[int, int] = {}
        distinct: dict[bytes, int] = {}
        # The rows that no term needs are never written, and so take no memory.
        scaled = np.empty((len(set(map(id, terms))), self.groups))
        scale: list[float] = []
        for term in terms:
            if id(term) in self._column_of:
                continue
            sums = np.bincount(group_of[term.cases], term.values, minlength=self.groups)
            floats = sums.astype(np.float64, copy=False)
            column = distinct.setdefault(hashlib.sha256(floats.data).digest(), len(distinct))
            self._column_of[id(term)] = column
            if column == len(scale):
                # Whole numbers below 2**53 add exactly in any order, so every BLAS agrees.
                scale.append(2.0 ** (52 - math.frexp(abs(floats).max() * self.groups)[1]))
                scaled[column] = np.rint(floats * scale[column])
        self.width = len(distinct)
        self._scale, self._scaled = np.array(scale), scaled[: self.width]

    def identity(self) -> object:
        """All that the resampled totals depend on. The code that draws them is part of it."""
        content = hashlib.sha256(self._scaled.data).digest()
        return "resampled totals", code_digest([_draw, _GroupSums]), content, self._scale.tolist()

    def columns(self, terms: Sequence[Term]) -> list[int]:
        return [self._column_of[id(term)] for term in terms]

    def totals(self, weights: Array) -> Array:
        totals: Array = weights @ self._scaled.T / self._scale
        return totals


def _weights(groups: int, *, rows_at_once: int) -> Iterator[tuple[slice, Array]]:
    """Blocks of resamples, with a row for each that says how often every group was drawn."""
    # Only the raw stream is promised to stay the same across NumPy versions.
    generator = np.random.PCG64(SEED)
    # Each block has been used by the time that the next is asked for.
    room = np.empty((min(rows_at_once, RESAMPLES), groups))
    for start in range(0, RESAMPLES, rows_at_once):
        rows = min(rows_at_once, RESAMPLES - start)
        weights = room[:rows]
        together = max(_COUNTED_AT_ONCE // groups, 1)
        for first in range(0, rows, together):
            _count_draws(generator, weights[first : first + together])
        yield slice(start, start + rows), weights


def _count_draws(generator: np.random.PCG64, block: Array) -> None:
    """Fills several short rows at once, or one long row in parts that fit the CPU's cache."""
    rows, groups = block.shape
    # Narrow counts stay in that cache too. A group is drawn about once, so they cannot overflow.
    counts = np.zeros(block.size, np.uint16)
    for drawn in range(0, groups, _COUNTED_AT_ONCE):
        raw: Array = generator.random_raw((rows, min(_COUNTED_AT_ONCE, groups - drawn)))
        raw >>= 32
        raw *= groups
        raw >>= 32
        cells = raw.view(np.int64)
        cells[1:] += np.arange(groups, block.size, groups)[:, None]
        np.add.at(counts, cells.ravel(), np.uint16(1))
    block[:] = counts.reshape(block.shape)
