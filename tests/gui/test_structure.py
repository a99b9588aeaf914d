"""The window's extension points, and the bounds on its caches."""

import weakref
from dataclasses import dataclass

import numpy as np
import pytest
from PySide6.QtWidgets import QLabel

from segviewer.analysis.query import Query
from segviewer.gui import window
from segviewer.gui.actions.base import ActionGroup, ActionSpec, Menu, sends
from segviewer.gui.pages import case
from segviewer.gui.state import scenes
from segviewer.gui.state.persistence import (
    PreferenceChanges,
    Preferences,
    QueryChanges,
    StateChanges,
    ViewState,
)
from segviewer.gui.state.presentation import SceneSource
from segviewer.gui.state.requests import RequestBus, WindowRequest
from segviewer.render.look import Look, LookChanges
from segviewer.render.paint import paint
from segviewer.workspace.snapshot import caption_lines


@dataclass(frozen=True)
class Greet(WindowRequest):
    name: str


def test_a_feature_is_a_request_an_action_and_a_panel(launch, corpus, monkeypatch):
    def panel(session, actions):
        label = QLabel(objectName="greeting")
        session.requests.handle(Greet, lambda request: label.setText(f"Hello, {request.name}"))
        return label

    group = ActionGroup(
        Menu.VIEW, [ActionSpec("greet", "Greet", sends(Greet("you")), keys=("F9",))]
    )
    monkeypatch.setattr(window, "ACTION_GROUPS", (*window.ACTION_GROUPS, group))
    monkeypatch.setattr(case, "BELOW_CANVAS", (*case.BELOW_CANVAS, panel))
    app = launch(corpus).press("F9")
    label = app.window.findChild(QLabel, "greeting")
    assert label.isVisible() and label.text() == "Hello, you"


def test_a_request_that_nothing_handles_is_an_error():
    with pytest.raises(KeyError):
        RequestBus().send(Greet("nobody"))


@pytest.mark.parametrize(
    ("changes", "struct"),
    [
        (StateChanges, ViewState),
        (LookChanges, Look),
        (QueryChanges, Query),
        (PreferenceChanges, Preferences),
    ],
)
def test_typed_changes_name_only_real_fields(changes, struct):
    assert set(changes.__annotations__) <= set(struct.__struct_fields__)


def test_in_a_blind_audit_the_session_gives_a_panel_no_score(app):
    session = app.press("D", "Ctrl+B", "Return").go("much-worse").session
    scene = session.scene
    assert session.results is None and np.isnan(session.presentation.values("change")).all()
    legend = paint(scene, session.look, session.camera.viewport).legend
    assert [entry.text for entry in legend] == ["broken", "fixed", "still wrong"]
    changes = scene.largest_changes(None)
    assert changes and not any(region.fixed or region.broken for region in changes)
    assert caption_lines(scene, session.look) == ["much-worse · A → B · Change view"]


def test_a_very_large_scene_is_given_up_before_the_next_is_loaded(launch, corpus, monkeypatch):
    monkeypatch.setattr(scenes, "CACHE_BYTES", 100)
    app = launch(corpus)
    earlier = weakref.ref(app.session.scene.pixels.photo)
    load, held_while_loading = SceneSource.load, []

    def watched_load(source, case_id):
        held_while_loading.append(earlier() is not None)
        return load(source, case_id)

    monkeypatch.setattr(SceneSource, "load", watched_load)
    first = app.shown
    assert app.press("Down").shown != first
    assert held_while_loading == [False]
    assert app.press("Up").shown == first


def test_scenes_are_kept_within_a_number_of_bytes(launch, corpus, monkeypatch):
    first = launch(corpus)
    budget = int(first.session.scene.nbytes * 2.5)
    first.dispose()
    monkeypatch.setattr(scenes, "CACHE_BYTES", budget)
    app = launch(corpus)
    for _ in range(5):
        kept = app.press("Down").session._feed._ready.values()
        assert 0 < sum(scene.nbytes for scene in kept) <= budget
    assert app.shown == "better"
