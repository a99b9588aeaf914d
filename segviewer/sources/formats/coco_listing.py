"""The COCO formats: annotations, results and panoptic files."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace

from msgspec.structs import replace as changed

from segviewer.model.case import Locator
from segviewer.model.config import PHOTOS, REFERENCE, RESERVED_NAMES, TRIMAPS, ClassSpec, SourceSpec
from segviewer.model.problem import Problem
from segviewer.model.text import counted
from segviewer.sources.base import Source
from segviewer.sources.classes import SourceClasses
from segviewer.sources.drawing import Frame, Legend, ObjectLegend, Size, frame_size
from segviewer.sources.folder import refusal
from segviewer.sources.formats.base import (
    Cases,
    Context,
    Format,
    Listing,
    Neighbours,
    shared_by_cases,
)
from segviewer.sources.formats.coco import (
    PANOPTIC_RULE,
    PICTURE_RULE,
    id_number,
    panoptic_locator,
    picture_locator,
    stated_size,
)
from segviewer.sources.formats.coco_file import Annotation, CocoFile, read_coco
from segviewer.sources.formats.coco_instances import OBJECTS_RULE, objects_locator, segments_locator
from segviewer.sources.formats.coco_join import by_file_name, in_terms_of
from segviewer.sources.formats.coco_objects import CocoObjects
from segviewer.sources.formats.glance import Glance
from segviewer.sources.formats.shapes import SHAPE_OPTIONS, Shapes
from segviewer.sources.place import Place
from segviewer.support.errors import InputError
from segviewer.tasks import task_type

_JSON = (".json", ".jsonl")
# A `segmentation` that is not null, [], [[]] or {}, or a panoptic file's segments.
_MASK = re.compile(r'"segmentation"\s*:\s*+(?!null|\[\s*(\[\s*\]\s*)?\]|\{\s*\})|"segments_info"')
_NAME_RULE = "; results are joined to photos by file name"
_SIZE_RULE = "; a size that the file does not know comes from the other sources"
_VOID_RULE = "; unlabelled pixels are ignored"


class CocoListing(Shapes):
    """A COCO file by picture. As the reference of a mask task, it has a case for each object."""

    def __init__(self, place: Place, coco: CocoFile) -> None:
        super().__init__(place)
        self.coco = coco
        self.problems += coco.problems
        self._is_panoptic = place.format == PANOPTIC.name
        self.rule = PANOPTIC_RULE if self._is_panoptic else PICTURE_RULE
        self.omits_empty_pictures = not coco.pictures and not self._is_panoptic
        if coco.is_joined_by_name:
            self.notes = [f"The results in {place.label} are joined to photos by file name."]
        self._ids = {key: image_id for image_id, key in coco.keys.items()}
        for image_id in (*coco.annotations, *coco.pngs):
            if image_id not in coco.keys:
                self._ids[image_id] = image_id
        if self._is_panoptic:
            self._ids = {key: each for key, each in self._ids.items() if each in coco.pngs}
        self.keys = self._ids.keys()
        self.classes = self._classes()
        self.sizes = self._sizes()
        self.tags = {coco.keys[i]: tags for i, tags in coco.tags.items() if i in coco.keys}

    def _sizes(self) -> dict[str, Size]:
        """A stage's run lengths state the size of a picture for which the reference has none."""
        coco, sizes = self.coco, {}
        for image_id, picture in coco.pictures.items():
            size = picture.size
            if size is None and self.place.name != REFERENCE:
                size = stated_size(coco.annotations.get(image_id, []))
            if size:
                sizes[coco.keys[image_id]] = size
        return sizes

    def _classes(self) -> SourceClasses:
        coco = self.coco
        examples = {each.category_id: each for of in coco.annotations.values() for each in of}
        used = {str(category_id): each for category_id, each in examples.items()}
        # Some tools list a parent category as 0, which would take the background's id.
        by_id = {key: spec for key, spec in coco.categories.items() if key != "0" or key in used}
        for key in sorted(used):
            by_id.setdefault(key, ClassSpec(coco.category(used[key])))
        return SourceClasses(
            {spec.name: spec for spec in by_id.values()},
            own_ids={s.name: id_number(key) for key, s in by_id.items() if id_number(key) >= 0},
            unlabelled_is_void=self._is_panoptic,
        )

    @property
    def object_prefixes(self) -> Collection[str]:
        return self.coco.annotations.keys()

    @property
    def paints_void(self) -> bool:
        return super().paints_void or (self._is_panoptic and self.place.name == REFERENCE)

    def beside(self, neighbours: Neighbours) -> Listing:
        place, reference = self.place, neighbours.reference
        if isinstance(reference, CocoListing):
            return CocoListing(place, in_terms_of(place, self.coco, reference.coco))
        wanted = reference.keys if reference else neighbours.photo_names
        named = by_file_name(place, self.coco, wanted)
        return self if named is self.coco else CocoListing(place, named)

    def is_joined_to(self, other: Listing) -> bool:
        return isinstance(other, CocoListing)

    def source(self, spec: SourceSpec, context: Context) -> Source:
        if self.coco.maps_categories:
            spec = changed(spec, shift=0, ids={})
        self._check_some_photo_is_known()
        source = super().source(spec, context)
        rule = source.rule
        if task_type(context.config.task).kind.lists_objects and not self._is_panoptic:
            rule = OBJECTS_RULE
        rule += self._corrections(context)
        return replace(source, rule=rule, problems=[*source.problems, *self._score_problems()])

    def _corrections(self, context: Context) -> str:
        """The parts of the rule that apply to this source only."""
        parts = []
        if self.coco.is_joined_by_name:
            parts.append(_NAME_RULE)
        is_mask = not task_type(context.config.task).kind.has_classes
        if is_mask and self._is_panoptic and self.paints_void:
            parts.append(_VOID_RULE)
        if any((picture.width or 0) < 0 for picture in self.coco.pictures.values()):
            parts.append(_SIZE_RULE)
        return "".join(parts)

    def _check_some_photo_is_known(self) -> None:
        coco = self.coco
        if coco.pictures and coco.annotations and coco.pictures.keys().isdisjoint(coco.annotations):
            result, picture = next(iter(coco.annotations.values()))[0], next(iter(coco.pictures))
            raise InputError(
                f"No result in {self.place.path} is for a photo of the reference. Its first "
                f"`image_id` is {result.image_id!r}; the reference's first image is "
                f"{coco.keys[picture]}, with the id {picture}.",
                "Use the reference that the model was run on, or give each result the `file_name` "
                "of its photo.",
            )

    def _score_problems(self) -> list[Problem]:
        place = self.place
        if place.spec.min_score is None or self._is_panoptic:
            return []
        records = (each for of in self.coco.annotations.values() for each in of)
        if not (unscored := sum(each.score is None for each in records)):
            return []
        cause = f"`min_score` cannot judge {counted(unscored, 'record')} with no `score`."
        return [place.problem(place.label, cause, "Save the scores too, or remove `min_score`.")]

    def locate(self, key: str, legend: Legend, frame: Callable[[], Frame]) -> Locator | None:
        if key not in self._ids:
            return None
        coco, image_id = self.coco, self._ids[key]
        records = coco.annotations.get(image_id, [])
        if isinstance(legend, ObjectLegend) and self._is_panoptic:
            return segments_locator(coco, image_id, legend)
        if self._is_panoptic:
            legend = legend.only(map(coco.category, records))
            with_void = self.paints_void and not legend.is_label_map
            return panoptic_locator(coco, image_id, legend, with_void=with_void)
        label = f"{self.place.label}#{key}"
        try:
            size = self.sizes.get(key) or stated_size(records) or frame_size(frame())
        except InputError as error:
            return refusal(label, error.cause, error.remedy)
        if isinstance(legend, ObjectLegend):
            return objects_locator(coco, records, label, size, legend)
        legend = legend.only(map(coco.category, records))
        kept = [each for each in records if not each.scores_below(self.place.spec.min_score)]
        shapes = [(coco.category(each), each.score or 0, each.segmentation) for each in kept]
        return picture_locator(label, shapes, size, legend)

    def cases(self, sources: dict[str, Source], context: Context) -> Cases:
        place = self.place
        if not task_type(context.config.task).splits_objects or place.spec.per == "image":
            return super().cases(sources, context)
        chosen = context.classes.selected_names(place, self.classes) if place.spec.select else None
        joined = {n: each for n, each in context.listings.items() if isinstance(each, CocoListing)}
        objects = CocoObjects(place, self._with_sizes(joined.values(), context), chosen)
        by_object = {}
        for name, listing in joined.items():
            own = (
                objects.reference()
                if listing is self
                else objects.stage(listing.place, listing.coco)
            )
            by_object[name] = replace(
                own,
                spec=sources[name].spec,
                rule=own.rule + listing._corrections(context),
                problems=[*sources[name].problems, *own.problems],
                facts=sources[name].facts | own.facts,
            )
        case_ids, notes = by_object[REFERENCE].case_ids, []
        if context.config.protocol.only_predicted:
            kept = self._predicted(objects, sources, by_object)
            notes.append(f"Some stage predicts {len(kept):,} of {len(case_ids):,} annotations.")
            case_ids = kept
        divided = dict(sources)
        for name, source in by_object.items():
            divided[name] = replace(source, case_ids=case_ids)
        for name in sources.keys() & {PHOTOS, TRIMAPS}:
            shared = shared_by_cases(sources[name], objects.pictures, self.keys)
            left_out = objects.pictures.keys() - case_ids
            divided[name] = replace(shared, case_ids=set(shared.case_ids) - left_out)
        return Cases(divided, objects.tags, notes)

    def _with_sizes(self, listings: Collection["CocoListing"], context: Context) -> CocoFile:
        """The file with a size from the other sources, wherever polygons need one."""
        coco, pictures = self.coco, dict(self.coco.pictures)
        for image_id, picture in coco.pictures.items():
            if picture.size:
                continue
            records = [r for each in listings for r in each.coco.annotations.get(image_id, [])]
            if not any(map(_is_polygons, records)):
                continue
            # Without one, each of its cases says that the size is not known.
            with suppress(InputError):
                frame = context.frame(REFERENCE, coco.keys[image_id])
                width, height = stated_size(coco.annotations.get(image_id, [])) or frame_size(frame)
                pictures[image_id] = changed(picture, width=width, height=height)
        return replace(coco, pictures=pictures)

    def _predicted(
        self, objects: CocoObjects, by_picture: dict[str, Source], by_object: dict[str, Source]
    ) -> set[str]:
        """The cases for which some stage has a result or a file."""
        predicted = set(objects.predicted)
        for name, source in by_picture.items():
            if name not in RESERVED_NAMES and name not in by_object:
                predicted.update(source.case_ids)
        kept = predicted.intersection(by_object[REFERENCE].case_ids)
        if not kept:
            stages = [source for name, source in by_object.items() if name != REFERENCE]
            raise _nothing_predicted(self.place, stages)
        return kept


