"""Compares a bundle's counts with those that scoring the masks again gives."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from segviewer.bundle.checks.alike import rows_in, same_counts
from segviewer.bundle.measurements import count_differences
from segviewer.bundle.schema import PER_CASE, Mismatch
from segviewer.bundle.stored import StoredBundle
from segviewer.model.config import PHOTOS
from segviewer.model.metric import Measurement
from segviewer.model.results import Results, StageScores
from segviewer.model.review import Pair

_RAW_DIFFERENCE = ("soft", "max_abs")


@dataclass
class CountCheck:
    bundle: StoredBundle
    rescored: Results
    origin: str
    """Where the masks came from, for messages."""
    from_files: bool
    """False for the masks of a bundle or a pack, which are decisions at the reference's size."""
    skipped: set[str] = field(default_factory=set)
    """The figures that these masks cannot confirm."""

    def findings(self, faulty_cases: Collection[int]) -> Iterator[Mismatch]:
        """`faulty_cases` have a missing or altered mask, which has been named already."""
        results = self.bundle.results
        rows = rows_in(self.rescored, results)
        is_wanted = rows >= 0
        is_wanted[np.fromiter(faulty_cases, np.intp)] = False

        def doubtful(recorded: StageScores, fresh: StageScores | None) -> Iterator[tuple[int, int]]:
            cases = np.flatnonzero(is_wanted & ~same_counts(recorded, fresh, rows))
            return zip(cases.tolist(), rows[cases].tolist(), strict=True)

        for stage, recorded in results.stages.items():
            fresh = self.rescored.stages.get(stage)
            for index, there in doubtful(recorded, fresh):
                faults = self._faults(_measurement(recorded, index), _measurement(fresh, there))
                yield from self._mismatches(index, f"stage {stage}", faults)
        for pair, parity in results.parities.items():
            again = self.rescored.parities.get(pair)
            fresh = again.stages[pair[1]] if again else None
            for index, there in doubtful(parity.stages[pair[1]], fresh):
                stated = _measurement(parity.stages[pair[1]], index)
                faults = self._parity_faults(pair, index, stated, _measurement(fresh, there))
                yield from self._mismatches(index, f"parity of {' and '.join(pair)}", faults)

    def _faults(self, recorded: Measurement | None, fresh: Measurement | None) -> list[str]:
        if recorded == fresh:
            return []
        if fresh is None:
            return ["it cannot be scored"]
        if recorded is None:
            return ["it has a score, which is not recorded"]
        return count_differences(recorded, fresh, self.bundle.spec)

    def _mismatches(self, index: int, subject: str, faults: list[str]) -> Iterator[Mismatch]:
        for fault in faults:
            case_id = self.bundle.results.case_ids[index]
            yield Mismatch(PER_CASE, f"case {case_id}, {subject}: by {self.origin}, {fault}")

    def _parity_faults(
        self, pair: Pair, index: int, recorded: Measurement | None, fresh: Measurement | None
    ) -> list[str]:
        faults = self._faults(recorded, fresh)
        if not faults or self.from_files:
            return faults
        if recorded is None:
            return []  # A stored mask may stand in for a file that was missing or of another size.
        stages = " and ".join(pair)
        if fresh is None or self._was_resized(pair[0], index):
            self.skipped.add(f"the parity of {stages} where it was measured at another size")
            return []
        if recorded.counts.get("soft"):
            self.skipped.add(f"the raw differences (max_abs) of {stages}")
            unknown = {name: recorded.counts[name] for name in _RAW_DIFFERENCE}
            return self._faults(recorded, replace(fresh, counts=fresh.counts | unknown))
        return faults

    def _was_resized(self, stage: str, index: int) -> bool:
        column = self.bundle.results.layers[stage]
        _, encoding = column.kinds[column.kind[index]]
        return bool(self.bundle.spec.sources[stage].options.get("resize")) and "resized" in encoding


def _measurement(scores: StageScores | None, index: int) -> Measurement | None:
    if scores is None or not scores.scored[index]:
        return None
    return scores.measurement(index)


def layer_hash(results: Results, source: str, index: int) -> str | None:
    """Of a photo's file, or of any other layer's pixels."""
    column = results.layers.get(source)
    if column is None:
        return None
    return column.source_hash(index) if source == PHOTOS else column.pixels_hash(index)
