"""What the deciding keys do."""

from segviewer.gui.state.scenes import sides_shown
from segviewer.gui.state.session import Session
from segviewer.model.config import REFERENCE
from segviewer.model.review import MaskHashes, Pair, ReviewVerdict

VERDICT_NAMES: dict[ReviewVerdict, str] = {
    "worse": "Worse",
    "same": "Same",
    "better": "Better",
    "reference_wrong": "Reference is wrong",
    "unsure": "Unsure",
}
REASONS = (
    "boundary",
    "leak",
    "missed part",
    "hole",
    "thin structure",
    "speckle",
    "wrong object",
    "occlusion",
)
_OPPOSITES: dict[ReviewVerdict | None, ReviewVerdict] = {"worse": "better", "better": "worse"}


def can_review(session: Session) -> bool:
    return session.reviews.journal is not None and session.index is not None


def seen_masks(session: Session) -> MaskHashes:
    hashes = session.current_scene.pixels.hashes if session.current_scene else {}
    return hashes.get(session.pair[0]), hashes.get(session.pair[1]), hashes.get(REFERENCE)


def sides(session: Session) -> Pair:
    return sides_shown(session.pair, session.blind_seed, session.state.case_id or "")


def as_shown(session: Session, verdict: ReviewVerdict | None) -> ReviewVerdict | None:
    """Turns a verdict on the sides as shown into one on the stages, and back."""
    return verdict if sides(session) == session.pair else _OPPOSITES.get(verdict, verdict)


def _obstacle(session: Session, verdict: ReviewVerdict) -> str:
    scene, audit = session.current_scene, session.state.audit
    if session.state.page == "summary" or session.lists_nothing:
        return "No case is in view"
    if scene is None:
        return "This case is still loading"
    if audit and scene.pixels.case_id in audit.settled:
        return "An earlier blind audit settled this case"
    if verdict in ("better", "same") and "test" not in scene.layers:
        return "There is no mask here to judge"
    if verdict == "worse" and not session.pair[1]:
        return "There is no stage to judge"
    return ""


def give_verdict(session: Session, verdict: ReviewVerdict) -> None:
    if obstacle := _obstacle(session, verdict):
        session.status_message.emit(f"{obstacle}; no verdict was saved.")
        return
    case_id, following = session.state.case_id or "", _next_to_review(session)
    session.asked.emit("finish typing", None)
    session.reviews.record(
        "verdict",
        case_id,
        verdict=as_shown(session, verdict),
        masks=seen_masks(session),
        blind=session.blind,
    )
    if following is not None:
        session.go_to(following)
        session.status_message.emit(f"{VERDICT_NAMES[verdict]}: {case_id}")
    else:
        session.step(1)
        session.status_message.emit("Done: every listed case has a verdict.")


def _next_to_review(session: Session) -> str | None:
    rows, start = len(session.order), -1 if session.row is None else session.row
    for step in range(1, rows + 1):
        case_id = session.case_at((start + step) % rows)
        if case_id != session.state.case_id and not session.reviews.has("reviewed", case_id):
            return case_id
    return None


def undo_verdict(session: Session) -> None:
    undone = session.reviews.undo()
    session.update(pair=undone.stages)
    if undone.case_id in session.corpus.case_ids:
        session.go_to(undone.case_id)
    session.status_message.emit(f"Undid the verdict on {undone.case_id}")


def toggle_pin(session: Session) -> None:
    if scene := session.current_scene:
        case_id = scene.pixels.case_id
        pinned = not session.reviews.review(case_id).pinned
        session.reviews.record("pin", case_id, pinned=pinned, masks=seen_masks(session))
        session.status_message.emit("Pinned as an example" if pinned else "Unpinned")


def toggle_reason(session: Session, reason: str) -> None:
    if scene := session.current_scene:
        session.reviews.toggle_tag(scene.pixels.case_id, reason, seen_masks(session))
