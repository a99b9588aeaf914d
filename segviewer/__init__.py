"""segviewer."""
