"""What the author says in a report, and which stages it covers."""

from collections.abc import Callable
from itertools import compress

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QPlainTextEdit, QWidget

from segviewer.gui.dialogs.base import form
from segviewer.gui.state.session import Session
from segviewer.model.config import Config
from segviewer.render.drawing import one_line


class ReportFields(QWidget):
    """The words are saved in `segviewer.toml` with the export."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        config, self._stages = session.corpus.config, session.corpus.stages
        self.conclusion = self._text_box(config.conclusion, "What you conclude from the figures")
        self.scope = QLineEdit(config.scope, placeholderText="What these cases are")
        self.limitations = self._text_box("\n".join(config.limitations), "One on each line")
        for field in (self.conclusion, self.scope, self.limitations):
            field.setEnabled(session.evaluation.is_editable)
        self.stages = QListWidget()
        self.stages.setFixedHeight(self.fontMetrics().lineSpacing() * 5)
        needed = {*session.pair, *(stage for gate in config.gate for stage in gate.stages)}
        for stage in self._stages:
            item = QListWidgetItem(one_line(stage), self.stages)
            item.setCheckState(Qt.CheckState.Checked)
            if stage in needed:
                item.setFlags(Qt.ItemFlag.NoItemFlags)
                item.setToolTip("The comparison shown or a gate needs it.")
        fields = form(
            ("Co&nclusion", self.conclusion),
            ("&Scope", self.scope),
            ("&Limitations", self.limitations),
            ("S&tages", self.stages),
        )
        fields.setContentsMargins(0, 0, 0, 0)
        can_choose = session.evaluation.is_editable and not needed >= set(self._stages)
        fields.setRowVisible(self.stages, can_choose)
        self.setLayout(fields)

    def _text_box(self, text: str, hint: str) -> QPlainTextEdit:
        box = QPlainTextEdit(text, placeholderText=hint, tabChangesFocus=True)
        box.setMinimumHeight(self.fontMetrics().lineSpacing() * 3 + 12)
        return box

    @property
    def left_out(self) -> tuple[str, ...]:
        states = (self.stages.item(at).checkState() for at in range(len(self._stages)))
        unchecked = (state == Qt.CheckState.Unchecked for state in states)
        return tuple(compress(self._stages, unchecked))

    def wording(self) -> Callable[[Config], Config]:
        """Puts the words as they are now into a configuration. Any thread may call it."""
        conclusion, scope = self.conclusion.toPlainText().strip(), self.scope.text().strip()
        lines = self.limitations.toPlainText().splitlines()
        limitations = tuple(filter(None, map(str.strip, lines)))
        return lambda config: replace(
            config, conclusion=conclusion, scope=scope, limitations=limitations
        )
