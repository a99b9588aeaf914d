"""Draws a seeded sample of cases to audit, blind or not."""

from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from segviewer.analysis.sampling import audit_sample
from segviewer.gui.dialogs.base import Dialog, form
from segviewer.gui.state.persistence import Audit
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import Choice, label, or_none, push_button, with_properties
from segviewer.support.errors import InputError


class AuditDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Audit a sample")
        loaded, cases = session.loader.loaded, len(session.corpus.case_ids)
        self.cases = QSpinBox(minimum=1, maximum=cases, value=min(30, cases))
        self.seed = QSpinBox(minimum=0, maximum=999_999)
        self.tag = Choice().offer(
            or_none("Nothing", {tag: tag for tag in (loaded and loaded.tag_values) or ()})
        )
        self.blind = with_properties(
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
                self.show_error(
                    InputError("No case is scored in both stages.", "See the problems.")
                )
                return
            sample, blind = (
                tuple(results.case_ids[each] for each in indices),
                self.blind.isChecked(),
            )
            reviews = self.session.reviews
            settled = (c for c in sample if reviews.has("reviewed", c) and reviews.review(c).blind)
            audit = Audit(sample, seed, blind, tuple(settled) if blind else ())
            self.accept()
            self.session.update(audit=audit, page="case")

        self.work("sample", lambda _: audit_sample(results, pair, size, seed, tag), begin)
