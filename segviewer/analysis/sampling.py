"""Seeded choices that stay the same on every machine and in every release."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np

from segviewer.analysis.query import comparable
from segviewer.analysis.slices import groups
from segviewer.model.results import Results


def _sort_key(purpose: str, seed: int, case_id: str) -> bytes:
    """A pseudo-random key that depends on nothing but its arguments."""
    return hashlib.sha256(f"{purpose}:{seed}:{case_id}".encode()).digest()


def shuffled(
    case_ids: Sequence[str], indices: Iterable[int], seed: int, purpose: str = "sample"
) -> list[int]:
    return sorted(indices, key=lambda index: _sort_key(purpose, seed, case_ids[index]))


def sides_swapped(seed: int, case_id: str) -> bool:
    """Whether a blind review shows this case's test stage on the first side."""
    return bool(_sort_key("sides", seed, case_id)[0] & 1)


def audit_sample(
    results: Results, stages: Sequence[str], size: int, seed: int, tag: str | None = None
) -> list[int]:
    """Comparable cases in shuffled order. Each value of `tag` gets one, then its fair share.

    In a corpus with groups and no `tag`, the groups take the place of its values.
    """
    scored, tag = comparable(results, stages) & ~results.excluded, tag or results.tags.group
    strata = [chosen for _, chosen in groups(results, tag, scored)] if tag else [scored]
    queues = [shuffled(results.case_ids, np.flatnonzero(each).tolist(), seed) for each in strata]
    # A stratum's k-th case is due at (k + 1/2) / its size, which shares places in proportion.
    due = sorted(
        (
            rank > 0,
            (rank + 0.5) / len(queue),
            _sort_key("sample", seed, results.case_ids[index]),
            index,
        )
        for queue in queues
        for rank, index in enumerate(queue[:size])
    )
    return shuffled(results.case_ids, (entry[-1] for entry in due[:size]), seed, "order")
