"""The fields of one gate. Limits on shares are typed in percentage points."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QLineEdit, QToolButton, QWidget

from segviewer.analysis import wording
from segviewer.analysis.gates import check_gate, gate_figures
from segviewer.analysis.tables import VERDICT_TONES
from segviewer.gui.dialogs.base import number_in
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
    row,
    shrinkable,
    with_properties,
)
from segviewer.model.aggregate import Aggregate
from segviewer.model.gate import BY_CLASS, Gate, GateResult
from segviewer.model.metric import SHARE, Metric
from segviewer.model.results import Results
from segviewer.sources.config_file import check_gate_shape
from segviewer.sources.gate_limits import points_text
from segviewer.support.errors import InputError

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
        by = session.evaluation.tag_names
        if corpus.task.class_metrics:
            by.insert(0, BY_CLASS)
        if gate.by:
            by.append(gate.by)
        self.by = Choice(self._on_edit).offer(
            or_none("overall", {tag: f"every {tag}" for tag in by}), gate.by
        )
        self.by.setMinimumContentsLength(9)
        is_share = self._is_share
        self.low = self._limit_field(gate.min_gain if gate.compare else gate.min, is_share)
        self.high = self._limit_field(gate.max, is_share)
        self.case_drop = self._limit_field(gate.max_case_drop, is_share)
        self.declined = self._limit_field(gate.max_declined, is_share=True)
        self.confident = QCheckBox("over its whole 95% interval")
        self.confident.setChecked(gate.confident)
        self.confident.toggled.connect(self._on_edit)
        self._units = label(role="soft"), label(role="soft"), label(role="soft")
        self._stricter = framed(
            row(
                self.confident,
                label("   no case loses over"),
                self.case_drop,
                self._units[2],
                label("   at most"),
                self.declined,
                label("% of cases decline"),
                STRETCH,
            )
        )
        self._words = label(), label(), label("≤")
        self.outcome = label(rich=True, wrap=True)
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
            self._units[0],
            self._words[2],
            self.high,
            self._units[1],
            self.by,
            STRETCH,
            remove,
        )
        self.setLayout(
            row(framed(column(fields, self._stricter, self.outcome, spacing=4, margin=8), "card"))
        )
        self._adapt()

    def _stage_choice(self, stages: list[str], chosen: str) -> Choice:
        choice = Choice(hint="A stage; it may be one still to come").offer(stages, chosen)
        choice.setEditable(True)
        choice.setInsertPolicy(Choice.InsertPolicy.NoInsert)
        choice.currentTextChanged.connect(self._on_edit)
        return choice

    @property
    def _figures(self) -> dict[str, Metric | Aggregate]:
        corpus, is_parity = self._session.corpus, self.kind.value == "parity"
        return gate_figures(corpus.task, corpus.aggregates, parity=is_parity, by=self.by.value)

    @property
    def _is_share(self) -> bool:
        figure = self._figures.get(self.metric_choice.value)
        return figure is None or figure.unit == SHARE

    def _limit(self, field: QLineEdit, name: str, *, is_share: bool) -> float | None:
        number = number_in(field, f"{name}'s limit")
        # Decimal arithmetic, so that 0.7 becomes exactly the 0.007 that a user would write.
        return float(Decimal(repr(number)) / 100) if number is not None and is_share else number

    def _limit_field(self, limit: float | None, is_share: bool) -> QLineEdit:
        text = ""
        if limit is not None:
            text = points_text(limit, "") if is_share else f"{limit:.12g}"
        field = QLineEdit(text, placeholderText="any")
        field.setFixedWidth(64)
        field.textEdited.connect(self._on_edit)
        return field

    def _on_edit(self, _: object) -> None:
        self._adapt()
        self._edited()

    def _adapt(self) -> None:
        kind, current = self.kind.value, self.metric_choice.value
        known = self._figures
        aliased = self.by.value == BY_CLASS and current.endswith("miou")
        names = {name: figure.label for name, figure in known.items()}
        self.metric_choice.offer(names, "iou" if aliased else current)
        self.metric_choice.explain({name: figure.definition for name, figure in known.items()})
        unit = known[self.metric_choice.value].unit
        for caption in self._units:
            caption.setText(unit if unit != SHARE else "pp" if kind == "compare" else "%")
        self._stricter.setVisible(kind == "compare")
        self._words[0].setText({"compare": "from", "stage": "of", "parity": "between"}[kind])
        self._words[1].setText("to" if kind == "compare" else "and")
        for widget in (self.first, self._words[1]):
            widget.setVisible(kind != "stage")
        for upper in (self.high, self._words[2], self._units[1]):
            upper.setVisible(kind != "compare")

    def gate(self, name: str) -> Gate:
        kind = self.kind.value
        pair = self.first.currentText().strip(), self.second.currentText().strip()
        limit = partial(self._limit, name=name, is_share=self._is_share)
        limits: dict[str, float | None] = {"min": limit(self.low), "max": limit(self.high)}
        if kind == "compare":
            limits = {
                "min_gain": limit(self.low),
                "max_case_drop": limit(self.case_drop),
                "max_declined": limit(self.declined, is_share=True),
            }
        if not pair[1] or (kind != "stage" and not pair[0]):
            raise InputError(f"{name} lacks a stage.", "Choose one.")
        if set(limits.values()) == {None}:
            raise InputError(f"{name} has no limit.", "Give it one.")
        gate = replace(
            Gate(self.metric_choice.value, by=self.by.value),
            skip_undefined=self._original.skip_undefined,
            confident=kind == "compare" and self.confident.isChecked(),
            **{kind: pair[1] if kind == "stage" else pair},
            **limits,
        )
        check_gate_shape(gate, name)
        corpus = self._session.corpus
        check_gate(gate, corpus.task, corpus.aggregates, self._session.evaluation.tag_names)
        return gate

    def show_outcome(self, results: Results, outcome: GateResult, gates: Sequence[Gate]) -> None:
        checks, gate = wording.deciding_checks(outcome), outcome.gate
        unit = wording.gate_unit(results, gate)
        evidence = "; ".join(wording.check_words(check, gate, unit) for check in checks[:2])
        if checks:
            evidence += wording.incomplete_words(results, gate, checks[0], gates)
        if len(checks) > 2:
            evidence += f"; and {len(checks) - 2} more"
        verdict = colored(outcome.verdict, theme().tone(VERDICT_TONES[outcome.verdict]), True)
        self.outcome.setText(f"{verdict} &nbsp;{colored(evidence, theme().soft)}")
