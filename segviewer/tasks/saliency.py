"""The measures of salient-object detection and background removal, for soft maps."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter

import numpy as np

from segviewer.metrics.rounding import nine_digits
from segviewer.metrics.saliency import THRESHOLDS, SaliencyPair, f_curves
from segviewer.model.aggregate import Aggregate, Estimate, Family, Sample, Term
from segviewer.model.counter import Counter, Measurement, Table, floats, integers
from segviewer.model.metric import Metric, count_as_score
from segviewer.pixels import Array
from segviewer.tasks.scorer import CaseLayers

_PREPARED = "; the reference is cut above 128, and the prediction stretched to its own range"
_LEVELS = Table("levels", integers("level", "outside", "inside"))


def _pair(layers: CaseLayers) -> SaliencyPair:
    if "saliency" not in layers.shared:
        layers.shared["saliency"] = SaliencyPair(layers.prediction, layers.reference)
    pair: SaliencyPair = layers.shared["saliency"]
    return pair


def _count(name: str, measure: Callable[[SaliencyPair], float], layers: CaseLayers) -> Measurement:
    return Measurement({name: nine_digits(max(measure(_pair(layers)), 0.0))})


def _metric(name: str, label: str, definition: str, measure: str, *, higher: bool = True) -> Metric:
    count = partial(_count, name, attrgetter(measure))
    return Metric(
        id=name,
        label=label,
        short=label.removesuffix("-measure"),
        definition=definition + _PREPARED,
        higher_is_better=higher,
        counters=(Counter(id=f"saliency_{measure}", count=count, counts=floats(name)),),
        formula=count_as_score(name),
    )


SALIENCY_METRICS = (
    _metric("sod_mae", "Saliency MAE", "Mean absolute error", "mae", higher=False),
    _metric("s_measure", "S-measure", "Structure measure (Fan et al. 2017)", "s_measure"),
    _metric(
        "e_measure",
        "E-measure",
        "Enhanced alignment (Fan et al. 2018), averaged over 256 thresholds",
        "e_measure",
    ),
    _metric("weighted_f", "Weighted F", "Weighted F-measure (Margolin et al. 2014)", "weighted_f"),
)


def _count_levels(layers: CaseLayers) -> Measurement:
    counts = _pair(layers).level_counts
    levels = np.flatnonzero(counts.any(axis=0))
    rows = zip(levels.tolist(), *counts[:, levels].tolist(), strict=True)
    return Measurement({}, tables={_LEVELS.name: tuple(rows)})


def _max_f(sample: Sample) -> Estimate:
    def formula(totals: Array) -> Array:
        best: Array = totals[:, 1:].max(axis=1) / totals[:, 0]
        return best

    cases = sample.cases
    if not len(cases):
        return Estimate(None, covered=0)
    table = sample.scores.tables[_LEVELS.name]
    rows = sample.mask[table.case]
    counts = np.zeros((len(cases), 2, THRESHOLDS), np.int64)
    positions, levels = np.searchsorted(cases, table.case[rows]), table.columns["level"][rows]
    counts[positions, 0, levels] = table.columns["outside"][rows]
    counts[positions, 1, levels] = table.columns["inside"][rows]
    terms = [Term(cases, np.ones(len(cases))), *(Term(cases, f) for f in f_curves(counts).T)]
    return Estimate.of_sums(terms, formula, covered=len(cases))


MAX_F = Aggregate(
    id="max_f",
    label="Max F",
    definition="The highest, over 256 thresholds, of the mean F-measure with β² = 0.3" + _PREPARED,
    estimate=_max_f,
    family=Family(title="Saliency"),
    counters=(Counter(id="saliency_levels", count=_count_levels, tables=(_LEVELS,)),),
    is_in_answer=True,
)
