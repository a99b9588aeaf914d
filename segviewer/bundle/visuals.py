"""The illustrative cases and their manifest.

The writer describes a case from its pixels, and the verifier from its files alone. Every draft is
verified, so each exported picture has been rebuilt and re-scored before the bundle exists.
"""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from PIL.PngImagePlugin import PngImageFile

from segviewer.analysis.changes import gains
from segviewer.analysis.examples import (
    HEADINGS,
    Example,
    Selection,
    credit_line,
    credits_of,
    select,
    selection_rule,
)
from segviewer.bundle import assets
from segviewer.bundle.close_up import CHANGE_VIEW, close_up
from segviewer.bundle.formats import FORMATS
from segviewer.bundle.measurements import count_differences
from segviewer.bundle.schema import Manifest, Mismatch, SelectionRecord, Specification
from segviewer.model.case import CasePixels
from segviewer.model.config import PHOTOS
from segviewer.model.results import Results
from segviewer.pixels import Array
from segviewer.pixels.codec import picture_to_png
from segviewer.pixels.geometry import Box, bounding_box
from segviewer.pixels.hashes import pixels_sha256, sha256
from segviewer.pixels.indexed import IndexedPicture
from segviewer.pixels.photos import browsers_show_as_decoded, decode_photo, read_photo_header
from segviewer.render.colors import ROLE_COLORS
from segviewer.support.errors import InputError
from segviewer.tasks import make_task
from segviewer.tasks.base import Task

_SCOPE = "These cases are illustrations. They do not estimate typical quality; the tables do."
_METHODS = {
    "picks": "",
    "failures": " Then every case that declined or misses a gate's limit, "
    "and a seeded sample of the rest.",
    "all": " Then every other case.",
}
_CLOSE_UP = "close_up_xyxy_exclusive"
_NO_PHOTO: dict[str, Any] = dict.fromkeys(
    ("photo_file", "shown_photo", "photo_orientation", "rgb_sha256")
)


class Illustration(NamedTuple):
    """One case's files by name, its layers by role, and the manifest's facts about its pictures."""

    files: Mapping[str, bytes]
    layers: dict[str, Array]
    facts: dict[str, Any]


