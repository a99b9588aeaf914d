"""Runs a refiner over a frozen stage, and stores the result as a new stage."""

import os
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from segviewer.bundle.specification import runtime_versions
from segviewer.model.config import CONFIG_NAME, RESERVED_NAMES
from segviewer.model.problem import Problem
from segviewer.pixels.hashes import sha256
from segviewer.refiners import BUILT_IN
from segviewer.refiners.naming import (
    RefinerInfo,
    describe_refiner,
    full_parameters,
    parse_parameters,
)
from segviewer.replay.call import Recipe, Refined
from segviewer.replay.draft import DRAFT_SUFFIX, Draft, require_same
from segviewer.replay.record import (
    RECORD_FORMAT,
    Arguments,
    CaseRecord,
    Record,
    fingerprint,
    has_record,
    is_portable_name,
    odd_file_stems,
    read_record,
    without_folders,
)
from segviewer.sources.base import Corpus
from segviewer.sources.detection import names
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress, no_progress
from segviewer.tasks.base import Appearance
from segviewer.workspace.evaluation import Evaluation
from segviewer.workspace.opening import open_corpus
from segviewer.workspace.replay_cases import FrozenParent
from segviewer.workspace.settings import require_stages

__all__ = [
    "BUILT_IN_REFINERS",
    "DEFAULT_TIMEOUT_S",
    "RefinerInfo",
    "ReplayOutcome",
    "ReplayRequest",
    "check_request",
    "describe_refiner",
    "parse_parameters",
    "replay",
]

BUILT_IN_REFINERS = tuple(BUILT_IN)
DEFAULT_TIMEOUT_S = 60.0
_LONGEST_TIMEOUT_S = 7 * 86400


@dataclass(frozen=True)
class ReplayRequest:
    parent: str
    refiner: str
    name: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    timeout_s: float = DEFAULT_TIMEOUT_S
    confirmed_sha256: str | None = None
    """The source hash that the user was shown, if any: other code than that is refused."""


@dataclass(frozen=True)
class ReplayOutcome:
    evaluation: Evaluation
    """The corpus opened afresh, with the new stage."""
    name: str
    folder: Path
    cases: int
    resumed: int
    """The cases that an earlier run had finished."""
    problems: tuple[Problem, ...]
    """One for each case that has no refined mask."""


def check_request(evaluation: Evaluation, request: ReplayRequest) -> Recipe:
    """Raises InputError for all that can be refused without scoring or running user code."""
    require_corpus_folder(evaluation)
    require_stages(evaluation.corpus, request.parent)
    _check_name(evaluation.corpus, request)
    refiner = describe_refiner(request.refiner)
    if request.confirmed_sha256 not in (None, refiner.source_sha256):
        cause = f"{refiner.source_path} has changed since it was confirmed."
        raise InputError(cause, "Read it, and confirm it again.")
    return recipe_for(evaluation.corpus, refiner, request.parameters, request.timeout_s)


def require_corpus_folder(evaluation: Evaluation) -> None:
    is_plain = evaluation.path.is_dir() or evaluation.path.suffix.lower() == ".toml"
    if evaluation.stored or evaluation.parity_of or not is_plain:
        raise InputError(f"{evaluation.path} is open only to be read.", "Replay in its corpus.")


def recipe_for(
    corpus: Corpus, refiner: RefinerInfo, parameters: Mapping[str, Any], timeout_s: float
) -> Recipe:
    if not 0 < timeout_s <= _LONGEST_TIMEOUT_S:
        raise InputError(f"{timeout_s} is not a time limit.", "Give seconds, up to a week's.")
    if not refiner.is_user_code and corpus.task.appearance is not Appearance.REGION:
        raise InputError(
            f"{refiner.name} refines binary masks, and {corpus.root} holds {corpus.task.noun}s.",
            "Name a refiner of your own, as FILE.py:FUNCTION.",
        )
    if refiner.uses_photo and not corpus.has_photos:
        raise InputError(
            f"{corpus.root} has no photos to give to {refiner.name}.",
            "Add a folder named images, or use cleanup, which needs none.",
        )
    parameters = full_parameters(refiner, parameters)
    return Recipe(refiner, parameters, corpus.task.appearance, float(timeout_s))


def _check_name(corpus: Corpus, request: ReplayRequest) -> None:
    name, remedy = request.name, "Choose another name, such as refined."
    if not is_portable_name(name) or name.endswith(DRAFT_SUFFIX):
        raise InputError(f"{name!r} cannot name a stage's folder.", remedy)
    if any(names.rank(name, role) for role in RESERVED_NAMES):
        raise InputError(f"A folder named {name} would be taken for the corpus's own data.", remedy)
    if name == request.parent:
        raise InputError(f"{name} cannot be its own parent.", remedy)
    entries = os.listdir(corpus.root)
    if name in entries and has_record(corpus.root / name):
        return
    # Another system may not tell upper from lower case.
    for taken in (*entries, *corpus.stages):
        if taken.casefold() == name.casefold():
            raise InputError(f"{corpus.root} already has {taken}, which is never replaced.", remedy)


