"""Paired changes between two stages, and their intervals."""

from collections.abc import Sequence

import numpy as np

from segviewer.bundle.columns import Array
from segviewer.bundle.documents import Json
from segviewer.bundle.recount.formulas import column_mean
from segviewer.bundle.recount.resampling import mean_parts, middle_95, resample
from segviewer.bundle.recount.rules import TIE, Cases, CaseValues, Parts, Records, among


def comparisons_section(records: Records) -> Json:
    pairs, cases = records.spec["comparisons"], records.headline
    found = [comparison(records, pair, cases, with_intervals=True) for pair in pairs]
    return {"comparisons": found}


def comparison(
    records: Records, pair: Sequence[str], cases: Cases, *, with_intervals: bool
) -> Json:
    before, after = (records.tallies[stage] for stage in pair)
    paired = among(cases, before.scored & after.scored)
    metrics = [each["id"] for each in records.spec["metrics"]]
    changes = [
        _change(records, metric, before.scores[metric][paired], after.scores[metric][paired])
        for metric in metrics
    ]
    if with_intervals:
        figures = [change_parts(records, pair, paired, metric) for metric in metrics]
        for change, means in zip(changes, resample(records, paired, figures), strict=True):
            change["ci_low"], change["ci_high"] = middle_95(means)
    return {
        "from_stage": pair[0],
        "to_stage": pair[1],
        "cases": len(paired),
        "cases_total": len(cases),
        "changed": len(among(paired, records.changed(pair[0], pair[1]))),
        "changes": changes,
    }


def _change(records: Records, metric: str, old: Array, new: Array) -> Json:
    is_defined = ~(np.isnan(old) | np.isnan(new))
    old, new = old[is_defined], new[is_defined]
    sign, delta = records.sign(metric), column_mean(new - old)
    gains = (new - old) * sign
    return {
        "metric": metric,
        "cases": len(gains),
        "before": column_mean(old),
        "after": column_mean(new),
        "delta": delta,
        "improved": int(np.count_nonzero(gains > TIE)),
        "declined": int(np.count_nonzero(gains < -TIE)),
        "tied": int(np.count_nonzero(abs(gains) <= TIE)),
        "worse": (delta or 0) * sign < -TIE,
        "ci_low": None,
        "ci_high": None,
    }


def change_parts(records: Records, pair: Sequence[str], paired: Array, metric: str) -> Parts:
    """The parts of a metric's mean change."""
    old, new = (records.tallies[stage].scores[metric] for stage in pair)
    deltas = new - old
    is_defined = ~np.isnan(deltas)
    cases = paired if is_defined[paired].all() else among(paired, is_defined)
    return mean_parts(CaseValues(cases, deltas))
