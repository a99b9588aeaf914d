"""The last step of scoring: decides which problems cast doubt on the scores."""

from collections.abc import Iterable
from dataclasses import replace

import msgspec

from segviewer.model.config import CASE_TABLE, REFERENCE
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.model.text import natural_key
from segviewer.sources.base import Corpus


def with_problems(results: Results, corpus: Corpus, problems: Iterable[Problem]) -> Results:
    """Adds the problems in case order. A confirmed source keeps its warnings but is not suspect."""
    confirmed = {name for name, source in corpus.sources.items() if source.spec.confirmed}
    if REFERENCE in confirmed and corpus.reference_stage:
        confirmed.add(corpus.reference_stage)
    gates_use_tags = any(gate.by and gate.by.lower() in corpus.tags for gate in corpus.config.gate)
    settled = []
    for problem in problems:
        if problem.suspect and problem.source in confirmed:
            problem = msgspec.structs.replace(problem, suspect=False)
        elif gates_use_tags and problem.source == CASE_TABLE and problem.case_id:
            # A case that lost its row has left its slice, which may pass without it.
            problem = msgspec.structs.replace(problem, suspect=True)
        settled.append(problem)
    settled.sort(key=lambda problem: (natural_key(problem.case_id), problem))
    return replace(results, problems=tuple(settled))
