"""The dialogs that only ask a few values: score range, audit sample and parity."""

from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QWidget

from segviewer.analysis.query import Range
from segviewer.analysis.sampling import audit_sample
from segviewer.gui.dialogs.base import Dialog, form, number_in
from segviewer.gui.state.memory import Audit
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import Choice, having, label, or_none, push_button, row
from segviewer.model.metric import SHARE
from segviewer.support.errors import InputError


class RangeDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Filter by score")
        self._metrics = {metric.id: metric for metric in session.corpus.task.metrics}
        self.metric_choice = Choice().offer(
            {m.id: m.label for m in self._metrics.values()}, session.metric.id
        )
        columns = {"test": session.pair[1], "raw": session.pair[0], "change": "the change"}
        self.column = Choice().offer(columns if session.is_paired else {"test": session.pair[1]})
        self.low, self.high = QLineEdit(placeholderText="any"), QLineEdit(placeholderText="any")
        fields = form(
            ("&Score", self.metric_choice),
            ("&Of", self.column),
            ("Between", row(self.low, label("and"), self.high)),
        )
        note = label("Shares run from 0 to 1; their changes are in percentage points.", "soft")
        self.lay_out(
            fields,
            note,
            buttons=(push_button("Filter", lambda: self.attempt(self._apply), "primary"),),
        )
        self.low.setFocus()

    def _apply(self) -> None:
        in_points = (
            self.column.value == "change" and self._metrics[self.metric_choice.value].unit == SHARE
        )
        bounds = number_in(self.low, "The lower bound"), number_in(self.high, "The upper bound")
        low, high = (each / 100 if each and in_points else each for each in bounds)
        if low is not None and high is not None and low > high:
            raise InputError("The lower bound is above the upper.", "Swap them.")
        self.accept()
        added = Range(self.metric_choice.value, self.column.value, low, high)
        self.session.set_query(ranges=(*self.session.place.query.ranges, added))


class AuditDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Audit a sample")
        loaded, cases = session.store.loaded, len(session.corpus.case_ids)
        self.cases = QSpinBox(minimum=1, maximum=cases, value=min(30, cases))
        self.seed = QSpinBox(minimum=0, maximum=999_999)
        self.tag = Choice().offer(
            or_none("Nothing", {tag: tag for tag in (loaded and loaded.tag_values) or ()})
        )
        self.blind = having(
            QCheckBox("&Blind: hide stage names and scores, and shuffle the sides"), checked=True
        )
        fields = form(
            ("&Cases", self.cases),
            ("Stratify b&y", self.tag),
            ("&Seed", self.seed),
            ("", self.blind),
        )
        note = label(
            "Each value of the tag gets at least one case, then its share. The same three settings "
            "give a second reviewer the same sample; the Summary page then shows your agreement. "
            "A blind verdict replaces an earlier one of yours, unless that was blind too.",
            "soft",
            wrap=True,
        )
        self.lay_out(fields, note, buttons=(push_button("Start", self._start, "primary"),))

    def _start(self) -> None:
        results, pair = self.session.results, self.session.pair
        size, seed, tag = self.cases.value(), self.seed.value(), self.tag.value
        assert results is not None

        def begin(indices: list[int]) -> None:
            if not indices:
                self.complain(InputError("No case is scored in both stages.", "See the problems."))
                return
            sample, blind = (
                tuple(results.case_ids[each] for each in indices),
                self.blind.isChecked(),
            )
            reviewing = self.session.reviewing
            settled = (
                c for c in sample if reviewing.has("reviewed", c) and reviewing.review(c).blind
            )
            audit = Audit(sample, seed, blind, tuple(settled) if blind else ())
            self.accept()
            self.session.update(audit=audit, page="case")

        self.work("sample", lambda _: audit_sample(results, pair, size, seed, tag), begin)


class ParityDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Parity of two stages")
        stages = session.evaluation.original.stages
        pair = session.pair if session.is_paired else session.evaluation.parity_of or stages[:2]
        self.first, self.second = (Choice().offer(stages, stage) for stage in pair)
        note = label(
            "Compares decisions (after the threshold or argmax), so raw differences that flip none "
            "pass. No reference is needed.",
            "soft",
            wrap=True,
        )
        fields = form(("The &model", self.first), ("Its &converted copy", self.second))
        self.lay_out(fields, note, buttons=(push_button("Compare", self._compare, "primary"),))
        self.setMinimumWidth(420)

    def _compare(self) -> None:
        self.accept()
        self.session.store.show_parity((self.first.value, self.second.value))
