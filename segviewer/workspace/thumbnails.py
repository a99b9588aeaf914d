"""Small pictures of what each candidate for a source holds."""

from pathlib import Path

import cv2
import numpy as np

from segviewer.engine.loading import CaseLoader
from segviewer.model.candidates import Candidate, Use
from segviewer.model.config import REFERENCE, Config
from segviewer.model.files import fetch
from segviewer.pixels import Array
from segviewer.pixels.channels import holds_class_scores, most_likely_class, plane_of
from segviewer.sources.detection.samples import decoded
from segviewer.sources.discovery import open_corpus
from segviewer.sources.folder import file_locator
from segviewer.support.errors import InputError
from segviewer.workspace.proposal import source_of


def thumbnail(root: Path, candidate: Candidate, width: int, height: int) -> Array | None:
    """An RGB picture that fits in the given size, or None if there is nothing to show."""
    if candidate.use is Use.NONE or candidate.only_predictions:
        return None
    try:
        values = _stored_values(candidate) if candidate.example else _drawn(root, candidate)
    except InputError:
        return None
    if values is None:
        return None
    scale = min(width / values.shape[1], height / values.shape[0])
    size = max(round(values.shape[1] * scale), 1), max(round(values.shape[0] * scale), 1)
    picture = _stretched(values)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_NEAREST
    small = cv2.resize(picture, size, interpolation=method)
    return small if small.ndim == 3 else np.dstack([small] * 3)


def _stored_values(candidate: Candidate) -> Array:
    locator = file_locator(candidate.label, str(candidate.example))
    raster, options = decoded(fetch(locator), locator), source_of(candidate)
    if holds_class_scores(raster):
        reading = most_likely_class(raster, options)
    else:
        reading = plane_of(raster, options, palette_as_color=True)
    values: Array = reading.pixels
    return values


def _drawn(root: Path, candidate: Candidate) -> Array | None:
    """The first case of a file or a folder of shapes."""
    corpus = open_corpus(root, Config(reference=source_of(candidate), stages={}))
    pixels = CaseLoader(corpus, None).load(corpus.case_ids[0], [], None, photo=False)
    layer: Array | None = pixels.layers.get(REFERENCE)
    return layer


def _stretched(values: Array) -> Array:
    """Bytes that span their whole range, so that ids of 0 and 1 are not black on black."""
    if values.dtype == np.uint8 and values.ndim == 3:
        return np.ascontiguousarray(values)
    finite = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
    low = min(float(finite.min()), 0)
    stretched: Array = (finite - low) * (255 / max(float(finite.max()) - low, 1e-6))
    return stretched.astype(np.uint8)
