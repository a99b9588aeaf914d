"""The versions of the libraries that decode, draw or measure pixels."""

from functools import cache

import cv2
import PIL

_KNOWN_BY_METADATA = ("pycocotools", "tifffile", "imagecodecs")
"""These are slow to import, or have no version attribute."""


@cache
def library_versions() -> dict[str, str]:
    """The version of each such library that is installed, by name.

    Releases of OpenCV and Pillow fill the same polygon differently, so a result that one of
    them produced is only valid for that release.
    """
    from importlib import metadata  # Workers start sooner without it.

    versions = {"OpenCV": cv2.__version__, "Pillow": PIL.__version__}
    for name in _KNOWN_BY_METADATA:
        for distribution in metadata.distributions(name=name):
            versions.setdefault(name, distribution.version)
    return versions
