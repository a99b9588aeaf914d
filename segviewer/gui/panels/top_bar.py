"""The bar over all pages: pages, the stages compared, the headline, Score and Export."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame

from segviewer.analysis import wording
from segviewer.analysis.changes import compare
from segviewer.analysis.gates import overall
from segviewer.analysis.means import stage_means
from segviewer.analysis.query import Query
from segviewer.analysis.tables import VERDICT_TONES, change_tone
from segviewer.gui.keys import Actions
from segviewer.gui.state.background import Job
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import (
    Choice,
    colored,
    framed,
    label,
    link,
    row,
    shrinkable,
    tip,
    tool_button,
)
from segviewer.model.comparison import Comparison, StageMeans
from segviewer.model.text import change_text, score_text

Part = tuple[str, str, str]
"""Text, tone and link target."""
_SEPARATOR = "  ·  "


class TopBar(QFrame):
    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session = session
        self._job: Job | None = None
        self._figures: Comparison | StageMeans | None = None
        self.raw = Choice(
            lambda stage: session.update(pair=(stage, session.pair[1])), "The stage that plays raw"
        )
        self.test = Choice(
            lambda stage: session.update(pair=(session.pair[0], stage)), "The stage that plays test"
        )
        self._pair = framed(
            row(self.raw, label("→", "soft"), self.test, spacing=4, margin=(8, 0, 8, 0))
        )
        self.headline = label(rich=True)
        shrinkable(self.headline)
        self.headline.linkActivated.connect(self._follow)
        pages = [tool_button(actions[name]) for name in ("case", "gallery", "summary")]
        ends = tool_button(actions["score"]), tool_button(actions["export"], role="primary")
        layout = row(*pages, self._pair, self.headline, *ends, spacing=3, margin=(8, 5, 8, 5))
        layout.setStretchFactor(self.headline, 1)
        self.setLayout(layout)
        self.setProperty("role", "bar")
        session.corpus_changed.connect(self._refresh)
        for signal in (session.listed, session.theme_changed, session.background.progressed):
            signal.connect(self._write)

    def _refresh(self) -> None:
        session, results, pair = self._session, self._session.results, self._session.pair
        self._figures = None
        if self._job:
            self._job.cancel()
        if not session.is_open:
            return
        self._pair.setVisible(len(session.corpus.stages) > 1 and not session.place.audit)
        self.raw.offer(session.corpus.stages, pair[0])
        self.test.offer(session.corpus.stages, pair[1])
        if results and pair[0]:
            paired = session.is_paired
            self._job = session.background.run(
                "headline",
                lambda _: (
                    compare(results, pair, with_intervals=False)
                    if paired
                    else stage_means(results, pair[0])
                ),
                self._arrived,
            )
        self._write()

    def _arrived(self, figures: Comparison | StageMeans) -> None:
        self._figures = figures
        self._write()

    def _parts(self) -> list[Part]:
        session, figures, loaded = self._session, self._figures, self._session.store.loaded
        if loaded is None or session.blind:
            return []
        if loaded.results is None or session.store.pending:
            return [("Scoring…" if session.store.busy else "Not scored: press Score", "soft", "")]
        if not session.corpus.has_reference:
            return [("No reference, so no scores. Try Results ▸ Parity of two stages.", "soft", "")]
        verdict = overall(each.verdict for each in loaded.gates)
        parts: list[Part] = (
            [(wording.gates_words(loaded.gates), VERDICT_TONES[verdict], "gates")]
            if loaded.gates
            else []
        )
        metric = session.metric
        if isinstance(figures, StageMeans):
            parts.append(
                (f"mean {metric.short} {score_text(figures[metric.id], metric.unit)}", "", "")
            )
        elif figures:
            parts += self._comparison_parts(figures)
        if figures and figures.cases < figures.cases_total:
            parts.append((f"covers {figures.cases} of {figures.cases_total}", "unsure", "unscored"))
        return parts

    def _comparison_parts(self, comparison: Comparison) -> list[Part]:
        if not comparison.changed:
            return [(f"changed 0 of {comparison.cases} cases", "unsure", "")]
        metrics, lead = (
            {m.id: m for m in self._session.corpus.task.metrics},
            self._session.metric.id,
        )
        parts: list[Part] = []
        for change in sorted(comparison.changes, key=lambda each: each.metric != lead):
            metric = metrics[change.metric]
            text = (
                f"{metric.short} {change_text(change.delta, metric.unit)}{' WORSE' * change.worse}"
            )
            if change.metric == lead:
                parts.append(
                    (
                        f"{text}  {change.improved}/{change.declined}/{change.tied}",
                        change_tone(change),
                        lead,
                    )
                )
            elif change.worse:
                parts.append((text, "bad", change.metric))
        return parts

    def _write(self) -> None:
        parts, metrics = self._parts(), self.fontMetrics()
        hidden = 0

        def shown() -> list[Part]:
            return parts[: len(parts) - hidden] + [(f"+{hidden} more to note", "bad", "gates")] * (
                hidden > 0
            )

        while (
            hidden < len(parts) - 1
            and metrics.horizontalAdvance(_SEPARATOR.join(p[0] for p in shown()))
            > self.headline.width() - 12
        ):
            hidden += 1
        texts = (
            link(target, colored(text, theme().tone(tone)))
            if target
            else colored(text, theme().tone(tone))
            for text, tone, target in shown()
        )
        self.headline.setText(
            f'<span style="white-space: pre">{colored(_SEPARATOR, theme().soft).join(texts)}</span>'
        )
        hint = ""
        if isinstance(self._figures, Comparison) and parts:
            worse = wording.worse_words(
                self._figures, {m.id: m for m in self._session.corpus.task.metrics}
            )
            hint = (
                f"{wording.changed_words(self._figures)}. {worse}\nThe three counts are improved, "
                "declined and tied cases. Click a change to list the cases that declined."
            )
        self.headline.setToolTip(tip(hint))

    def _follow(self, target: str) -> None:
        session, results = self._session, self._session.results
        if target == "gates":
            session.update(page="summary")
        elif results:
            outcome = ("", "unscored") if target == "unscored" else (target, "declined")
            session.show_cases(Query(outcome=outcome, headline_only=not results.headline.all()))  # type: ignore[arg-type]

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._write()
