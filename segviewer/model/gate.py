"""Release gates and their outcomes."""

from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec

from segviewer.model.metric import SHARE

Verdict = Literal["PASS", "FAIL", "INCOMPLETE"]
BY_CLASS = "class"


class Gate(msgspec.Struct, frozen=True, omit_defaults=True):
    """A limit on one stage's score, on the gain between two, or on the parity of two."""

    metric: str
    stage: str | None = None
    compare: tuple[str, str] | None = None
    parity: tuple[str, str] | None = None
    min: float | None = None
    max: float | None = None
    min_gain: float | None = None
    by: str | None = None
    skip_undefined: bool = False
    """Lets it pass although some scored cases have no value for its metric."""
    confident: bool = False
    """Whether the whole 95% interval must clear `min_gain`."""
    max_case_drop: float | None = None
    """The most that any one case may lose."""
    max_declined: float | None = None
    """The largest share of the cases that may decline."""

    @property
    def stages(self) -> tuple[str, ...]:
        return self.compare or self.parity or (self.stage or "",)

    @property
    def tested_stage(self) -> str:
        return self.stages[-1]

    @property
    def compares_with_itself(self) -> bool:
        return len(self.stages) == 2 and self.stages[0] == self.stages[1]

    @property
    def limits_cases(self) -> bool:
        """Whether it has a limit on single cases."""
        return self.max_case_drop is not None or self.max_declined is not None

    def testing(self, stage: str) -> "Gate":
        """The same gate on another stage. A gate on parity stays as it is."""
        if self.compare:
            return msgspec.structs.replace(self, compare=(self.compare[0], stage))
        return msgspec.structs.replace(self, stage=stage) if self.stage else self

    def describe(self, unit: str = "") -> str:
        """Given its metric's unit, changes of a share are in percentage points."""
        if self.compare:
            text = f"{self.metric} gain from {' to '.join(self.compare)}{self._gain_limits(unit)}"
        else:
            limits = [("≥", self.min), ("≤", self.max)]
            bounds = " and ".join(f"{sign} {at:g}" for sign, at in limits if at is not None)
            text = f"{self.metric} of {' against '.join(reversed(self.stages))} {bounds}"
        if self.by:
            text += f", for every {self.by}"
        if self.skip_undefined:
            text += ", where defined"
        return text

    def _gain_limits(self, unit: str) -> str:
        def amount(value: float) -> str:
            return f"{value * 100:g} pp" if unit == SHARE else f"{value:g}"

        text = "" if self.min_gain is None else f" ≥ {amount(self.min_gain)}"
        if self.confident:
            text += " over its whole 95% interval"
        if self.max_case_drop is not None:
            text += f", no case losing over {amount(self.max_case_drop)}"
        if self.max_declined is not None:
            text += f", at most {self.max_declined * 100:g}% of cases declining"
        return text


def parity_pairs(
    gates: Iterable[Gate], stages: Sequence[str], *, has_reference: bool
) -> list[tuple[str, str]]:
    """The pairs whose parity results hold. With no reference, the first stage stands in for it."""
    pairs = {gate.parity for gate in gates if gate.parity and set(gate.parity) <= set(stages)}
    if not has_reference:
        pairs |= {(stages[0], stage) for stage in stages[1:]}
    return sorted(pairs)


class GateCheck(msgspec.Struct, frozen=True):
    """A gate on one slice; `slice` is None for the whole corpus.

    `cases` counts those that have a value for the metric, out of the slice's `cases_total`.
    The last three are None unless the gate has a limit on them.
    """

    slice: str | None
    value: float | None
    cases: int
    cases_total: int
    verdict: Verdict
    lowest_gain: float | None = None
    """The worse end of the gain's 95% interval."""
    largest_drop: float | None = None
    declined_share: float | None = None


class GateResult(msgspec.Struct, frozen=True):
    """A gate's verdict, and the checks that it follows from."""

    gate: Gate
    verdict: Verdict
    checks: tuple[GateCheck, ...]


class Registration(msgspec.Struct, frozen=True):
    """What `gate --register` recorded. `stages` maps each name to the identity of its masks."""

    format: int
    time: str
    task: str
    gates: tuple[Gate, ...]
    protocol: dict[str, object]
    protocol_digest: str
    stages: dict[str, str]
