"""An open corpus under the settings of one run: all that the front ends work with."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from msgspec.structs import replace as changed

from segviewer.analysis.answer import Answer
from segviewer.analysis.attributes import attribute_names
from segviewer.analysis.candidates import candidates_table, describe_stage
from segviewer.analysis.registration import Registered, RegistrationStatus
from segviewer.analysis.statement import statement
from segviewer.analysis.tables import Table
from segviewer.bundle.outcome import Verification
from segviewer.engine.explaining import Explainer
from segviewer.engine.loading import CaseLoader
from segviewer.engine.parity import parity_corpus
from segviewer.engine.runner import Runner
from segviewer.model.case import CasePixels
from segviewer.model.config import PHOTOS, REFERENCE
from segviewer.model.gate import Registration
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.review.journal import Journal
from segviewer.review.ledger import Ledger
from segviewer.review.records import now
from segviewer.review.registrations import REGISTRATION_FORMAT
from segviewer.sources.base import Corpus
from segviewer.sources.discovery import ask_for_sources
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress, no_progress
from segviewer.workspace.measurer import Measurer
from segviewer.workspace.settings import Settings, tag_names, with_settings
from segviewer.workspace.stores import Store, open_store


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A store, with the settings under which it is scored.

    It never changes. Other settings give another evaluation, which shares the store.
    """

    store: Store
    settings: Settings
    runner: Runner
    parity_of: Pair | None = None
    """If given, the second stage is scored against the first, in place of the reference."""
    corpus: Corpus = field(init=False)
    """The store's corpus with the settings applied."""

    def __post_init__(self) -> None:
        corpus = with_settings(self.store.corpus, self.settings)
        if self.parity_of:
            corpus = parity_corpus(corpus, self.parity_of)
        object.__setattr__(self, "corpus", corpus)

    @property
    def path(self) -> Path:
        return self.store.path

    @property
    def original(self) -> Corpus:
        """The corpus without the settings of this run, and with all of its stages."""
        return self.store.corpus

    @property
    def journal(self) -> Journal | None:
        """None where nothing can be reviewed: in a bundle, or in a parity check."""
        return None if self.parity_of else self.store.journal

    @property
    def verification(self) -> Verification | None:
        return self.store.verification

    @property
    def is_editable(self) -> bool:
        """Whether sources and gates can be changed, and stages added."""
        return self.store.is_editable and not self.parity_of

    @property
    def is_recorded(self) -> bool:
        """Whether its scores and problems were read from a bundle or a pack."""
        return self.store.specification is not None

    @property
    def has_all_masks(self) -> bool:
        return self.store.has_all_masks

    @property
    def measurer(self) -> Measurer:
        return Measurer(self.store.cache, self.runner)

    @property
    def first_pair(self) -> Pair:
        """The first comparison. A lone stage plays both roles."""
        lone = next(iter(self.corpus.stages), "")
        return next(iter(self.corpus.comparisons), (lone, lone))

    def adjusted(self, settings: Settings) -> Self:
        return replace(self, settings=settings)

    def parity(self, pair: Pair | None) -> Self:
        """The parity check of two stages. None goes back to the corpus itself."""
        return replace(self, parity_of=pair)

    def reloaded(self, progress: Progress = no_progress) -> Self:
        """Looks at the store again. Settings for stages that it has lost are dropped."""
        store = self.store.reopened(self.runner, progress)
        return replace(self, store=store, settings=self.settings.for_stages(store.corpus.stages))

    def score(self, progress: Progress = no_progress) -> Results:
        if self.parity_of is None:
            results = self.store.score(self.corpus, self.measurer, progress)
            if results.lead != self.corpus.config.lead:
                results = replace(results, lead=self.corpus.config.lead)
            return self.with_attributes(results, progress, self._gate_tags)
        results = self.store.score_parity(self.corpus, self.parity_of, self.measurer, progress)
        problems = (_about_stage(problem, self.parity_of[0]) for problem in results.problems)
        return replace(results, problems=tuple(p for p in problems if p.source != PHOTOS))

    @property
    def _gate_tags(self) -> list[str]:
        return [gate.by for gate in self.corpus.config.gate if gate.by]

    @property
    def tag_names(self) -> list[str]:
        """The tags, and the attributes that can be computed."""
        return tag_names(self.corpus)

    @property
    def can_explain(self) -> bool:
        """Whether there are a reference and pixels to compute attributes and kinds from."""
        return self.corpus.has_reference and self.has_all_masks and not self.parity_of

    def explainer(self, progress: Progress = no_progress) -> Explainer:
        return Explainer(self.corpus, self.store.cache, self.runner, progress)

    def with_attributes(
        self, results: Results, progress: Progress, wanted: Collection[str] | None = None
    ) -> Results:
        """Adds the attributes that are lacking. Given `wanted` tags, only if one is wanted."""
        lacking = {name for name in attribute_names(self.corpus.task) if name not in results.tags}
        if wanted is not None:
            lacking &= {name.lower() for name in wanted}
        if not lacking or not self.can_explain:
            return results
        return self.explainer(progress).with_attributes(results, self.first_pair[0])

    @property
    def has_answer(self) -> bool:
        """Whether there is a stage to judge, by a reference or against another stage."""
        return len(self.corpus.stages) >= (1 if self.corpus.has_reference else 2)

    def answer(self, results: Results, pair: Pair | None = None) -> Answer:
        """By default, of the first comparison."""
        return statement(results, pair or self.first_pair, self.ledger().reviews())

    def candidate_tables(self, results: Results, baseline: str | None = None) -> list[Table]:
        """One table of all stages, if there are more than two to tell apart."""
        if len(results.stages) < 3 or not self.corpus.has_reference:
            return []
        baseline = baseline or self.first_pair[0]
        return [candidates_table(results, baseline, self.corpus.config.gate, self.descriptions)]

    @property
    def descriptions(self) -> dict[str, str]:
        """How each stage was made, in a few words."""
        sources = [self.corpus.sources[stage] for stage in self.corpus.stages]
        return {each.name: describe_stage(each.spec.about, each.facts) for each in sources}

    @property
    def has_no_reference_by_choice(self) -> bool:
        """Whether the user said that there is none, and two stages can be compared instead."""
        is_chosen = self.corpus.config.reference == "" or self.is_recorded
        return is_chosen and not self.corpus.has_reference and len(self.corpus.stages) > 1

    @cached_property
    def _loader(self) -> CaseLoader:
        return CaseLoader(self.corpus, self.store.cache)

    def load(
        self, case_id: str, stages: Collection[str], results: Results | None, *, photo: bool = True
    ) -> CasePixels:
        """One case's pixels. Given `results`, they are the pixels that were scored, or absent."""
        return self._loader.load(case_id, stages, results, photo=photo)

    def ledger(self) -> Ledger:
        return Ledger() if self.parity_of else self.store.ledger()

    def registered(self) -> Registered | None:
        return self.store.registered()

    def registration(self, results: Results) -> RegistrationStatus:
        return self.store.registration_status(results, self.corpus.config.gate)

    def register_gates(self, results: Results) -> Path:
        """Records the gates, the protocol and the stages' pixels, and returns the record's file."""
        if self.is_editable and not self.corpus.config.gate:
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
        return self.store.register(registration)

    def close(self) -> None:
        self.store.close()


