"""The bar over all pages: pages, the stages compared, the headline, Score and Export."""

from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame

from segviewer.analysis import wording
from segviewer.analysis.changes import compare
from segviewer.analysis.gates import overall
from segviewer.analysis.means import stage_means
from segviewer.analysis.query import Query
from segviewer.analysis.tables import VERDICT_TONES, change_tone
from segviewer.gui.keys import WindowActions
from segviewer.gui.state.background import BackgroundJob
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
from segviewer.model.comparison import Change, Comparison, StageMeans
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.model.text import change_text, score_text
from segviewer.support.progress import Progress

Part = tuple[str, str, str]
"""Text, tone and link target."""
_SEPARATOR = "  ·  "
_SUMMARY = "summary"
_HINT = "The counts are improved, declined and tied cases. Click a change for those that declined."


def _headline_figures(
    results: Results, pair: Pair, _: Progress
) -> tuple[Comparison | StageMeans, str]:
    if pair[0] == pair[1]:
        return stage_means(results, pair[0]), ""
    comparison = compare(results, pair, with_intervals=False, with_aggregates=False)
    return comparison, f"{wording.comparison_words(results, comparison)}\n{_HINT}"


class TopBar(QFrame):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__()
        self._session = session
        self._job: BackgroundJob | None = None
        self._figures: Comparison | StageMeans | None = None
        self._figures_of: object = None
        self._hint = ""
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
        for signal in (session.list_changed, session.theme_changed, session.background.progressed):
            signal.connect(self._write)

    def _refresh(self) -> None:
        session, results, pair = self._session, self._session.results, self._session.pair
        if self._job:
            self._job.cancel()
        if not session.is_open:
            return
        self._pair.setVisible(len(session.corpus.stages) > 1 and not session.state.audit)
        self.raw.offer(session.corpus.stages, pair[0])
        self.test.offer(session.corpus.stages, pair[1])
        if results and pair[0]:
            work = partial(_headline_figures, results, pair)
            self._job = session.background.run("headline", work, self._arrived)
        self._write()

    def _arrived(self, outcome: tuple[Comparison | StageMeans, str]) -> None:
        self._figures, self._hint = outcome
        self._figures_of = self._session.results, self._session.pair
        self._write()

    def _current(self) -> Comparison | StageMeans | None:
        is_current = self._figures_of == (self._session.results, self._session.pair)
        return self._figures if is_current else None

    def _versions(self) -> list[list[Part]]:
        """The headline, from fullest to shortest. None of them hides that something got worse."""
        session, figures, loaded = self._session, self._current(), self._session.loader.loaded
        if loaded is None or session.blind:
            return [[]]
        if loaded.results is None or session.loader.pending:
            return [
                [("Scoring…" if session.loader.busy else "Not scored: press Score", "soft", "")]
            ]
        if not session.corpus.stages:
            return [[("No stage to score yet. Add one with File ▸ Sources.", "soft", "")]]
        if not session.corpus.has_reference:
            return [[("No reference, so no scores. Try Results ▸ Parity.", "soft", "")]]
        parts: list[Part] = []
        if loaded.gates:
            tone = VERDICT_TONES[overall(each.verdict for each in loaded.gates)]
            parts.append((wording.gates_words(loaded.gates), tone, _SUMMARY))
        if figures is None:
            return [parts]
        if not figures.cases_total:
            return [[*parts, ("every case is held out", "unsure", _SUMMARY)]]
        if figures.cases < figures.cases_total:
            parts.append((f"covers {figures.cases} of {figures.cases_total}", "unsure", "unscored"))
        if isinstance(figures, StageMeans):
            mean = score_text(figures[session.metric.id], session.metric.unit)
            return [[*parts, (f"mean {session.metric.short} {mean}", "", "")]]
        return [parts + each for each in self._comparison_versions(figures)]

    def _comparison_versions(self, comparison: Comparison) -> list[list[Part]]:
        if not comparison.cases:
            return [[]]
        if not comparison.changed:
            return [[(f"changed 0 of {comparison.cases} cases", "unsure", "")]]
        metrics = {metric.id: metric for metric in self._session.corpus.task.metrics}

        def part(change: Change, ending: str = "") -> Part:
            metric = metrics[change.metric]
            text = f"{metric.short} {change_text(change.delta, metric.unit)}"
            return text + " WORSE" * change.worse + ending, change_tone(change), change.metric

        lead = comparison[self._session.metric.id]
        first = part(lead, f"  {lead.improved}/{lead.declined}/{lead.tied}")
        worse = [each for each in comparison.changes if each.worse and each is not lead]
        if not worse:
            return [[first], [part(lead)]]
        names = ", ".join(metrics[each.metric].short for each in worse)
        count = (f"{len(worse)} more WORSE", "bad", _SUMMARY)
        named = (f"{names} WORSE", "bad", _SUMMARY)
        return [[first, *map(part, worse)], [first, named], [first, count], [part(lead), count]]

    def _write(self) -> None:
        versions, colors = self._versions(), theme()

        def fits(parts: list[Part]) -> bool:
            text = _SEPARATOR.join(text for text, _, _ in parts)
            return self.fontMetrics().horizontalAdvance(text) < self.headline.width() - 12

        parts = next(filter(fits, versions), versions[-1])
        texts = ((colored(text, colors.tone(tone)), target) for text, tone, target in parts)
        joined = colored(_SEPARATOR, colors.soft).join(
            link(target, text) if target else text for text, target in texts
        )
        self.headline.setText(f'<span style="white-space: pre">{joined}</span>')
        self.headline.setToolTip(tip(self._hint if self._current() and parts else ""))

    def _follow(self, target: str) -> None:
        session, results = self._session, self._session.results
        if target == _SUMMARY:
            session.update(page="summary")
        elif results:
            outcome = ("", "unscored") if target == "unscored" else (target, "declined")
            session.show_cases(Query(outcome=outcome, headline_only=not results.headline.all()))  # type: ignore[arg-type]

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._write()
