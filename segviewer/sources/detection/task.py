"""Decides the task from what the sources hold. The reason that it notes is true of the samples."""

from segviewer.model.config import TRIMAPS, SourceSpec
from segviewer.sources.classes import VOID, is_object
from segviewer.sources.detection import names
from segviewer.sources.detection.content import Kind, Sample
from segviewer.sources.detection.draft import Draft
from segviewer.sources.detection.samples import (
    content_words,
    lead_samples,
    most_are,
    source_samples,
)

_WHITE = {255, 65535, 0xFFFFFF}
_LABEL_METRICS = ("miou", "pixel_accuracy")

Decision = tuple[str, str]
"""A task's name, and the reason for it."""


def choose_task(draft: Draft) -> None:
    if draft.config.task is not None:
        return
    if not draft.mask_sources:
        draft.set(task="mask")
        return
    task, reason = _by_settings(draft) or _by_content(draft)
    draft.set(f'The task is "{task}": {reason}.', task=task)
    if task == "mask":
        for name in draft.mask_sources:
            is_soft = most_are(source_samples(draft, name), Kind.SOFT)
            if is_soft and draft.spec(name).threshold is None:
                note = (
                    "holds levels between 0 and full; set `threshold` on it to score them as "
                    "masks, "
                    'or task = "matte" for the saliency measures, such as s_measure'
                )
                draft.notes.append(f"{draft.label(name)} {note}.")


def _by_settings(draft: Draft) -> Decision | None:
    specs = map(draft.spec, draft.mask_sources)
    if any(spec.select or spec.threshold is not None or spec.per == "object" for spec in specs):
        return "mask", "a source has `select`, `threshold` or `per`"
    return None


def _by_content(draft: Draft) -> Decision:
    catalog = draft.catalog
    lead, *others = draft.mask_sources
    if catalog.is_commands(lead):
        return "mask", f"{draft.label(lead)} holds the targets of commands"
    # A colour table of two ids makes binary masks, whatever the files look like.
    rest = [
        sample
        for name in others
        if not _has_binary_colours(draft.spec(name))
        for sample in source_samples(draft, name)
    ]
    if not catalog.is_folder(lead):
        return _task_of_shapes(draft, rest)
    return _matte(draft, rest) or _task_of_ids(draft, rest)


def _matte(draft: Draft, rest: list[Sample]) -> Decision | None:
    lead, own = draft.mask_sources[0], lead_samples(draft)
    place = draft.catalog.places[lead]
    if TRIMAPS in draft.catalog.places:
        return "matte", "there are trimaps"
    is_named = names.MATTE_WORDS.intersection(names.words(place.spec.pattern or place.path.name))
    if is_named and most_are(own, Kind.SOFT, Kind.LOSSY):
        return "matte", f"{draft.label(lead)} holds levels of alpha"
    if most_are(own, Kind.SOFT) and (most_are(rest, Kind.SOFT) or not rest):
        return "matte", f"{draft.label(lead)} holds levels between 0 and full"
    return None


def _task_of_ids(draft: Draft, rest: list[Sample]) -> Decision:
    lead, own = draft.mask_sources[0], lead_samples(draft)
    label = draft.label(lead)
    coloured = [spec for spec in map(draft.spec, draft.mask_sources) if spec.colors]
    if draft.config.classes or not all(map(_has_binary_colours, coloured)):
        return "labels", "the corpus has classes"
    if coloured and _is_set_up_for_labels(draft):
        return "labels", "the corpus has colours, and settings for label maps"
    if draft.spec(lead).colors:
        return "mask", f"the `colors` of {label} give two ids"
    if _are_label_maps(own, rest):
        return "labels", f"{label} holds several ids or colours"
    if sum(sample.is_binary or sample.has_void_rim for sample in own) * 2 > len(own):
        return "mask", f"{label} holds mostly binary masks"
    return "mask", f"that is the default; {label} holds {content_words(own)}"


def _has_binary_colours(spec: SourceSpec) -> bool:
    if not isinstance(spec.colors, dict):
        return False
    ids = set(spec.colors.values())
    return ids <= {0, 1} or ids == {0, 255}


def _is_set_up_for_labels(draft: Draft) -> bool:
    """Any `colors` once meant label maps, and a configuration that relies on that still works."""
    config = draft.config
    has_gate = any(gate.metric.endswith(_LABEL_METRICS) for gate in config.gate)
    return has_gate or bool(config.protocol.omit_classes)


def _task_of_shapes(draft: Draft, rest: list[Sample]) -> Decision:
    lead = draft.mask_sources[0]
    label = draft.label(lead)
    if _are_label_maps(rest, []):
        return "labels", "the stages hold several ids"
    marked = [sample for sample in rest if sample.values or sample.kind is not Kind.IDS]
    if marked and not any(sample.values == {1} for sample in marked):
        reason = f"the stages hold {content_words(marked)}, so the shapes in {label} are united"
        return "mask", reason
    format, classes = draft.catalog.format(lead), draft.catalog.listing(lead).classes
    if format.lists_objects and not classes.unlabelled_is_void:
        return "mask", f"{label} holds {format.title} objects"
    count = sum(map(is_object, classes.specs))
    if count > 1:
        return "labels", f"{label} has several classes"
    return "mask", f"{label} has one class" if count else f"{label} names no class"


def _are_label_maps(own: list[Sample], rest: list[Sample]) -> bool:
    """By a vote, since a few damaged files must not change the task."""
    ids = {value for sample in own if sample.kind is Kind.IDS for value in sample.ids - {VOID}}

    def has_classes(sample: Sample) -> bool:
        if sample.kind is not Kind.IDS:
            return len(sample.values) > 1
        if len(sample.ids) > 1:
            return not sample.has_void_rim
        # With one class to a picture, only the other pictures show that there are more.
        return len(ids) > 1 and bool(sample.ids - _WHITE - {1})

    marked = [sample for sample in own + rest if sample.ids]
    votes = sum(map(has_classes, marked))
    against = sum(len(sample.ids) == 1 and sample.ids <= _WHITE for sample in marked)
    return any(map(has_classes, own)) and votes > against and votes * 3 > len(marked)
