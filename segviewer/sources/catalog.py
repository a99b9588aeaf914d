"""Finds each configured source on disk, and lists it by its own format."""

from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec

from segviewer.model.config import (
    CONFIG_NAME,
    PHOTOS,
    REFERENCE,
    TRIMAPS,
    Config,
    SourceSpec,
    as_spec,
)
from segviewer.sources.base import Source
from segviewer.sources.folder import case_namer, is_mask_name, printable
from segviewer.sources.formats import registry
from segviewer.sources.formats.base import Content, Format, Listing, Neighbours
from segviewer.sources.formats.mask_files import MaskFiles
from segviewer.sources.formats.referring import Commands
from segviewer.sources.place import Disk, Place
from segviewer.support.errors import InputError
from segviewer.tasks import task_type


def source_specs(config: Config) -> dict[str, SourceSpec]:
    named = {REFERENCE: config.reference, PHOTOS: config.images, TRIMAPS: config.trimaps}
    return {name: as_spec(at) for name, at in (named | (config.stages or {})).items() if at}


def format_at(disk: Disk, path: Path) -> str | None:
    """The name of the format that recognises a file or a folder."""

    def sniff() -> str | None:
        if path.is_dir():
            return registry.folder_format(path, disk.files(path))
        return registry.file_format(path)

    return disk.once(("format", path), sniff)


class Catalog:
    """The sources of one configuration, each under its own names for pictures."""

    def __init__(self, disk: Disk, config: Config) -> None:
        self.disk = disk
        self._wants_commands = task_type(config.task).has_commands
        self._specs = source_specs(config)
        self._paths = {name: disk.resolve(spec.path) for name, spec in self._specs.items()}
        self.places = {name: self._place(name) for name in self._specs}
        self.stages = [name for name in self.places if name not in (REFERENCE, PHOTOS, TRIMAPS)]

    def format(self, name: str) -> Format:
        return registry.format_named(self.places[name].format)

    def is_folder(self, name: str) -> bool:
        """Whether a source is a folder of image or array files."""
        return self.format(name).content is Content.PIXELS

    def is_commands(self, name: str) -> bool:
        return name in self.places and self.format(name).content is Content.COMMANDS

    def listing(self, name: str, class_names: Sequence[str] = ()) -> Listing:
        """What a source holds. `class_names` are the corpus's, for a format with bare numbers."""
        format, place = self.format(name), self.places[name]
        own = self.disk.once(("listing", self._key(name)), lambda: format.open(place))
        if format.content is not Content.SHAPES:
            return own
        others = [each for each in (REFERENCE, PHOTOS) if each != name and each in self.places]
        borrowed = tuple(class_names) if format.borrows_class_names else ()

        def completed() -> Listing:
            reference = self.listing(REFERENCE) if REFERENCE in others else None
            photo_names = self.keys(PHOTOS) if PHOTOS in others else ()
            return own.beside(Neighbours(reference, photo_names, borrowed))

        return self.disk.once(("completed", *map(self._key, (name, *others)), borrowed), completed)

    def keys(self, name: str) -> Collection[str]:
        return self.listing(name).keys

    def folder(self, name: str) -> Source:
        """The files of a source for which `is_folder` holds."""
        listing = self.listing(name)
        assert isinstance(listing, MaskFiles)
        return listing.files

    def commands(self, name: str) -> Commands:
        """The listing of a source for which `is_commands` holds."""
        listing = self.listing(name)
        assert isinstance(listing, Commands)
        return listing

    def _key(self, name: str) -> tuple[object, ...]:
        place = self.places[name]
        return name, place.format, len(place.files), msgspec.json.encode(place.spec)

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
        format = registry.format_named(self._format_name(name, files))
        if not (format.reads_folder if is_dir else format.reads_file):
            raise InputError(
                f"The source {name!r} is set to {path}, which is not a "
                f"{'file' if is_dir else 'folder'}, as the format {format.name!r} needs.",
                f"Correct its path or its `format` in {CONFIG_NAME}.",
            )
        return Place(name, spec, path, label, format.name, disk, files)

    def _format_name(self, name: str, files: list[str]) -> str:
        spec, path = self._specs[name], self._paths[name]
        stated = None if spec.format is None else registry.format_named(spec.format)
        if name in (PHOTOS, TRIMAPS):
            return "folder"
        if stated:
            return stated.name
        if not path.is_dir():
            wants_commands = bool(spec.fields) or (name == REFERENCE and self._wants_commands)
            assumed = registry.assumed_format(path, wants_commands=wants_commands)
            if found := format_at(self.disk, path) or assumed:
                return found
            files_read = [format.name for format in registry.FORMATS if format.reads_file]
            raise InputError(
                f"The source {name!r} is set to {path}, which is not a folder, and is in no "
                "format that is recognised.",
                f"Correct its path, or set its `format` to one of: {', '.join(files_read)}.",
            )
        if spec.pattern and any(map(case_namer(spec), filter(is_mask_name, files))):
            return "folder"
        if files is self.disk.files(path):
            return format_at(self.disk, path) or "folder"
        return registry.folder_format(path, files)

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
