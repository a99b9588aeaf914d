"""Every declared key is really pressed, and must have the effect that is written here."""

import time
from collections import Counter
from operator import attrgetter

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from segviewer.demo import write_demo
from segviewer.gui.keys import key_text
from segviewer.gui.registry import ACTION_GROUPS
from tests.corpora import CASES, rectangle, save
from tests.gui.driver import plain
from tests.objects import write_pets
from tests.videos import write_videos

SPECS = [spec for group in ACTION_GROUPS for spec in group.actions]
HELD_KEYS = {key for spec in SPECS if spec.release for key in spec.keys}
ALL_ROLES = {"raw", "test", "reference"}


class Rises:
    def holds(self, before, after):
        return after > before


class Falls:
    def holds(self, before, after):
        return after < before


def play(app, steps):
    """Each step is a key, something to observe, and what the key must change it to."""
    for key, observe, expected in steps:
        before = observe(app)
        (app.hold if key in HELD_KEYS else app.press)(key)
        after = observe(app)
        assert after != before, f"{key} changed nothing"
        if isinstance(expected, Rises | Falls):
            assert expected.holds(before, after), key
        else:
            assert after == expected, key
        if key in HELD_KEYS:
            assert observe(app.release(key)) == before, f"{key} outlasted its release"


def state(path):
    return attrgetter(f"session.{path}")


def dialog(app):
    return app.dialog.windowTitle() if app.dialog else None


def popup(app):
    menu = QApplication.activePopupWidget()
    return menu.actions()[0].text() if menu else None


def focus(app):
    return app.window.focusWidget().accessibleName() or type(app.window.focusWidget()).__name__


def marks(app):
    model = app.window.queue.cases.model()
    return "".join(model.index(row, 0).data() or "." for row in range(model.rowCount()))


def opens(key, observe, expected):
    return [(key, observe, expected), ("Esc", observe, None)]


shown = attrgetter("shown")
scale = state("camera.viewport.scale")
page = state("state.page")

NAVIGATION = [
    ("Down", shown, "worse"),
    ("Up", shown, "much-worse"),
    ("End", shown, "better"),
    ("Home", shown, "much-worse"),
    ("PgDown", shown, "better"),
    ("PgUp", shown, "much-worse"),
    ("G", page, "gallery"),
    ("Shift+G", state("state.crop_thumbnails"), True),
    ("Return", page, "case"),
    ("M", page, "summary"),
    ("Esc", page, "case"),
    *opens("O", popup, "By &change"),
    ("Ctrl+F", popup, "&Declined in Boundary F1"),
    ("D", attrgetter("listed"), ["much-worse", "worse"]),
    ("Backspace", lambda app: len(app.listed), 6),
    ("/", focus, "QLineEdit"),
    ("Esc", focus, "Photo and layers"),
]
VIEWS = [
    ("+", scale, Rises()),
    ("=", scale, Rises()),
    ("Right", state("camera.viewport.centre_x"), Rises()),
    ("Left", state("camera.viewport.centre_x"), Falls()),
    ("Shift+Down", state("camera.viewport.centre_y"), Rises()),
    ("Shift+Up", state("camera.viewport.centre_y"), Falls()),
    ("-", scale, Falls()),
    ("0", scale, 1),
    ("F", scale, Rises()),
    ("E", state("camera.change_number"), 0),
    ("X", state("camera.change_number"), None),
    ("Shift+E", lambda app: app.session.camera.change_number is not None, True),
    ("Z", state("state.zoom_locked"), True),
    ("1", state("look.outlines"), {"test", "reference"}),
    ("2", state("look.outlines"), {"reference"}),
    ("3", state("look.outlines"), set()),
    ("Shift+1", state("look.fills"), {"raw"}),
    ("Shift+2", state("look.fills"), {"raw", "test"}),
    ("Shift+3", state("look.fills"), ALL_ROLES),
    ("]", state("look.opacity"), 0.5),
    ("[", state("look.opacity"), 0.4),
    ("Space", state("look.flipped"), True),
    ("Q", state("look.photo_only"), True),
    ("D", state("look.view"), "change"),
    ("Shift+D", state("look.view"), "layers"),
    ("W", state("look.layout"), "wipe"),
    ("S", state("look.layout"), "side"),
    ("Ctrl+C", lambda app: app.window.status.text.text(), "Copied the view, with its legend."),
]
REVIEWS = [
    ("P", lambda app: app.session.reviews.review("much-worse").pinned, True),
    *opens("T", popup, "&1  boundary"),
    ("N", focus, "Note"),
    ("Esc", focus, "Photo and layers"),
    ("J", marks, "▼....."),
    ("K", marks, "▼=...."),
    ("L", marks, "▼=▲..."),
    (";", marks, "▼=▲≠.."),
    ("U", marks, "▼=▲≠?."),
    ("Ctrl+Z", marks, "▼=▲≠.."),
    ("Ctrl+B", dialog, "Audit a sample"),
    ("Return", state("state.is_blind"), True),
    ("Ctrl+Shift+B", state("state.is_blind"), False),
]
DIALOGS = [
    *opens("Ctrl+O", dialog, "Open a corpus or a bundle"),
    *opens("Ctrl+Shift+O", dialog, "Open a file"),
    *opens("Ctrl+I", dialog, "Sources of corpus"),
    *opens("Ctrl+E", dialog, "Export a bundle"),
    *opens("Ctrl+S", dialog, "Save the view"),
    *opens("Ctrl+G", dialog, "Gates"),
    *opens("Ctrl+L", dialog, "Illustrative cases"),
    *opens("Ctrl+P", dialog, "Problems"),
    *opens("Ctrl+R", dialog, "Replay a refiner"),
    *opens("?", dialog, "Keys"),
    ("Ctrl+W", state("is_open"), False),
    ("Ctrl+Q", lambda app: app.window.isVisible(), False),
]
AFTER_A_NEW_STAGE = [
    ("F5", lambda app: len(app.session.corpus.stages), 3),
    ("F6", state("pair"), ("test", "third")),
    ("F6", state("pair"), ("raw", "test")),
    ("Ctrl+Tab", state("pair"), ("test", "third")),
]
AFTER_CANCELLING = [("Ctrl+Return", lambda app: app.session.results is not None, True)]
WHILE_WORKING = [("Ctrl+.", lambda app: len(app.session.background.visible_jobs), 0)]
CLASSES = [
    ("C", state("look.class_id"), 0),
    ("Shift+C", state("look.class_id"), None),
]
COMMANDS = [("V", state("index"), Rises())]


