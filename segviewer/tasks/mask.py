"""Binary masks as a kind of layer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from segviewer.model.config import REFERENCE, SourceSpec
from segviewer.pixels import Array, Mask, MaskLayer, Shades
from segviewer.pixels.bits import ManyBits
from segviewer.pixels.codec import picture_to_png, small_masks
from segviewer.pixels.decode import Raster
from segviewer.pixels.geometry import outline
from segviewer.pixels.reading import Reading
from segviewer.pixels.svg import mask_to_svg, svg_to_mask
from segviewer.tasks.array_kind import ArrayKind, wrong_refiner_values
from segviewer.tasks.kind import DamagedFile, full_scale
from segviewer.tasks.mask_reading import IGNORED, read_mask

_IGNORE_SVG = "reference-ignore.svg"


@dataclass(frozen=True)
class MaskKind(ArrayKind):
    """A layer of 0 and 1, in which a reference may also mark pixels as ignored."""

    marks_ignored: bool = True
    """False where a stage plays the reference."""
    threshold: float | None = None
    """Replaces the threshold of every source."""

    name = "mask"
    revision = 2
    is_binary = True

    @property
    def reading_key(self) -> object:
        return super().reading_key, self.marks_ignored, self.threshold

    def read(self, raster: Raster, spec: SourceSpec, *, is_reference: bool) -> Reading:
        return read_mask(
            raster,
            self._with_threshold(spec),
            ignore=self.protocol.ignore,
            is_reference=is_reference and self.marks_ignored,
        )

    def soft_values(self, raster: Raster, spec: SourceSpec) -> Array | None:
        return super().soft_values(raster, self._with_threshold(spec))

    def _with_threshold(self, spec: SourceSpec) -> SourceSpec:
        if self.threshold is None:
            return spec
        return msgspec.structs.replace(spec, threshold=self.threshold)

    def as_decisions(self) -> "MaskKind":
        return replace(self, marks_ignored=False)

    def example_names(self, role: str) -> list[str]:
        names = [f"{role}-mask.svg"]
        if role == REFERENCE:
            names.append(_IGNORE_SVG)
        return names

    def example_files(
        self, role: str, layer: MaskLayer, colors: Mapping[str, str]
    ) -> dict[str, bytes]:
        return {f"{role}-mask.svg": mask_to_svg(self.region(layer), colors[role])}

    def further_example_files(
        self, role: str, layer: MaskLayer, colors: Mapping[str, str]
    ) -> dict[str, bytes]:
        files = {f"{role}-outline.svg": mask_to_svg(outline(self.region(layer)), colors[role])}
        ignored = self.ignored(layer)
        if ignored is not None:
            files[_IGNORE_SVG] = mask_to_svg(ignored, colors["ignored"])
        return files

    def from_example_files(
        self,
        role: str,
        files: Mapping[str, bytes],
        colors: Mapping[str, str],
        *,
        dtype: str,
        size: tuple[int, int],
    ) -> MaskLayer:
        def drawn(name: str, color: str) -> Mask:
            try:
                return svg_to_mask(files[name], *size, color)
            except ValueError as error:
                raise DamagedFile(name, str(error)) from error

        layer = drawn(f"{role}-mask.svg", colors[role]).view(np.uint8)
        if role == REFERENCE and _IGNORE_SVG in files:
            ignored = drawn(_IGNORE_SVG, colors["ignored"])
            if layer[ignored].any():
                raise DamagedFile(f"{role}-mask.svg", "it covers pixels that are ignored")
            layer[ignored] = IGNORED
        return layer

    def small_masks(self, blobs: Sequence[bytes]) -> ManyBits:
        return small_masks(blobs)

    def region(self, layer: MaskLayer, class_id: int | None = None) -> Mask:
        return np.equal(layer, 1)

    def error(
        self, prediction: MaskLayer, reference: MaskLayer, class_id: int | None = None
    ) -> Shades:
        predicted, expected = scored_regions(prediction, reference)
        return full_scale(predicted ^ expected)

    def ignored(self, reference: MaskLayer) -> Mask | None:
        return _ignored(reference)

    def value_text(self, layer: MaskLayer, x: int, y: int, class_names: Mapping[int, str]) -> str:
        value = layer[y, x]
        return "ignore" if value == IGNORED else str(value)

    def to_refiner(self, layer: MaskLayer) -> Mask:
        return self.region(layer)

    def from_refiner(self, values: Array) -> MaskLayer:
        if values.dtype == np.bool_:
            # Pillow's 1-bit images give booleans whose bytes are 0 and 255.
            foreground = values.view(np.uint8) != 0
        else:
            foreground = values != 0
            marks = values[foreground]
            if not ((marks == 1).all() or (marks == 255).all()):
                raise wrong_refiner_values(values, "booleans, or only 0 and 1, or only 0 and 255")
        return np.ascontiguousarray(foreground).view(np.uint8)

    def to_stage_file(self, layer: MaskLayer) -> bytes:
        return picture_to_png(layer * np.uint8(255))


def _ignored(reference: MaskLayer) -> Mask | None:
    if reference.max() != IGNORED:
        return None
    return np.equal(reference, IGNORED)


def scored_regions(prediction: MaskLayer, reference: MaskLayer) -> tuple[Mask, Mask]:
    """Both layers as regions, with the ignored pixels cleared."""
    ignored = _ignored(reference)
    if ignored is None:
        return prediction.view(np.bool_), reference.view(np.bool_)
    return prediction.view(np.bool_) & ~ignored, np.equal(reference, 1)
