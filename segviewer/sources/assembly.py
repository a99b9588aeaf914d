"""Joins a configuration's sources: one set of classes, and one set of case ids."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

import msgspec
from msgspec.structs import replace as changed

from segviewer.model.config import PHOTOS, REFERENCE, TRIMAPS, Config, SourceSpec
from segviewer.model.text import counted
from segviewer.sources.base import Source
from segviewer.sources.catalog import Catalog
from segviewer.sources.class_files import IGNORE_LABEL
from segviewer.sources.classes import VOID, Classes
from segviewer.sources.drawing import Drawings, Frame
from segviewer.sources.formats import cityscapes
from segviewer.sources.formats.coco_objects import CocoObjects
from segviewer.sources.formats.commands import command_source
from segviewer.sources.formats.davis import DavisObjects
from segviewer.sources.pairing import loose_pairs, renamed
from segviewer.sources.place import Disk, Place
from segviewer.support.errors import InputError

CaseTags = Callable[[str], Mapping[str, str]]


class Assembly:
    def __init__(self, disk: Disk, config: Config) -> None:
        self._config, self._catalog = config, Catalog(disk, config)
        self._places = self._catalog.places
        self._drawings: dict[str, Drawings] = {}
        self._names: dict[str, dict[str, str]] = {}
        self.notes: list[str] = []
        self.tags_of: CaseTags | None = None
        listed = [name for name in self._places if not self._catalog.is_folder(name)]
        shaped = [name for name in listed if not self._catalog.is_commands(name)]
        self.classes = Classes(disk, config, bool(shaped))
        self._specs = {n: self.classes.with_colors(at.spec) for n, at in self._places.items()}
        self._numbers = {}
        # YOLO's bare numbers may take their names from the other sources.
        for name in sorted(shaped, key=lambda name: self._places[name].format == "yolo"):
            drawings = self._catalog.drawings(name, self.classes.object_names)
            self._drawings[name] = drawings
            self._numbers[name] = self.classes.numbers(self._places[name], drawings)
            self.notes += drawings.notes
        self.sources = {name: self._by_picture(name) for name in self._places}
        self._add_own_photos()
        self._share_among_commands()
        self._pair_names()
        self._drop_other_splits()
        self._by_picture_sources = dict(self.sources)
        self._split_into_objects()
        self.notes += self.classes.notes

    def _by_picture(self, name: str) -> Source:
        place, spec = self._places[name], self._specs[name]
        if self._catalog.is_commands(name):
            return command_source(self._catalog.commands(name), self._config)
        if name not in self._drawings:
            source = self._catalog.folder(name)
            source = replace(source, spec=self.classes.with_ids(spec), format=place.format)
            is_cityscapes = place.format in cityscapes.RULES
            return cityscapes.as_train_ids(source, place.format) if is_cityscapes else source
        drawings = self._drawings[name]
        legend = self.classes.legend(place, drawings, self._numbers[name])
        spec = changed(spec, threshold=None)
        if self._catalog.is_coco(name) and self._catalog.coco(name).maps_categories:
            spec = changed(spec, shift=0, ids={})
        if not legend.is_label_map and (spec.shift or spec.ids):
            raise InputError(
                f"The source {name!r} names its classes, so `shift` and `ids` do not apply.",
                "Remove them; `select` chooses the classes of a mask.",
            )
        if not legend.is_label_map:
            void = VOID if IGNORE_LABEL in drawings.classes else None
            spec = changed(spec, select=(), ignore=void)
        if self._config.task == "matte":
            raise InputError(
                f"The source {name!r} holds shapes, which are not mattes.",
                'Set task = "mask" or "labels".',
            )
        return Source(
            name,
            spec,
            place.format,
            drawings.keys,
            lambda key: drawings.locate(key, legend, lambda: self._frame(name, key)),
            drawings.rule,
            place.label,
            drawings.problems,
            _applied_while_drawing(place.spec, spec),
        )

    def _frame(self, asking: str, key: str) -> Frame:
        """Where a source that does not state a picture's size can find it."""
        case_id = self._names.get(asking, {}).get(key, key)
        sources = self._by_picture_sources
        if REFERENCE in self._drawings and (size := self._drawings[REFERENCE].sizes.get(case_id)):
            return size
        folders = [name for name in sources if name not in self._drawings]
        for name in sorted(folders, key=lambda name: (name != PHOTOS, name != REFERENCE)):
            locator = sources[name].locate(case_id)
            if locator and locator.path and not locator.fetch and not sources[name].spec.resize:
                return locator.path, name == PHOTOS and sources[name].spec.orientation != "stored"
        stated = (drawings.sizes.get(case_id) for drawings in self._drawings.values())
        return next(filter(None, stated), None)

    def _add_own_photos(self) -> None:
        """LabelMe's files name or embed their photos."""
        name = next((name for name, each in self._drawings.items() if each.photos), None)
        if name is None or self._config.images is not None:
            return
        photos, place = self._drawings[name].photos, self._places[name]
        spec = SourceSpec(place.spec.path)
        source = Source(PHOTOS, spec, place.format, photos.keys(), photos.get, label=place.label)
        first = {REFERENCE: self.sources[REFERENCE]} if REFERENCE in self.sources else {}
        self.sources = first | {PHOTOS: source} | self.sources
        self.notes.append("The photos are those that the LabelMe files name or embed.")

    def _share_among_commands(self) -> None:
        """Each photo serves all the commands on it."""
        if not self._catalog.is_commands(REFERENCE):
            return
        commands, place = self._catalog.commands(REFERENCE), self._places[REFERENCE]
        self.tags_of, own = commands.tags, commands.photos
        pictures = {case_id: command.picture for case_id, command in commands.cases.items()}
        if own and self._config.images is None:
            spec = SourceSpec(place.spec.path)
            photos = Source(PHOTOS, spec, place.format, own.keys(), own.get, label=place.label)
        elif PHOTOS in self.sources:
            photos = self.sources[PHOTOS]
            photos = renamed(photos, loose_pairs(photos.case_ids, set(pictures.values())))
        else:
            return
        # A data set's folder holds far more photos than its commands use, so none is a stray.
        held = set(photos.case_ids)
        served = {case for case, picture in pictures.items() if picture in held or case in held}
        photos = replace(_shared(photos, pictures, held), case_ids=served)
        self.sources = {REFERENCE: self.sources[REFERENCE], PHOTOS: photos} | self.sources
        self.sources[PHOTOS] = photos

    def _pair_names(self) -> None:
        if not self.sources:
            return
        anchor, *others = self.sources.values()
        for source in others:
            if self._catalog.is_coco(source.name) and self._catalog.is_coco(anchor.name):
                continue
            if names := loose_pairs(source.case_ids, anchor.case_ids):
                self._names[source.name] = names
                self.sources[source.name] = renamed(source, names)
                own, wanted = min(names.items())
                self.notes.append(
                    f"No name in {source.label} is spelled as in {anchor.label}; "
                    f"{counted(len(names), 'file')} paired as {own} does with {wanted}."
                )

    def _drop_other_splits(self) -> None:
        """A stage's masks for them would otherwise be cases with no reference."""
        if self._catalog.is_commands(REFERENCE):
            left_out = self._catalog.commands(REFERENCE).left_out
            for name, source in self.sources.items() if left_out else ():
                self.sources[name] = replace(source, case_ids=set(source.case_ids) - left_out)

    def _split_into_objects(self) -> None:
        reference = self._places.get(REFERENCE)
        if reference is None:
            return
        can_split = self._catalog.is_coco(REFERENCE) or reference.format == "davis"
        can_split = can_split and self._config.task == "mask"
        if reference.spec.per == "object" and not can_split:
            raise InputError(
                '`per = "object"` needs task = "mask" and a COCO or DAVIS reference.',
                'Remove it, or set `format = "davis"` on a folder of numbered objects.',
            )
        if not can_split or reference.spec.per == "image":
            if REFERENCE in self._drawings and (tags := self._drawings[REFERENCE].tags):
                self.tags_of = lambda case_id: tags.get(case_id, {})
        elif reference.format == "davis":
            self._split_davis()
        else:
            self._split_coco()

    def _split_davis(self) -> None:
        frames = self.sources[REFERENCE]
        objects = DavisObjects(frames, keeps_void=self._config.protocol.ignore == VOID)
        self.tags_of, known = objects.tags, set(frames.case_ids)
        for name, source in self.sources.items():
            is_shared = name in (PHOTOS, TRIMAPS)
            split = _shared(source, objects.pictures, known) if is_shared else objects.split(source)
            self.sources[name] = split

    def _split_coco(self) -> None:
        catalog, place, drawings = self._catalog, self._places[REFERENCE], self._drawings[REFERENCE]
        chosen = None
        if place.spec.select:
            chosen = self.classes.selected_names(place, drawings, self._numbers[REFERENCE])
        objects = CocoObjects(place, catalog.coco(REFERENCE), chosen)
        self.tags_of, split = objects.tags, {REFERENCE: objects.reference()}
        predicted = set[str]()
        for name in catalog.stages:
            if catalog.is_coco(name):
                split[name] = objects.stage(self._places[name], catalog.coco(name))
            else:
                predicted.update(self.sources[name].case_ids)
        case_ids = split[REFERENCE].case_ids
        if self._config.protocol.only_predicted:
            predicted |= objects.predicted
            kept = {case_id for case_id in case_ids if case_id in predicted}
            self.notes.append(
                f"Some stage predicts {len(kept):,} of {len(case_ids):,} annotations."
            )
            if not kept:
                raise _nothing_predicted(place, (split[n] for n in split if n != REFERENCE))
            case_ids = kept
        for name, source in split.items():
            by_picture = self.sources[name]
            facts = by_picture.facts | source.facts
            self.sources[name] = replace(
                source, spec=by_picture.spec, case_ids=case_ids, facts=facts
            )
        for name in self.sources.keys() & {PHOTOS, TRIMAPS}:
            shared = _shared(self.sources[name], objects.pictures, set(drawings.keys))
            left_out = objects.pictures.keys() - case_ids
            self.sources[name] = replace(shared, case_ids=set(shared.case_ids) - left_out)


