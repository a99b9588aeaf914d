"""Tells what a file appears to be when no format reads it, so that messages can say so."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from segviewer.sources.formats.glance import Glance

_SAVE_SLICES = "Volumes are not supported. Save each slice as a PNG or NPY file."
_SAVE_ARRAYS = "Save each mask as a PNG or NPY file."
_EXPORT_COCO = "Export it as COCO JSON, or as a PNG mask for each picture."


@dataclass(frozen=True)
class UnreadFormat:
    title: str
    remedy: str
    extensions: tuple[str, ...]
    marks: tuple[str, ...] = ()
    """Text that its files hold, where the extension does not tell."""
    has_other_uses: bool = False
    """Whether a lone file of it is more likely a model's weights or a table than masks."""


_FORMATS = (
    UnreadFormat("NIfTI", _SAVE_SLICES, (".nii", ".nii.gz")),
    UnreadFormat("NRRD", _SAVE_SLICES, (".nrrd", ".nhdr")),
    UnreadFormat("MetaImage", _SAVE_SLICES, (".mha", ".mhd")),
    UnreadFormat("MRC", _SAVE_SLICES, (".mrc",)),
    UnreadFormat("DICOM", _SAVE_ARRAYS, (".dcm", ".dicom")),
    UnreadFormat("MATLAB data", _SAVE_ARRAYS, (".mat",)),
    UnreadFormat("OpenEXR", _SAVE_ARRAYS, (".exr",)),
    UnreadFormat("a layered drawing", _SAVE_ARRAYS, (".psd", ".xcf")),
    UnreadFormat("JPEG 2000", _SAVE_ARRAYS, (".jp2", ".j2k")),
    UnreadFormat("HEIF or AVIF", "Save each as PNG or JPEG.", (".heic", ".heif", ".avif")),
    UnreadFormat("an ImageJ selection", _SAVE_ARRAYS, (".roi", "roiset.zip")),
    UnreadFormat("a shapefile", _SAVE_ARRAYS, (".shp",)),
    UnreadFormat("GeoJSON", _SAVE_ARRAYS, (".geojson",)),
    UnreadFormat("HDF5", _SAVE_ARRAYS, (".h5", ".hdf5"), has_other_uses=True),
    UnreadFormat("a pickle", _SAVE_ARRAYS, (".pkl", ".pickle"), has_other_uses=True),
    UnreadFormat("GeoJSON", _SAVE_ARRAYS, (".json",), ('"Feature', '"coordinates"')),
    UnreadFormat(
        "VGG Image Annotator (VIA) regions", _EXPORT_COCO, (".json", ".csv"), ("shape_attributes",)
    ),
    UnreadFormat("Supervisely JSON", _EXPORT_COCO, (".json",), ('"geometryType"',)),
    UnreadFormat(
        "Cityscapes polygons",
        "Use the labelIds pictures that are made from them.",
        (".json",),
        ('"imgHeight"', '"polygon"'),
    ),
    UnreadFormat("Pascal VOC boxes", "Boxes are no masks.", (".xml",), ("<bndbox>",)),
    UnreadFormat("ImageScope outlines", _SAVE_ARRAYS, (".xml",), ("<Vertex ",)),
    UnreadFormat("ASAP outlines", _SAVE_ARRAYS, (".xml",), ("<ASAP_Annotations",)),
)
_EXTENSIONS = tuple({extension for format in _FORMATS for extension in format.extensions})


def unread_by_name(name: str) -> UnreadFormat | None:
    """The format that a file's extension alone shows."""
    name = name.lower()
    return next((at for at in _FORMATS if not at.marks and name.endswith(at.extensions)), None)


def unread_file(path: Path, *, is_one_of_many: bool = False) -> UnreadFormat | None:
    """The format of a file that may hold masks. Ask only about files that no reader recognises."""
    name = path.name.lower()
    if not name.endswith(_EXTENSIONS):
        return None
    glance = Glance(path)
    for format in _FORMATS:
        if name.endswith(format.extensions) and all(mark in glance.text for mark in format.marks):
            return format if is_one_of_many or not format.has_other_uses else None
    return None


def unread_folder(folder: Path, files: Sequence[str]) -> UnreadFormat | None:
    """The format of the commonest kind of file in a folder, among those that may hold masks."""
    possible = [name for name in files if name.lower().endswith(_EXTENSIONS)]
    counts = Counter(name.rpartition(".")[2] for name in possible)
    for extension, count in counts.most_common():
        first = min(name for name in possible if name.endswith(extension))
        is_one_of_many = count > 1 and count * 2 > len(files)
        if format := unread_file(folder / first, is_one_of_many=is_one_of_many):
            return format
    return None
