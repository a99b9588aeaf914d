"""Changes to a corpus's sources, as the import dialog and `init` make them."""

import os
from pathlib import Path

from msgspec.structs import replace

from segviewer.model.config import PHOTOS, REFERENCE, RESERVED_NAMES, TRIMAPS, Config, SourceSpec
from segviewer.sources.discovery import source_specs

_PATH_OPTIONS = ("path", "colors", "names", "pngs")


def with_sources(config: Config, sources: dict[str, SourceSpec]) -> Config:
    """A role that was taken away is set to "", or detection would fill it again."""
    roles = {
        name: sources.get(name) or (None if getattr(config, name) is None else "")
        for name in (REFERENCE, PHOTOS, TRIMAPS)
    }
    stages = {name: spec for name, spec in sources.items() if name not in RESERVED_NAMES}
    compare = tuple(pair for pair in config.compare if set(pair) <= set(stages))
    return replace(config, **roles, stages=stages, compare=compare)


def spelled_from(root: Path, path: Path) -> str:
    """Relative where it lies inside the corpus, so that the corpus can move."""
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)


def with_absolute_paths(config: Config, root: Path) -> Config:
    """For a file that is kept away from its corpus."""

    def absolute(value: object) -> object:
        return (
            os.path.normpath(root / os.path.expanduser(value))
            if value and isinstance(value, str)
            else value
        )

    sources = {
        name: replace(spec, **{key: absolute(getattr(spec, key)) for key in _PATH_OPTIONS})
        for name, spec in source_specs(config).items()
    }
    moved = with_sources(config, sources)
    return replace(
        moved,
        name=config.name or root.name,
        cases=absolute(config.cases),
        classes=absolute(config.classes),
    )
