import numpy as np
import pytest

from segviewer.pixels.ranks import ranked


@pytest.mark.parametrize(("low", "high"), [(0, 1), (0, 40), (-3, 5), (65_530, 65_540), (0, 2**32)])
@pytest.mark.parametrize("count", [0, 1, 200])
def test_ranks_are_those_of_numpy(low, high, count):
    values = np.random.default_rng(count).integers(low, high, count)
    distinct, ranks = ranked(values)
    expected_distinct, expected_ranks = np.unique(values, return_inverse=True)
    assert distinct.tolist() == expected_distinct.tolist()
    assert ranks.tolist() == expected_ranks.tolist()
