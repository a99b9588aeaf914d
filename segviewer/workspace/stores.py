"""Where an evaluation's pixels, reviews and registrations are kept: a folder, a bundle or a pack.

`workspace.arrays` adds the store that is held in memory.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from segviewer.analysis.registration import (
    Registered,
    RegistrationStatus,
    in_force,
    registration_status,
)
from segviewer.bundle.container import looks_like_bundle
from segviewer.bundle.per_case import review_of
from segviewer.bundle.schema import Specification
from segviewer.bundle.stored import StoredBundle
from segviewer.bundle.verification import Verification, verify_bundle
from segviewer.cache.pack_file import is_pack_file
from segviewer.cache.store import Cache
from segviewer.engine.runner import Runner
from segviewer.model.gate import Gate, Registration
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.replay.corpus import open_corpus
from segviewer.review.journal import JOURNAL_NAME, Journal
from segviewer.review.ledger import Ledger
from segviewer.review.records import Record
from segviewer.review.registrations import (
    REGISTRATIONS_NAME,
    append_registration,
    read_registrations,
)
from segviewer.sources.base import Corpus
from segviewer.sources.named import NamedSources
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress
from segviewer.workspace.checking import refuse_named_sources
from segviewer.workspace.measurer import Measurer
from segviewer.workspace.places import corpus_home


class Store(ABC):
    """Holds the cases of one corpus, and whatever has been recorded about them.

    The defaults are those of a store that is scored on request and has no registered gates.
    """

    path: Path
    """What the user opened. Messages name it."""
    corpus: Corpus
    """Its cases and sources, before the settings of this run are applied."""
    cache: Cache | None = None
    journal: Journal | None = None
    """None if its cases cannot be reviewed."""
    verification: Verification | None = None
    """The result of checking it when it was opened, if it has checksums."""
    specification: Specification | None = None
    """How its recorded scores were made. None if it holds no scores."""
    is_editable = False
    """Whether its sources and gates can be changed, and stages added."""
    is_on_disk = True
    """Whether opening `path` gives this store again."""
    has_all_masks = True

    @abstractmethod
    def reopened(self, runner: Runner, progress: Progress) -> "Store":
        """The same store, with whatever has changed in it since it was opened."""

    def score(self, corpus: Corpus, measurer: Measurer, progress: Progress) -> Results:
        """Scores `corpus`, which is this store's own under the settings of the run."""
        return measurer.score(corpus, progress)

    def score_parity(
        self, corpus: Corpus, pair: Pair, measurer: Measurer, progress: Progress
    ) -> Results:
        """Scores `corpus`, in which the first stage of `pair` is the reference."""
        return measurer.score(corpus, progress)

    def ledger(self) -> Ledger:
        """The reviews as they stand now."""
        return self.journal.refresh() if self.journal else Ledger()

    def registered(self) -> Registered | None:
        """The registration of gates that is in force."""
        return None

    def registration_status(self, results: Results, gates: tuple[Gate, ...]) -> RegistrationStatus:
        registered = self.registered()
        identities = results.identities() if registered else {}
        digest = results.protocol.digest(results.task)
        return registration_status(registered, gates, digest, identities)

    def register(self, registration: Registration) -> Path:
        """Records a registration, and returns the file that holds it."""
        raise InputError(f"{self.path} is read-only.", "Register gates in its corpus.")

    def close(self) -> None:
        if self.cache:
            self.cache.flush()

    def _keep_journal_of(self, earlier: "Store") -> None:
        """A verdict that is being saved while the store is reopened must not be missed."""
        if earlier.journal and not earlier.journal.location.has_moved:
            self.journal = earlier.journal


class FolderStore(Store):
    """A corpus folder, or the `segviewer.toml` that describes one."""

    journal: Journal
    is_editable = True

    def __init__(self, path: Path, named: NamedSources | None = None) -> None:
        self.path = path
        self._named = named
        self.cache = Cache(path if path.is_dir() else path.parent)
        self.corpus = open_corpus(path, named=named, findings=self.cache.findings)
        self.cache.flush()
        root = self.corpus.root
        self.journal = Journal(root / JOURNAL_NAME, corpus_home(root) / JOURNAL_NAME)

    def reopened(self, runner: Runner, progress: Progress) -> Store:
        self.close()
        store = FolderStore(self.path, self._named)
        store._keep_journal_of(self)
        return store

    def registered(self) -> Registered | None:
        return in_force(read_registrations(self.corpus.root / REGISTRATIONS_NAME))

    def register(self, registration: Registration) -> Path:
        self.journal.location.require_unmoved()
        path = self.corpus.root / REGISTRATIONS_NAME
        append_registration(path, registration)
        return path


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


def open_store(
    path: Path, runner: Runner, progress: Progress, named: NamedSources | None = None
) -> Store:
    """Opens a corpus folder, a `segviewer.toml`, a pack or a bundle. The last two are verified."""
    path = Path(os.path.abspath(path))
    if not looks_like_bundle(path):
        return FolderStore(path, named)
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
