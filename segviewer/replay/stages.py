"""Gives a corpus the stages that replays left in its folder. Records are data: nothing is run."""

import os
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace as changed

from segviewer.model.case import Locator
from segviewer.model.config import PHOTOS, RESERVED_NAMES, TRIMAPS, Config, SourceSpec, as_spec
from segviewer.model.problem import Problem
from segviewer.model.text import counted, natural_key
from segviewer.replay.draft import DRAFT_SUFFIX
from segviewer.replay.drift import measure_drift
from segviewer.replay.record import RECORD_NAME, Record, has_record, read_record
from segviewer.sources.base import Corpus, Source
from segviewer.sources.folder import below, open_folder, printable, refusal
from segviewer.support.errors import InputError


@dataclass(frozen=True)
class ReplayedStage:
    name: str
    folder: Path
    record: Record
    listed: SourceSpec | None
    """Its entry under [stages], if the user wrote one."""


@dataclass(frozen=True)
class Replays:
    stages: list[ReplayedStage]
    problems: list[Problem]
    notes: list[str]


def replay_entries(root: Path) -> list[Path]:
    """The folders of finished and unfinished replays."""
    try:
        with os.scandir(root) as entries:
            folders = [Path(entry.path) for entry in entries if entry.is_dir()]
    except OSError:
        return []
    found = [at for at in folders if at.name.endswith(DRAFT_SUFFIX) or has_record(at)]
    return sorted(found, key=lambda folder: natural_key(folder.name))


def find_replays(folders: list[Path], config: Config) -> Replays:
    found, listed = Replays([], [], []), {n: as_spec(s) for n, s in (config.stages or {}).items()}
    for folder in folders:
        name = printable(folder.name)
        if name.endswith(DRAFT_SUFFIX):
            found.notes.append(
                f"The replay {name[1:].removesuffix(DRAFT_SUFFIX)} is unfinished, so it is not a "
                "stage yet; running it again resumes it."
            )
        if name.startswith("."):
            continue
        names = [n for n, at in listed.items() if _is_at(folder, at)]
        try:
            record = read_record(folder)
            if not names and (name in listed or name in RESERVED_NAMES):
                cause = f"Another source is named {name}, so this replay is left out."
                raise InputError(cause, "Rename its folder.")
        except InputError as error:
            file = f"{name}/{RECORD_NAME}"
            found.problems.append(Problem("", name, file, error.cause, error.remedy, "warning"))
            continue
        found.stages.extend(
            ReplayedStage(n, folder, record, listed.get(n)) for n in names or [name]
        )
    return found


def _is_at(folder: Path, spec: SourceSpec) -> bool:
    return os.path.realpath(folder.parent / spec.path) == os.path.realpath(folder)


def listing(config: Config, replays: Replays) -> Config:
    """Named as sources, their files are not taken for part of a source in the corpus's root."""
    if config.stages is None:
        return config
    unlisted = {each.name: each.folder.name for each in replays.stages if not each.listed}
    return changed(config, stages=config.stages | unlisted)


def with_replays(corpus: Corpus, replays: Replays) -> Corpus:
    notes = list(replays.notes)
    folders = {each.folder.name for each in replays.stages if not each.listed}
    # Detection takes a replay's folder for any other, and may name or pair it otherwise.
    detected = {n for n in corpus.stages if corpus.sources[n].spec.path.split("/")[0] in folders}
    others = [name for name in corpus.stages if name not in detected]
    # A replay is compared with its parent, not with whichever stages it is listed between.
    listed = {each.name for each in replays.stages if each.listed}
    comparisons = list(corpus.config.compare or pairwise(n for n in others if n not in listed))
    own = {}
    for each in replays.stages:
        if each.listed or each.name not in others:
            own[each.name] = _source(each)
        else:
            notes.append(f"The replay in {each.name} is left out: another stage has its name.")
    sources = {n: s for n, s in corpus.sources.items() if n in own or n not in detected} | own
    problems = [p for p in corpus.problems if p.source not in detected | own.keys()]
    problems += [problem for source in own.values() for problem in source.problems]
    corpus = replace(corpus, sources=sources, problems=(*problems, *replays.problems))
    corpus = _with_only_cases_of(corpus, [n for n in sources if n not in (PHOTOS, TRIMAPS, *own)])
    for each in (each for each in replays.stages if each.name in own):
        pair = each.record.arguments.parent, each.name
        if pair[0] in corpus.stages and pair[0] != pair[1] and pair not in comparisons:
            comparisons.append(pair)
        changes = _changes(corpus, each)
        sources[each.name] = _described(sources[each.name], each.record, changes)
        notes += changes
    specs = {name: sources[name].spec for name in own}
    stages = {name: (corpus.config.stages or {}).get(name) for name in corpus.stages}
    config = changed(
        corpus.config,
        compare=tuple(comparisons) if own else corpus.config.compare,
        stages={name: at or specs[name].path for name, at in stages.items() if at or name in own},
    )
    left_out = tuple(f"{name} is left out" for name in own)
    kept = [note for note in corpus.notes if not note.startswith(left_out)]
    return replace(corpus, config=config, notes=(*kept, *notes))


def _source(stage: ReplayedStage) -> Source:
    label, cases = printable(stage.folder.name), stage.record.cases
    spec = stage.listed or SourceSpec(stage.folder.name)
    files = open_folder(stage.name, spec, stage.folder, label)

    def locate(case_id: str) -> Locator | None:
        case = cases.get(case_id)
        stem = (case and case.file_stem) or case_id
        locator = files.locate(stem)
        if locator is None and case and case.error:
            return refusal(below(label, f"{stem}.png"), *case.error)
        return locator

    stems = {case.file_stem for case in cases.values()}
    return replace(files, case_ids={*cases, *(set(files.case_ids) - stems)}, locate=locate)


def _with_only_cases_of(corpus: Corpus, names: list[str]) -> Corpus:
    """A replay adds no case: one that has left the corpus since must not linger."""
    held = set[str]().union(*(corpus.sources[name].case_ids for name in names))
    kept = [index for index, case_id in enumerate(corpus.case_ids) if case_id in held]
    if len(kept) in (0, len(corpus.case_ids)):
        return corpus
    return replace(
        corpus,
        case_ids=[corpus.case_ids[index] for index in kept],
        tags={tag: [values[index] for index in kept] for tag, values in corpus.tags.items()},
        problems=tuple(p for p in corpus.problems if not p.case_id or p.case_id in held),
    )


def _changes(corpus: Corpus, stage: ReplayedStage) -> list[str]:
    name, parent = stage.name, stage.record.arguments.parent
    drift, changes = measure_drift(corpus, name, stage.folder, stage.record), []
    if parent not in corpus.stages:
        changes.append(f"{name} was replayed from {parent}, which is no longer a stage.")
    if drift.parent:
        changes.append(
            f"{parent} has changed, or is read otherwise, in {counted(drift.parent, 'case')} "
            f"since {name} was replayed from it."
        )
    if drift.stage:
        changes.append(
            f"{name} differs from its replay's record in {counted(drift.stage, 'case')}."
        )
    return changes


def _described(source: Source, record: Record, changes: list[str]) -> Source:
    """The changes go with the claim, so that no bundle credits a refiner with edited masks."""
    about = " ".join(filter(None, (source.spec.about, record.about(), *changes)))
    facts = source.facts | {"replay": record.facts() | {"changed_since": changes}}
    return replace(source, spec=changed(source.spec, about=about), facts=facts)
