"""Thumbnails of the largest gains and losses."""

from functools import partial

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QToolButton

from segviewer.analysis.changes import gains
from segviewer.analysis.lead import lead_of
from segviewer.analysis.tables import headline_query
from segviewer.gui.overview.cards import make_card, paragraph
from segviewer.gui.overview.section import Section
from segviewer.gui.panels.case_names import CaseNames
from segviewer.gui.state.presentation import SceneSource
from segviewer.gui.theme import TIGHT, theme
from segviewer.gui.widgets import STRETCH, framed, menu_text, row, shrinkable, tip, to_pixmap
from segviewer.model.metric import TIE
from segviewer.model.results import Results
from segviewer.model.text import change_text
from segviewer.pixels import Array
from segviewer.render.look import Look
from segviewer.render.paint import paint
from segviewer.render.viewport import Viewport

_SIZE = 136, 96
_SHOWN = 3


def _draw(source: SceneSource, case_id: str, gain: float, density: float) -> Array:
    scene = source.load(case_id)
    width, height = (round(side * density) for side in _SIZE)
    box = scene.proposed_zoom(gain)
    viewport = Viewport.fitting(box.grown(box.width // 2, scene.width, scene.height), width, height)
    viewport = viewport.kept_on(scene.width, scene.height)
    return paint(scene, Look(view="change"), viewport, density, theme().canvas).rgba


def extremes_card(section: Section, results: Results, sign: int) -> QFrame:
    """The largest gains (`sign` is 1) or losses (-1) in the lead metric."""
    session, metric = section.session, lead_of(results).metric
    sizes = np.nan_to_num(gains(results, session.pair, metric.id)) * results.headline * sign
    cases = [at for at in np.argsort(-sizes, kind="stable")[:_SHOWN].tolist() if sizes[at] > TIE]
    names, density = CaseNames(session.corpus), section.devicePixelRatioF()
    query = replace(
        headline_query(results), outcome=(metric.id, "improved" if sign > 0 else "declined")
    )

    def open_case(case_id: str) -> None:
        session.update(sort="change", reverse=sign > 0)
        session.show_cases(query)
        session.set_look(view="change")
        session.go_to(case_id)

    def thumbnail(index: int) -> QToolButton:
        case_id, button = results.case_ids[index], QToolButton()
        change = change_text(float(sizes[index]) * sign * metric.sign, metric.unit)
        room = _SIZE[0] - button.fontMetrics().horizontalAdvance(f"  {change}")
        name = names.subject(index) or names.short_id(index)
        name = button.fontMetrics().elidedText(name, Qt.TextElideMode.ElideLeft, room)
        button.setText(menu_text(f"{name}  {change}"))
        button.setToolTip(tip(f"{case_id}\nBlue is fixed and orange is broken."))
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        button.setIconSize(QSize(*_SIZE))
        button.setFixedSize(_SIZE[0] + 12, _SIZE[1] + button.fontMetrics().height() + 12)
        button.clicked.connect(lambda: open_case(case_id))
        draw = partial(_draw, session.presentation.scene_source(), case_id, sign, density)
        section.work(
            f"thumbnail {sign} {index}",
            lambda _: draw(),
            lambda rgba: button.setIcon(QIcon(to_pixmap(rgba, density))),
        )
        return button

    title = f"Largest {'gains' if sign > 0 else 'losses'} in {metric.label}"
    if not cases:
        return make_card(QFrame(), title, paragraph("There are none.", "soft"), STRETCH)
    pictures = framed(row(*map(thumbnail, cases), STRETCH, spacing=TIGHT))
    shrinkable(pictures)
    return make_card(QFrame(), title, pictures)
