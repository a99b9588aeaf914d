"""Seeded random keys and clicks raise no exception, whatever the task."""

import random
import shutil

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from segviewer.gui.registry import ACTION_GROUPS
from tests.bundle.handling import write_task_corpus
from tests.objects import write_pets
from tests.videos import write_videos

pytestmark = pytest.mark.slow

# These leave the corpus, or start other programs and processes.
AVOIDED = {"quit", "close", "open", "open file", "save view", "replay"}
KEYS = [
    spec.keys[0]
    for group in ACTION_GROUPS
    for spec in group.actions
    if spec.keys and spec.id not in AVOIDED
]
STEPS = 150


def without_reference(root):
    shutil.rmtree(write_task_corpus(root, "mask") / "reference")
    (root / "segviewer.toml").write_text('reference = ""')
    return root


CORPORA = {
    **{
        task: lambda root, task=task: write_task_corpus(root, task)
        for task in ("mask", "labels", "matte", "commands")
    },
    "instances": write_pets,
    "video": write_videos,
    "no reference": without_reference,
}


def act_at_random(app, chance):
    is_covered = QApplication.activePopupWidget() or app.dialog
    if isinstance(app.dialog, QFileDialog) or (is_covered and chance.random() < 0.6):
        app.tap("Esc")
    elif is_covered:
        app.tap(chance.choice(["Down", "Down", "Tab", "Return"]))
    elif chance.random() < 0.3:
        place = QPoint(chance.randrange(1280), chance.randrange(25, 720))
        QTest.mouseClick(app.window.windowHandle(), Qt.MouseButton.LeftButton, pos=place)
    else:
        app.tap(chance.choice([*KEYS, *["Esc"] * 8]))


@pytest.mark.parametrize("name", CORPORA)
def test_random_keys_and_clicks(launch, tmp_path, caplog, name, seed=0):
    app, chance = launch(CORPORA[name](tmp_path / "corpus")), random.Random(f"{name} {seed}")
    failures = []
    app.session.background.failed.connect(failures.append)
    for _ in range(STEPS):
        act_at_random(app, chance)
        QApplication.processEvents()
        # Often the next input arrives while work is still running.
        if chance.random() < 0.3:
            app.settle()
    while popup := QApplication.activePopupWidget():
        popup.close()
    app.settle()
    assert [failure.cause for failure in failures] == []
    assert [record.exc_text for record in caplog.records if record.exc_info] == []
