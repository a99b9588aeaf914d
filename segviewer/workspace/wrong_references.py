"""Excludes the cases whose reference is marked as wrong, or lists them for relabelling."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from segviewer.analysis.markup import as_csv
from segviewer.analysis.preference import wrong_reference_reviews
from segviewer.analysis.tables import Cell, Table
from segviewer.model.config import PHOTOS, REFERENCE, Config
from segviewer.model.results import Results
from segviewer.model.review import Review
from segviewer.pixels.codec import picture_to_png
from segviewer.render.kinds import first_look
from segviewer.support.atomic import staged_folder
from segviewer.support.errors import InputError, os_reason
from segviewer.support.progress import Progress
from segviewer.workspace.evaluation import Evaluation
from segviewer.workspace.snapshot import snapshot

WRONG_REFERENCE = "The reference is wrong"
RELABEL_LIST = "relabel.csv"
_HEADER = ["case_id", "photo", "reference", "reasons", "notes", "reviewers", "picture"]
_PICTURE_SIZE = 1200, 900


def exclusion_reasons(results: Results, reviews: Iterable[Review]) -> dict[str, str]:
    """By marked case that is not excluded yet, a reason made of its tags.

    Notes are left out, because reasons are published with every bundle.
    """
    reasons = {}
    for case_id, marks in sorted(wrong_reference_reviews(results, reviews).items()):
        if case_id not in results.protocol.exclude:
            tags = _joined(tag for mark in marks for tag in mark.tags)
            reasons[case_id] = f"{WRONG_REFERENCE}: {tags}" if tags else WRONG_REFERENCE
    return reasons


def set_exclusions(config_path: Path, reasons: Mapping[str, str | None]) -> None:
    """Writes each case to `exclude` with its reason. None takes a case out of it again."""

    def change(config: Config) -> Config:
        merged = {**config.protocol.exclude, **reasons}
        exclude = {case_id: reason for case_id, reason in merged.items() if reason is not None}
        return replace(config, protocol=replace(config.protocol, exclude=exclude))

    from segviewer.sources.config_edit import edit_config  # The window starts sooner without it.

    edit_config(config_path, change)


def write_relabel_list(
    evaluation: Evaluation,
    results: Results,
    reviews: Iterable[Review],
    target: Path,
    progress: Progress,
) -> int:
    """Writes a new folder with a list and a picture for each marked case, and counts the cases."""
    marked = sorted(wrong_reference_reviews(results, reviews).items())
    if not marked:
        raise InputError("No reference is marked as wrong.", "Press ; on such a case.")
    if target.exists():
        raise InputError(f"{target} already exists.", "Name a new folder.")
    try:
        with staged_folder(target) as draft:
            draft.mkdir(exist_ok=True)
            rows = []
            for number, (case_id, marks) in enumerate(marked, 1):
                progress("Drawing", number - 1, len(marked))
                picture = f"{number:04}.png"
                look = first_look(evaluation.corpus.task)
                pixels, _ = snapshot(
                    evaluation, case_id, _pair(evaluation, marks), look, "photo", _PICTURE_SIZE
                )
                (draft / picture).write_bytes(picture_to_png(pixels))
                rows.append([*map(Cell, _fields(evaluation, case_id, marks)), Cell(picture)])
            # Spreadsheets need the mark to read UTF-8.
            (draft / RELABEL_LIST).write_text(as_csv(Table("", _HEADER, rows)), "utf-8-sig")
    except OSError as error:
        cause = f"{target} cannot be written: {os_reason(error)}."
        raise InputError(cause, "Choose a place that you can write to.") from error
    return len(marked)


def _pair(evaluation: Evaluation, marks: Sequence[Review]) -> tuple[str, str]:
    """The pair on which the mark was given, if the corpus still has it."""
    pair = marks[0].stages
    return pair if set(pair) <= set(evaluation.corpus.stages) else evaluation.first_pair


def _fields(evaluation: Evaluation, case_id: str, marks: Sequence[Review]) -> list[str]:
    locators = evaluation.corpus.case(case_id).locators
    files = [locators.get(name) for name in (PHOTOS, REFERENCE)]
    return [
        case_id,
        *((file.path or file.label) if file else "" for file in files),
        _joined(tag for mark in marks for tag in mark.tags),
        _joined(mark.note for mark in marks),
        _joined(f"{mark.reviewer.name} ({mark.reviewer.kind})" for mark in marks),
    ]


def _joined(texts: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(filter(None, texts)))
