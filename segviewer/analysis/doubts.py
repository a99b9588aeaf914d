"""Finds the problems that keep gates from passing even though every listed case has a score."""

from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np

from segviewer.model.config import PHOTOS
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.pixels import Array

DoubtKind = Literal["suspect", "lost_records"]


class Doubt(msgspec.Struct, frozen=True):
    """A source that may be misread, or whose errors may have removed cases."""

    source: str
    kind: DoubtKind
    problems: int
    example: Problem


def doubts(results: Results) -> list[Doubt]:
    """One entry for each source and kind of doubt, in order of source."""
    found: dict[tuple[str, DoubtKind], list[Problem]] = {}
    for problem in results.problems:
        if kind := _kind(results, problem):
            found.setdefault((problem.source, kind), []).append(problem)
    return [
        Doubt(source, kind, problems=len(problems), example=problems[0])
        for (source, kind), problems in sorted(found.items())
    ]


def _kind(results: Results, problem: Problem) -> DoubtKind | None:
    if problem.source == PHOTOS:
        return None
    if problem.severity == "error" and problem.case_id not in results.index_of:
        return "lost_records"
    return "suspect" if problem.suspect else None


def doubts_about(results: Results, sources: Sequence[str]) -> list[Doubt]:
    """The doubts that bear on figures made from these sources."""
    # Under `only_predicted` the stages together decide which cases exist.
    any_loss_matters = results.protocol.only_predicted
    return [
        doubt
        for doubt in doubts(results)
        if doubt.source in sources or (any_loss_matters and doubt.kind == "lost_records")
    ]


def cases_with_errors(results: Results, sources: Sequence[str]) -> Array:
    """Marks the cases in which one of the sources has an error, whether scored or not."""
    marked = np.zeros(len(results), np.bool_)
    for problem in results.problems:
        is_error = problem.severity == "error" and problem.source in sources
        if is_error and problem.case_id in results.index_of:
            marked[results.index_of[problem.case_id]] = True
    return marked
