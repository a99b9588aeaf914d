"""What the sections of the Overview share: each is worked out in the background, while in sight."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from PySide6.QtWidgets import QVBoxLayout, QWidget

from segviewer.analysis.tables import Cell, Table
from segviewer.gui.overview.cards import TableCard
from segviewer.gui.state.background import BackgroundJob
from segviewer.gui.state.session import Session
from segviewer.gui.theme import GAP, theme
from segviewer.gui.widgets import clear, column
from segviewer.support.progress import Progress

_Figures = TypeVar("_Figures")


class Section(QWidget):
    """Named parts, each of which is rebuilt only when its inputs change."""

    def __init__(self, session: Session, parts: Iterable[str]) -> None:
        super().__init__()
        self.session = session
        self.parts: dict[str, QVBoxLayout] = {name: column(spacing=GAP) for name in parts}
        self._inputs: dict[str, object] = {}
        self._jobs: dict[str, BackgroundJob] = {}

    def reset(self) -> None:
        """Forgets everything, since it belongs to other scores or another pair."""
        self._inputs = {}
        for job in self._jobs.values():
            job.cancel()
        for layout in self.parts.values():
            clear(layout)

    def is_new(self, part: str, *inputs: object) -> bool:
        inputs = (*inputs, theme())
        is_new = self._inputs.get(part) != inputs
        self._inputs[part] = inputs
        return is_new

    def cancel(self, part: str) -> None:
        if part in self._jobs:
            self._jobs[part].cancel()

    def work(
        self,
        part: str,
        work: Callable[[Progress], _Figures],
        done: Callable[[_Figures], object],
        title: str = "",
    ) -> None:
        """Work with a title reads pixels, so it gets a progress bar and a lane of its own."""
        lane = "sweeps" if title else "overview"
        self._jobs[part] = self.session.background.run(
            lane, work, done, title=title, replaces=self._jobs.get(part)
        )

    def fill(self, part: str, tables: Iterable[Table]) -> None:
        clear(self.parts[part])
        for table in tables:
            self.parts[part].addWidget(TableCard(table, self.follow))

    def fill_later(self, part: str, compute: Callable[[], list[Table]]) -> None:
        self.work(part, lambda _: compute(), partial(self.fill, part))

    def follow(self, cell: Cell) -> None:
        assert cell.query is not None
        self.session.show_cases(cell.query, cell.pair)
