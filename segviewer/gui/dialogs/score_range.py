"""Asks for a range of scores to filter the cases by."""

from PySide6.QtWidgets import QLineEdit, QWidget

from segviewer.analysis.query import Range
from segviewer.gui.dialogs.base import Dialog, form, number_in
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import Choice, label, push_button, row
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
        low, high = (bound / 100 if bound and in_points else bound for bound in bounds)
        if low is not None and high is not None and low > high:
            raise InputError("The lower bound is above the upper.", "Swap them.")
        self.accept()
        added = Range(self.metric_choice.value, self.column.value, low, high)
        self.session.set_query(ranges=(*self.session.state.query.ranges, added))
