"""Finds the one plane of a raster that holds the mask, and the ids or levels in it."""

import re

import numpy as np

from segviewer.pixels import Array, LabelMap, Levels, Mask
from segviewer.pixels.decode import Raster
from segviewer.pixels.reading import Reading, ReadOptions
from segviewer.support.errors import InputError, ReadWarning

_COLOR_CHANNELS = ("red", "green", "blue")
_CHOOSE_CHANNEL = 'Set `channel = "alpha"` or `channel = "color"` on its source.'
_CHOSE_COLOUR = ReadWarning(
    "It is wholly transparent, so its colour was used.", _CHOOSE_CHANNEL, suspect=False
)
_FEW_COLOURS = 32
_ROUNDING_ERROR = 1e-3
_NEARLY_ZERO = 1e-6
_MOST_LISTED = 6


def plane_of(raster: Raster, spec: ReadOptions, *, palette_as_color: bool = False) -> Reading:
    """A 2-D plane; or the colours themselves, H×W×3, where they are not a grey."""
    reading = Reading(raster.values, raster.encoding, raster.warnings, raster.full_scale)
    if _alpha_holds_it(raster, spec):
        assert raster.alpha is not None
        return reading.then(raster.alpha, "from alpha", _alpha_warning(raster, spec))
    values = raster.values
    if raster.alpha is not None and not spec.channel and not raster.alpha.any():
        reading = reading.then(values, "alpha left aside", _CHOSE_COLOUR)
    wants_color = palette_as_color or spec.colors or spec.channel in ("color", *_COLOR_CHANNELS)
    if raster.palette is not None and wants_color and spec.channel != "index":
        values = raster.palette[values]
        reading = reading.then(values, "by colour")
    if values.ndim == 2:
        return reading
    if spec.channel in _COLOR_CHANNELS:
        return reading.then(
            values[..., _COLOR_CHANNELS.index(spec.channel)], f"{spec.channel} only"
        )
    if values.shape[2] == 3 and not spec.colors:
        first = values[..., 0]
        if np.array_equal(first, values[..., 1]) and np.array_equal(first, values[..., 2]):
            return reading.then(first, "grey")
    return reading


def _alpha_holds_it(raster: Raster, spec: ReadOptions) -> bool:
    if spec.channel == "alpha" and raster.alpha is None:
        raise InputError("It has no alpha channel.", 'Remove `channel = "alpha"` from its source.')
    if raster.alpha is None or spec.channel or spec.colors:
        return spec.channel == "alpha"
    if not raster.alpha.any():
        # An empty cut-out still holds its photo; some writers leave alpha at 0 over a mask.
        return not _looks_binary(raster.values)
    return bool(raster.alpha.min() != raster.alpha.max())


def _looks_binary(values: Array) -> bool:
    top = values.max()
    has_background = not np.all(np.atleast_3d(values).any(axis=2))
    return bool(top and has_background and ((values == 0) | (values == top)).all())


