"""The menus that filter and sort the case list."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu

from segviewer.analysis.attributes import NUMERIC_ATTRIBUTES
from segviewer.analysis.query import Outcome, Query, SortKey, reason_state
from segviewer.gui.actions.reference_actions import can_compare_stages
from segviewer.gui.actions.review_actions import reason_choices
from segviewer.gui.dialogs.base import ask_for_text
from segviewer.gui.state.reviews import VERDICT_NAMES
from segviewer.gui.state.session import Session
from segviewer.gui.state.standing import WORSE_BEFORE
from segviewer.gui.widgets import menu_text
from segviewer.model.text import NO_TAG

_REVIEW_STATES = {
    "unreviewed": "&Not reviewed",
    "reviewed": "&Reviewed",
    **{str(verdict): f"&{name}" for verdict, name in VERDICT_NAMES.items()},
    "reference_wrong": VERDICT_NAMES["reference_wrong"].replace("f", "&f"),
    "stale": "S&tale",
    "pinned": "&Pinned",
    WORSE_BEFORE: "&Judged worse before",
}
_OUTCOMES: dict[Outcome, str] = {
    "declined": "&Declined in {}",
    "improved": "&Improved in {}",
    "tied": "&Tied in {}",
    "changed": "Pixels c&hanged",
    "unchanged": "Pixels &unchanged",
    "unscored": "&Not scored",
}


def _add(menu: QMenu, text: str, run: Callable[[], object], checked: bool | None = None) -> None:
    action = menu.addAction(text)
    action.setCheckable(checked is not None)
    action.setChecked(bool(checked))
    action.triggered.connect(lambda: run())


def _emptied(menu: QMenu) -> QMenu:
    for inner in menu.findChildren(QMenu):
        inner.deleteLater()
    menu.clear()
    return menu


def fill_filter_menu(menu: QMenu, session: Session) -> None:
    query, metric, loaded = session.state.query, session.metric, session.loader.loaded
    _emptied(menu)
    for outcome, text in _OUTCOMES.items():
        wanted = (metric.id if "{}" in text else "", outcome)
        is_on = query.outcome == wanted
        _add(
            menu,
            text.format(metric.label),
            partial(session.set_query, outcome=None if is_on else wanted),
            is_on,
        )
    _add(menu, "Score &range…", partial(_ask_for_range, session))
    _add(
        menu,
        "Has &problems",
        partial(session.set_query, problems=not query.problems),
        query.problems,
    )
    verdicts = menu.addMenu("&Verdict")
    for state, text in _REVIEW_STATES.items():
        _add(
            verdicts,
            text,
            partial(_toggle_state, session, state),
            state in query.review_states,
        )
    _fill_reasons(menu, session)
    menu.addSeparator()
    if loaded and loaded.results and not loaded.has_attributes:
        _add(menu, "Compute the &attributes", session.loader.add_attributes)
    for tag, values in (loaded.tag_values if loaded else {}).items():
        inner = menu.addMenu(menu_text(tag))
        inner.setStyleSheet("QMenu { menu-scrollable: 1; }")
        for value in values:
            is_on = value in query.tags.get(tag, ())
            _add(
                inner, menu_text(value) or NO_TAG, partial(_toggle_tag, session, tag, value), is_on
            )
    menu.addSeparator()
    _fill_saved(menu, session)


def _toggle_state(session: Session, state: str) -> None:
    states = tuple(sorted(set(session.state.query.review_states) ^ {state}))
    session.set_query(review=states if len(states) > 1 else next(iter(states), None))


def _fill_reasons(menu: QMenu, session: Session) -> None:
    chosen = set(session.state.query.reasons)
    counts = {
        reason: len(session.reviews.states.get(reason_state(reason), ()))
        for reason in reason_choices(session)
    }
    reasons = menu.addMenu("R&eason")
    for reason in sorted(counts, key=lambda reason: -counts[reason]):
        if counts[reason] or reason in chosen:
            toggle = partial(session.set_query, reasons=tuple(sorted(chosen ^ {reason})))
            _add(reasons, f"{menu_text(reason)} ({counts[reason]:,})", toggle, reason in chosen)
    reasons.setEnabled(not reasons.isEmpty())


def negate_condition(session: Session, number: int) -> None:
    session.update(query=session.state.query.negated(number))


def _ask_for_range(session: Session) -> None:
    from segviewer.gui.dialogs.score_range import RangeDialog

    RangeDialog(session.window, session).open()


def _save_filter(session: Session) -> None:
    def save(name: str) -> None:
        session.saved.save_filter(session.corpus.root, name, session.state.query)

    ask_for_text(session, "Save this filter", "Its name in the filter menu:", save)


def _toggle_tag(session: Session, tag: str, value: str) -> None:
    tags = session.state.query.tags
    values = tuple(sorted(set(tags.get(tag, ())) ^ {value}))
    session.set_query(tags={name: kept for name, kept in (tags | {tag: values}).items() if kept})


def _fill_saved(menu: QMenu, session: Session) -> None:
    query, saved = session.state.query, session.saved.filters.filters
    for name, named in saved.items():
        _add(menu, menu_text(f"★ {name}"), partial(session.update, query=named), named == query)
    if query != Query():
        negate = menu.addMenu("Ne&gate")
        for number, (words, _) in enumerate(query.conditions(pair=session.pair)):
            _add(negate, menu_text(words), partial(negate_condition, session, number))
        _add(menu, "&Save this filter…", partial(_save_filter, session))
        _add(menu, "&Clear the filter", partial(session.update, query=Query()))
    if saved:
        forget = menu.addMenu("&Forget a saved filter")
        for name in saved:
            _add(
                forget,
                menu_text(name),
                partial(session.saved.forget_filter, session.corpus.root, name),
            )


def _fill_attributes(menu: QMenu, session: Session) -> None:
    state, tags = session.state, session.corpus.tags
    names = [name for name in session.evaluation.tag_names if name not in tags.identifiers]
    for name in names:
        if (tags[name].numbers is not None) if name in tags else name in NUMERIC_ATTRIBUTES:
            sort = partial(session.update, sort="attribute", sort_attribute=name, reverse=False)
            is_on = (state.sort, state.sort_attribute) == ("attribute", name)
            _add(menu, menu_text(f"By {name}"), sort, is_on)


def fill_sort_menu(menu: QMenu, session: Session) -> None:
    state = session.state
    _emptied(menu)
    raw, test = session.presentation.stage_labels
    keys: dict[SortKey, str] = {
        "change": "By &change",
        "test": "By the &test score" if test == "test" else f"By &the score of {menu_text(test)}",
        "raw": "By the r&aw score" if raw == "raw" else f"By the score of st&age {menu_text(raw)}",
        "case": "By &name",
        "verdict": "By &verdict",
        "disagreement": "By how much the stages &disagree",
    }
    has_scores = session.corpus.has_reference
    offered = {
        "change": has_scores and session.is_paired,
        "raw": has_scores and session.is_paired,
        "test": has_scores,
        "disagreement": can_compare_stages(session),
    }
    for key, text in keys.items():
        if offered.get(key, True):
            _add(menu, text, partial(session.update, sort=key, reverse=False), state.sort == key)
    _fill_attributes(menu, session)
    _add(
        menu,
        "&Reversed",
        partial(session.update, reverse=not state.reverse),
        state.reverse,
    )
    menu.addSeparator()
    for number, metric in enumerate(session.corpus.task.metrics, 1):
        text = f"&{number}  {metric.label}" if number < 10 else metric.label
        _add(menu, text, partial(session.update, metric=metric.id), state.metric == metric.id)
