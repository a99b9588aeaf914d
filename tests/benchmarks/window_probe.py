"""Runs the real window in this process, times it from key press to painted frame, prints JSON."""

import json
import resource
import statistics
import sys
import time
from pathlib import Path

import psutil

from segviewer.cli import prepare_process

# What `segviewer open` does, in its order, so that the time to the first photo is honest.
prepare_process()

import segviewer.cli.app  # noqa: E402, F401
import segviewer.cli.viewing as viewing  # noqa: E402

assert viewing.why_no_window() is None

from PySide6.QtCore import QEvent, QEventLoop, QObject, QTimer  # noqa: E402
from PySide6.QtGui import QKeySequence  # noqa: E402
from PySide6.QtTest import QTest  # noqa: E402

from segviewer.gui.application import open_window, start_qt  # noqa: E402

# Quicker than anyone judges a case, and slower than a held key.
PAUSE_MS = 120


class Probe(QObject):
    def __init__(self, corpus):
        super().__init__()
        self.application = start_qt()
        self.window = open_window(
            corpus, viewing.Settings(), viewing.Runner(), "benchmark", "model"
        )
        self.window.resize(1280, 800)
        self.session, self.painted = self.window.session, None
        self.window.pages["case"].canvas.installEventFilter(self)
        self.window.pages["grid"].grid.installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint and self.session.scene:
            self.painted = self.session.scene.pixels.case_id
        return False

    def until(self, condition):
        while not condition():
            self.application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        # A round trip to the X server, which has then drawn all that it was sent.
        self.window.cursor().pos()

    def rest(self, milliseconds=PAUSE_MS):
        loop = QEventLoop()
        QTimer.singleShot(milliseconds, loop.quit)
        loop.exec()

    def timed(self, act):
        self.painted, started = None, time.perf_counter()
        act()
        self.until(lambda: self.painted == self.session.state.case_id)
        return (time.perf_counter() - started) * 1000

    def press(self, key):
        combination = QKeySequence(key)[0]
        QTest.keyClick(
            self.window.windowHandle(), combination.key(), combination.keyboardModifiers()
        )

    def median_ms(self, keys, pause=PAUSE_MS):
        return statistics.median(
            self.rest(pause) or self.timed(lambda key=key: self.press(key)) for key in keys
        )

    def slowest_update_ms(self, *changes):
        self.session.update(zoom_locked=False)
        return max(
            self.rest(300) or self.timed(lambda each=each: self.session.update(**each))
            for each in changes
        )


def grid(probe):
    probe.press("A")
    probe.rest(500)
    return {"next": probe.median_ms(["Down"] * 30)}


def huge(probe):
    probe.median_ms(["Down", "Down", "Down", "D", "D", "D"], pause=1500)
    return {"peak": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024}


def video(probe):
    shown = []
    probe.session.go_to("drift-straight/00000-1")
    probe.rest(500)
    probe.session.scene_changed.connect(lambda: shown.append(time.perf_counter()))
    probe.press("R")
    probe.rest(2000)
    return {"frames_per_second": (len(shown) - 2) / (shown[-1] - shown[1])}


def vast(probe):
    probe.median_ms(["Down"] * 20)
    probe.slowest_update_ms({"sort": "test"}, {"sort": "case"})
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return {"peak": usage.ru_maxrss * 1024, "cpu": usage.ru_utime + usage.ru_stime}


PAGES = {"grid": grid, "huge": huge, "video": video, "vast": vast}


def main(corpus, kind):
    probe = Probe(Path(corpus))
    probe.until(lambda: probe.painted)
    found = {"first_photo_at": time.time()}
    if kind != "launch":
        probe.until(lambda: probe.session.results is not None)
        found["scored_at"] = time.time()
    if kind not in ("launch", "scores"):
        probe.rest(3000)
        found["toggle"] = probe.median_ms(["1", "Shift+2", "3", "1", "Shift+2", "3"] * 5)
    if kind in ("cases", "many"):
        found["next"] = probe.median_ms(["Down"] * 50)
    if kind == "large":
        probe.press("F")
        found["toggle"] = max(found["toggle"], probe.median_ms(["1", "Shift+2"] * 10))
        pans = ["Right", "Shift+Down", "Left", "Shift+Up"] * 4
        found["pan"] = max(probe.press("+") or probe.median_ms(pans) for _ in range(6))
    if kind in PAGES:
        found |= PAGES[kind](probe)
    if kind == "many":
        from segviewer.analysis.query import Query

        found["sort"] = probe.slowest_update_ms(
            {"sort": "test"}, {"reverse": True}, {"metric": "iou"}, {"sort": "case"}
        )
        queries = (
            Query(search="camera-3"),
            Query(tags={"track": ("object",)}),
            Query(outcome=("iou", "declined")),
        )
        found["filter"] = probe.slowest_update_ms(*({"query": each} for each in queries))
        found["memory"] = []
        for changes in (200, 2000):
            probe.median_ms(["Down"] * changes, pause=1)
            found["memory"].append(psutil.Process().memory_info().rss)
    probe.window.close()
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
