"""Moving between cases, and between the changes within one."""

from functools import partial

from segviewer.analysis.query import Query
from segviewer.analysis.referring import partners
from segviewer.gui.actions.base import ActionGroup, ActionSpec, Menu, sends
from segviewer.gui.actions.conditions import always, can_filter, has_scene
from segviewer.gui.state.requests import (
    DismissMessages,
    ExtendSelection,
    FocusSearch,
    MoveByPage,
    MoveVertically,
    OpenCaseMenu,
    OpenFilterMenu,
    OpenPalette,
    OpenSortMenu,
    ZoomTo,
)
from segviewer.gui.state.session import Session
from segviewer.model.referring import COMMAND_TAG
from segviewer.render.regions import Region, with_context


def _zoom_to_region(session: Session, region: Region, change_number: int | None) -> None:
    session.camera.change_number = change_number
    session.update(page="case")
    session.requests.send(ZoomTo(with_context(region.box)))


def go_to_change(session: Session, number: int) -> None:
    """Zooms to one of the case's largest changes. The number wraps round."""
    assert session.scene
    changes = session.scene.largest_changes(session.look.class_id)
    if not changes:
        session.status_message.emit("Nothing changed in this case.")
        return
    number %= len(changes)
    _zoom_to_region(session, changes[number], number)


def _step_change(session: Session, step: int) -> None:
    current = session.camera.change_number
    if current is None:
        go_to_change(session, 0 if step > 0 else -1)
    else:
        go_to_change(session, current + step)


def go_to_worst_error(session: Session) -> None:
    assert session.scene
    if region := session.scene.worst_error(session.look.class_id):
        _zoom_to_region(session, region, None)
    else:
        session.status_message.emit("There is no error to show in this case.")


def has_commands(session: Session) -> bool:
    return session.is_open and COMMAND_TAG in session.corpus.tags


def _go_to_partner(session: Session) -> None:
    """Selects the next command of the same pair, whether or not the filter lists it."""
    index = session.index
    others = [] if index is None else partners(session.corpus.tags, index)
    if index is None or not others:
        session.status_message.emit("This command has no partner.")
        return
    following = next((other for other in others if other > index), others[0])
    session.go_to(session.corpus.case_ids[following])


def _next_comparison(session: Session) -> None:
    pairs = session.corpus.comparisons
    following = pairs.index(session.pair) + 1 if session.pair in pairs else 0
    session.update(pair=pairs[following % len(pairs)])


def has_groups(session: Session) -> bool:
    return can_filter(session) and session.corpus.tags.group is not None


def toggle_group(session: Session) -> None:
    """Opens or closes the selected case's group, in a list that it folds if need be."""
    tags, state = session.corpus.tags, session.state
    if tags.group and session.index is not None:
        name = tags[tags.group][session.index]
        session.update(is_folded=True, open_groups=state.open_groups ^ {name})


def _escape(session: Session) -> None:
    session.requests.send(DismissMessages())
    if session.scene is not session.photo_scene:
        session.select_object(None)
    session.update(page="case")


CASES = ActionGroup(
    Menu.GO,
    [
        ActionSpec(
            "previous", "Previous case", sends(MoveVertically(-1)), keys=("Up",), repeats=True
        ),
        ActionSpec("next", "Next case", sends(MoveVertically(1)), keys=("Down",), repeats=True),
        ActionSpec(
            "page up", "Ten cases back", sends(MoveByPage(-1)), keys=("PgUp",), repeats=True
        ),
        ActionSpec(
            "page down", "Ten cases on", sends(MoveByPage(1)), keys=("PgDown",), repeats=True
        ),
        ActionSpec(
            "first", "First case", lambda session: session.step(-len(session.queue)), keys=("Home",)
        ),
        ActionSpec(
            "last", "Last case", lambda session: session.step(len(session.queue)), keys=("End",)
        ),
        ActionSpec(
            "select up", "Also select the previous", sends(ExtendSelection(-1)), keys=("Alt+Up",)
        ),
        ActionSpec(
            "select down", "Also select the next", sends(ExtendSelection(1)), keys=("Alt+Down",)
        ),
        ActionSpec(
            "case menu", "The selected cases…", sends(OpenCaseMenu()), keys=("Shift+M", "Menu")
        ),
    ],
)
CHANGES = ActionGroup(
    Menu.GO,
    [
        ActionSpec(
            "next change",
            "Next change",
            partial(_step_change, step=1),
            keys=("E",),
            enabled=has_scene,
            repeats=True,
        ),
        ActionSpec(
            "previous change",
            "Previous change",
            partial(_step_change, step=-1),
            keys=("Shift+E",),
            enabled=has_scene,
            repeats=True,
        ),
        ActionSpec("worst error", "Worst error", go_to_worst_error, keys=("X",), enabled=has_scene),
        ActionSpec(
            "partner",
            "Partner command",
            _go_to_partner,
            keys=("V",),
            enabled=has_commands,
            button_text="Partner  V",
            hint="The other command of this pair",
        ),
    ],
)
FILTERING = ActionGroup(
    Menu.GO,
    [
        ActionSpec(
            "search", "Search", sends(FocusSearch()), keys=("/",), enabled=can_filter, icon="search"
        ),
        ActionSpec(
            "filter",
            "Filter…",
            sends(OpenFilterMenu()),
            keys=("Ctrl+F",),
            enabled=can_filter,
            icon="filter",
        ),
        ActionSpec(
            "sort", "Sort…", sends(OpenSortMenu()), keys=("O",), enabled=can_filter, icon="sort"
        ),
        ActionSpec(
            "clear filter",
            "Clear the filter",
            lambda session: session.update(query=Query()),
            keys=("Backspace",),
            enabled=lambda session: can_filter(session) and session.state.query != Query(),
        ),
        ActionSpec(
            "fold",
            "Fold the list by group",
            lambda session: session.update(is_folded=not session.state.is_folded),
            keys=("Shift+F",),
            enabled=has_groups,
            visible=has_groups,
            checked=lambda session: session.state.is_folded,
            icon="fold",
        ),
        ActionSpec(
            "open group",
            "Open or close this group",
            toggle_group,
            keys=("Shift+Return",),
            enabled=has_groups,
            visible=has_groups,
        ),
        ActionSpec(
            "palette",
            "Find an action or a case…",
            sends(OpenPalette()),
            keys=("Ctrl+K",),
            enabled=always,
        ),
        ActionSpec(
            "next pair",
            "Next comparison",
            _next_comparison,
            keys=("F6", "Ctrl+Tab"),
            enabled=lambda session: can_filter(session) and bool(session.corpus.comparisons),
        ),
    ],
)
ESCAPE = ActionSpec("back", "Back, or dismiss a message", _escape, keys=("Esc",), enabled=always)
