"""The steps of detection. Each fills only keys that are still unset, and notes what it decided."""

from segviewer.sources.detection import (
    affixes,
    classes,
    commands,
    data_sets,
    photos,
    reference,
    splits,
    stages,
    task,
    void,
)
from segviewer.sources.detection.draft import Draft
from segviewer.sources.detection.layout import Layout


def complete(draft: Draft) -> None:
    """Completes `draft.config`. If a step raises, the draft keeps what the earlier ones found."""
    layout = Layout(draft)
    _find_sources(layout)
    commands.recognise_commands(draft)
    data_sets.pick_cityscapes_files(draft)
    affixes.find_affixes(draft)
    if draft.given.stages is None:
        stages.sort_out_stages(layout)
    photos.choose_by_content(layout)
    if draft.given.reference is None:
        splits.narrow_to_predicted_folder(draft)
        commands.narrow_to_predicted_splits(draft)
    data_sets.recognise_data_sets(draft)
    task.choose_task(draft)
    data_sets.unite_davis_objects(draft)
    data_sets.choose_object_cases(draft)
    classes.find_classes(draft, layout.base)
    void.find_ignore_value(draft)


def _find_sources(layout: Layout) -> None:
    layout.find_case_table()
    if layout.draft.config.reference is None:
        reference.find_reference(layout)
    reference.divide_shared_folder(layout)
    commands.claim_files_of_commands(layout)
    photos.find_by_name(layout)
    photos.find_beside_reference(layout)
    if layout.draft.config.stages is None:
        stages.find_stages(layout)
