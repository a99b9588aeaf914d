"""Layer kinds: how the layers of a task are read, stored and drawn."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

import numpy as np

from segviewer.model.config import SourceSpec
from segviewer.model.protocol import ScoringProtocol
from segviewer.pixels import Array, LabelMap, Mask, MaskLayer, Shades
from segviewer.pixels.bits import Bits, ManyBits
from segviewer.pixels.decode import Raster
from segviewer.pixels.indexed import IndexedPicture
from segviewer.pixels.reading import Reading
from segviewer.support.errors import InputError

Layer = TypeVar("Layer")
View = Literal["layers", "change", "error", "boundary", "alpha", "composite", "band"]
Rgb = tuple[int, int, int]


class Fingerprint(NamedTuple):
    """A layer that can no longer change, with what identifies it."""

    layer: Any
    width: int
    height: int
    dtype: str
    """How its values are stored. `from_file` is given this back."""
    sha256: bytes
    """Equal for equal layers of one size and dtype, whichever files they came from."""
    bits: Bits | None = None
    """The layer as packed bits, if it holds only 0 and 1."""


class DamagedFile(ValueError):
    """One of the files that hold a layer cannot be used."""

    def __init__(self, name: str, detail: str) -> None:
        super().__init__(detail)
        self.name = name


@dataclass(frozen=True)
class LayerKind(ABC, Generic[Layer]):
    """Everything that is done with a layer apart from scoring it.

    A layer is what one source holds for one case. Only its kind knows its type, so other code
    passes layers around and asks the kind for bytes to store and for planes to draw.
    """

    protocol: ScoringProtocol

    name: ClassVar[str]
    revision: ClassVar[int] = 1
    """Raise it whenever `read` can give another result, so that cached layers are not reused."""
    file_suffix: ClassVar[str]
    """The ending of the files that `to_file` makes."""
    views: ClassVar[tuple[View, ...]] = ("layers", "change", "error")
    """The views that can draw it, with the usual one first."""
    is_binary: ClassVar[bool] = False
    """Whether `region` is the whole layer."""
    has_classes: ClassVar[bool] = False
    """Whether its pixels belong to classes, which `class_map` gives."""
    lists_objects: ClassVar[bool] = False
    """Whether a layer is `Objects`, so that formats must keep their shapes apart."""
    has_opacity: ClassVar[bool] = False
    """Whether its pixels can be partly covered, by the amount that `opacity` gives."""

    # Reading

    @property
    def reading_key(self) -> object:
        """All of this kind that `read` depends on, as plain values."""
        return self.name, self.revision, self.protocol.ignore

    @abstractmethod
    def read(self, raster: Raster, spec: SourceSpec, *, is_reference: bool) -> Reading:
        """The layer that stored values stand for. Raises InputError rather than guess."""

    def read_stored(self, raster: Raster) -> Reading:
        """A layer that was read once already, as bundles and packs hold it."""
        return Reading(raster.values, raster.encoding)

    def soft_values(self, raster: Raster, spec: SourceSpec) -> Array | None:
        """The probabilities or scores that a file's layer is decided from, if it has any."""
        return None

    def as_decisions(self) -> "LayerKind[Any]":
        """The kind that reads a stage's decisions for parity, in which every pixel counts."""
        return self

    @abstractmethod
    def size(self, layer: Layer) -> tuple[int, int]:
        """Its width and height."""

    @abstractmethod
    def empty(self, width: int, height: int) -> Layer:
        """The layer that predicts nothing."""

    @abstractmethod
    def resized(self, layer: Layer, width: int, height: int) -> Layer:
        """The layer at another size, by nearest neighbour."""

    # Storing

    @abstractmethod
    def fingerprint(self, layer: Layer, bits: Bits | None = None) -> Fingerprint:
        """Makes the layer read-only, and hashes it. `bits` are its own, if they are known."""

    @abstractmethod
    def pack(self, layer: Layer, bits: Bits | None = None) -> bytes:
        """A quick, lossless encoding for the cache. `bits` are those of its fingerprint."""

    @abstractmethod
    def unpack(self, blob: bytes) -> Layer:
        """The inverse of `pack`."""

    def pack_scored(self, layer: Layer, bits: Bits | None, derived: Mapping[str, Any]) -> bytes:
        """`pack`, which may use what counters have derived from the layer."""
        return self.pack(layer, bits)

    def small_masks(self, blobs: Sequence[bytes]) -> ManyBits | None:
        """For a kind whose layers are regions, those that can be read without unpacking each."""
        return None

    @abstractmethod
    def to_file(self, layer: Layer) -> bytes:
        """A lossless file in a common format, for bundles."""

    @abstractmethod
    def from_file(self, content: bytes, dtype: str, width: int, height: int) -> Layer:
        """The inverse of `to_file`. Raises ValueError for anything else."""

    def example_names(self, role: str) -> list[str]:
        """The files of an illustrated case that hold a layer. All but the first may be absent."""
        return [role + self.file_suffix]

    def example_files(self, role: str, layer: Layer, colors: Mapping[str, str]) -> dict[str, bytes]:
        """The first of those files. `colors` has each role and "ignored"."""
        return {role + self.file_suffix: self.to_file(layer)}

    def further_example_files(
        self, role: str, layer: Layer, colors: Mapping[str, str]
    ) -> dict[str, bytes]:
        """Any others. Their bytes must follow from the layer alone, since they are compared."""
        return {}

    def from_example_files(
        self,
        role: str,
        files: Mapping[str, bytes],
        colors: Mapping[str, str],
        *,
        dtype: str,
        size: tuple[int, int],
    ) -> Layer:
        """The inverse of `example_files`, given at least the first. Raises DamagedFile."""
        name = role + self.file_suffix
        try:
            return self.from_file(files[name], dtype, *size)
        except ValueError as error:
            raise DamagedFile(name, str(error)) from error

    # Drawing

    @abstractmethod
    def region(self, layer: Layer, class_id: int | None = None) -> Mask | None:
        """The layer, or one class of it, as a region; None if it cannot be shown as one."""

    @abstractmethod
    def error(self, prediction: Layer, reference: Layer, class_id: int | None = None) -> Shades:
        """How wrong each pixel is."""

    @abstractmethod
    def differing(self, first: Layer, second: Layer) -> Mask:
        """The pixels at which two layers differ at all."""

    @abstractmethod
    def value_text(self, layer: Layer, x: int, y: int, class_names: Mapping[int, str]) -> str:
        """What the layer holds at one pixel, for the readout."""

    def class_map(self, layer: Layer) -> LabelMap:
        """Each pixel's class. Without classes, the foreground is class 1."""
        region = self.region(layer)
        assert region is not None
        return region.view(np.uint8)

    def opacity(self, layer: Layer) -> Shades:
        """How much of each pixel the layer covers."""
        return full_scale(self.class_map(layer) != 0)

    def ignored(self, reference: Layer) -> Mask | None:
        """The pixels that count nowhere, if there are any."""
        return None

    def band(self, reference: Layer, given: MaskLayer | None) -> Mask | None:
        """The unknown band that band scores cover, if this kind has one."""
        return None

    def overlay(
        self, layer: Layer, color: Rgb, class_color: Callable[[int], Rgb]
    ) -> IndexedPicture | None:
        """RGBA to lay on the photo in a report; None if `example_files` can be laid on it."""
        return None

    # Refining

    def to_refiner(self, layer: Layer) -> object:
        """A copy of the layer that a refiner may change at will."""
        raise self._not_refinable()

    def from_refiner(self, values: Array) -> Layer:
        """The layer that a refiner's result stands for. Raises InputError if there is none."""
        raise self._not_refinable()

    def to_stage_file(self, layer: Layer) -> bytes:
        """A file from which `read` gives the layer back, with no options."""
        return self.to_file(layer)

    def _not_refinable(self) -> InputError:
        return InputError(
            f"Layers of the kind {self.name!r} cannot be refined.",
            "Save the refined results yourself, and add them as a stage.",
        )


def full_scale(mask: Mask) -> Shades:
    """255 inside the region and 0 outside."""
    return mask.view(np.uint8) * np.uint8(255)
