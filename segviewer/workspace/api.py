"""The public Python interface. Every name here is a lasting promise, so there are few."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Literal, Self

from segviewer.analysis import changes, gates, means
from segviewer.bundle.export import check_target
from segviewer.bundle.verification import Verification
from segviewer.engine.runner import Runner
from segviewer.model.comparison import Comparison, StageMeans
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.sources.named import NamedSources
from segviewer.support.progress import no_progress
from segviewer.workspace import checking, exporting
from segviewer.workspace.evaluation import (
    Evaluation,
    open_evaluation,
    require_reference,
    require_verified,
)
from segviewer.workspace.settings import Settings

__all__ = ["Scores", "Verification", "Workspace", "open", "verify"]

ProgressCallback = Callable[[str, int, int], None]


class Scores:
    """Every score of a corpus. Made by `Workspace.score`."""

    def __init__(self, results: Results, evaluation: Evaluation) -> None:
        self._results = results
        self._gates = evaluation.corpus.config.gate

    @property
    def problems(self) -> tuple[Problem, ...]:
        """Each has `case_id`, `source`, `file`, `cause`, `remedy` and `severity`."""
        return self._results.problems

    def means(self, stage: str) -> StageMeans:
        """Index it by metric id, or `pooled_` and an id; it has `cases` and `cases_total`."""
        return means.stage_means(self._results, stage)

    def compare(self, from_stage: str, to_stage: str) -> Comparison:
        """Index it by metric id for `delta`, `improved`, `declined`, `tied` and the interval."""
        return changes.compare(self._results, (from_stage, to_stage))

    def gate(self) -> Literal["PASS", "FAIL", "INCOMPLETE"]:
        """The verdict of all the corpus's gates together."""
        return gates.overall(gates.decide(self._results, each).verdict for each in self._gates)

    def rows(self) -> Iterator[dict[str, str | float | None]]:
        """`case_id`, `stage` and each metric, for every scored case and stage."""
        results = self._results
        for index, case_id in enumerate(results.case_ids):
            for stage in (name for name, each in results.stages.items() if each.scored[index]):
                scores = {m.id: results.score(index, stage, m.id) for m in results.metrics}
                yield {"case_id": case_id, "stage": stage, **scores}


class Workspace:
    """An open corpus. Made by `segviewer.open`."""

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
        options = exporting.ExportOptions(masks, visuals, public, force)
        results = self._scored
        if results is None:
            results = self._evaluation.score(progress)
        return exporting.export(self._evaluation, results, Path(path), options, progress)

    def close(self) -> None:
        self._evaluation.close()


def open(
    corpus: str | PathLike[str],
    *,
    task: str | None = None,
    reference: str | PathLike[str] | None = None,
    images: str | PathLike[str] | None = None,
    stages: Mapping[str, str | PathLike[str]] | None = None,
    thresholds: Mapping[str, float] | None = None,
    compare: Sequence[tuple[str, str]] = (),
    tolerance: float | str | None = None,
    metrics: Sequence[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Workspace:
    """Opens a corpus folder, a `segviewer.toml`, a pack or a bundle, or raises InputError.

    `task`, `reference`, `images` and `stages` override the file and detection. Their paths are
    relative to the current folder, and `reference=""` says that there is none. `thresholds` gives
    the level, from 0 to 1, at which to cut each soft stage.
    """
    sources = NamedSources(
        task=task,
        reference=None if reference is None else os.fspath(reference),
        images=None if images is None else os.fspath(images),
        stages=None if stages is None else {n: os.fspath(path) for n, path in stages.items()},
    )
    pairs = tuple((first, second) for first, second in compare)
    settings = Settings(pairs, tolerance, tuple(metrics), dict(thresholds or {}), sources)
    return Workspace(
        require_verified(open_evaluation(Path(corpus), settings, Runner(jobs, scheduler)))
    )


def verify(
    bundle: str | PathLike[str], *, corpus: str | PathLike[str] | None = None
) -> Verification:
    """Checks a bundle, and with `corpus` re-scores it from the original masks."""
    original = None if corpus is None else Path(corpus)
    return checking.verify(Path(bundle), original, Runner(), no_progress)
