"""Procedural corpora, written as ordinary files."""

from segviewer.demo.writer import TASKS, is_demo, write_demo

__all__ = ["TASKS", "is_demo", "write_demo"]
