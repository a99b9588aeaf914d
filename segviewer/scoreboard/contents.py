"""All that a scoreboard shows, gathered from verified bundles."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from segviewer.bundle.recognition import looks_like_bundle
from segviewer.bundle.schema import Specification
from segviewer.bundle.stored import StoredBundle
from segviewer.bundle.verification import Verification, verify_bundle
from segviewer.engine.runner import Runner
from segviewer.model.text import natural_key
from segviewer.scoreboard.comparability import Entry
from segviewer.scoreboard.curves import PrecisionRecall, precision_recall
from segviewer.scoreboard.ranking import Ranking, rank_stages
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress, no_progress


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


class NotVerified(InputError):
    """A bundle that was read, and failed its checks."""


def build_scoreboard(
    paths: Sequence[Path],
    stages: Sequence[str] = (),
    runner: Runner | None = None,
    progress: Progress = no_progress,
    *,
    lead: str | None = None,
) -> Scoreboard:
    """Verifies the bundles at `paths` and ranks their stages, or only `stages` if given."""
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.", "Give a bundle's folder or zip file.")
        if not looks_like_bundle(path):
            raise InputError(f"{path} is not a bundle.", "Make one with `segviewer export`.")
    verified = []
    for path in paths:
        verification, bundle = verify_bundle(path, runner or Runner(), progress)
        if bundle is None or not verification.ok:
            raise NotVerified(
                f"{path} does not verify: {verification.failures[0]}.",
                "Run `segviewer verify` on it for the full list.",
            )
        verified.append((bundle, verification))
    return _gather(verified, stages, lead)


def _gather(
    verified: Sequence[tuple[StoredBundle, Verification]], stages: Sequence[str], lead: str | None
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
    ranking = rank_stages(entries, stages, lead)
    curves = precision_recall(ranking, [bundle.spec for bundle, _ in ordered])
    return Scoreboard(ranking, curves, [Evidence(bundle.spec, found) for bundle, found in ordered])
