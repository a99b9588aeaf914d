"""The public Python interface. Every name here is a lasting promise, so there are few."""

from segviewer.api.functions import from_arrays, open, verify
from segviewer.api.scores import Scores
from segviewer.api.workspace import Workspace
from segviewer.bundle.verification import Verification

__all__ = ["Scores", "Verification", "Workspace", "from_arrays", "open", "verify"]
