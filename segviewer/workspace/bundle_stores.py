"""The stores of a bundle and of a pack, which hold their scores and are verified when opened."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from segviewer.analysis.registration import (
    Registered,
    RegistrationStatus,
)
from segviewer.bundle.outcome import Verification
from segviewer.bundle.per_case.reviews import review_of
from segviewer.bundle.stored import StoredBundle
from segviewer.bundle.verification import verify_bundle
from segviewer.cache.pack_file import is_pack_file
from segviewer.engine.runner import Runner
from segviewer.model.gate import Gate
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.review.journal import JOURNAL_NAME, Journal
from segviewer.review.ledger import Ledger
from segviewer.review.records import Record
from segviewer.sources.base import Corpus
from segviewer.sources.named import NamedSources
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress
from segviewer.workspace.checking import refuse_named_sources
from segviewer.workspace.measurer import Measurer
from segviewer.workspace.places import corpus_home
from segviewer.workspace.stores import Store, open_store


class BundleStore(Store):
    """An exported bundle. It is read-only, and holds its scores but perhaps no pixels."""

    def __init__(self, bundle: StoredBundle, verification: Verification) -> None:
        self.path = bundle.path
        self.corpus = bundle.corpus()
        self.verification = verification
        self.specification = bundle.spec
        self.has_all_masks = bundle.spec.contents.masks
        self._bundle = bundle

    def reopened(self, runner: Runner, progress: Progress) -> Store:
        store = open_store(self.path, runner, progress)
        store._keep_journal_of(self)
        return store

    def score(self, corpus: Corpus, measurer: Measurer, progress: Progress) -> Results:
        recorded = self._bundle.results
        if corpus.task == self.corpus.task and not _has_thresholds(corpus):
            return recorded
        results = self._rescore(corpus, measurer, progress)
        # Only the scores are new: where the pixels came from, and what was left out, are not.
        return replace(
            recorded,
            protocol=results.protocol,
            metrics=results.metrics,
            declared_aggregates=results.declared_aggregates,
            stages=results.stages,
            tags=recorded.tags.without_attributes(),
            error_kinds={},
        )

    def score_parity(
        self, corpus: Corpus, pair: Pair, measurer: Measurer, progress: Progress
    ) -> Results:
        recorded = self._bundle.results
        results = self._rescore(corpus, measurer, progress)
        # A gated pair was measured on the files, with the raw differences that masks lack.
        stages = recorded.parities.get(pair, results).stages
        return replace(results, subset=recorded.subset, stages=stages)

    def _rescore(self, corpus: Corpus, measurer: Measurer, progress: Progress) -> Results:
        if not self.has_all_masks or _has_thresholds(corpus):
            raise InputError(
                f"{self.path} lacks the pixels to be scored in any other way.",
                "Open its corpus instead.",
            )
        return measurer.score(corpus, progress)

    def ledger(self) -> Ledger:
        if self.journal:
            return self.journal.refresh()
        return Ledger.of(map(review_of, self._bundle.reviews))

    def registered(self) -> Registered | None:
        return self._bundle.spec.registered

    def registration_status(self, results: Results, gates: tuple[Gate, ...]) -> RegistrationStatus:
        if results is self._bundle.results:
            return self._bundle.spec.registration
        return super().registration_status(results, gates)


class PackStore(BundleStore):
    """A bundle in one file, with every photo and mask. It can be reviewed and exported from."""

    def __init__(self, bundle: StoredBundle, verification: Verification) -> None:
        super().__init__(bundle, verification)
        self.journal = pack_journal(bundle.path, bundle.records)


def _has_thresholds(corpus: Corpus) -> bool:
    """A bundle holds masks that were already cut, so any threshold comes from this run."""
    return any(
        (source.spec.threshold, source.spec.min_score) != (None, None)
        for source in corpus.sources.values()
    )


def open_bundle(
    path: Path, runner: Runner, progress: Progress, named: NamedSources | None = None
) -> Store:
    """Opens and verifies a bundle or a pack."""
    refuse_named_sources(path, named)
    if is_pack_file(path):
        return _open_pack(path, progress)
    verification, bundle = verify_bundle(path, runner, progress)
    if bundle is None:
        raise _damaged(path, verification.failures[-1])
    return BundleStore(bundle, verification)


def _open_pack(path: Path, progress: Progress) -> Store:
    # A pack exists to spare its reader the scoring, so only its files and arithmetic are checked.
    verification, bundle = verify_bundle(path, None, progress)
    if bundle is None or not verification.ok:
        raise _damaged(path, verification.failures[0])
    if bundle.spec.contents.photos:
        return PackStore(bundle, verification)
    return BundleStore(bundle, verification)


def _damaged(path: Path, failure: str) -> InputError:
    return InputError(f"{path} is damaged: {failure}.", "Get a fresh copy.")


def pack_journal_path(pack: Path) -> Path:
    return pack.with_name(f"{pack.stem}.{JOURNAL_NAME}")


def pack_journal(pack: Path, packed: Iterable[Record]) -> Journal:
    """A pack never changes, so what is said about it goes into a file beside it."""
    fallback = corpus_home(pack) / JOURNAL_NAME
    return Journal(pack_journal_path(pack), fallback, packed=packed, owner=pack)
