"""Paired changes between two stages, and their intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from segviewer.bundle.documents import Json
from segviewer.bundle.recount.formulas import average
from segviewer.bundle.recount.rules import TIE, Cases, Records

Interval = tuple[float | None, float | None]


def comparisons_section(records: Records) -> Json:
    pairs, cases = records.spec["comparisons"], records.headline
    found = [comparison(records, pair, cases, with_intervals=True) for pair in pairs]
    return {"comparisons": found}


def comparison(
    records: Records, pair: Sequence[str], cases: Cases, *, with_intervals: bool
) -> Json:
    before, after = (records.tallies[stage] for stage in pair)
    paired = [case for case in cases if case in before.counts and case in after.counts]
    changes, all_deltas = [], []
    for metric in (each["id"] for each in records.spec["metrics"]):
        old, new = before.scores.get(metric, {}), after.scores.get(metric, {})
        deltas = {case: new[case] - old[case] for case in paired if case in old and case in new}
        sign, delta = records.sign(metric), average(deltas.values())
        gains = [each * sign for each in deltas.values()]
        all_deltas.append(deltas)
        changes.append(
            {
                "metric": metric,
                "cases": len(gains),
                "before": average(map(old.get, deltas)),
                "after": average(map(new.get, deltas)),
                "delta": delta,
                "improved": sum(gain > TIE for gain in gains),
                "declined": sum(gain < -TIE for gain in gains),
                "tied": sum(abs(gain) <= TIE for gain in gains),
                "worse": (delta or 0) * sign < -TIE,
                "ci_low": None,
                "ci_high": None,
            }
        )
    if with_intervals:
        for change, bounds in zip(changes, intervals(records, paired, all_deltas), strict=True):
            change["ci_low"], change["ci_high"] = bounds
    return {
        "from_stage": pair[0],
        "to_stage": pair[1],
        "cases": len(paired),
        "cases_total": len(cases),
        "changed": sum(before.masks[case] != after.masks[case] for case in paired),
        "changes": changes,
    }


def intervals(
    records: Records, paired: Cases, deltas: Sequence[Mapping[int, float]]
) -> list[Interval]:
    """For each mapping of cases to changes, the 95% interval of its mean, resampling photos."""
    photos, bootstrap = records.photos, records.spec["bootstrap"]
    used = {photos[case] for case in paired}
    in_order = (photo for photo in dict.fromkeys(photos) if photo in used)
    row_of = {photo: row for row, photo in enumerate(in_order)}
    rows = len(row_of)
    if rows < 2:
        return [(None, None)] * len(deltas)
    # The first plane has each photo's summed changes, and the second its number of cases.
    table = np.zeros((2, len(deltas), rows))
    for column, values in enumerate(deltas):
        at = [row_of[photos[case]] for case in values]
        np.add.at(table[0, column], at, list(values.values()))
        np.add.at(table[1, column], at, 1)
    generator, totals = np.random.PCG64(bootstrap["seed"]), []
    for _ in range(bootstrap["resamples"]):
        raw: Any = generator.random_raw(rows)
        drawn = ((raw >> 32) * rows >> 32).astype(np.int64)
        totals.append((table @ np.bincount(drawn, minlength=rows).astype(float)).tolist())
    found: list[Interval] = []
    for column in range(len(deltas)):
        if np.count_nonzero(table[1, column]) < 2:
            found.append((None, None))
            continue
        means = sorted(sums[column] / cases[column] for sums, cases in totals if cases[column])
        tail = int(len(means) * 0.025 + 1e-9)
        found.append((means[tail], means[len(means) - 1 - tail]))
    return found