def _applied_while_drawing(given: SourceSpec, left: SourceSpec) -> dict[str, object]:
    """The options that readers no longer see, which a bundle must still record."""
    remaining = left.reading_options()
    applied = {key: value for key, value in given.reading_options().items() if key not in remaining}
    return {"options": msgspec.json.decode(msgspec.json.encode(applied))} if applied else {}


def _shared(source: Source, pictures: Mapping[str, str], known: Collection[str]) -> Source:
    """A source of pictures, each of which serves all the cases on it."""
    held, used = source.case_ids, set(pictures.values())
    case_ids = {case_id for case_id, picture in pictures.items() if picture in held}
    case_ids |= {key for key in held if key not in known and key not in used}
    return replace(
        source,
        case_ids=case_ids,
        locate=lambda case: source.locate(case) or source.locate(pictures.get(case, case)),
    )


def _nothing_predicted(place: Place, stages: Iterable[Source]) -> InputError:
    cause = f"No stage has a result for any annotation in {place.path}."
    errors = (each for stage in stages for each in stage.problems if each.severity == "error")
    if first := next(errors, None):
        return InputError(f"{cause} {first.file}: {first.cause}", first.remedy)
    remedy = "Check the results' image and category ids, or remove `only_predicted`."
    return InputError(cause, remedy)
