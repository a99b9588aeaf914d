"""Opens a corpus: its configuration, completed by what its folders show."""

import os
from dataclasses import replace
from pathlib import Path

from msgspec.structs import replace as changed

from segviewer.model.config import (
    CONFIG_NAME,
    PHOTOS,
    REFERENCE,
    RESERVED_NAMES,
    TRIMAPS,
    ClassSpec,
    Config,
    SourceSpec,
    as_spec,
)
from segviewer.model.problem import Problem
from segviewer.model.text import natural_key
from segviewer.sources.base import Corpus, Source
from segviewer.sources.case_table import read_case_table
from segviewer.sources.config_file import read_config
from segviewer.sources.folder import is_image_name, is_litter, open_folder, printable, walk
from segviewer.support.errors import InputError
from segviewer.tasks import make_task

_FIRST_STAGES = ("raw", "test")


def open_corpus(path: Path, config: Config | None = None) -> Corpus:
    """Lists files and reads tables; decodes no pixels. `config` stands in for the file's."""
    path = Path(os.path.abspath(path))
    if not path.exists():
        raise InputError(f"{path} does not exist.", "Give a corpus folder or a segviewer.toml.")
    if not path.is_dir() and path.suffix.lower() != ".toml":
        raise InputError(f"{path} is not a corpus.", "Give a corpus folder or a segviewer.toml.")
    config_path = path / CONFIG_NAME if path.is_dir() else path
    root = config_path.parent
    if config is None:
        config = read_config(config_path) if config_path.exists() else Config()
    config = complete_config(root, config)
    task = make_task(config.task or "mask", config.protocol)
    sources = {name: _open_source(name, spec, root) for name, spec in source_specs(config).items()}
    case_ids = _case_ids(root, sources)
    problems = [problem for source in sources.values() for problem in source.problems]
    problems += _unpaired(sources, set(case_ids))
    corpus = Corpus(
        config.name or printable(root.name),
        root,
        config,
        task,
        case_ids,
        sources,
        classes=_classes(config),
        config_path=config_path,
    )
    if config.cases:
        tags, table_problems = read_case_table(root / config.cases, case_ids)
        corpus, problems = replace(corpus, tags=tags), problems + table_problems
    return replace(corpus, problems=tuple(problems))


def complete_config(root: Path, config: Config) -> Config:
    """Fills in every key that the folders can."""
    entries = {name.lower(): name for name in sorted(os.listdir(root)) if not is_litter(name)}
    for key in RESERVED_NAMES:
        if getattr(config, key) is None and key in entries and (root / entries[key]).is_dir():
            config = changed(config, **{key: entries[key]})
    if config.cases is None and "cases.csv" in entries:
        config = changed(config, cases=entries["cases.csv"])
    if config.stages is None:
        taken = [(root / spec.path).resolve() for spec in source_specs(config).values()]
        names = [name for name in entries.values() if _is_stage_folder(root / name, taken)]
        config = changed(config, stages={printable(n): n for n in sorted(names, key=stage_order)})
    return config


def stage_order(name: str) -> tuple[int, str]:
    known = name.lower() in _FIRST_STAGES
    return _FIRST_STAGES.index(name.lower()) if known else len(_FIRST_STAGES), natural_key(name)


def _is_stage_folder(folder: Path, taken: list[Path]) -> bool:
    if not folder.is_dir() or any(path.is_relative_to(folder.resolve()) for path in taken):
        return False
    # A bundle exported into its corpus holds masks, but is no stage.
    if (folder / "checksums.json").exists():
        return False
    return folder.name.lower() in _FIRST_STAGES or any(map(is_image_name, walk(folder)))


def source_specs(config: Config) -> dict[str, SourceSpec]:
    named = {REFERENCE: config.reference, PHOTOS: config.images, TRIMAPS: config.trimaps}
    return {name: as_spec(at) for name, at in (named | (config.stages or {})).items() if at}


def _open_source(name: str, spec: SourceSpec, root: Path) -> Source:
    path = root / os.path.expanduser(spec.path)
    if not path.is_dir():
        raise InputError(
            f"The source {name!r} is set to {path}, which is not a folder.",
            f"Correct its path in {CONFIG_NAME}.",
        )
    inside = Path(os.path.normpath(path)).is_relative_to(root)
    label = Path(os.path.relpath(path, root)).as_posix() if inside else name
    return open_folder(name, spec, path, printable(label))


def _case_ids(root: Path, sources: dict[str, Source]) -> list[str]:
    masks = [source.case_ids for name, source in sources.items() if name not in (PHOTOS, TRIMAPS)]
    case_ids = sorted(set().union(*masks), key=natural_key)
    if not case_ids:
        raise InputError(
            f"{root} holds no masks.",
            "Put them in folders named reference, raw and test, or try `segviewer demo`.",
        )
    return case_ids


def _unpaired(sources: dict[str, Source], case_ids: set[str]) -> list[Problem]:
    cause, remedy = "No mask has this name, so it was skipped.", "Add its masks, or remove it."
    return [
        Problem("", name, locator.label, cause, remedy, "warning")
        for name in (PHOTOS, TRIMAPS)
        if name in sources
        for stray in sources[name].case_ids
        if stray not in case_ids and (locator := sources[name].locate(stray))
    ]


def _classes(config: Config) -> dict[int, ClassSpec]:
    table = config.classes if isinstance(config.classes, dict) else {}
    for key in table:
        if not key.isdecimal():
            raise InputError(f"{key!r} in [classes] is not an id.", 'Write them as 1 = "name".')
    return {int(k): ClassSpec(v) if isinstance(v, str) else v for k, v in table.items()}
