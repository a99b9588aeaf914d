"""The functions that a Python program starts from."""

import os
from collections.abc import Mapping, Sequence
from numbers import Real
from os import PathLike
from pathlib import Path

from segviewer.api.workspace import Workspace
from segviewer.bundle.verification import Verification
from segviewer.engine.runner import Runner
from segviewer.sources.named import NamedSources
from segviewer.support.errors import InputError
from segviewer.support.progress import no_progress
from segviewer.workspace import checking
from segviewer.workspace.arrays import PerCase
from segviewer.workspace.evaluation import (
    Evaluation,
    open_evaluation,
    require_verified,
)
from segviewer.workspace.memory_store import Classes, MemoryStore, array_corpus
from segviewer.workspace.settings import Settings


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
    settings = Settings(
        compare=pairs,
        tolerance=tolerance,
        metrics=tuple(metrics),
        thresholds=_checked_thresholds(thresholds or {}),
        sources=sources,
    )
    return Workspace(
        require_verified(open_evaluation(Path(corpus), settings, Runner(jobs, scheduler)))
    )


def _checked_thresholds(thresholds: Mapping[str, float]) -> dict[str, float]:
    remedy = 'Give a level from 0 to 1 for each stage, as in thresholds={"test": 0.5}.'
    if not isinstance(thresholds, Mapping):
        raise InputError(f"thresholds={thresholds!r} names no stage.", remedy)
    for stage, level in thresholds.items():
        if not isinstance(level, Real):
            raise InputError(f"The threshold of {stage} is {level!r}.", remedy)
    return {stage: float(level) for stage, level in thresholds.items()}


def from_arrays(
    reference: PerCase | None,
    stages: Mapping[str, PerCase],
    *,
    images: PerCase | None = None,
    task: str | None = None,
    classes: Classes | None = None,
    tags: Mapping[str, PerCase] | None = None,
    tolerance: float | str | None = None,
    ignore: int | None = None,
    metrics: Sequence[str] = (),
) -> Workspace:
    """Opens arrays that are held in memory. They are copied, and scoring them writes no files.

    `reference`, `images`, each stage and each tag hold one value for each case: a dictionary by
    case id, a sequence, or an N×H×W batch. Without a dictionary, the ids are "0", "1" and so on.
    An array is anything that `numpy.asarray` accepts. A wrong shape or type raises InputError,
    naming the case.

    `task` is "mask", "labels", "matte" or "instances", and by default follows from the reference.
    `classes` names the class ids, as a dictionary or a list. `ignore` is the value of reference
    pixels that count nowhere. With `reference=None`, stages can only be compared with each other.
    """
    corpus = array_corpus(
        reference=reference,
        stages=stages,
        images=images,
        task=task,
        classes=classes,
        tags=tags,
        ignore=ignore,
    )
    settings = Settings(tolerance=tolerance, metrics=tuple(metrics))
    return Workspace(Evaluation(MemoryStore(corpus), settings, Runner()))


def verify(
    bundle: str | PathLike[str], *, corpus: str | PathLike[str] | None = None
) -> Verification:
    """Checks a bundle, and with `corpus` re-scores it from the original masks."""
    original = None if corpus is None else Path(corpus)
    return checking.verify(Path(bundle), original, Runner(), no_progress)
