"""An open corpus, as Python programs see it."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Literal, Self

from segviewer.analysis import means
from segviewer.api.scores import Scores
from segviewer.bundle.export import check_target
from segviewer.bundle.verification import Verification
from segviewer.model.comparison import StageMeans
from segviewer.model.results import Results
from segviewer.support.progress import no_progress
from segviewer.workspace import exports
from segviewer.workspace.evaluation import (
    Evaluation,
    require_reference,
)

ProgressCallback = Callable[[str, int, int], None]


class Workspace:
    """An open corpus. Made by `segviewer.open` or `segviewer.from_arrays`."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation
        self._scored: Results | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    @property
    def stages(self) -> tuple[str, ...]:
        return tuple(self._evaluation.corpus.stages)

    @property
    def case_ids(self) -> tuple[str, ...]:
        return tuple(self._evaluation.corpus.case_ids)

    def score(self, *, progress: ProgressCallback | None = None) -> Scores:
        """`progress` gets (activity, done, total); whatever it raises stops the work."""
        evaluation = require_reference(self._evaluation)
        self._scored = evaluation.score(progress or no_progress)
        return Scores(self._scored, evaluation)

    def parity(
        self, first: str, second: str, *, progress: ProgressCallback | None = None
    ) -> StageMeans:
        """How far two stages' decisions agree. It needs no reference."""
        results = self._evaluation.parity((first, second)).score(progress or no_progress)
        return means.stage_means(results, second)

    def export(
        self,
        path: str | PathLike[str],
        *,
        masks: bool = False,
        visuals: Literal["none", "picks", "failures", "all"] = "none",
        public: bool = False,
        force: bool = False,
        progress: ProgressCallback | None = None,
    ) -> Verification:
        """Writes a verified bundle: a zip if `path` ends in .zip, else a folder.

        It holds the scores that `score` last returned, even if files have changed since.
        """
        progress = progress or no_progress
        check_target(Path(path), force)
        options = exports.ExportOptions(masks, visuals, public, force)
        results = self._scored
        if results is None:
            results = self._evaluation.score(progress)
        return exports.export(self._evaluation, results, Path(path), options, progress)

    def show(self) -> None:
        """Opens the window on this corpus.

        It returns when the window is closed; under IPython's `%gui qt`, or in a running Qt
        program, it returns at once.
        """
        from segviewer.gui.display import why_no_window

        if obstacle := why_no_window():
            raise obstacle
        # Only here, so that nothing else needs Qt or a display.
        from segviewer.gui.embedding import show_window

        show_window(self._evaluation)

    def close(self) -> None:
        self._evaluation.close()
