"""What the formats that store shapes share: how shapes become one picture."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np

from segviewer.model.case import Locator
from segviewer.model.files import fetch
from segviewer.pixels import Array
from segviewer.pixels.decode import Raster
from segviewer.pixels.limits import check_size
from segviewer.pixels.photos import read_photo_header
from segviewer.sources.class_files import IGNORE_LABEL
from segviewer.sources.folder import is_mask_name, printable
from segviewer.sources.formats.arrays import ARRAY_EXTENSIONS, decode_array
from segviewer.sources.object_list import ObjectList
from segviewer.support.errors import InputError, ReadWarning

MAX_COORDINATE = 1_000_000
MAX_OUTLINE_PX = 5_000_000
"""Of one shape, with all its rings."""
MAX_PICTURE_OUTLINE_PX = 20_000_000
"""Of all the shapes on a picture, unless it has more pixels than that."""
NO_LABEL = "(no label)"
_MOST_WARNINGS = 20
_FIX_SHAPE = "Correct or delete it in the tool that made it."

Side = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Size = tuple[int, int]
Frame = Size | tuple[str, bool] | None
"""A picture's size; or a file of that size, and whether its EXIF turn applies."""


class Legend(msgspec.Struct, frozen=True):
    """The value that each class is painted with. A class that it lacks is not drawn."""

    values: dict[str, int]
    background: int = 0
    is_label_map: bool = False

    def only(self, names: Iterable[str]) -> "Legend":
        """A case then depends on its own classes alone, and is not redone when others change."""
        values = {name: self.values[name] for name in sorted(set(names)) if name in self.values}
        return msgspec.structs.replace(self, values=values)


class ObjectLegend(Legend, frozen=True):
    """The class id of each name, for a task that keeps a picture's shapes apart as objects."""

    has_classes: bool = True


@dataclass(frozen=True)
class Patch:
    """A shape's pixels inside a box, which may reach beyond the picture."""

    left: int
    top: int
    pixels: Array
    outline_px: float = 0
    """The length of the outline that was traced, on which the time to draw it depends."""


class BadShape(Exception):
    """Completes "Shape 3 was skipped: ..."."""


class Canvas:
    """Higher layers cover lower ones; within a layer, smaller shapes cover larger ones."""

    def __init__(self, width: int, height: int, legend: Legend) -> None:
        check_size(width, height)
        self.width, self.height = width, height
        self._legend = legend
        self._shapes: list[tuple[float, int, int, str, tuple[slice, slice], Array]] = []
        self._warnings: list[ReadWarning] = []
        self._outline_px = 0.0
        self._objects: ObjectList | None = None
        if isinstance(legend, ObjectLegend):
            self._objects = ObjectList(width, height, has_classes=legend.has_classes)

    def warn(self, cause: str, remedy: str = _FIX_SHAPE, *, suspect: bool = True) -> None:
        self._warnings.append(ReadWarning(cause, remedy, suspect))

    def is_sure_enough(self, what: str, score: object, min_score: float | None) -> bool:
        """Whether a shape passes `min_score`. One that has no score passes, with a warning."""
        if min_score is None:
            return True
        if isinstance(score, int | float):
            # AP needs every object, so there the layer itself applies `min_score`.
            return score >= min_score or self._objects is not None
        remedy = "Save the confidences too, or remove `min_score` from its source."
        self.warn(f"{what} has no confidence, so `min_score` cannot judge it.", remedy)
        return True

    def add(
        self,
        what: str,
        name: str,
        layer: float,
        draw: Callable[..., Patch],
        *of: Any,
        score: object = None,
        group: object = None,
    ) -> None:
        """Adds one shape of the class `name`, as `draw(*of)` gives it. Warnings call it `what`.

        As objects, shapes keep their `score`, and those of one class and `group` are united.
        """
        if name not in self._legend.values:
            return
        try:
            patch = draw(*of)
        except BadShape as error:
            self.warn(f"{what} was skipped: {error}.")
            return
        self._count_outline(patch.outline_px)
        left, top = max(patch.left, 0), max(patch.top, 0)
        pixels = patch.pixels[top - patch.top :, left - patch.left :]
        pixels = pixels[: max(self.height - top, 0), : max(self.width - left, 0)]
        if not (area := int(np.count_nonzero(pixels))):
            self.warn(f"{what} covers no pixel of the picture.")
            return
        if self._objects is not None:
            class_id = None if name == IGNORE_LABEL else self._legend.values[name]
            self._objects.add(pixels, left, top, class_id=class_id, score=score, group=group)
            return
        box = slice(top, top + pixels.shape[0]), slice(left, left + pixels.shape[1])
        self._shapes.append(
            (layer, -area, self._legend.values[name], what, box, np.packbits(pixels))
        )

    def _count_outline(self, length: float) -> None:
        self._outline_px += length
        limit = max(MAX_PICTURE_OUTLINE_PX, self.width * self.height)
        if self._outline_px > limit:
            raise InputError(
                f"The outlines of its shapes add up to more than the limit of {limit:,} pixels.",
                "Correct the shapes that reach far outside the picture, or save it as a mask.",
            )

    def finish(self, encoding: str) -> Raster:
        """Paints the shapes. `encoding` tells users how the picture was stored."""
        if self._objects is not None:
            return Raster.of_objects(self._objects.finish(), encoding, capped(self._warnings))
        legend = self._legend
        dtype = np.min_scalar_type(max([legend.background, *legend.values.values()]))
        values = np.full((self.height, self.width), legend.background, dtype)
        self._shapes.sort(key=lambda shape: shape[:2])
        for _, _, value, _, box, bits in self._shapes:
            values[box][_unpacked(bits, values[box])] = value
        for _, _, value, what, box, bits in self._shapes:
            matters = legend.is_label_map or value == 1
            if matters and not (values[box][_unpacked(bits, values[box])] == value).any():
                self.warn(
                    f"{what} is wholly hidden by other shapes.", "Check their order.", suspect=False
                )
        return Raster(values, encoding, warnings=capped(self._warnings))


