"""The left panel: search, filters, the case list and progress through it."""

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLineEdit, QMenu, QProgressBar, QToolButton, QWidget

from segviewer.analysis.query import Query
from segviewer.gui.actions.navigation_actions import has_groups
from segviewer.gui.copying import add_item, offer_menu
from segviewer.gui.keys import WindowActions
from segviewer.gui.panels.case_list import CaseList
from segviewer.gui.panels.filter_menu import fill_filter_menu, fill_sort_menu, negate_condition
from segviewer.gui.panels.histogram import ScoreHistogram
from segviewer.gui.state.requests import FocusPage, FocusSearch, OpenFilterMenu, OpenSortMenu
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import (
    Choice,
    ElidedLabel,
    clear,
    column,
    framed,
    menu_text,
    row,
    tip,
    tool_button,
    with_properties,
)


class QueuePanel(QWidget):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__()
        self._session = session
        self.search = QLineEdit(
            placeholderText="Search ids, tags, notes  ( / )", clearButtonEnabled=True
        )
        self.search.textEdited.connect(lambda text: session.set_query(search=text))
        self.search.returnPressed.connect(lambda: session.requests.send(FocusPage()))
        self.metric_choice = Choice(
            lambda metric: session.update(metric=metric), "The score to list and sort by"
        )
        self.menu = QMenu(self)
        self._queues = [actions[name] for name in ("worse before", "suspects")]
        self._buttons = {
            name: tool_button(actions[name], text=False) for name in ("filter", "sort", "fold")
        }
        self._chips, self._conditions = column(spacing=3), list[str]()
        self.histogram = ScoreHistogram(session)
        self._controls = framed(
            column(
                row(self.search, self._buttons["filter"], spacing=3),
                self._chips,
                row(self.metric_choice, self._buttons["fold"], self._buttons["sort"], spacing=3),
                self.histogram,
                margin=(8, 8, 8, 4),
            )
        )
        self.cases = CaseList(session)
        self.count = ElidedLabel("soft")
        self._progress = QProgressBar(textVisible=False)
        footer = column(self.count, self._progress, spacing=4, margin=(8, 5, 8, 7))
        self.setLayout(column(self._controls, self.cases, footer, spacing=0))
        self.setMinimumWidth(200)
        session.list_changed.connect(self._refresh)
        session.reviews.changed.connect(self._count)
        session.requests.handle(FocusSearch, self._focus_search)
        session.requests.handle(OpenFilterMenu, self._open_filter_menu)
        session.requests.handle(OpenSortMenu, self._open_sort_menu)

    def _focus_search(self, _: FocusSearch) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _open_filter_menu(self, _: OpenFilterMenu) -> None:
        fill_filter_menu(self.menu, self._session)
        self.menu.addSeparator()
        self.menu.addActions(self._queues)
        self._pop_up_under(self._buttons["filter"])

    def _open_sort_menu(self, _: OpenSortMenu) -> None:
        fill_sort_menu(self.menu, self._session)
        self._pop_up_under(self._buttons["sort"])

    def _pop_up_under(self, button: QToolButton) -> None:
        self.menu.popup(button.mapToGlobal(QPoint(0, button.height())))

    def _refresh(self) -> None:
        session = self._session
        if not session.is_open:
            return
        self._controls.setVisible(not session.state.audit)
        self.metric_choice.offer(self._metric_names(), session.metric.id)
        self.metric_choice.explain({m.id: m.definition for m in session.corpus.task.metrics})
        self.metric_choice.setToolTip(tip(session.metric.definition))
        self.metric_choice.setEnabled(session.corpus.has_reference)
        self._buttons["fold"].setVisible(has_groups(session))
        if self.search.text() != session.state.query.search:
            self.search.setText(session.state.query.search)
        conditions = self._chip_conditions()
        if [words for words, _ in conditions] != self._conditions:
            self._conditions = [words for words, _ in conditions]
            clear(self._chips)
            for number, (words, _) in enumerate(conditions):
                self._chips.addWidget(self._chip(words, number), 0, Qt.AlignmentFlag.AlignLeft)
        self._count()

    def _chip_conditions(self) -> list[tuple[str, Query]]:
        """Each condition with the query that lacks it. The search has its own field."""
        query, results = self._session.state.query, self._session.results
        pair = self._session.presentation.stage_labels
        if results:
            conditions = query.conditions(results.class_name, pair)
        else:
            conditions = query.conditions(pair=pair)
        return conditions[1:] if query.search else conditions

    def _metric_names(self) -> dict[str, str]:
        """With one class in view, the list shows that class's scores where it has them."""
        results, class_id = self._session.results, self._session.look.class_id
        names = {metric.id: metric.label for metric in self._session.corpus.task.metrics}
        for metric_id in names:
            if results and class_id is not None and (own := results.class_metric(metric_id)):
                names[metric_id] = f"{own.label} of {results.class_name(class_id)}"
        return names

    def _chip(self, words: str, number: int) -> QToolButton:
        shown = self.fontMetrics().elidedText(words, Qt.TextElideMode.ElideRight, self.width() - 64)
        chip = with_properties(
            QToolButton(),
            text=f"{menu_text(shown)}  ×",
            toolTip=tip(f"{words}\nClick to remove it; right-click to negate it"),
        )
        chip.setProperty("role", "chip")
        chip.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        chip.clicked.connect(partial(self._remove_condition, number))
        negate = partial(negate_condition, self._session, number + bool(self.search.text()))
        offer_menu(chip, lambda menu: add_item(menu, "&Negate", negate))
        return chip

    def _remove_condition(self, number: int, _: bool = False) -> None:
        self._session.update(query=self._chip_conditions()[number][1])

    def _count(self) -> None:
        session, loaded = self._session, self._session.loader.loaded
        if loaded is None:
            return
        matching = session.queue.matching
        listed, total = len(matching), len(loaded.index.case_ids)
        reviewed = loaded.index.marked(session.reviews.states.get("reviewed", ()))
        # A list of the unreviewed shrinks as the work goes on, so progress is of the whole.
        shrinks = session.state.query.review == "unreviewed" and not session.state.audit
        if shrinks:
            done, goal = int(reviewed.sum()), total
        else:
            done, goal = int(reviewed[matching].sum()), listed
        text = f"{done:,} of {goal:,} reviewed"
        if listed != total:
            text += f" · {listed:,} listed" if shrinks else f" · {total:,} in all"
        self.count.setText(text)
        self._progress.setRange(0, max(goal, 1))
        self._progress.setValue(done)
