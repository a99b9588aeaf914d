"""What the deciding keys do."""

from segviewer.gui.state.session import Session
from segviewer.model.config import REFERENCE
from segviewer.model.review import MaskHashes, ReviewVerdict
from segviewer.model.text import counted
from segviewer.render.scene import Scene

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
    return session.reviewing.journal is not None and session.index is not None


def shown_scene(session: Session) -> Scene | None:
    """The current case's scene, unless it is still on its way: nobody judges the unseen."""
    scene = session.scene
    is_current = scene and scene.pixels.case_id == session.place.case_id
    return scene if scene and is_current and set(scene.pair) == set(session.pair) else None


def seen_masks(session: Session, scene: Scene) -> MaskHashes:
    hashes = scene.pixels.hashes
    return hashes.get(session.pair[0]), hashes.get(session.pair[1]), hashes.get(REFERENCE)


def as_shown(session: Session, verdict: ReviewVerdict | None) -> ReviewVerdict | None:
    """Turns a verdict on the sides as shown into one on the stages, and back."""
    swapped = session.scene is not None and session.scene.pair != session.pair
    return _OPPOSITES.get(verdict, verdict) if swapped else verdict


def give_verdict(session: Session, verdict: ReviewVerdict) -> None:
    scene = shown_scene(session)
    if scene is None:
        session.said.emit("This case is still loading; no verdict was saved.")
        return
    case_id, following = scene.pixels.case_id, _next_to_review(session)
    session.asked.emit("finish typing", None)
    session.reviewing.record(
        "verdict",
        case_id,
        verdict=as_shown(session, verdict),
        masks=seen_masks(session, scene),
        blind=session.blind,
    )
    if following is not None:
        session.go_to(following)
        session.said.emit(f"{VERDICT_NAMES[verdict]}: {case_id}")
    else:
        session.step(1)
        total = counted(len(session.order) or 1, "case")
        session.said.emit(f"Done: nothing is left to review among the {total} listed.")


def _next_to_review(session: Session) -> str | None:
    rows, start = len(session.order), -1 if session.row is None else session.row
    for step in range(1, rows + 1):
        case_id = session.case_at((start + step) % rows)
        if case_id != session.place.case_id and not session.reviewing.has("reviewed", case_id):
            return case_id
    return None


def undo_verdict(session: Session) -> None:
    undone = session.reviewing.undo()
    session.update(pair=undone.stages)
    session.go_to(undone.case_id)
    session.said.emit(f"Undid the verdict on {undone.case_id}")


def toggle_pin(session: Session) -> None:
    if scene := shown_scene(session):
        case_id = scene.pixels.case_id
        pinned = not session.reviewing.review(case_id).pinned
        session.reviewing.record("pin", case_id, pinned=pinned, masks=seen_masks(session, scene))
        session.said.emit("Pinned as an example" if pinned else "Unpinned")


def toggle_reason(session: Session, reason: str) -> None:
    if (scene := shown_scene(session)) and reason:
        tags = session.reviewing.review(scene.pixels.case_id).tags
        tags = tuple(each for each in tags if each != reason) if reason in tags else (*tags, reason)
        session.reviewing.record(
            "tags", scene.pixels.case_id, tags=tags, masks=seen_masks(session, scene)
        )
