"""Declares an aggregate by its parts alone, where it follows from sums over cases."""

from collections.abc import Callable, Container

from segviewer.bundle.recount.formulas import total
from segviewer.bundle.recount.rules import AggregateFormula, Cases, Parts, Records, Tally


def _scored_cases(records: Records, tally: Tally, cases: Cases, scored: Container[int]) -> int:
    return sum(case in scored for case in cases)


def summed(
    parts: Callable[[Records, Tally, Cases, Container[int]], Parts],
    *,
    higher_is_better: bool = True,
    case_metric: str | None = None,
    items: Callable[[Records, Tally, Cases, Container[int]], int] = _scored_cases,
) -> AggregateFormula:
    """`items` counts what stands behind the value."""

    def compute(
        records: Records, tally: Tally, cases: Cases, scored: Container[int]
    ) -> tuple[float | None, int]:
        found = parts(records, tally, cases, scored)
        value = found.finish([total(column.values()) for column in found.columns])
        return value, items(records, tally, cases, scored)

    return AggregateFormula(compute, higher_is_better, parts, case_metric)
