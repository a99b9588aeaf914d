"""Opens a corpus from its sources, with the stages that replays have added."""

import os
from pathlib import Path

from segviewer.cache.findings import Findings
from segviewer.model.config import Config
from segviewer.replay.discovery import find_replays, replay_folders
from segviewer.replay.stages import with_replays, with_replays_listed
from segviewer.sources import discovery
from segviewer.sources.base import Corpus
from segviewer.sources.config_file import config_path_of, read_config
from segviewer.sources.named import NamedSources


def open_corpus(
    path: Path,
    config: Config | None = None,
    named: NamedSources | None = None,
    *,
    findings: Findings | None = None,
) -> Corpus:
    """`config` stands in for the file's, and `named` overrides either."""
    path = Path(os.path.abspath(path))
    config_path = config_path_of(path)
    if config is None:
        config = read_config(config_path) if config_path.exists() else Config()
    if named:
        config = named.applied_to(config, config_path.parent)
    folders = replay_folders(config_path.parent)
    if not folders:
        return discovery.open_corpus(path, config, findings=findings)
    replays = find_replays(folders, config)
    if named and named.stages is not None:
        replays = replays.descended_from(named.stages)
    corpus = discovery.open_corpus(path, with_replays_listed(config, replays), findings=findings)
    return with_replays(corpus, replays)
