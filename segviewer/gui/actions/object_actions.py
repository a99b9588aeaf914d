"""Selecting the objects of a photo, colouring them, and marking one that the reference lacks."""

from functools import partial

from segviewer.gui.actions.base import ActionGroup, ActionSpec, Menu
from segviewer.gui.actions.conditions import can_review
from segviewer.gui.actions.review_actions import shown_masks, why_unseen
from segviewer.gui.state.requests import FinishTyping
from segviewer.gui.state.session import Session
from segviewer.render.objects import ObjectRow

MISSING_FROM_REFERENCE = "missing from the reference"


def lists_objects(session: Session) -> bool:
    return session.is_open and session.corpus.task.kind.lists_objects


def listed_objects(session: Session) -> dict[int, ObjectRow]:
    """The photo's objects of the chosen class, by number. A blind audit lists none."""
    scene, class_id = session.photo_scene, session.look.class_id
    if scene is None or not scene.shows_scores:
        return {}
    rows = enumerate(scene.object_rows())
    return {number: row for number, row in rows if class_id in (None, row.class_id)}


def selected_object(session: Session) -> ObjectRow | None:
    scene, photo = session.scene, session.photo_scene
    if scene is None or photo is None or scene.object_number is None:
        return None
    return photo.object_rows()[scene.object_number]


def select_object_at(session: Session, x: int, y: int) -> None:
    """Selects the smallest object that covers a pixel of the photo, in any of the three layers."""
    photo = session.photo_scene
    if photo is None:
        return
    for number, row in sorted(listed_objects(session).items(), key=lambda item: item[1].area):
        box = row.box
        if box.left <= x < box.right and box.top <= y < box.bottom:
            layers = photo.of_object(number).layers.values()
            if any(layer[y, x] for layer in layers):
                session.select_object(number)
                return
    session.select_object(None)


def _step_object(session: Session, step: int) -> None:
    numbers = list(listed_objects(session))
    if not numbers or session.scene is None:
        session.status_message.emit("This case has no objects to step through.")
        return
    session.update(page="case")
    current = session.scene.object_number if session.scene else None
    if current in numbers:
        session.select_object(numbers[(numbers.index(current) + step) % len(numbers)])
    else:
        session.select_object(numbers[0 if step > 0 else -1])


def _is_false_object_selected(session: Session) -> bool:
    row = selected_object(session)
    return row is not None and row.is_false and can_review(session)


def _mark_missing(session: Session) -> None:
    """Calls the reference wrong, and says in the note which object it lacks."""
    row, scene, reviews = selected_object(session), session.photo_scene, session.reviews
    assert row and scene
    if reason := why_unseen(session):
        session.status_message.emit(f"{reason}; nothing was marked.")
        return
    session.requests.send(FinishTyping())
    case_id, masks = scene.pixels.case_id, shown_masks(session)
    review, box = reviews.review(case_id), row.box
    place = f"x {box.left} to {box.right}, y {box.top} to {box.bottom}"
    line = f"Missing from the reference: {scene.class_name(row.class_id)} at {place}."
    if line not in review.note:
        reviews.record("note", case_id, text=f"{review.note}\n{line}".strip(), masks=masks)
    if MISSING_FROM_REFERENCE not in review.tags:
        reviews.toggle_tag(case_id, MISSING_FROM_REFERENCE, masks)
    if not reviews.has("reference_wrong", case_id):
        reviews.give_verdict(case_id, "reference_wrong", masks, sampled=False)
    session.status_message.emit(line)


STEPPING = ActionGroup(
    Menu.GO,
    [
        ActionSpec(
            "next object",
            "Next object",
            partial(_step_object, step=1),
            keys=("B",),
            enabled=lists_objects,
            visible=lists_objects,
            repeats=True,
            hint="Largest effect first. Esc shows all of them again.",
        ),
        ActionSpec(
            "previous object",
            "Previous object",
            partial(_step_object, step=-1),
            keys=("Shift+B",),
            enabled=lists_objects,
            visible=lists_objects,
            repeats=True,
        ),
    ],
)
COLORING = ActionGroup(
    Menu.LAYERS,
    [
        ActionSpec(
            "by object",
            "Colour by object",
            lambda session: session.set_look(by_object=not session.look.by_object, view="layers"),
            keys=("H",),
            enabled=lists_objects,
            visible=lists_objects,
            checked=lambda session: session.look.by_object,
            hint="In place of its outcome: matched, false or missed",
        ),
    ],
)
MARKING = ActionGroup(
    Menu.REVIEW,
    [
        ActionSpec(
            "missing object",
            "Mark as missing from the reference",
            _mark_missing,
            keys=("Y",),
            enabled=_is_false_object_selected,
            visible=lists_objects,
            button_text="Missing from reference  Y",
            hint="For a selected false object that is really there",
        ),
    ],
)
