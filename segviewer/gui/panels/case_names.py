"""What the list and the gallery call a case."""

import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics

from segviewer.render.drawing import one_line
from segviewer.sources.base import Corpus

_SUBJECT_TAGS = ("target", "category", "label", "class")
_LONGEST_SUBJECT = 18


class CaseNames:
    """A case's subject, such as cat, and its id without the start that all ids share."""

    def __init__(self, corpus: Corpus) -> None:
        self._case_ids = corpus.case_ids
        self._subjects = next((corpus.tags[t] for t in _SUBJECT_TAGS if t in corpus.tags), None)
        first, last = min(self._case_ids), max(self._case_ids)
        # Only whole parts are dropped, so that case_10 does not become 0.
        ends = [separator.end() for separator in re.finditer(r"[\W_](?=.)", first)]
        shared = [end for end in ends if first != last and first[:end] == last[:end]]
        self._shared = max(shared, default=0)

    def subject(self, index: int) -> str:
        return self._subjects[index][:_LONGEST_SUBJECT] if self._subjects else ""

    def short_id(self, index: int) -> str:
        return self._case_ids[index][self._shared :]

    def fitted(self, index: int, font: QFontMetrics, width: int) -> str:
        """Both in a given width. The id gives way, from its start, since ids differ at the end."""
        subject = self.subject(index)
        if subject in self.short_id(index):
            short_id = one_line(self.short_id(index))
            if font.horizontalAdvance(short_id) <= width:
                return short_id
        subject = font.elidedText(one_line(subject), Qt.TextElideMode.ElideRight, width)
        lead = f"{subject}  " if subject else ""
        room = width - font.horizontalAdvance(lead)
        rest = font.elidedText(one_line(self.short_id(index)), Qt.TextElideMode.ElideLeft, room)
        return lead + rest
