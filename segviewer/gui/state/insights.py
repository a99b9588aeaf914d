"""What is worked out in the background about the pair shown: its answer, and its disagreement."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from segviewer.analysis.answer import Answer
from segviewer.analysis.statement import statement
from segviewer.gui.state.background import Background, BackgroundJob
from segviewer.model.config import REFERENCE
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.pixels import Array
from segviewer.review.ledger import Ledger
from segviewer.workspace.disagreement import disagreement
from segviewer.workspace.evaluation import Evaluation


class Insights(QObject):
    """Each value is None until it is computed, and again as soon as its inputs change."""

    answer_changed = Signal()
    disagreement_changed = Signal()

    def __init__(self, parent: QObject, background: Background) -> None:
        super().__init__(parent)
        self.answer: Answer | None = None
        self.disagreement: Array | None = None
        self._background = background
        self._evaluation: Evaluation | None = None
        self._results: Results | None = None
        self._pair: Pair = ("", "")
        self._reviews_used: object = None
        self._jobs: dict[str, BackgroundJob] = {}

    def set_comparison(
        self, evaluation: Evaluation | None, results: Results | None, pair: Pair
    ) -> None:
        is_same = results is self._results
        # With a reference, disagreement is among all stages, whichever two are shown.
        if not is_same or (pair != self._pair and results and REFERENCE not in results.layers):
            self.disagreement = None
            self._cancel("disagreement")
        if not is_same or pair != self._pair:
            self.answer, self._reviews_used = None, None
            self._cancel("answer")
        self._evaluation, self._results, self._pair = evaluation, results, pair

    def _cancel(self, name: str) -> None:
        if job := self._jobs.pop(name, None):
            job.cancel()

    def update_answer(self, ledger: Ledger, wrong_references: frozenset[str]) -> None:
        """With a reference, only the marks on wrong references can change the answer."""
        results, pair = self._results, self._pair
        if results is None or not pair[0]:
            return
        has_reference = REFERENCE in results.layers
        reviews_used = wrong_references if has_reference else ledger
        if reviews_used == self._reviews_used or (not has_reference and pair[0] == pair[1]):
            return
        self._reviews_used = reviews_used
        self._jobs["answer"] = self._background.run(
            "answer",
            lambda _: statement(results, pair, ledger.reviews()),
            self._set_answer,
            replaces=self._jobs.get("answer"),
        )

    def _set_answer(self, answer: Answer) -> None:
        self.answer = answer
        self.answer_changed.emit()

    def need_disagreement(self, then: Callable[[Array], object] | None = None) -> None:
        """Computes it unless that is done or under way, and then calls `then`."""
        evaluation, results = self._evaluation, self._results
        job = self._jobs.get("disagreement")
        if self.disagreement is not None and then:
            then(self.disagreement)
        if self.disagreement is not None or (job and job.running and not then):
            return
        if evaluation is None or results is None:
            return
        stages = None if REFERENCE in results.layers else self._pair

        def done(values: Array) -> None:
            self.disagreement = values
            self.disagreement_changed.emit()
            if then:
                then(values)

        work = partial(disagreement, evaluation, results, stages)
        self._jobs["disagreement"] = self._background.run(
            "sweeps", work, done, title="Comparing the stages", replaces=job
        )
