"""The six layer switches, and the controls that only some corpora need."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QColorDialog, QGridLayout, QSlider, QToolButton, QWidget

from segviewer.gui.keys import WindowActions
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import (
    Choice,
    ElidedLabel,
    clear,
    column,
    framed,
    label,
    or_none,
    row,
    tip,
    with_properties,
)
from segviewer.model.objects import DEFAULT_MIN_SCORE, PREDICTIONS
from segviewer.render.kinds import style_of
from segviewer.render.look import ROLES, LayerRole

_BACKDROPS = {
    None: "On a checkerboard",
    "#00b140": "On green",
    "#000000": "On black",
    "#ffffff": "On white",
    "#ff00ff": "On magenta",
}


def _slider(low: int, high: int, name: str) -> QSlider:
    slider = with_properties(QSlider(Qt.Orientation.Horizontal), minimum=low, maximum=high)
    slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    slider.setAccessibleName(name)
    return slider


def _role_names(session: Session) -> dict[LayerRole, str]:
    """What plays each role. The name is empty where nothing does."""
    raw, test = session.presentation.stage_labels
    reference = "reference" if session.corpus.has_reference else ""
    if session.evaluation.parity_of:
        reference = session.evaluation.parity_of[0]
    return {"raw": raw if session.is_paired else "", "test": test, "reference": reference}


class LayersPanel(QWidget):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__()
        self._session = session
        self.boxes: dict[str, QCheckBox] = {}
        self.names = {role: ElidedLabel() for role in ROLES}
        self._swatches = {
            role: with_properties(QToolButton(), toolTip="Choose its colour") for role in ROLES
        }
        self._painted: object = None
        grid = QGridLayout()
        grid.setSpacing(5)
        grid.setColumnStretch(1, 1)
        grid.addWidget(label("Layers", "heading"), 0, 0, 1, 2)
        for line, role in enumerate(ROLES, 1):
            self._swatches[role].setFixedSize(14, 14)
            self._swatches[role].setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self._swatches[role].clicked.connect(partial(self._choose_color, role))
            grid.addWidget(self._swatches[role], line, 0)
            grid.addWidget(self.names[role], line, 1)
        for place, kind in enumerate(("fill", "outline"), 2):
            grid.addWidget(label(kind, "soft"), 0, place, Qt.AlignmentFlag.AlignCenter)
            for line, role in enumerate(ROLES, 1):
                action = actions[f"{kind}.{role}"]
                box = self.boxes[f"{kind}.{role}"] = with_properties(
                    QCheckBox(), toolTip=action.toolTip()
                )
                box.setAccessibleName(f"{role} {kind}")
                box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
                box.setChecked(action.isChecked())
                box.clicked.connect(action.trigger)
                action.toggled.connect(box.setChecked)
                grid.addWidget(box, line, place, Qt.AlignmentFlag.AlignCenter)
        self.opacity = _slider(5, 100, "Opacity")
        self.opacity.setToolTip("Opacity of the fills ( [ and ] )")
        self.opacity.valueChanged.connect(lambda value: session.set_look(opacity=value / 100))
        self.classes = Choice(
            lambda chosen: session.set_look(class_id=chosen), "All classes, or one alone (C)"
        )
        self.backdrop = Choice(
            lambda color: session.set_look(backdrop=color, view="composite"), "Behind the composite"
        )
        self.thresholds: dict[str, QSlider] = {}
        self._threshold_rows = column()
        self._rescore_soon = QTimer(self, singleShot=True, interval=120)
        self._rescore_soon.timeout.connect(self._apply_thresholds)
        self.confidence = _slider(0, 99, "Lowest confidence")
        self.confidence.setToolTip(tip("Leaves out the objects that score lower, in every stage."))
        self._confidence_caption = ElidedLabel("soft")
        self._confidence_row = framed(column(self._confidence_caption, self.confidence, spacing=2))
        self._recount_soon = session.pause(120, self._apply_confidence)
        self.confidence.actionTriggered.connect(lambda _: self._recount_soon.start())
        self.confidence.valueChanged.connect(self._show_confidence)
        opacity = row(label("opacity", "soft"), self.opacity)
        self.setLayout(
            column(
                grid,
                opacity,
                self.classes,
                self.backdrop,
                self._threshold_rows,
                self._confidence_row,
            )
        )
        session.corpus_changed.connect(self._rebuild)
        session.look_changed.connect(self._refresh)
        session.theme_changed.connect(self._refresh)

    def _rebuild(self) -> None:
        session = self._session
        if not session.is_open:
            return
        task = session.corpus.task
        for role, name in _role_names(session).items():
            self.names[role].setText(name)
            self.names[role].setToolTip(tip(f"{name}, playing {role}" if name != role else ""))
            for widget in (
                self.names[role],
                self._swatches[role],
                self.boxes[f"fill.{role}"],
                self.boxes[f"outline.{role}"],
            ):
                widget.setVisible(bool(name))
        self.classes.setVisible(style_of(task).offers_classes)
        self.backdrop.setVisible("composite" in task.views)
        if session.loader.loaded and session.loader.results:
            self.classes.offer(or_none("All classes", session.loader.loaded.class_names))
        self._rebuild_thresholds()
        self._rebuild_confidence()
        self._refresh()

    def _scored_stages(self) -> list[str]:
        """The stages whose objects have confidences."""
        results = self._session.results
        if results is None or not self._session.evaluation.has_all_masks:
            return []
        tables = {name: each.tables.get(PREDICTIONS.name) for name, each in results.stages.items()}
        return [name for name, rows in tables.items() if rows and rows.columns["has_score"].any()]

    def _rebuild_confidence(self) -> None:
        session, stages = self._session, self._scored_stages()
        self._confidence_row.setVisible(bool(stages) and not session.evaluation.is_recorded)
        if stages and not self.confidence.isSliderDown() and not self._recount_soon.isActive():
            sources = (session.loader.pending or session.evaluation).corpus.sources
            stage = session.pair[1] if session.pair[1] in stages else stages[0]
            lowest = sources[stage].spec.min_score
            self.confidence.setValue(round((DEFAULT_MIN_SCORE if lowest is None else lowest) * 100))
            self._show_confidence(self.confidence.value())

    def _show_confidence(self, percent: int) -> None:
        self._confidence_caption.setText(f"lowest confidence: {percent / 100:g}")

    def _apply_confidence(self) -> None:
        if stages := self._scored_stages():
            lowest = self.confidence.value() / 100
            self._session.loader.adjust(min_scores=dict.fromkeys(stages, lowest))

    def _rebuild_thresholds(self) -> None:
        session = self._session
        sources = (session.loader.pending or session.evaluation).corpus.sources
        cuts = {
            stage: cut
            for stage in session.presentation.adjustable_stages
            if stage in sources and (cut := sources[stage].spec.threshold) is not None
        }
        if list(cuts) != list(self.thresholds):
            clear(self._threshold_rows)
            self.thresholds = {stage: self._threshold_slider(stage) for stage in cuts}
        for stage, slider in self.thresholds.items():
            if not slider.isSliderDown() and not self._rescore_soon.isActive():
                slider.setValue(round(cuts[stage] * 100))

    def _threshold_slider(self, stage: str) -> QSlider:
        slider, caption = _slider(1, 99, f"Threshold of {stage}"), ElidedLabel("soft")
        slider.setToolTip(tip("Re-scores at this threshold. segviewer.toml is not changed."))
        slider.valueChanged.connect(
            lambda value: caption.setText(f"threshold of {stage}: {value / 100:g}")
        )
        slider.actionTriggered.connect(lambda _: self._rescore_soon.start())
        self._threshold_rows.addLayout(column(caption, slider, spacing=2))
        return slider

    def _apply_thresholds(self) -> None:
        evaluation = self._session.loader.pending or self._session.evaluation
        moved = {
            stage: slider.value() / 100
            for stage, slider in self.thresholds.items()
            if slider.value() != round((evaluation.corpus.sources[stage].spec.threshold or 0) * 100)
        }
        if moved:
            self._session.loader.adjust(thresholds=moved)

    def _refresh(self) -> None:
        look = self._session.look
        with QSignalBlocker(self.opacity):
            self.opacity.setValue(round(look.opacity * 100))
        self.classes.choose(look.class_id)
        self.backdrop.offer(_BACKDROPS, look.backdrop)
        if self._painted != (look.colors, theme()):
            self._painted = look.colors, theme()
            for role, swatch in self._swatches.items():
                edge = f"border: 1px solid {theme().thumb}; border-radius: 3px"
                swatch.setStyleSheet(f"QToolButton {{ background: {look.colors[role]}; {edge} }}")

    def _choose_color(self, role: LayerRole, _: bool = False) -> None:
        session = self._session
        dialog = QColorDialog(QColor(session.look.colors[role]), self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.colorSelected.connect(
            lambda color: session.set_look(colors=session.look.colors | {role: color.name()})
        )
        dialog.open()
