"""The errors that users are meant to see."""

from typing import NamedTuple


class ReadWarning(NamedTuple):
    """Something that was guessed or left out while one layer was read."""

    cause: str
    remedy: str
    suspect: bool = True
    """Keeps the source's gates from passing. Clear it only if the pixels are certainly right."""


class InputError(Exception):
    """Unusable input: `cause` says what is wrong and where, `remedy` what to do about it."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}\n{self.remedy}"


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""


def os_reason(error: OSError) -> str:
    """The system's words for a failure, without the absolute path that `str` would add."""
    return (error.strerror or type(error).__name__).lower()
