"""Errors, progress, atomic files and resources."""
