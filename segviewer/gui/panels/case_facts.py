"""The shown case's problems, scores, classes and kinds of error."""

from collections.abc import Sequence
from weakref import ref

from PySide6.QtWidgets import QWidget

from segviewer.analysis.tables import Cell, Table, metric_heading
from segviewer.gui.actions.navigation_actions import go_to_worst_error
from segviewer.gui.copying import offer_menu, table_items
from segviewer.gui.keys import WindowActions
from segviewer.gui.panels.inspector_text import breakable, cut, table_markup
from segviewer.gui.panels.text_block import TextBlock
from segviewer.gui.state.background import BackgroundJob
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import colored, column, link, tip
from segviewer.model.error_kinds import ErrorKind
from segviewer.model.metric import SHARE, TIE, Measurement, Metric
from segviewer.model.results import Results
from segviewer.model.text import change_text, score_text
from segviewer.render.colors import KIND_COLORS, class_color
from segviewer.render.error_kinds import kind_deltas
from segviewer.render.scene import Scene

_MOST_CLASSES = 20
_EXPLAIN_AFTER_MS = 15
_EXPLAIN_FRAME_AFTER_MS = 150
_LONGEST_HEADING = 5


def _figures(metric: Metric, values: Sequence[float | None]) -> list[str]:
    cells = [score_text(value, metric.unit, 3) for value in values]
    if len(values) == 2:
        before, after = values
        delta = None if before is None or after is None else after - before
        color = theme().of_gain(delta and delta * metric.sign)
        cells.append(colored(change_text(delta, metric.unit, suffix=False), color))
    return cells


def _headings(stages: Sequence[str]) -> list[str]:
    """Names that do not fit over their columns stand whole on a line above the table."""
    if all(len(stage) <= _LONGEST_HEADING for stage in stages):
        return list(stages)
    return ["from", "to"] if len(stages) == 2 else ["score"]


def _merit(values: Sequence[float | None]) -> float:
    """The change between two stages, or the score of a single one."""
    last = values[-1] or 0
    return last - (values[0] or 0) if len(values) > 1 else last


def _without_leading_zero(cell: str) -> str:
    return cell[1:] if cell.startswith("0.") else cell


