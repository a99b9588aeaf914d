"""Runs a refiner over a frozen stage, and stores the result as a new stage."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from segviewer.bundle.specification import runtime_versions
from segviewer.model.config import CONFIG_NAME
from segviewer.model.problem import Problem
from segviewer.pixels.hashes import sha256
from segviewer.replay.call import Refined
from segviewer.replay.draft import Draft, require_same
from segviewer.replay.parent import FrozenParent, OpenCorpus
from segviewer.replay.record import (
    RECORD_FORMAT,
    Arguments,
    CaseRecord,
    Record,
    fingerprint,
    has_record,
    odd_file_stems,
    read_record,
    without_folders,
)
from segviewer.replay.request import ReplayRequest, check_request
from segviewer.sources.base import Corpus
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress, no_progress

Opened = TypeVar("Opened", bound=OpenCorpus)


@dataclass(frozen=True)
class ReplayOutcome(Generic[Opened]):
    """What a finished replay made."""

    evaluation: Opened
    """The corpus opened afresh, with the new stage."""
    name: str
    folder: Path
    cases: int
    resumed: int
    """The cases that an earlier run had finished."""
    problems: tuple[Problem, ...]
    """One for each case that has no refined mask."""


def replay(
    evaluation: Opened, request: ReplayRequest, progress: Progress = no_progress
) -> ReplayOutcome[Opened]:
    """Makes the requested stage.

    Whatever `progress` raises stops the work; the same request then resumes it.
    """
    recipe = check_request(evaluation, request)
    parent = FrozenParent(evaluation, evaluation.score(progress), request.parent, recipe)
    arguments = Arguments(
        parent=request.parent,
        parent_identity=parent.results.identity(request.parent),
        refiner=recipe.refiner.name,
        source_sha256=recipe.refiner.source_sha256,
        parameters=recipe.parameters,
        timeout_s=recipe.timeout_s,
    )
    folder = evaluation.corpus.root / request.name
    if has_record(folder):
        record = read_record(folder)
        require_same(record.arguments, arguments, folder)
        resumed = len(record.cases)
        reloaded = evaluation.reloaded()
    else:
        with Draft(folder, arguments) as draft:
            resumed = _refine_remaining(draft, parent, progress)
            record = Record(
                format=RECORD_FORMAT,
                task=parent.results.task,
                arguments=arguments,
                versions=runtime_versions(),
                cases={case_id: draft.cases[case_id] for case_id in evaluation.corpus.case_ids},
            )
            _require_some_mask(record)
            reloaded = _publish(draft, record, evaluation, request.name)
    return ReplayOutcome(
        evaluation=reloaded,
        name=request.name,
        folder=folder,
        cases=len(record.cases),
        resumed=resumed,
        problems=_failures(record, request.name),
    )


def _failures(record: Record, stage: str) -> tuple[Problem, ...]:
    problems = []
    for case_id, case in record.cases.items():
        if case.error:
            file = f"{stage}/{case.file_stem or case_id}.png"
            problems.append(Problem(case_id, stage, file, *case.error))
    return tuple(problems)


def _refine_remaining(draft: Draft, parent: FrozenParent, progress: Progress) -> int:
    """Refines the cases that the draft lacks, and returns how many it already had."""
    case_ids = parent.evaluation.corpus.case_ids
    stems = odd_file_stems(case_ids)
    remaining = [
        case_id
        for case_id in case_ids
        if not _is_finished(draft, parent, case_id, stem=stems.get(case_id, case_id))
    ]
    done = resumed = len(case_ids) - len(remaining)

    def report() -> None:
        progress("Refining", done, len(case_ids))

    report()
    with closing(parent.refined(remaining, report)) as answers:
        for refined in answers:
            case = _case_record(parent, refined, file_stem=stems.get(refined.case_id, ""))
            draft.add(refined.case_id, case, refined.png)
            done += 1
            report()
    return resumed


def _is_finished(draft: Draft, parent: FrozenParent, case_id: str, *, stem: str) -> bool:
    case = draft.cases.get(case_id)
    if case is None or (case.parent_sha256, case.photo_sha256) != parent.hashes(case_id):
        return False
    return case.error is not None or draft.holds(stem, case)


def _case_record(parent: FrozenParent, refined: Refined, *, file_stem: str) -> CaseRecord:
    case_id = refined.case_id
    source = parent.evaluation.corpus.sources[parent.stage]
    width, height = parent.results.sizes[parent.results.index_of[case_id]].tolist()
    mask_sha256, photo_sha256 = parent.hashes(case_id)
    error = None
    if refined.error:
        cause, remedy = refined.error
        error = without_folders(cause), remedy
    return CaseRecord(
        size=(width, height),
        parent_sha256=mask_sha256,
        parent_fingerprint=fingerprint(source.locate(case_id), source.spec),
        photo_sha256=photo_sha256,
        output_sha256=refined.pixels_sha256,
        output_file_sha256=sha256(refined.png) if refined.png else "",
        file_stem=file_stem,
        error=error,
    )


def _require_some_mask(record: Record) -> None:
    errors = [(case_id, case.error[0]) for case_id, case in record.cases.items() if case.error]
    if len(errors) == len(record.cases):
        case_id, cause = errors[0]
        raise InputError(
            f"{record.arguments.refiner} refined no case, so no stage was made. {case_id}: {cause}",
            "Mend that, and run the same replay again.",
        )


def _publish(draft: Draft, record: Record, evaluation: Opened, name: str) -> Opened:
    """Where the layout is detected, one more folder can change what the others are taken for."""
    before = _layout(evaluation.reloaded().corpus, name)
    draft.publish(record)
    try:
        after = evaluation.reloaded()
    except InputError:
        after = None
    if after is None or name not in after.corpus.stages or _layout(after.corpus, name) != before:
        draft.withdraw()
        raise InputError(
            f"A folder named {name} would change how the rest of {evaluation.path} is read.",
            f"Fix the layout in {CONFIG_NAME} with `segviewer init`, and run the same replay "
            "again; its work is kept.",
        )
    draft.forget_journal()
    return after


def _layout(corpus: Corpus, new_stage: str) -> object:
    sources = {
        name: (source.spec.path, source.spec.reading_options())
        for name, source in corpus.sources.items()
        if name != new_stage
    }
    return corpus.task, list(corpus.case_ids), sources
