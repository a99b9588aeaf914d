"""The files of one illustrated case: made from pixels, and read back into them."""

import io
from collections.abc import Mapping

import numpy as np
from PIL import Image

from segviewer.bundle.schema import Mismatch
from segviewer.model.config import REFERENCE, TRIMAPS
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.pixels import Array
from segviewer.pixels.codec import layer_from_png, layer_to_png
from segviewer.pixels.geometry import outline
from segviewer.render.colors import IGNORED, ROLE_COLORS, class_color, rgb
from segviewer.render.look import ROLES
from segviewer.render.svg import mask_to_svg, svg_to_mask
from segviewer.tasks.base import Appearance, Task
from segviewer.tasks.mask_reading import IGNORED as IGNORED_VALUE

PHOTO_VIEW = "photo-view.png"
_IGNORE_SVG = "reference-ignore.svg"
_BAND = "band"
_EXTENSIONS = {"JPEG": "jpg", "MPO": "jpg", "TIFF": "tif"}
_IN_BROWSERS = ("JPEG", "MPO", "PNG", "WEBP", "GIF", "BMP")


def role_sources(pair: Pair, results: Results, index: int) -> dict[str, str]:
    roles: dict[str, str] = dict(zip(ROLES, (*pair, REFERENCE), strict=True))
    if TRIMAPS in results.layers and results.layers[TRIMAPS].present[index]:
        roles[_BAND] = TRIMAPS
    return roles


def photo_name(photo: bytes) -> tuple[str, bool]:
    """Its file name, by content; and whether browsers show it as the masks expect."""
    with Image.open(io.BytesIO(photo)) as image:
        kind = str(image.format)
        plain = kind in _IN_BROWSERS and not image.mode.startswith(("I", "F"))
        upright = image.getexif().get(0x0112, 1) == 1
    return f"photo.{_EXTENSIONS.get(kind, kind.lower())}", plain and upright


def exact_names(task: Task, role: str) -> list[str]:
    """The files that hold a role's layer; all but the first may be absent."""
    if task.appearance is not Appearance.REGION or role == _BAND:
        return [f"{role}.png"]
    return [f"{role}-mask.svg", *([_IGNORE_SVG] if role == "reference" else [])]


def layer_files(task: Task, role: str, layer: Array) -> dict[str, bytes]:
    """The layer itself, exactly; for a mask, its outline too."""
    name = exact_names(task, role)[0]
    if name.endswith(".png"):
        return {name: layer_to_png(layer)}
    region = layer == 1
    files = {
        name: mask_to_svg(region, ROLE_COLORS[role]),
        f"{role}-outline.svg": mask_to_svg(outline(region), ROLE_COLORS[role]),
    }
    if (ignored := task.ignored(layer)) is not None:
        files[_IGNORE_SVG] = mask_to_svg(ignored, IGNORED)
    return files


def layer_from_files(
    name: str, files: Mapping[str, bytes], dtype: str, width: int, height: int
) -> Array:
    """The inverse of `layer_files`, given the first of `exact_names`."""
    role = name.partition("-")[0]
    try:
        if name.endswith(".png"):
            return layer_from_png(files[name], dtype, width, height)
        layer = svg_to_mask(files[name], width, height, ROLE_COLORS[role]).view(np.uint8)
        if role == "reference" and _IGNORE_SVG in files:
            name = _IGNORE_SVG
            layer[svg_to_mask(files[name], width, height, IGNORED)] = IGNORED_VALUE
    except KeyError as error:
        raise Mismatch(name, "it is missing") from error
    except ValueError as error:
        raise Mismatch(name, str(error)) from error
    return layer


def overlay(task: Task, role: str, layer: Array, results: Results) -> Array | None:
    """RGBA for the report, where the exact file is not itself a picture to lay on a photo."""
    if task.appearance is Appearance.REGION or role == _BAND:
        return None
    if task.appearance is Appearance.ALPHA:
        color = np.full((*layer.shape, 3), rgb(ROLE_COLORS[role]), np.uint8)
        return np.dstack([color, task.opacity(layer)])
    ids, positions = np.unique(layer, return_inverse=True)
    rows = [
        (*rgb(class_color(label, results.classes)), 255 * (label != task.protocol.ignore))
        for label in ids.tolist()
    ]
    return np.array(rows, np.uint8)[positions.reshape(layer.shape)]
