"""The one state holder: which cases are listed, which is shown, and how."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QObject, QTimer, Signal

from segviewer.analysis.query import Column, Query, ordered
from segviewer.engine.runner import Runner
from segviewer.gui.state import persistence
from segviewer.gui.state.background import Background, BackgroundJob
from segviewer.gui.state.loader import CorpusLoader, StoredState
from segviewer.gui.state.persistence import (
    Preferences,
    SavedFilters,
    ViewState,
    fitted,
    fitted_query,
)
from segviewer.gui.state.reviews import ReviewState
from segviewer.gui.state.scenes import SceneFeed, SceneSource
from segviewer.gui.theme import theme
from segviewer.model.metric import Metric
from segviewer.model.results import Results
from segviewer.model.review import VERDICTS, Pair, Reviewer
from segviewer.pixels import Array
from segviewer.render.look import Look
from segviewer.render.paint import painted
from segviewer.render.scene import Scene
from segviewer.render.tiles import change_tiles
from segviewer.render.viewport import Viewport
from segviewer.sources.base import Corpus
from segviewer.workspace.evaluation import Evaluation
from segviewer.workspace.snapshot import framing

_PREFETCHED_STEPS = (1, 2, -1, 3)
_MOST_RECENT = 8
_RELISTING = {"pair", "metric", "sort", "reverse", "query", "audit"}


class Session(QObject):
    corpus_changed = Signal()
    """The corpus, its scores, or the stages compared."""
    list_changed = Signal()
    case_selected = Signal()
    scene_changed = Signal()
    look_changed = Signal()
    page_changed = Signal()
    theme_changed = Signal()
    asked = Signal(str, object)
    """A request for whichever panel can meet it, such as ("zoom", box) or ("note", None)."""
    pointed = Signal(object)
    zoomed = Signal()
    status_message = Signal(str)

    def __init__(
        self, parent: QObject, runner: Runner, reviewer: Reviewer, preferences: Preferences
    ) -> None:
        super().__init__(parent)
        self.preferences, self.state, self.filters = preferences, ViewState(), SavedFilters()
        self.background = Background(self)
        self.loader = CorpusLoader(self, self.background, runner)
        self.reviews = ReviewState(self, self.background, reviewer)
        self.order: Array = np.empty(0, np.int64)
        self.scene: Scene | None = None
        self.spot: int | None = None
        """Which of the scene's largest changes is zoomed to."""
        self.viewport = Viewport(800, 600, 1, 0, 0)
        self.density = 1.0
        self._feed = SceneFeed(self.background, self._show)
        self._follows_queue = self._score_after_first_photo = False
        self._place_file: Path | None = None
        self._saves: list[BackgroundJob] = []
        self._scene_terms: object = None
        self._prefetch_timer = self._timer(4, self._prefetch)
        self._save_timer = self._timer(800, self._save_place)
        self.loader.leaving.connect(self._save_before_close)
        self.loader.opened.connect(self._on_opened)
        self.loader.changed.connect(self._on_corpus_changed)
        self.loader.previewing.connect(self._reload_scene)
        self.reviews.changed.connect(self._on_reviews_changed)
        self.reviews.lost.connect(lambda case_id: self.go_to(case_id) if case_id else None)

    def _timer(self, interval_ms: int, call: Callable[[], object]) -> QTimer:
        timer = QTimer(self, singleShot=True, interval=interval_ms)
        timer.timeout.connect(call)
        return timer

    @property
    def is_open(self) -> bool:
        return self.loader.loaded is not None

    @property
    def is_about_to_work(self) -> bool:
        """Prefetching, and a new corpus's scoring, wait until the photo is on screen."""
        return self._prefetch_timer.isActive()

    @property
    def evaluation(self) -> Evaluation:
        assert self.loader.loaded
        return self.loader.loaded.evaluation

    @property
    def corpus(self) -> Corpus:
        return self.evaluation.corpus

    @property
    def results(self) -> Results | None:
        return self.loader.loaded.results if self.loader.loaded else None

    @property
    def pair(self) -> Pair:
        return self.state.pair or ("", "")

    @property
    def is_paired(self) -> bool:
        return self.pair[0] != self.pair[1]

    @property
    def look(self) -> Look:
        return self.state.look or Look()

    @property
    def metric(self) -> Metric:
        return next(each for each in self.corpus.task.metrics if each.id == self.state.metric)

    @property
    def blind(self) -> bool:
        return self.blind_seed is not None

    @property
    def index(self) -> int | None:
        """Of the current case in the corpus; None for a picture that is no case."""
        return (
            self.loader.loaded.index.index_of.get(self.state.case_id or "")
            if self.loader.loaded
            else None
        )

    @property
    def row(self) -> int | None:
        """Of the current case in the list; None if the filter hides it."""
        index = self.index
        rows = np.flatnonzero(self.order == (-1 if index is None else index))
        return int(rows[0]) if len(rows) else None

    @property
    def blind_seed(self) -> int | None:
        audit = self.state.audit
        return audit.seed if audit and audit.blind else None

    @property
    def scene_source(self) -> SceneSource:
        pending, seed = self.loader.pending, self.blind_seed
        return SceneSource(
            pending or self.evaluation, None if pending else self.results, self.pair, seed
        )

    @property
    def current_scene(self) -> Scene | None:
        """None while `scene` is still that of another case or pair: nobody judges the unseen."""
        is_of_case = self.scene and self.scene.pixels.case_id == self.state.case_id
        return (
            self.scene
            if is_of_case and self._scene_terms == (self.pair, self.state.audit)
            else None
        )

    @property
    def lists_nothing(self) -> bool:
        """A filter on reviews empties as the work ends, and leaves the last case in view."""
        return not len(self.order) and self.index is not None and not self.state.query.review

    def case_at(self, row: int) -> str:
        return self.corpus.case_ids[self.order[row]]

    def values(self, column: Column) -> Array:
        assert self.loader.loaded
        return self.loader.loaded.index.values(
            self.pair, self.metric.id, column, self.look.class_id
        )

    def update(self, **changes: Any) -> None:
        """Changes the place, and tells whoever is concerned."""
        if "query" in changes:
            changes["query"] = fitted_query(changes["query"], self.corpus)
        changed = {key for key, value in changes.items() if getattr(self.state, key) != value}
        before, self.state = self.state, replace(self.state, **changes)
        if changed & {"pair", "audit"}:
            self.asked.emit("finish typing", None)
            if "audit" in changed:
                self.reviews.begin_afresh()
            self._follows_queue = "audit" in changed and self.state.audit is not None
            self._on_corpus_changed()
        elif changed & _RELISTING or (before.look and before.look.class_id != self.look.class_id):
            self._relist(follow=bool(changed & {"sort", "reverse", "metric"}))
        if changed & {"look", "zoom_locked", "crop_thumbnails"}:
            self.look_changed.emit()
        if "page" in changed:
            self.page_changed.emit()
        self._save_timer.start()

    def set_look(self, **changes: Any) -> None:
        self.update(look=replace(self.look, **changes))

    def set_query(self, **changes: Any) -> None:
        self.update(query=replace(self.state.query, **changes))

    def show_cases(self, query: Query, pair: Pair | None = None) -> None:
        """Lists the cases behind a figure, and opens the first."""
        named = (
            query.outcome[0] if query.outcome else query.ranges[0].metric if query.ranges else ""
        )
        look = replace(self.look, class_id=query.class_id)
        self.update(
            query=query,
            pair=pair or self.pair,
            metric=named or self.state.metric,
            look=look,
            audit=None,
            page="case",
        )
        if len(self.order):
            self.go_to(self.case_at(0))

    def go_to(self, case_id: str) -> None:
        self._follows_queue = False
        self._move(case_id)

    def step(self, rows: int) -> None:
        if len(self.order):
            row = 0 if self.row is None else min(max(self.row + rows, 0), len(self.order) - 1)
            if row != self.row:
                self.go_to(self.case_at(row))

    def prefer(self, **changes: Any) -> None:
        self.preferences = replace(self.preferences, **changes)
        self._store(persistence.preferences_path(), self.preferences)

    def save_filter(self, name: str, query: Query | None) -> None:
        """None forgets it."""
        kept = {
            key: each
            for key, each in (self.filters.filters | {name: query}).items()
            if each is not None
        }
        self.filters = filters = SavedFilters(filters=kept)
        path = persistence.filters_path(self.corpus.root)
        self._saves.append(
            self.background.run("memory", lambda _: persistence.save_json(path, filters))
        )

    def keep_current_case(self) -> None:
        """The user has begun on this case, so the end of scoring must not take it away."""
        self._follows_queue = False

    def close(self) -> None:
        self._save_before_close()
        self.background.close(self.reviews.writes + self._saves)
        if self.is_open:
            self.evaluation.close()

    def _store(self, path: Path, value: ViewState | Preferences) -> None:
        def write(_: object) -> None:
            # Losing one's place is no reason to interrupt the work.
            with suppress(OSError):
                persistence.save_json(path, value)

        self._saves = [job for job in self._saves if job.running]
        self._saves.append(self.background.run("memory", write))

    def _save_place(self) -> None:
        self._save_timer.stop()
        if self._place_file:
            look = replace(self.look, flipped=False, photo_only=False)
            case_id = None if self._follows_queue else self.state.case_id
            self._store(self._place_file, replace(self.state, look=look, case_id=case_id))

    def _save_before_close(self) -> None:
        self.asked.emit("finish typing", None)
        self._save_place()

    def _on_opened(self, arrival: StoredState | None) -> None:
        self.scene = self._place_file = None
        self.state = arrival.place if arrival else ViewState()
        self.reviews.start(
            self.evaluation.journal if arrival else None,
            arrival.ledger if arrival else self.reviews.ledger,
        )
        if arrival:
            evaluation, self.filters = self.evaluation, arrival.filters
            if not evaluation.parity_of:
                self._place_file = persistence.place_path(self.corpus.root)
                recent = dict.fromkeys((str(evaluation.path), *self.preferences.recent))
                self.prefer(recent=tuple(recent)[:_MOST_RECENT])
            asked_for = evaluation.settings.compare
            if asked_for and self.state.pair not in asked_for and not self.state.audit:
                self.state = replace(self.state, pair=None)
            self._follows_queue = self.index is None
            self._score_after_first_photo = self.results is None
        self._on_corpus_changed()
        for signal in (self.scene_changed, self.look_changed, self.page_changed):
            signal.emit()

    def _on_corpus_changed(self) -> None:
        # The old order may point past the end of the new corpus.
        self.order = np.empty(0, np.int64)
        if self.is_open:
            self.state = fitted(self.state, self.evaluation)
        self.reviews.follow(self.pair, self.results, self.blind)
        self._feed.reset(self.scene_source if self.is_open else None)
        self._relist(follow=self._follows_queue, moving=False)
        self.corpus_changed.emit()
        if self.is_open:
            first = self.case_at(0) if len(self.order) else self.corpus.case_ids[0]
            hidden = self.index is None or (self.row is None and self.results is not None)
            self._move(first if self._follows_queue or hidden else self.state.case_id or first)
            self._follows_queue = self._follows_queue and self.results is None

    def _reload_scene(self) -> None:
        self._feed.reset(self.scene_source)
        self.corpus_changed.emit()
        self._move(self.state.case_id or self.corpus.case_ids[0])

    def _on_reviews_changed(self) -> None:
        if (
            self.is_open
            and self.state.pair
            and (self.state.query.review or self.state.sort == "verdict")
        ):
            self._relist(follow=False, moving=False)

    def _relist(self, follow: bool, moving: bool = True) -> None:
        self.order = self._ordered() if self.is_open else np.empty(0, np.int64)
        self.list_changed.emit()
        if moving and len(self.order) and (follow or self.row is None):
            self.go_to(self.case_at(0))

    def _ordered(self) -> Array:
        assert self.loader.loaded
        index, place, states = self.loader.loaded.index, self.state, self.reviews.states
        if place.audit:
            return np.array(
                [index.index_of[c] for c in place.audit.case_ids if c in index.index_of], np.int64
            )
        chosen = index.matching(place.query, self.pair, states, self.look.class_id)
        if place.sort == "case":
            values = np.arange(len(chosen), dtype=np.float64)
        elif place.sort == "verdict":
            values = np.full(len(chosen), np.nan)
            for rank, name in enumerate(("stale", *VERDICTS)):
                values[index.marked(states.get(name, ()))] = rank
        else:
            values = self.values(place.sort if self.is_paired else "test") * self.metric.sign
        return ordered(chosen, values, reverse=place.reverse)

    def _move(self, case_id: str) -> None:
        self.asked.emit("finish typing", None)
        self.state = replace(self.state, case_id=case_id)
        self.case_selected.emit()
        self._feed.request(case_id, self._warmer())
        self._save_timer.start()

    def _warmer(self) -> Callable[[Scene], None]:
        """Draws a loaded case as the canvas will, while still off the GUI thread."""
        look, viewport, density = self.look, self.viewport, self.density
        locked, backdrop = self.state.zoom_locked, theme().canvas

        def warm(scene: Scene) -> None:
            size = viewport.width, viewport.height
            framed = viewport if locked else framing(scene, look, "target", *size)
            scene.prepare(look.class_id, Viewport.fitting(scene.whole, *size).scale)
            painted(scene, look, framed.kept_on(scene.width, scene.height), density, backdrop)
            change_tiles(scene, look, density)

        return warm

    def _show(self, scene: Scene) -> None:
        if self.scene is None or self.scene.pixels.case_id != scene.pixels.case_id:
            self.spot = None
        self.scene, self._scene_terms = scene, (self.pair, self.state.audit)
        self.scene_changed.emit()
        self._prefetch_timer.start()

    def _prefetch(self) -> None:
        if not self.is_open:
            return
        if self._score_after_first_photo:
            self._score_after_first_photo = False
            if not self.loader.busy:
                self.loader.score()
        if (row := self.row) is not None:
            rows = [row + step for step in _PREFETCHED_STEPS if 0 <= row + step < len(self.order)]
            self._feed.prefetch([self.case_at(each) for each in rows], self._warmer())
