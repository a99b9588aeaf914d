"""Edits the gates in `segviewer.toml`, showing how each would fare."""

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from segviewer.analysis.gates import decide_all, gate_figures
from segviewer.analysis.starter_gates import starter_gates
from segviewer.gui.dialogs.base import Dialog
from segviewer.gui.dialogs.gate_row import GateRow
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import (
    STRETCH,
    card,
    column,
    framed,
    label,
    push_button,
    row,
    scrolled,
)
from segviewer.model.gate import Gate, GateResult
from segviewer.model.metric import SHARE
from segviewer.sources.config_edit import edit_config
from segviewer.support.progress import Progress
from segviewer.workspace.evaluation import open_evaluation

_ROW_PX = 98


class GatesDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Gates")
        self.rows: list[GateRow] = []
        self._list = column()
        for gate in session.corpus.config.gate:
            self._add(gate)
        note = label(
            "A gain is in the metric's good direction, and a negative one allows a loss. "
            "Registering records the gates and today's stages, so that a bundle can show that the "
            "gates came first.",
            "soft",
            wrap=True,
        )
        self.starter = push_button("Add a &starter set", self._add_starter_set)
        invitation = label(
            "There are no gates yet. A gate is a limit that a stage must meet, here and in CI. "
            "The starter set asks for a clear gain in the headline figure, and allows the other "
            "metrics to lose little.",
            wrap=True,
        )
        self._invitation = card("", invitation, row(self.starter, STRETCH))
        self.add = push_button("&Add a gate", self._add_new)
        self.register = push_button(
            "Save and &register", lambda: self.attempt(lambda: self._save(register=True))
        )
        self.save = push_button(
            "Save", lambda: self.attempt(lambda: self._save(register=False)), "primary"
        )
        self.lay_out(
            scrolled(framed(column(self._invitation, self._list, STRETCH))),
            note,
            buttons=(self.register, self.save),
            extras=(self.add,),
        )
        self._preview()

    def _add(self, gate: Gate) -> None:
        self.rows.append(GateRow(self.session, gate, self._preview, self._remove))
        self._list.addWidget(self.rows[-1])

    def _add_new(self) -> None:
        session, metric = self.session, self.session.metric.id
        self._add(
            Gate(metric, compare=session.pair, min_gain=0)
            if session.is_paired
            else Gate(metric, stage=session.pair[1])
        )
        self.rows[-1].low.setFocus()
        self.rows[-1].low.selectAll()
        self._preview()

    def _add_starter_set(self) -> None:
        assert self.session.results is not None
        for gate in starter_gates(self.session.results, self.session.pair):
            self._add(gate)
        self._preview()

    def _fit_to_rows(self) -> None:
        self._invitation.setVisible(not self.rows and self.session.is_paired)
        room = self.session.window.size()
        height = 112 + _ROW_PX * max(len(self.rows), 1)
        self.resize(min(1000, room.width() - 40), min(height, room.height() - 40))

    def _remove(self, gate_row: GateRow) -> None:
        self.rows.remove(gate_row)
        gate_row.hide()
        gate_row.deleteLater()
        self._preview()

    def _gates(self) -> tuple[Gate, ...]:
        return tuple(each.gate(f"Gate {number}") for number, each in enumerate(self.rows, 1))

    def _preview(self) -> None:
        def start() -> None:
            gates, rows, results = self._gates(), list(self.rows), self.session.results
            assert results is not None
            evaluation = self.session.evaluation

            def decide(progress: Progress) -> tuple[GateResult, ...]:
                wanted = [gate.by for gate in gates if gate.by]
                return decide_all(evaluation.with_attributes(results, progress, wanted), gates)

            def show(outcomes: tuple[GateResult, ...]) -> None:
                for each, outcome in zip(rows, outcomes, strict=True):
                    if each in self.rows:
                        each.show_outcome(results, outcome, gates)

            self.work("preview", decide, show)

        self._fit_to_rows()
        for each in self.rows:
            each.outcome.setText("&nbsp;")
        self.attempt(start)

    def _save(self, *, register: bool) -> None:
        session, gates, path = self.session, self._gates(), self.session.corpus.config_path
        assert path is not None
        evaluation, corpus = session.evaluation, session.corpus
        figures = gate_figures(corpus.task, corpus.aggregates, parity=False, by=None)
        shares = [name for name, figure in figures.items() if figure.unit == SHARE]

        def save(progress: Progress) -> None:
            edit_config(path, lambda config: replace(config, gate=gates), shares=shares)
            if register:
                runner = evaluation.measurer.runner
                fresh = open_evaluation(evaluation.path, evaluation.settings, runner, progress)
                fresh.register_gates(fresh.score(progress))

        def saved(_: object) -> None:
            self.accept()
            session.status_message.emit(f"The gates are {'registered' if register else 'saved'}.")
            session.loader.reload()

        self.work("save", save, saved, title="Saving")