def _is_polygons(record: Annotation) -> bool:
    return bytes(record.segmentation).startswith(b"[")


def _nothing_predicted(place: Place, stages: Iterable[Source]) -> InputError:
    cause = f"No stage has a result for any annotation in {place.path}."
    errors = (each for stage in stages for each in stage.problems if each.severity == "error")
    if first := next(errors, None):
        return InputError(f"{cause} {first.file}: {first.cause}", first.remedy)
    remedy = "Check the results' image and category ids, or remove `only_predicted`."
    return InputError(cause, remedy)


def _open(place: Place) -> CocoListing:
    spec = place.spec
    # Parsing is slow, and only these options change what it gives.
    key = "coco", place.name, place.path, place.format, spec.pngs, spec.shift, str(spec.ids)
    return CocoListing(place, place.disk.once(key, lambda: read_coco(place)))


def _is_annotations(glance: Glance) -> bool:
    if glance.has_all("annotations", "segmentation", "image_id"):
        return True
    # A file with no masks is still COCO, unless it holds captions or a labelling tool's shapes.
    is_other = glance.has_any("caption", "shapes", "from_name", "was_cancelled")
    return glance.has_all("images", "annotations", "file_name") and not is_other


ANNOTATIONS = Format(
    name="coco",
    title="COCO",
    open=_open,
    options=SHAPE_OPTIONS | {"per", "join", "min_score"},
    revision=2,
    extensions=_JSON,
    recognise=_is_annotations,
    assumed_for=_JSON,
    mask_pattern=_MASK,
    lists_objects=True,
    numbers_classes=True,
)
RESULTS = replace(
    ANNOTATIONS,
    name="coco-results",
    title="COCO results",
    recognise=lambda glance: glance.has_all("segmentation", "image_id"),
    assumed_for=(),
    mask_pattern=None,
    only_predictions=True,
)
PANOPTIC = replace(
    ANNOTATIONS,
    name="coco-panoptic",
    title="COCO panoptic",
    options=SHAPE_OPTIONS | {"per", "pngs"},
    recognise=lambda glance: glance.has_any("segments_info"),
    assumed_for=(),
    mask_pattern=None,
    companion=lambda path: path.with_suffix(""),
)
FORMATS = (PANOPTIC, ANNOTATIONS, RESULTS)
