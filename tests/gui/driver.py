"""Works the window as a person does: by keys and clicks, looking at what is drawn."""

import re
import time

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QPoint, Qt, QTimer
from PySide6.QtGui import QImage, QKeySequence, QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QPushButton

from segviewer.gui.copying import FULL_TEXT
from segviewer.gui.overview.cards import TableCard
from segviewer.gui.panels.case_details import CaseDetails
from segviewer.gui.panels.case_facts import CaseFacts
from segviewer.gui.panels.layers import LayersPanel
from segviewer.gui.panels.object_table import ObjectTable
from segviewer.gui.panels.referring_bar import ReferringBar
from segviewer.gui.panels.strip import ChangeStrip
from segviewer.gui.panels.timeline import Timeline
from segviewer.gui.panels.verdict import VerdictPanel
from segviewer.render.colors import rgb

QUIET_ROUNDS = 4
PATIENCE_S = 60


def pixels_of(image):
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), -1, 4)[:, : image.width(), :3].copy()


def plain(label):
    text = QTextDocumentFragment.fromHtml(label.text()).toPlainText()
    return re.sub(r"\s+", " ", text.replace("\u200b", "")).strip()


class Driver:
    def __init__(self, window, qtbot):
        self.window, self.session, self.qtbot = window, window.session, qtbot
        self.canvas = window.pages["case"].canvas
        self.layers = window.findChild(LayersPanel)
        self.facts = window.findChild(CaseFacts)
        self.about = window.findChild(CaseDetails).about
        self.objects = window.findChild(ObjectTable)
        self.timeline = window.findChild(Timeline)
        self.grid = window.pages["grid"].grid
        self.overview = window.pages["summary"]
        self.verdict = window.findChild(VerdictPanel)
        self.strip = window.findChild(ChangeStrip)
        self.referring_bar = window.findChild(ReferringBar)

    def settle(self):
        started, quiet_rounds = time.monotonic(), 0
        while quiet_rounds < QUIET_ROUNDS:
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            quiet_rounds = quiet_rounds + 1 if self.session.is_idle else 0
            assert time.monotonic() - started < PATIENCE_S, "the window never came to rest"
            time.sleep(0.001)
        return self

    def dispose(self):
        if self.window:
            for dialog in self.window.findChildren(QDialog):
                dialog.reject()
            self.window.close_now()
            self.window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.window = None

    @property
    def dialog(self):
        return QApplication.activeModalWidget()

    def _target(self):
        return (QApplication.activePopupWidget() or self.dialog or self.window).windowHandle()

    def tap(self, key, send=QTest.keyClick):
        """One key, with no wait for what it starts."""
        combination = QKeySequence(key)[0]
        send(self._target(), combination.key(), combination.keyboardModifiers())

    def press(self, *keys):
        for key in keys:
            self.tap(key)
            self.settle()
        return self

    def hold(self, key):
        self.tap(key, QTest.keyPress)
        return self.settle()

    def release(self, key):
        self.tap(key, QTest.keyRelease)
        return self.settle()

    def type(self, text):
        for character in text:
            QTest.keyClick(self._target(), character)
        return self.settle()

    def fill(self, field, text):
        field.setFocus()
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        QTest.keyClicks(field, text)
        return self.settle()

    def click(self, widget, at=None):
        start = QPoint(8, widget.height() // 2)
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=at or start)
        return self.settle()

    def choose_file(self, path):
        dialog = self.dialog
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        return self.settle()

    def point_at(self, x, y):
        QTest.mouseMove(
            self.window.windowHandle(), self.canvas.mapTo(self.window, self.on_screen(x, y))
        )
        return self.window.status.text.text()

    def drag(self, widget, start, end):
        QTest.mousePress(widget, Qt.MouseButton.LeftButton, pos=start)
        QTest.mouseMove(widget, end)
        QTest.mouseRelease(widget, Qt.MouseButton.LeftButton, pos=end)
        return self.settle()

    def click_item(self, *texts):
        """Clicks the item of the open menu whose text holds each of these in turn."""
        for text in texts:
            menu = QApplication.activePopupWidget()
            item = next(each for each in menu.actions() if text in each.text().replace("&", ""))
            submenu = item.menu()
            self.click(menu, menu.actionGeometry(item).center())
            while submenu and not submenu.isVisible():
                self.wait(10)
        return self

    def click_banner(self):
        buttons = self.window.banners.findChildren(QPushButton)
        return self.click(next(each for each in buttons if each.isVisible()))

    def wait(self, milliseconds):
        """Unlike `QTest.qWait`, it lets background threads run."""
        loop = QEventLoop()
        QTimer.singleShot(milliseconds, loop.quit)
        loop.exec()
        return self

    def pick(self, choice, value):
        choice.choose(value)
        assert choice.value == value
        choice.activated.emit(choice.currentIndex())
        return self.settle()

    def menu(self, action_id):
        action = self.window.window_actions[action_id]
        assert action.isEnabled()
        action.trigger()
        return self.settle()

    def go(self, case_id):
        self.session.go_to(case_id)
        return self.settle()

    @property
    def shown(self):
        return self.session.scene.pixels.case_id

    @property
    def listed(self):
        model = self.window.queue.cases.model()
        return [model.index(row, 1).data(FULL_TEXT) for row in range(model.rowCount())]

    @property
    def headline(self):
        return plain(self.window.top_bar.headline)

    @property
    def banners(self):
        return " | ".join(notice.text for notice in self.window.banners.shown)

    @property
    def cards(self):
        found = self.window.pages["summary"].findChildren(TableCard)
        return {card.table.title: card for card in found if card.isVisible()}

    def plot(self, across):
        """The visible plot whose lower axis is named so."""
        from segviewer.gui.plot import Plot

        shown = (each for each in self.window.findChildren(Plot) if each.isVisible())
        return next(p for p in shown if across in p.getPlotItem().getAxis("bottom").labelText)

    def frame(self):
        return pixels_of(self.canvas.grab().toImage())

    def on_screen(self, x, y, pane=0):
        """The screen pixel at the image point (x, y)."""
        across, down = self.session.camera.viewport.to_screen(x, y)
        return QPoint(int(across) + pane * (self.session.camera.viewport.width + 4), int(down))

    def color_at(self, x, y, pane=0):
        """Of the middle of image pixel (x, y)."""
        point = self.on_screen(x + 0.5, y + 0.5, pane)
        return tuple(self.frame()[point.y(), point.x()].tolist())

    def bounds_of(self, color):
        """The image box around all that is drawn in exactly this colour, above the legend."""
        rows, columns = np.nonzero((self.frame()[:-36] == rgb(color)).all(axis=2))
        if not len(rows):
            return None
        first = self.session.camera.viewport.to_image(columns.min(), rows.min())
        last = self.session.camera.viewport.to_image(columns.max() + 1, rows.max() + 1)
        return tuple(round(each) for each in (*first, *last))
