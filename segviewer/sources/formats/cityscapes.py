"""Cityscapes: label, train and instance ids, all scored as the benchmark's 19 classes."""

from dataclasses import replace

import numpy as np
from msgspec.structs import replace as changed

from segviewer.model.case import Locator
from segviewer.model.config import SourceSpec
from segviewer.pixels.channels import distinct, listed
from segviewer.pixels.decode import Raster, decode_raster
from segviewer.sources.base import Source
from segviewer.sources.formats import mask_files
from segviewer.sources.formats.arrays import decode_array
from segviewer.sources.formats.base import Context
from segviewer.sources.standard_classes import CITYSCAPES
from segviewer.support.errors import InputError
from segviewer.tasks import task_type

VOID = 255
LABEL_IDS = tuple(label_id for _, label_id, _ in CITYSCAPES)
LAST_LABEL_ID = 33
RULES = {
    "cityscapes": "Cityscapes label ids as train ids; classes that are not evaluated are void",
    "cityscapes-instances": (
        "Cityscapes instance ids (label id × 1000 + instance) as train ids; classes that are not "
        "evaluated are void"
    ),
    "cityscapes-train": "Cityscapes train ids as stored; 255 is void",
}
_TRAIN_IDS = np.full(LAST_LABEL_ID + 1, VOID, np.uint8)
_TRAIN_IDS[list(LABEL_IDS)] = range(len(LABEL_IDS))


class CityscapesFiles(mask_files.MaskFiles):
    """A folder of Cityscapes ids, read as train ids."""

    def source(self, spec: SourceSpec, context: Context) -> Source:
        files, format = super().source(spec, context), self.place.format

        if task_type(context.config.task).kind.lists_objects:
            raise InputError(
                f"The source {self.place.name!r} is read as Cityscapes classes, not as objects.",
                "Convert it with cityscapesscripts' createPanopticImgs, and open that file.",
            )

        def locate(case_id: str) -> Locator | None:
            locator = files.locate(case_id)
            if locator is None or not locator.path or format == "cityscapes-train":
                return locator
            is_array = locator.decode is not None
            return changed(locator, detail=(is_array, locator.detail), decode=_decode)

        spec = files.spec if files.spec.ignore is not None else changed(files.spec, ignore=VOID)
        return replace(files, spec=spec, locate=locate, rule=RULES[format])


def _decode(data: bytes, locator: Locator) -> Raster:
    is_array, key = locator.detail
    raster = decode_array(data, Locator("", detail=key)) if is_array else decode_raster(data)
    values = raster.values
    if values.ndim != 2 or values.dtype.kind not in "iu" or raster.lossy:
        raise InputError(
            "It does not hold Cityscapes ids.",
            'For colours, set `format = "folder"` and `colors = "cityscapes"` on its source.',
        )
    labels = np.where(values >= 1000, values // 1000, values) if values.itemsize > 1 else values
    # The licence plate's id is -1, which 8 bits store as 255.
    strays = [i for i in distinct(labels).tolist() if i != VOID and not -1 <= i <= LAST_LABEL_ID]
    if strays:
        raise InputError(
            f"It holds ids that Cityscapes does not have: {listed([*map(str, strays)])}.",
            'Set `format = "folder"` on its source, and map them with `ids`.',
        )
    pixels = _TRAIN_IDS[np.where((labels < 0) | (labels > LAST_LABEL_ID), 0, labels)]
    return Raster(pixels, f"{raster.encoding}, Cityscapes ids as train ids")


FORMATS = tuple(
    replace(mask_files.FORMAT, name=name, title="Cityscapes", open=CityscapesFiles)
    for name in RULES
)
