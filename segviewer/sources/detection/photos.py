"""Finds the photos and the trimaps."""

from pathlib import Path

from segviewer.model.config import PHOTOS, REFERENCE, TRIMAPS
from segviewer.sources.catalog import format_at, source_specs
from segviewer.sources.detection import names
from segviewer.sources.detection.affixes import find_affixes
from segviewer.sources.detection.draft import Draft
from segviewer.sources.detection.layout import Layout
from segviewer.sources.detection.samples import holds_binary_masks, holds_photos
from segviewer.sources.folder import is_image_name
from segviewer.sources.formats.registry import format_named
from segviewer.sources.pairing import loose_pairs, shares_any


def find_by_name(layout: Layout) -> None:
    if layout.wants_photos:
        for folder in layout.folders_named_for(PHOTOS):
            # A refiner's `input` or `original` may be the masks that it started from.
            if not (names.may_name_masks(folder.name) and holds_binary_masks(layout.disk, folder)):
                layout.assign(PHOTOS, folder)
                break
    if layout.draft.config.trimaps is None and (folders := layout.folders_named_for(TRIMAPS)):
        layout.assign(TRIMAPS, folders[0])


def find_beside_reference(layout: Layout) -> None:
    """Photos may lie beside an annotation file, or among YOLO's text files."""
    disk, reference = layout.disk, source_specs(layout.draft.config).get(REFERENCE)
    if not layout.wants_photos or reference is None:
        return
    path = disk.resolve(reference.path)
    format = format_at(disk, path) if path.exists() else None
    if format == "yolo" and any(map(is_image_name, disk.files(path))):
        layout.assign(PHOTOS, path)
    elif path.is_file() and not (format and format_named(format).file_per_picture):
        folders = [at for at in (path.parent, layout.base) if at.is_relative_to(disk.root)]
        for folder in folders:
            if any(map(is_image_name, disk.entries(folder)[1])):
                layout.assign(PHOTOS, folder)
                break


def choose_by_content(layout: Layout) -> None:
    """Of the folders that hold photos, takes the first whose names pair with the masks."""
    draft, folders = layout.draft, layout.photo_folders
    if draft.given.stages is not None and layout.wants_photos:
        free = [at for at in layout.free_folders() if not layout.belongs_to_files(at)]
        folders = [at for at in free if holds_photos(layout.disk, at, or_grey=True)]
    for folder in folders:
        if not (layout.wants_photos and _try_as_photos(draft, folder)) and not draft.given.stages:
            layout.leave_out(folder, "it holds photos, not masks")


def _try_as_photos(draft: Draft, folder: Path) -> bool:
    trial = Draft(draft.disk, draft.config)
    note = f"The photos are in {draft.disk.label(folder)}, by the look of its files."
    trial.set(note, images=draft.disk.relative(folder))
    if not trial.mask_sources:
        return False
    find_affixes(trial)
    own = trial.catalog.keys(PHOTOS)
    wanted = trial.catalog.listing(trial.mask_sources[0]).photo_names
    if not (shares_any(own, wanted) or loose_pairs(own, wanted)):
        return False
    draft.config = trial.config
    draft.notes += trial.notes
    return True
