import random

import pytest

from segviewer.model.text import natural_key, natural_order


@pytest.mark.parametrize(
    "ordered",
    [
        ["case-01", "case-02", "case-10"],
        ["case2", "case10", "case100"],
        ["a1", "B1", "c1"],
        ["1-10", "02-1", "10-1"],
        [],
    ],
)
def test_numbers_in_names_are_ordered_by_value(ordered):
    assert natural_order(ordered[::-1]) == ordered


def test_the_shortcut_for_numbered_files_changes_no_order():
    rng = random.Random(0)
    for _ in range(300):
        patterns = ["".join(rng.choices("##aB-", k=4)) for _ in range(rng.randint(1, 2))]
        names = [
            "".join(rng.choice("0123456789") if mark == "#" else mark for mark in pattern)
            for pattern in rng.choices(patterns, k=8)
        ]
        assert natural_order(names) == sorted(names, key=natural_key)
