"""The revisions of the code that all formats, or all counters, share.

Formats, layer kinds and counters each have a `revision` of their own. A golden test fails when any
of them yields something new while its revisions stay the same.
"""

from segviewer.support.libraries import library_versions
from segviewer.support.version import __version__

READING_REVISION = 2
"""Raise it when shared code, such as a decoder, gives other pixels or warnings."""
MEASURING_REVISION = 1
"""Raise it when shared code, such as a distance transform, gives other counts."""


def reading_versions() -> dict[str, object]:
    """The part of a cache key that identifies the code that reads layers."""
    return {"segviewer": __version__, "libraries": library_versions(), "reading": READING_REVISION}


def measuring_versions() -> dict[str, object]:
    """The part of a cache key that identifies the code that counts."""
    return {
        "segviewer": __version__,
        "libraries": library_versions(),
        "measuring": MEASURING_REVISION,
    }
