"""Queues of cases worth a look, wrong references, and working with no reference."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from segviewer.analysis.query import Query
from segviewer.analysis.suspects import overlap_metric, suspect_references
from segviewer.gui.actions.base import ActionGroup, ActionSpec, Menu
from segviewer.gui.actions.conditions import can_filter, has_journal, is_editable, is_scored
from segviewer.gui.actions.file_actions import start_folder
from segviewer.gui.dialogs.base import ask_for_path
from segviewer.gui.state.session import Session
from segviewer.gui.state.standing import WORSE_BEFORE
from segviewer.model.text import counted
from segviewer.pixels import Array
from segviewer.workspace.wrong_references import exclusion_reasons, write_relabel_list


def can_compare_stages(session: Session) -> bool:
    if not is_scored(session) or not can_filter(session):
        return False
    return len(session.corpus.stages) > 1 and session.evaluation.has_all_masks


def _can_list_suspects(session: Session) -> bool:
    results = session.results
    is_possible = can_compare_stages(session) and session.corpus.has_reference
    return is_possible and results is not None and overlap_metric(results) is not None


def _list_suspects(session: Session) -> None:
    results = session.results
    assert results is not None

    def show(disagreement: Array) -> None:
        case_ids = tuple(results.case_ids[at] for at in suspect_references(results, disagreement))
        if case_ids:
            session.update(sort="test", reverse=False, metric=overlap_metric(results))
            session.show_cases(Query(case_ids=case_ids, chosen_as="suspect references"))
        else:
            session.status_message.emit("In no case do the stages agree against the reference.")

    session.insights.need_disagreement(show)


def _list_judged_worse(session: Session) -> None:
    if session.reviews.states.get(WORSE_BEFORE):
        session.show_cases(Query(review=WORSE_BEFORE))
    else:
        session.status_message.emit("No case was judged worse in another comparison.")


def _has_marks(session: Session) -> bool:
    return has_journal(session) and bool(session.reviews.wrong_references)


def exclude(session: Session, reasons: dict[str, str]) -> None:
    """Asks for confirmation of each case's reason."""
    from segviewer.gui.dialogs.exclusions import ExcludeDialog

    ExcludeDialog(session.window, session, reasons).open()


def _exclude_marked(session: Session) -> None:
    assert session.results is not None
    if reasons := exclusion_reasons(session.results, session.reviews.ledger.reviews()):
        exclude(session, reasons)
    else:
        session.status_message.emit("Every marked case is excluded already.")


def _ask_where_to_list(session: Session) -> None:
    start = start_folder(session) / f"{session.corpus.root.name}-relabel"
    write = partial(_write_list, session)
    ask_for_path(session.window, "The new folder for the list", start, write, saving=True)


def _write_list(session: Session, target: Path) -> None:
    results, reviews = session.results, session.reviews.ledger.reviews()
    if results is None:
        return
    session.background.run(
        "pictures",
        partial(write_relabel_list, session.evaluation, results, reviews, target),
        lambda cases: session.status_message.emit(f"Listed {counted(cases, 'case')} in {target}"),
        title="Listing",
    )


def _can_reopen(session: Session) -> bool:
    return is_editable(session) and session.evaluation.store.is_on_disk


def _is_reference_set_aside(session: Session) -> bool:
    return session.is_open and session.evaluation.settings.sources.reference == ""


def _toggle_reference(session: Session) -> None:
    reference = None if _is_reference_set_aside(session) else ""
    session.loader.reopen(replace(session.evaluation.settings.sources, reference=reference))


def has_unmatched_results(session: Session) -> bool:
    """Whether COCO results match no annotation, in a corpus that could be scored by photo."""
    results = session.results
    if results is None or not results.detections or not _can_reopen(session):
        return False
    photos = (photo for stage in results.detections.values() for photo in stage)
    return any(photo.unmatched for photo in photos)


def _score_as_instances(session: Session) -> None:
    session.loader.reopen(replace(session.evaluation.settings.sources, task="instances"))


QUEUES = ActionGroup(
    Menu.GO,
    [
        ActionSpec(
            "by disagreement",
            "Cases where the stages disagree most",
            lambda session: session.update(sort="disagreement", reverse=False),
            enabled=can_compare_stages,
        ),
        ActionSpec(
            "worse before",
            "Cases judged worse before",
            _list_judged_worse,
            enabled=can_filter,
            hint="To check whether this stage mended them",
        ),
        ActionSpec(
            "suspects",
            "Cases whose reference is suspect",
            _list_suspects,
            enabled=_can_list_suspects,
            hint="The stages agree with each other, but not with the reference",
        ),
    ],
)
WRONG_REFERENCES = ActionGroup(
    Menu.REVIEW,
    [
        ActionSpec(
            "exclude marked",
            "Exclude the wrong references…",
            _exclude_marked,
            enabled=lambda session: _has_marks(session) and is_editable(session),
        ),
        ActionSpec(
            "relabel", "Export a list for relabelling…", _ask_where_to_list, enabled=_has_marks
        ),
    ],
)
REOPENING = ActionGroup(
    Menu.RESULTS,
    [
        ActionSpec(
            "no reference",
            "Compare without a reference",
            _toggle_reference,
            enabled=lambda session: _can_reopen(session) and len(session.corpus.stages) > 1,
            checked=_is_reference_set_aside,
            hint="Two stages are judged by your verdicts alone",
        ),
        ActionSpec(
            "as instances",
            "Score whole photos of objects",
            _score_as_instances,
            enabled=has_unmatched_results,
            visible=has_unmatched_results,
            hint="The instances task, in which false results count",
        ),
    ],
)
