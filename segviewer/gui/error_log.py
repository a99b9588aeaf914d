"""What happens on an error that nobody expected: it is logged, shown, and the window stays."""

import functools
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

from segviewer.support.errors import InputError
from segviewer.workspace.places import user_home


def log_path() -> Path:
    return user_home() / "segviewer.log"


def as_input_error(error: BaseException) -> InputError:
    """The error as a cause and a remedy; an unexpected one is written to the log first."""
    if isinstance(error, InputError):
        return error
    record = logging.LogRecord(
        "segviewer",
        logging.ERROR,
        "",
        0,
        "Unexpected error",
        (),
        (type(error), error, error.__traceback__),
    )
    with suppress(OSError):
        log_path().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), maxBytes=1 << 20, backupCount=1, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        handler.handle(record)
        handler.close()
    return InputError(
        f"Something unexpected went wrong ({type(error).__name__}: {error}).",
        f"Saved reviews are safe. The details are in {log_path()}.",
    )


def guarded(handler: Callable[..., Any]) -> Callable[..., Any]:
    """An exception that escapes while Qt is painting crashes it, so it is reported from inside."""

    @functools.wraps(handler)
    def safely(*arguments: Any) -> Any:
        try:
            return handler(*arguments)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            return None

    return safely
