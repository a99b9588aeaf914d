"""The open corpus and its scores, and the jobs that replace them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from segviewer.analysis.gates import decide
from segviewer.analysis.query import CaseIndex
from segviewer.analysis.slices import grouping_tags
from segviewer.engine.runner import Runner
from segviewer.gui.state.background import Background, BackgroundJob
from segviewer.gui.state.persistence import (
    SavedFilters,
    ViewState,
    filters_path,
    load_json,
    place_path,
)
from segviewer.model.gate import GateResult
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.review.ledger import Ledger
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress
from segviewer.workspace.evaluation import Evaluation, open_evaluation
from segviewer.workspace.settings import Settings


@dataclass(frozen=True)
class LoadedCorpus:
    """A corpus with the scores that belong to it; the two are only ever swapped together."""

    evaluation: Evaluation
    index: CaseIndex
    results: Results | None = None
    gates: tuple[GateResult, ...] = ()
    tag_values: dict[str, list[str]] | None = None


@dataclass(frozen=True)
class StoredState:
    """What is read from disk when a corpus opens."""

    place: ViewState
    filters: SavedFilters
    ledger: Ledger


def _scored(evaluation: Evaluation, progress: Progress) -> LoadedCorpus:
    results = evaluation.score(progress)
    index = CaseIndex(results.case_ids, results.tags, results)
    index.prepare_search()
    # Both are cached on first use, which must not happen on the GUI thread.
    _ = results.index_of, results.headline
    gates = tuple(decide(results, gate) for gate in evaluation.corpus.config.gate)
    values = {tag: results.tags.slices(tag).ordered_names for tag in grouping_tags(results)}
    return LoadedCorpus(evaluation, index, results, gates, values)


class CorpusLoader(QObject):
    leaving = Signal()
    """Just before another corpus, or none, takes its place."""
    opened = Signal(object)
    """With an `StoredState`, or None on closing."""
    changed = Signal()
    previewing = Signal()
    refused = Signal(object, object)
    """A path that did not open, and why."""

    def __init__(self, parent: QObject, background: Background, runner: Runner) -> None:
        super().__init__(parent)
        self.loaded: LoadedCorpus | None = None
        self.pending: Evaluation | None = None
        """Other settings, being scored. Pictures follow it at once; figures wait."""
        self._background, self._runner = background, runner
        self._job: BackgroundJob | None = None
        background.progressed.connect(self._drop_abandoned_preview)

    @property
    def busy(self) -> bool:
        return self._job is not None and self._job.running

    def _start(
        self, title: str, work: Callable, done: Callable, failed: Callable | None = None
    ) -> None:
        self._job = self._background.run(
            "corpus", work, done, title=title, failed=failed, replaces=self._job
        )

    def open(self, path: Path, settings: Settings | None = None) -> None:
        self._open(path, lambda progress: open_evaluation(path, settings, self._runner, progress))

    def show(self, evaluation: Evaluation) -> None:
        """Shows an evaluation that is already open, such as one of arrays."""
        self._open(evaluation.path, lambda _: evaluation)

    def _open(self, path: Path, opener: Callable[[Progress], Evaluation]) -> None:
        def work(progress: Progress) -> tuple[LoadedCorpus, StoredState]:
            evaluation = opener(progress)
            corpus = evaluation.corpus
            place = load_json(place_path(corpus.root), ViewState)
            filters = load_json(filters_path(corpus.root), SavedFilters)
            loaded = LoadedCorpus(evaluation, CaseIndex(corpus.case_ids, corpus.tags, None))
            arrival = StoredState(place, filters, evaluation.ledger())
            return _scored(evaluation, progress) if evaluation.is_recorded else loaded, arrival

        self._start("Opening", work, self._arrive, lambda error: self.refused.emit(path, error))

    def show_parity(self, pair: Pair | None) -> None:
        """Of two stages; None goes back to the corpus itself."""
        assert self.loaded
        evaluation = self.loaded.evaluation
        if pair is None:
            self._open(evaluation.path, evaluation.parity(None).reloaded)
            return
        arrival = StoredState(ViewState(sort="test"), SavedFilters(), Ledger())
        self._start(
            "Comparing", lambda p: (_scored(evaluation.parity(pair), p), arrival), self._arrive
        )

    def _arrive(self, outcome: tuple[LoadedCorpus, StoredState] | tuple[None, None]) -> None:
        self.leaving.emit()
        if self.loaded:
            old = self.loaded.evaluation
            self._background.run("corpus", lambda _: old.close())
        self.loaded, self.pending = outcome[0], None
        self.opened.emit(outcome[1])

    def close(self) -> None:
        if self._job:
            self._job.cancel()
        self._arrive((None, None))

    def score(self) -> None:
        assert self.loaded
        evaluation = self.loaded.evaluation
        self._start("Scoring", lambda progress: _scored(evaluation, progress), self._swap)

    def reload(self, then: Callable[[], object] | None = None) -> None:
        """Looks at the files again, and scores whatever changed."""
        assert self.loaded
        old = self.loaded.evaluation

        def work(progress: Progress) -> LoadedCorpus:
            return _scored(old.reloaded(progress), progress)

        def done(loaded: LoadedCorpus) -> None:
            self._swap(loaded)
            if then:
                then()

        self._start("Reloading", work, done)

    def adjust(self, **settings: object) -> None:
        """Re-scores under other settings. Raises InputError at once if they are not valid."""
        assert self.loaded
        current = self.pending or self.loaded.evaluation
        adjusted = current.adjusted(replace(current.settings, **settings))  # type: ignore[arg-type]
        self._start("Re-scoring", lambda progress: _scored(adjusted, progress), self._swap)
        self.pending = adjusted
        self.previewing.emit()

    def _swap(self, loaded: LoadedCorpus) -> None:
        self.loaded, self.pending = loaded, None
        self.changed.emit()
        cache = loaded.evaluation.measurer.cache
        if cache and cache.trouble:
            self._background.failed.emit(InputError(cache.trouble, ""))

    def _drop_abandoned_preview(self) -> None:
        if self.pending and not self.busy:
            self.pending = None
            self.previewing.emit()
