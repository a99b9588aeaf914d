import math

import numpy as np

from segviewer.bundle.recount.formulas import column_mean
from segviewer.metrics.sums import exact_sum


def columns():
    rng = np.random.default_rng(0)
    for length in (1, 5, 2000, 30_000):
        for spread in (0, 3, 40, 150):
            values = rng.normal(size=length) * 10.0 ** rng.uniform(-spread, spread, length)
            yield values
            yield np.abs(values)
            # All but a tiny part cancels.
            yield rng.permutation([*values, *-values, 1e-30])
    yield np.full(5000, 0.1)
    yield np.full(5000, 5e-324)
    yield np.zeros(5000)


def test_the_sum_is_that_of_fsum_to_the_last_bit():
    for values in columns():
        assert exact_sum(values) == math.fsum(values)
    assert exact_sum(np.zeros(0)) == 0
    assert math.isnan(exact_sum(np.array([np.nan, 1.0] * 2000)))
    assert exact_sum(np.array([np.inf, 1.0] * 2000)) == math.inf


def test_the_verifiers_mean_is_far_closer_than_it_must_be():
    for values in columns():
        expected = math.fsum(values) / len(values)
        allowed = 1e-15 * abs(expected) + 1e-24 * np.abs(values).max()
        assert abs(column_mean(values) - expected) <= allowed
