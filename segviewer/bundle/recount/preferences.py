"""The preference between two stages that the recorded verdicts give."""

from collections.abc import Iterator
from math import sqrt
from statistics import NormalDist

from segviewer.bundle.documents import Documents, Json
from segviewer.bundle.recount.photos import photo_numbers

_VOTES = {"better": 1, "same": 0, "worse": -1}


def csv_rows(documents: Documents) -> Iterator[Json]:
    """A row for each pair, kind of reviewer and way of choosing cases. Each case votes once."""
    totals: dict[tuple[str, str, str, str], dict[str, int]] = {}
    for review in documents.reviews:
        if review["verdict"] in _VOTES and not review["stale"]:
            basis = "random sample" if review["sampled"] else "queue"
            key = review["from_stage"], review["to_stage"], review["reviewer_kind"], basis
            votes = totals.setdefault(key, {})
            votes[review["case_id"]] = votes.get(review["case_id"], 0) + _VOTES[review["verdict"]]
    if not totals:
        return
    numbers = photo_numbers(documents.cases, documents.specification["group"])
    photos = dict(zip(documents.cases.case_ids, numbers.tolist(), strict=True))
    for key, votes in sorted(totals.items()):
        better, worse = sum(v > 0 for v in votes.values()), sum(v < 0 for v in votes.values())
        groups = len({photos[case_id] for case_id, vote in votes.items() if vote})
        rate = better / (better + worse) if groups else None
        low, high = (None, None) if rate is None else _wilson(rate, groups)
        row = dict(zip(("from_stage", "to_stage", "reviewer_kind", "cases_from"), key, strict=True))
        counts = {"better": better, "same": len(votes) - better - worse, "worse": worse}
        yield row | counts | {"preference": rate, "ci_low": low, "ci_high": high}


def _wilson(rate: float, n: int) -> tuple[float, float]:
    z = NormalDist().inv_cdf(0.975)
    spread = z * sqrt(z * z + 4 * n * rate * (1 - rate))
    low, high = ((2 * n * rate + z * z + each) / (2 * (n + z * z)) for each in (-spread, spread))
    return round(max(low, 0.0), 9), round(min(high, 1.0), 9)
