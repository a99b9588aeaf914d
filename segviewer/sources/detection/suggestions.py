"""Guesses roles for candidates, to be offered to the user when detection cannot decide."""

import os
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from segviewer.model.candidates import Candidate, Suggestion, UndecidedSources, Use
from segviewer.model.config import PHOTOS, REFERENCE, TRIMAPS, Config, as_spec
from segviewer.sources.detection import names
from segviewer.sources.detection.candidates import find_candidates
from segviewer.sources.pairing import loose_name
from segviewer.sources.place import Disk

_MOST_SUGGESTIONS = 3
_MOST_STAGES = 8
_NAMES_TRIED = 50


def undecided(
    disk: Disk, config: Config, cause: str, remedy: str, choices: Sequence[Path] = ()
) -> UndecidedSources:
    """The error that lists what the folder holds. The reference lies in one of any `choices`."""
    candidates = find_candidates(disk)
    references = _possible_references(candidates, config)
    if choices:
        references = [
            candidate
            for choice in choices
            for candidate in references
            if disk.resolve(candidate.path).is_relative_to(choice)
        ]
    suggestions = []
    for reference in references:
        # What lies in another of the choices belongs to another corpus.
        rivals = [at for at in choices if not disk.resolve(reference.path).is_relative_to(at)]
        own = [
            candidate
            for candidate in candidates
            if not any(at in disk.resolve(candidate.path).parents for at in rivals)
        ]
        suggestions.append(_suggestion(reference, own))
    suggestions = [each for each in suggestions if not _is_in_use(each, config)]
    # A guess that gives nothing to score is offered only for want of a better one.
    useful = [suggestion for suggestion in suggestions if suggestion.stages]
    if not useful and choices:
        useful = suggestions
    return UndecidedSources(cause, remedy, disk.root, candidates, useful[:_MOST_SUGGESTIONS])


def _is_in_use(suggestion: Suggestion, config: Config) -> bool:
    """Whether it names just the sources that have already failed."""
    if not (config.reference and config.stages):
        return False
    used = [as_spec(source) for source in (config.reference, *config.stages.values())]
    offered = [suggestion.reference, *suggestion.stages.values()]
    return {(each.path, each.pattern) for each in offered} == {(s.path, s.pattern) for s in used}


def _masks(candidates: Sequence[Candidate]) -> list[Candidate]:
    return [
        candidate
        for candidate in candidates
        if candidate.use in (Use.MASKS, Use.LEVELS)
        and not any(names.rank(part, TRIMAPS) for part in _parts(candidate))
    ]


def _parts(candidate: Candidate) -> tuple[str, ...]:
    """The names of its folders, then its own without any extension or star."""
    path = PurePosixPath(candidate.path)
    is_file = candidate.example is None and path.suffix != ""
    parts = (path.with_suffix("") if is_file else path).parts
    ending = (candidate.pattern or "").strip("*-_. ")
    return (*parts, ending) if ending else parts


def _name(candidate: Candidate) -> str:
    return "".join(_parts(candidate)[-1:])


def _is_predicted(candidate: Candidate) -> bool:
    if candidate.only_predictions or names.is_first_stage(_name(candidate)):
        return True
    return any(map(names.says_predicted, _parts(candidate)))


def _is_named_reference(candidate: Candidate) -> bool:
    return not _is_predicted(candidate) and any(names.rank(p, REFERENCE) for p in _parts(candidate))


def _possible_references(candidates: Sequence[Candidate], config: Config) -> list[Candidate]:
    """The likeliest first. If the corpus has a reference, they are the candidates within it."""
    masks = _masks(candidates)
    if config.reference:
        chosen = PurePosixPath(as_spec(config.reference).path)
        return [each for each in masks if PurePosixPath(each.path).is_relative_to(chosen)]

    def unlikeliness(candidate: Candidate) -> tuple[bool, bool, bool, bool, int]:
        parts = _parts(candidate)
        is_truth = any(map(names.is_truth, parts))
        is_pixels = candidate.example is not None
        is_hinted = any(map(names.hints_at_reference, parts))
        return not is_truth, candidate.use is Use.LEVELS, is_pixels, not is_hinted, len(parts)

    return sorted((each for each in masks if not _is_predicted(each)), key=unlikeliness)


def _suggestion(reference: Candidate, candidates: Sequence[Candidate]) -> Suggestion:
    paired = [each for each in candidates if each is not reference and _pair(each, reference)]
    masks = _masks(paired)
    # Another split's or data set's reference may have the same names.
    stages = [each for each in masks if _is_predicted(each)]
    stages += [each for each in masks if each not in stages and not _is_rival(each, reference)]
    stages = [each for each in stages if not any(map(names.holds_no_stage, _parts(each)))]
    stages = sorted(stages[:_MOST_STAGES], key=lambda each: names.stage_order(_name(each)))
    photos = [each for each in paired if each.use is Use.PHOTOS]

    def nearness(candidate: Candidate) -> tuple[int, bool]:
        shared = os.path.commonpath([candidate.path, reference.path])
        return len(shared), any(names.rank(part, PHOTOS) for part in _parts(candidate))

    stage_names = names.distinct_names(["/".join(_parts(stage)) for stage in stages])
    return Suggestion(
        reference=reference,
        images=max(photos, key=nearness, default=None),
        stages=dict(zip(stage_names, stages, strict=True)),
    )


def _is_rival(candidate: Candidate, reference: Candidate) -> bool:
    """Whether it is a like-named reference of another split, data set or version."""
    is_alike = _name(candidate) == _name(reference)
    return is_alike and (candidate.example is None or _is_named_reference(candidate))


def _pair(first: Candidate, second: Candidate) -> bool:
    """Whether some of their names are the same, but for a suffix on either."""
    if first.names is None or second.names is None:
        return True
    own, theirs = (sorted(map(loose_name, each)) for each in (first.names, second.names))
    return _begins_any(own, theirs) or _begins_any(theirs, own)


def _begins_any(beginnings: list[str], sorted_names: list[str]) -> bool:
    for beginning in beginnings[:: len(beginnings) // _NAMES_TRIED + 1]:
        for start in (beginning, *(beginning + separator for separator in "-_. ")):
            index = bisect_left(sorted_names, start)
            name = sorted_names[index] if index < len(sorted_names) else ""
            if name == beginning or (start != beginning and name.startswith(start)):
                return True
    return False
