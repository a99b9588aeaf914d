"""Draws a seeded sample of cases to audit, blind or not."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from segviewer.analysis.sampling import audit_sample
from segviewer.gui.dialogs.base import Dialog, form
from segviewer.gui.state.persistence import Audit
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import Choice, label, or_none, push_button, with_properties
from segviewer.model.results import Results
from segviewer.support.errors import InputError


class AuditDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Audit a sample")
        loaded, cases = session.loader.loaded, len(session.corpus.case_ids)
        tags = loaded.tag_values if loaded else {}
        self.cases = QSpinBox(minimum=1, maximum=cases, value=min(30, cases))
        self.seed = QSpinBox(minimum=0, maximum=999_999)
        group = session.corpus.tags.group
        given = {tag: tag for tag in tags if tag in session.corpus.tags and tag != group}
        self.tag = Choice().offer(or_none(f"{group} (the groups)" if group else "Nothing", given))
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
            "A stratified sample has every value of the tag, in proportion. The same three "
            "settings give a second reviewer the same sample, and the Overview shows your "
            "agreement. "
            "Only a sample that is not stratified by a tag gives a preference rate for the corpus. "
            "A blind verdict replaces an earlier one of yours, unless that was blind too.",
            "soft",
            wrap=True,
        )
        self.lay_out(fields, note, buttons=(push_button("Start", self._start, "primary"),))

    def _start(self) -> None:
        results, pair = self.session.results, self.session.pair
        size, seed, tag = self.cases.value(), self.seed.value(), self.tag.value
        assert results is not None

        self.work(
            "sample",
            lambda _: audit_sample(results, pair, size, seed, tag),
            partial(self._begin, results, seed),
        )

    def _begin(self, results: Results, seed: int, indices: list[int]) -> None:
        if not indices:
            self.show_error(
                InputError("No case can be compared in these stages.", "See the problems.")
            )
            return
        reviews = self.session.reviews
        sample = tuple(results.case_ids[index] for index in indices)
        blind = self.blind.isChecked()
        settled: tuple[str, ...] = ()
        if blind:
            reviewed = [case_id for case_id in sample if reviews.has("reviewed", case_id)]
            settled = tuple(case_id for case_id in reviewed if reviews.review(case_id).blind)
        audit = Audit(sample, seed, blind, settled, is_random=self.tag.value is None)
        self.accept()
        self.session.update(audit=audit, page="case")