def plain_corpus(launch, corpus):
    return launch(corpus)


def with_a_new_stage(launch, corpus):
    app = launch(corpus)
    for case_id, boxes in CASES.items():
        save(corpus / "third" / f"{case_id}.png", rectangle(*boxes["test"]))
    return app


def left_unscored(launch, corpus):
    app = launch()
    app.session.loader.score, score = (lambda: None), app.session.loader.score
    app.session.loader.open(corpus)
    app.settle().session.loader.score = score
    return app


def working_until_cancelled(launch, corpus):
    app = launch(corpus)

    def work(progress):
        for _ in range(3000):
            progress("Working", 0, 0)
            time.sleep(0.01)
        raise AssertionError("the work was never cancelled")

    app.session.background.run("corpus", work, title="Working", failed=pytest.fail)
    return app


def label_maps(launch, corpus):
    ids = np.arange(3, dtype=np.uint8).repeat(8)[None].repeat(8, axis=0)
    for folder in ALL_ROLES:
        save(corpus.parent / "labels" / folder / "a.png", ids)
    (corpus.parent / "labels" / "segviewer.toml").write_text('task = "labels"')
    return launch(corpus.parent / "labels")


def commands(launch, corpus):
    write_demo(corpus.parent / "commands", cases=4, task="commands")
    app = launch(corpus.parent / "commands")
    return app.go(app.session.corpus.case_ids[0])


def pets(launch, corpus):
    return launch(write_pets(corpus.parent / "pets"))


def videos(launch, corpus):
    return launch(write_videos(corpus.parent / "videos")).go("pair/00001-2")


def selected(app):
    return len(app.window.queue.cases.selected_cases())


def once_stopped(app):
    while app.timeline.is_playing:
        app.wait(20)
    return app.settle().shown


chosen_object = state("scene.object_number")
MORE = [
    ("Shift+Q", state("look.dims_surround"), False),
    ("I", state("look.by_kind"), True),
    ("Ctrl+1", state("look.fills"), {"raw"}),
    ("Ctrl+2", state("look.fills"), {"raw", "test"}),
    ("Ctrl+3", state("look.fills"), ALL_ROLES),
    ("Alt+Down", selected, 2),
    ("End", selected, 1),
    ("Alt+Up", selected, 2),
    *opens("Shift+M", popup, "&Copy the 2 ids"),
    *opens("Menu", popup, "&Copy the 2 ids"),
    *opens("Ctrl+K", dialog, "Find an action or a case"),
    ("Ctrl+Up", state("state.thumbnail_width"), Rises()),
    ("Ctrl+Down", state("state.thumbnail_width"), Falls()),
    ("A", page, "grid"),
    *opens("Ctrl+Shift+F", dialog, "Compose a figure"),
]
OBJECTS = [
    ("H", state("look.by_object"), True),
    ("Shift+B", chosen_object, 3),
    ("B", chosen_object, 0),
    ("B", chosen_object, 1),
    ("B", chosen_object, 2),
    ("Y", marks, "≠."),
]
FRAMES = [
    (".", shown, "pair/00002-2"),
    (",", shown, "pair/00001-2"),
    ("Shift+X", shown, "pair/00003-2"),
    ("Shift+F", lambda app: len(app.listed), 2),
    ("Shift+Return", lambda app: len(app.listed), 13),
]

SCRIPTS = {
    "more": (plain_corpus, MORE),
    "objects": (pets, OBJECTS),
    "frames": (videos, FRAMES),
    "playing": (videos, [("R", once_stopped, "pair/00005-2")]),
    "navigation": (plain_corpus, NAVIGATION),
    "views": (plain_corpus, VIEWS),
    "reviews": (plain_corpus, REVIEWS),
    "dialogs": (plain_corpus, DIALOGS),
    "stages": (with_a_new_stage, AFTER_A_NEW_STAGE),
    "scoring": (left_unscored, AFTER_CANCELLING),
    "cancelling": (working_until_cancelled, WHILE_WORKING),
    "classes": (label_maps, CLASSES),
    "commands": (commands, COMMANDS),
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_each_key_has_its_effect(launch, corpus, name):
    set_up, steps = SCRIPTS[name]
    play(set_up(launch, corpus), steps)


def test_every_key_is_pressed_by_a_script():
    pressed = {key for _, steps in SCRIPTS.values() for key, _, _ in steps}
    assert {key for spec in SPECS for key in spec.keys} - pressed == set()


def test_no_key_or_id_is_used_twice_and_each_key_is_on_the_help_sheet(app):
    assert max(Counter(key for spec in SPECS for key in spec.keys).values()) == 1
    assert max(Counter(spec.id for spec in SPECS).values()) == 1
    sheet = " ".join(map(plain, app.press("?").dialog.columns))
    for spec in SPECS:
        is_listed = spec.keys and spec.visible(app.session)
        assert not is_listed or f"{key_text(spec)} {spec.text.rstrip('…')}" in sheet
