"""Says whether today's gates are the registered ones, and whether they came first."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from segviewer.model.gate import Gate, Registration

Precedence = Literal["preceded", "existed", "replaced", "renamed"]


class Registered(msgspec.Struct, frozen=True):
    """A registration without its clock, so that it can travel in a bundle."""

    gates: tuple[Gate, ...]
    protocol_digest: str
    stages: dict[str, str]
    registrations: int


class RegistrationStatus(msgspec.Struct, frozen=True):
    """How the current gates, protocol and tested stages relate to the registration in force."""

    registered: bool
    same_gates: bool = False
    same_protocol: bool = False
    tested_stages: dict[str, Precedence] = {}


def in_force(history: Sequence[Registration]) -> Registered | None:
    """The latest terms, as of when they were first registered: repeating them loses nothing."""
    if not history:
        return None
    first = history[-1]
    for earlier in reversed(history):
        if (set(earlier.gates), earlier.protocol_digest) != (
            set(first.gates),
            first.protocol_digest,
        ):
            break
        first = earlier
    return Registered(first.gates, first.protocol_digest, first.stages, len(history))


def registration_status(
    registered: Registered | None,
    gates: Sequence[Gate],
    protocol_digest: str,
    identities: dict[str, str],
) -> RegistrationStatus:
    if registered is None:
        return RegistrationStatus(False)

    def precedence(stage: str) -> Precedence:
        if stage in registered.stages:
            return "existed" if registered.stages[stage] == identities.get(stage) else "replaced"
        return "renamed" if identities.get(stage) in registered.stages.values() else "preceded"

    return RegistrationStatus(
        True,
        set(gates) == set(registered.gates),
        protocol_digest == registered.protocol_digest,
        {stage: precedence(stage) for stage in sorted({gate.tested_stage for gate in gates})},
    )