def replay(
    evaluation: Evaluation, request: ReplayRequest, progress: Progress = no_progress
) -> ReplayOutcome:
    """Whatever `progress` raises stops the work; the same request then resumes it."""
    recipe = check_request(evaluation, request)
    parent = FrozenParent(evaluation, evaluation.score(progress), request.parent, recipe)
    arguments = Arguments(
        request.parent,
        parent.results.identity(request.parent),
        recipe.refiner.name,
        recipe.refiner.source_sha256,
        recipe.parameters,
        recipe.timeout_s,
    )
    folder = evaluation.corpus.root / request.name
    if has_record(folder):
        record = read_record(folder)
        require_same(record.arguments, arguments, folder)
        resumed, corpus = len(record.cases), open_corpus(evaluation.path)
    else:
        with Draft(folder, arguments) as draft:
            resumed = _fill(draft, parent, progress)
            cases = {case_id: draft.cases[case_id] for case_id in evaluation.corpus.case_ids}
            record = Record(
                RECORD_FORMAT, parent.results.task, arguments, runtime_versions(), cases
            )
            _require_some_mask(record)
            corpus = _publish(draft, record, evaluation.path, request.name)
    problems = tuple(
        Problem(
            case_id, request.name, f"{request.name}/{each.file_stem or case_id}.png", *each.error
        )
        for case_id, each in record.cases.items()
        if each.error
    )
    reopened = replace(evaluation, original=corpus)
    return ReplayOutcome(reopened, request.name, folder, len(record.cases), resumed, problems)


def _fill(draft: Draft, parent: FrozenParent, progress: Progress) -> int:
    """Refines the cases that the draft lacks, and says how many it had."""
    corpus, results = parent.evaluation.corpus, parent.results
    stems, source = odd_file_stems(corpus.case_ids), corpus.sources[parent.stage]

    def is_finished(case_id: str) -> bool:
        case = draft.cases.get(case_id)
        if case is None or (case.parent_sha256, case.photo_sha256) != parent.hashes(case_id):
            return False
        return case.error is not None or draft.holds(stems.get(case_id, case_id), case)

    def case_record(refined: Refined) -> CaseRecord:
        case_id, error = refined.case_id, refined.error
        width, height = results.sizes[results.index_of[case_id]].tolist()
        mask_sha256, photo_sha256 = parent.hashes(case_id)
        return CaseRecord(
            (width, height),
            mask_sha256,
            fingerprint(source.locate(case_id), source.spec),
            photo_sha256,
            refined.pixels_sha256,
            sha256(refined.png) if refined.png else "",
            stems.get(case_id, ""),
            (without_folders(error[0]), error[1]) if error else None,
        )

    def report() -> None:
        progress("Refining", done, len(corpus.case_ids))

    remaining = [case_id for case_id in corpus.case_ids if not is_finished(case_id)]
    done = resumed = len(corpus.case_ids) - len(remaining)
    report()
    with closing(parent.refined(remaining, report)) as answers:
        for refined in answers:
            draft.add(refined.case_id, case_record(refined), refined.png)
            done += 1
            report()
    return resumed


def _require_some_mask(record: Record) -> None:
    errors = [(case_id, case.error[0]) for case_id, case in record.cases.items() if case.error]
    if len(errors) == len(record.cases):
        case_id, cause = errors[0]
        raise InputError(
            f"{record.arguments.refiner} refined no case, so no stage was made. {case_id}: {cause}",
            "Mend that, and run the same replay again.",
        )


def _publish(draft: Draft, record: Record, path: Path, name: str) -> Corpus:
    """Where the layout is detected, one more folder can change what the others are taken for."""
    before = _layout(open_corpus(path), name)
    draft.publish(record)
    try:
        corpus = open_corpus(path)
    except InputError:
        corpus = None
    if corpus is None or name not in corpus.stages or _layout(corpus, name) != before:
        draft.withdraw()
        raise InputError(
            f"A folder named {name} would change how the rest of {path} is read.",
            f"Fix the layout in {CONFIG_NAME} with `segviewer init`, and run the same replay "
            "again; its work is kept.",
        )
    draft.forget_journal()
    return corpus


def _layout(corpus: Corpus, new_stage: str) -> object:
    sources = {
        name: (source.spec.path, source.spec.reading_options())
        for name, source in corpus.sources.items()
        if name != new_stage
    }
    return corpus.task, list(corpus.case_ids), sources
