"""Opens a corpus from its sources."""

from pathlib import Path

from segviewer.model.config import Config
from segviewer.sources import discovery
from segviewer.sources.base import Corpus


def open_corpus(path: Path, config: Config | None = None) -> Corpus:
    return discovery.open_corpus(path, config)
