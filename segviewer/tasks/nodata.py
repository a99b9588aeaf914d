"""The value that a GeoTIFF marks as missing data."""

import math
from dataclasses import replace

import msgspec
import numpy as np

from segviewer.model.config import SourceSpec
from segviewer.pixels.decode import Raster
from segviewer.support.errors import ReadWarning

_STAND_IN = 65535


def with_nodata_settled(
    raster: Raster, spec: SourceSpec, *, ignore: int | None
) -> tuple[Raster, SourceSpec]:
    """Ignores missing data whose value can be no id, and names the rest.

    Programs often write 0 or 255 as `nodata` in masks where it is a real value, so those are
    never ignored unasked. `ignore` is the corpus's ignore value, if it applies to this layer.
    """
    nodata = raster.nodata
    if nodata is None or nodata in (ignore, spec.ignore) or raster.values.ndim != 2:
        return raster, spec
    if 0 <= nodata < 2**32:
        remedy = (
            f"Set `ignore = {nodata:.0f}` on its source to leave those pixels out, or "
            "`confirmed = true` if the value is real."
        )
        return with_nodata_named(raster, remedy=remedy), spec
    values = raster.values
    missing = np.isnan(values) if math.isnan(nodata) else values == nodata
    if not missing.any():
        return raster, spec
    marker = _STAND_IN if spec.ignore is None else spec.ignore
    encoding = f"{raster.encoding}, nodata ignored"
    raster = replace(raster, values=np.where(missing, marker, values), encoding=encoding)
    return raster, msgspec.structs.replace(spec, ignore=marker)


def with_nodata_named(raster: Raster, *, remedy: str) -> Raster:
    """The raster, with a warning if its `nodata` value occurs in it."""
    if raster.nodata is None or not (raster.values == raster.nodata).any():
        return raster
    cause = f"It marks {raster.nodata:g} as nodata, which was read as an ordinary value."
    # GDAL's tools mark the background of most masks as nodata.
    warning = ReadWarning(cause, remedy, suspect=raster.nodata != 0)
    return replace(raster, warnings=(*raster.warnings, warning))
