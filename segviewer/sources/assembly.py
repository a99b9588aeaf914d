"""Joins a configuration's sources: one set of classes, and one set of case ids."""

from dataclasses import replace

from segviewer.model.config import PHOTOS, REFERENCE, Config, SourceSpec
from segviewer.model.text import counted
from segviewer.sources.base import Source
from segviewer.sources.catalog import Catalog
from segviewer.sources.classes import Classes
from segviewer.sources.drawing import Frame
from segviewer.sources.formats.arrays import fetch_array
from segviewer.sources.formats.base import Cases, Content, Context, Listing
from segviewer.sources.formats.options import option_problems
from segviewer.sources.formats.registry import FORMATS
from segviewer.sources.pairing import loose_pairs, renamed
from segviewer.sources.place import Disk
from segviewer.support.errors import InputError
from segviewer.tasks import task_type


class Assembly:
    """The sources of a corpus, under common class ids and case ids.

    Each source is listed by its format, its pictures are paired with the reference's, and then the
    reference's format divides the pictures into cases.
    """

    def __init__(self, disk: Disk, config: Config) -> None:
        self._config = config
        self._catalog = catalog = Catalog(disk, config)
        self._shapes = [n for n in catalog.places if catalog.format(n).content is Content.SHAPES]
        self._paired_names: dict[str, dict[str, str]] = {}
        self.notes: list[str] = []
        self.classes = Classes(disk, config, has_shapes=bool(self._shapes))
        specs = {name: self.classes.with_colors(at.spec) for name, at in catalog.places.items()}
        self._listings = self._list()
        context = Context(config, self.classes, self._listings, self._frame)
        sources = {name: self._source(name, specs[name], context) for name in specs}
        self._pictures = self._paired(self._with_photos(sources))
        cases = self._cases(self._completed(self._pictures, context), context)
        self.sources = cases.sources
        self.tags_of = cases.tags_of
        self.group_tag = cases.group_tag
        self.has_video_objects = cases.has_video_objects
        self.notes += [*cases.notes, *self.classes.notes]

    def _list(self) -> dict[str, Listing]:
        """Opens each source, and numbers the classes that it names."""
        catalog, listings = self._catalog, {}
        for name in sorted(catalog.places, key=lambda n: catalog.format(n).borrows_class_names):
            listing = listings[name] = catalog.listing(name, self.classes.object_names)
            self.classes.number(listing.place, listing.classes)
            self.notes += listing.notes
        return listings

    def _source(self, name: str, spec: SourceSpec, context: Context) -> Source:
        source = self._listings[name].source(spec, context)
        unused = list(option_problems(self._catalog.places[name], self._catalog.format(name)))
        return replace(source, problems=[*source.problems, *unused]) if unused else source

    def _with_photos(self, sources: dict[str, Source]) -> dict[str, Source]:
        """Adds the photos that a source names or embeds, unless `images` is set."""
        listing = next((each for each in self._listings.values() if each.photos), None)
        if listing is None or self._config.images is not None:
            return sources
        place = listing.place
        photos = Source(
            name=PHOTOS,
            spec=SourceSpec(place.spec.path),
            format=place.format,
            case_ids=listing.photos.keys(),
            locate=listing.photos.get,
            label=place.label,
        )
        format = self._catalog.format(place.name)
        if format.file_per_picture:
            self.notes.append(f"The photos are those that the {format.title} files name or embed.")
        first = {REFERENCE: sources[REFERENCE]} if REFERENCE in sources else {}
        return first | {PHOTOS: photos} | sources

    def _paired(self, sources: dict[str, Source]) -> dict[str, Source]:
        """Renames the pictures of each source that spells them unlike the first source."""
        if not sources:
            return sources
        anchor, *others = sources.values()
        paired = dict(sources)
        for source in others:
            if names := self._names_in(anchor, source):
                self._paired_names[source.name] = names
                paired[source.name] = renamed(source, names)
                own, wanted = min(names.items())
                self.notes.append(
                    f"No name in {source.label} is spelled as in {anchor.label}; "
                    f"{counted(len(names), 'file')} paired as {own} does with {wanted}."
                )
        return paired

    def _names_in(self, anchor: Source, source: Source) -> dict[str, str]:
        """The anchor's name for each of the source's pictures, where the two differ."""
        theirs, own = self._listings.get(anchor.name), self._listings.get(source.name)
        if theirs and own and own.is_joined_to(theirs):
            return {}
        if theirs and source.name == PHOTOS:
            return loose_pairs(source.case_ids, theirs.photo_names)
        return loose_pairs(source.case_ids, anchor.case_ids)

    def _completed(self, sources: dict[str, Source], context: Context) -> dict[str, Source]:
        """Lets each stage of shapes say what the pictures that it does not mention hold."""
        stages = self._catalog.stages
        if not any(name in self._shapes for name in stages):
            return sources
        predicted = {key for name in stages for key in sources[name].case_ids}
        pictures = set(sources[REFERENCE].case_ids) if REFERENCE in sources else predicted
        if predicted:
            # A folder that no stage has touched, such as a training split, was not predicted.
            folders = {key.rpartition("/")[0] for key in predicted & pictures}
            pictures = {key for key in pictures if key.rpartition("/")[0] in folders}
        completed = dict(sources)
        for name in stages:
            source = sources[name]
            missing = pictures.difference(source.case_ids)
            # Where none of its names pairs, the names are at fault and not the model.
            pairs = len(missing) < len(pictures) or not (source.case_ids or source.problems)
            if missing and pairs:
                completed[name] = self._listings[name].completed(source, missing, context)
        return completed

    def _cases(self, sources: dict[str, Source], context: Context) -> Cases:
        reference = self._listings.get(REFERENCE)
        if reference is None:
            return Cases(sources)
        has_objects = "per" in self._catalog.format(REFERENCE).options
        can_divide = has_objects and task_type(self._config.task).splits_objects
        if reference.place.spec.per == "object" and not can_divide:
            names = ", ".join(format.name for format in FORMATS if "per" in format.options)
            raise InputError(
                f'`per = "object"` needs task = "mask" and one of these formats: {names}.',
                'Remove it, or set `format = "davis"` on a folder of numbered objects.',
            )
        return reference.cases(sources, context)

    def _frame(self, asking: str, key: str) -> Frame:
        """Where a source that does not state a picture's size can find it."""
        picture = self._paired_names.get(asking, {}).get(key, key)
        reference = self._listings.get(REFERENCE)
        if reference and (size := reference.sizes.get(picture)):
            return size
        stored = [name for name in self._pictures if name not in self._shapes]
        for name in sorted(stored, key=lambda name: (name != PHOTOS, name != REFERENCE)):
            source = self._pictures[name]
            locator = source.locate(picture)
            if not locator or not locator.path or source.spec.resize:
                continue
            # Any other `fetch` takes the picture out of a larger file.
            if locator.fetch in (None, fetch_array):
                return locator.path, name == PHOTOS and source.spec.orientation != "stored"
        stated = (listing.sizes.get(picture) for listing in self._listings.values())
        return next(filter(None, stated), None)
