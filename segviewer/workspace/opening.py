"""Opens a corpus from its sources, with the stages that replays have added."""

import os
from dataclasses import replace
from pathlib import Path

from segviewer.model.config import Config
from segviewer.replay.stages import Replays, find_replays, listing, replay_entries, with_replays
from segviewer.sources import discovery
from segviewer.sources.base import Corpus
from segviewer.sources.config_file import config_path_of, read_config
from segviewer.sources.named import NamedSources


def open_corpus(
    path: Path, config: Config | None = None, named: NamedSources | None = None
) -> Corpus:
    """`config` stands in for the file's, and `named` overrides either."""
    path = Path(os.path.abspath(path))
    config_path = config_path_of(path)
    if config is None:
        config = read_config(config_path) if config_path.exists() else Config()
    if named:
        config = named.applied_to(config, config_path.parent)
    folders = replay_entries(config_path.parent)
    if not folders:
        return discovery.open_corpus(path, config)
    replays = find_replays(folders, config)
    if named and named.stages is not None:
        replays = _descended_from(replays, set(named.stages))
    return with_replays(discovery.open_corpus(path, listing(config, replays)), replays)


def _descended_from(replays: Replays, stages: set[str]) -> Replays:
    """Leaves out the replays of stages that this run does not have."""
    while children := {
        stage.name
        for stage in replays.stages
        if stage.record.arguments.parent in stages and stage.name not in stages
    }:
        stages = stages | children
    return replace(replays, stages=[stage for stage in replays.stages if stage.name in stages])