def _about_stage(problem: Problem, stage: str) -> Problem:
    """In a parity check `stage` plays the reference, but its problems are still its own."""
    if problem.source != REFERENCE:
        return problem
    return changed(problem, source=stage)


def open_evaluation(
    path: Path,
    settings: Settings | None = None,
    runner: Runner | None = None,
    progress: Progress = no_progress,
) -> Evaluation:
    """Opens a corpus folder, a `segviewer.toml`, a pack or a bundle."""
    runner = runner or Runner()
    settings = settings or Settings()
    return Evaluation(open_store(path, runner, progress, settings.sources), settings, runner)


def require_verified(evaluation: Evaluation) -> Evaluation:
    """The window can show a failed bundle under a warning; figures printed alone cannot."""
    if evaluation.verification and not evaluation.verification.ok:
        raise InputError(
            f"{evaluation.path} does not verify: {evaluation.verification.failures[0]}.",
            "Run `segviewer verify` on it for the full list.",
        )
    return evaluation


def require_comparison(evaluation: Evaluation) -> Evaluation:
    """Needs a reference, unless the user said that stages are to be compared with each other."""
    return evaluation if evaluation.has_no_reference_by_choice else require_reference(evaluation)


def require_reference(evaluation: Evaluation) -> Evaluation:
    if not evaluation.corpus.has_reference and not evaluation.store.is_on_disk:
        raise InputError(
            "The arrays have no reference to score against.",
            "Give `reference`, or compare two stages with `Workspace.parity`.",
        )
    if not evaluation.corpus.has_reference:
        raise missing_source(
            evaluation,
            f"{evaluation.path} has no reference to score against.",
            "Name it with --reference, or compare two stages with --no-reference or "
            "`segviewer parity`.",
        )
    return evaluation


def missing_source(evaluation: Evaluation, cause: str, remedy: str) -> InputError:
    """An error that also lists what could be a source, where the user can still name one."""
    if evaluation.store.is_editable and evaluation.store.is_on_disk:
        return ask_for_sources(evaluation.original, cause, remedy)
    return InputError(cause, remedy)
