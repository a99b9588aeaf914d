"""The former home of `VERBATIM`."""

from segviewer.model.config import VERBATIM as VERBATIM
