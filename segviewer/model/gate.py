"""Release gates and their outcomes."""

from typing import Literal

import msgspec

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

    @property
    def stages(self) -> tuple[str, ...]:
        return self.compare or self.parity or (self.stage or "",)

    @property
    def tested_stage(self) -> str:
        return self.stages[-1]

    @property
    def compares_with_itself(self) -> bool:
        return len(self.stages) == 2 and self.stages[0] == self.stages[1]

    def describe(self) -> str:
        if self.compare:
            text = f"{self.metric} gain from {' to '.join(self.compare)} ≥ {self.min_gain:g}"
        else:
            limits = [("≥", self.min), ("≤", self.max)]
            bounds = " and ".join(f"{sign} {at:g}" for sign, at in limits if at is not None)
            text = f"{self.metric} of {' against '.join(reversed(self.stages))} {bounds}"
        if self.by:
            text += f", for every {self.by}"
        if self.skip_undefined:
            text += ", where defined"
        return text


class GateCheck(msgspec.Struct, frozen=True):
    """A gate on one slice; `slice` is None for the whole corpus.

    `cases` counts those that have a value for the metric, out of the slice's `cases_total`.
    """

    slice: str | None
    value: float | None
    cases: int
    cases_total: int
    verdict: Verdict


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