class CaseFacts(QWidget):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__()
        self._session = session
        self._explained: tuple[ref[Scene], int | None, dict[ErrorKind, float]] | None = None
        """The reference is weak, so that a large scene is freed when the next is asked for."""
        self._job: BackgroundJob | None = None
        # A case that is only passed on the way to another is not worth explaining.
        self._explain_soon = session.pause(_EXPLAIN_AFTER_MS, self._explain)
        self.scores, self.classes, self.warnings, self.kinds = (TextBlock() for _ in range(4))
        self.scores.linkActivated.connect(lambda metric: session.update(metric=metric))
        self.classes.linkActivated.connect(self._pick_class)
        self.warnings.linkActivated.connect(lambda _: go_to_worst_error(session))
        self.setLayout(column(self.warnings, self.scores, self.classes, self.kinds, spacing=10))
        for signal in (session.scene_changed, session.list_changed, session.theme_changed):
            signal.connect(self._refresh)
        self.kinds.linkActivated.connect(lambda _: actions["by kind"].trigger())
        offer_menu(self.scores, table_items(self._scores_table))

    def _scores_table(self) -> Table:
        results, index = self._session.results, self._session.index
        stages, rows = list(dict.fromkeys(self._session.pair)), []
        for metric in results.metrics if results else ():
            assert results is not None and index is not None
            scores = (results.score(index, stage, metric.id) for stage in stages)
            rows.append([Cell(metric.label), *(Cell(score_text(s, metric.unit)) for s in scores)])
        return Table("", ["Metric", *stages], rows)

    def _explain(self) -> None:
        scene, class_id = self._session.scene, self._session.look.class_id

        def done(deltas: dict[ErrorKind, float]) -> None:
            assert scene is not None
            self._explained = ref(scene), class_id, deltas
            self._refresh()

        if scene and scene.has_kinds(class_id):
            self._job = self._session.background.run(
                "kinds", lambda _: kind_deltas(scene, class_id), done, replaces=self._job
            )

    def _kinds(self, scene: Scene) -> str:
        """The kinds that moved this case's IoU, worst first."""
        class_id = self._session.look.class_id
        if self._explained is None or self._explained[:2] != (ref(scene), class_id):
            is_video = self._session.first_zoom == "photo"
            self._explain_soon.start(_EXPLAIN_FRAME_AFTER_MS if is_video else _EXPLAIN_AFTER_MS)
            return ""
        deltas = self._explained[2]
        moved = sorted((each for each in deltas.items() if abs(each[1]) > TIE), key=lambda e: e[1])
        if not moved:
            return ""
        rows = [[colored("Why IoU changed", theme().soft, bold=True), colored("pp", theme().soft)]]
        for kind, delta in moved:
            name = colored("■ ", KIND_COLORS[kind.id]) + colored(kind.label, theme().ink)
            size = colored(change_text(delta, suffix=False), theme().of_gain(delta))
            rows.append([link("kinds", name), size])
        self.kinds.setToolTip(tip("\n".join(f"{kind.label}: {kind.meaning}" for kind, _ in moved)))
        return table_markup(rows)

    def _pick_class(self, target: str) -> None:
        class_id = int(target)
        is_chosen = self._session.look.class_id == class_id
        self._session.set_look(class_id=None if is_chosen else class_id)

    def _refresh(self) -> None:
        texts = self._texts()
        for block in (self.scores, self.classes, self.warnings, self.kinds):
            block.setText(texts.get(block, ""))

    def _texts(self) -> dict[TextBlock, str]:
        session, scene, results = self._session, self._session.scene, self._session.results
        if notice := session.presentation.hidden_notice:
            return {self.scores: colored(notice, theme().soft)}
        # The scene of the previous pair stays until the next has loaded; its figures must not.
        if scene is None or not session.is_open or scene.pair != session.pair:
            return {}
        index = results.index_of.get(scene.pixels.case_id) if results else None
        texts = {self.warnings: self._warnings(scene, index)}
        if results is None or session.loader.pending:
            status = "Scoring…" if session.loader.busy else "Not scored yet."
            texts[self.scores] = colored(status, theme().soft)
        elif index is not None and scene.pair[0] and session.corpus.has_reference:
            stages = list(dict.fromkeys(scene.pair))
            texts[self.scores] = self._scores(results, index, stages)
            texts[self.classes] = self._classes(results, index, stages)
            texts[self.kinds] = self._kinds(scene)
        return texts

    def _header(self, title: str, stages: Sequence[str], unit: str) -> list[str]:
        names = [colored(name, theme().soft) for name in _headings(stages)]
        if len(stages) == 2:
            names.append(colored("Δ pp" if unit == SHARE else "Δ", theme().soft))
        return [colored(title, theme().soft, bold=True), *names]

    def _scores(self, results: Results, index: int, stages: Sequence[str]) -> str:
        metrics = [
            each for each in results.metrics if each.id not in self._session.corpus.task.flags
        ]
        rows = [self._header("Scores", stages, metrics[0].unit)]
        for metric in metrics:
            name = colored(metric.label, theme().ink, bold=metric.id == self._session.state.metric)
            values = [results.score(index, stage, metric.id) for stage in stages]
            rows.append([link(metric.id, name), *_figures(metric, values)])
        units = (f"{metric_heading(each)}: {each.definition}" for each in metrics)
        self.scores.setToolTip(tip("\n".join([*units, "↑ higher is better, ↓ lower is better."])))
        # Errors with units have longer figures than shares do.
        table = table_markup(rows, small=any(metric.unit != SHARE for metric in metrics))
        if _headings(stages) == list(stages):
            return table
        return colored(breakable(" → ".join(stages)), theme().soft) + table

    def _classes(self, results: Results, index: int, stages: Sequence[str]) -> str:
        if not results.class_metrics:
            return ""
        metric = results.class_metric(self._session.metric.id) or results.class_metrics[0]
        sides = [results.stages[stage].measurement(index).classes for stage in stages]
        values = {
            class_id: [
                metric.formula(Measurement(side[class_id])) if class_id in side else None
                for side in sides
            ]
            for class_id in sorted({*sides[0], *sides[-1]})
        }
        worst_first = sorted(values, key=lambda class_id: _merit(values[class_id]))[:_MOST_CLASSES]
        rows = [self._header(metric.short, stages, SHARE)]
        for class_id in worst_first:
            is_chosen = class_id == self._session.look.class_id
            name = colored(
                breakable(cut(results.class_name(class_id), 40)), theme().ink, bold=is_chosen
            )
            swatch = colored("■ ", class_color(class_id, results.classes))
            cells = map(_without_leading_zero, _figures(metric, values[class_id]))
            rows.append([link(class_id, swatch + name), *cells])
        names = ", ".join(map(results.class_name, worst_first))
        self.classes.setToolTip(tip(f"Worst first; click one to see it alone.\n{names}"))
        return table_markup(rows)

    def _warnings(self, scene: Scene, index: int | None) -> str:
        session, colors, results = self._session, theme(), self._session.results
        lines = []
        if results and index is not None and scene.pair[1]:
            for flag in session.corpus.task.flags:
                if results.score(index, scene.pair[1], flag):
                    text = (
                        f"⚠ {results.metric(flag).label}: close overall, but badly wrong in one "
                        "spot. Press X to go there."
                    )
                    lines.append(link("spot", colored(text, colors.bad)))
            if results.excluded[index]:
                reason = results.protocol.exclude[scene.pixels.case_id]
                lines.append(colored(breakable(f"Excluded: {reason}"), colors.unsure))
            elif not results.headline[index]:
                lines.append(colored("Held out of all headline figures.", colors.unsure))
        problems = scene.pixels.problems
        if results and (session.evaluation.is_recorded or index is None):
            case_id = scene.pixels.case_id
            problems = tuple(problem for problem in results.problems if problem.case_id == case_id)
        for problem in problems[:3]:
            tone = colors.bad if problem.severity == "error" else colors.unsure
            lines.append(
                colored(breakable(f"⚠ {problem.source}: {problem.cause}"), tone)
                + " "
                + colored(breakable(problem.remedy), colors.soft)
            )
        return "<br>".join(lines)
