"""Runs a replayed stage's refiner again, and compares the pixels with the record."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from segviewer.bundle.specification import runtime_versions
from segviewer.model.text import natural_key
from segviewer.refiners import BUILT_IN
from segviewer.refiners.naming import RefinerInfo, describe_refiner
from segviewer.replay.call import Refined
from segviewer.replay.parent import FrozenParent, OpenCorpus
from segviewer.replay.record import CaseRecord, Record, has_record, read_record
from segviewer.replay.request import recipe_for, require_corpus_folder
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress, no_progress


@dataclass(frozen=True)
class ReplayCheck:
    """How a second run of a replay compares with its record."""

    cases: int
    failed_again: int
    differences: dict[str, str]
    """By case id."""
    notes: tuple[str, ...]


def record_of(evaluation: OpenCorpus, stage: str) -> Record:
    require_corpus_folder(evaluation)
    evaluation.corpus.require_stages(stage)
    folder = evaluation.corpus.root / evaluation.corpus.sources[stage].spec.path
    if not has_record(folder):
        raise InputError(f"{folder} was not made by a replay.", "Name a replayed stage with --as.")
    return read_record(folder)


def check_replay(
    evaluation: OpenCorpus,
    stage: str,
    refiner: str | None = None,
    timeout_s: float | None = None,
    progress: Progress = no_progress,
) -> ReplayCheck:
    """Writes nothing. A record is never enough to run user code: `refiner` must name it."""
    record = record_of(evaluation, stage)
    arguments = record.arguments
    if refiner is None and arguments.refiner not in BUILT_IN:
        raise InputError(
            f"{stage} was made by {arguments.refiner}, which runs only when you name it.",
            "If you trust that code, give it with --refiner.",
        )
    evaluation.corpus.require_stages(arguments.parent)
    info = describe_refiner(refiner or arguments.refiner)
    limit = arguments.timeout_s if timeout_s is None else timeout_s
    recipe = recipe_for(evaluation.corpus, info, arguments.parameters, limit)
    parent = FrozenParent(evaluation, evaluation.score(progress), arguments.parent, recipe)
    case_ids = {*record.cases, *evaluation.corpus.case_ids}
    differences = {}
    for case_id in case_ids:
        if reason := _stale(parent, stage, case_id, record.cases.get(case_id)):
            differences[case_id] = reason
    remaining = [case_id for case_id in evaluation.corpus.case_ids if case_id not in differences]
    done = failed_again = 0

    def report() -> None:
        progress("Refining again", done, len(remaining))

    with closing(parent.refined(remaining, report)) as answers:
        for refined in answers:
            if reason := _difference(refined, record.cases[refined.case_id]):
                differences[refined.case_id] = reason
            elif refined.error:
                failed_again += 1
            done += 1
    ordered = {case_id: differences[case_id] for case_id in sorted(differences, key=natural_key)}
    return ReplayCheck(len(case_ids), failed_again, ordered, tuple(_notes(record, info)))


def _stale(parent: FrozenParent, stage: str, case_id: str, case: CaseRecord | None) -> str:
    """What differs before any refiner runs."""
    index = parent.results.index_of.get(case_id)
    if index is None:
        return "It is no longer in the corpus."
    if case is None:
        return "It was added after the replay."
    mask_sha256, photo_sha256 = parent.hashes(case_id)
    if mask_sha256 != case.parent_sha256:
        return f"Its mask in {parent.stage} is not the one that was refined."
    if photo_sha256 != case.photo_sha256:
        return "Its photo is not the one that the refiner saw."
    if (parent.results.layers[stage].pixels_hash(index) or "") != case.output_sha256:
        return f"Its file in {stage} does not hold the recorded pixels."
    return ""


def _difference(refined: Refined, case: CaseRecord) -> str:
    if refined.pixels_sha256 == case.output_sha256:
        return ""
    if refined.error:
        return f"It fails now. {refined.error[0]}"
    return "It failed then, but not now." if case.error else "The refiner now gives other pixels."


def _notes(record: Record, refiner: RefinerInfo) -> Iterator[str]:
    recorded = record.arguments
    if (refiner.name, refiner.source_sha256) != (recorded.refiner, recorded.source_sha256):
        yield (
            f"The code that ran, {refiner.name} (SHA-256 {refiner.source_sha256[:12]}), is not "
            f"the recorded {recorded.refiner} ({recorded.source_sha256[:12]})."
        )
    for library, version in runtime_versions().items():
        if record.versions.get(library, version) != version:
            yield f"The replay used {library} {record.versions[library]}; this is {version}."
