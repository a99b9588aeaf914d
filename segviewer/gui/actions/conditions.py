"""The conditions under which actions are offered."""

from collections.abc import Callable

from segviewer.gui.state.session import Session

Condition = Callable[[Session], bool]


def always(session: Session) -> bool:
    return True


def is_open(session: Session) -> bool:
    return session.is_open


def is_paired(session: Session) -> bool:
    return session.is_paired


def has_scene(session: Session) -> bool:
    return session.is_open and session.scene is not None


def is_open_and_not_blind(session: Session) -> bool:
    """For anything that names stages or scores."""
    return session.presentation.loaded is not None


def is_scored(session: Session) -> bool:
    return session.results is not None and not session.loader.pending


def has_journal(session: Session) -> bool:
    return is_scored(session) and session.evaluation.journal is not None


def can_filter(session: Session) -> bool:
    return session.is_open and not session.state.audit


def can_review(session: Session) -> bool:
    return session.reviews.journal is not None and session.index is not None


def is_editable(session: Session) -> bool:
    """Whether the corpus's configuration and stages can be changed."""
    return is_open_and_not_blind(session) and session.evaluation.is_editable
