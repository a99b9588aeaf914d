"""Searches for the slices in which a change is unusual, without fooling the user.

Every candidate is fixed first. Each is then judged against the best score that any candidate gets
when the changes are shuffled among photos (Westfall and Young's maximum statistic).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import msgspec
import numpy as np

from segviewer.analysis.changes import deltas
from segviewer.analysis.estimates import scored_in_all
from segviewer.analysis.means import mean
from segviewer.analysis.slices import grouping_tags
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.pixels import Array

SHUFFLES = 9999
SIGNIFICANCE = 0.05
FEWEST_GROUPS = 10
"""On each side of a slice."""
_SEED = 0
_MOST_GROUPS_SHUFFLED = 1000
_CELLS_AT_ONCE = 1 << 22
_CELLS_IN_CACHE = 1 << 16
_FEWEST_VARIED_GROUPS = 30
"""With fewer unusual changes expected in a slice, the normal approximation would flatter it."""


class SliceFinding(msgspec.Struct, frozen=True):
    """A slice, or with no `value` a trend, whose change differs from the rest beyond chance.

    For a trend, `slice` is the third that fares worst, which the last three fields describe.
    """

    attribute: str
    value: str | None
    metric: str
    p_adjusted: float
    correlation: float
    slice: str
    cases: int
    delta_inside: float | None
    delta_outside: float | None


@dataclass(frozen=True)
class Search:
    """The findings that passed the guard, strongest first."""

    findings: list[SliceFinding]
    candidates: int
    metrics: int
    groups: int


@dataclass(frozen=True)
class _Candidate:
    attribute: str
    value: str | None
    by_group: Array


def ranks(values: Array) -> Array:
    """Ties share their mean rank, and a missing value gets the mean of all ranks."""
    known = ~np.isnan(values)
    _, positions, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    ranked = np.full(len(values), (np.count_nonzero(known) + 1) / 2)
    ranked[known] = (counts.cumsum() - (counts - 1) / 2)[positions]
    return ranked


def _group_means(values: Array, groups: Array, number: int) -> Array:
    known = ~np.isnan(values)
    sizes = np.bincount(groups[known], minlength=number)
    means: Array = np.bincount(groups[known], values[known], number) / np.where(
        sizes, sizes, np.nan
    )
    return means


def _candidates(results: Results, cases: Array, groups: Array, number: int) -> Iterator[_Candidate]:
    sizes = np.bincount(groups, minlength=number)
    for tag in grouping_tags(results):
        column, slices = results.tags[tag], results.tags.slices(tag)
        if column.numbers is not None and tag != results.tags.group:
            by_group = _group_means(column.numbers[cases], groups, number)
            values, counts = np.unique(by_group[~np.isnan(by_group)], return_counts=True)
            if len(values) > 2 and counts.sum() - counts.max() >= FEWEST_GROUPS:
                yield _Candidate(tag, None, ranks(by_group).astype(np.float32))
        codes = slices.codes[cases]
        common = np.bincount(codes, minlength=len(slices.names)) >= FEWEST_GROUPS
        # Of two values, each is just the other's rest.
        for code in slices.order[:1] if len(slices.names) == 2 else slices.order:
            if common[code] and slices.names[code]:
                shares = np.bincount(groups[codes == code], minlength=number) / sizes
                if FEWEST_GROUPS <= np.count_nonzero(shares > 0.5) <= number - FEWEST_GROUPS:
                    yield _Candidate(tag, slices.names[code], shares.astype(np.float32))


def _standardized(rows: Sequence[Array]) -> Array:
    """Rows whose dot products are correlations."""
    matrix = np.array(rows, np.float64)
    matrix -= matrix.mean(axis=1, keepdims=True)
    matrix /= np.sqrt(np.einsum("ij,ij->i", matrix, matrix))[:, None]
    return matrix


def adjusted_p_values(candidates: Sequence[Array], changes: Sequence[Array]) -> tuple[Array, Array]:
    """The correlation and its adjusted p, by candidate (rows) and by change (columns)."""
    x, y = _standardized(candidates), _standardized(changes)
    correlations = x @ y.T
    scores = np.abs(correlations)
    if x.shape[1] <= _MOST_GROUPS_SHUFFLED:
        maxima = _shuffled_maxima(x, y)
    else:
        maxima, scores = _normal_maxima(x, y), _discounted(scores, correlations, candidates, y)
    reached = SHUFFLES - np.searchsorted(np.sort(maxima), scores - 1e-12)
    return correlations, (1 + reached) / (SHUFFLES + 1)


def _shuffled_maxima(x: Array, y: Array) -> Array:
    generator, groups = np.random.default_rng(_SEED), x.shape[1]
    step = max(_CELLS_IN_CACHE // (len(y) * max(groups, len(x))), 8)
    maxima = []
    for start in range(0, SHUFFLES, step):
        orders = np.tile(np.arange(groups), (min(step, SHUFFLES - start), 1))
        shuffled = y[:, generator.permuted(orders, axis=1)].reshape(-1, groups)
        maxima.append(np.abs(shuffled @ x.T).reshape(len(y), len(orders), -1).max(axis=(0, 2)))
    return np.concatenate(maxima)


def _normal_maxima(x: Array, y: Array) -> Array:
    """With many groups, the shuffled correlations are jointly normal with a known covariance."""

    def root(rows: Array) -> Array:
        values, vectors = np.linalg.eigh(rows @ rows.T)
        factor: Array = vectors * np.sqrt(np.maximum(values, 0))
        return factor

    generator, left, right = np.random.default_rng(_SEED), root(x), root(y)
    step = max(_CELLS_AT_ONCE // (len(x) * len(y)), 1)
    maxima = []
    for start in range(0, SHUFFLES, step):
        noise = generator.standard_normal((min(step, SHUFFLES - start), len(y), len(x)))
        mixed = (right @ noise).reshape(-1, len(x)) @ left.T
        maxima.append(np.abs(mixed).reshape(len(noise), -1).max(axis=1))
    found: Array = np.concatenate(maxima) / np.sqrt(x.shape[1] - 1)
    return found


def _discounted(scores: Array, correlations: Array, candidates: Sequence[Array], y: Array) -> Array:
    """Lowers the scores of small slices to what Chernoff's bound on their chance allows."""
    groups, scores = y.shape[1], scores.copy()
    scale = np.sqrt(groups - 1)
    distributions = [np.unique(np.round(row * scale, 2), return_counts=True) for row in y]
    for row, column in np.argwhere(scores * scale > 2).tolist():
        shares = candidates[row]
        if shares.max() > 1:
            continue
        inside = float(shares.sum())
        size = min(inside, groups - inside)
        values, counts = distributions[column]
        if size * (1 - counts.max() / groups) >= _FEWEST_VARIED_GROUPS:
            continue
        side = 1 if size == inside else -1
        total = side * correlations[row, column] * scale * np.sqrt(size * (1 - size / groups))
        tilts = np.sign(total) * np.geomspace(0.01, 20, 80)[:, None] / np.abs(values).max() ** 0.5
        exponents = tilts * values + np.log(counts / groups)
        logs = size * np.logaddexp.reduce(exponents, axis=1) - tilts[:, 0] * total
        chance = min(max(float(np.exp(logs.min())), 1e-300), 0.5)
        scores[row, column] = min(scores[row, column], -NormalDist().inv_cdf(chance) / scale)
    return scores


