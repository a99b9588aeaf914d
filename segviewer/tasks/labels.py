"""Label maps as a kind of layer: one class id for each pixel."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from segviewer.model.config import SourceSpec
from segviewer.pixels import Array, LabelMap, Mask, Shades
from segviewer.pixels.bits import Bits
from segviewer.pixels.channels import holds_class_scores, ids_of, most_likely_class, plane_of
from segviewer.pixels.codec import pack_runs
from segviewer.pixels.decode import Raster
from segviewer.pixels.indexed import IndexedPicture
from segviewer.pixels.reading import Reading
from segviewer.support.errors import InputError
from segviewer.tasks.array_kind import LARGEST_16_BIT, ArrayKind, wrong_refiner_values
from segviewer.tasks.kind import Rgb, full_scale
from segviewer.tasks.nodata import with_nodata_settled

RUN_STARTS = "run starts"
"""The key under which a counter may leave those of a layer that has long runs."""


@dataclass(frozen=True)
class LabelsKind(ArrayKind):
    """A layer of class ids, in the smallest unsigned type that holds them."""

    marks_ignored: bool = True
    """False where a stage plays the reference."""

    name = "labels"
    revision = 2
    has_classes = True

    def read(self, raster: Raster, spec: SourceSpec, *, is_reference: bool) -> Reading:
        if raster.lossy:
            raise InputError(
                "It is a lossy image, whose values are no longer class ids.", "Save it as PNG."
            )
        if spec.threshold is not None or spec.invert or spec.select:
            raise InputError(
                "`threshold`, `invert` and `select` do not apply to label maps.",
                'Remove them from its source, or set task = "mask".',
            )
        raster, spec = with_nodata_settled(raster, spec, ignore=self.protocol.ignore)
        if holds_class_scores(raster):
            reading = most_likely_class(raster, spec)
        else:
            reading = plane_of(raster, spec)
        if spec.ignore is not None and self.protocol.ignore is None:
            raise InputError(
                "It has pixels to ignore, but the corpus has no ignore value.",
                "Set `ignore = 255` under [protocol].",
            )
        reading = ids_of(reading, spec, self.protocol.ignore)
        return replace(reading, pixels=_narrowest(reading.pixels))

    def pack_scored(self, layer: LabelMap, bits: Bits | None, derived: Mapping[str, Any]) -> bytes:
        if RUN_STARTS in derived and not bits:
            return pack_runs(layer, derived[RUN_STARTS])
        return self.pack(layer, bits)

    def as_decisions(self) -> "LabelsKind":
        return replace(self, marks_ignored=False)

    def empty(self, width: int, height: int) -> LabelMap:
        # Where 0 may be a real class, predicting nothing must not earn its pixels.
        return _narrowest(np.full((height, width), self.protocol.ignore or 0))

    def region(self, layer: LabelMap, class_id: int | None = None) -> Mask | None:
        if class_id is None:
            return None
        region: Mask = layer == class_id
        return region

    def class_map(self, layer: LabelMap) -> LabelMap:
        return layer

    def error(
        self, prediction: LabelMap, reference: LabelMap, class_id: int | None = None
    ) -> Shades:
        if class_id is None:
            wrong = prediction != reference
        else:
            wrong = (prediction == class_id) ^ (reference == class_id)
        ignored = self.ignored(reference)
        if ignored is not None:
            wrong &= ~ignored
        return full_scale(wrong)

    def ignored(self, reference: LabelMap) -> Mask | None:
        if self.protocol.ignore is None or not self.marks_ignored:
            return None
        ignored: Mask = reference == self.protocol.ignore
        return ignored if ignored.any() else None

    def value_text(self, layer: LabelMap, x: int, y: int, class_names: Mapping[int, str]) -> str:
        class_id = int(layer[y, x])
        text = "ignore" if class_id == self.protocol.ignore else str(class_id)
        if class_id in class_names:
            return f"{class_names[class_id]} ({text})"
        return text

    def overlay(
        self, layer: LabelMap, color: Rgb, class_color: Callable[[int], Rgb]
    ) -> IndexedPicture:
        if layer.dtype == np.uint8:
            ids, positions = np.arange(int(layer.max()) + 1), layer
        else:
            ids = np.unique(layer)
            positions = np.searchsorted(ids, layer)
        palette = np.full((len(ids), 4), 255, np.uint8)
        for position, class_id in enumerate(ids.tolist()):
            palette[position, :3] = class_color(class_id)
            if class_id == self.protocol.ignore:
                palette[position, 3] = 0
        return IndexedPicture(positions, palette)

    def to_refiner(self, layer: LabelMap) -> LabelMap:
        return layer.copy()

    def from_refiner(self, values: Array) -> LabelMap:
        is_whole = values.dtype.kind != "f" or np.array_equal(values, np.round(values))
        if not (is_whole and values.min() >= 0 and values.max() <= LARGEST_16_BIT):
            raise wrong_refiner_values(values, f"whole class ids from 0 to {LARGEST_16_BIT}")
        return np.ascontiguousarray(values, np.min_scalar_type(int(values.max())))


def _narrowest(ids: Array) -> LabelMap:
    """The smallest unsigned type, so that equal maps have equal hashes however they were saved."""
    if ids.ndim == 3:
        raise InputError(
            "It is a colour image, with nothing to say which colour is which class.",
            "Set `colors` on its source to a colour table.",
        )
    if ids.dtype == np.uint8:
        return ids
    low, high = ids.min(), ids.max()
    whole = ids.dtype.kind != "f" or np.array_equal(ids, np.round(ids))
    if whole and low < 0:
        raise InputError(
            f"It holds {low:g}, and class ids are never negative.",
            f"If that marks void, set `ignore = {low:g}` on its source.",
        )
    if not (whole and low >= 0 and high < 2**32):
        raise InputError(
            f"Its values, {low:g} to {high:g}, are not class ids.",
            'Save whole numbers from 0 up, map them with `ids`, or set task = "matte".',
        )
    return ids.astype(np.min_scalar_type(int(high)), copy=False)
