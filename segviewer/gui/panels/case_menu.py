"""The context menu of the selected cases."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QMenu

from segviewer.gui.actions.conditions import has_journal, is_editable
from segviewer.gui.actions.reference_actions import exclude
from segviewer.gui.actions.review_actions import reason_choices
from segviewer.gui.copying import add_item
from segviewer.gui.dialogs.base import ask_for_text
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import menu_text
from segviewer.model.staleness import mask_hashes
from segviewer.model.text import counted
from segviewer.workspace.wrong_references import exclusion_reasons, set_exclusions

MOST_CASES_AT_ONCE = 500
"""Each case gets a record of its own, synced to disk."""


def fill_case_menu(session: Session, case_ids: Sequence[str], menu: QMenu) -> None:
    if not case_ids:
        return
    text = "&Copy the id" if len(case_ids) == 1 else f"&Copy the {len(case_ids):,} ids"
    add_item(menu, text, lambda: QApplication.clipboard().setText("\n".join(case_ids)))
    if session.presentation.loaded is None:
        return
    _add_files(session, case_ids[0], menu)
    if len(case_ids) > MOST_CASES_AT_ONCE:
        menu.addAction(f"Select at most {MOST_CASES_AT_ONCE} to tag them").setEnabled(False)
    elif has_journal(session):
        _add_reviews(session, case_ids, menu)
        if is_editable(session):
            _add_exclusion(session, case_ids, menu)


def _add_files(session: Session, case_id: str, menu: QMenu) -> None:
    locators = session.corpus.case(case_id).locators
    paths = {name: Path(each.path) for name, each in locators.items() if each.path}
    if paths:
        files = menu.addMenu("&Reveal the file")
        for name, path in paths.items():
            folder = QUrl.fromLocalFile(str(path.absolute().parent))
            text = menu_text(f"{name}: {path.name}")
            add_item(files, text, partial(QDesktopServices.openUrl, folder))


def _add_reviews(session: Session, case_ids: Sequence[str], menu: QMenu) -> None:
    reviews, results = session.reviews, session.results
    assert results is not None

    def tag(reason: str) -> None:
        for case_id in case_ids:
            if reason not in reviews.review(case_id).tags:
                reviews.toggle_tag(case_id, reason, mask_hashes(results, case_id, session.pair))
        session.status_message.emit(f"Tagged {counted(len(case_ids), 'case')} “{reason}”")

    def pin(pinned: bool) -> None:
        for case_id in case_ids:
            masks = mask_hashes(results, case_id, session.pair)
            reviews.record("pin", case_id, pinned=pinned, masks=masks)

    reasons = menu.addMenu("&Tag")
    for reason in reason_choices(session):
        add_item(reasons, menu_text(reason), partial(tag, reason))
    question = "A word or two for what went wrong:"
    add_item(reasons, "&New tag…", partial(ask_for_text, session, "New reason tag", question, tag))
    are_pinned = all(reviews.has("pinned", case_id) for case_id in case_ids)
    add_item(menu, "Un&pin" if are_pinned else "&Pin as examples", partial(pin, not are_pinned))


def _add_exclusion(session: Session, case_ids: Sequence[str], menu: QMenu) -> None:
    results, path = session.results, session.corpus.config_path
    assert results is not None and path is not None
    included = [case_id for case_id in case_ids if case_id not in results.protocol.exclude]

    def ask() -> None:
        known = exclusion_reasons(results, session.reviews.ledger.reviews())
        exclude(session, {case_id: known.get(case_id, "") for case_id in included})

    def include() -> None:
        session.background.run(
            "corpus",
            lambda _: set_exclusions(path, dict.fromkeys(case_ids)),
            lambda _: session.loader.reload(),
        )

    if included:
        add_item(menu, "E&xclude…", ask)
    else:
        add_item(menu, "&Include again", include)
