"""What the Sources dialog starts from: the configuration so far, and the folder's candidates."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from segviewer.model.candidates import Candidate, Suggestion, UndecidedSources
from segviewer.model.config import CONFIG_NAME, REFERENCE, Config, SourceSpec
from segviewer.sources.base import Corpus
from segviewer.sources.config_file import read_config
from segviewer.sources.detection.candidates import find_candidates
from segviewer.sources.discovery import ask_for_sources, detect_config, open_corpus
from segviewer.sources.named import NamedSources
from segviewer.sources.place import Disk
from segviewer.support.errors import InputError


@dataclass(frozen=True)
class Proposal:
    given: Config
    """What the user has set, in the file or for this run."""
    config: Config
    """The same, completed by detection and by any guess."""
    candidates: Sequence[Candidate]
    notes: tuple[str, ...]


def open_question(corpus: Corpus) -> UndecidedSources | None:
    """What to ask about a corpus that opened with nothing to score, if its folder offers more.

    Once it has a configuration file, the user has answered.
    """
    if corpus.config_path is None or corpus.config_path.exists() or corpus.config.reference == "":
        return None
    if not corpus.has_reference:
        cause = "No folder or file is named like a reference."
    elif not corpus.stages:
        cause = "No stage was found beside the reference."
    elif has_no_pairs(corpus):
        cause = "No name in any stage pairs with the reference."
    else:
        return None
    question = ask_for_sources(corpus, cause, "Give each source its role.")
    return question if question.suggestions or question.has_unread_files else None


def has_no_pairs(corpus: Corpus) -> bool:
    """Whether the stages hold cases, but none that the reference holds."""
    wanted = corpus.sources[REFERENCE].case_ids
    held = [set(corpus.sources[stage].case_ids) for stage in corpus.stages]
    return any(held) and all(cases.isdisjoint(wanted) for cases in held)


def propose(config_path: Path, named: NamedSources, question: UndecidedSources | None) -> Proposal:
    root, given = config_path.parent, Config()
    notes: tuple[str, ...] = ()
    try:
        if config_path.exists():
            given = read_config(config_path)
        given = named.applied_to(given, root)
        if question is None:
            notes = open_corpus(root, given).notes
    except InputError as error:
        if config_path.name != CONFIG_NAME and given == Config():
            raise
        notes = (f"{error.cause} {error.remedy}",)
    if question is None:
        return Proposal(given, detect_config(root, given), find_candidates(Disk(root)), notes)
    start = _with_guess(given, question.suggestions[0]) if question.suggestions else given
    with suppress(InputError):
        notes = open_corpus(root, start).notes
    return Proposal(given, detect_config(root, start), question.candidates, notes)


def _with_guess(config: Config, guess: Suggestion) -> Config:
    if config.reference is None:
        config = replace(config, reference=source_of(guess.reference))
    if config.images is None and guess.images:
        config = replace(config, images=source_of(guess.images))
    if config.stages is None:
        stages: dict[str, str | SourceSpec] = {}
        for name, candidate in guess.stages.items():
            threshold = 0.5 if name in guess.soft_stages else None
            stages[name] = replace(source_of(candidate), threshold=threshold)
        config = replace(config, stages=stages)
    return config


def source_of(candidate: Candidate) -> SourceSpec:
    return SourceSpec(candidate.path, pattern=candidate.pattern)
