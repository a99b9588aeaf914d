"""Reads a binary mask from the many ways in which people store one."""

import numpy as np
from msgspec.structs import replace

from segviewer.model.config import SourceSpec
from segviewer.pixels import Array
from segviewer.pixels.channels import (
    at_least,
    distinct,
    holds_class_scores,
    ids_of,
    levels_of,
    listed,
    most_likely_class,
    packed_colors,
    plane_of,
)
from segviewer.pixels.decode import Raster
from segviewer.pixels.reading import Reading
from segviewer.support.errors import InputError, ReadWarning

IGNORED = 255
"""Marks ignore pixels in a reference, whatever value the file used; the rest is 0 or 1."""


def read_mask(
    raster: Raster, spec: SourceSpec, *, ignore: int | None, is_reference: bool
) -> Reading:
    if holds_class_scores(raster):
        decided = most_likely_class(raster, spec)
        raster = Raster(decided.pixels, decided.encoding, warnings=decided.warnings)
        spec = replace(spec, threshold=None)
    inverted_palette = _palette_contradicts_indices(raster, spec)
    reading = plane_of(
        raster, spec, palette_as_color=inverted_palette or spec.threshold is not None
    )
    if inverted_palette:
        warning = ReadWarning(
            "Its palette does not start with black, so it was read by colour: black is background.",
            'Set `channel = "color"` on its source to confirm, or `channel = "index"`.',
            suspect=False,
        )
        reading = reading.then(reading.pixels, "black is background", warning)
    void = None
    if (spec.threshold is not None or raster.lossy) and (spec.select or spec.ids or spec.shift):
        raise InputError(
            "It is read as levels, being lossy or given a `threshold`, so it has no ids.",
            "Save ids as PNG, and set either `threshold` or `select`, `ids` and `shift`.",
        )
    if spec.threshold is not None:
        if spec.ignore is not None and reading.pixels.ndim == 2:
            void = reading.pixels == spec.ignore
            reading = reading.then(reading.pixels * ~void, "with ignore pixels")
        reading = _thresholded(reading, spec.threshold)
    elif raster.lossy:
        reading = _cut_at_mid_range(reading)
    else:
        # In a prediction 255 is usually the object, so only its own `ignore` marks void there.
        void_value = ignore if is_reference else None
        if void_value is None and spec.ignore is not None:
            void_value = -1
        reading, void = _split_void(reading, spec, void_value)
        reading = _selected(reading, spec.select) if spec.select else _two_valued(reading)
    if spec.invert:
        reading = reading.then(~reading.pixels, "inverted")
    pixels = reading.pixels.view(np.uint8)
    if void is not None:
        pixels = np.where(void, np.uint8(IGNORED if is_reference else 0), pixels)
    return Reading(np.ascontiguousarray(pixels), reading.encoding, reading.warnings)


def _palette_contradicts_indices(raster: Raster, spec: SourceSpec) -> bool:
    """PNG optimisers reorder palettes, and can leave the object at index 0."""
    if raster.palette is None or spec.channel or spec.colors or spec.select or spec.ids:
        return False
    if not raster.palette[0].any():
        return False
    used = distinct(raster.values)
    if len(used) == 1:
        return bool(used[0] == 0 and (raster.palette[0] == 255).all())
    return len(used) == 2 and not raster.palette[used[1]].any()


def _split_void(
    reading: Reading, spec: SourceSpec, void_value: int | None
) -> tuple[Reading, Array | None]:
    # An id that no file holds stands in for the ignore value while the other ids are mapped.
    marker = void_value if void_value is None or void_value >= 0 else 2**32 - 1
    reading = ids_of(reading, spec, marker)
    if marker is None:
        return reading, None
    values = reading.pixels
    void = values == marker if values.ndim == 2 else (values == marker).all(axis=2)
    if not void.any():
        return reading, None
    rest = values * (~void if values.ndim == 2 else ~void[..., None])
    warning = None
    if not rest.any() and spec.ignore is None:
        warning = ReadWarning(
            f"It holds only 0 and the ignore value {marker}, so it has no foreground.",
            f"If {marker} is the object, remove `ignore` from [protocol].",
            suspect=False,
        )
    return reading.then(rest, "with ignore pixels", warning), void


def _thresholded(reading: Reading, threshold: float) -> Reading:
    levels = levels_of(reading)
    warning = None
    if levels.dtype.kind == "u" and levels.max() == 1:
        warning = ReadWarning(
            "It holds only 0 and 1 on a scale far above that, so the threshold left it empty.",
            "If it is already a binary mask, remove `threshold` from its source.",
        )
    return reading.then(at_least(levels, threshold), f"at or above {threshold:g}", warning)


def _cut_at_mid_range(reading: Reading) -> Reading:
    values = reading.pixels if reading.pixels.ndim == 2 else reading.pixels.max(axis=2)
    top = int(values.max())
    if 0 < top < (128 if reading.pixels.ndim == 2 else 64):
        raise InputError(
            f"It is a lossy image whose brightest value is only {values.max()}.",
            "Save the mask as PNG, or set `threshold` on its source.",
        )
    warning = ReadWarning(
        "It is a lossy image, so it was cut at mid-range and its edges may have moved.",
        "Save masks as PNG, or set `threshold = 0.5` on its source to accept this.",
        suspect=False,
    )
    # A dim object, such as dark red on black, has its own mid-range.
    level = float(np.median(values[values > top // 2])) if top else 255
    return reading.then(values >= (128 if level > 200 else level / 2), "cut at mid-range", warning)


def _selected(reading: Reading, select: tuple[int | str, ...]) -> Reading:
    ids = [each for each in select if isinstance(each, int)]
    if reading.pixels.ndim == 3 or len(ids) != len(select):
        raise InputError(
            "`select` needs ids, and this source has only colours or no such class names.",
            "Give its source `colors`, and list ids or names from `classes` in `select`.",
        )
    return reading.then(np.isin(reading.pixels, ids), f"ids {listed([str(i) for i in ids])}")


def _two_valued(reading: Reading) -> Reading:
    values = reading.pixels
    if values.dtype == np.bool_:
        return reading
    is_color = values.ndim == 3
    if is_color:
        if values.shape[2] != 3 or values.dtype.kind != "u":
            raise InputError(
                f"It is an array of shape {values.shape}, not a mask.",
                'Save one 2-D array, or set task = "labels" for per-class scores.',
            )
        values = packed_colors(values)
    foreground, top = values != 0, values.max()
    is_soft = values.dtype.kind == "f" and 0 < top < 1
    if not is_soft and np.count_nonzero(foreground) == (
        np.count_nonzero(values == top) if top > 0 else 0
    ):
        step = "one colour on black" if is_color else f"0/{top:g}" if top else "empty"
        return reading.then(foreground, step)
    found = distinct(values).tolist()
    if is_color:
        raise InputError(
            f"It holds {len(found)} colours ({listed([f'#{each:06x}' for each in found])}); "
            "a binary mask holds one, on black.",
            'Map them with `colors` on its source, and use `select` or task = "labels".',
        )
    raise InputError(
        f"It holds {len(found)} values ({listed([f'{each:g}' for each in found])}); "
        "a binary mask holds 0 and one other.",
        "Set `threshold`, `select` or `ignore` on its source in segviewer.toml, "
        'or set task = "labels" or "matte".',
    )
