"""Opens a corpus: its configuration, completed by what its folders show."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from segviewer.cache.findings import Findings
from segviewer.model.candidates import UndecidedSources
from segviewer.model.case_table import CaseTable
from segviewer.model.config import CONFIG_NAME, PHOTOS, TRIMAPS, Config
from segviewer.model.results import unknown_name
from segviewer.model.text import natural_order
from segviewer.sources.assembly import Assembly
from segviewer.sources.base import Corpus, Source
from segviewer.sources.case_table import Tags, read_case_table
from segviewer.sources.catalog import format_at, source_specs
from segviewer.sources.config_file import check_sources, config_path_of, read_config
from segviewer.sources.detection.draft import Draft
from segviewer.sources.detection.nesting import SeveralChoices
from segviewer.sources.detection.steps import complete
from segviewer.sources.detection.suggestions import undecided
from segviewer.sources.folder import printable
from segviewer.sources.formats.base import CaseTags
from segviewer.sources.formats.registry import FORMATS
from segviewer.sources.misreadings import misreadings, with_picture_folders_refused
from segviewer.sources.place import Disk
from segviewer.sources.text_files import encoding_warnings
from segviewer.sources.unread import unread_file
from segviewer.support.errors import InputError
from segviewer.tasks import make_task

__all__ = ["ask_for_sources", "complete_config", "detect_config", "open_corpus", "source_specs"]


def open_corpus(
    path: Path, config: Config | None = None, *, findings: Findings | None = None
) -> Corpus:
    """Lists files and reads tables; decodes only samples. `config` stands in for the file's."""
    config_path = config_path_of(Path(os.path.abspath(path)))
    root = config_path.parent
    if config is None:
        config = read_config(config_path) if config_path.exists() else Config()
    if findings:
        findings = findings.within({format.name: format.revision for format in FORMATS})
    disk = Disk(root, findings)
    draft = _completed(disk, config)
    config = draft.config
    task = make_task(config.task, config.protocol)
    assembly = Assembly(disk, config)
    sources = with_picture_folders_refused(assembly.sources)
    case_ids = _case_ids(draft, sources)
    problems = [problem for source in sources.values() for problem in source.problems]
    problems += sorted(assembly.classes.problems)
    problems += misreadings(draft.catalog, sources, set(case_ids))
    if config_path.is_file():
        problems += encoding_warnings(config_path, source=CONFIG_NAME, label=config_path.name)
    tags = _columns(assembly.tags_of, case_ids) if assembly.tags_of else {}
    if config.cases:
        columns, table_problems = read_case_table(disk.resolve(config.cases), case_ids)
        tags = _overlaid(tags, columns)
        problems += table_problems
    disk.forget()
    table = CaseTable.of(tags, free_text=task.type.free_text_tags)
    return Corpus(
        name=config.name or printable(root.name),
        root=root,
        config=config,
        task=task,
        case_ids=case_ids,
        sources=sources,
        tags=replace(table, group=_group_tag(config, assembly.group_tag, table)),
        classes=dict(sorted(assembly.classes.table.items())),
        problems=tuple(problems),
        notes=tuple(dict.fromkeys(draft.notes + assembly.notes)),
        config_path=config_path,
        has_video_objects=assembly.has_video_objects,
    )


def _group_tag(config: Config, of_format: str | None, tags: CaseTable) -> str | None:
    chosen = config.protocol.group
    if chosen is None:
        return of_format if of_format in tags and any(tags[of_format or ""]) else None
    if chosen and chosen.lower() not in tags:
        error = unknown_name("tag", chosen, list(tags))
        raise InputError(f"{CONFIG_NAME}: `group` names no tag. {error.cause}", error.remedy)
    return chosen.lower() or None


def complete_config(root: Path, config: Config) -> Config:
    """Fills in every key that the folders can."""
    return _completed(Disk(Path(os.path.abspath(root))), config).config


def detect_config(root: Path, config: Config | None = None) -> Config:
    """As much as can be found out or guessed; it never raises.

    It starts from `config`, or else from any readable `segviewer.toml`.
    """
    root = Path(os.path.abspath(root))
    if config is None:
        config = Config()
        with suppress(InputError):
            config = read_config(root / CONFIG_NAME)
    draft = Draft(Disk(root), config, may_guess=True)
    with suppress(InputError, OSError):
        complete(draft)
    return draft.config


def ask_for_sources(corpus: Corpus, cause: str, remedy: str) -> UndecidedSources:
    """The error for a corpus that opened, but lacks a source that the user must name."""
    return undecided(Disk(corpus.root), corpus.config, cause, remedy)


def _completed(disk: Disk, config: Config) -> Draft:
    check_sources(config)
    _refuse_unread_files(disk, config)
    draft = Draft(disk, config)
    try:
        complete(draft)
    except SeveralChoices as error:
        raise undecided(disk, config, error.cause, error.remedy, error.choices) from None
    return draft


def _refuse_unread_files(disk: Disk, config: Config) -> None:
    """Says what a file is, where a reader could only say what it is not."""
    for name, spec in source_specs(config).items():
        path = disk.resolve(spec.path)
        if spec.format or not path.is_file() or format_at(disk, path):
            continue
        if unread := unread_file(path):
            cause = f"The source {name!r}, {path}, appears to be {unread.title}, which is not read."
            raise InputError(cause, unread.remedy)


def _case_ids(draft: Draft, sources: dict[str, Source]) -> list[str]:
    masks = [source.case_ids for name, source in sources.items() if name not in (PHOTOS, TRIMAPS)]
    # A set would lose the order of the listings, which are nearly sorted already.
    case_ids = natural_order(dict.fromkeys(chain(*masks)))
    if case_ids:
        return case_ids
    root = draft.disk.root
    for source in sources.values():
        if source.problems and source.format != "folder":
            first = source.problems[0]
            raise InputError(f"{root} holds no masks. {first.file}: {first.cause}", first.remedy)
    raise undecided(
        draft.disk,
        draft.given,
        f"{root} holds no masks that can be read as a reference or a stage.",
        "Name them with --reference and --stage NAME=PATH, put them in folders named reference, "
        "raw and test, or try `segviewer demo`.",
    )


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
