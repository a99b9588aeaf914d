"""Finds the files of a corpus and reads them: a module per input format."""
