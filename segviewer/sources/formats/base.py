"""The extension point for input formats: `Format` declares one, and opens it as a `Listing`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from types import MappingProxyType

from segviewer.model.case import Locator
from segviewer.model.config import Config, SourceSpec
from segviewer.model.problem import Problem
from segviewer.sources.base import Source
from segviewer.sources.classes import Classes, SourceClasses
from segviewer.sources.drawing import Frame, Size
from segviewer.sources.formats.glance import Glance
from segviewer.sources.place import Place

CaseTags = Callable[[str], Mapping[str, str]]


class Content(Enum):
    """What a format stores."""

    PIXELS = "pixels"
    """An image or array file for each picture."""
    SHAPES = "shapes"
    """Outlines or run lengths with class names, which are drawn when they are read."""
    COMMANDS = "commands"
    """Sentences, each with the target that it refers to."""


@dataclass(frozen=True, kw_only=True)
class Format:
    """One way of storing masks. `registry.FORMATS` lists them all."""

    name: str
    """The value of `format` in segviewer.toml."""
    title: str
    """What messages call it."""
    open: "Callable[[Place], Listing]"
    """Lists a source without drawing anything. It raises `InputError` if nothing can be read."""
    options: frozenset[str]
    """The keys of `SourceSpec` that have an effect on it, besides those that all formats take."""
    content: Content = Content.SHAPES
    revision: int = 1
    """Part of the cache's keys. Raise it when the same input gives other pixels or warnings."""

    extensions: tuple[str, ...] = ()
    """The files that `recognise` is asked about."""
    recognise: Callable[[Glance], bool] | None = None
    """Whether a file is of this format."""
    recognise_folder: Callable[[Path, list[str]], bool] | None = None
    """Whether a folder with these files is. By default, one of its first files must be."""
    assumed_for: tuple[str, ...] = ()
    """The extensions of the unrecognised files that it opens, so as to say what is wrong."""
    mask_pattern: re.Pattern[str] | None = None
    """Finds a mask in a JSON file's text, for a format whose files may hold only boxes."""
    companion: Callable[[Path], Path] | None = None
    """The folder that belongs to a file of this format, and so is no source of its own."""

    reads_file: bool = True
    reads_folder: bool = False
    file_per_picture: bool = False
    """Whether one file describes one picture, so that a source is usually a folder."""
    only_predictions: bool = False
    """Whether it holds a model's output, and so is never detected as the reference."""
    lists_objects: bool = False
    """Whether it identifies each object, so that a case can be one of them."""
    numbers_classes: bool = False
    """Whether it has class ids of its own, so that no class list need be found."""
    borrows_class_names: bool = False
    """Whether its bare class numbers may be named by the other sources, which are opened first."""


@dataclass(frozen=True)
class Neighbours:
    """What a listing may need to know about the other sources of its corpus."""

    reference: "Listing | None"
    """None for the reference itself."""
    photo_names: Collection[str]
    class_names: Sequence[str]


@dataclass(frozen=True)
class Context:
    """The corpus that a listing becomes part of, once every source's classes are numbered."""

    config: Config
    classes: Classes
    listings: "Mapping[str, Listing]"
    frame: Callable[[str, str], Frame]
    """Takes a source's name and one of its keys, and finds that picture's size in the others."""


@dataclass(frozen=True)
class Cases:
    """All the sources of a corpus, listed by case instead of by picture."""

    sources: dict[str, Source]
    tags_of: CaseTags | None = None
    notes: Sequence[str] = ()
    group_tag: str | None = None
    """The tag that is shared by cases which are not independent, such as a video's frames."""
    has_video_objects: bool = False


class Listing(ABC):
    """What one source holds, under its own names for pictures, before any pixel is read.

    A subclass sets `keys`, implements `source`, and overrides whatever else applies to it.
    """

    keys: Collection[str]
    """Its pictures' names, without extensions."""
    classes: SourceClasses = SourceClasses({})
    """The classes that it names. Pixel files hold bare ids, and name none."""
    sizes: Mapping[str, Size] = MappingProxyType({})
    """Width and height, for the pictures whose size it states."""
    photos: Mapping[str, Locator] = MappingProxyType({})
    """The photos that it names or embeds."""
    tags: Mapping[str, Mapping[str, str]] = MappingProxyType({})
    group_tag: str | None = None
    notes: Sequence[str] = ()

    def __init__(self, place: Place) -> None:
        self.place = place
        self.problems: list[Problem] = []
        """One for each record that was not understood."""

    @abstractmethod
    def source(self, spec: SourceSpec, context: Context) -> Source:
        """Its pictures as layers. `spec` is its own, with any colour table already read."""

    def beside(self, neighbours: Neighbours) -> "Listing":
        """The listing as completed by the other sources. Only formats of shapes are asked."""
        return self

    def completed(self, source: Source, missing: Collection[str], context: Context) -> Source:
        """A stage's source, given the pictures of the corpus that it does not mention."""
        return source

    def cases(self, sources: dict[str, Source], context: Context) -> Cases:
        """Divides all sources into cases. Only the reference is asked; a picture is one case."""
        if not self.tags:
            return Cases(sources)
        return Cases(sources, lambda key: self.tags.get(key, {}), group_tag=self.group_tag)

    def is_joined_to(self, other: "Listing") -> bool:
        """Whether ids join the two, so that their names must not be paired by likeness."""
        return False

    @property
    def photo_names(self) -> Collection[str]:
        """The names that it expects the photos to have."""
        return self.keys

    @property
    def object_prefixes(self) -> Collection[str]:
        """The first parts of the ids `<picture>-<object>` that its objects have as cases."""
        return self.keys


def shared_by_cases(source: Source, pictures: Mapping[str, str], known: Collection[str]) -> Source:
    """A source of pictures, each of which serves all the cases on it.

    `pictures` gives each case's picture. A picture that has no case and is not `known` keeps its
    own name, so that it is reported as a stray.
    """
    held, used = source.case_ids, set(pictures.values())
    case_ids = {case_id for case_id, picture in pictures.items() if picture in held}
    case_ids |= {key for key in held if key not in known and key not in used}

    def locate(case_id: str) -> Locator | None:
        return source.locate(case_id) or source.locate(pictures.get(case_id, case_id))

    return replace(source, case_ids=case_ids, locate=locate)
