import gc
import os
import shutil
import subprocess
import threading

import pytest
from PySide6.QtWidgets import QApplication

from segviewer.engine.runner import Runner
from segviewer.gui.application import open_window
from segviewer.workspace.settings import Settings
from tests.gui.driver import Driver


@pytest.fixture(scope="session")
def display():
    """A screen of this process's own, so that no other window can take its focus."""
    if not shutil.which("Xvfb"):
        return None
    reading, writing = os.pipe()
    options = ["-displayfd", str(writing), "-screen", "0", "1440x900x24", "-nolisten", "tcp"]
    # It must outlive Qt's connection, so it ends itself when its last client does.
    subprocess.Popen(
        ["Xvfb", *options, "-terminate"],
        pass_fds=[writing],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    os.close(writing)
    with os.fdopen(reading) as announced:
        return f":{announced.readline().strip()}"


@pytest.fixture(scope="session")
def qapp(display):
    options = ["-platform", "xcb", "-display", display] if display else ["-platform", "offscreen"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DISPLAY", display or "")
        return QApplication.instance() or QApplication(["segviewer", *options])


@pytest.fixture
def launch(qtbot):
    """Opens the window as `segviewer open` does, and waits until it has nothing left to do."""
    drivers = []

    def opened(corpus=None, reviewer="reviewer A", kind="model", **settings):
        window = open_window(corpus, Settings(**settings), Runner(1), reviewer, kind)
        window.resize(1280, 720)
        drivers.append(Driver(window, qtbot))
        qtbot.waitExposed(window)
        window.activateWindow()
        return drivers[-1].settle()

    # As in the program: a Qt object must never be freed by a background thread.
    gc.disable()
    # Only this test's objects are then searched for garbage, which is many times faster.
    gc.freeze()
    yield opened
    for driver in drivers:
        driver.dispose()
    gc.collect()
    gc.unfreeze()
    gc.enable()
    assert not [each for each in threading.enumerate() if each.name.startswith("segviewer-")]


@pytest.fixture
def app(launch, corpus):
    return launch(corpus)
