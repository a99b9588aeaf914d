"""Reads a bundle's cases and checks each by itself. Workers share the blocks of a long file."""

import math
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from segviewer.bundle.checks.malformed import as_mismatch
from segviewer.bundle.columns import CASES_AT_ONCE, Array, CaseColumns, Subject
from segviewer.bundle.container import Reader
from segviewer.bundle.documents import Json
from segviewer.bundle.formats import FORMATS
from segviewer.bundle.per_case.joining import CaseJoiner, ColumnGroup
from segviewer.bundle.per_case.parsing import parse_cases
from segviewer.bundle.per_case.reading import Notes, PerCaseReader
from segviewer.bundle.recount.case_faults import case_faults
from segviewer.bundle.recount.cases import Scores, records_of, recounted_scores
from segviewer.bundle.schema import PER_CASE, Mismatch, Specification
from segviewer.engine.runner import Runner
from segviewer.support.progress import Progress


class CheckedCases(NamedTuple):
    cases: CaseColumns
    scores: Scores
    """As the verifier's formulas give them."""
    notes: Notes


@dataclass(frozen=True)
class _BlockCheck:
    """It is sent to workers."""

    spec: Specification
    stated_spec: Json

    def __call__(self, text: bytes) -> tuple[CaseColumns, Scores, list[str]]:
        rules = FORMATS[self.spec.format_version].rules
        with as_mismatch(PER_CASE):
            cases = parse_cases(text, self.spec)
            scores = recounted_scores(rules, self.stated_spec, cases)
            faults = case_faults(records_of(rules, self.stated_spec, cases, scores))
            return cases, scores, list(faults)


def check_cases(
    reader: Reader, spec: Specification, stated_spec: Json, runner: Runner, progress: Progress
) -> Generator[Mismatch, None, CheckedCases]:
    file, joiner = PerCaseReader(reader), CaseJoiner(spec.cases)
    recounted: dict[Subject, ColumnGroup] = {}

    def report() -> None:
        progress("Checking arithmetic", len(joiner.case_ids), spec.cases)

    report()
    with closing(file.blocks()) as blocks, as_mismatch(PER_CASE, input_errors=False):
        outcomes = runner.local().map(
            _BlockCheck(spec, stated_spec),
            blocks,
            expected=math.ceil(spec.cases / CASES_AT_ONCE),
            heartbeat=report,
            may_share=True,
        )
        with closing(outcomes):
            for block, scores, faults in outcomes:
                yield from (Mismatch(PER_CASE, fault) for fault in faults)
                first = len(joiner.case_ids)
                joiner.add(block)
                for subject, columns in scores.items():
                    recounted.setdefault(subject, ColumnGroup(spec.cases)).put(first, columns)
                report()
    cases = joiner.finish()
    return CheckedCases(cases, _joined_scores(cases, recounted), file.notes)


def _joined_scores(cases: CaseColumns, recounted: dict[Subject, ColumnGroup]) -> Scores:
    scores: dict[Subject, dict[str, Array]] = {}
    for subject, results in cases.subjects.items():
        own = scores[subject] = recounted.pop(subject).finish(len(cases))
        for metric, column in own.items():
            column[~results.scored] = np.nan
            # Most columns are the stated ones to the last digit, and need not be kept twice.
            if np.array_equal(column, results.scores.get(metric, ()), equal_nan=True):
                own[metric] = results.scores[metric]
    return scores
