"""A case: where its layers are, what was read from them, and their pixels."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from segviewer.model.config import REFERENCE
from segviewer.model.problem import Problem
from segviewer.pixels import Photo
from segviewer.pixels.decode import Raster
from segviewer.support.errors import ReadWarning

CREDIT_TAGS = (
    "photo_author",
    "photo_title",
    "photo_source_url",
    "photo_license",
    "photo_license_url",
    "reference_attribution",
)
PHOTO_TAGS = ("image_id", *CREDIT_TAGS)
"""They identify a photo, and sort cases into no groups."""
MOST_TAG_VALUES = 200
"""A tag with more makes no slices."""


class Locator(msgspec.Struct, frozen=True):
    """A lazy reference to one photo or mask. It is sent to workers, so it must pickle.

    The bytes are `content` if given, else `fetch(self)`, else the file at `path`. They are an
    image file unless `decode` is given. `detail` is whatever those two functions need, in plain
    values; with the bytes or the file's stamp, it must determine the pixels.
    """

    label: str
    """The name shown to users and written to bundles; never an absolute path."""
    path: str = ""
    content: bytes | None = None
    detail: Any = None
    fetch: "Callable[[Locator], bytes] | None" = None
    decode: "Callable[[bytes, Locator], Raster] | None" = None
    shortcut: Any = None
    """Something that saves `decode` work, if it is at hand. It must not change the result."""


class Case(msgspec.Struct, frozen=True):
    """The unit that gets a score, with a locator for each of its layers."""

    id: str
    locators: dict[str, Locator]
    """By source name; a source with nothing for this case is absent."""


class LayerRecord(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True):
    """What reading one locator gave. A photo has no pixel hash; a failure has only `error`."""

    width: int = 0
    height: int = 0
    dtype: str = ""
    pixels_sha256: bytes = b""
    source_sha256: bytes = b""
    encoding: str = ""
    orientation: int = 1
    warnings: tuple[ReadWarning, ...] = ()
    error: tuple[str, str] | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height


@dataclass(frozen=True)
class CasePixels:
    """The read-only photo and layers of one case, all of one size. `layers` is by source name."""

    case_id: str
    width: int
    height: int
    photo: Photo | None
    layers: Mapping[str, Any]
    """Of the task's layer kind."""
    hashes: Mapping[str, str] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()
    orientation: int = 1
    """The EXIF value by which the photo was turned."""

    @property
    def reference(self) -> Any:
        return self.layers.get(REFERENCE)

    @property
    def nbytes(self) -> int:
        return sum(getattr(each, "nbytes", 0) for each in (self.photo, *self.layers.values()))
