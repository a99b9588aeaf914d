"""Finds the stages: first every folder or file that could be one, then those that are."""

from collections.abc import Collection
from pathlib import Path

from segviewer.model.config import PHOTOS, REFERENCE, RESERVED_NAMES, TRIMAPS, SourceSpec
from segviewer.sources.detection import names
from segviewer.sources.detection.annotation_files import (
    AnnotationFile,
    annotation_files,
    files_without_masks,
    subfolders,
)
from segviewer.sources.detection.content import Kind
from segviewer.sources.detection.data_sets import names_objects
from segviewer.sources.detection.draft import Draft
from segviewer.sources.detection.layout import Layout
from segviewer.sources.detection.nesting import is_corpus
from segviewer.sources.detection.samples import holds_photos, lead_samples, most_are
from segviewer.sources.folder import printable
from segviewer.sources.pairing import loose_pairs, picture_folders, shares_any, tails
from segviewer.sources.unread import unread_file, unread_folder

Stages = dict[str, str | SourceSpec]

_DATA_SET_WORDS = {"instances", "stuff", "panoptic", "keypoints", "captions"}
_DEEPEST_RESULTS = 4
_MOST_SUBFOLDERS = 30
_MOST_UNREAD_FILES = 5


def find_stages(layout: Layout) -> None:
    paths = [path for folder in _folders(layout) for path in _sources_in(layout, folder)]
    for file in layout.free_files():
        if _is_part_of_a_data_set(file):
            _leave_out_by_name(layout, file.path)
        else:
            paths.append(file.path)
    _name_unread_files(layout)
    stages: Stages = dict(layout.shared_stages)
    for path in paths:
        name = printable(path.name if path.is_dir() else path.stem)
        if name in stages or name in RESERVED_NAMES:
            name = layout.disk.label(path).replace("/", "-")
        stages[f"{name}-stage" if name in RESERVED_NAMES else name] = layout.disk.relative(path)
    _set_stages(layout.draft, stages)


def _set_stages(draft: Draft, stages: Stages) -> None:
    draft.set(stages={name: stages[name] for name in sorted(stages, key=names.stage_order)})


def _folders(layout: Layout) -> list[Path]:
    """The free folders of the corpus, and predictions that lie beside a nested corpus."""
    disk, folders = layout.disk, layout.free_folders()
    if layout.base != disk.root:
        folders += [
            folder
            for folder in subfolders(disk, disk.root)
            if names.is_stage_name(folder.name)
            and layout.is_free(folder)
            and not is_corpus(disk, folder)
        ]
    return [folder for folder in folders if not layout.belongs_to_files(folder)]


def _sources_in(layout: Layout, folder: Path) -> list[Path]:
    """The folder itself, or the annotation files in it."""
    name = folder.name
    if layout.could_be_source(folder):
        is_truth = layout.draft.given.reference == "" and names.is_truth(name)
        if is_truth or names.rank(name, TRIMAPS) or names.holds_no_stage(name):
            _leave_out_by_name(layout, folder)
            return []
        return [folder]
    files = annotation_files(layout.disk, folder) if names.is_stage_name(name) else []
    if names.is_first_stage(name):
        return [folder]
    if not files and (unread := unread_folder(folder, layout.disk.files(folder))):
        layout.leave_out(folder, f"its files appear to be {unread.title}, which is not read")
    return [file.path for file in files]


def _is_part_of_a_data_set(file: AnnotationFile) -> bool:
    if file.format.only_predictions or names.is_stage_name(file.name):
        return False
    return names.is_split(file.name) or not _DATA_SET_WORDS.isdisjoint(names.words(file.name))


def _leave_out_by_name(layout: Layout, path: Path) -> None:
    label = layout.disk.label(path)
    layout.draft.notes.append(f"{label} is left out, by its name; [stages] can list it.")


def _name_unread_files(layout: Layout) -> None:
    disk = layout.disk
    for folder in layout.file_folders():
        for path in filter(layout.is_free, files_without_masks(disk, folder)):
            layout.leave_out(path, "it holds no masks")
    # A folder that is itself a source reports its own files.
    if layout.is_taken(layout.base):
        return
    found = 0
    for name in disk.entries(layout.base)[1]:
        path = layout.base / name
        if found < _MOST_UNREAD_FILES and (unread := unread_file(path)) and layout.is_free(path):
            layout.leave_out(path, f"it appears to be {unread.title}, which is not read")
            found += 1


def sort_out_stages(layout: Layout) -> None:
    """A detected folder may hold photos, several stages, or nothing of this corpus."""
    draft = layout.draft
    found = _without_picture_folders(layout, draft.config.stages or {})
    stages: Stages = {}
    for name, source in found.items():
        place = draft.catalog.places[name]
        if place.path.is_dir() and not place.spec.pattern:
            stages |= _stages_of_folder(layout, name, source)
        else:
            stages[name] = source
    _set_stages(draft, stages)
    _set_aside_grey_photos(layout)
    _find_deep_results(layout)


def _without_picture_folders(layout: Layout, stages: Stages) -> Stages:
    """SAM's script writes a folder for each picture, and these are not so many stages."""
    catalog = layout.draft.catalog
    if REFERENCE not in catalog.places:
        return stages
    pictures = set(catalog.keys(REFERENCE))
    # A folder that pairs with the reference is a stage, even if a picture shares its name.
    named = [
        name
        for name in sorted(stages.keys() & pictures)
        if not shares_any(catalog.keys(name), pictures)
    ]
    if len(named) < 2 or len(named) * 2 < len(pictures):
        return stages
    layout.draft.notes.append(
        f"{len(named):,} folders such as {named[0]} are left out: each is named after one picture, "
        "and a stage has one mask for each picture. Unite each folder's masks in one file."
    )
    return {name: source for name, source in stages.items() if name not in named}


