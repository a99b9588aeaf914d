"""What was found, source by source, for `segviewer init` and the import dialog."""

from dataclasses import dataclass
from typing import Literal

from segviewer.engine.reading import LayerReader
from segviewer.model.config import PHOTOS, REFERENCE, TRIMAPS
from segviewer.model.text import natural_key
from segviewer.sources.base import Corpus, Source

Role = Literal["photos", "reference", "trimaps", "stage"]

_ROLES: dict[str, Role] = {PHOTOS: "photos", REFERENCE: "reference", TRIMAPS: "trimaps"}
_SAMPLES = 4


@dataclass(frozen=True)
class SourceSurvey:
    """What one source holds, and how its files pair with those of the others."""

    name: str
    role: Role
    path: str
    """As the configuration spells it."""
    format: str
    rule: str
    encoding: str
    """How a few samples were read, or why they could not be."""
    files: int
    """Its files or records; where cases are objects, one for each object."""
    paired: int
    unpaired: tuple[str, ...]
    """Its files that have no partner, or were skipped."""
    missing: int
    """The cases that it has nothing for."""


def survey(corpus: Corpus) -> list[SourceSurvey]:
    """Describes each source. It decodes only a few samples of each."""
    return [_survey(corpus, source) for source in corpus.sources.values()]


def _survey(corpus: Corpus, source: Source) -> SourceSurvey:
    own, cases = set(source.case_ids), set(corpus.case_ids)
    others = {name: each for name, each in corpus.sources.items() if each is not source}
    if source.name in (PHOTOS, TRIMAPS) or not others:
        partners = cases
    elif REFERENCE in others:
        partners = set(others[REFERENCE].case_ids)
    else:
        partners = set().union(*(each.case_ids for each in others.values()))
    located = map(source.locate, sorted(own - partners, key=natural_key))
    unpaired = [locator.label for locator in located if locator]
    for problem in source.problems:
        if problem.case_id or problem.file != source.label:
            unpaired.append(problem.case_id or problem.file)
    paired = source.facts.get("matched_results", len(own & partners))
    assert isinstance(paired, int)
    return SourceSurvey(
        name=source.name,
        role=_ROLES.get(source.name, "stage"),
        path=source.spec.path,
        format=source.format,
        rule=source.rule,
        encoding=_encoding(corpus, source, [case for case in corpus.case_ids if case in own]),
        files=paired + len(unpaired),
        paired=paired,
        unpaired=tuple(unpaired),
        missing=len(cases - own),
    )


def _encoding(corpus: Corpus, source: Source, case_ids: list[str]) -> str:
    reader = LayerReader(source.name, source.spec, corpus.task.kind_of(source.name))
    sampled = case_ids[:: len(case_ids) // _SAMPLES + 1]
    encodings = []
    for locator in filter(None, map(source.locate, sampled)):
        record = reader.read(locator).record
        if record.error:
            return f"{locator.label}: {' '.join(record.error)}"
        encodings.append(record.encoding or f"{record.width}×{record.height}")
    return "; ".join(dict.fromkeys(encodings))
