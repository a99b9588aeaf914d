"""Means, changes, gates and selection, from results alone: no pixels and no files."""
