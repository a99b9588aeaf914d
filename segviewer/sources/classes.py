"""One numbering of the classes for all of a corpus's sources."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count

from msgspec.structs import replace as changed

from segviewer.model.config import ClassSpec, Config, SourceSpec
from segviewer.model.problem import Problem
from segviewer.model.results import unknown_name
from segviewer.pixels.channels import listed, parse_color
from segviewer.pixels.objects import ANY_OBJECT
from segviewer.sources.class_files import IGNORE_LABEL, ClassFile, read_class_file
from segviewer.sources.drawing import NO_LABEL, Legend, ObjectLegend
from segviewer.sources.place import Disk, Place
from segviewer.sources.standard_classes import STANDARD_CLASSES, VOID_COLORS
from segviewer.sources.text_files import encoding_warnings
from segviewer.support.errors import InputError
from segviewer.tasks import task_type

VOID = 255
_BACKGROUND = "background"


def _plain(name: str) -> str:
    """`potted plant`, `Potted_Plant` and `pottedplant` are one class."""
    return re.sub(r"[\s_\-]+", "", name.casefold())


def is_background(name: str) -> bool:
    return _plain(name) == _BACKGROUND


def is_object(name: str) -> bool:
    return name != IGNORE_LABEL and not is_background(name)


@dataclass(frozen=True)
class SourceClasses:
    """The classes that one source names, before the corpus has numbered them."""

    specs: Mapping[str, ClassSpec]
    """By name."""
    own_ids: Mapping[str, int] = field(default_factory=dict)
    """The numbers that the format itself gives to class names."""
    id_offset: int = 0
    """Added to those numbers, where the format counts from 0 and has no background."""
    layered: bool = False
    """Whether a shape hides those below it even in a binary mask of their class."""
    unlabelled_is_void: bool = False
    """Whether pixels outside every shape are ignored, rather than background."""

    @classmethod
    def named(cls, names: Iterable[str], *, layered: bool = False) -> "SourceClasses":
        """Classes that have nothing but names. They are numbered in alphabetical order."""
        return cls({name: ClassSpec(name) for name in sorted(set(names))}, layered=layered)


class Classes:
    """The corpus's class table, which grows as each source's classes are numbered."""

    def __init__(self, disk: Disk, config: Config, *, has_shapes: bool) -> None:
        self._numbers: dict[str, dict[str, int]] = {}
        self._disk, self._ignore = disk, config.protocol.ignore
        kind = task_type(config.task).kind
        self._lists_objects = kind.lists_objects
        self._is_label_map = kind.has_classes and not kind.lists_objects
        self.notes: list[str] = []
        self.problems: set[Problem] = set()
        self.table = self._configured(config.classes, has_shapes)

    def _configured(
        self, classes: str | dict[str, str | ClassSpec] | None, has_shapes: bool
    ) -> dict[int, ClassSpec]:
        if not classes:
            return {}
        if isinstance(classes, dict):
            for key in classes:
                if not (key.isascii() and key.isdecimal() and len(key) < 11):
                    remedy = 'Write them as 1 = "name".'
                    raise InputError(f"{key!r} in [classes] is not an id.", remedy)
            return {int(k): ClassSpec(v) if isinstance(v, str) else v for k, v in classes.items()}
        if classes in STANDARD_CLASSES:
            return dict(STANDARD_CLASSES[classes])
        file = self._read(classes)
        names = [spec.name for spec in file.classes.values()]
        if file.is_numbered or not has_shapes or any(map(is_background, names)):
            return dict(file.classes)
        self.notes.append("The class list has no background, so its classes are numbered from 1.")
        return {number + 1: spec for number, spec in file.classes.items()}

    def _read(self, name: str) -> ClassFile:
        path = self._disk.resolve(name)
        file = read_class_file(path)
        self.problems.update(
            encoding_warnings(path, source="classes", label=self._disk.label(path))
        )
        return file

    @property
    def object_names(self) -> list[str]:
        return [spec.name for _, spec in sorted(self.table.items()) if is_object(spec.name)]

    def _find(self, name: str) -> int | None:
        for spelled in (str, _plain):
            for number, spec in self.table.items():
                if spelled(spec.name) == spelled(name):
                    return number
        # ADE20K lists a class's synonyms in its name.
        synonyms = ((n, re.split("[,;]", spec.name)) for n, spec in self.table.items())
        return next((n for n, names in synonyms if _plain(name) in map(_plain, names)), None)

    def _enter(self, spec: ClassSpec, wanted: int | None = None) -> int:
        if wanted is None or wanted in self.table:
            free = count(max((n for n in self.table if n != VOID), default=0) + 1)
            wanted = next(n for n in free if n not in (VOID, self._ignore))
        self.table[wanted] = spec
        return wanted

    def number(self, place: Place, classes: SourceClasses) -> None:
        """Gives each of a source's classes an id; those not yet known join the table."""
        had_classes, added = bool(self.table), []
        numbers = self._numbers[place.name] = {}
        for name, spec in classes.specs.items():
            if not is_object(name):
                continue
            own = classes.own_ids.get(name)
            wanted = None if own is None else own + classes.id_offset
            is_nameless = name in (str(wanted), f"class {own}")
            known = wanted if is_nameless and wanted in self.table else self._find(name)
            if known is None or (not had_classes and self.table[known].name != name):
                known = self._enter(spec, wanted)
                added.append(f"{name} ({known})")
            numbers[name] = known
        if added and had_classes:
            self.notes.append(f"{place.label} adds classes to the list: {listed(added)}.")
        elif added and self._is_label_map and (classes.id_offset or not classes.own_ids):
            self.notes.append(f"The classes are numbered {listed(added)}; 0 is the background.")

    def legend(self, place: Place, classes: SourceClasses) -> Legend:
        """The values that a source paints its classes with. Number every source first."""
        if self._lists_objects:
            return self._object_legend(place, classes)
        if not self._is_label_map:
            hidden = dict.fromkeys(classes.specs, 0) if classes.layered else {}
            chosen = dict.fromkeys(self.selected_names(place, classes), 1)
            return Legend(hidden | chosen | {IGNORE_LABEL: VOID})
        if classes.unlabelled_is_void and self._ignore is not None:
            background = self._ignore
        else:
            background = self._background()
        backgrounds = dict.fromkeys(filter(is_background, classes.specs), background)
        void = {IGNORE_LABEL: background if self._ignore is None else self._ignore}
        return Legend(self._numbers[place.name] | backgrounds | void, background, is_label_map=True)

    def _object_legend(self, place: Place, classes: SourceClasses) -> ObjectLegend:
        numbers = self._numbers[place.name]
        has_classes = set(numbers) != {NO_LABEL}
        chosen = sorted(self.selected_names(place, classes))
        values = {name: numbers[name] if has_classes else ANY_OBJECT for name in chosen}
        return ObjectLegend(values | {IGNORE_LABEL: VOID}, has_classes=has_classes)

    def _background(self) -> int:
        found = self._find(_BACKGROUND)
        if found is not None or (self._ignore == 0 and 0 not in self.table):
            return found or 0
        number = self._enter(ClassSpec(_BACKGROUND), 0)
        if number:
            self.notes.append(f"0 is a class, so pixels outside every shape have the id {number}.")
        return number

    def selected_names(self, place: Place, classes: SourceClasses) -> set[str]:
        """The classes that make a mask. A number in `select` is the format's own, if it has any."""
        numbers = self._numbers[place.name]
        if not place.spec.select:
            return set(numbers)
        own = classes.own_ids or numbers
        ids = {self._id(each) for each in place.spec.select if isinstance(each, str)}
        return {n for n in numbers if numbers[n] in ids or own.get(n) in place.spec.select}

    def _id(self, name: str) -> int:
        if (number := self._find(name)) is not None:
            return number
        if not self.table:
            raise InputError(
                f"`select` names the class {name!r}, but the corpus has no class list.",
                "Set `classes` in segviewer.toml, or list ids in `select`.",
            )
        raise unknown_name("class", name, [spec.name for spec in self.table.values()])

    def with_colors(self, spec: SourceSpec) -> SourceSpec:
        """A colour table's classes are found by name, or join the table."""
        if not isinstance(spec.colors, str):
            for color in spec.colors or ():
                parse_color(color)
            return spec
        path = self._disk.resolve(spec.colors)
        entries = STANDARD_CLASSES.get(spec.colors) or self._read(spec.colors).classes
        had_classes = bool(self.table)
        void = VOID if self._ignore is None else self._ignore
        colors = dict.fromkeys(VOID_COLORS.get(spec.colors, ()), void)
        for number, entry in entries.items():
            known = self._find(entry.name) if had_classes else None
            known = self._enter(entry, number) if known is None else known
            if entry.color:
                colors.setdefault(entry.color.lower(), known)
        if not colors:
            raise InputError(f"{path} gives no colours.", "List them as `R G B name`, one a line.")
        return changed(spec, colors=colors)

    def with_ids(self, spec: SourceSpec) -> SourceSpec:
        ids = tuple(each if isinstance(each, int) else self._id(each) for each in spec.select)
        return changed(spec, select=ids)
