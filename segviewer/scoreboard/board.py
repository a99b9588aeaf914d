"""All that a scoreboard shows, gathered from verified bundles."""

from collections.abc import Sequence
from dataclasses import dataclass

from segviewer.bundle.schema import Specification
from segviewer.bundle.stored import StoredBundle
from segviewer.bundle.verification import Verification
from segviewer.model.text import natural_key
from segviewer.scoreboard.comparability import Entry
from segviewer.scoreboard.curves import PrecisionRecall, precision_recall
from segviewer.scoreboard.standings import Standings, standings


@dataclass(frozen=True)
class Evidence:
    spec: Specification
    verification: Verification


@dataclass(frozen=True)
class Board:
    standings: Standings
    curves: PrecisionRecall
    bundles: list[Evidence]

    @property
    def is_subset(self) -> bool:
        return bool(self.standings.omitted_stages or self.standings.subset_filter)


def gather(verified: Sequence[tuple[StoredBundle, Verification]], stages: Sequence[str]) -> Board:
    """The same whatever order the bundles come in, and wherever they lie."""
    distinct = {verification.digest: (bundle, verification) for bundle, verification in verified}
    ordered = sorted(
        distinct.values(), key=lambda each: (natural_key(each[0].spec.name), each[1].digest)
    )
    entries = [Entry(bundle.results, bundle.spec.name, str(bundle.path)) for bundle, _ in ordered]
    figures = standings(entries, stages)
    curves = precision_recall(figures, [bundle.spec for bundle, _ in ordered])
    return Board(figures, curves, [Evidence(bundle.spec, found) for bundle, found in ordered])
