"""Every command, declared once. Menus, buttons, keys and the help sheet all read this table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from segviewer.analysis.query import Query
from segviewer.gui.actions import view_actions
from segviewer.gui.state import verdicts
from segviewer.gui.state.session import Session
from segviewer.render.look import ROLES, VIEW_NAMES, Role, View, views_of

Test = Callable[[Session], object]
Run = Callable[[Session], object]

FILE, GO, VIEW, LAYERS, REVIEW, RESULTS, HELP = MENUS = (
    "&File", "&Go", "&View", "&Layers", "&Review", "Re&sults", "&Help",
)  # fmt: skip


def always(session: Session) -> bool:
    return True


def is_open(session: Session) -> bool:
    return session.is_open


def is_idle(session: Session) -> bool:
    return session.is_open and not session.loader.busy


def has_scene(session: Session) -> bool:
    return session.is_open and session.scene is not None


def is_open_and_not_blind(session: Session) -> bool:
    """Anything that names stages or scores is off during a blind audit."""
    return session.is_open and not session.blind


def is_scored(session: Session) -> bool:
    return (
        is_open_and_not_blind(session)
        and session.results is not None
        and not session.loader.pending
    )


def can_filter(session: Session) -> bool:
    return session.is_open and not session.state.audit


def has_journal(session: Session) -> bool:
    return is_scored(session) and session.evaluation.journal is not None


def is_editable(session: Session) -> bool:
    return is_open_and_not_blind(session) and session.evaluation.is_editable


@dataclass(frozen=True)
class Command:
    id: str
    menu: str
    text: str
    run: Run
    keys: tuple[str, ...] = ()
    enabled: Test = is_open
    checked: Test | None = None
    release: Run | None = None
    """For a key that is held."""
    repeats: bool = False
    icon: str = ""
    short: str = ""
    """Its text on a button."""
    hint: str = ""
    starts_group: bool = False
    visible: Test = always


def _ask(what: str, detail: object = None) -> Run:
    return lambda session: session.asked.emit(what, detail)


def _look(**changes: Any) -> Run:
    return lambda session: session.set_look(**changes)


def _dialog(name: str, menu: str, text: str, key: str, enabled: Test, **more: Any) -> Command:
    return Command(name, menu, text, _ask("dialog", name), (key,) if key else (), enabled, **more)


def _page(page: str, keys: tuple[str, ...], enabled: Test, **more: Any) -> Command:
    """Its key again goes back to the case."""

    def run(session: Session) -> None:
        session.update(page="case" if session.state.page == page else page)

    return Command(
        page,
        GO,
        page.capitalize(),
        run,
        keys,
        enabled,
        lambda s: s.state.page == page,
        icon=page,
        **more,
    )


def _view(view: View) -> Command:
    def offered(session: Session) -> bool:
        return session.is_open and view in views_of(session.corpus.task)

    return Command(
        f"view.{view}", VIEW, VIEW_NAMES[view], _look(view=view), (), offered,
        lambda s: s.look.view == view, hint=_VIEW_HINTS[view], visible=offered,
    )  # fmt: skip


def _layer(role: Role, number: int, fill: bool) -> Command:
    def run(session: Session) -> None:
        look = session.look
        session.update(
            look=look.with_fill_toggled(role) if fill else look.with_outline_toggled(role)
        )

    def checked(session: Session) -> bool:
        look = session.look
        return role in look.fills and look.view == "layers" if fill else role in look.shown_outlines

    kind, key = ("fill", f"Shift+{number}") if fill else ("outline", str(number))
    text = f"{role.capitalize()} {kind}"
    return Command(
        f"{kind}.{role}", LAYERS, text, run, (key,), is_open, checked, starts_group=number == 1
    )


def _verdict(verdict: Any, key: str) -> Command:
    def given(session: Session) -> bool:
        shown = verdicts.as_shown(session, verdict) or ""
        return session.reviews.has(shown, session.state.case_id or "")

    return Command(
        verdict, REVIEW, verdicts.VERDICT_NAMES[verdict],
            partial(verdicts.give_verdict, verdict=verdict),
        (key,), verdicts.can_review, given, hint="Saves, and goes to the next case with no verdict",
    )  # fmt: skip


def _theme(name: str, text: str) -> Command:
    return Command(
        f"theme.{name}", VIEW, text, _ask("theme", name), (), always,
        lambda s: s.preferences.theme == name, starts_group=name == "light",
    )  # fmt: skip


def _stepping(
    id: str, menu: str, text: str, key: str, run: Callable, step: float, **more: Any
) -> Command:
    return Command(id, menu, text, partial(run, step=step), (key,), repeats=True, **more)


def _has_classes(session: Session) -> bool:
    return has_scene(session) and bool(session.corpus.task.class_metrics)


def _escape(session: Session) -> None:
    session.asked.emit("dismiss", None)
    session.update(page="case")


def _cancel_jobs(session: Session) -> None:
    for job in session.background.visible_jobs:
        job.cancel()
    session.background.progressed.emit()


_VIEW_HINTS: dict[View, str] = {
    "layers": "Fills and outlines of raw, test and reference",
    "change": "Pixels fixed, broken and still wrong from raw to test",
    "error": "Where the test stage is wrong; hold Space for raw",
    "boundary": "The scored outline pixels, matched and unmatched at the tolerance",
    "alpha": "The matte itself",
    "composite": "The photo cut out by the matte",
    "band": "The unknown band that band scores cover",
}

# fmt: off
COMMANDS = (
    _dialog("open", FILE, "Open folder…", "Ctrl+O", always, icon="open", short="Open"),
    _dialog("open file", FILE, "Open file…", "Ctrl+Shift+O", always,
            hint="A segviewer.toml, a zipped bundle or a pack"),
    Command("demo", FILE, "Open the demo", _ask("demo"), (), always, icon="demo"),
    _dialog("import", FILE, "Sources…", "Ctrl+I", lambda s: not s.is_open or is_editable(s),
            icon="import", hint="See and correct how each source is read, or add a stage"),
    Command("reload", FILE, "Reload", lambda s: s.loader.reload(), ("F5",), is_idle, icon="reload",
            hint="Pick up files that changed", starts_group=True),
    Command("score", FILE, "Score", lambda s: s.loader.reload() if s.results else s.loader.score(),
            ("Ctrl+Return",), is_idle, icon="score",
            hint="Score whatever is new or changed"),
    Command("cancel", FILE, "Cancel running work", _cancel_jobs, ("Ctrl+.",),
            lambda s: s.background.visible_jobs, icon="close"),
    _dialog("export", FILE, "Export…", "Ctrl+E",
            lambda s: has_journal(s) and s.corpus.has_reference,
            short="Export", starts_group=True, hint="Write a verified bundle"),
    Command("copy view", FILE, "Copy view", _ask("copy view"), ("Ctrl+C",), has_scene, icon="copy",
            hint="With its legend"),
    _dialog("save view", FILE, "Save view…", "Ctrl+S", has_scene),
    Command("close", FILE, "Close corpus", lambda s: s.loader.close(), ("Ctrl+W",),
            starts_group=True),
    Command("quit", FILE, "Quit", _ask("quit"), ("Ctrl+Q",), always),

    _stepping("previous", GO, "Previous case", "Up", view_actions.move_vertically, -1),
    _stepping("next", GO, "Next case", "Down", view_actions.move_vertically, 1),
    _stepping("page up", GO, "Ten cases back", "PgUp", view_actions.turn_page, -1),
    _stepping("page down", GO, "Ten cases on", "PgDown", view_actions.turn_page, 1),
    Command("first", GO, "First case", lambda s: s.step(-len(s.order)), ("Home",)),
    Command("last", GO, "Last case", lambda s: s.step(len(s.order)), ("End",)),
    _stepping("next change", GO, "Next change", "E", view_actions.step_spot, 1, enabled=has_scene,
            starts_group=True),
    _stepping("previous change", GO, "Previous change", "Shift+E", view_actions.step_spot, -1,
            enabled=has_scene),
    Command("worst error", GO, "Worst error", view_actions.go_to_worst_error, ("X",), has_scene),
    Command("partner", GO, "Partner command", view_actions.go_to_partner, ("V",),
            view_actions.has_commands,
            short="Partner  V", hint="The other command of this pair"),
    Command("search", GO, "Search", _ask("search"), ("/",), can_filter, icon="search",
            starts_group=True),
    Command("filter", GO, "Filter…", _ask("filter menu"), ("Ctrl+F",), can_filter, icon="filter"),
    Command("sort", GO, "Sort…", _ask("sort menu"), ("O",), can_filter, icon="sort"),
    Command("clear filter", GO, "Clear the filter", lambda s: s.update(query=Query()),
            ("Backspace",),
            lambda s: can_filter(s) and s.state.query != Query()),
    Command("next pair", GO, "Next comparison", partial(view_actions.step_stage, step=1),
            ("Ctrl+Tab",),
            lambda s: can_filter(s) and s.corpus.comparisons),
    _page("case", ("Return",), is_open, starts_group=True),
    _page("gallery", ("G",), is_open_and_not_blind),
    _page("summary", ("M",), is_open_and_not_blind),
    Command("back", GO, "Dismiss message", _escape, ("Esc",), always),

    Command("next view", VIEW, "Next view", partial(view_actions.cycle_view, step=1), ("D",)),
    Command("previous view", VIEW, "Previous view", partial(view_actions.cycle_view, step=-1),
            ("Shift+D",)),
    *map(_view, VIEW_NAMES),
    Command("wipe", VIEW, "Wipe", partial(view_actions.toggle_layout, layout="wipe"), ("W",),
            lambda s: s.is_paired, lambda s: s.look.layout == "wipe", icon="wipe",
            starts_group=True,
            hint="Raw on the left, test on the right; drag the line, or press Left and Right"),
    Command("side", VIEW, "Side by side", partial(view_actions.toggle_layout, layout="side"),
            ("S",),
            lambda s: s.is_paired, lambda s: s.look.layout == "side", icon="side"),
    Command("fit", VIEW, "Fit photo or target", _ask("fit"), ("F",), has_scene, icon="fit",
            starts_group=True),
    Command("lock zoom", VIEW, "Lock zoom",
            lambda s: s.update(zoom_locked=not s.state.zoom_locked), ("Z",),
            checked=lambda s: s.state.zoom_locked, icon="lock",
            hint="Keep this zoom from case to case"),
    Command("zoom in", VIEW, "Zoom in", _ask("zoom by", 1.5), ("+", "="), has_scene, repeats=True),
    Command("zoom out", VIEW, "Zoom out", _ask("zoom by", 1 / 1.5), ("-",), has_scene,
            repeats=True),
    Command("actual size", VIEW, "Actual pixels", _ask("actual size"), ("0",), has_scene),
    _stepping("left", "", "Pan or wipe left", "Left", view_actions.move_sideways, -1),
    _stepping("right", "", "Pan or wipe right", "Right", view_actions.move_sideways, 1),
    Command("pan up", "", "Pan up", _ask("pan", (0, -1)), ("Shift+Up",), has_scene, repeats=True),
    Command("pan down", "", "Pan down", _ask("pan", (0, 1)), ("Shift+Down",), has_scene,
            repeats=True),
    Command("crop", VIEW, "Crop thumbnails to the change",
            lambda s: s.update(crop_thumbnails=not s.state.crop_thumbnails), ("Shift+G",),
            checked=lambda s: s.state.crop_thumbnails, short="Crop to the change",
            starts_group=True),
    _theme("light", "Light theme"),
    _theme("dark", "Dark theme"),
    _theme("system", "System theme"),

    *(_layer(role, number, fill) for fill in (False, True) for number, role in enumerate(ROLES, 1)),
    _stepping("fainter", LAYERS, "Fainter fills", "[", view_actions.nudge_opacity, -0.1,
            starts_group=True),
    _stepping("stronger", LAYERS, "Stronger fills", "]", view_actions.nudge_opacity, 0.1),
    Command("flip", LAYERS, "Flip test to raw", _look(flipped=True), ("Space",),
            checked=lambda s: s.look.flipped, release=_look(flipped=False), starts_group=True),
    Command("photo only", LAYERS, "Photo alone", _look(photo_only=True), ("Q",),
            checked=lambda s: s.look.photo_only, release=_look(photo_only=False)),
    _stepping("next class", LAYERS, "Next class", "C", view_actions.cycle_class, 1,
              enabled=_has_classes, starts_group=True),
    _stepping("previous class", LAYERS, "Previous class", "Shift+C", view_actions.cycle_class, -1,
            enabled=_has_classes),

    *map(_verdict, verdicts.VERDICT_NAMES, "JKL;U"),
    Command("undo", REVIEW, "Undo the verdict", verdicts.undo_verdict, ("Ctrl+Z",),
            lambda s: s.reviews.can_undo, icon="undo"),
    Command("note", REVIEW, "Note", _ask("note"), ("N",), verdicts.can_review, starts_group=True),
    Command("reason", REVIEW, "Reason tag…", _ask("reason"), ("T",), verdicts.can_review,
            icon="tag"),
    Command("pin", REVIEW, "Pin as an example", verdicts.toggle_pin, ("P",), verdicts.can_review,
            lambda s: s.reviews.has("pinned", s.state.case_id or ""), icon="pin"),
    _dialog("audit", REVIEW, "Audit a sample…", "Ctrl+B", lambda s: has_journal(s) and s.is_paired,
            starts_group=True),
    Command("end audit", REVIEW, "End the audit", lambda s: s.update(audit=None), ("Ctrl+Shift+B",),
            lambda s: s.state.audit),
    _dialog("reviewer", REVIEW, "Reviewer name…", "", always),

    _dialog("gates", RESULTS, "Gates…", "Ctrl+G", lambda s: is_scored(s) and is_editable(s),
            icon="gate"),
    _dialog("examples", RESULTS, "Illustrative cases…", "Ctrl+L",
            lambda s: has_journal(s) and s.corpus.has_reference and s.corpus.stages),
    _dialog("problems", RESULTS, "Problems…", "Ctrl+P", is_open_and_not_blind, icon="warning"),
    _dialog("parity", RESULTS, "Parity of two stages…", "",
            lambda s: is_open_and_not_blind(s) and s.evaluation.has_all_masks
            and len(s.evaluation.original.stages) > 1, starts_group=True),
    Command("end parity", RESULTS, "Leave the parity check", lambda s: s.loader.show_parity(None),
            (),
            lambda s: s.is_open and s.evaluation.parity_of),
    _dialog("replay", RESULTS, "Replay a refiner…", "Ctrl+R",
            lambda s: is_editable(s) and s.corpus.stages),

    _dialog("help", HELP, "Keys", "?", always, icon="help"),
    _dialog("about", HELP, "About segviewer", "", always),
)
# fmt: on
