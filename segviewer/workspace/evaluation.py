"""An open corpus with its cache, journal and scores: all that the front ends work with."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace as changed

from segviewer.analysis.registration import (
    Registered,
    RegistrationStatus,
    in_force,
    registration_status,
)
from segviewer.bundle.container import looks_like_bundle
from segviewer.bundle.per_case import review_of
from segviewer.bundle.stored import StoredBundle
from segviewer.bundle.verification import Verification, verify_bundle
from segviewer.cache.location import cache_directory
from segviewer.cache.pack_file import is_pack_file
from segviewer.cache.store import Cache
from segviewer.engine.loading import CaseLoader
from segviewer.engine.runner import Runner
from segviewer.model.case import CasePixels
from segviewer.model.config import PHOTOS, REFERENCE
from segviewer.model.gate import Registration
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.review.journal import JOURNAL_NAME, Journal
from segviewer.review.ledger import Ledger
from segviewer.review.records import Record, now
from segviewer.review.registrations import (
    REGISTRATION_FORMAT,
    REGISTRATIONS_NAME,
    append_registration,
    read_registrations,
)
from segviewer.sources.base import Corpus
from segviewer.sources.remembered import remembering
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress, no_progress
from segviewer.workspace.checking import rescorer
from segviewer.workspace.measuring import Measurer
from segviewer.workspace.opening import open_corpus
from segviewer.workspace.places import corpus_home
from segviewer.workspace.settings import Settings, parity_corpus, with_settings


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Never changed: other settings give another one, which shares its cache and journal."""

    path: Path
    original: Corpus
    settings: Settings
    measurer: Measurer
    journal: Journal | None
    """None where nothing can be reviewed: in a bundle, or a parity check."""
    stored: StoredBundle | None = None
    verification: Verification | None = None
    parity_of: Pair | None = None
    corpus: Corpus = field(init=False)

    def __post_init__(self) -> None:
        corpus = with_settings(self.original, self.settings)
        corpus = parity_corpus(corpus, self.parity_of) if self.parity_of else corpus
        object.__setattr__(self, "corpus", corpus)

    @property
    def first_pair(self) -> Pair:
        """A lone stage plays both roles."""
        lone = next(iter(self.corpus.stages), "")
        return next(iter(self.corpus.comparisons), (lone, lone))

    @property
    def is_pack(self) -> bool:
        """It is `stored`, like a bundle, but has every photo and can be reviewed and exported."""
        return self.stored is not None and self.stored.spec.contents.photos

    @property
    def has_all_masks(self) -> bool:
        return self.stored is None or self.stored.spec.contents.masks

    def adjusted(self, settings: Settings) -> "Evaluation":
        return replace(self, settings=settings)

    def parity(self, pair: Pair) -> "Evaluation":
        return replace(self, parity_of=pair, journal=None)

    def score(self, progress: Progress = no_progress) -> Results:
        if self.stored:
            if self.corpus.task == self.original.task and not self.settings.thresholds:
                return self.stored.results
            if not self.has_all_masks or self.settings.thresholds:
                raise InputError(
                    f"{self.path} lacks the pixels to be scored in any other way.",
                    "Open its corpus instead.",
                )
        results = self.measurer.score(self.corpus, progress)
        if self.parity_of:
            problems = (_about_stage(each, self.parity_of[0]) for each in results.problems)
            results = replace(results, problems=tuple(p for p in problems if p.source != PHOTOS))
        if not self.stored:
            return results
        recorded = self.stored.results
        if self.parity_of:
            # A gated pair was measured on the files, with the raw differences that masks lack.
            stages = recorded.parities.get(self.parity_of, results).stages
            return replace(results, subset=recorded.subset, stages=stages)
        # Only the scores are new: where the pixels came from, and what was left out, are not.
        return replace(
            recorded, protocol=results.protocol, metrics=results.metrics, stages=results.stages
        )

    @cached_property
    def _loader(self) -> CaseLoader:
        return CaseLoader(self.corpus, self.measurer.cache)

    def load(
        self, case_id: str, stages: Collection[str], results: Results | None, *, photo: bool = True
    ) -> CasePixels:
        return self._loader.load(case_id, stages, results, photo=photo)

    def ledger(self) -> Ledger:
        if self.journal:
            return self.journal.refresh()
        entries = self.stored.reviews if self.stored and not self.parity_of else ()
        return Ledger.of(map(review_of, entries))

    def registered(self) -> Registered | None:
        if self.stored:
            return self.stored.spec.registered
        return in_force(read_registrations(self.corpus.root / REGISTRATIONS_NAME))

    def registration(self, results: Results) -> RegistrationStatus:
        if self.stored and results is self.stored.results:
            return self.stored.spec.registration
        registered = self.registered()
        identities = results.identities() if registered else {}
        digest = results.protocol.digest(results.task)
        return registration_status(registered, self.corpus.config.gate, digest, identities)

    def register_gates(self, results: Results) -> Path:
        if self.stored:
            raise InputError(f"{self.path} is read-only.", "Register gates in its corpus.")
        if not self.corpus.config.gate:
            raise InputError("There are no gates to register.", "Add a [[gate]] to segviewer.toml.")
        registration = Registration(
            REGISTRATION_FORMAT,
            now(),
            results.task,
            self.corpus.config.gate,
            results.protocol.spelled_out(),
            results.protocol.digest(results.task),
            results.identities(),
        )
        path = self.corpus.root / REGISTRATIONS_NAME
        append_registration(path, registration)
        return path

    def close(self) -> None:
        if self.measurer.cache:
            self.measurer.cache.flush()


