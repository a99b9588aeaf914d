"""Gates, examples, problems, parity and replay."""

from segviewer.gui.actions.base import ActionGroup, ActionSpec, Menu
from segviewer.gui.actions.conditions import (
    has_journal,
    is_editable,
    is_open_and_not_blind,
    is_scored,
)
from segviewer.gui.state.session import Session


def _edit_gates(session: Session) -> None:
    from segviewer.gui.dialogs.gates import GatesDialog

    GatesDialog(session.window, session).open()


def _choose_examples(session: Session) -> None:
    from segviewer.gui.dialogs.examples import ExamplesDialog

    ExamplesDialog(session.window, session).open()


def _list_problems(session: Session) -> None:
    from segviewer.gui.dialogs.problems import ProblemsDialog

    ProblemsDialog(session.window, session).open()


def _check_parity(session: Session) -> None:
    from segviewer.gui.dialogs.parity import ParityDialog

    ParityDialog(session.window, session).open()


def _replay(session: Session) -> None:
    from segviewer.gui.dialogs.replay import ReplayDialog

    ReplayDialog(session.window, session).open()


def _has_examples(session: Session) -> bool:
    return has_journal(session) and session.corpus.has_reference and bool(session.corpus.stages)


def _can_check_parity(session: Session) -> bool:
    if not is_open_and_not_blind(session):
        return False
    return session.evaluation.has_all_masks and len(session.evaluation.original.stages) > 1


EVIDENCE = ActionGroup(
    Menu.RESULTS,
    [
        ActionSpec(
            "gates",
            "Gates…",
            _edit_gates,
            keys=("Ctrl+G",),
            enabled=lambda session: is_scored(session) and is_editable(session),
            icon="gate",
        ),
        ActionSpec(
            "examples",
            "Illustrative cases…",
            _choose_examples,
            keys=("Ctrl+L",),
            enabled=_has_examples,
        ),
        ActionSpec(
            "problems",
            "Problems…",
            _list_problems,
            keys=("Ctrl+P",),
            enabled=is_open_and_not_blind,
            icon="warning",
        ),
    ],
)
STAGES = ActionGroup(
    Menu.RESULTS,
    [
        ActionSpec("parity", "Parity of two stages…", _check_parity, enabled=_can_check_parity),
        ActionSpec(
            "end parity",
            "Leave the parity check",
            lambda session: session.loader.show_parity(None),
            enabled=lambda session: session.is_open and session.evaluation.parity_of is not None,
        ),
        ActionSpec(
            "replay",
            "Replay a refiner…",
            _replay,
            keys=("Ctrl+R",),
            enabled=lambda session: is_editable(session) and bool(session.corpus.stages),
        ),
    ],
)

GROUPS = (EVIDENCE, STAGES)
