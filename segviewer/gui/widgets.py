"""Small makers of widgets. Qt reads HTML in many places, so users' text goes through these."""

import html
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QImage, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from segviewer.gui.error_log import guarded
from segviewer.gui.theme import SECTION, theme
from segviewer.pixels import Array
from segviewer.render.drawing import one_line

STRETCH = None
SIDE_PANEL_PX = 254
Item = QWidget | QLayout | None
Margin = int | tuple[int, int, int, int]
ModelIndex = QModelIndex | QPersistentModelIndex

_Widget = TypeVar("_Widget", bound=QWidget)
_Box = TypeVar("_Box", bound=QBoxLayout)

escaped = html.escape


def tip(text: str) -> str:
    """A tooltip that shows `text` as typed."""
    return "<qt>" + escaped(text).replace("\n", "<br>") + "</qt>" if text else ""


def menu_text(text: str) -> str:
    """For menus and buttons, where & marks a shortcut and a tab starts the key column."""
    plain = " ".join(one_line(text).split())
    return (plain if len(plain) <= 70 else f"{plain[:69]}…").replace("&", "&&")


def colored(text: str, color: str, bold: bool = False) -> str:
    weight = "; font-weight: 600" if bold else ""
    return f'<span style="color: {color}{weight}">{escaped(one_line(text))}</span>'


def link(target: object, markup: str) -> str:
    style = f"text-decoration: none; color: {theme().ink}"
    return f'<a href="{target}" style="{style}">{markup}</a>'


def label(text: str = "", role: str = "", *, wrap: bool = False, rich: bool = False) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.RichText if rich else Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap)
    made.setProperty("role", role)
    return made


def shrinkable(widget: QWidget) -> None:
    """Its text must not widen the window, however long it is."""
    policy = widget.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
    widget.setSizePolicy(policy)


class ElidedLabel(QLabel):
    """One line that takes the room it is given, so that new text costs no layout."""

    def __init__(
        self, role: str = "", mode: Qt.TextElideMode = Qt.TextElideMode.ElideRight
    ) -> None:
        super().__init__()
        self._mode, self._text = mode, ""
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        shrinkable(self)

    def text(self) -> str:
        return self._text

    def setText(self, text: str) -> None:
        if text != self._text:
            self._text = text
            self.setAccessibleName(text)
            self.update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(one_line(self.text()), self._mode, self.width())
        with QPainter(self) as painter:
            painter.setPen(self.palette().windowText().color())
            painter.drawText(self.rect(), self.alignment(), text)


def _filled(layout: _Box, items: Iterable[Item], spacing: int, margin: Margin) -> _Box:
    layout.setSpacing(spacing)
    if isinstance(margin, int):
        margin = margin, margin, margin, margin
    layout.setContentsMargins(*margin)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)
    return layout


def row(*items: Item, spacing: int = 6, margin: Margin = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, spacing, margin)


def column(*items: Item, spacing: int = 6, margin: Margin = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, spacing, margin)


def framed(layout: QLayout, role: str = "") -> QFrame:
    frame = QFrame()
    frame.setProperty("role", role)
    frame.setLayout(layout)
    return frame


def card(title: str, *items: Item) -> QFrame:
    """A group of related content on a page or in a dialog, under a heading if it has one."""
    heading = [label(title, "heading")] if title else []
    return framed(column(*heading, *items, margin=SECTION), "card")


def splitter(*widgets: QWidget, stretching: int) -> QSplitter:
    """Side panels around the widget at position `stretching`, which takes the spare room."""
    made = QSplitter(handleWidth=1, childrenCollapsible=False)
    sizes = [SIDE_PANEL_PX] * len(widgets)
    sizes[stretching] = 10_000
    for widget in widgets:
        made.addWidget(widget)
    made.setStretchFactor(stretching, 1)
    made.setSizes(sizes)
    return made


def scrolled(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    content.setAutoFillBackground(False)
    area.viewport().setAutoFillBackground(False)
    return area


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def tool_button(action: QAction, *, text: bool = True, role: str = "") -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(action)
    button.setProperty("role", role)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.setIconSize(QSize(16, 16))
    style = Qt.ToolButtonStyle
    if not text:
        button.setToolButtonStyle(style.ToolButtonIconOnly)
    elif action.icon().isNull():
        button.setToolButtonStyle(style.ToolButtonTextOnly)
    else:
        button.setToolButtonStyle(style.ToolButtonTextBesideIcon)
    return button


def push_button(text: str, pressed: Callable[[], object], role: str = "") -> QPushButton:
    button = QPushButton(text)
    button.setProperty("role", role)
    button.setAutoDefault(False)
    button.setDefault(role == "primary")
    button.clicked.connect(lambda: pressed())
    return button


class Fold(QToolButton):
    """A heading that opens and closes what is under it. It starts closed."""

    def __init__(self, title: str, toggled: Callable[[], object]) -> None:
        super().__init__()
        self._title = menu_text(title)
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setProperty("role", "fold")
        self.toggled.connect(self._show_state)
        self.toggled.connect(lambda _: toggled())
        self._show_state(is_open=False)

    def _show_state(self, is_open: bool) -> None:
        self.setText(f"{'▾' if is_open else '▸'} {self._title}")


class Choice(QComboBox):
    """A drop-down list of values. `picked` hears only the user's own choices."""

    def __init__(self, picked: Callable[[Any], object] | None = None, hint: str = "") -> None:
        super().__init__()
        self._values: list[Any] = []
        self._texts: list[str] = []
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setToolTip(hint)
        self.setAccessibleName(hint)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(7)
        if picked:
            self.activated.connect(lambda _: picked(self.value))

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self.currentIndex() >= 0 else None

    def offer(self, options: dict[Any, str] | Iterable[str], chosen: object = None) -> "Choice":
        named = options if isinstance(options, dict) else {name: name for name in options}
        with QSignalBlocker(self):
            if (list(named), list(named.values())) != (self._values, self._texts):
                self._values, self._texts = list(named), list(named.values())
                self.clear()
                self.addItems([one_line(text) for text in self._texts])
                self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 500))
        self.choose(chosen)
        return self

    def explain(self, hints: dict[Any, str]) -> None:
        """Gives options a tooltip."""
        for at, value in enumerate(self._values):
            self.setItemData(at, tip(hints.get(value, "")), Qt.ItemDataRole.ToolTipRole)

    def choose(self, value: object) -> None:
        if value in self._values:
            self.setCurrentIndex(self._values.index(value))


def to_image(pixels: Array, density: float = 1) -> QImage:
    """Shares the array's memory, so the caller keeps the array alive."""
    height, width, channels = pixels.shape
    kind = QImage.Format.Format_RGBX8888 if channels == 4 else QImage.Format.Format_RGB888
    image = QImage(pixels.data, width, height, pixels.strides[0], kind)
    image.setDevicePixelRatio(density)
    return image


def to_pixmap(pixels: Array, density: float = 1) -> QPixmap:
    packed = np.ascontiguousarray(pixels)
    return QPixmap.fromImage(to_image(packed, density).copy())


def with_properties(widget: _Widget, **properties: object) -> _Widget:
    """Sets Qt properties by name, inherited ones too, which constructors' type hints lack."""
    for name, value in properties.items():
        if not widget.setProperty(name, value):
            raise AttributeError(f"{type(widget).__name__} has no property {name}")
    return widget


def or_none(text: str, options: dict[Any, str]) -> dict[Any, str]:
    """Options for a `Choice`, led by one that means none of them."""
    return {None: text} | options