def capped(warnings: list[ReadWarning]) -> tuple[ReadWarning, ...]:
    """The first warnings about one picture's shapes, and one that counts the rest."""
    kept = warnings[:_MOST_WARNINGS]
    if more := warnings[_MOST_WARNINGS:]:
        cause = f"{len(more)} more shapes have such faults."
        kept.append(ReadWarning(cause, _FIX_SHAPE, any(warning.suspect for warning in more)))
    return tuple(kept)


def _unpacked(bits: Array, like: Array) -> Array:
    return np.unpackbits(bits, count=like.size).reshape(like.shape).view(np.bool_)


def vertices(numbers: Any, at_least: int) -> Array:
    """N×2 coordinates that are safe to hand to a rasteriser, which allocates by their spread."""
    try:
        points = np.array(numbers, np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        raise BadShape("its coordinates are not numbers") from error
    if points.size % 2 or points.ndim not in (1, 2) or points.shape[1:] not in ((), (2,)):
        raise BadShape("its coordinates do not come in pairs")
    points = points.reshape(-1, 2)
    if len(points) < at_least:
        raise BadShape(f"it needs {at_least} points and has {len(points)}")
    reach = np.abs(points).max()
    if not reach <= MAX_COORDINATE:
        raise BadShape(f"a coordinate is not a number within ±{MAX_COORDINATE:,}")
    could_be_long = 4 * reach * len(points) > MAX_OUTLINE_PX
    if could_be_long and np.abs(np.diff(points, axis=0)).sum() > MAX_OUTLINE_PX:
        raise BadShape(f"its outline is over the limit of {MAX_OUTLINE_PX:,} pixels")
    return points


def outline_length(points: Array) -> float:
    """The length of a closed ring, in steps across and down."""
    return float(np.abs(np.diff(points, axis=0, append=points[:1])).sum())


def bounds(points: Array, width: int, height: int, margin: int = 1) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of the part of the picture that the points can touch."""
    left, top = np.clip(np.floor(points.min(axis=0)) - margin, 0, (width, height)).tolist()
    right, bottom = np.clip(np.ceil(points.max(axis=0)) + margin + 1, 0, (width, height)).tolist()
    return int(left), int(top), int(right), int(bottom)


def rotated(points: Array, centre: Array, degrees: float) -> Array:
    """Clockwise as seen on the screen."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return (points - centre) @ np.array([[cos, sin], [-sin, cos]]) + centre if degrees else points


def frame_size(frame: Frame) -> Size:
    if frame is None:
        raise InputError(
            "It does not state the picture's size, and the case has no photo to take it from.",
            "Add the photo, or set `images` in segviewer.toml.",
        )
    if isinstance(frame[0], int):
        return frame[0], frame[1]
    path, turns = frame
    try:
        data = fetch(Locator("", path))
        if path[-3:].lower() in ARRAY_EXTENSIONS:
            height, width = decode_array(data, Locator("")).values.shape[-2:]
            return width, height
        header = read_photo_header(data)
    except InputError as error:
        cause = f"The file that gives its size is unusable. {error.cause}"
        raise InputError(cause, error.remedy) from error
    size = header.width, header.height
    return size[::-1] if turns and header.orientation >= 5 else size


def picture_key(file_name: str) -> str:
    """The case id of a picture that an annotation file names, perhaps by a full path."""
    name = printable(file_name).replace("\\", "/")
    if name.startswith(("/", "~")) or ":" in name.partition("/")[0]:
        name = name.rpartition("/")[2]
    name = "/".join(part for part in name.split("/") if part not in ("", ".", ".."))
    return name.rpartition(".")[0] if "." in name and is_mask_name(name) else name
