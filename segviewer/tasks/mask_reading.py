"""Reads a binary mask from the many ways in which people store one."""

import numpy as np
from msgspec.structs import replace

from segviewer.model.config import SourceSpec
from segviewer.pixels import Array, Mask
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
from segviewer.tasks.nodata import with_nodata_settled

IGNORED = 255
"""Marks ignore pixels in a reference, whatever value the file used; the rest is 0 or 1."""

# Stands in for a source's own ignore value while its other ids are mapped.
_UNUSED_ID = 2**32 - 1
SOFT_MAP_REMEDY = (
    "To score it as a mask, set `threshold = 0.5` on its source. To score its levels, set task = "
    '"matte", which has the saliency measures: `metrics = ["sod_mae", "s_measure", "e_measure", '
    '"weighted_f", "max_f"]` under [protocol]. If it holds ids, use `select` or task = "labels".'
)
_FEWEST_SOFT_LEVELS = 16
_VALUES_SHOWN = 6


def read_mask(
    raster: Raster, spec: SourceSpec, *, ignore: int | None, is_reference: bool
) -> Reading:
    """Reads a layer of 0 and 1. `ignore` is the protocol's value, which only references use."""
    raster, spec = with_nodata_settled(raster, spec, ignore=ignore if is_reference else None)
    if holds_class_scores(raster):
        decided = most_likely_class(raster, spec)
        raster = Raster(decided.pixels, decided.encoding, warnings=decided.warnings)
        spec = replace(spec, threshold=None)
    reading = _plane(raster, spec)
    if spec.threshold is not None or raster.lossy:
        reading, void = _from_levels(reading, spec)
    else:
        # In a prediction 255 is usually the object, so only its own `ignore` marks void there.
        reading, void = _from_ids(reading, spec, ignore if is_reference else None)
    if spec.invert:
        reading = reading.then(~reading.pixels, "inverted")
    pixels = reading.pixels.view(np.uint8)
    if void is not None:
        void_value = IGNORED if is_reference else 0
        pixels = np.where(void, np.uint8(void_value), pixels)
    return Reading(np.ascontiguousarray(pixels), reading.encoding, reading.warnings)


def _plane(raster: Raster, spec: SourceSpec) -> Reading:
    if not _palette_contradicts_indices(raster, spec):
        return plane_of(raster, spec, palette_as_color=spec.threshold is not None)
    reading = plane_of(raster, spec, palette_as_color=True)
    warning = ReadWarning(
        "Its palette does not start with black, so it was read by colour: black is background.",
        'Set `channel = "color"` on its source to confirm, or `channel = "index"`.',
        suspect=False,
    )
    return reading.then(reading.pixels, "black is background", warning)


def _from_levels(reading: Reading, spec: SourceSpec) -> tuple[Reading, Mask | None]:
    """The foreground of a soft or lossy mask, and its void pixels."""
    if spec.select or spec.ids or spec.shift:
        raise InputError(
            "It is read as levels, being lossy or given a `threshold`, so it has no ids.",
            "Save ids as PNG, and set either `threshold` or `select`, `ids` and `shift`.",
        )
    if spec.threshold is None:
        return _cut_at_mid_range(reading), None
    void = None
    if spec.ignore is not None and reading.pixels.ndim == 2:
        void = reading.pixels == spec.ignore
        reading = reading.then(reading.pixels * ~void, "with ignore pixels")
    return _thresholded(reading, spec.threshold), void


def _from_ids(
    reading: Reading, spec: SourceSpec, ignore: int | None
) -> tuple[Reading, Mask | None]:
    """The foreground of a mask of exact values, and its void pixels."""
    if ignore is None and spec.ignore is not None:
        ignore = _UNUSED_ID
    reading = ids_of(reading, spec, ignore)
    void = None
    if ignore is not None:
        reading, void = _split_void(reading, spec, ignore)
    if spec.select:
        return _selected(reading, spec.select), void
    return _two_valued(reading), void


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


def _split_void(reading: Reading, spec: SourceSpec, marker: int) -> tuple[Reading, Mask | None]:
    values = reading.pixels
    is_color = values.ndim == 3
    void = values == marker
    if is_color:
        void = void.all(axis=2)
    if not void.any():
        return reading, None
    kept = ~void[..., None] if is_color else ~void
    rest = values * kept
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
    is_color = reading.pixels.ndim == 3
    values = reading.pixels.max(axis=2) if is_color else reading.pixels
    top = int(values.max())
    dimmest_object = 64 if is_color else 128
    if 0 < top < dimmest_object:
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
    cut = 128 if level > 200 else level / 2
    return reading.then(values >= cut, "cut at mid-range", warning)


def _selected(reading: Reading, select: tuple[int | str, ...]) -> Reading:
    ids = [choice for choice in select if isinstance(choice, int)]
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
    foreground = values != 0
    top = values.max()
    is_soft = values.dtype.kind == "f" and 0 < top < 1
    at_top = np.count_nonzero(values == top) if top > 0 else 0
    if not is_soft and np.count_nonzero(foreground) == at_top:
        if is_color:
            return reading.then(foreground, "one colour on black")
        return reading.then(foreground, f"0/{top:g}" if top else "empty")
    raise _too_many_colours(values) if is_color else _too_many_values(values)


def _too_many_colours(packed: Array) -> InputError:
    found = distinct(packed).tolist()
    cause = (
        f"It holds {len(found)} colours ({listed([f'#{color:06x}' for color in found])}); "
        "a binary mask holds one, on black."
    )
    if len(found) > 2:
        remedy = 'Map them with `colors` on its source, and use `select` or task = "labels".'
        return InputError(cause, remedy)
    # Colour maps run from dark to light, so every file of a source gets the same advice.
    dark, light = sorted(found, key=lambda color: sum(color.to_bytes(8)))
    table = f'{{ "#{dark:06x}" = 0, "#{light:06x}" = 1 }}'
    return InputError(cause, f"If the lighter is the object, set `colors = {table}` on its source.")


def _too_many_values(values: Array) -> InputError:
    found = distinct(values)
    # Close values need all their digits to look different.
    texts = [str(value).removesuffix(".0") for value in found[:_VALUES_SHOWN]]
    shown = ", ".join(texts)
    if len(found) > len(texts):
        shown += f" and {len(found) - len(texts)} more"
    cause = f"It holds {len(found)} values ({shown}); a binary mask holds 0 and one other."
    if len(found) == 3 and found[0] < 0 == found[1]:
        remedy = f"If {texts[0]} marks void, set `ignore = {texts[0]}` on its source."
        return InputError(cause, remedy)
    if len(found) > _FEWEST_SOFT_LEVELS:
        return InputError(cause, SOFT_MAP_REMEDY)
    return InputError(
        cause,
        "Set `threshold`, `select` or `ignore` on its source in segviewer.toml, "
        'or set task = "labels" or "matte".',
    )
