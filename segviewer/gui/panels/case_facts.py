"""The shown case's scores, classes, credit, hashes and problems."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from segviewer.analysis.examples import credit_line, credits_of
from segviewer.analysis.tables import metric_heading
from segviewer.gui.actions.navigation_actions import go_to_worst_error
from segviewer.gui.keys import WindowActions
from segviewer.gui.panels.text_block import TextBlock
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import colored, column, escaped, link, tip
from segviewer.model.case import CREDIT_TAGS
from segviewer.model.metric import SHARE, Measurement, Metric
from segviewer.model.results import Results
from segviewer.model.review import ExampleEdits
from segviewer.model.text import change_text, score_text
from segviewer.render.colors import class_color
from segviewer.render.scene import Scene

_MOST_CLASSES = 20


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _breakable(text: str) -> str:
    """Long ids and URLs have no spaces to wrap at."""
    words = []
    for word in text.split():
        if len(word) > 24:
            word = "\u200b".join(word[start : start + 14] for start in range(0, len(word), 14))
        words.append(word)
    return " ".join(words)


def _table(rows: Sequence[Sequence[str]], small: bool = False) -> str:
    def cell(at: int, content: str) -> str:
        text = f"<small>{content}</small>" if small else content
        return f'<td align="{"right" if at else "left"}" style="white-space: pre">{text}</td>'

    body = "".join(f"<tr>{''.join(map(cell, range(len(row)), row))}</tr>" for row in rows)
    return f'<table width="100%" cellspacing="0" cellpadding="1">{body}</table>'


def _figures(metric: Metric, values: Sequence[float | None]) -> list[str]:
    cells = [score_text(value, metric.unit, 3) for value in values]
    if len(values) == 2:
        before, after = values
        delta = None if before is None or after is None else after - before
        color = theme().of_gain(delta and delta * metric.sign)
        cells.append(colored(change_text(delta, metric.unit, suffix=False), color))
    return cells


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
        self.scores, self.classes, self.warnings, self.about = (TextBlock() for _ in range(4))
        self.scores.linkActivated.connect(lambda metric: session.update(metric=metric))
        self.classes.linkActivated.connect(self._pick_class)
        self.warnings.linkActivated.connect(lambda _: go_to_worst_error(session))
        self.setLayout(column(self.warnings, self.scores, self.classes, self.about, spacing=10))
        for signal in (session.scene_changed, session.list_changed, session.theme_changed):
            signal.connect(self._refresh)

    def _pick_class(self, target: str) -> None:
        class_id = int(target)
        is_chosen = self._session.look.class_id == class_id
        self._session.set_look(class_id=None if is_chosen else class_id)

    def _refresh(self) -> None:
        texts = self._texts()
        for block in (self.scores, self.classes, self.warnings, self.about):
            block.setText(texts.get(block, ""))

    def _texts(self) -> dict[TextBlock, str]:
        session, scene, results = self._session, self._session.scene, self._session.results
        if notice := session.presentation.hidden_notice:
            return {self.scores: colored(notice, theme().soft)}
        # The scene of the previous pair stays until the next has loaded; its figures must not.
        if scene is None or not session.is_open or scene.pair != session.pair:
            return {}
        index = results.index_of.get(scene.pixels.case_id) if results else None
        texts = {self.warnings: self._warnings(scene, index), self.about: self._about(scene, index)}
        if results is None or session.loader.pending:
            status = "Scoring…" if session.loader.busy else "Not scored yet."
            texts[self.scores] = colored(status, theme().soft)
        elif index is not None and scene.pair[0] and session.corpus.has_reference:
            texts[self.scores] = self._scores(results, index, scene.stages)
            texts[self.classes] = self._classes(results, index, scene.stages)
        return texts

    def _header(self, title: str, stages: Sequence[str], unit: str) -> list[str]:
        names = [colored(_cut(stage, 6), theme().soft) for stage in stages]
        if len(stages) == 2:
            names.append(colored("Δ pp" if unit == SHARE else "Δ", theme().soft))
        return [colored(title, theme().soft, bold=True), *names]

    def _scores(self, results: Results, index: int, stages: Sequence[str]) -> str:
        metrics = [
            each for each in results.metrics if each.id not in self._session.corpus.task.flags
        ]
        rows = [self._header("Scores", stages, metrics[0].unit)]
        for metric in metrics:
            name = colored(metric.short, theme().ink, bold=metric.id == self._session.state.metric)
            values = [results.score(index, stage, metric.id) for stage in stages]
            rows.append([link(metric.id, name), *_figures(metric, values)])
        units = (f"{each.short}: {metric_heading(each)}" for each in metrics)
        self.scores.setToolTip(tip("\n".join([*units, "↑ higher is better, ↓ lower is better."])))
        # Errors with units have longer figures than shares do.
        return _table(rows, small=any(metric.unit != SHARE for metric in metrics))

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
            name = colored(_cut(results.class_name(class_id), 10), theme().ink, bold=is_chosen)
            swatch = colored("■", class_color(class_id, results.classes))
            cells = map(_without_leading_zero, _figures(metric, values[class_id]))
            rows.append([link(class_id, swatch + name), *cells])
        names = ", ".join(map(results.class_name, worst_first))
        self.classes.setToolTip(tip(f"Worst first; click one to see it alone.\n{names}"))
        return _table(rows)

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
            if not results.headline[index]:
                lines.append(colored("Held out of all headline figures.", colors.unsure))
        problems = scene.pixels.problems
        if results and (session.evaluation.is_recorded or index is None):
            case_id = scene.pixels.case_id
            problems = tuple(problem for problem in results.problems if problem.case_id == case_id)
        for problem in problems[:3]:
            tone = colors.bad if problem.severity == "error" else colors.unsure
            lines.append(
                colored(_breakable(f"⚠ {problem.source}: {problem.cause}"), tone)
                + " "
                + colored(_breakable(problem.remedy), colors.soft)
            )
        return "<br>".join(lines)

    def _about(self, scene: Scene, index: int | None) -> str:
        session, soft, results = self._session, theme().soft, self._session.results
        lines = [colored("About", soft, bold=True), f"{scene.width} × {scene.height} px"]
        if results and index is not None:
            for tag, value in results.tags_of(index).items():
                if value and tag not in CREDIT_TAGS:
                    lines.append(f"{colored(tag, soft)} {escaped(_breakable(_cut(value, 200)))}")
            edits = session.reviews.ledger.edits.get(session.pair, ExampleEdits())
            if scene.pixels.photo is not None:
                lines.append(
                    colored(_breakable(credit_line(credits_of(results, index, edits))), soft)
                )
        hashes = scene.pixels.hashes
        lines += [
            colored(f"{_cut(name, 12)} {digest[:10]}", soft) for name, digest in hashes.items()
        ]
        digests = [f"{name}: {digest}" for name, digest in hashes.items()]
        self.about.setToolTip(tip("\n".join(["SHA-256 of the pixels", *digests])))
        return "<br>".join(lines)
