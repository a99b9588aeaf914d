"""The listing of a format that stores shapes with class names, and draws them on request."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace as changed

from segviewer.model.case import Locator
from segviewer.model.config import SourceSpec
from segviewer.model.text import counted, natural_key
from segviewer.pixels.decode import Raster
from segviewer.sources.base import Source
from segviewer.sources.class_files import IGNORE_LABEL
from segviewer.sources.classes import VOID
from segviewer.sources.drawing import Canvas, Frame, Legend, Size, frame_size
from segviewer.sources.folder import below, case_namer
from segviewer.sources.formats.base import Context, Listing
from segviewer.sources.place import Place
from segviewer.support.errors import InputError
from segviewer.tasks import task_type

SHAPE_OPTIONS = frozenset(("select", "invert", "ignore", "shift", "ids"))
"""The options that apply to every format of shapes."""


class Shapes(Listing):
    """A subclass sets `keys`, `classes` and `rule`, and implements `locate`."""

    rule: str
    """How its shapes become pixels. Bundles record it, so it changes whenever the pixels do."""
    omits_empty_pictures = False
    """Whether the tool writes nothing for a picture on which it finds nothing."""

    @abstractmethod
    def locate(self, key: str, legend: Legend, frame: Callable[[], Frame]) -> Locator | None:
        """A picture's shapes, with a decoder that paints them on a `Canvas` by `legend`.

        `frame` finds the picture's size in the other sources, for a format that states none.
        """

    def source(self, spec: SourceSpec, context: Context) -> Source:
        place = self.place
        legend = context.classes.legend(place, self.classes)
        spec = self._options_after_drawing(spec, legend)
        if task_type(context.config.task).kind.has_opacity:
            raise InputError(
                f"The source {place.name!r} holds shapes, which are not mattes.",
                'Set task = "mask" or "labels".',
            )

        def locate(key: str) -> Locator | None:
            return self.locate(key, legend, lambda: context.frame(place.name, key))

        return Source(
            name=place.name,
            spec=spec,
            format=place.format,
            case_ids=self.keys,
            locate=locate,
            rule=self.rule,
            label=place.label,
            problems=self.problems,
            facts=_applied_while_drawing(place.spec, spec),
        )

    def completed(self, source: Source, missing: Collection[str], context: Context) -> Source:
        if not self.omits_empty_pictures:
            return source
        place, legend = self.place, context.classes.legend(self.place, self.classes).only(())

        def locate(key: str) -> Locator | None:
            if key not in missing:
                return source.locate(key)
            detail = context.frame(place.name, key), legend
            return Locator(f"{place.label}#{key}", detail=detail, fetch=_size, decode=_blank)

        problem = place.problem(
            place.label,
            f"It has nothing for {counted(len(missing), 'picture')}, such as "
            f"{min(missing, key=natural_key)}. In this format that means that nothing was found, "
            "so the prediction is empty.",
            "If the model was not run on every picture, run it on the rest.",
            suspect=False,
        )
        return replace(
            source,
            case_ids={*source.case_ids, *missing},
            locate=locate,
            rule=f"{source.rule}; a picture that it does not mention has no objects",
            problems=[*source.problems, problem],
        )

    def check_kinds(self, known: Collection[str]) -> None:
        """Warns of each kind in `shapes` that the tool does not have, and that so draws nothing."""
        for kind in self.place.spec.shapes:
            if kind not in known:
                cause = f"`shapes` names {kind!r}, which is not a kind of shape in this format."
                remedy = f"Choose among: {', '.join(sorted(known))}."
                self.problems.append(self.place.problem(self.place.label, cause, remedy))

    def _options_after_drawing(self, spec: SourceSpec, legend: Legend) -> SourceSpec:
        """The options that are still to be applied to the drawn picture."""
        spec = changed(spec, threshold=None)
        if legend.is_label_map:
            return spec
        if spec.shift or spec.ids:
            raise InputError(
                f"The source {self.place.name!r} names its classes, so `shift` and `ids` do not "
                "apply.",
                "Remove them; `select` chooses the classes of a mask.",
            )
        return changed(spec, select=(), ignore=VOID if self.paints_void else None)

    @property
    def paints_void(self) -> bool:
        """Whether its binary masks can hold pixels that are to be ignored."""
        return IGNORE_LABEL in self.classes.specs


def _size(locator: Locator) -> bytes:
    """The size stands in for the bytes, so that replacing the photo redoes the case."""
    return msgspec.json.encode(frame_size(locator.detail[0]))


def _blank(data: bytes, locator: Locator) -> Raster:
    width, height = msgspec.json.decode(data, type=Size)
    return Canvas(width, height, locator.detail[1]).finish("nothing found, so empty")


def _applied_while_drawing(given: SourceSpec, left: SourceSpec) -> dict[str, object]:
    """The options that readers no longer see, which a bundle must still record."""
    remaining = left.reading_options()
    applied = {key: value for key, value in given.reading_options().items() if key not in remaining}
    return {"options": msgspec.json.decode(msgspec.json.encode(applied))} if applied else {}


class PictureFile(NamedTuple):
    """The file that describes one picture."""

    key: str
    relative: str
    label: str
    path: Path


def picture_files(place: Place, extension: str) -> Iterator[PictureFile]:
    """The files of a source that has one for each picture. The source may be a single file."""
    case_of = case_namer(place.spec)
    if not place.path.is_dir():
        if key := case_of(place.path.name):
            yield PictureFile(key, place.path.name, place.label, place.path)
        return
    for relative in sorted(place.files):
        if relative.lower().endswith(extension) and (key := case_of(relative)):
            yield PictureFile(key, relative, below(place.label, relative), place.path / relative)
