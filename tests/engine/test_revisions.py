"""A reader or a counter that yields something new must have a new revision."""

from dataclasses import replace

import pytest

from segviewer.tasks import mask_scorer
from tests.engine import goldens

ENTRIES = goldens.entries()
RECORD_IT = "Run `python -m tests.engine.goldens`, and commit goldens.json."


@pytest.mark.parametrize("name", ENTRIES)
def test_results_change_only_with_a_revision(name):
    old, new = goldens.recorded().get(name), goldens.current(ENTRIES[name])
    assert old, f"It is new. {RECORD_IT}"
    assert not goldens.lacks_a_revision(old, new), (
        "It yields something new, and caches would go on serving the old result. Raise its "
        f"`revision`, or for shared code one in segviewer/cache/revisions.py. {RECORD_IT}"
    )
    assert old == new, f"Its revision was raised. {RECORD_IT}"


def test_changed_counting_is_caught_and_cannot_be_recorded(monkeypatch):
    name = "counter mask_overlap of mask"
    count = mask_scorer.count_bits
    monkeypatch.setattr(mask_scorer, "count_bits", lambda *given: replace(count(*given), fp=0))
    monkeypatch.setattr(goldens, "entries", lambda: {name: ENTRIES[name]})
    with pytest.raises(SystemExit, match=name):
        goldens.main()
