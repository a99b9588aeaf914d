"""What verifying a bundle found."""

from typing import Literal

import msgspec

Status = Literal["passed", "partial", "failed", "not reached"]


class Level(msgspec.Struct, frozen=True):
    status: Status
    detail: str


class Verification(msgspec.Struct, frozen=True):
    """`ok` means that nothing checked was wrong. The other fields say how much that was."""

    ok: bool
    digest: str | None
    """The SHA-256 of `checksums.json`, to be passed on apart from the bundle."""
    levels: dict[str, Level]
    failures: tuple[str, ...]
    notes: tuple[str, ...]
    unchecked_files: tuple[str, ...] = ()
    """The summaries of an earlier release whose text could not be written again."""
    corpus_differences: tuple[str, ...] = ()
    """The settings that differ from those of the corpus given. `notes` says how."""
    recorded_only: tuple[str, ...] = ()
    """What this bundle states that was neither recomputed nor compared with a corpus."""

    def describe(self) -> str:
        """The verdict in one line, with every limit on it."""
        if not self.ok:
            return "NOT VERIFIED"
        passed = [name for name, level in self.levels.items() if level.status == "passed"]
        parts = [f"Verified: {', '.join(passed)}"]
        for name, level in self.levels.items():
            if name not in passed:
                parts.append(f"{name} {level.status}")
        if self.unchecked_files:
            parts.append(f"not rechecked: {', '.join(self.unchecked_files)}")
        if self.corpus_differences:
            parts.append(f"differs from the corpus in: {', '.join(self.corpus_differences)}")
        return "; ".join(parts)