def search_slices(results: Results, pair: Pair) -> Search:
    """Tries every tag and attribute of `results` against every metric, on the headline's cases."""
    paired = results.headline & scored_in_all(results, pair)
    cases = np.flatnonzero(paired)
    distinct, groups = np.unique(results.groups[cases], return_inverse=True)
    changes = {}
    for metric in results.metrics if len(cases) else ():
        by_group = _group_means(deltas(results, pair, metric.id)[cases], groups, len(distinct))
        if np.ptp(ranked := ranks(np.round(by_group, 12))):
            changes[metric.id] = ranked
    candidates = list(_candidates(results, cases, groups, len(distinct))) if changes else []
    findings = []
    if candidates:
        correlations, p_values = adjusted_p_values(
            [c.by_group for c in candidates], [*changes.values()]
        )
        for row, column in np.argwhere(p_values <= SIGNIFICANCE).tolist():
            strength = float(p_values[row, column]), float(correlations[row, column])
            findings.append(
                _finding(results, pair, paired, candidates[row], list(changes)[column], *strength)
            )
    findings.sort(key=lambda each: (each.p_adjusted, -abs(each.correlation)))
    return Search(findings, len(candidates), len(changes), len(distinct))


def _finding(
    results: Results,
    pair: Pair,
    paired: Array,
    candidate: _Candidate,
    metric_id: str,
    p_adjusted: float,
    correlation: float,
) -> SliceFinding:
    slices, name = results.tags.slices(candidate.attribute), candidate.value
    if name is None:
        numbers = results.tags[candidate.attribute].numbers
        assert numbers is not None
        is_rising = correlation * results.metric(metric_id).sign > 0
        worst = (np.nanargmin if is_rising else np.nanargmax)(np.where(paired, numbers, np.nan))
        name = slices.text(int(worst))
    inside, changes = slices.among([name]) & paired, deltas(results, pair, metric_id)
    return SliceFinding(
        attribute=candidate.attribute,
        value=candidate.value,
        metric=metric_id,
        p_adjusted=p_adjusted,
        correlation=correlation,
        slice=name,
        cases=int(np.count_nonzero(inside)),
        delta_inside=mean(changes[inside]),
        delta_outside=mean(changes[paired & ~inside]),
    )