def _about_stage(problem: Problem, stage: str) -> Problem:
    """In a parity check `stage` plays the reference, but its problems are still its own."""
    cause = problem.cause.replace("the reference is", f"stage {stage} is")
    if problem.source != REFERENCE:
        return changed(problem, cause=cause)
    cause = cause.replace("This case has no reference", f"Stage {stage} has nothing for this case")
    return changed(problem, source=stage, cause=cause)


def open_evaluation(
    path: Path,
    settings: Settings | None = None,
    runner: Runner | None = None,
    progress: Progress = no_progress,
) -> Evaluation:
    """Of a corpus folder, a `segviewer.toml`, a pack or a bundle. The last two are verified."""
    path, settings, runner = Path(os.path.abspath(path)), settings or Settings(), runner or Runner()
    if looks_like_bundle(path):
        return _open_stored(path, settings, runner, progress)
    # Apart from the records, which at 100,000 cases take too long for the first photo to wait.
    findings = Cache(cache_directory(path if path.is_dir() else path.parent), "findings")
    with remembering(findings):
        corpus = open_corpus(path)
    findings.corpus = corpus.root
    findings.flush()
    journal = Journal(corpus.root / JOURNAL_NAME, corpus_home(corpus.root) / JOURNAL_NAME)
    measurer = Measurer(Cache(cache_directory(corpus.root)), runner)
    return Evaluation(path, corpus, settings, measurer, journal)


def _open_stored(path: Path, settings: Settings, runner: Runner, progress: Progress) -> Evaluation:
    # A pack exists to spare its reader the scoring, so only its files and arithmetic are checked.
    is_pack = is_pack_file(path)
    checker = None if is_pack else rescorer(runner, progress)
    verification, stored = verify_bundle(path, checker, progress)
    if stored is None or (is_pack and not verification.ok):
        failure = verification.failures[0 if is_pack else -1]
        raise InputError(f"{path} is damaged: {failure}.", "Get a fresh copy.")
    journal = (
        pack_journal(path, stored.records) if is_pack and stored.spec.contents.photos else None
    )
    measurer = Measurer(None, runner)
    return Evaluation(path, stored.corpus(), settings, measurer, journal, stored, verification)


def pack_journal_path(pack: Path) -> Path:
    return pack.with_name(f"{pack.stem}.{JOURNAL_NAME}")


def pack_journal(pack: Path, packed: Iterable[Record]) -> Journal:
    """A pack never changes, so what is said about it goes into a file beside it."""
    return Journal(pack_journal_path(pack), corpus_home(pack) / JOURNAL_NAME, packed)


def require_verified(evaluation: Evaluation) -> Evaluation:
    """The window can show a failed bundle under a warning; figures printed alone cannot."""
    if evaluation.verification and not evaluation.verification.ok:
        raise InputError(
            f"{evaluation.path} does not verify: {evaluation.verification.failures[0]}.",
            "Run `segviewer verify` on it for the full list.",
        )
    return evaluation


def require_reference(evaluation: Evaluation) -> Evaluation:
    if not evaluation.corpus.has_reference:
        raise InputError(
            f"{evaluation.path} has no reference to score against.",
            "Add a folder named reference, or compare two stages with `segviewer parity`.",
        )
    return evaluation