@dataclass(frozen=True)
class Illustrator:
    spec: Specification
    results: Results
    record: SelectionRecord

    @cached_property
    def task(self) -> Task:
        return make_task(self.results.task, self.results.protocol)

    @cached_property
    def selection(self) -> Selection:
        return select(
            self.results,
            self.record.stages,
            self.record.metric,
            self.spec.contents.visuals,
            edits=self.record.edits,
            gates=self.spec.gates,
            public=self.spec.contents.public,
            prefers_found=self._explains,
        )

    @property
    def _explains(self) -> bool:
        return FORMATS[self.spec.format_version].explains

    def _close_up(self, index: int, layers: Mapping[str, Any]) -> tuple[Box, IndexedPicture]:
        gain = gains(self.results, self.record.stages, self.record.metric)[index]
        return close_up(self.task, layers, float(gain))

    def manifest(self, entries: list[dict[str, Any]], runtime: dict[str, str]) -> Manifest:
        among = "fully attributed cases" if self.spec.contents.public else "scored cases"
        label = self.results.metric(self.record.metric).label
        method = (
            f"By {label} from {' to '.join(self.record.stages)}, among {among}: the "
            "largest gain, the largest drop, and the case nearest the median change of all cases, "
            "unless the user chose another; and any that the user pinned."
        )
        if self._explains:
            record, public = self.record, self.spec.contents.public
            method = selection_rule(self.results, record.stages, record.metric, public=public)
        subset = f" They come from a subset: {self.spec.subset.filter}." if self.spec.subset else ""
        return Manifest(
            _SCOPE + subset,
            method + _METHODS[self.spec.contents.visuals],
            self.record,
            self.selection.empty_roles,
            self.selection.left_out,
            ROLE_COLORS,
            runtime,
            entries,
        )

    def directory(self, number: int, example: Example) -> str:
        """Valid on every system, and never a reserved name, whatever the case id holds."""
        slug = re.sub(r"[^A-Za-z0-9]+", "-", self.results.case_ids[example.index])[:60]
        return f"{number:03}-{slug}".rstrip("-").replace("--", "-")

    def illustrate(self, example: Example, pixels: CasePixels, photo: bytes | None) -> Illustration:
        """Makes a case's files. `photo` is the content of its photo's file."""
        files: dict[str, bytes] = {}
        layers = {role: pixels.layers[name] for role, name in self._roles(example).items()}
        for role, layer in layers.items():
            files |= assets.layer_files(self.task, role, layer)
            if (view := assets.overlay(self.task, role, layer, self.results)) is not None:
                png = picture_to_png(view.rgba()) if self._is_format_1 else view.to_png()
                files[f"{role}-view.png"] = png
        facts = dict(_NO_PHOTO)
        if photo is not None and pixels.photo is not None:
            name = assets.photo_name(photo)
            files[name] = photo
            rgb = self._decoded(photo, pixels.orientation) if self._is_format_1 else pixels.photo
            facts = self._photo_facts(name, photo, rgb, pixels.orientation)
            if facts["shown_photo"] == assets.PHOTO_VIEW:
                files[assets.PHOTO_VIEW] = picture_to_png(pixels.photo)
        if self._explains:
            box, change = self._close_up(example.index, layers)
            files[CHANGE_VIEW] = change.to_png()
            facts[_CLOSE_UP] = list(box)
        return Illustration(files, layers, facts)

    def rebuild(
        self, example: Example, files: Mapping[str, bytes], orientation: int
    ) -> Illustration:
        """Raises Mismatch, with a name from `files`, unless they rebuild what was scored."""
        layers, expected = {}, set()
        for role, source in self._roles(example).items():
            layers[role], names = self._rebuilt(example.index, role, source, files)
            expected |= names
        facts = self._photo(example.index, files, orientation)
        if self._explains:
            box, change = self._close_up(example.index, layers)
            _check_picture(CHANGE_VIEW, files, change, "the masks")
            expected.add(CHANGE_VIEW)
            facts[_CLOSE_UP] = list(box)
        if stray := sorted(files.keys() - expected - {facts["photo_file"], facts["shown_photo"]}):
            raise Mismatch(stray[0], "it is not one of this case's files")
        return Illustration(files, layers, facts)

    def entry(self, number: int, example: Example, illustration: Illustration) -> dict[str, Any]:
        """The case's entry in the manifest. Raises Mismatch unless it has its recorded counts."""
        results, edits = self.results, self.record.edits
        case_id, (width, height) = results.case_ids[example.index], results.sizes[example.index]
        files, layers, facts = illustration
        credits = credits_of(results, example.index, edits)
        return {
            "case_id": case_id,
            "selection_role": example.role,
            "chosen_by": example.chosen_by,
            "suggested_heading": edits.headings.get(case_id) or HEADINGS[example.role],
            "asset_directory": self.directory(number, example),
            "width": int(width),
            "height": int(height),
            **credits,
            "credit_line": credit_line(credits),
            "credits_edited": case_id in edits.credits,
            **facts,
            **self._rescored(example.index, layers),
            "changed_mask_pixels_raw_to_test": int(
                np.count_nonzero(self.task.kind.differing(layers["raw"], layers["test"]))
            ),
            "masks": {role: self._mask_facts(role, layer) for role, layer in layers.items()},
            "assets": {name: _asset_facts(name, content) for name, content in files.items()},
        }

    def sources(self, example: Example) -> list[str]:
        return list(self._roles(example).values())

    def _roles(self, example: Example) -> dict[str, str]:
        return assets.role_sources(self.record.stages, self.results, example.index)

    def _rebuilt(
        self, index: int, role: str, source: str, files: Mapping[str, bytes]
    ) -> tuple[Array, set[str]]:
        column, name = self.results.layers[source], assets.exact_names(self.task, role)[0]
        dtype = column.kinds[column.kind[index]][0]
        kind = self.task.kind_of(source)
        width, height = self.results.sizes[index].tolist()
        layer = assets.rebuilt_layer(kind, role, files, dtype, (width, height))
        if kind.fingerprint(layer).sha256.hex() != column.pixels_hash(index):
            raise Mismatch(name, "its pixels are not the ones that were scored")
        names = {name}
        for other, content in assets.further_files(self.task, role, layer).items():
            if files.get(other) != content:
                raise Mismatch(other, f"it does not follow from {name}")
            names.add(other)
        if (view := assets.overlay(self.task, role, layer, self.results)) is not None:
            _check_picture(f"{role}-view.png", files, view, name)
            names.add(f"{role}-view.png")
        return layer, names

    @property
    def _bands(self) -> tuple[int, ...]:
        return self.spec.sources[PHOTOS].display_spec().bands

    @property
    def _is_format_1(self) -> bool:
        return self.spec.format_version == 1

    def _decoded(self, photo: bytes, orientation: int) -> Array:
        return decode_photo(photo, orientation, bands=self._bands, as_in_bundle_1=self._is_format_1)

    def _photo_facts(self, name: str, photo: bytes, rgb: Array, orientation: int) -> dict[str, Any]:
        is_plain = browsers_show_as_decoded(photo, as_in_bundle_1=self._is_format_1)
        return {
            "photo_file": name,
            "shown_photo": name if is_plain and not self._bands else assets.PHOTO_VIEW,
            "photo_orientation": orientation,
            "rgb_sha256": pixels_sha256(rgb),
        }

    def _photo(self, index: int, files: Mapping[str, bytes], orientation: int) -> dict[str, Any]:
        column = self.results.layers.get(PHOTOS)
        name = next((each for each in files if each.startswith("photo.")), None)
        if name is None:
            return dict(_NO_PHOTO)
        if column is None or sha256(files[name]) != column.source_hash(index):
            raise Mismatch(name, "it is not the photo that was recorded for this case")
        try:
            if orientation not in (1, read_photo_header(files[name]).orientation):
                raise Mismatch(name, f"it has no EXIF orientation {orientation}")
            rgb = self._decoded(files[name], orientation)
        except InputError as error:
            raise Mismatch(name, error.cause) from error
        facts = self._photo_facts(name, files[name], rgb, orientation)
        if facts["shown_photo"] == assets.PHOTO_VIEW:
            # Versions of a JPEG decoder may differ by a level or two.
            _check_picture(assets.PHOTO_VIEW, files, rgb, name, slack=2)
        return facts

    def _rescored(self, index: int, layers: dict[str, Array]) -> dict[str, Any]:
        scores: dict[str, dict[str, float | None]] = {}
        largest = 0.0
        for role, stage in zip(("raw", "test"), self.record.stages, strict=True):
            measured = self.task.measure(layers[role], layers["reference"], layers.get("band"))
            scores[role] = {metric.id: metric.formula(measured) for metric in self.results.metrics}
            name = assets.exact_names(self.task, role)[0]
            recorded = self.results.stages[stage].measurement(index)
            if faults := count_differences(recorded, measured, self.spec):
                raise Mismatch(name, f"by its pixels, the recorded {faults[0]}")
            for metric_id, score in scores[role].items():
                gap = abs((score or 0) - (self.results.score(index, stage, metric_id) or 0))
                largest = max(largest, gap)
        return {"recomputed_metrics": scores, "maximum_metric_difference_from_record": largest}

    def _mask_facts(self, role: str, layer: Array) -> dict[str, Any]:
        # A band's foreground is recorded by the rule of the task's own layers.
        region = self.task.kind.region(layer)
        if region is None:
            region = self.task.kind.class_map(layer) != 0
        box = bounding_box(region)
        return {
            "foreground_pixels": int(np.count_nonzero(region)),
            "foreground_bbox_xyxy_exclusive": box and list(box),
            "binary_pixels_sha256": pixels_sha256(region),
            "pixels_sha256": assets.kind_of(self.task, role).fingerprint(layer).sha256.hex(),
        }


def _asset_facts(name: str, content: bytes) -> dict[str, Any]:
    return {
        "bytes": len(content),
        "sha256": sha256(content),
        "one_pixel_high_runs": content.count(b"z") if name.endswith(".svg") else None,
        # `Illustrator.rebuild` raises for any file that is not exact, and then no bundle appears.
        "exact_reconstruction_verified": name != assets.PHOTO_VIEW,
    }


def _gap(first: Array, second: Array) -> int:
    return int((np.maximum(first, second) - np.minimum(first, second)).max())


def _check_picture(
    name: str,
    files: Mapping[str, bytes],
    expected: Array | IndexedPicture,
    origin: str,
    slack: int = 0,
) -> None:
    """By pixels: PNG bytes vary with the compressor's version."""
    try:
        with PngImageFile(io.BytesIO(files.get(name, b""))) as image:
            if isinstance(expected, IndexedPicture):
                is_same = expected.is_shown_by(image)
            else:
                found = np.asarray(image) if image.size == expected.shape[1::-1] else np.empty(0)
                is_same = found.shape == expected.shape and _gap(found, expected) <= slack
    except (OSError, SyntaxError, ValueError):
        is_same = False
    if not is_same:
        raise Mismatch(name, f"it does not follow from {origin}")
