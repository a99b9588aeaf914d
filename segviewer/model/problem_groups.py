"""Groups problems by cause, so that thousands of them can be read in a few lines."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from segviewer.model.problem import Problem

# What differs between two messages of one cause: asides, quotations, lists and numbers.
_PARTICULARS = re.compile(r"""\([^)]*\)|`[^`]*`|"[^"]*"|(?<!\w)'[^']*'|: .*?(?:\. |$)|\w*\d\w*""")
_LEADING_WORDS = 3
_OTHERS_NAMED = 3


@dataclass(frozen=True)
class ProblemGroup:
    """The problems of one source that have the same cause, in their given order."""

    problems: tuple[Problem, ...]

    @property
    def example(self) -> Problem:
        return self.problems[0]

    def describe(self) -> str:
        """The example in full, then the count and the next few files."""
        if len(self.problems) == 1:
            return self.example.describe()
        others = self.problems[1:]
        named = ", ".join(other.file or other.case_id for other in others[:_OTHERS_NAMED])
        if len(others) > _OTHERS_NAMED:
            named += f" and {len(others) - _OTHERS_NAMED:,} more"
        return f"{self.example.describe()} ({len(self.problems):,} like this: also {named}.)"


def group_problems(problems: Iterable[Problem]) -> list[ProblemGroup]:
    """Errors come first, then suspect readings, then warnings; within each, the largest group."""
    members: dict[tuple[object, ...], list[Problem]] = {}
    for problem in problems:
        wording = _outline(problem.cause), _outline(problem.remedy)
        key = problem.severity, problem.suspect, problem.source, wording
        members.setdefault(key, []).append(problem)
    groups = [ProblemGroup(tuple(found)) for found in members.values()]
    return sorted(groups, key=_importance)


def _importance(group: ProblemGroup) -> tuple[bool, bool, int]:
    return group.example.severity != "error", not group.example.suspect, -len(group.problems)


@lru_cache(maxsize=1024)
def _outline(message: str) -> tuple[str, ...]:
    """The words that messages of one cause share.

    Bundles store only a problem's text, so the cause must be told from that. Only the two ends
    are kept, since the middle may hold a bare name, such as that of a class or a picture.
    """
    words = re.findall(r"\w+", _PARTICULARS.sub(" ", message))
    return (*words[:_LEADING_WORDS], *words[-1:])
