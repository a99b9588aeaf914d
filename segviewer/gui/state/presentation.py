"""What panels may show of stages, scores and reviews. A blind audit is decided here, once."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from segviewer.analysis.query import Column
from segviewer.analysis.sampling import sides_swapped
from segviewer.gui.state.loader import CorpusLoader, LoadedCorpus
from segviewer.gui.state.persistence import ViewState
from segviewer.gui.state.reviews import VERDICT_NAMES, ReviewState
from segviewer.gui.state.standing import WORSE_BEFORE
from segviewer.model.case import CasePixels
from segviewer.model.config import REFERENCE
from segviewer.model.results import Results
from segviewer.model.review import Pair, ReviewVerdict
from segviewer.pixels import Array
from segviewer.render.grid import grid_stages
from segviewer.render.scene import Scene
from segviewer.workspace.evaluation import Evaluation

_BLIND_NAMES = "A", "B"
_OPPOSITES: dict[ReviewVerdict, ReviewVerdict] = {"worse": "better", "better": "worse"}


class ReviewMark(NamedTuple):
    """The sign beside a case in the list and the gallery."""

    sign: str = ""
    tone: str = ""
    meaning: str = ""


_MARKS = {
    "stale": ReviewMark("↻", "unsure", "The verdict is stale: a mask changed since"),
    "worse": ReviewMark("▼", "bad", VERDICT_NAMES["worse"]),
    "same": ReviewMark("=", "soft", VERDICT_NAMES["same"]),
    "better": ReviewMark("▲", "good", VERDICT_NAMES["better"]),
    "reference_wrong": ReviewMark("≠", "unsure", VERDICT_NAMES["reference_wrong"]),
    "unsure": ReviewMark("?", "unsure", VERDICT_NAMES["unsure"]),
}


@dataclass(frozen=True)
class SceneSource:
    """Loads any case as it may be shown. It is safe to use from any thread."""

    evaluation: Evaluation
    results: Results | None
    stages: tuple[str, ...]

    def load(self, case_id: str) -> Scene:
        return self._scene_of(self.evaluation.load(case_id, self.stages, self.results))

    def _scene_of(self, pixels: CasePixels) -> Scene:
        corpus, parity = self.evaluation.corpus, self.evaluation.parity_of
        labels = {REFERENCE: parity[0]} if parity else {}
        return Scene(pixels, self.stages, corpus.task, corpus.classes, labels=labels)


@dataclass(frozen=True)
class _BlindSceneSource(SceneSource):
    seed: int

    def _scene_of(self, pixels: CasePixels) -> Scene:
        corpus = self.evaluation.corpus
        sides = _shuffled((self.stages[0], self.stages[-1]), self.seed, pixels.case_id)
        labels = dict(zip(sides, _BLIND_NAMES, strict=True))
        return Scene(pixels, sides, corpus.task, corpus.classes, labels=labels, shows_scores=False)


def _shuffled(pair: Pair, seed: int, case_id: str) -> Pair:
    return (pair[1], pair[0]) if sides_swapped(seed, case_id) else pair


@dataclass(frozen=True)
class Presentation:
    """The open corpus as the user may see it. This class hides nothing."""

    _loader: CorpusLoader
    _reviews: ReviewState
    _state: ViewState

    @property
    def loaded(self) -> LoadedCorpus | None:
        """The corpus with its scores and gates; None if it is closed or they are hidden."""
        return self._loader.loaded

    @property
    def hidden_notice(self) -> str:
        """What to say in place of scores that are hidden."""
        return ""

    @property
    def stage_labels(self) -> Pair:
        """What to call the stages that play raw and test."""
        return self._state.stages

    @property
    def adjustable_stages(self) -> tuple[str, ...]:
        """The stages whose settings, such as a threshold, may be shown."""
        return tuple(dict.fromkeys(self._state.stages))

    @property
    def verdict_heading(self) -> str:
        return "Verdict" if self._reviews.journal else "Verdict (read-only)"

    def values(self, column: Column) -> Array:
        """Each case's value of the chosen metric, by index; NaN where there is none to show."""
        loaded, state = self._loader.loaded, self._state
        assert loaded and state.metric
        return loaded.index.values(state.stages, state.metric, column, state.class_id)

    def scene_source(self) -> SceneSource:
        """Pictures follow settings that are still being scored."""
        loader = self._loader
        assert loader.loaded
        stages: tuple[str, ...] = self._state.stages
        if self._state.page == "grid":
            shown = grid_stages(list(loader.loaded.evaluation.corpus.stages), self._state.stages)
            stages = (stages[0], *shown, stages[1])
        if loader.pending:
            return SceneSource(loader.pending, None, stages)
        return SceneSource(loader.loaded.evaluation, loader.loaded.results, stages)

    def sides(self, case_id: str) -> Pair:
        """The stages of this case, in the order in which they are shown."""
        return self._state.stages

    def stored_verdict(self, case_id: str, verdict: ReviewVerdict) -> ReviewVerdict:
        """Turns a verdict on the sides as shown into one on test against raw."""
        if self.sides(case_id) == self._state.stages:
            return verdict
        return _OPPOSITES.get(verdict, verdict)

    def review_mark(self, case_id: str) -> ReviewMark:
        for state, mark in _MARKS.items():
            if self._reviews.has(state, case_id):
                return mark
        return ReviewMark()

    def remarks(self, case_id: str) -> list[str]:
        """That the user's verdict is stale, if it is, and the verdicts of other reviewers."""
        remarks = []
        own = self._reviews.review(case_id).verdict
        if own and self._reviews.has("stale", case_id):
            remarks.append(f"Stale: “{VERDICT_NAMES[own]}” was given on other masks.")
        if case_id in self._reviews.wrong_references and own != "reference_wrong":
            remarks.append("This reference is marked as wrong.")
        if self._reviews.has(WORSE_BEFORE, case_id) and own != "worse":
            remarks.append("It was judged worse in another comparison.")
        for review in self._reviews.others(case_id):
            if review.verdict:
                who = review.reviewer
                remarks.append(f"{who.name} ({who.kind}): {VERDICT_NAMES[review.verdict].lower()}")
        return remarks


@dataclass(frozen=True)
class _BlindPresentation(Presentation):
    """Hides stage names, scores and the direction of verdicts, and shuffles the sides."""

    _seed: int

    @property
    def loaded(self) -> None:
        return None

    @property
    def hidden_notice(self) -> str:
        return "Stage names and scores are hidden, and the sides are shuffled. Judge B against A."

    @property
    def stage_labels(self) -> Pair:
        return _BLIND_NAMES

    @property
    def adjustable_stages(self) -> tuple[str, ...]:
        return ()

    @property
    def verdict_heading(self) -> str:
        return "B against A"

    def values(self, column: Column) -> Array:
        return np.full_like(super().values(column), np.nan)

    def scene_source(self) -> SceneSource:
        source = super().scene_source()
        return _BlindSceneSource(source.evaluation, source.results, source.stages, self._seed)

    def sides(self, case_id: str) -> Pair:
        return _shuffled(self._state.stages, self._seed, case_id)

    def review_mark(self, case_id: str) -> ReviewMark:
        if self._reviews.has("reviewed", case_id):
            return ReviewMark("✓", "soft", "Reviewed")
        return ReviewMark()

    def remarks(self, case_id: str) -> list[str]:
        return []


def presentation_of(loader: CorpusLoader, reviews: ReviewState, state: ViewState) -> Presentation:
    if state.audit and state.audit.blind:
        return _BlindPresentation(loader, reviews, state, state.audit.seed)
    return Presentation(loader, reviews, state)
