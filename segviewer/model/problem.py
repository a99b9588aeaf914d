"""Something wrong with one file or case, which does not stop the rest."""

from typing import Literal

import msgspec

Severity = Literal["error", "warning"]


class Problem(msgspec.Struct, frozen=True, order=True):
    """An error cost a score or a picture; a warning records a decision or a file left aside."""

    case_id: str
    source: str
    file: str
    """Relative to the corpus or the source: problems travel in bundles."""
    cause: str
    remedy: str
    severity: Severity = "error"

    def describe(self) -> str:
        return f"{self.file or self.case_id or self.source}: {self.cause} {self.remedy}"
