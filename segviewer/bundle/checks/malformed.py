"""Anyone may have edited a bundle, so content that cannot be used is a finding, not a crash."""

from collections.abc import Iterator
from contextlib import contextmanager

import jinja2
import msgspec

from segviewer.bundle.schema import Mismatch
from segviewer.support.errors import InputError

_MALFORMED = (
    LookupError,
    ValueError,
    TypeError,
    ArithmeticError,
    AttributeError,
    RecursionError,
    MemoryError,
    InputError,
    msgspec.MsgspecError,
    jinja2.TemplateError,
)


@contextmanager
def as_mismatch(file: str, *, input_errors: bool = True) -> Iterator[None]:
    """Turns the errors that malformed content raises into a `Mismatch` of that file.

    Without `input_errors`, an InputError passes through: a worker that died is not the bundle's
    fault.
    """
    try:
        yield
    except _MALFORMED as error:
        if isinstance(error, InputError) and not input_errors:
            raise
        raise Mismatch(file, f"it cannot be used ({type(error).__name__}: {error})") from error
