"""Reads layers that were already interpreted once, as bundles and packs hold them."""

from segviewer.model.config import SourceSpec
from segviewer.pixels.decode import Raster
from segviewer.tasks.base import Reading
from segviewer.tasks.mask import MaskTask

VERBATIM = "verbatim"


class Verbatim(MaskTask):
    name = VERBATIM

    def interpret(self, raster: Raster, spec: SourceSpec, *, is_reference: bool) -> Reading:
        return Reading(raster.values, raster.encoding)