def _stages_of_folder(layout: Layout, name: str, source: str | SourceSpec) -> Stages:
    draft, catalog = layout.draft, layout.draft.catalog
    path, keys = catalog.places[name].path, catalog.keys(name)
    wanted = catalog.keys(REFERENCE) if REFERENCE in catalog.places else keys
    # A folder of masks for each picture stays one stage, so that opening can say what is wrong.
    is_exact = shares_any(keys, wanted) or names_objects(draft, name)
    is_exact = is_exact or bool(picture_folders(keys, wanted))
    if not is_exact and is_corpus(layout.disk, path):
        layout.leave_out(path, "it is a corpus of its own")
        return {}
    inner = [] if is_exact else _stage_folders(keys, wanted)
    if len(inner) > 1:
        return _inner_stages(layout, name, inner)
    if holds_photos(layout.disk, path, or_grey=bool(names.rank(name, PHOTOS))):
        layout.photo_folders.append(path)
        return {}
    pairs = is_exact or inner or loose_pairs(keys, wanted)
    # Beside a folder named `reference`, any other folder of masks is a stage.
    is_plain = not wanted or REFERENCE not in catalog.places
    is_plain = is_plain or catalog.places[REFERENCE].label == REFERENCE
    if pairs or is_plain or names.is_stage_name(name):
        return {name: source}
    layout.leave_out(
        path,
        "none of its names pairs with the reference. List it under [stages], with `suffix` or "
        "`pattern`, to score it",
    )
    return {}


def _inner_stages(layout: Layout, name: str, folders: list[str]) -> Stages:
    catalog, place = layout.draft.catalog, layout.draft.catalog.places[name]
    photos = [folder for folder in folders if holds_photos(layout.disk, place.path / folder)]
    layout.photo_folders += [place.path / folder for folder in photos]
    folders = [folder for folder in folders if folder not in photos]
    leaves = [folder.rpartition("/")[2] for folder in folders]
    stages: Stages = {}
    for folder, leaf in zip(folders, leaves, strict=True):
        is_taken = leaves.count(leaf) > 1 or leaf in (*catalog.places, *RESERVED_NAMES)
        stage = f"{name}/{folder}".replace("/", "-") if is_taken else leaf
        stages[stage] = f"{place.spec.path}/{folder}"
    if len(folders) > 1:
        layout.draft.notes.append(f"Each of {len(folders)} folders in {place.label} is a stage.")
    return stages


def _stage_folders(keys: Collection[str], wanted: Collection[str]) -> list[str]:
    """The folders below which a source's names are the reference's."""
    ends = {tail for name in wanted for tail in tails(name)}
    prefixes = set()
    for key in keys:
        if tail := next((tail for tail in tails(key) if tail in ends), None):
            prefixes.add(key.removesuffix(tail))
    outermost: list[str] = []
    for prefix in sorted(prefixes):
        if not (outermost and prefix.startswith(outermost[-1])):
            outermost.append(prefix)
    # Folders that share out the cases between them are one stage, not several.
    held = [{key[len(at) :] for key in keys if key.startswith(at)} for at in outermost[:2]]
    if len(held) == 2 and held[0].isdisjoint(held[1]):
        return []
    return [prefix.rstrip("/") for prefix in outermost if prefix]


def _set_aside_grey_photos(layout: Layout) -> None:
    """Lossless grey pictures may be photos or probabilities, so the rest of the corpus decides.

    Where it cannot, they stay a stage, which is refused until it has a `threshold`.
    """
    draft, stages = layout.draft, layout.draft.config.stages or {}
    if not layout.wants_photos or layout.photo_folders or draft.config.task == "matte":
        return
    folders = {name: draft.catalog.places[name].path for name in stages}
    grey = [
        name
        for name, path in folders.items()
        if not (draft.spec(name).pattern or names.says_predicted(name))
        and path.is_dir()
        and holds_photos(layout.disk, path, or_grey=True)
    ]
    if len(grey) != 1 or (len(stages) == 1 and names.is_first_stage(grey[0])):
        return
    if REFERENCE in draft.catalog.places and not most_are(lead_samples(draft), Kind.SOFT):
        layout.photo_folders.append(folders[grey[0]])
        _set_stages(draft, {name: source for name, source in stages.items() if name != grey[0]})


def _find_deep_results(layout: Layout) -> None:
    """Frameworks save results some folders down, as in `runs/segment/val/predictions.json`."""
    draft, disk = layout.draft, layout.disk
    used = [place.path for place in draft.catalog.places.values()]
    folders = [at for at in _folders(layout) if at not in used]
    paths = [path for at in folders for path in _results_below(layout, at, _DEEPEST_RESULTS)]
    paths = [path for path in paths if path not in used]
    if draft.config.stages or REFERENCE not in draft.catalog.places:
        for path in paths[:_MOST_UNREAD_FILES]:
            layout.leave_out(path, "other stages were found; --stage or [stages] can list it")
        return
    labels = [disk.label(path.with_suffix("")) for path in paths]
    stage_names = names.distinct_names(labels)
    _set_stages(draft, dict(zip(stage_names, map(disk.relative, paths), strict=True)))
    for name, path in zip(stage_names, paths, strict=True):
        draft.notes.append(f"The stage {name} is {disk.label(path)}.")


def _results_below(layout: Layout, folder: Path, depth: int) -> list[Path]:
    files = annotation_files(layout.disk, folder)
    found = [file.path for file in files if file.format.only_predictions]
    inner = subfolders(layout.disk, folder)
    if depth > 1 and len(inner) <= _MOST_SUBFOLDERS:
        for subfolder in inner:
            found += _results_below(layout, subfolder, depth - 1)
    return found
