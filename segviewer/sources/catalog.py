"""Finds each configured source on disk, and lists it by its own format."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from segviewer.model.commands import COMMANDS_TASK
from segviewer.model.config import (
    CONFIG_NAME,
    PHOTOS,
    REFERENCE,
    TRIMAPS,
    Config,
    SourceSpec,
    as_spec,
)
from segviewer.model.results import unknown_name
from segviewer.sources.base import Source
from segviewer.sources.drawing import Drawings
from segviewer.sources.folder import case_namer, is_mask_name, open_folder, printable
from segviewer.sources.formats import sniffing
from segviewer.sources.formats.coco import coco_drawings, in_terms_of
from segviewer.sources.formats.coco_file import CocoFile, read_coco
from segviewer.sources.formats.command_parquet import read_command_parquet
from segviewer.sources.formats.command_rows import read_command_lines
from segviewer.sources.formats.commands import Commands
from segviewer.sources.formats.cvat import cvat_drawings
from segviewer.sources.formats.grefcoco import PICKLE_EXTENSIONS, read_grefcoco
from segviewer.sources.formats.label_studio import label_studio_drawings
from segviewer.sources.formats.labelme import labelme_drawings
from segviewer.sources.formats.sniffing import COCO_FORMATS, FOLDER_FORMATS, FORMATS
from segviewer.sources.formats.yolo import yolo_drawings
from segviewer.sources.place import Disk, Place
from segviewer.support.errors import InputError

_READERS = {
    "labelme": labelme_drawings,
    "cvat": cvat_drawings,
    "label-studio": label_studio_drawings,
}
_COMMAND_READERS = {
    "commands": read_command_lines,
    "grefcoco": read_grefcoco,
    "parquet": read_command_parquet,
}
_BY_EXTENSION = {".json": "coco", ".jsonl": "coco", ".xml": "cvat"}
_BY_EXTENSION |= dict.fromkeys(PICKLE_EXTENSIONS, "grefcoco")


def source_specs(config: Config) -> dict[str, SourceSpec]:
    named = {REFERENCE: config.reference, PHOTOS: config.images, TRIMAPS: config.trimaps}
    return {name: as_spec(at) for name, at in (named | (config.stages or {})).items() if at}


def format_at(disk: Disk, path: Path) -> str | None:
    def sniff() -> str | None:
        if path.is_dir():
            return sniffing.folder_format(path, disk.files(path))
        return sniffing.file_format(path)

    return disk.once(("format", path), sniff)


class Catalog:
    """The sources of one configuration, each under its own names for pictures."""

    def __init__(self, disk: Disk, config: Config) -> None:
        self.disk, self._wants_commands = disk, config.task == COMMANDS_TASK
        self._specs = source_specs(config)
        self._paths = {name: disk.resolve(spec.path) for name, spec in self._specs.items()}
        self.places = {name: self._place(name) for name in self._specs}
        self.stages = [name for name in self.places if name not in (REFERENCE, PHOTOS, TRIMAPS)]

    def is_folder(self, name: str) -> bool:
        return self.places[name].format in FOLDER_FORMATS

    def is_coco(self, name: str) -> bool:
        return name in self.places and self.places[name].format in COCO_FORMATS

    def is_commands(self, name: str) -> bool:
        return name in self.places and self.places[name].format in _COMMAND_READERS

    def _key(self, kind: str, name: str) -> tuple[object, ...]:
        place = self.places[name]
        spec = place.spec
        if self.is_folder(name):
            return kind, name, place.path, len(place.files), spec.suffix, spec.pattern, spec.key
        if kind == "coco":
            return kind, name, place.path, place.format, spec.pngs, spec.shift, str(spec.ids)
        return kind, name, place.format, len(place.files), msgspec.json.encode(spec)

    def folder(self, name: str) -> Source:
        at = self.places[name]
        return self.disk.once(
            self._key("folder", name),
            lambda: open_folder(name, at.spec, at.path, at.label, at.files),
        )

    def coco(self, name: str) -> CocoFile:
        own = self.disk.once(self._key("coco", name), lambda: read_coco(self.places[name]))
        follows = name != REFERENCE and self.is_coco(REFERENCE)
        return in_terms_of(own, self.coco(REFERENCE)) if follows else own

    def commands(self, name: str) -> Commands:
        place = self.places[name]
        spec = msgspec.json.encode(msgspec.structs.replace(place.spec, splits=()))
        read = _COMMAND_READERS[place.format]
        whole = self.disk.once(("commands", name, spec), lambda: read(place))
        return self.disk.once(
            self._key("splits", name),
            lambda: replace(whole.of_splits(place.spec.splits), place=place),
        )

    def drawings(self, name: str, class_names: Sequence[str] = ()) -> Drawings:
        place = self.places[name]
        if self.is_coco(name):
            follows = self._key("coco", REFERENCE) if self.is_coco(REFERENCE) else None
            key = *self._key("coco", name), follows
            return self.disk.once(key, lambda: coco_drawings(place, self.coco(name)))
        if place.format == "yolo":
            photos = self.keys(PHOTOS) if PHOTOS in self.places else ()
            key = *self._key("drawings", name), tuple(class_names), len(photos)
            return self.disk.once(key, lambda: yolo_drawings(place, class_names, list(photos)))
        return self.disk.once(self._key("drawings", name), lambda: _READERS[place.format](place))

    def keys(self, name: str) -> Collection[str]:
        if self.is_commands(name):
            return self.commands(name).cases.keys()
        return self.folder(name).case_ids if self.is_folder(name) else self.drawings(name).keys

    def _place(self, name: str) -> Place:
        spec, path, disk = self._specs[name], self._paths[name], self.disk
        if not path.exists():
            raise InputError(
                f"The source {name!r} is set to {path}, which does not exist.",
                f"Correct its path in {CONFIG_NAME}.",
            )
        is_inside, is_dir = path.is_relative_to(disk.root), path.is_dir()
        label = disk.label(path) if is_inside or not is_dir else printable(name)
        files = self._own_files(name) if is_dir else []
        format = self._format(name, files)
        wants_folder = format in (*FOLDER_FORMATS, "yolo")
        if wants_folder != is_dir and format not in ("labelme", "label-studio", "parquet"):
            raise InputError(
                f"The source {name!r} is set to {path}, which is not a "
                f"{'folder' if wants_folder else 'file'}, as the format {format!r} needs.",
                f"Correct its path or its `format` in {CONFIG_NAME}.",
            )
        return Place(name, spec, path, label, format, disk, files)

    def _format(self, name: str, files: list[str]) -> str:
        spec, path = self._specs[name], self._paths[name]
        if spec.format is not None and spec.format not in FORMATS:
            raise unknown_name("format", spec.format, list(FORMATS))
        if name in (PHOTOS, TRIMAPS):
            return "folder"
        if spec.format:
            return spec.format
        if not path.is_dir():
            guess = _BY_EXTENSION.get(path.suffix.lower(), "folder")
            if guess == "coco" and (spec.fields or (name == REFERENCE and self._wants_commands)):
                guess = "commands"
            return format_at(self.disk, path) or guess
        if spec.pattern and any(map(case_namer(spec), filter(is_mask_name, files))):
            return "folder"
        if files is self.disk.files(path):
            return format_at(self.disk, path) or "folder"
        return sniffing.folder_format(path, files)

    def _own_files(self, name: str) -> list[str]:
        """Its folder's files, without those of the sources that lie in the same folder."""
        path, spec = self._paths[name], self._specs[name]
        files = self.disk.files(path)
        others = {n: at for n, at in self._paths.items() if n != name and at.is_relative_to(path)}
        inner = tuple(at.relative_to(path).as_posix() for at in others.values() if at != path)
        if inner:
            folders = tuple(f"{each}/" for each in inner)
            files = [file for file in files if not file.startswith(folders) and file not in inner]
        sharing = [self._specs[n] for n, at in others.items() if at == path]
        if name == PHOTOS and (sharing or inner or path == self.disk.root):
            files = list(filter(is_mask_name, files))
        if sharing and spec.suffix and not spec.pattern:
            files = list(filter(case_namer(_strict(spec)), files))
        for other in map(_strict, sharing):
            if len(other.pattern or "") > len(_strict(spec).pattern or "*"):
                claims = case_namer(other)
                files = [file for file in files if claims(file) is None]
        return files


def _strict(spec: SourceSpec) -> SourceSpec:
    """In a shared folder, only a source's suffix says which files are its own."""
    return SourceSpec(spec.path, pattern=spec.pattern or f"*{spec.suffix or ''}")
