"""Composes a figure for a paper, with a live preview."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from segviewer.figure.plan import DEFAULT_WIDTH_MM, FigureColumn, FigurePlan, FigureRow, parse_width
from segviewer.gui.dialogs.base import Dialog, ask_for_path
from segviewer.gui.dialogs.ordered_list import Entry, OrderedList
from segviewer.gui.dialogs.zoom_editor import ZoomEditor
from segviewer.gui.state.session import Session
from segviewer.gui.theme import SECTION
from segviewer.gui.widgets import column, framed, label, push_button, row, scrolled
from segviewer.model.config import REFERENCE
from segviewer.pixels.geometry import Box
from segviewer.render.scene import Scene
from segviewer.support.progress import Progress
from segviewer.workspace import figures

_SIDE_PX = 320
_MM_PER_INCH = 25.4
_MOST_OFFERED = 15
_FILE_KINDS = "PDF, SVG or PNG (*.pdf *.svg *.png)"


@dataclass(frozen=True)
class _Drawn:
    png: bytes
    zooms: dict[str, tuple[Box, ...]]
    warning: str


class FigureDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Compose a figure")
        assert session.results is not None
        self._evaluation, self._results = session.evaluation, session.results
        self._suggested: FigurePlan | None = None
        self._zooms = dict(session.reviews.ledger.zooms)
        self._drawn_zooms: dict[str, tuple[Box, ...]] = {}
        """As in the preview, so with those that were proposed."""
        self.rows = OrderedList("Rows", self._offered_rows, self._redraw)
        self.rows.view.currentRowChanged.connect(lambda _: self._edit_zooms())
        self.columns = OrderedList("Columns", self._offered_columns, self._redraw, renames=True)
        self.editor = ZoomEditor(self._set_zooms)
        self.width_field = QLineEdit(f"{DEFAULT_WIDTH_MM:g}mm")
        self.width_field.setFixedWidth(70)
        self.width_field.editingFinished.connect(self._redraw)
        self.public = QCheckBox("&Public: only attributed photos")
        self.public.toggled.connect(self._suggest)
        self.panels = QCheckBox("Also save each pa&nel")
        self.preview = label("Drawing…", "soft")
        self.preview.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
        self._area = scrolled(self.preview)
        self._area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.warning = label(role="error", wrap=True)
        self.saved = label(role="soft")
        hint = label("Drag to move or add a zoom box. Right-click removes it.", "small", wrap=True)
        side = framed(column(self.rows, self.columns, self.editor, hint))
        side.setFixedWidth(_SIDE_PX)
        self.save = push_button("&Save…", self._ask_where, "primary")
        self.save.setDefault(False)
        self.cancel.setText("Close")
        self.lay_out(
            row(side, column(self._area, self.warning), spacing=SECTION),
            buttons=(self.save,),
            extras=(label("Width"), self.width_field, self.public, self.panels, self.saved),
        )
        self.resize(min(1200, session.window.width() - 20), min(860, session.window.height() - 20))
        self._suggest()

    def _suggest(self) -> None:
        """Starts from the examples. With no reference there are none, so from the case shown."""
        session, writes = self.session, list(self.session.reviews.writes)
        case_ids = []
        if not session.corpus.has_reference:
            pins = session.reviews.ledger.examples(session.pair).pins
            case_ids = [each for each in pins if each in self._results.index_of]
            case_ids = case_ids or [session.state.case_id or ""]
        plan = partial(figures.plan_figure, self._evaluation, self._results, pair=session.pair)
        is_public = self.public.isChecked()

        def work(_: Progress) -> FigurePlan:
            for job in writes:
                job.wait()
            return plan(case_ids=case_ids, public=is_public)

        self.work("plan", work, self._start_from)

    def _start_from(self, plan: FigurePlan) -> None:
        self._suggested = plan
        if not self.columns.entries:
            self.columns.set_entries([(replace(c, title=""), c.title) for c in plan.columns])
        self.rows.set_entries([(each.case_id, each.case_id) for each in plan.rows])

    def _offered_rows(self) -> dict[str, Entry]:
        session = self.session
        listed = map(session.queue.case_at, range(min(len(session.queue), _MOST_OFFERED)))
        pins = session.reviews.ledger.examples(session.pair).pins
        named = {f"The case shown: {session.state.case_id}": session.state.case_id or ""}
        named |= {f"★ {case_id}": case_id for case_id in pins}
        named |= {case_id: case_id for case_id in listed}
        return {text: (c, c) for text, c in named.items() if c in self._results.index_of}

    def _offered_columns(self) -> dict[str, Entry]:
        corpus = self.session.corpus
        columns = {"Photo": FigureColumn("photo", "")} if corpus.has_photos else {}
        if corpus.has_reference:
            columns["Reference"] = FigureColumn("layer", "", REFERENCE)
        columns |= {stage: FigureColumn("layer", "", stage) for stage in corpus.stages}
        if self.session.is_paired:
            columns["Change"] = FigureColumn("change", "")
        if corpus.has_reference:
            columns |= {f"Errors of {s}": FigureColumn("error", "", s) for s in corpus.stages}
        return {title: (each, title) for title, each in columns.items()}

    def plan(self) -> FigurePlan:
        """The figure as it is composed now. Raises InputError if that cannot be drawn."""
        suggested, case_ids = self._suggested, [case_id for case_id, _ in self.rows.entries]
        assert suggested is not None
        is_suggested = set(case_ids) == {each.case_id for each in suggested.rows}
        plan = replace(
            suggested,
            rows=tuple(FigureRow(case_id, self._zooms.get(case_id)) for case_id in case_ids),
            columns=tuple(replace(each, title=title) for each, title in self.columns.entries),
            rule=suggested.rule if is_suggested else figures.CHOSEN_BY_AUTHOR,
            width_mm=parse_width(self.width_field.text()),
        )
        plan.check()
        if self.public.isChecked():
            figures.require_publishable(self._evaluation, self._results, plan)
        return plan

    def _redraw(self) -> None:
        if self._suggested:
            self.save.setEnabled(False)
            self.saved.clear()
            self.attempt(self._draw_preview)

    def _draw_preview(self) -> None:
        plan, evaluation, results = self.plan(), self._evaluation, self._results
        room = (self.width() - _SIDE_PX - 70) * self.devicePixelRatioF()
        dpi = max(int(room / (plan.width_mm / _MM_PER_INCH)), 20)

        def draw(progress: Progress) -> _Drawn:
            from segviewer.figure import drawing

            rows = figures.figure_rows(evaluation, results, plan, progress)
            png = drawing.draw(plan, rows, "png", dpi).content
            zooms = {each.case_id: each.zooms for each in rows}
            return _Drawn(png, zooms, figures.missing_regression(results, plan))

        self.work("preview", draw, self._show_preview, title="Drawing")

    def _show_preview(self, drawn: _Drawn) -> None:
        picture = QPixmap()
        picture.loadFromData(drawn.png)
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        self.preview.setPixmap(picture)
        self.warning.setText(drawn.warning)
        self.warning.setVisible(bool(drawn.warning))
        self.save.setEnabled(True)
        self._drawn_zooms = drawn.zooms
        self._edit_zooms()

    @property
    def _current_case(self) -> str | None:
        at = self.rows.view.currentRow()
        return self.rows.entries[at][0] if at >= 0 else None

    def _edit_zooms(self) -> None:
        case_id, source = self._current_case, self.session.presentation.scene_source()
        if case_id is None:
            self.editor.show_case(None)
            return

        def show(scene: Scene) -> None:
            self.editor.show_case(scene, (self._drawn_zooms | self._zooms).get(case_id, ()))

        self.work("scene", lambda _: source.load(case_id), show)

    def _set_zooms(self, boxes: tuple[Box, ...]) -> None:
        if case_id := self._current_case:
            self._zooms[case_id] = boxes
            if self.session.reviews.journal:
                self.session.reviews.record("zoom", case_id, boxes=boxes)
            self._redraw()

    def _ask_where(self) -> None:
        root = self.session.corpus.root
        start = root.parent / f"{root.name}-figure.pdf"
        ask_for_path(self, "Save the figure", start, self._save, kinds=_FILE_KINDS, saving=True)

    def _save(self, target: Path) -> None:
        folder = target.with_name(f"{target.stem}-panels") if self.panels.isChecked() else None

        def saved(warnings: list[str]) -> None:
            self.warning.setText(" ".join(warnings))
            self.warning.setVisible(bool(warnings))
            self.saved.setText(f"Saved {target.name[-40:]} and its caption.")
            self.session.status_message.emit(f"Saved {target} and {figures.caption_path(target)}")

        def start() -> None:
            write = partial(figures.write_figure, self._evaluation, self._results, self.plan())
            self.work(
                "save",
                lambda progress: write(target, progress, panel_folder=folder),
                saved,
                title="Saving",
            )

        self.attempt(start)
