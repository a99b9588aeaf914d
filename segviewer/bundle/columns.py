"""The cases of `per-case.json`, in columns. As objects, a vast corpus takes too much memory.

The writer fills them from results, and the verifier from the file. Nothing here computes a figure.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from segviewer.bundle.entries import ClassEntry, Counts, Rows, StageEntry

Array = NDArray[Any]
Pair = tuple[str, str]
Subject = str | Pair
"""A stage, or the two stages of a parity check."""

CASES_AT_ONCE = 500
"""How many cases are Python objects at one time. So few stay in the processor's cache."""


def in_blocks(cases: Array) -> Iterator[Array]:
    for start in range(0, len(cases), CASES_AT_ONCE):
        yield cases[start : start + CASES_AT_ONCE]


def rows_of(columns: Mapping[str, Array], cases: Array) -> list[dict[str, Any]]:
    """For each of the cases, its plain values by the names of the columns."""
    if not columns:
        return [{} for _ in cases]
    names = tuple(columns)
    values = [column[cases].tolist() for column in columns.values()]
    return [dict(zip(names, row, strict=False)) for row in zip(*values, strict=True)]


class Details(NamedTuple):
    """The parts of a result whose length differs from case to case."""

    classes: list[ClassEntry]
    confusion: tuple[tuple[int, int, int], ...]
    tables: dict[str, Rows]


@dataclass(frozen=True)
class ResultColumns:
    """The results of one stage, or of one parity check, with a row for every case."""

    scored: Array
    counts: dict[str, Array] = field(default_factory=dict)
    scores: dict[str, Array] = field(default_factory=dict)
    """NaN where there is no score."""
    details: dict[int, Details] = field(default_factory=dict)
    """By case, for the cases that have any."""

    def part(self, span: slice) -> "ResultColumns":
        cases = range(len(self.scored))[span]
        return ResultColumns(
            scored=self.scored[span],
            counts={name: column[span] for name, column in self.counts.items()},
            scores={name: column[span] for name, column in self.scores.items()},
            details={at: self.details[c] for at, c in enumerate(cases) if c in self.details},
        )

    def entries(self, cases: Array) -> list[StageEntry]:
        """The entries of some scored cases."""
        counts: list[Counts] = rows_of(self.counts, cases)
        scores = rows_of(self.scores, cases)
        for name, column in self.scores.items():
            for at in np.flatnonzero(np.isnan(column[cases])).tolist():
                scores[at][name] = None
        return [
            StageEntry(own_counts, own_scores, *self.details.get(case, ()))
            for case, own_counts, own_scores in zip(cases.tolist(), counts, scores, strict=True)
        ]


class LayerColumns(NamedTuple):
    """What one source held for each case. A hash is a row of 32 bytes, or zeros if it is absent."""

    pixels_sha256: Array
    source_sha256: Array
    kind: Array
    """An index into `kinds`, or -1 where the case has no layer."""
    kinds: list[tuple[str, str]]
    """The distinct pairs of dtype and encoding."""

    @property
    def present(self) -> Array:
        return self.kind >= 0

    def part(self, span: slice) -> "LayerColumns":
        pixels, source = self.pixels_sha256[span], self.source_sha256[span]
        return LayerColumns(pixels, source, self.kind[span], self.kinds)


class KindColumns(NamedTuple):
    """The pixels that a later stage fixed and broke, with a column for each kind of error."""

    counted: Array
    fixed: Sequence[Array]
    broken: Sequence[Array]

    def part(self, span: slice) -> "KindColumns":
        return KindColumns(
            counted=self.counted[span],
            fixed=[column[span] for column in self.fixed],
            broken=[column[span] for column in self.broken],
        )


@dataclass(frozen=True)
class CaseColumns:
    case_ids: Sequence[str]
    sizes: Array
    """The width and the height of each case."""
    tags: dict[str, list[str]]
    layers: dict[str, LayerColumns]
    stages: dict[str, ResultColumns]
    parities: dict[Pair, ResultColumns]
    error_kinds: dict[Pair, KindColumns]

    def __len__(self) -> int:
        return len(self.case_ids)

    @property
    def subjects(self) -> dict[Subject, ResultColumns]:
        return dict([*self.stages.items(), *self.parities.items()])

    def blocks(self) -> Iterator["CaseColumns"]:
        """The same columns for consecutive blocks of cases, which are numbered anew."""
        for start in range(0, len(self), CASES_AT_ONCE):
            span = slice(start, start + CASES_AT_ONCE)
            yield CaseColumns(
                case_ids=self.case_ids[span],
                sizes=self.sizes[span],
                tags={tag: texts[span] for tag, texts in self.tags.items()},
                layers={name: each.part(span) for name, each in self.layers.items()},
                stages={name: each.part(span) for name, each in self.stages.items()},
                parities={pair: each.part(span) for pair, each in self.parities.items()},
                error_kinds={pair: each.part(span) for pair, each in self.error_kinds.items()},
            )
