"""Which cases are resampled together."""

import numpy as np

from segviewer.bundle.columns import Array, CaseColumns

_PHOTOS = "images"


def photo_numbers(cases: CaseColumns, group: str | None) -> Array:
    """Cases share a number by their group, else by their `image_id`, else by their photo."""
    firsts = np.arange(len(cases))
    has_owner = np.zeros(len(cases), np.bool_)
    for tag in (group, "image_id"):
        first_of: dict[str, int] = {}
        for case, text in enumerate(cases.tags.get(tag or "", ())):
            if text and not has_owner[case]:
                firsts[case], has_owner[case] = first_of.setdefault(text, case), True
    if photos := cases.layers.get(_PHOTOS):
        rest = np.flatnonzero(photos.present & ~has_owner)
        hashes = photos.source_sha256[rest].view("V32").ravel()
        _, first, numbers = np.unique(hashes, return_index=True, return_inverse=True)
        firsts[rest] = rest[first][numbers]
    # Each case now names the first case of its photo, and those are numbered in order.
    in_order: Array = np.unique(firsts, return_inverse=True)[1]
    return in_order
