"""Edits the gates in `segviewer.toml`, showing how each would fare."""

from collections.abc import Callable

from msgspec.structs import replace
from PySide6.QtWidgets import QLineEdit, QToolButton, QWidget

from segviewer.analysis import wording
from segviewer.analysis.gates import check_gate, decide_all, gate_figures
from segviewer.analysis.tables import VERDICT_TONES
from segviewer.gui.dialogs.base import Dialog, number_in
from segviewer.gui.state.session import Session
from segviewer.gui.theme import icon, theme
from segviewer.gui.widgets import (
    STRETCH,
    Choice,
    colored,
    column,
    framed,
    label,
    or_none,
    push_button,
    row,
    scrolled,
    shrinkable,
    with_properties,
)
from segviewer.model.gate import BY_CLASS, Gate, GateResult
from segviewer.sources.config_edit import edit_config
from segviewer.sources.config_file import check_gate_shape
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress
from segviewer.workspace.evaluation import open_evaluation

_KINDS = {"compare": "Gain in", "stage": "Score in", "parity": "Parity in"}


class GateRow(QWidget):
    def __init__(
        self,
        session: Session,
        gate: Gate,
        edited: Callable[[], None],
        removed: Callable[["GateRow"], None],
    ) -> None:
        super().__init__()
        self._session, self._edited = session, edited
        self._original = gate
        corpus = session.corpus
        self.kind = Choice(self._on_edit).offer(
            _KINDS, next(kind for kind in _KINDS if getattr(gate, kind))
        )
        self.metric_choice = Choice(self._on_edit, "The metric").offer([gate.metric])
        self.metric_choice.setMinimumContentsLength(12)
        stages = [*dict.fromkeys((*corpus.stages, *gate.stages))]
        self.first = self._stage_choice(stages, gate.stages[0])
        self.second = self._stage_choice(stages, gate.stages[-1])
        by = list(corpus.tags)
        if corpus.task.class_metrics:
            by.insert(0, BY_CLASS)
        if gate.by:
            by.append(gate.by)
        self.by = Choice(self._on_edit).offer(
            or_none("overall", {tag: f"every {tag}" for tag in by}), gate.by
        )
        self.by.setMinimumContentsLength(9)
        self.low = self._limit_field(gate.min_gain if gate.compare else gate.min)
        self.high = self._limit_field(gate.max)
        self._words = label(), label(), label("≤")
        self.outcome = label(rich=True)
        shrinkable(self.outcome)
        remove = with_properties(QToolButton(), icon=icon("close"), toolTip="Remove this gate")
        remove.clicked.connect(lambda: removed(self))
        fields = row(
            self.kind,
            self.metric_choice,
            self._words[0],
            self.first,
            self._words[1],
            self.second,
            label("≥"),
            self.low,
            self._words[2],
            self.high,
            self.by,
            STRETCH,
            remove,
        )
        self.setLayout(row(framed(column(fields, self.outcome, spacing=4, margin=8), "card")))
        self._adapt()

    def _stage_choice(self, stages: list[str], chosen: str) -> Choice:
        choice = Choice(hint="A stage; it may be one still to come").offer(stages, chosen)
        choice.setEditable(True)
        choice.setInsertPolicy(Choice.InsertPolicy.NoInsert)
        choice.currentTextChanged.connect(self._on_edit)
        return choice

    def _limit_field(self, limit: float | None) -> QLineEdit:
        field = QLineEdit("" if limit is None else f"{limit:.12g}", placeholderText="any")
        field.setFixedWidth(64)
        field.textEdited.connect(self._on_edit)
        return field

    def _on_edit(self, _: object) -> None:
        self._adapt()
        self._edited()

    def _adapt(self) -> None:
        kind, current = self.kind.value, self.metric_choice.value
        corpus = self._session.corpus
        known = list(
            gate_figures(corpus.task, corpus.aggregates, parity=kind == "parity", by=self.by.value)
        )
        aliased = self.by.value == BY_CLASS and current.endswith("miou")
        self.metric_choice.offer(known, "iou" if aliased else current)
        self._words[0].setText({"compare": "from", "stage": "of", "parity": "between"}[kind])
        self._words[1].setText("to" if kind == "compare" else "and")
        for widget in (self.first, self._words[1]):
            widget.setVisible(kind != "stage")
        for upper in (self.high, self._words[2]):
            upper.setVisible(kind != "compare")

    def gate(self, name: str) -> Gate:
        kind = self.kind.value
        pair = self.first.currentText().strip(), self.second.currentText().strip()
        low, high = number_in(self.low, f"{name}'s limit"), number_in(self.high, f"{name}'s limit")
        if not pair[1] or (kind != "stage" and not pair[0]):
            raise InputError(f"{name} lacks a stage.", "Choose one.")
        if low is None and (high is None or kind == "compare"):
            raise InputError(f"{name} has no limit.", "Give it one.")
        limits = {"min_gain": low} if kind == "compare" else {"min": low, "max": high}
        gate = replace(
            Gate(self.metric_choice.value, by=self.by.value),
            skip_undefined=self._original.skip_undefined,
            **{kind: pair[1] if kind == "stage" else pair},
            **limits,
        )
        check_gate_shape(gate, name)
        corpus = self._session.corpus
        check_gate(gate, corpus.task, corpus.aggregates, list(corpus.tags))
        return gate

    def show_outcome(self, outcome: GateResult) -> None:
        checks = wording.deciding_checks(outcome)[:2]
        evidence = "; ".join(map(wording.check_words, checks))
        if checks and (results := self._session.results):
            evidence += wording.incomplete_words(results, outcome.gate, checks[0])
        verdict = colored(outcome.verdict, theme().tone(VERDICT_TONES[outcome.verdict]), True)
        self.outcome.setText(f"{verdict} &nbsp;{colored(evidence, theme().soft)}")


class GatesDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Gates")
        self.rows: list[GateRow] = []
        self._list = column()
        for gate in session.corpus.config.gate:
            self._add(gate)
        note = label(
            "Limits are on a scale of 0 to 1 for shares, so 0.03 is 3 percentage points. A gain "
            "is in "
            "the metric's good direction; a negative one allows a loss. Registering records the "
            "gates "
            "and today's stages, so that a bundle can show that the gates came first.",
            "soft",
            wrap=True,
        )
        self.add = push_button("&Add a gate", self._add_new)
        self.register = push_button(
            "Save and &register", lambda: self.attempt(lambda: self._save(register=True))
        )
        self.save = push_button(
            "Save", lambda: self.attempt(lambda: self._save(register=False)), "primary"
        )
        self.lay_out(
            scrolled(framed(column(self._list, STRETCH))),
            note,
            buttons=(self.register, self.save),
            extras=(self.add,),
        )
        self.resize(min(980, parent.width() - 40), 440)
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

            def show(outcomes: list[GateResult]) -> None:
                for each, outcome in zip(rows, outcomes, strict=True):
                    if each in self.rows:
                        each.show_outcome(outcome)

            self.work("preview", lambda _: decide_all(results, gates), show)

        for each in self.rows:
            each.outcome.setText("&nbsp;")
        self.attempt(start)

    def _save(self, *, register: bool) -> None:
        session, gates, path = self.session, self._gates(), self.session.corpus.config_path
        assert path is not None

        evaluation = session.evaluation

        def save(progress: Progress) -> None:
            edit_config(path, lambda config: replace(config, gate=gates))
            if register:
                runner = evaluation.measurer.runner
                fresh = open_evaluation(evaluation.path, evaluation.settings, runner, progress)
                fresh.register_gates(fresh.score(progress))

        def saved(_: object) -> None:
            self.accept()
            session.status_message.emit(f"The gates are {'registered' if register else 'saved'}.")
            session.loader.reload()

        self.work("save", save, saved, title="Saving")
