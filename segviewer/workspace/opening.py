"""Opens a corpus from its sources, with the stages that replays have added."""

import os
from pathlib import Path

from segviewer.model.config import CONFIG_NAME, Config
from segviewer.replay.stages import find_replays, listing, replay_entries, with_replays
from segviewer.sources import discovery
from segviewer.sources.base import Corpus
from segviewer.sources.config_file import read_config


def open_corpus(path: Path, config: Config | None = None) -> Corpus:
    """`config` stands in for the file's."""
    path = Path(os.path.abspath(path))
    config_path = path / CONFIG_NAME if path.is_dir() else path
    is_folder_corpus = path.exists() and config_path.suffix.lower() == ".toml"
    folders = replay_entries(config_path.parent) if is_folder_corpus else []
    if not folders:
        return discovery.open_corpus(path, config)
    if config is None:
        config = read_config(config_path) if config_path.exists() else Config()
    replays = find_replays(folders, config)
    return with_replays(discovery.open_corpus(path, listing(config, replays)), replays)
