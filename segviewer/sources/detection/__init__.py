"""Fills in what `segviewer.toml` leaves out. `steps.complete` lists the steps in their order."""
