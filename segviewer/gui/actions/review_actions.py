"""Verdicts, notes, reason tags, pins and audits."""

from functools import partial

from segviewer.gui.actions.base import ActionGroup, ActionSpec, Menu, sends
from segviewer.gui.actions.conditions import always, can_review, has_journal
from segviewer.gui.dialogs.base import ask_for_text
from segviewer.gui.state.requests import EditNote, FinishTyping, OpenReasonMenu
from segviewer.gui.state.reviews import VERDICT_NAMES
from segviewer.gui.state.session import Session
from segviewer.model.config import REFERENCE
from segviewer.model.review import MaskHashes, ReviewVerdict

_REASONS = (
    "boundary",
    "leak",
    "missed part",
    "hole",
    "thin structure",
    "speckle",
    "wrong object",
    "occlusion",
)


def reason_choices(session: Session) -> list[str]:
    """The usual reason tags, and then the others that are in use."""
    used = sorted({tag for review in session.reviews.ledger.reviews() for tag in review.tags})
    return list(dict.fromkeys((*_REASONS, *used)))


def shown_masks(session: Session) -> MaskHashes:
    """The hashes of the selected case's raw, test and reference masks, once it is loaded."""
    hashes = session.current_scene.pixels.hashes if session.current_scene else {}
    raw, test = session.pair
    return hashes.get(raw), hashes.get(test), hashes.get(REFERENCE)


def why_unseen(session: Session) -> str:
    """Why the user cannot have been looking at the selected case; empty if they were."""
    scene = session.current_scene
    if session.lists_nothing:
        return "No case is in view"
    if scene is None:
        return "This case is still loading"
    if not session.on_screen.shows(scene):
        return "This case was not on screen"
    return ""


def _why_no_verdict(session: Session, verdict: ReviewVerdict) -> str:
    if reason := why_unseen(session):
        return reason
    scene, audit = session.current_scene, session.state.audit
    assert scene is not None
    if audit and scene.pixels.case_id in audit.settled:
        return "An earlier blind audit settled this case"
    if verdict in ("better", "same") and "test" not in scene.roles:
        return "There is no mask here to judge"
    if verdict == "worse" and not session.pair[1]:
        return "There is no stage to judge"
    return ""


def _give_verdict(session: Session, verdict: ReviewVerdict) -> None:
    if reason := _why_no_verdict(session, verdict):
        session.status_message.emit(f"{reason}; no verdict was saved.")
        return
    case_id = session.state.case_id or ""
    following = _next_to_review(session)
    session.requests.send(FinishTyping())
    stored = session.presentation.stored_verdict(case_id, verdict)
    audit = session.state.audit
    is_sampled = audit is not None and audit.is_random and case_id in audit.case_ids
    session.reviews.give_verdict(case_id, stored, shown_masks(session), sampled=is_sampled)
    if following is None:
        session.step(1)
        session.status_message.emit("Done: every listed case has a verdict.")
    else:
        session.go_to(following)
        session.status_message.emit(f"{VERDICT_NAMES[verdict]}: {case_id}")


def _next_to_review(session: Session) -> str | None:
    """The next listed case without a verdict, wrapping round the end of the list."""
    rows = len(session.queue)
    start = 0 if session.row is None else session.row + 1
    for row in range(start, start + rows):
        case_id = session.queue.case_at(row % rows)
        if case_id != session.state.case_id and not session.reviews.has("reviewed", case_id):
            return case_id
    return None


def _undo_verdict(session: Session) -> None:
    undone = session.reviews.undo()
    if undone.stages != session.pair:
        session.update(pair=undone.stages, audit=None)
    if undone.case_id in session.corpus.case_ids:
        session.go_to(undone.case_id)
    session.status_message.emit(f"Undid the verdict on {undone.case_id}")


def _toggle_pin(session: Session) -> None:
    if reason := why_unseen(session):
        session.status_message.emit(f"{reason}; no pin was changed.")
        return
    case_id = session.state.case_id or ""
    pinned = not session.reviews.review(case_id).pinned
    session.reviews.record("pin", case_id, pinned=pinned, masks=shown_masks(session))
    session.status_message.emit("Pinned as an example" if pinned else "Unpinned")


def toggle_reason(session: Session, tag: str) -> None:
    if reason := why_unseen(session):
        session.status_message.emit(f"{reason}; the tag “{tag}” was not changed.")
        return
    session.reviews.toggle_tag(session.state.case_id or "", tag, shown_masks(session))


def ask_for_new_reason(session: Session) -> None:
    question = "A word or two for what went wrong:"
    ask_for_text(session, "New reason tag", question, partial(toggle_reason, session))


def _ask_for_reviewer(session: Session) -> None:
    def rename(name: str) -> None:
        session.saved.set_preferences(reviewer=name)
        session.reviews.rename(name)

    question = "The name recorded with your verdicts from now on:"
    ask_for_text(session, "Reviewer", question, rename, text=session.reviews.reviewer.name)


def _start_audit(session: Session) -> None:
    from segviewer.gui.dialogs.audit import AuditDialog

    AuditDialog(session.window, session).open()


def _verdict_action(verdict: ReviewVerdict, key: str) -> ActionSpec:
    def is_given(session: Session) -> bool:
        case_id = session.state.case_id or ""
        return session.reviews.has(session.presentation.stored_verdict(case_id, verdict), case_id)

    def is_possible(session: Session) -> bool:
        needs_reference = verdict == "reference_wrong"
        return can_review(session) and (session.corpus.has_reference or not needs_reference)

    return ActionSpec(
        verdict,
        VERDICT_NAMES[verdict],
        partial(_give_verdict, verdict=verdict),
        keys=(key,),
        enabled=is_possible,
        checked=is_given,
        button_text=f"{VERDICT_NAMES[verdict]}  {key}",
        hint="Saves, and goes to the next case with no verdict",
    )


VERDICTS = ActionGroup(
    Menu.REVIEW,
    [
        _verdict_action("worse", "J"),
        _verdict_action("same", "K"),
        _verdict_action("better", "L"),
        _verdict_action("reference_wrong", ";"),
        _verdict_action("unsure", "U"),
        ActionSpec(
            "undo",
            "Undo the verdict",
            _undo_verdict,
            keys=("Ctrl+Z",),
            enabled=lambda session: session.reviews.can_undo,
            icon="undo",
        ),
    ],
)
ANNOTATIONS = ActionGroup(
    Menu.REVIEW,
    [
        ActionSpec("note", "Note", sends(EditNote()), keys=("N",), enabled=can_review),
        ActionSpec(
            "reason",
            "Reason tag…",
            sends(OpenReasonMenu()),
            keys=("T",),
            enabled=can_review,
            icon="tag",
        ),
        ActionSpec(
            "pin",
            "Pin as an example",
            _toggle_pin,
            keys=("P",),
            enabled=can_review,
            checked=lambda session: session.reviews.has("pinned", session.state.case_id or ""),
            icon="pin",
        ),
    ],
)
AUDITS = ActionGroup(
    Menu.REVIEW,
    [
        ActionSpec(
            "audit",
            "Audit a sample…",
            _start_audit,
            keys=("Ctrl+B",),
            enabled=lambda session: has_journal(session) and session.is_paired,
        ),
        ActionSpec(
            "end audit",
            "End the audit",
            lambda session: session.update(audit=None),
            keys=("Ctrl+Shift+B",),
            enabled=lambda session: session.state.audit is not None,
        ),
        ActionSpec("reviewer", "Reviewer name…", _ask_for_reviewer, enabled=always),
    ],
)

GROUPS = (VERDICTS, ANNOTATIONS, AUDITS)
