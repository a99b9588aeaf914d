"""What the canvas writes over the picture: legend, labels, locator, sides and the chosen change."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRect, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import to_image
from segviewer.pixels.geometry import Box
from segviewer.render.drawing import Label, LegendEntry, one_line
from segviewer.render.look import LayerRole, Look
from segviewer.render.paint import SIDE_GAP_PX, PaintedFrame
from segviewer.render.scene import Scene
from segviewer.render.tiles import locator_picture
from segviewer.render.viewport import Viewport

NO_MATCH = "No case matches the filter.\nPress Backspace to clear it."
_PLATE = QColor(16, 18, 22, 205)
_TEXT = QColor("#f2f4f7")
_EDGE, _PAD, _SWATCH = 8, 7, 11
_SMALLEST_LABELLED_PX = 18
_MOST_LABELS = 80


def draw_message(painter: QPainter, area: QRect, text: str) -> None:
    painter.setPen(QColor(theme().soft))
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)


def draw_marks(
    painter: QPainter, area: QRect, session: Session, scene: Scene, frame: PaintedFrame
) -> None:
    look = session.look
    if look.photo_only:
        return
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    viewport, density = session.camera.viewport, session.camera.density
    for pane, labels in enumerate(frame.labels):
        left = pane * (viewport.width + SIDE_GAP_PX) / density
        draw_labels(painter, QPointF(left, 0), labels, viewport, density)
    _draw_chosen_change(painter, session, scene)
    draw_locator(painter, area, scene, viewport, density)
    if look.layout != "single":
        _draw_sides(painter, area, look, scene)
    elif look.flipped and "raw" in scene.roles:
        entry = LegendEntry(f"showing {scene.role_label('raw')}", look.colors["raw"])
        _draw_plate(painter, [[entry]], _EDGE, _EDGE)
    draw_legend(painter, area, frame.legend)


def draw_labels(
    painter: QPainter, corner: QPointF, labels: Sequence[Label], viewport: Viewport, density: float
) -> None:
    """Writes the labels of objects that are in view and large enough, where they hide no other."""
    pane = QRectF(corner, QSizeF(viewport.width, viewport.height) / density)
    metrics, taken = painter.fontMetrics(), list[QRectF]()
    smallest = _SMALLEST_LABELLED_PX * density / viewport.scale
    for label in labels:
        if len(taken) == _MOST_LABELS or max(label.box.width, label.box.height) < smallest:
            continue
        box = _on_screen(label.box, viewport, density).translated(corner) & pane
        text = metrics.elidedText(one_line(label.text), Qt.TextElideMode.ElideMiddle, 160)
        plate = QRectF(box.topLeft(), QSizeF(metrics.horizontalAdvance(text) + 8, metrics.height()))
        plate.moveTop(max(plate.top() - plate.height(), pane.top()))
        plate.moveRight(min(plate.right(), pane.right()))
        if not box.isEmpty() and not any(plate.intersects(other) for other in taken):
            taken.append(plate)
            painter.fillRect(plate, _PLATE)
            painter.setPen(QColor(label.color))
            painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)


def _on_screen(box: Box, viewport: Viewport, density: float) -> QRectF:
    top_left = QPointF(*viewport.to_screen(box.left, box.top))
    bottom_right = QPointF(*viewport.to_screen(box.right, box.bottom))
    return QRectF(top_left / density, bottom_right / density)


def draw_locator(
    painter: QPainter, area: QRect, scene: Scene, viewport: Viewport, density: float
) -> None:
    """Shows the whole photo with the visible part framed, unless all of it is in view."""
    size = QSizeF(viewport.width, viewport.height) / viewport.scale
    whole = QRectF(0, 0, scene.width, scene.height)
    visible = QRectF(QPointF(viewport.left, viewport.top), size) & whole
    if visible.width() > scene.width - 1 and visible.height() > scene.height - 1:
        return
    image = to_image(locator_picture(scene, density), density)
    place = QRectF(QPointF(), image.deviceIndependentSize())
    place.moveTopRight(QPointF(area.right() - _EDGE, area.top() + _EDGE))
    painter.fillRect(place.adjusted(-2, -2, 2, 2), _PLATE)
    painter.drawImage(place.topLeft(), image)
    scale = place.width() / scene.width
    framed = QRectF(place.topLeft() + visible.topLeft() * scale, visible.size() * scale)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(_PLATE, 3), QPen(_TEXT, 1.2)):
        painter.setPen(pen)
        painter.drawRect(framed)


def draw_legend(painter: QPainter, area: QRect, legend: list[LegendEntry]) -> None:
    if rows := _wrapped(painter, legend, area.width() - 2 * (_EDGE + _PAD)):
        top = area.height() - _EDGE - len(rows) * _row_height(painter) - 4
        _draw_plate(painter, rows, _EDGE, top)


def _draw_sides(painter: QPainter, area: QRect, look: Look, scene: Scene) -> None:
    split = area.width() / 2
    if look.layout == "wipe":
        split = area.width() * look.wipe
        _draw_wipe(painter, split, area.height())
    right_role: LayerRole = "raw" if look.flipped else "test"
    left = LegendEntry(scene.role_label("raw"), look.colors["raw"])
    right = LegendEntry(scene.role_label(right_role), look.colors[right_role])
    _draw_plate(painter, [[left]], split - _EDGE, _EDGE, leftwards=True)
    _draw_plate(painter, [[right]], split + _EDGE, _EDGE)


def _draw_chosen_change(painter: QPainter, session: Session, scene: Scene) -> None:
    number, viewport = session.camera.change_number, session.camera.viewport
    if number is None:
        return
    changes = scene.largest_changes(session.look.class_id)
    if number >= len(changes):
        return
    bounds = _on_screen(changes[number].box, viewport, session.camera.density)
    bounds.adjust(-8, -8, 8, 8)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pane in range(2 if session.look.layout == "side" else 1):
        offset = pane * (viewport.width + SIDE_GAP_PX) / session.camera.density
        for pen in (QPen(_PLATE, 2.5), QPen(_TEXT, 1, Qt.PenStyle.DashLine)):
            painter.setPen(pen)
            painter.drawRoundedRect(bounds.translated(offset, 0), 5, 5)


def _draw_wipe(painter: QPainter, x: float, height: int) -> None:
    for pen in (QPen(_PLATE, 3.5), QPen(_TEXT, 1.5)):
        painter.setPen(pen)
        painter.drawLine(QPointF(x, 0), QPointF(x, height))
    painter.setBrush(_PLATE)
    painter.drawRoundedRect(QRectF(x - 5, height / 2 - 16, 10, 32), 5, 5)


def _row_height(painter: QPainter) -> int:
    return painter.fontMetrics().height() + 4


def _text_and_width(painter: QPainter, entry: LegendEntry) -> tuple[str, int]:
    metrics = painter.fontMetrics()
    text = metrics.elidedText(entry.text, Qt.TextElideMode.ElideMiddle, 300)
    return text, metrics.horizontalAdvance(text) + (_SWATCH + 5 if entry.color else 0) + 12


def _wrapped(painter: QPainter, entries: list[LegendEntry], width: int) -> list[list[LegendEntry]]:
    rows: list[list[LegendEntry]] = []
    used = width
    for entry in entries:
        extent = _text_and_width(painter, entry)[1]
        if used + extent > width:
            rows.append([])
            used = 0
        rows[-1].append(entry)
        used += extent
    return rows


def _draw_plate(
    painter: QPainter,
    rows: list[list[LegendEntry]],
    left: float,
    top: float,
    leftwards: bool = False,
) -> None:
    height = _row_height(painter)
    width = (
        max(sum(_text_and_width(painter, entry)[1] for entry in row) for row in rows)
        - 12
        + 2 * _PAD
    )
    if leftwards:
        left -= width
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(_PLATE)
    painter.drawRoundedRect(QRectF(left, top, width, len(rows) * height + 4), 5, 5)
    painter.setPen(_TEXT)
    for number, row in enumerate(rows):
        x, y = left + _PAD, top + 2 + number * height
        for entry in row:
            text, extent = _text_and_width(painter, entry)
            if entry.color:
                tall = 2.5 if entry.is_line else _SWATCH
                painter.fillRect(
                    QRectF(x, y + (height - tall) / 2, _SWATCH, tall), QColor(entry.color)
                )
            start = x + (_SWATCH + 5 if entry.color else 0)
            painter.drawText(QRectF(start, y, extent, height), Qt.AlignmentFlag.AlignVCenter, text)
            x += extent
