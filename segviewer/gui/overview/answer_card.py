"""The answer in words, with the gates and the next step."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame

from segviewer.analysis import wording
from segviewer.analysis.answer import Answer, Sentence
from segviewer.analysis.query import Query
from segviewer.gui.keys import WindowActions
from segviewer.gui.panels.headline import gate_parts
from segviewer.gui.state.session import Session
from segviewer.gui.theme import GAP, SECTION, TIGHT, theme
from segviewer.gui.widgets import (
    ElidedLabel,
    colored,
    column,
    label,
    link,
    push_button,
    row,
    shrinkable,
    tip,
    tool_button,
)


class AnswerCard(QFrame):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__()
        self._session, self._actions = session, actions
        self._sentences: Sequence[Sentence] = ()
        self._next: Query | None = None
        self.pair = ElidedLabel("heading")
        self.gates = label(rich=True)
        self.headline = label(role="title", wrap=True, rich=True)
        self.rest = label(wrap=True, rich=True)
        for text in (self.headline, self.rest):
            shrinkable(text)
            text.linkActivated.connect(self._follow)
        self.next_step = push_button("", self._take_next_step, "primary")
        top = row(self.pair, self.gates, tool_button(actions["gates"]), self.next_step, spacing=GAP)
        top.setStretchFactor(self.pair, 1)
        margin = SECTION, GAP, SECTION, SECTION
        self.setLayout(column(top, self.headline, self.rest, spacing=TIGHT, margin=margin))
        self.setProperty("role", "card")

    def show_message(self, text: str) -> None:
        """In place of an answer that there is not, or not yet."""
        self._show_pair()
        self.headline.setText(colored(text, theme().soft))
        self.rest.setText("&nbsp;")
        self.next_step.hide()

    def show_answer(self, answer: Answer) -> None:
        self._show_pair()
        self._sentences = answer.sentences
        first, *others = map(self._markup, range(len(answer.sentences)))
        self.headline.setText(first)
        self.rest.setText(" ".join(others))
        worse = next((s.query for s in answer.sentences if s.role == "cases"), None)
        self._next = worse
        if worse:
            self.next_step.setText("Review those that got worse")
        else:
            self.next_step.setText("Audit a sample…")
        self.next_step.setVisible(bool(worse) or self._actions["audit"].isEnabled())

    def _show_pair(self) -> None:
        session, loaded = self._session, self._session.presentation.loaded
        raw, test = session.presentation.stage_labels
        self.pair.setText(f"{test} against {raw}" if session.is_paired else test)
        parts = gate_parts(loaded.gates, session.pair) if loaded else []
        self.gates.setText(" · ".join(colored(p.text, theme().tone(p.tone)) for p in parts))
        if session.results:
            self.pair.setToolTip(tip(wording.corpus_words(session.results, session.corpus.task)))

    def _markup(self, number: int) -> str:
        sentence = self._sentences[number]
        text = colored(sentence.text, theme().tone(sentence.tone))
        return link(number, f"<u>{text}</u>") if sentence.query else text

    def _follow(self, number: str) -> None:
        if query := self._sentences[int(number)].query:
            self._session.show_cases(query)

    def _take_next_step(self) -> None:
        if self._next:
            self._session.update(sort="change", reverse=False)
            self._session.show_cases(self._next)
        else:
            self._actions["audit"].trigger()
