"""A photo's objects as a kind of layer. Each has a mask, and perhaps a class and a score."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from segviewer.model.config import SourceSpec
from segviewer.model.objects import DEFAULT_MIN_SCORE, SPECIAL_CLASSES
from segviewer.pixels import LabelMap, Mask, Shades
from segviewer.pixels.bits import Bits
from segviewer.pixels.decode import Raster
from segviewer.pixels.geometry import resized_nearest
from segviewer.pixels.indexed import IndexedPicture
from segviewer.pixels.objects import ANY_OBJECT, NO_OBJECT, Objects
from segviewer.pixels.reading import Reading
from segviewer.pixels.run_lengths import checked_areas, compressed_patch, decompressed
from segviewer.tasks.kind import Fingerprint, LayerKind, Rgb, full_scale
from segviewer.tasks.objects_reading import read_objects

_decode = msgspec.json.Decoder(Objects).decode
_MOST_NAMED_AT_A_PIXEL = 3


@dataclass(frozen=True)
class ObjectsKind(LayerKind[Objects]):
    """As a region or a label map, a layer shows only the objects that reach its `min_score`."""

    reference_is_stage: bool = False
    """True in a parity check, where `min_score` applies to both sides."""

    name = "objects"
    file_suffix = ".json"
    views = ("layers", "change", "error", "boundary")
    has_classes = True
    lists_objects = True

    @property
    def reading_key(self) -> object:
        return super().reading_key, self.reference_is_stage

    def read(self, raster: Raster, spec: SourceSpec, *, is_reference: bool) -> Reading:
        if raster.objects is None:
            reading = read_objects(raster, spec, ignore=self.protocol.ignore)
        else:
            reading = Reading(raster.objects, raster.encoding, raster.warnings)
        objects: Objects = reading.pixels
        if is_reference and not self.reference_is_stage:
            sure = replace(objects, min_score=spec.min_score).counted
            items = tuple(item for item, kept in zip(objects.items, sure, strict=True) if kept)
            return replace(reading, pixels=replace(objects, items=items))
        min_score = None
        if any(item.score is not None for item in objects.items):
            min_score = DEFAULT_MIN_SCORE if spec.min_score is None else float(spec.min_score)
        predicted = replace(objects, min_score=min_score, void=None).knowing(objects.areas)
        return replace(reading, pixels=predicted)

    def as_decisions(self) -> "ObjectsKind":
        return replace(self, reference_is_stage=True)

    def size(self, layer: Objects) -> tuple[int, int]:
        return layer.width, layer.height

    def empty(self, width: int, height: int) -> Objects:
        return Objects(width, height)

    def resized(self, layer: Objects, width: int, height: int) -> Objects:
        items = []
        for index, item in enumerate(layer.items):
            mask = resized_nearest(layer.mask([index]).view(np.uint8), width, height)
            counts = compressed_patch(mask != 0, 0, 0, width, height).decode()
            items.append(msgspec.structs.replace(item, counts=counts))
        return replace(layer, width=width, height=height, items=tuple(items))

    def fingerprint(self, layer: Objects, bits: Bits | None = None) -> Fingerprint:
        digest = hashlib.sha256(self.pack(layer)).digest()
        return Fingerprint(layer, layer.width, layer.height, "objects", digest)

    def pack(self, layer: Objects, bits: Bits | None = None) -> bytes:
        return layer.json

    def unpack(self, blob: bytes) -> Objects:
        return _decode(blob)

    def to_file(self, layer: Objects) -> bytes:
        return self.pack(layer) + b"\n"

    def from_file(self, content: bytes, dtype: str, width: int, height: int) -> Objects:
        layer = _decode(content)
        if self.size(layer) != (width, height):
            raise ValueError(f"it is {layer.width}×{layer.height}, not {width}×{height}")
        texts = [item.counts for item in layer.items] + ([] if layer.void is None else [layer.void])
        if checked_areas([text.encode() for text in texts], width * height) is None:
            raise ValueError("its run lengths do not fit the picture")
        if not all(0 <= item.class_id < NO_OBJECT for item in layer.items):
            raise ValueError("it has an impossible class")
        return layer

    def shown(self, layer: Objects, class_id: int | None = None) -> list[int]:
        """The indices of the objects that count, of one class or of all."""
        return [
            index
            for index in np.flatnonzero(layer.counted).tolist()
            if class_id in (None, ANY_OBJECT, layer.items[index].class_id) or not layer.has_classes
        ]

    def region(self, layer: Objects, class_id: int | None = None) -> Mask:
        return layer.mask(self.shown(layer, class_id))

    def class_map(self, layer: Objects) -> LabelMap:
        items = [layer.items[index] for index in layer.largest_first(self.shown(layer))]
        return layer.painted(((i.counts, i.class_id) for i in items), NO_OBJECT, np.uint32)

    def opacity(self, layer: Objects) -> Shades:
        return full_scale(self.region(layer))

    def error(self, prediction: Objects, reference: Objects, class_id: int | None = None) -> Shades:
        wrong = self.region(prediction, class_id) ^ self.region(reference, class_id)
        ignored = self.ignored(reference)
        return full_scale(wrong if ignored is None else wrong & ~ignored)

    def differing(self, first: Objects, second: Objects) -> Mask:
        return np.not_equal(self.class_map(first), self.class_map(second))

    def ignored(self, reference: Objects) -> Mask | None:
        if reference.void is None:
            return None
        return reference.painted([(reference.void, 1)], 0, np.bool_)

    def objects_at(self, layer: Objects, x: int, y: int) -> list[int]:
        """The counted objects that cover a pixel, smallest first."""
        left, top, right, bottom = layer.boxes.T
        near = layer.counted & (left <= x) & (x < right) & (top <= y) & (y < bottom)
        covering = []
        for index in np.flatnonzero(near).tolist():
            edges = decompressed(layer.items[index].counts.encode()).cumsum()
            if np.searchsorted(edges, x * layer.height + y, side="right") % 2:
                covering.append(index)
        return layer.largest_first(covering)[::-1]

    def value_text(self, layer: Objects, x: int, y: int, class_names: Mapping[int, str]) -> str:
        names = SPECIAL_CLASSES | dict(class_names)
        texts = []
        for index in self.objects_at(layer, x, y)[:_MOST_NAMED_AT_A_PIXEL]:
            item = layer.items[index]
            name = names.get(item.class_id, f"class {item.class_id}")
            texts.append(name if item.score is None else f"{name} {item.score:.2f}")
        return ", ".join(texts) or "none"

    def overlay(
        self, layer: Objects, color: Rgb, class_color: Callable[[int], Rgb]
    ) -> IndexedPicture:
        order = layer.largest_first(self.shown(layer))
        masks = ((layer.items[index].counts, number) for number, index in enumerate(order, 1))
        palette = np.zeros((len(order) + 1, 4), np.uint8)
        for number in range(1, len(palette)):
            palette[number] = (*class_color(ANY_OBJECT - number), 255)
        return IndexedPicture(layer.painted(masks, 0, np.int32), palette)
