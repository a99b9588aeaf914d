"""Something wrong with one file or case, which does not stop the rest."""

from typing import Literal

import msgspec

Severity = Literal["error", "warning"]


class Problem(msgspec.Struct, frozen=True, order=True):
    """An error cost a score or a picture; a warning records a decision or a file left aside.

    An error keeps the gates on its source from passing. If it names no case, it may have removed
    one, so it affects every slice. A warning affects gates only if it is `suspect`.
    """

    case_id: str
    source: str
    file: str
    """Relative to the corpus or the source: problems travel in bundles."""
    cause: str
    remedy: str
    severity: Severity = "error"
    suspect: bool = False
    """Whether the source may be misread. Its gates are then INCOMPLETE, and summaries say so."""

    def describe(self) -> str:
        return f"{self.file or self.case_id or self.source}: {self.cause} {self.remedy}"


def suspect_reading(
    source: str, cause: str, remedy: str, *, file: str = "", case_id: str = ""
) -> Problem:
    """A warning that a source may be misread. The remedy should name a setting that settles it."""
    return Problem(case_id, source, file, cause, remedy, "warning", suspect=True)
