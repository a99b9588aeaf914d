"""The open corpus and its scores, and the jobs that replace them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from PySide6.QtCore import QObject, Signal

from segviewer.analysis.gates import decide_all
from segviewer.analysis.query import CaseIndex
from segviewer.analysis.slices import grouping_tags
from segviewer.engine.runner import Runner
from segviewer.gui.state.background import Background, BackgroundJob, ErrorHandler
from segviewer.gui.state.persistence import (
    SavedFilters,
    ViewState,
    filters_path,
    load_json,
    view_state_path,
)
from segviewer.model.candidates import UndecidedSources
from segviewer.model.gate import GateResult
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.model.tolerance import Tolerance
from segviewer.review.ledger import Ledger
from segviewer.sources.named import NamedSources
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress
from segviewer.workspace.evaluation import Evaluation, open_evaluation
from segviewer.workspace.proposal import open_question
from segviewer.workspace.settings import Settings

_Loaded = TypeVar("_Loaded")
MOST_CASES_UNASKED = 2000
"""Attributes need every reference to be read again, so a larger corpus gets them on request."""


@dataclass(frozen=True)
class LoadedCorpus:
    """A corpus with the scores that belong to it; the two are only ever swapped together."""

    evaluation: Evaluation
    index: CaseIndex
    results: Results | None = None
    gates: tuple[GateResult, ...] = ()
    tag_values: dict[str, list[str]] = field(default_factory=dict)
    """The values of each tag that sorts cases into groups."""
    class_names: dict[int, str] = field(default_factory=dict)
    """The classes that were scored in any stage."""

    @property
    def has_attributes(self) -> bool:
        """Whether `index` has them, or never can."""
        return bool(self.index.tags.attributes) or not self.evaluation.can_explain


@dataclass(frozen=True)
class StoredState:
    """What is read from disk when a corpus opens."""

    state: ViewState
    filters: SavedFilters
    ledger: Ledger


def _tag_values(results: Results) -> dict[str, list[str]]:
    return {tag: results.tags.slices(tag).ordered_names for tag in grouping_tags(results)}


def _score(evaluation: Evaluation, progress: Progress) -> LoadedCorpus:
    results = evaluation.score(progress)
    index = CaseIndex(results.case_ids, results.tags, results)
    index.prepare_search()
    # Both are cached on first use, which must not happen on the GUI thread.
    _ = results.index_of, results.headline
    gates = decide_all(results, evaluation.corpus.config.gate)
    values = _tag_values(results)
    class_ids = {
        class_id
        for scores in results.stages.values()
        for class_id in np.unique(scores.class_id).tolist()
    }
    class_names = {class_id: results.class_name(class_id) for class_id in sorted(class_ids)}
    return LoadedCorpus(
        evaluation, index, results, gates=gates, tag_values=values, class_names=class_names
    )


class CorpusLoader(QObject):
    """Opens, scores and reloads the corpus in the background, one job at a time."""

    closing = Signal()
    """Emitted just before another corpus, or none, takes its place."""
    opened = Signal(object)
    """Carries a `StoredState`, or None on closing."""
    changed = Signal()
    pending_changed = Signal()
    attributes_added = Signal()
    refused = Signal(object, object)
    """Carries a path that did not open, and the InputError that says why."""
    undecided = Signal(object, object)
    """Carries a path whose sources the user must name, and the `UndecidedSources` to show."""

    def __init__(self, parent: QObject, background: Background, runner: Runner) -> None:
        super().__init__(parent)
        self.loaded: LoadedCorpus | None = None
        self.pending: Evaluation | None = None
        """Other settings, being scored. Pictures follow it at once; figures wait."""
        self.refused_path: Path | None = None
        """The last path that did not open."""
        self.named = NamedSources()
        """The sources that were named for the last path, whether or not it opened."""
        self._background = background
        self._runner = runner
        self._job: BackgroundJob | None = None
        self._attributes_job: BackgroundJob | None = None
        background.progressed.connect(self._drop_abandoned_preview)

    @property
    def results(self) -> Results | None:
        """The scores, even while they are hidden. Panels read `Session.results` instead."""
        return self.loaded.results if self.loaded else None

    @property
    def busy(self) -> bool:
        return self._job is not None and self._job.running

    def _start(
        self,
        title: str,
        work: Callable[[Progress], _Loaded],
        done: Callable[[_Loaded], object],
        failed: ErrorHandler | None = None,
    ) -> None:
        if self._attributes_job:
            self._attributes_job.cancel()
        self._job = self._background.run(
            "corpus", work, done, title=title, failed=failed, replaces=self._job
        )

    def open(
        self,
        path: Path,
        settings: Settings | None = None,
        then: Callable[[], object] | None = None,
    ) -> None:
        def opened(evaluation: Evaluation) -> None:
            self._ask_if_undecided(evaluation)
            if then:
                then()

        self.named = settings.sources if settings else NamedSources()
        self._open(
            path,
            lambda progress: open_evaluation(path, settings, self._runner, progress),
            then=opened,
        )

    def reopen(self, sources: NamedSources) -> None:
        """Opens the same corpus under the same settings, with its sources named otherwise."""
        assert self.loaded
        evaluation = self.loaded.evaluation
        self.open(evaluation.path, replace(evaluation.settings, sources=sources, lead=None))

    def add_attributes(self) -> None:
        """Makes the attributes available to filters and sorting, unless they are already."""
        loaded = self.loaded
        is_running = self._attributes_job and self._attributes_job.running
        if not loaded or not loaded.results or loaded.has_attributes or self.busy or is_running:
            return
        results = loaded.results

        def work(progress: Progress) -> LoadedCorpus:
            described = loaded.evaluation.with_attributes(results, progress)
            index = CaseIndex(results.case_ids, described.tags, results)
            index.prepare_search()
            return replace(loaded, index=index, tag_values=_tag_values(described))

        def done(described: LoadedCorpus) -> None:
            if self.loaded is loaded:
                self.loaded = described
                self.attributes_added.emit()

        title = "Computing attributes" if len(results) > MOST_CASES_UNASKED else ""
        self._attributes_job = self._background.run("corpus", work, done, title=title)

    def show(self, evaluation: Evaluation) -> None:
        """Shows an evaluation that is already open, such as one of arrays."""
        self._open(evaluation.path, lambda _: evaluation)

    def _open(
        self,
        path: Path,
        opener: Callable[[Progress], Evaluation],
        then: Callable[[Evaluation], object] | None = None,
    ) -> None:
        def work(progress: Progress) -> tuple[LoadedCorpus, StoredState]:
            evaluation = opener(progress)
            corpus = evaluation.corpus
            state = load_json(view_state_path(corpus.root), ViewState)
            filters = load_json(filters_path(corpus.root), SavedFilters)
            loaded = LoadedCorpus(evaluation, CaseIndex(corpus.case_ids, corpus.tags, None))
            stored_state = StoredState(state, filters, evaluation.ledger())
            return _score(evaluation, progress) if evaluation.is_recorded else loaded, stored_state

        def done(outcome: tuple[LoadedCorpus, StoredState]) -> None:
            self._replace_corpus(outcome)
            if then:
                then(outcome[0].evaluation)

        self._start("Opening", work, done, partial(self._refuse, path))

    def _refuse(self, path: Path, error: InputError) -> None:
        self.refused_path = path
        if isinstance(error, UndecidedSources) and error.candidates:
            self.undecided.emit(path, error)
        else:
            self.refused.emit(path, error)

    def _ask_if_undecided(self, evaluation: Evaluation) -> None:
        """The corpus is shown first, so that cancelling the question leaves it open."""

        def ask(question: UndecidedSources | None) -> None:
            if question and self.loaded and self.loaded.evaluation.store is evaluation.store:
                self.undecided.emit(evaluation.path, question)

        if evaluation.is_editable:
            self._background.run("question", lambda _: open_question(evaluation.original), ask)

    def show_parity(self, pair: Pair | None) -> None:
        """Opens the parity check of two stages. None goes back to the corpus itself."""
        assert self.loaded
        evaluation = self.loaded.evaluation
        if pair is None:
            self._open(evaluation.path, evaluation.parity(None).reloaded)
            return
        stored_state = StoredState(ViewState(sort="test"), SavedFilters(), Ledger())
        self._start(
            "Comparing",
            lambda p: (_score(evaluation.parity(pair), p), stored_state),
            self._replace_corpus,
        )

    def _replace_corpus(
        self, outcome: tuple[LoadedCorpus, StoredState] | tuple[None, None]
    ) -> None:
        self.closing.emit()
        if self.loaded:
            old = self.loaded.evaluation
            self._background.run("corpus", lambda _: old.close())
        self.loaded, self.pending = outcome[0], None
        self.opened.emit(outcome[1])

    def close(self) -> None:
        for job in filter(None, (self._job, self._attributes_job)):
            job.cancel()
        self._replace_corpus((None, None))

    def score(self) -> None:
        assert self.loaded
        evaluation = self.loaded.evaluation
        self._start("Scoring", lambda progress: _score(evaluation, progress), self._replace_scores)

    def reload(self, then: Callable[[], object] | None = None) -> None:
        """Looks at the files again, and scores whatever changed."""
        assert self.loaded
        old = self.loaded.evaluation

        def work(progress: Progress) -> LoadedCorpus:
            return _score(old.reloaded(progress), progress)

        def done(loaded: LoadedCorpus) -> None:
            self._replace_scores(loaded)
            if then:
                then()

        self._start("Reloading", work, done)

    def adjust(
        self,
        *,
        tolerance: Tolerance | None = None,
        thresholds: Mapping[str, float] | None = None,
        min_scores: Mapping[str, float] | None = None,
    ) -> None:
        """Re-scores under other settings. Raises InputError at once if they are not valid."""
        assert self.loaded
        current = self.pending or self.loaded.evaluation
        settings = current.settings
        if tolerance is not None:
            settings = replace(settings, tolerance=tolerance)
        if thresholds:
            settings = replace(settings, thresholds={**settings.thresholds, **thresholds})
        if min_scores:
            settings = replace(settings, min_scores={**settings.min_scores, **min_scores})
        adjusted = current.adjusted(settings)
        self._start("Re-scoring", lambda progress: _score(adjusted, progress), self._replace_scores)
        self.pending = adjusted
        self.pending_changed.emit()

    def _replace_scores(self, loaded: LoadedCorpus) -> None:
        self.loaded, self.pending = loaded, None
        self.changed.emit()
        if len(loaded.index.case_ids) <= MOST_CASES_UNASKED:
            self.add_attributes()
        cache = loaded.evaluation.measurer.cache
        if cache and cache.trouble:
            self._background.failed.emit(InputError(cache.trouble, ""))

    def _drop_abandoned_preview(self) -> None:
        if self.pending and not self.busy:
            self.pending = None
            self.pending_changed.emit()
