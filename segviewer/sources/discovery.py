"""Opens a corpus: its configuration, completed by what its folders show."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from segviewer.cache.findings import Findings
from segviewer.model.case_table import CaseTable
from segviewer.model.config import CONFIG_NAME, PHOTOS, TRIMAPS, Config
from segviewer.model.problem import Problem
from segviewer.model.text import natural_key
from segviewer.sources.assembly import Assembly
from segviewer.sources.base import Corpus, Source
from segviewer.sources.case_table import Tags, read_case_table
from segviewer.sources.catalog import source_specs
from segviewer.sources.config_file import check_sources, read_config
from segviewer.sources.detection import commands, content, naming
from segviewer.sources.detection.data_sets import recognise_data_sets
from segviewer.sources.detection.draft import Draft
from segviewer.sources.detection.layout import Layout
from segviewer.sources.detection.names import stage_order
from segviewer.sources.folder import printable
from segviewer.sources.formats.base import CaseTags
from segviewer.sources.formats.registry import FORMATS
from segviewer.sources.place import Disk
from segviewer.support.errors import InputError
from segviewer.tasks import make_task

__all__ = ["complete_config", "detect_config", "open_corpus", "source_specs", "stage_order"]


def open_corpus(
    path: Path, config: Config | None = None, *, findings: Findings | None = None
) -> Corpus:
    """Lists files and reads tables; decodes only samples. `config` stands in for the file's."""
    path = Path(os.path.abspath(path))
    if not path.exists():
        raise InputError(f"{path} does not exist.", "Give a corpus folder or a segviewer.toml.")
    if not path.is_dir() and path.suffix.lower() != ".toml":
        raise InputError(f"{path} is not a corpus.", "Give a corpus folder or a segviewer.toml.")
    config_path = path / CONFIG_NAME if path.is_dir() else path
    root = config_path.parent
    if config is None:
        config = read_config(config_path) if config_path.exists() else Config()
    check_sources(config)
    if findings:
        findings = findings.within({format.name: format.revision for format in FORMATS})
    draft = Draft(Disk(root, findings), config)
    _complete(draft)
    config = draft.config
    task = make_task(config.task or "mask", config.protocol)
    assembly = Assembly(draft.disk, config)
    sources = assembly.sources
    case_ids = _case_ids(root, sources)
    problems = [problem for source in sources.values() for problem in source.problems]
    problems += _unpaired(sources, set(case_ids))
    tags = _columns(assembly.tags_of, case_ids) if assembly.tags_of else {}
    if config.cases:
        table, table_problems = read_case_table(draft.disk.resolve(config.cases), case_ids)
        tags, problems = _overlaid(tags, table), problems + table_problems
    draft.disk.forget()
    return Corpus(
        config.name or printable(root.name),
        root,
        config,
        task,
        case_ids,
        sources,
        CaseTable.of(tags, free_text=task.type.free_text_tags),
        dict(sorted(assembly.classes.table.items())),
        tuple(problems),
        tuple(dict.fromkeys(draft.notes + assembly.notes)),
        config_path,
    )


def complete_config(root: Path, config: Config) -> Config:
    """Fills in every key that the folders can."""
    draft = Draft(Disk(Path(os.path.abspath(root))), config)
    _complete(draft)
    return draft.config


def detect_config(root: Path) -> Config:
    """As much as can be found out, on top of any readable `segviewer.toml`; it never raises."""
    root, config = Path(os.path.abspath(root)), Config()
    with suppress(InputError):
        config = read_config(root / CONFIG_NAME)
    draft = Draft(Disk(root), config)
    with suppress(InputError, OSError):
        _complete(draft, choose=True)
    return draft.config


def _complete(draft: Draft, *, choose: bool = False) -> None:
    detects_stages, detects_reference = draft.config.stages is None, draft.config.reference is None
    layout = Layout(draft.disk, draft.config, draft.notes, choose)
    draft.config = layout.fill()
    commands.recognise_commands(draft)
    naming.pick_cityscapes_files(draft)
    naming.find_affixes(draft)
    if detects_stages:
        naming.sort_out_stages(draft)
    if detects_reference:
        naming.narrow_to_split(draft)
        commands.narrow_to_predicted_splits(draft)
    if layout.names_own_photos:
        draft.set("", images=None)
    recognise_data_sets(draft)
    content.choose_task(draft)
    naming.choose_object_cases(draft)
    content.find_classes(draft, layout.base)


def _case_ids(root: Path, sources: dict[str, Source]) -> list[str]:
    masks = [source.case_ids for name, source in sources.items() if name not in (PHOTOS, TRIMAPS)]
    case_ids = sorted(set().union(*masks), key=natural_key)
    if case_ids:
        return case_ids
    for source in sources.values():
        if source.problems and source.format != "folder":
            first = source.problems[0]
            raise InputError(f"{root} holds no masks. {first.file}: {first.cause}", first.remedy)
    raise InputError(
        f"{root} holds no masks.",
        "Put them in folders named reference, raw and test, set `reference` in segviewer.toml, "
        "or try `segviewer demo`.",
    )


def _unpaired(sources: dict[str, Source], case_ids: set[str]) -> list[Problem]:
    cause, remedy = "No mask has this name, so it was skipped.", "Add its masks, or remove it."
    return [
        Problem("", name, locator.label, cause, remedy, "warning")
        for name in (PHOTOS, TRIMAPS)
        if name in sources
        for stray in sorted(set(sources[name].case_ids) - case_ids)
        if (locator := sources[name].locate(stray))
    ]


def _columns(tags_of: CaseTags, case_ids: Sequence[str]) -> Tags:
    rows = [tags_of(case_id) for case_id in case_ids]
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: [row.get(name, "") for row in rows] for name in names}
    return {name: column for name, column in columns.items() if any(column)}


def _overlaid(tags: Tags, table: Tags) -> Tags:
    """What the user wrote in `cases.csv` wins over what an annotation file says."""
    return tags | {
        name: [own or other for own, other in zip(column, tags[name], strict=True)]
        if name in tags
        else column
        for name, column in table.items()
    }
