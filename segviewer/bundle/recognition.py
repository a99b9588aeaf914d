"""Tells a bundle or a pack from a corpus, without loading what reads them."""

from pathlib import Path

from segviewer.bundle.schema import CHECKSUMS, SPECIFICATION
from segviewer.cache.pack_file import is_pack_file


def looks_like_bundle(path: Path) -> bool:
    if path.is_dir():
        return (path / SPECIFICATION).is_file() and (path / CHECKSUMS).is_file()
    return path.suffix.lower() == ".zip" or is_pack_file(path)
