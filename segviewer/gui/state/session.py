"""The state that all panels share: which cases are listed, which is shown, and how."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Unpack

from msgspec.structs import replace
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from segviewer.analysis.query import Query
from segviewer.engine.runner import Runner
from segviewer.gui.state.background import Background
from segviewer.gui.state.camera import Camera
from segviewer.gui.state.case_queue import CaseQueue
from segviewer.gui.state.insights import Insights
from segviewer.gui.state.loader import CorpusLoader, StoredState
from segviewer.gui.state.on_screen import OnScreen
from segviewer.gui.state.persistence import (
    Preferences,
    QueryChanges,
    StateChanges,
    ViewState,
    fitted_query,
    fitted_state,
    view_state_path,
)
from segviewer.gui.state.presentation import Presentation, presentation_of
from segviewer.gui.state.requests import FinishTyping, RequestBus
from segviewer.gui.state.reviews import ReviewState
from segviewer.gui.state.saved import SavedSettings
from segviewer.gui.state.scenes import Prepare, SceneFeed, predrawing
from segviewer.model.metric import Metric
from segviewer.model.results import Results
from segviewer.model.review import Pair, Reviewer
from segviewer.render.framing import Zoom
from segviewer.render.look import ROLES, Look, LookChanges
from segviewer.render.scene import Scene
from segviewer.sources.base import Corpus
from segviewer.workspace.evaluation import Evaluation

_PREFETCHED_STEPS = (1, 2, -1, 3)
_SORT_FIELDS = {"sort", "sort_attribute", "reverse", "metric"}
_LIST_FIELDS = {"query", "is_folded", "open_groups", *_SORT_FIELDS}
_LOOK_FIELDS = {"look", "zoom_locked", "crop_thumbnails", "thumbnail_width"}


class Session(QObject):
    """Holds the `ViewState`, and keeps the list and the scene in step with it.

    Panels read the session, change it through `update` and `go_to`, and follow its signals. They
    never call each other. Every other job belongs to one of its parts, listed in `__init__`.
    """

    corpus_changed = Signal()
    """The corpus, its scores, the stages compared or the audit changed."""
    list_changed = Signal()
    case_selected = Signal()
    """Another case is selected. Its scene may still be loading."""
    scene_changed = Signal()
    look_changed = Signal()
    page_changed = Signal()
    playback_stopped = Signal()
    theme_changed = Signal()
    status_message = Signal(str)

    def __init__(
        self, window: QWidget, runner: Runner, reviewer: Reviewer, preferences: Preferences
    ) -> None:
        super().__init__(window)
        self.window = window
        """The parent of dialogs."""
        self.state = ViewState()
        self.requests = RequestBus()
        self.background = Background(self)
        self.loader = CorpusLoader(self, self.background, runner)
        self.reviews = ReviewState(self, self.background, reviewer)
        self.saved = SavedSettings(self.background, preferences)
        self.insights = Insights(self, self.background)
        self.camera = Camera(self)
        self.on_screen = OnScreen(self)
        self.queue = CaseQueue()
        self.scene: Scene | None = None
        """The scene to draw. While the selected case loads, it is the previous one, or None."""
        self.photo_scene: Scene | None = None
        """The same, unless one object is selected: then it is the scene of that object's photo."""
        self._photo_look: Look | None = None
        """The look to go back to from a selected object."""
        self._upcoming: Sequence[str] = ()
        """The cases that will be shown next, if they are not the next in the list."""
        self.is_playing = False
        """Whether a video is playing. Panels that are slow to redraw wait until it stops."""
        self._feed = SceneFeed(self.background, self._show_scene)
        self._scene_loaded_for: object = None
        self._selects_first_case = False
        """Until the user chooses a case, the selection follows the top of the list."""
        self._score_after_first_photo = False
        self._state_path: Path | None = None
        self._pauses: list[QTimer] = []
        self._prefetch_timer = self.pause(4, self._prefetch)
        self._save_timer = self._single_shot(800, self._save_state)
        self.loader.closing.connect(self._save_before_close)
        self.loader.opened.connect(self._on_opened)
        self.loader.changed.connect(self._on_corpus_changed)
        self.loader.pending_changed.connect(self._reload_scene)
        self.loader.attributes_added.connect(self._rebuild_queue)
        self.insights.disagreement_changed.connect(self._on_disagreement)
        self.reviews.changed.connect(self._on_reviews_changed)
        self.reviews.save_failed.connect(self._return_to_case)

    def _single_shot(self, interval_ms: int, call: Callable[[], object]) -> QTimer:
        timer = QTimer(self, singleShot=True, interval=interval_ms)
        timer.timeout.connect(call)
        return timer

    def pause(self, interval_ms: int, call: Callable[[], object]) -> QTimer:
        """A timer for work that waits a moment. The session is not idle while it runs."""
        self._pauses.append(self._single_shot(interval_ms, call))
        return self._pauses[-1]

    @property
    def is_open(self) -> bool:
        return self.loader.loaded is not None

    @property
    def is_idle(self) -> bool:
        """Whether no work is running or about to start."""
        is_waiting = any(timer.isActive() for timer in self._pauses) or self.on_screen.is_settling
        return self.background.idle and not is_waiting

    @property
    def evaluation(self) -> Evaluation:
        assert self.loader.loaded
        return self.loader.loaded.evaluation

    @property
    def corpus(self) -> Corpus:
        return self.evaluation.corpus

    @property
    def presentation(self) -> Presentation:
        """Stage names, scores and reviews as they may be shown now."""
        return presentation_of(self.loader, self.reviews, self.state)

    @property
    def results(self) -> Results | None:
        """The scores; None before scoring has ended, and while they are hidden."""
        loaded = self.presentation.loaded
        return loaded.results if loaded else None

    @property
    def pair(self) -> Pair:
        return self.state.stages

    @property
    def is_paired(self) -> bool:
        return self.state.is_paired

    @property
    def look(self) -> Look:
        return self.state.look or Look()

    @property
    def metric(self) -> Metric:
        metrics = self.corpus.task.metrics
        return next(metric for metric in metrics if metric.id == self.state.metric)

    @property
    def index(self) -> int | None:
        """The selected case's position in the corpus; None for a picture that is not a case."""
        if self.loader.loaded is None:
            return None
        return self.loader.loaded.index.index_of.get(self.state.case_id or "")

    @property
    def row(self) -> int | None:
        """The selected case's position in the list; None if the filter hides it."""
        return self.queue.row_of(self.state.case_id)

    @property
    def current_scene(self) -> Scene | None:
        """The scene of the selected case, or None while it loads."""
        return self.scene if self._scene_loaded_for == self._selection else None

    @property
    def _selection(self) -> object:
        return self.state.case_id, self.pair, self.state.audit, self.state.page == "grid"

    @property
    def first_zoom(self) -> Zoom:
        """Frames of a video show the whole photo, so that the picture holds still."""
        return "photo" if self._upcoming else "target"

    @property
    def lists_nothing(self) -> bool:
        """Whether the filter hides every case.

        A filter on reviews empties as the work ends, and then the last case stays in view.
        """
        return not self.queue and self.index is not None and not self.state.query.uses_reviews

    def update(self, **changes: Unpack[StateChanges]) -> None:
        """Changes the view state, and emits the signals of whatever differs."""
        if "query" in changes:
            changes["query"] = fitted_query(changes["query"], self.corpus)
        before = self.state
        self.state = replace(before, **changes)
        changed = {name for name, value in changes.items() if getattr(before, name) != value}
        if changed & {"pair", "audit"}:
            self._change_comparison(is_new_audit="audit" in changed)
        elif changed & _LIST_FIELDS or before.class_id != self.state.class_id:
            self._rebuild_queue()
            if self.queue and (changed & _SORT_FIELDS or self.row is None):
                self.go_to(self.queue.case_at(0))
        if "page" in changed and "grid" in (before.page, self.state.page):
            self._load_other_stages()
        if changed & _LOOK_FIELDS:
            self.look_changed.emit()
        if "page" in changed:
            self.on_screen.report(None)
            self.page_changed.emit()
        self._save_timer.start()

    def set_look(self, **changes: Unpack[LookChanges]) -> None:
        self.update(look=replace(self.look, **changes))

    def set_query(self, **changes: Unpack[QueryChanges]) -> None:
        self.update(query=replace(self.state.query, **changes))

    def show_cases(self, query: Query, pair: Pair | None = None) -> None:
        """Lists the cases behind a figure, by that figure's metric, and opens the first."""
        metric = ""
        if query.outcome:
            metric = query.outcome[0]
        elif query.ranges:
            metric = query.ranges[0].metric
        self.update(
            query=query,
            pair=pair or self.pair,
            metric=metric or self.state.metric,
            look=replace(self.look, class_id=query.class_id),
            audit=None,
            page="case",
        )
        if self.queue:
            self.go_to(self.queue.case_at(0))

    def go_to(self, case_id: str, upcoming: Sequence[str] = ()) -> None:
        """Selects a case, whether or not it is listed. `upcoming` cases are loaded ahead."""
        self.keep_current_case()
        self._upcoming = upcoming
        self._select(case_id)

    def select_object(self, number: int | None) -> None:
        """Shows one of the photo's objects as three masks. None shows them all again."""
        if self.photo_scene is None:
            return
        self.camera.change_number = None
        if number is None:
            self.scene = self.photo_scene
            self._restore_photo_look()
        else:
            self.scene = self.photo_scene.of_object(number)
            if self._photo_look is None:
                self._photo_look = self.look
                self.set_look(fills=frozenset(), outlines=frozenset(ROLES))
        self.scene_changed.emit()

    def _restore_photo_look(self) -> None:
        look, self._photo_look = self._photo_look, None
        if look:
            self.set_look(fills=look.fills, outlines=look.outlines)

    def step(self, rows: int) -> None:
        """Moves the selection down the list, or up, and stops at its ends."""
        if not self.queue:
            return
        current = self.row
        row = 0 if current is None else min(max(current + rows, 0), len(self.queue) - 1)
        if row != current:
            self.go_to(self.queue.case_at(row))

    def keep_current_case(self) -> None:
        """The user has begun on this case, so the end of scoring must not select another."""
        self._selects_first_case = False

    def close(self) -> None:
        self._save_before_close()
        self.background.close(keeping=self.reviews.writes + self.saved.writes)
        if self.is_open:
            self.evaluation.close()

    def _save_before_close(self) -> None:
        self.requests.send(FinishTyping())
        self._save_state()

    def _save_state(self) -> None:
        self._save_timer.stop()
        if self._state_path:
            look = replace(self._photo_look or self.look, flipped=False, photo_only=False)
            case_id = None if self._selects_first_case else self.state.case_id
            state = replace(self.state, look=look, case_id=case_id)
            self.saved.save_view_state(self._state_path, state)

    def _on_opened(self, stored: StoredState | None) -> None:
        self.scene = self.photo_scene = self._photo_look = None
        self._upcoming = ()
        self._state_path = None
        self.on_screen.report(None)
        if stored:
            self._restore(stored)
        else:
            self.state = ViewState()
            self.reviews.start(None, self.reviews.ledger)
        self._on_corpus_changed()
        self.scene_changed.emit()
        self.look_changed.emit()
        self.page_changed.emit()

    def _restore(self, stored: StoredState) -> None:
        evaluation = self.evaluation
        self.state = stored.state
        self.saved.filters = stored.filters
        self.reviews.start(evaluation.journal, stored.ledger)
        if not evaluation.parity_of:
            self._state_path = view_state_path(self.corpus.root)
            if evaluation.store.is_on_disk:
                self.saved.add_recent(evaluation.path)
        requested = evaluation.settings.compare
        if requested and self.state.pair not in requested and not self.state.audit:
            self.state = replace(self.state, pair=None)
        self._selects_first_case = self.index is None
        self._score_after_first_photo = self.loader.results is None

    def _change_comparison(self, *, is_new_audit: bool) -> None:
        self.requests.send(FinishTyping())
        if is_new_audit:
            self.reviews.start_audit()
        self._selects_first_case = is_new_audit and self.state.audit is not None
        self._on_corpus_changed()

    def _on_corpus_changed(self) -> None:
        # The old list may name cases that the new corpus lacks.
        self.queue = CaseQueue()
        if self.is_open:
            self.state = fitted_state(self.state, self.evaluation)
        evaluation = self.evaluation if self.is_open else None
        self.insights.set_comparison(evaluation, self.results, self.pair)
        self.reviews.set_comparison(self.pair, self.loader.results, blind=self.state.is_blind)
        self._feed.reset(self.presentation.scene_source() if self.is_open else None)
        self._rebuild_queue()
        self.corpus_changed.emit()
        if self.is_open:
            self._select(self._case_to_show())
            if self.loader.results is not None:
                self._selects_first_case = False

    def _case_to_show(self) -> str:
        is_filtered_out = self.row is None and self.loader.results is not None
        is_gone = self.index is None or is_filtered_out
        if self.state.case_id and not is_gone and not self._selects_first_case:
            return self.state.case_id
        return self.queue.case_at(0) if self.queue else self.corpus.case_ids[0]

    def _reload_scene(self) -> None:
        self.corpus_changed.emit()
        self._load_other_stages()

    def _load_other_stages(self) -> None:
        self._feed.reset(self.presentation.scene_source())
        self._select(self.state.case_id or self.corpus.case_ids[0])

    def _on_disagreement(self) -> None:
        was_at_top = self.row == 0
        self._rebuild_queue()
        if was_at_top and self.state.sort == "disagreement" and not self.state.audit:
            self._select(self.queue.case_at(0))

    def _on_reviews_changed(self) -> None:
        self.insights.update_answer(self.reviews.ledger, frozenset(self.reviews.wrong_references))
        query = self.state.query
        lists_by_review = query.uses_reviews or query.search or self.state.sort == "verdict"
        if self.is_open and self.state.pair and lists_by_review:
            self._rebuild_queue()

    def _return_to_case(self, case_id: str) -> None:
        if self.is_open and case_id in self.corpus.case_ids:
            self.go_to(case_id)

    def _rebuild_queue(self) -> None:
        if loaded := self.loader.loaded:
            state = self.state
            if state.sort == "disagreement" and not state.audit:
                self.insights.need_disagreement()
            if state.sort == "attribute" or state.query.tags.keys() - loaded.index.tags.keys():
                self.loader.add_attributes()
            disagreement = self.insights.disagreement
            self.queue = CaseQueue.of(loaded.index, state, self.metric, self.reviews, disagreement)
        self.list_changed.emit()

    def _select(self, case_id: str) -> None:
        self.requests.send(FinishTyping())
        self.state = replace(self.state, case_id=case_id)
        self.case_selected.emit()
        self._feed.request(case_id, self._predrawing())
        self._save_timer.start()

    def _predrawing(self) -> Prepare:
        # Only the timeline names upcoming cases, and it takes the place of the strip of tiles.
        return predrawing(self.state, self.camera, self.first_zoom, with_tiles=not self._upcoming)

    def _show_scene(self, scene: Scene | None) -> None:
        if not (scene and self.scene and self.scene.pixels.case_id == scene.pixels.case_id):
            self.camera.change_number = None
        self.scene = self.photo_scene = scene
        self._restore_photo_look()
        self._scene_loaded_for = self._selection
        self.scene_changed.emit()
        if scene:
            self._prefetch_timer.start()

    def _prefetch(self) -> None:
        """Runs once the photo is on screen, which neither it nor the first scoring may delay."""
        if not self.is_open:
            return
        if self._score_after_first_photo:
            self._score_after_first_photo = False
            if not self.loader.busy:
                self.loader.score()
        if self._upcoming:
            self._feed.prefetch(self._upcoming, self._predrawing())
        elif (row := self.row) is not None:
            rows = [row + step for step in _PREFETCHED_STEPS if 0 <= row + step < len(self.queue)]
            case_ids = [self.queue.case_at(neighbour) for neighbour in rows]
            self._feed.prefetch(case_ids, self._predrawing())
