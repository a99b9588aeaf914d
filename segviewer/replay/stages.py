"""Adds the stages that replays made to a corpus, each compared with its parent."""

from dataclasses import replace
from itertools import pairwise

from msgspec.structs import replace as changed

from segviewer.model.case import Locator
from segviewer.model.config import PHOTOS, TRIMAPS, Config, SourceSpec
from segviewer.model.problem import Problem
from segviewer.model.review import Pair
from segviewer.model.text import counted
from segviewer.replay.discovery import ReplayedStage, Replays
from segviewer.replay.drift import measure_drift
from segviewer.replay.record import Record
from segviewer.sources.base import Corpus, Source
from segviewer.sources.folder import below, open_folder, printable, refusal


def with_replays_listed(config: Config, replays: Replays) -> Config:
    """Lists the replays as stages, so that no source in the corpus's root takes their files."""
    if config.stages is None:
        return config
    unlisted = {stage.name: stage.folder.name for stage in replays.stages if not stage.listed}
    return changed(config, stages=config.stages | unlisted)


def with_replays(corpus: Corpus, replays: Replays) -> Corpus:
    """The corpus with its replays as stages, in place of whatever their folders were taken for."""
    notes = list(replays.notes)
    superseded = _detected_in_replay_folders(corpus, replays)
    other_stages = [name for name in corpus.stages if name not in superseded]
    added = []
    for stage in replays.stages:
        if stage.listed or stage.name not in other_stages:
            added.append(stage)
        else:
            notes.append(f"The replay in {stage.name} is left out: another stage has its name.")

    corpus = _with_sources(corpus, added, superseded=superseded, problems=replays.problems)
    corpus = _without_cases_only_in(corpus, added)
    sources = dict(corpus.sources)
    for stage in added:
        changes = _changes(corpus, stage)
        sources[stage.name] = _described(sources[stage.name], stage.record, changes)
        notes += changes

    config = changed(
        corpus.config,
        compare=_comparisons(corpus, added, other_stages),
        stages=_stage_entries(corpus, added),
    )
    # Detection may have passed over a folder that has now become a stage.
    outdated = tuple(f"{stage.name} is left out" for stage in added)
    kept_notes = [note for note in corpus.notes if not note.startswith(outdated)]
    return replace(corpus, sources=sources, config=config, notes=(*kept_notes, *notes))


def _detected_in_replay_folders(corpus: Corpus, replays: Replays) -> set[str]:
    """Detection takes a replay's folder for any other, and may name or pair it otherwise."""
    folders = {stage.folder.name for stage in replays.stages if not stage.listed}
    paths = {name: corpus.sources[name].spec.path for name in corpus.stages}
    return {name for name, path in paths.items() if path.split("/")[0] in folders}


def _with_sources(
    corpus: Corpus, added: list[ReplayedStage], *, superseded: set[str], problems: list[Problem]
) -> Corpus:
    new_sources = {stage.name: _source(stage) for stage in added}
    # A stage that keeps its name also keeps its position among the stages.
    dropped = superseded - new_sources.keys()
    sources = {name: source for name, source in corpus.sources.items() if name not in dropped}
    replaced = superseded | new_sources.keys()
    kept_problems = [problem for problem in corpus.problems if problem.source not in replaced]
    for source in new_sources.values():
        kept_problems += source.problems
    return replace(corpus, sources=sources | new_sources, problems=(*kept_problems, *problems))


def _comparisons(
    corpus: Corpus, added: list[ReplayedStage], other_stages: list[str]
) -> tuple[Pair, ...]:
    """A replay is compared with its parent, not with whichever stages it is listed between."""
    if not added:
        return corpus.config.compare
    replayed = {stage.name for stage in added}
    neighbours = pairwise(name for name in other_stages if name not in replayed)
    pairs = list(corpus.config.compare or neighbours)
    for stage in added:
        has_parent = stage.parent in corpus.stages and stage.parent != stage.name
        if has_parent and (stage.parent, stage.name) not in pairs:
            pairs.append((stage.parent, stage.name))
    return tuple(pairs)


def _stage_entries(corpus: Corpus, added: list[ReplayedStage]) -> dict[str, str | SourceSpec]:
    """The [stages] table that describes the corpus as it now is."""
    configured = corpus.config.stages or {}
    replayed = {stage.name for stage in added}
    entries: dict[str, str | SourceSpec] = {}
    for name in corpus.stages:
        if configured.get(name):
            entries[name] = configured[name]
        elif name in replayed:
            entries[name] = corpus.sources[name].spec.path
    return entries


def _source(stage: ReplayedStage) -> Source:
    """The stage's files. A case that failed gives its recorded error, rather than nothing."""
    label = printable(stage.folder.name)
    cases = stage.record.cases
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


def _without_cases_only_in(corpus: Corpus, added: list[ReplayedStage]) -> Corpus:
    """A replay adds no case: one that has left the corpus since must not linger."""
    not_counted = {PHOTOS, TRIMAPS, *(stage.name for stage in added)}
    held: set[str] = set()
    for name, source in corpus.sources.items():
        if name not in not_counted:
            held.update(source.case_ids)
    kept = [index for index, case_id in enumerate(corpus.case_ids) if case_id in held]
    if len(kept) in (0, len(corpus.case_ids)):
        return corpus
    return replace(
        corpus,
        case_ids=[corpus.case_ids[index] for index in kept],
        tags=corpus.tags.take(kept),
        problems=tuple(p for p in corpus.problems if not p.case_id or p.case_id in held),
    )


def _changes(corpus: Corpus, stage: ReplayedStage) -> list[str]:
    """Sentences that say what is no longer as the replay recorded it."""
    name, parent = stage.name, stage.parent
    drift = measure_drift(corpus, name, stage.folder, stage.record)
    changes = []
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
