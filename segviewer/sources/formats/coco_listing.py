"""The COCO formats: annotations, results and panoptic files."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from msgspec.structs import replace as changed

from segviewer.model.case import Locator
from segviewer.model.config import PHOTOS, REFERENCE, RESERVED_NAMES, TRIMAPS, ClassSpec, SourceSpec
from segviewer.sources.base import Source
from segviewer.sources.classes import SourceClasses
from segviewer.sources.drawing import Frame, Legend, frame_size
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
    in_terms_of,
    panoptic_locator,
    picture_locator,
    stated_size,
)
from segviewer.sources.formats.coco_file import CocoFile, read_coco
from segviewer.sources.formats.coco_objects import CocoObjects
from segviewer.sources.formats.glance import Glance
from segviewer.sources.formats.shapes import SHAPE_OPTIONS, Shapes
from segviewer.sources.place import Place
from segviewer.support.errors import InputError
from segviewer.tasks import task_type

_JSON = (".json", ".jsonl")


class CocoListing(Shapes):
    """A COCO file by picture. As the reference of a mask task, it has a case for each object."""

    def __init__(self, place: Place, coco: CocoFile) -> None:
        super().__init__(place)
        self.coco = coco
        self.problems += coco.problems
        self._is_panoptic = place.format == PANOPTIC.name
        self.rule = PANOPTIC_RULE if self._is_panoptic else PICTURE_RULE
        self._ids = {key: image_id for image_id, key in coco.keys.items()}
        for image_id in (*coco.annotations, *coco.pngs):
            if image_id not in coco.keys:
                self._ids[image_id] = image_id
        if self._is_panoptic:
            self._ids = {key: each for key, each in self._ids.items() if each in coco.pngs}
        self.keys = self._ids.keys()
        self.classes = self._classes()
        self.sizes = {coco.keys[i]: each.size for i, each in coco.pictures.items() if each.size}
        self.tags = {coco.keys[i]: tags for i, tags in coco.tags.items() if i in coco.keys}

    def _classes(self) -> SourceClasses:
        coco = self.coco
        used = {str(each.category_id): each for of in coco.annotations.values() for each in of}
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

    def beside(self, neighbours: Neighbours) -> Listing:
        if isinstance(neighbours.reference, CocoListing):
            return CocoListing(self.place, in_terms_of(self.coco, neighbours.reference.coco))
        return self

    def is_joined_to(self, other: Listing) -> bool:
        return isinstance(other, CocoListing)

    def source(self, spec: SourceSpec, context: Context) -> Source:
        if self.coco.maps_categories:
            spec = changed(spec, shift=0, ids={})
        return super().source(spec, context)

    def locate(self, key: str, legend: Legend, frame: Callable[[], Frame]) -> Locator | None:
        if key not in self._ids:
            return None
        coco, image_id = self.coco, self._ids[key]
        records = coco.annotations.get(image_id, [])
        legend = legend.only(map(coco.category, records))
        if self._is_panoptic:
            return panoptic_locator(coco, image_id, legend)
        label = f"{self.place.label}#{key}"
        try:
            size = self.sizes.get(key) or stated_size(records) or frame_size(frame())
        except InputError as error:
            return refusal(label, error.cause, error.remedy)
        shapes = [(coco.category(each), each.score or 0, each.segmentation) for each in records]
        return picture_locator(label, shapes, size, legend)

    def cases(self, sources: dict[str, Source], context: Context) -> Cases:
        place = self.place
        if not task_type(context.config.task).splits_objects or place.spec.per == "image":
            return super().cases(sources, context)
        chosen = context.classes.selected_names(place, self.classes) if place.spec.select else None
        objects = CocoObjects(place, self.coco, chosen)
        by_object = {REFERENCE: objects.reference()}
        for name, listing in context.listings.items():
            if name != REFERENCE and isinstance(listing, CocoListing):
                by_object[name] = objects.stage(listing.place, listing.coco)
        case_ids, notes = by_object[REFERENCE].case_ids, []
        if context.config.protocol.only_predicted:
            kept = self._predicted(objects, sources, by_object)
            notes.append(f"Some stage predicts {len(kept):,} of {len(case_ids):,} annotations.")
            case_ids = kept
        divided = dict(sources)
        for name, source in by_object.items():
            facts = sources[name].facts | source.facts
            divided[name] = replace(source, spec=sources[name].spec, case_ids=case_ids, facts=facts)
        for name in sources.keys() & {PHOTOS, TRIMAPS}:
            shared = shared_by_cases(sources[name], objects.pictures, self.keys)
            left_out = objects.pictures.keys() - case_ids
            divided[name] = replace(shared, case_ids=set(shared.case_ids) - left_out)
        return Cases(divided, objects.tags, notes)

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
    options=SHAPE_OPTIONS | {"per"},
    extensions=_JSON,
    recognise=_is_annotations,
    assumed_for=_JSON,
    lists_objects=True,
    numbers_classes=True,
)
RESULTS = replace(
    ANNOTATIONS,
    name="coco-results",
    title="COCO results",
    recognise=lambda glance: glance.has_all("segmentation", "image_id"),
    assumed_for=(),
    only_predictions=True,
)
PANOPTIC = replace(
    ANNOTATIONS,
    name="coco-panoptic",
    title="COCO panoptic",
    options=ANNOTATIONS.options | {"pngs"},
    recognise=lambda glance: glance.has_any("segments_info"),
    assumed_for=(),
    companion=lambda path: path.with_suffix(""),
)
FORMATS = (PANOPTIC, ANNOTATIONS, RESULTS)
