"""The status bar: pixel readout, messages, zoom, tolerance, saving, problems and progress."""

import math

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from segviewer.gui.keys import WindowActions
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import ElidedLabel, framed, label, row, tip, tool_button
from segviewer.model.text import counted
from segviewer.model.tolerance import describe_tolerance
from segviewer.render.scene import Scene

_MESSAGE_MS = 5000


def readout(scene: Scene, x: int, y: int) -> str:
    parts = [f"x {x}  y {y}"]
    class_names = {class_id: spec.name for class_id, spec in scene.classes.items()}
    for name, layer in scene.layers.items():
        text = scene.task.kind.value_text(layer, x, y, class_names)
        parts.append(f"{scene.label(name)} {text}")
    if scene.pixels.photo is not None:
        parts.append("RGB {} {} {}".format(*scene.pixels.photo[y, x]))
    return "    ".join(parts)


class StatusBar(QStatusBar):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session, self._actions = session, actions
        self._pointer: tuple[float, float] | None = None
        self.text = ElidedLabel()
        self.tolerance, self.activity = label(role="soft"), label(role="soft")
        self.zoom, self.saving = self._slot("12800%"), self._slot("NOT SAVED ")
        self.problems = tool_button(actions["problems"])
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedWidth(130)
        self.job = framed(row(self.activity, self.bar, tool_button(actions["cancel"], text=False)))
        self.job.hide()
        self.problems.hide()
        self.addWidget(framed(row(self.text, margin=(6, 0, 0, 0))), 1)
        rest = (
            self.job,
            self.problems,
            self.saving,
            self.tolerance,
            self.zoom,
            tool_button(actions["help"], text=False),
        )
        self.addPermanentWidget(framed(row(*rest, spacing=14)))
        self._expiry = QTimer(self, singleShot=True, interval=_MESSAGE_MS)
        self._expiry.timeout.connect(self._read_out)
        session.status_message.connect(self._show_message)
        session.camera.pointer_moved.connect(self._on_pointer_moved)
        session.camera.moved.connect(self._on_zoomed)
        session.corpus_changed.connect(self._describe_corpus)
        session.scene_changed.connect(self._describe_tolerance)
        session.reviews.changed.connect(self._describe_saving)
        session.background.progressed.connect(self._show_progress)

    def _slot(self, widest: str) -> ElidedLabel:
        """Of fixed width: laying the bar out again would cost as much as drawing the photo."""
        slot = ElidedLabel("soft")
        slot.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        slot.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        slot.setFixedWidth(self.fontMetrics().horizontalAdvance(widest) + 4)
        return slot

    def _show_message(self, text: str) -> None:
        self.text.setText(text)
        self._expiry.start()

    def _on_pointer_moved(self, pointer: tuple[float, float] | None) -> None:
        self._pointer = pointer
        self._expiry.stop()
        self._read_out()

    def _on_zoomed(self) -> None:
        self.zoom.setText(
            f"{self._session.camera.viewport.scale:.0%}" if self._session.scene else ""
        )
        if not self._expiry.isActive():
            self._read_out()

    def _read_out(self) -> None:
        scene, text = self._session.scene, ""
        if scene and self._pointer:
            x, y = map(math.floor, self._session.camera.viewport.to_image(*self._pointer))
            text = readout(scene, x, y) if 0 <= x < scene.width and 0 <= y < scene.height else ""
        # At rest it says what the corpus is, such as synthetic or not a fresh holdout.
        shows_scope = self._session.presentation.loaded is not None and not self._pointer
        self.text.setText(self._session.corpus.config.scope if shows_scope else text)

    def _describe_corpus(self) -> None:
        session = self._session
        found = session.results.problems if session.results else ()
        errors = sum(problem.severity == "error" for problem in found)
        parts = [
            counted(n, noun)
            for n, noun in ((errors, "problem"), (len(found) - errors, "warning"))
            if n
        ]
        self._actions["problems"].setIconText(", ".join(parts))
        self.problems.setVisible(bool(parts))
        self._describe_tolerance()

    def _describe_tolerance(self) -> None:
        scene, text = self._session.scene, ""
        if scene and scene.task.uses_tolerance:
            given = scene.task.protocol.tolerance
            text = f"tolerance {describe_tolerance(given)}"
            if isinstance(given, str):
                text += f" = {scene.radius_px:g} px"
        self.tolerance.setText(text)

    def _describe_saving(self) -> None:
        reviews = self._session.reviews
        self.saving.setText(reviews.status)
        self.saving.setToolTip(
            tip(f"Reviews go to {reviews.journal.path}") if reviews.journal else ""
        )

    def _show_progress(self) -> None:
        jobs = self._session.background.visible_jobs
        self.job.setVisible(bool(jobs))
        if jobs:
            activity, done, total = jobs[0].status
            self.activity.setText(f"{activity} {done:,} of {total:,}" if total else f"{activity}…")
            self.bar.setRange(0, total)
            self.bar.setValue(done)
