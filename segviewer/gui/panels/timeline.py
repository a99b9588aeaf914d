"""The panel under a video's frame: it steps through frames, plays them and plots their scores."""

import time
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame

from segviewer.analysis.suspects import overlap_metric
from segviewer.analysis.tracks import Track, Tracks, losses
from segviewer.gui.actions.video_actions import GoToLoss, StepFrame, TogglePlayback, has_frames
from segviewer.gui.keys import WindowActions
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import ElidedLabel, column, row, tool_button

if TYPE_CHECKING:
    from segviewer.gui.panels.timeline_plot import TimelinePlot

FRAMES_PER_SECOND = 24
_FRAMES_AHEAD = 6


class Timeline(QFrame):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__()
        self._session = session
        self._tracks: Tracks | None = None
        self._track: Track | None = None
        self._plotted: object = None
        self._due = 0.0
        """When the next frame is to be shown, by the monotonic clock."""
        self.plot: TimelinePlot | None = None
        self.caption = ElidedLabel("soft")
        names = "previous frame", "play", "next frame"
        tools = [tool_button(actions[name], text=False) for name in names]
        bar = row(*tools, self.caption, tool_button(actions["lost object"]), margin=(6, 2, 6, 0))
        bar.setStretchFactor(self.caption, 1)
        self._column = column(bar, spacing=0)
        self.setLayout(self._column)
        self.setProperty("role", "footer")
        self.hide()
        self._player = QTimer(self, interval=4, timerType=Qt.TimerType.PreciseTimer)
        self._player.timeout.connect(self._play_on)
        session.corpus_changed.connect(self._start_over)
        session.page_changed.connect(self._stop)
        for signal in (session.case_selected, session.list_changed, session.theme_changed):
            signal.connect(self._refresh)
        session.requests.handle(StepFrame, self._step)
        session.requests.handle(TogglePlayback, lambda _: self._toggle_playback())
        session.requests.handle(GoToLoss, lambda _: self._go_to_loss())

    @property
    def is_playing(self) -> bool:
        return self._player.isActive()

    def _stop(self) -> None:
        if self.is_playing:
            self._player.stop()
            self._session.is_playing = False
            self._session.playback_stopped.emit()

    def _start_over(self) -> None:
        self._stop()
        self._track = None
        self._tracks = Tracks(self._session.corpus.tags) if has_frames(self._session) else None
        self.setVisible(self._tracks is not None)
        self._refresh()

    def _position(self) -> int | None:
        """The selected case's place in the track."""
        if self._track is None:
            return None
        found = np.flatnonzero(self._track.cases == self._session.index)
        return int(found[0]) if len(found) else None

    def _refresh(self) -> None:
        session = self._session
        if self._tracks is None or session.index is None or not has_frames(session):
            return
        if self._position() is None:
            self._stop()
            self._track = self._tracks.of_case(session.index)
        track, position = self._track, self._position()
        assert track is not None and position is not None
        self.caption.setText(f"{track.name} · frame {track.frames[position]} of {track.frames[-1]}")
        plotted = track.name, session.results, session.metric.id, session.look.class_id, theme()
        if plotted != self._plotted:
            self._plotted = plotted
            self._draw(track)
        if self.plot:
            self.plot.move_cursor(int(track.frames[position]))

    def _draw(self, track: Track) -> None:
        if self.plot:
            self.plot.hide()
            self.plot.deleteLater()
            self.plot = None
        if self._session.results and self._session.corpus.has_reference:
            from segviewer.gui.panels.timeline_plot import TimelinePlot

            self.plot = TimelinePlot(self._session, track, self._show_frame)
            self._column.addWidget(self.plot)

    def _show_frame(self, position: int, step: int = 1) -> None:
        assert self._track is not None
        case_ids, cases = self._session.corpus.case_ids, self._track.cases.tolist()
        ahead = [position + step * distance for distance in range(1, _FRAMES_AHEAD + 1)]
        near = [at for at in (*ahead, position - step, position) if 0 <= at < len(cases)]
        self._session.go_to(case_ids[cases[position]], [case_ids[cases[at]] for at in near])

    def _step(self, request: StepFrame) -> None:
        self._stop()
        position = self._position()
        if self._track and position is not None:
            last = len(self._track.cases) - 1
            self._show_frame(min(max(position + request.step, 0), last), request.step)

    def _toggle_playback(self) -> None:
        position = self._position()
        if self.is_playing or self._track is None or position is None:
            self._stop()
            return
        self._show_frame(position if position < len(self._track.cases) - 1 else 0)
        self._due = time.monotonic() + 1 / FRAMES_PER_SECOND
        self._session.is_playing = True
        self._player.start()

    def _play_on(self) -> None:
        """A frame that loads late slows the playback, since an audit must not skip any."""
        session, now = self._session, time.monotonic()
        if now < self._due:
            return
        position = self._position()
        if self._track is None or position is None or position == len(self._track.cases) - 1:
            self._stop()
        elif session.current_scene:
            period = 1 / FRAMES_PER_SECOND
            self._due = max(self._due, now - period) + period
            self._show_frame(position + 1)

    def _go_to_loss(self) -> None:
        session, results, position = self._session, self._session.results, self._position()
        metric_id = overlap_metric(results) if results else None
        if results is None or metric_id is None or self._track is None or position is None:
            session.status_message.emit("There are no overlap scores to look for a loss in.")
            return
        self._stop()
        found = sorted(
            (at <= position, at, stage)
            for stage in results.stages
            for at in losses(results.column(stage, metric_id)[self._track.cases])
        )
        if not found:
            session.status_message.emit(f"No stage loses {self._track.name}.")
            return
        _, at, stage = found[0]
        self._show_frame(at)
        frame = self._track.frames[at]
        session.status_message.emit(f"{stage} loses {self._track.name} at frame {frame}.")
