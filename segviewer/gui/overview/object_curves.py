"""Each stage's precision against its recall, for all classes or for one."""

import numpy as np
from msgspec.structs import replace
from PySide6.QtWidgets import QFrame

from segviewer.analysis.object_curves import Curve, mean_curve
from segviewer.analysis.tables import headline_query
from segviewer.gui.copying import menu_button
from segviewer.gui.overview.cards import make_card, paragraph
from segviewer.gui.plot import Plot
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import Choice, clear, column, framed, or_none
from segviewer.metrics.average_precision import RECALL_POINTS
from segviewer.model.results import Results


class CurvesCard(QFrame):
    def __init__(
        self, session: Session, results: Results, curves: dict[str, dict[int, Curve]]
    ) -> None:
        super().__init__()
        self._session, self._results = session, results
        self._curves = {stage: by_class for stage, by_class in curves.items() if by_class}
        class_ids = sorted({each for by_class in curves.values() for each in by_class})
        names = {class_id: results.class_name(class_id) for class_id in class_ids}
        self.classes = Choice(self._draw, "The class whose curves are shown")
        self.classes.offer(or_none("Mean over classes", names)).setMinimumContentsLength(16)
        self._place = column()
        hint = paragraph("The area under a curve is AP50. Click for the photos behind it.", "soft")
        tools = [self.classes, menu_button(lambda menu: self.plot.fill_menu(menu))]
        title = "Precision and recall at an IoU of 0.5"
        make_card(self, title, framed(self._place), hint, tools=tools)
        self._draw(None)

    def _draw(self, class_id: int | None) -> None:
        session = self._session
        shown = {
            stage: mean_curve(by_class) if class_id is None else by_class[class_id]
            for stage, by_class in self._curves.items()
            if class_id is None or class_id in by_class
        }

        def describe(recall: float, _: float) -> str:
            at = int(np.abs(RECALL_POINTS - recall).argmin())
            lines = [f"At a recall of {RECALL_POINTS[at]:.2f}"]
            for stage, curve in shown.items():
                score = "" if np.isnan(curve.scores[at]) else f", from score {curve.scores[at]:.2f}"
                lines.append(f"{stage}: precision {curve.precision[at]:.3f}{score}")
            return "\n".join(lines)

        query = replace(headline_query(self._results), class_id=class_id)
        self.plot = Plot(session, "recall", "precision", lambda *_: session.show_cases(query))
        self.plot.describe = describe
        colors = theme().stage_colors(session.corpus.stages)
        for stage, curve in shown.items():
            self.plot.curve(RECALL_POINTS, curve.precision, colors[stage], stage, has_points=False)
        self.plot.setYRange(0, 1)
        clear(self._place)
        self._place.addWidget(self.plot)
