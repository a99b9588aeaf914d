"""What the looking keys do."""

from segviewer.analysis.referring import partners
from segviewer.gui.state.session import Session
from segviewer.model.referring import COMMAND_TAG
from segviewer.render.look import Layout, views_of
from segviewer.render.regions import with_context


def cycle_view(session: Session, step: int) -> None:
    views = views_of(session.corpus.task)
    session.set_look(view=views[(views.index(session.look.view) + step) % len(views)])


def toggle_layout(session: Session, layout: Layout) -> None:
    session.set_look(layout="single" if session.look.layout == layout else layout)


def nudge_opacity(session: Session, step: float) -> None:
    session.set_look(opacity=round(min(max(session.look.opacity + step, 0.05), 1), 2))


def move_sideways(session: Session, step: int) -> None:
    """The wipe if there is one, the selection in the gallery, and otherwise the picture."""
    if session.state.page == "gallery":
        session.step(step)
    elif session.look.layout == "wipe":
        session.set_look(wipe=round(min(max(session.look.wipe + step / 20, 0), 1), 2))
    else:
        session.asked.emit("pan", (step, 0))


def move_vertically(session: Session, step: int) -> None:
    if session.state.page == "gallery":
        session.asked.emit("gallery row", step)
    else:
        session.step(step)


def turn_page(session: Session, step: int) -> None:
    if session.state.page == "summary":
        session.asked.emit("scroll summary", step)
    else:
        session.step(10 * step)


def go_to_spot(session: Session, number: int) -> None:
    assert session.scene
    spots = session.scene.hot_spots(session.look.class_id)
    if not spots:
        session.status_message.emit("Nothing changed in this case.")
        return
    session.spot = number % len(spots)
    session.update(page="case")
    session.asked.emit("zoom to", with_context(spots[session.spot].box))


def step_spot(session: Session, step: int) -> None:
    go_to_spot(session, min(step, 0) if session.spot is None else session.spot + step)


def go_to_worst_error(session: Session) -> None:
    assert session.scene
    if spot := session.scene.worst_spot(session.look.class_id):
        session.spot = None
        session.update(page="case")
        session.asked.emit("zoom to", with_context(spot.box))
    else:
        session.status_message.emit("There is no error to show in this case.")


def cycle_class(session: Session, step: int) -> None:
    """Through the classes in this case, and back to all of them."""
    assert session.scene
    choices, chosen = [None, *session.scene.class_ids()], session.look.class_id
    at = choices.index(chosen) if chosen in choices else 0
    session.set_look(class_id=choices[(at + step) % len(choices)])


def step_stage(session: Session, step: int) -> None:
    """To the corpus's next comparison."""
    pairs = session.corpus.comparisons
    at = pairs.index(session.pair) if session.pair in pairs else -step
    session.update(pair=pairs[(at + step) % len(pairs)])


def has_commands(session: Session) -> bool:
    return session.is_open and COMMAND_TAG in session.corpus.tags


def go_to_partner(session: Session) -> None:
    """To the next command of the same pair, whether or not the filter lists it."""
    index = session.index
    others = [] if index is None else partners(session.corpus.tags, index)
    if index is None or not others:
        session.status_message.emit("This command has no partner.")
    else:
        following = next((other for other in others if other > index), others[0])
        session.go_to(session.corpus.case_ids[following])
