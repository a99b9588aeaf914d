"""Fills in what `segviewer.toml` leaves out, and says what was decided."""
