"""Tells a run that scored nothing from one that has results."""

from collections import Counter

from segviewer.model.config import CONFIG_NAME, PHOTOS
from segviewer.model.results import Results
from segviewer.support.errors import InputError
from segviewer.workspace.evaluation import Evaluation, missing_source, require_reference
from segviewer.workspace.proposal import has_no_pairs


def require_scores(evaluation: Evaluation, results: Results) -> None:
    """Raises InputError, with the cause, if there is no stage or no case has a score."""
    if not results.stages:
        raise missing_source(
            evaluation,
            f"{evaluation.path} has no stage, so there is nothing to score.",
            "Name a folder or file of predictions with `--stage NAME=PATH`, "
            f"or under [stages] in {CONFIG_NAME}.",
        )
    scored = [results, *results.parities.values()]
    if any(scores.scored.any() for each in scored for scores in each.stages.values()):
        return
    if not evaluation.parity_of:
        require_reference(evaluation)
    cause = f"No case of {evaluation.path} could be scored."
    if not evaluation.parity_of and has_no_pairs(evaluation.corpus):
        raise missing_source(
            evaluation,
            f"{cause} No name in any stage pairs with the reference.",
            "Name the sources' files with --reference and --stage, where `*` stands for the case, "
            "or set `suffix` or `pattern` on them, or give each stage's files the reference's "
            f"names, such as {evaluation.corpus.case_ids[0]}.",
        )
    errors = [p for p in results.problems if p.severity == "error" and p.source != PHOTOS]
    if not errors:
        raise InputError(cause, "Check that the stages and the reference hold the same cases.")
    ((remedy, _),) = Counter(error.remedy for error in errors).most_common(1)
    usual = next(error for error in errors if error.remedy == remedy)
    raise InputError(f"{cause} {usual.file or usual.source}: {usual.cause}", remedy)
