"""The counters that explain a change: kinds of error, and the attributes of a case."""

from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np

from segviewer.metrics.error_kinds import KindMap, changed_kinds, classify_errors
from segviewer.model.counter import Counter, Counts, Measurement, integers
from segviewer.model.error_kinds import BROKEN_COUNTS, FIXED_COUNTS
from segviewer.model.tolerance import Tolerance, tolerance_px
from segviewer.pixels import Mask
from segviewer.pixels.geometry import Box, as_bytes, padded
from segviewer.tasks.kind import LayerKind

_DISC_PX = 9
_STEPS = (np.arange(_DISC_PX) - _DISC_PX // 2) ** 2
_DISC = (_STEPS[:, None] + _STEPS <= (_DISC_PX / 2) ** 2).view(np.uint8)


class ChangeLayers(NamedTuple):
    """What a counter of changes is given: two stages' layers and their reference."""

    kind: LayerKind[Any]
    before: Any
    after: Any
    reference: Any

    def regions(self, class_id: int | None = None) -> list[Mask]:
        """All three as regions, with the ignored pixels cleared."""
        ignored = self.kind.ignored(self.reference)
        regions = []
        for layer in (self.before, self.after, self.reference):
            region = self.kind.region(layer, class_id)
            assert region is not None
            regions.append(region if ignored is None else region & ~ignored)
        return regions


def kind_maps(
    before: Mask, after: Mask, reference: Mask, tolerance: Tolerance
) -> tuple[KindMap, KindMap]:
    """The kinds of error of two stages."""
    radius_px = tolerance_px(tolerance, reference.shape[1], reference.shape[0])
    return classify_errors(before, reference, radius_px), classify_errors(
        after, reference, radius_px
    )


def _count_kinds(
    class_id: int | None, layers: ChangeLayers, *, tolerance: Tolerance
) -> Measurement:
    before, after, reference = layers.regions(class_id)
    counts = dict.fromkeys((*FIXED_COUNTS, *BROKEN_COUNTS), 0)
    if not np.array_equal(before, after):
        fixed, broken = changed_kinds(*kind_maps(before, after, reference, tolerance))
        counts = dict(zip(counts, [*fixed.tolist(), *broken.tolist()], strict=True))
    overlap, union = np.count_nonzero(before & reference), np.count_nonzero(before | reference)
    return Measurement({**counts, "earlier_overlap": int(overlap), "earlier_union": int(union)})


def kinds_counter(class_id: int | None = None) -> Counter:
    """Counts the fixed and the broken pixels of each kind, in a mask or in one class."""
    return Counter(
        id="error_kinds",
        count=partial(_count_kinds, class_id),
        counts=integers(*FIXED_COUNTS, *BROKEN_COUNTS, "earlier_overlap", "earlier_union"),
        settings=("tolerance",),
        constants=class_id,
    )


def _count_shape(layers: ChangeLayers) -> Measurement:
    baseline, _, reference = layers.regions()
    box, (height, width) = Box.around(reference), reference.shape
    inside = as_bytes(padded(reference, box, _DISC_PX))
    area = cv2.countNonZero(inside)
    on_frame = area and (0 in (box.left, box.top) or box.right == width or box.bottom == height)
    pieces = as_bytes(padded(baseline, Box.around(baseline), 1))
    # Each count includes the label 0, and the second also the background around the mask.
    fragments = cv2.connectedComponents(pieces, connectivity=8)[0] - 1
    fragments += cv2.connectedComponents(pieces ^ np.uint8(1), connectivity=4)[0] - 2
    counts: Counts = {
        "area": area,
        "thin": area - cv2.countNonZero(cv2.morphologyEx(inside, cv2.MORPH_OPEN, _DISC)),
        "touches_frame": int(bool(on_frame)),
        "fragments": fragments,
    }
    return Measurement(counts)


SHAPE = Counter(
    id="case_shape",
    count=_count_shape,
    counts=integers("area", "thin", "touches_frame", "fragments"),
)
"""Measures the reference and the earlier stage."""
