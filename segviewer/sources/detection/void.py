"""Finds the value that marks void pixels in the reference."""

from segviewer.model.config import REFERENCE
from segviewer.sources.class_files import IGNORE_LABEL, read_class_file
from segviewer.sources.classes import VOID
from segviewer.sources.detection.content import Kind, Sample
from segviewer.sources.detection.draft import Draft
from segviewer.sources.detection.samples import lead_samples, samples, source_samples
from segviewer.sources.standard_classes import STANDARD_CLASSES

_VOID_NAMES = ("void", "ignore", "ignored", "unlabeled", "unlabelled")
# LabelMe and NumPy code use the first, and PyTorch's losses the second.
_NEGATIVE_VOIDS = {-1, -100}
_DARKEST_GREY_LEVEL = 32

Void = tuple[int, str]
"""An ignore value, and the reason for it."""


def find_ignore_value(draft: Draft) -> None:
    if REFERENCE not in draft.catalog.places or draft.catalog.is_commands(REFERENCE):
        return
    if draft.config.task == "mask":
        _find_in_masks(draft)
    elif draft.config.task == "labels":
        _find_negative_void(draft, lead_samples(draft))
        if found := _void_of_label_maps(draft):
            draft.set_ignore(*found)


def _find_in_masks(draft: Draft) -> None:
    spec = draft.spec(REFERENCE)
    if spec.ignore is not None or spec.threshold is not None:
        return
    if draft.given.task is not None:
        # Nothing else needs samples then, so few are read unless they show a void value.
        first = samples(draft.catalog, REFERENCE, 2)
        if spec.select or spec.ids or all(sample.is_binary for sample in first):
            return
    marked = [sample for sample in lead_samples(draft) if sample.values]
    _find_negative_void(draft, marked)
    if sum(sample.has_void_rim for sample in marked) * 2 > len(marked):
        draft.set_ignore(VOID, "the masks hold 0, 1 and 255")


def _find_negative_void(draft: Draft, own: list[Sample]) -> None:
    negative = {value for sample in own for value in sample.values if value < 0}
    spec = draft.spec(REFERENCE)
    if spec.ignore is not None or spec.ids or spec.shift or len(negative) != 1:
        return
    # Without any 0, -1 is the background of masks that hold -1 and 1.
    if negative <= _NEGATIVE_VOIDS and any(sample.has_zero for sample in own):
        value = negative.pop()
        note = f"{value} marks void in {draft.label(REFERENCE)}, since no id is negative."
        draft.set_source(REFERENCE, note, ignore=value)


def _void_of_label_maps(draft: Draft) -> Void | None:
    named = draft.catalog.listing(REFERENCE).classes
    if named.unlabelled_is_void:
        taken = named.own_ids.values()
        unused = next(value for value in (0, VOID, 65535, 2**32 - 1) if value not in taken)
        return unused, "no panoptic segment covers them"
    if not draft.catalog.is_folder(REFERENCE):
        return (VOID, f"they are labelled {IGNORE_LABEL}") if IGNORE_LABEL in named.specs else None
    if draft.spec(REFERENCE).ignore is not None:
        return VOID, "the reference's own `ignore` is stored so"
    return _void_of_pixel_files(draft)


def _void_of_pixel_files(draft: Draft) -> Void | None:
    spec, classes = draft.spec(REFERENCE), draft.config.classes
    listed = _listed_classes(draft)
    for number, name in listed.items():
        if name.lower() in _VOID_NAMES:
            return number, f"the class list calls them {name}"
    if isinstance(spec.colors, str) and spec.colors in STANDARD_CLASSES:
        return VOID, "their colours are void"
    if _is_ade20k(draft) and not spec.shift:
        return 0, "ADE20K leaves them unlabelled"
    is_class = VOID in listed or (isinstance(classes, dict) and str(VOID) in classes)
    if not is_class and (classes == "voc" or _holds_void(draft)):
        return VOID, "that is the usual value for void"
    return None


def _listed_classes(draft: Draft) -> dict[int, str]:
    """The names in the reference's colour table, or else in the corpus's class file."""
    for path in (draft.spec(REFERENCE).colors, draft.config.classes):
        if path and isinstance(path, str) and path not in STANDARD_CLASSES:
            classes = read_class_file(draft.disk.resolve(path)).classes
            return {number: entry.name for number, entry in classes.items()}
    return {}


def _is_ade20k(draft: Draft) -> bool:
    classes = draft.config.classes
    if isinstance(classes, str) and "objectinfo150" in classes.lower():
        return True
    first = min(draft.catalog.keys(REFERENCE), default="")
    return first.rpartition("/")[2].startswith("ADE_")


def _holds_void(draft: Draft) -> bool:
    """255 is an id like any other where the ids run up to it, or it is the only one."""
    ids = _ids(lead_samples(draft))
    if VOID not in ids or not 0 < max(ids - {VOID}, default=0) < VOID - 1:
        return False
    if _are_even_levels(ids):
        return False
    # Greys chosen to be seen are far apart, and models predict classes but not void.
    are_greys = min(ids) >= _DARKEST_GREY_LEVEL
    stages = draft.catalog.stages
    return not (are_greys and any(VOID in _ids(source_samples(draft, name)) for name in stages))


def _ids(found: list[Sample]) -> set[int]:
    return {value for sample in found if sample.kind is Kind.IDS for value in sample.ids}


def _are_even_levels(ids: set[int]) -> bool:
    """Whether classes are spread evenly over the greys, as 0, 128 and 255 are."""
    steps = len(ids)
    return all(abs(value - 255 * n / steps) <= 1.5 for n, value in enumerate(sorted(ids), 1))
