"""The versions of the bundle format. Each bundle is verified by the rules of its own."""

from segviewer.bundle.formats.base import BundleFormat
from segviewer.bundle.formats.v1 import FORMAT_1
from segviewer.bundle.formats.v2 import FORMAT_2

FORMATS: dict[int, BundleFormat] = {1: FORMAT_1, 2: FORMAT_2}


def newest_format() -> BundleFormat:
    """The one that `export` and `pack` write."""
    return FORMATS[max(FORMATS)]
