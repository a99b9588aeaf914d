"""One case of `per-case.json`."""

import msgspec

Counts = dict[str, int | float]
Rows = tuple[tuple[int | float, ...], ...]


class LayerEntry(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    source_sha256: str | None = None
    pixels_sha256: str | None = None
    dtype: str = ""
    encoding: str = ""


class ClassEntry(msgspec.Struct, forbid_unknown_fields=True):
    class_id: int
    counts: Counts
    scores: dict[str, float | None]


class StageEntry(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    counts: Counts
    scores: dict[str, float | None]
    classes: list[ClassEntry] = []
    confusion: tuple[tuple[int, int, int], ...] = ()
    tables: dict[str, Rows] = {}
    """The rows of the counters' other tables, by name. Empty tables are left out."""


class ParityEntry(msgspec.Struct, forbid_unknown_fields=True):
    stages: tuple[str, str]
    result: StageEntry


class KindsEntry(msgspec.Struct, forbid_unknown_fields=True):
    """The pixels that a later stage fixed and broke, for each kind of error in its usual order."""

    stages: tuple[str, str]
    fixed: list[int]
    broken: list[int]


class CaseEntry(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    case_id: str
    width: int
    height: int
    tags: dict[str, str]
    layers: dict[str, LayerEntry]
    stages: dict[str, StageEntry]
    parity: list[ParityEntry] = []
    error_kinds: list[KindsEntry] = []
