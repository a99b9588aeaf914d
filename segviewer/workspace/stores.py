"""Where an evaluation's pixels, reviews and registrations are kept.

A folder's store is here. `bundle_stores` and `memory_store` have the others.
"""

import os
from abc import ABC, abstractmethod
from pathlib import Path

from segviewer.analysis.registration import (
    Registered,
    RegistrationStatus,
    in_force,
    registration_status,
)
from segviewer.bundle.outcome import Verification
from segviewer.bundle.recognition import looks_like_bundle
from segviewer.bundle.schema import Specification
from segviewer.cache.location import cache_directory
from segviewer.cache.store import Cache
from segviewer.engine.runner import Runner
from segviewer.model.gate import Gate, Registration
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.replay.corpus import open_corpus
from segviewer.review.journal import JOURNAL_NAME, Journal
from segviewer.review.ledger import Ledger
from segviewer.review.registrations import (
    REGISTRATIONS_NAME,
    append_registration,
    read_registrations,
)
from segviewer.sources.base import Corpus
from segviewer.sources.named import NamedSources
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress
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
        self.cache = Cache(_root_of(path))
        self.corpus = open_corpus(path, named=named, findings=self.cache.findings)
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


def has_cache(path: Path) -> bool:
    """Whether anything has been cached for a corpus folder or its `segviewer.toml`."""
    return os.path.isdir(cache_directory(_root_of(path)))


def _root_of(path: Path) -> Path:
    return path if os.path.isdir(path) else path.parent


def open_store(
    path: Path, runner: Runner, progress: Progress, named: NamedSources | None = None
) -> Store:
    """Opens a corpus folder, a `segviewer.toml`, a pack or a bundle. The last two are verified."""
    path = Path(os.path.abspath(path))
    if not looks_like_bundle(path):
        return FolderStore(path, named)
    # Verifying takes many modules, and a folder opens sooner without them.
    from segviewer.workspace.bundle_stores import open_bundle

    return open_bundle(path, runner, progress, named)
