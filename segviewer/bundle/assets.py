"""The files of one illustrated case: made from pixels, and read back into them."""

from collections.abc import Mapping
from typing import Any

from segviewer.bundle.schema import Mismatch
from segviewer.model.config import REFERENCE, TRIMAPS
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.pixels.indexed import IndexedPicture
from segviewer.pixels.photos import photo_file_type
from segviewer.render.colors import IGNORED, ROLE_COLORS, class_color, rgb
from segviewer.render.look import ROLES
from segviewer.tasks.base import Task
from segviewer.tasks.kind import DamagedFile, LayerKind

PHOTO_VIEW = "photo-view.png"
_COLORS = ROLE_COLORS | {"ignored": IGNORED}
_BAND = "band"
_EXTENSIONS = {"JPEG": "jpg", "MPO": "jpg", "TIFF": "tif"}


def role_sources(pair: Pair, results: Results, index: int) -> dict[str, str]:
    roles: dict[str, str] = dict(zip(ROLES, (*pair, REFERENCE), strict=True))
    if TRIMAPS in results.layers and results.layers[TRIMAPS].present[index]:
        roles[_BAND] = TRIMAPS
    return roles


def photo_name(photo: bytes) -> str:
    """The name of a photo's file, with the extension that its content calls for."""
    file_type = photo_file_type(photo)
    return f"photo.{_EXTENSIONS.get(file_type, file_type.lower())}"


def kind_of(task: Task, role: str) -> LayerKind[Any]:
    return task.kind_of(TRIMAPS if role == _BAND else role)


def exact_names(task: Task, role: str) -> list[str]:
    """The files that hold a role's layer; all but the first may be absent."""
    return kind_of(task, role).example_names(role)


def layer_files(task: Task, role: str, layer: Any) -> dict[str, bytes]:
    """The layer itself, exactly, and the files that follow from it."""
    exact = kind_of(task, role).example_files(role, layer, _COLORS)
    return exact | further_files(task, role, layer)


def further_files(task: Task, role: str, layer: Any) -> dict[str, bytes]:
    """All of `layer_files` but the first."""
    return kind_of(task, role).further_example_files(role, layer, _COLORS)


def rebuilt_layer(
    kind: LayerKind[Any], role: str, files: Mapping[str, bytes], dtype: str, size: tuple[int, int]
) -> Any:
    """The inverse of `layer_files`."""
    name = kind.example_names(role)[0]
    if name not in files:
        raise Mismatch(name, "it is missing")
    try:
        return kind.from_example_files(role, files, _COLORS, dtype=dtype, size=size)
    except DamagedFile as error:
        raise Mismatch(error.name, str(error)) from error


def overlay(task: Task, role: str, layer: Any, results: Results) -> IndexedPicture | None:
    """A picture for the report, where the exact file is not itself a picture to lay on a photo."""
    if role == _BAND:
        return None
    return task.kind.overlay(
        layer, rgb(ROLE_COLORS[role]), lambda class_id: rgb(class_color(class_id, results.classes))
    )