def _alpha_warning(raster: Raster, spec: ReadOptions) -> ReadWarning | None:
    """Alpha that varies is the mask, unless the colours look like another mask."""
    assert raster.alpha is not None
    values = raster.values
    if spec.channel or not raster.alpha.any():
        return None
    shown = values[raster.alpha == raster.alpha.max()]
    shown = shown[:: len(shown) // 100_000 + 1]
    is_color = shown.ndim == 2 and shown.dtype.kind == "u"
    if is_color:
        shown = packed_colors(shown)
    if 1 < len(distinct(shown)) <= _FEW_COLOURS:
        is_hard = len(distinct(raster.alpha)) == 2
        if is_hard or _looks_binary(values):
            cause = "Both its alpha and its colour look like masks; alpha was used."
            return ReadWarning(cause, _CHOOSE_CHANNEL)
    return None


def packed_colors(colors: Array) -> Array:
    """Each RGB colour as one number, with red in its highest bits."""
    wide: Array = colors.astype(np.uint32 if colors.dtype == np.uint8 else np.uint64)
    bits = colors.dtype.itemsize * 8
    packed: Array = (wide[..., 0] << 2 * bits) | (wide[..., 1] << bits) | wide[..., 2]
    return packed


def parse_color(text: str) -> int:
    """`#rrggbb` or `r,g,b` as one packed number."""
    if re.fullmatch(r"#?[0-9a-fA-F]{6}", text):
        return int(text.lstrip("#"), 16)
    parts = [int(part) for part in re.findall(r"[0-9]{1,3}", text)]
    if len(parts) != 3 or max(parts) > 255:
        raise InputError(f"{text!r} is not a colour.", 'Write it as "#rrggbb" or "r,g,b".')
    return parts[0] << 16 | parts[1] << 8 | parts[2]


def distinct(values: Array) -> Array:
    """The sorted values that occur; counting beats sorting for narrow integers."""
    flat = values.ravel()
    is_start = flat[1:] != flat[:-1]
    # Masks come in long runs, and only the start of each needs to be looked at.
    if np.count_nonzero(is_start) < len(flat) // 8:
        flat = np.concatenate((flat[:1], flat[1:][is_start]))
    if values.dtype in (np.uint8, np.uint16):
        return np.flatnonzero(np.bincount(flat))
    return np.unique(flat)


def listed(values: list[str]) -> str:
    """The first few values for a message, with the number of the rest."""
    text = ", ".join(values[:_MOST_LISTED])
    if len(values) > _MOST_LISTED:
        text += f" and {len(values) - _MOST_LISTED} more"
    return text


def rounded(reading: Reading) -> Reading:
    """Removes the rounding errors, such as 0.9999999, that resampling leaves in whole numbers."""
    values: Array = reading.pixels
    if values.dtype.kind != "f" or values.ndim != 2:
        return reading
    whole = np.rint(values)
    error = np.abs(values - whole).max()
    # Small values with nothing above them may be a mask that was divided by its full scale.
    if not 0 < error <= (_ROUNDING_ERROR if whole.any() else _NEARLY_ZERO):
        return reading
    return reading.then(whole, "rounded to whole numbers")


def ids_of(reading: Reading, spec: ReadOptions, ignore: int | None) -> Reading:
    """Whole-number ids after the source's options: colours, ignore value, shift, then `ids`."""
    if isinstance(spec.colors, dict):
        reading = _ids_from_colors(reading, spec.colors)
    reading = rounded(reading)
    values: Array = reading.pixels
    if not (spec.shift or spec.ids or spec.ignore is not None):
        return reading
    is_whole = values.dtype.kind != "f" or bool((values % 1 == 0).all())
    if values.ndim == 3 or not is_whole or (values.itemsize > 2 and values.max() >= 2**32):
        raise InputError("It does not hold ids.", "Remove `shift`, `ids` and `ignore` from it.")
    if not (spec.shift or spec.ids) and spec.ignore == ignore:
        return reading
    found = distinct(values).astype(np.int64)
    shifted = found + spec.shift
    mapped = np.array([spec.ids.get(str(value), value) for value in shifted.tolist()], np.int64)
    if ignore is not None:
        # The corpus's ignore value stays put, unless the source plainly uses it for a class:
        # where 0 is ignored, a stage that is one too low has its first class there.
        is_class = (ignore == 0 and spec.shift > 0) or (not spec.shift and str(ignore) in spec.ids)
        mapped[(found == spec.ignore) | ((found == ignore) & (not is_class))] = ignore
    if (mapped < 0).any():
        raise InputError(
            f"Its id {found[mapped < 0][0]} becomes negative.",
            "Set `ignore` to that id on its source, or map it in `ids`.",
        )
    steps = {"shift": spec.shift, "ids": bool(spec.ids), "ignore": spec.ignore is not None}
    step = "with " + " and ".join(name for name, used in steps.items() if used)
    return reading.then(_looked_up(values, found, mapped), step)


def _looked_up(values: Array, found: Array, mapped: Array) -> LabelMap:
    """`values` with each of the sorted `found` replaced by its entry in `mapped`."""
    mapped = mapped.astype(np.min_scalar_type(int(mapped.max())))
    if values.dtype not in (np.uint8, np.uint16):
        return mapped[np.searchsorted(found, values)]
    table = np.zeros(found[-1] + 1, mapped.dtype)
    table[found] = mapped
    return table[values]


def _ids_from_colors(reading: Reading, table: dict[str, int]) -> Reading:
    values: Array = reading.pixels
    if values.dtype != np.uint8:
        raise InputError("A colour table needs 8-bit colours.", "Remove `colors` from its source.")
    packed = packed_colors(values if values.ndim == 3 else np.dstack([values] * 3))
    by_color = {parse_color(color): label for color, label in table.items()}
    found = distinct(packed)
    unknown = [f"#{color:06x}" for color in found.tolist() if color not in by_color]
    if unknown:
        raise InputError(
            f"It holds colours that are not in the colour table: {listed(unknown)}.",
            "Add them to `colors`, or save the mask without smoothing or lossy compression.",
        )
    labels = np.array([by_color[color] for color in found.tolist()], np.int64)
    return reading.then(_looked_up(packed, found, labels), "by colour table")


def levels_of(reading: Reading) -> Levels:
    """Probabilities or alpha, as 8-bit, 16-bit or float values whose full scale is 1."""
    values: Array = reading.pixels
    if values.ndim == 3:
        raise InputError(
            "It is a colour image, where one channel of levels is needed.",
            "Set `channel` on its source, or save it as grey.",
        )
    if values.dtype == np.bool_:
        return values.view(np.uint8) * np.uint8(255)
    if values.dtype in (np.uint8, np.uint16):
        if reading.full_scale:
            return np.rint(values / reading.full_scale * scale_of(values)).astype(values.dtype)
        return values
    if not (values.min() >= 0 and values.max() <= 1):
        raise InputError(
            f"Its {values.dtype} values run from {values.min():g} to {values.max():g}, not 0 to 1.",
            "Save probabilities (apply the sigmoid to logits), or 8-bit or 16-bit levels.",
        )
    return values if values.dtype == np.float64 else values.astype(np.float32)


def scale_of(levels: Levels) -> int:
    """The value that stands for 1."""
    return 1 if levels.dtype.kind == "f" else (1 << 8 * levels.itemsize) - 1


def at_least(levels: Levels, threshold: float) -> Mask:
    """Where the levels reach `threshold`, on a scale of 0 to 1."""
    if levels.dtype.kind == "f":
        # In the array's own precision, so that a stored 0.7 reaches a threshold of 0.7.
        return levels >= levels.dtype.type(threshold)
    scale = scale_of(levels)
    lowest = int(threshold * scale)
    if lowest / scale < threshold:
        lowest += 1
    return levels >= lowest


def holds_class_scores(raster: Raster) -> bool:
    """Whether it has a plane of scores per class, rather than colours."""
    values = raster.values
    return (
        values.ndim == 3
        and (values.dtype != np.uint8 or values.shape[2] != 3)
        and not (values.dtype == np.uint16 and values.shape[2] == 3)
    )


def class_scores(raster: Raster, spec: ReadOptions) -> Array:
    """The scores with the class as their first axis."""
    values = raster.values
    first, _, last = values.shape
    if spec.class_axis is None and first == last:
        raise InputError(
            f"Its shape {values.shape} does not show which axis holds the classes.",
            'Set `class_axis = "first"` or "last" on its source.',
        )
    axis = spec.class_axis or ("first" if first < last else "last")
    scores = values if axis == "first" else np.moveaxis(values, 2, 0)
    if spec.class_axis is None and _are_whole(scores) and not _share_out_pixels(scores):
        raise InputError(
            f"It is a stack of whole numbers, of shape {values.shape}. They are no class scores, "
            "and volumes are not supported.",
            "Save each plane on its own, or set `class_axis` on its source if they are scores.",
        )
    return scores


def _are_whole(scores: Array) -> bool:
    """Real scores show a fraction in their first plane, so they cost little to tell."""
    return scores.dtype.kind != "f" or all(
        np.isfinite(plane).all() and (plane == np.rint(plane)).all() for plane in scores
    )


def _share_out_pixels(scores: Array) -> bool:
    """Whole-number scores are one-hot, or probabilities that sum to their full scale."""
    sums = scores.sum(axis=0, dtype=np.int64)
    return bool(sums.min() > 0 and sums.max() - sums.min() <= min(len(scores), sums.min() // 8))


def most_likely_class(raster: Raster, spec: ReadOptions) -> Reading:
    """The class with the highest score at each pixel."""
    scores = class_scores(raster, spec)
    if scores.dtype.kind == "f" and np.isnan(scores).any():
        raise InputError("Its scores hold NaN.", "Find out why the model produced it.")
    reading = Reading(scores, raster.encoding, raster.warnings)
    return reading.then(scores.argmax(axis=0), f"argmax of {len(scores)} classes")
