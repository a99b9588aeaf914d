import numpy as np
import pytest

from segviewer.analysis.query import ordered


@pytest.mark.parametrize("reverse", [False, True])
def test_ties_keep_their_order_and_missing_values_come_last(reverse):
    rng = np.random.default_rng(0)
    for length in (0, 1, 7, 3000):
        values = rng.choice([np.nan, -np.inf, -1.5, -0.0, 0.0, 0.25, 2], length)
        chosen = rng.random(length) < 0.8
        cases = np.flatnonzero(chosen).tolist()
        known = [case for case in cases if not np.isnan(values[case])]
        missing = [case for case in cases if np.isnan(values[case])]
        expected = sorted(known, key=values.__getitem__, reverse=reverse) + missing
        assert ordered(chosen, values, reverse=reverse).tolist() == expected
