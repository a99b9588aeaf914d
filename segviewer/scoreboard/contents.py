"""All that a scoreboard shows, gathered from verified bundles."""

from collections.abc import Sequence
from dataclasses import dataclass

from segviewer.bundle.schema import Specification
from segviewer.bundle.stored import StoredBundle
from segviewer.bundle.verification import Verification
from segviewer.model.text import natural_key
from segviewer.scoreboard.comparability import Entry
from segviewer.scoreboard.curves import PrecisionRecall, precision_recall
from segviewer.scoreboard.ranking import Ranking, rank_stages


@dataclass(frozen=True)
class Evidence:
    """A bundle that the scoreboard rests on, and how far it verified."""

    spec: Specification
    verification: Verification


@dataclass(frozen=True)
class Scoreboard:
    """The ranking of stages, their precision-recall curves, and the bundles behind both."""

    ranking: Ranking
    curves: PrecisionRecall
    bundles: list[Evidence]

    @property
    def is_subset(self) -> bool:
        return bool(self.ranking.omitted_stages or self.ranking.subset_filter)


def gather(
    verified: Sequence[tuple[StoredBundle, Verification]], stages: Sequence[str]
) -> Scoreboard:
    """The same whatever order the bundles come in, and wherever they lie."""
    by_digest = {
        verification.digest or "": (bundle, verification) for bundle, verification in verified
    }
    digests = sorted(
        by_digest, key=lambda digest: (natural_key(by_digest[digest][0].spec.name), digest)
    )
    ordered = [by_digest[digest] for digest in digests]
    entries = [Entry(bundle.results, bundle.spec.name, str(bundle.path)) for bundle, _ in ordered]
    ranking = rank_stages(entries, stages)
    curves = precision_recall(ranking, [bundle.spec for bundle, _ in ordered])
    return Scoreboard(ranking, curves, [Evidence(bundle.spec, found) for bundle, found in ordered])
