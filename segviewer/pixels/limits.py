"""The limits on pictures, and the errors that every decoder gives.

Errors do not name the file: callers know it by a better name than its absolute path.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from segviewer.support.errors import InputError

MAX_PIXELS = 200_000_000
MAX_ARRAY_BYTES = 2 << 30


def check_size(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise InputError(f"Its size is {width}×{height}.", "Give it a real width and height.")
    if width * height > MAX_PIXELS:
        raise InputError(
            f"It is {width}×{height}, over the limit of {MAX_PIXELS // 10**6} megapixels.",
            "Cut it into tiles.",
        )


def check_bytes(size: int, what: str) -> None:
    """Refuses an array or a file of `size` bytes. `what` is the subject of the error."""
    if size > MAX_ARRAY_BYTES:
        raise InputError(
            f"{what} is over the limit of {MAX_ARRAY_BYTES >> 30} GiB an array.",
            "Save the decided mask instead of the scores, or cut it into tiles.",
        )


def volume_error(pages: int) -> InputError:
    return InputError(
        f"It holds {pages} pages; volumes are not supported.",
        "Save each page as an image of its own.",
    )


@contextmanager
def damage_as_input_error() -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Decoders raise many kinds of exception on damaged files.
        raise InputError(
            f"The image is damaged or cut short ({error}).",
            "Replace it with a good copy, or save it again as PNG.",
        ) from error
