"""Gives roles to the folders and files of a corpus."""

import os
from pathlib import Path

from msgspec.structs import replace as changed

from segviewer.model.config import PHOTOS, REFERENCE, RESERVED_NAMES, TRIMAPS, Config, SourceSpec
from segviewer.model.referring import COMMANDS_TASK
from segviewer.sources.catalog import format_at, source_specs
from segviewer.sources.detection import finds, names
from segviewer.sources.detection.commands import command_files, reference_commands
from segviewer.sources.detection.finds import Find, SeveralCorpora
from segviewer.sources.detection.flat import flat_layout
from segviewer.sources.folder import is_image_name, is_mask_name, printable
from segviewer.sources.formats.registry import format_named
from segviewer.sources.place import Disk

_ROLE_TEXT = {PHOTOS: "The photos are", REFERENCE: "The reference is", TRIMAPS: "The trimaps are"}
_DATA_SET_WORDS = {"instances", "stuff", "panoptic", "keypoints", "captions"}


class Layout:
    """`choose` takes the first of several equal candidates, where opening would ask."""

    def __init__(self, disk: Disk, config: Config, notes: list[str], choose: bool) -> None:
        self._disk, self._notes, self._choose = disk, notes, choose
        self.config = config
        self._given = [disk.resolve(spec.path) for spec in source_specs(config).values()]
        self._taken = list(self._given)
        self._flat_stages: dict[str, str | SourceSpec] = {}
        self.base = self._find_base()
        self.names_own_photos = False
        """Whether `images` was emptied only to stop the search for photos."""

    def _find_base(self) -> Path:
        disk, reference = self._disk, source_specs(self.config).get(REFERENCE)
        if reference is None:
            is_open = self.config.reference is None and not self.config.stages
            return finds.corpus_folder(disk, self._notes, self._choose) if is_open else disk.root
        above = [at for at in disk.resolve(reference.path).parents if at.is_relative_to(disk.root)]
        return next(
            (at for at in above[:-1] if at.is_dir() and finds.is_corpus(disk, at)), disk.root
        )

    def fill(self) -> Config:
        if self.config.cases is None:
            for folder in dict.fromkeys((self.base, self._disk.root)):
                for name in self._disk.entries(folder)[1]:
                    if name.lower() == "cases.csv":
                        self.config = changed(self.config, cases=self._disk.relative(folder / name))
        if self.config.reference is None:
            self._find_reference()
        commands = reference_commands(self._disk, self.config)
        self._taken += set(map(self._outermost, commands.uses)) if commands else ()
        self.names_own_photos = bool(commands and commands.photos) and self.config.images is None
        if self.names_own_photos:
            self.config = changed(self.config, images="")
        for role in (PHOTOS, TRIMAPS):
            if getattr(self.config, role) is None and (folders := self._named(role)):
                self._assign(role, folders[0])
        if self.config.images is None:
            self._find_loose_photos()
        if self.config.stages is None:
            self.config = changed(self.config, stages=self._stages())
        return self.config

    def _is_free(self, path: Path) -> bool:
        real = os.path.realpath(path)
        return not any(Path(os.path.realpath(at)).is_relative_to(real) for at in self._taken)

    def _outermost(self, path: Path) -> Path:
        """A folder for each picture would make thousands of paths to compare with."""
        inside = path.relative_to(self.base).parts if path.is_relative_to(self.base) else ()
        return self.base.joinpath(inside[0]) if len(inside) > 1 and not path.is_file() else path

    def _folders(self) -> list[Path]:
        return list(filter(self._is_free, finds.subfolders(self._disk, self.base)))

    def _named(self, role: str) -> list[Path]:
        ranked = [(rank, at) for at in self._folders() if (rank := names.rank(at.name, role))]
        return [at for _, at in sorted(ranked)]

    def _files(self) -> list[Find]:
        disk = self._disk
        nests = [
            at for at in finds.subfolders(disk, self.base) if finds.holds_annotation_files(disk, at)
        ]
        found = [each for at in (self.base, *nests) for each in finds.annotation_files(disk, at)]
        return [each for each in found if self._is_free(each.path)]

    def _assign(self, role: str, path: Path, pattern: str | None = None) -> None:
        disk = self._disk
        if path.is_dir() and path.name not in RESERVED_NAMES:
            path /= names.resolution_in(disk.entries(path)[0]) or ""
        where = disk.relative(path)
        self._taken.append(path)
        source = SourceSpec(where, pattern=pattern) if pattern else where
        self.config = changed(self.config, **{role: source})
        if pattern or where != role:
            files = f"the files named {pattern} in " if pattern else "in " * path.is_dir()
            files = "the other files in " if pattern == "*" else files
            place = "the corpus's own folder" if path == disk.root else disk.label(path)
            self._notes.append(f"{_ROLE_TEXT[role]} {files}{place}.")

    def _holds_masks(self, folder: Path) -> bool:
        files = self._disk.files(folder)
        return any(map(is_mask_name, files)) or format_at(self._disk, folder) != "folder"

    def _is_part_of_files(self, folder: Path) -> bool:
        """Whether it holds annotation files, or the pictures of a panoptic one."""
        beside = Path(f"{folder}.json")
        format = format_at(self._disk, beside)
        companion = format_named(format).companion if format else None
        is_pngs = companion is not None and companion(beside) == folder
        return is_pngs or finds.holds_annotation_files(self._disk, folder)

    def _find_reference(self) -> None:
        disk = self._disk
        # Their instance maps may lie in a folder that is named like a reference.
        if self.config.task in (None, COMMANDS_TASK):
            found = command_files(disk, self.base, self.config.task)
            if found := list(filter(self._is_free, found)):
                return self._pick(found)
        for folder in self._named(REFERENCE):
            if self._is_part_of_files(folder):
                continue
            if folder.name.lower() == REFERENCE or self._holds_masks(folder):
                return self._assign(REFERENCE, folder)
        files = [f for f in self._files() if not f.only_predictions]
        if files := [each for each in files if not names.is_stage_name(each.name)]:
            best = min(map(_file_rank, files))
            return self._pick([each.path for each in files if _file_rank(each) == best])
        if finds.loose_shapes(disk, self.base) and self.base not in self._taken:
            return self._assign(REFERENCE, self.base)
        unnamed = [at for at in self._folders() if not names.is_stage_name(at.name)]
        if shaped := [at for at in unnamed if format_at(disk, at) != "folder"]:
            return self._pick(shaped)
        return self._find_flat()

    def _pick(self, paths: list[Path]) -> None:
        if len(paths) > 1 and not self._choose:
            raise SeveralCorpora(self.base, paths)
        self._assign(REFERENCE, paths[0])

    def _find_flat(self) -> None:
        disk, folder = self._disk, self.base
        if folder in self._given:
            return
        flat = flat_layout(disk.entries(folder)[1])
        if flat is None:
            others = [at for at in self._folders() if not names.is_stage_name(at.name)]
            if len(others) == 1:
                folder = others[0]
            elif len(others) < len(finds.subfolders(disk, folder)):
                return
            if (flat := flat_layout(disk.files(folder))) is None:
                return
            self._taken += others
        for role, pattern in flat.roles.items():
            if getattr(self.config, role) is None:
                self._assign(role, folder, pattern)
        for name, pattern in flat.stages.items():
            self._flat_stages[name] = SourceSpec(disk.relative(folder), pattern=pattern)

    def _find_loose_photos(self) -> None:
        """Beside an annotation file, or beside YOLO's text files."""
        reference = source_specs(self.config).get(REFERENCE)
        path = self._disk.resolve(reference.path) if reference else None
        if path is None or not path.exists():
            return
        format = format_at(self._disk, path)
        if format == "yolo" and any(map(is_image_name, self._disk.files(path))):
            self._assign(PHOTOS, path)
        is_whole = path.is_file() and not (format and format_named(format).file_per_picture)
        if is_whole and any(map(is_image_name, self._disk.entries(self.base)[1])):
            self._assign(PHOTOS, self.base)

    def _stages(self) -> dict[str, str | SourceSpec]:
        disk, found = self._disk, []
        outer = finds.subfolders(disk, disk.root) if self.base != disk.root else []
        outer = [at for at in outer if names.is_stage_name(at.name) and self._is_free(at)]
        files = self._files()
        for folder in self._folders() + [at for at in outer if not finds.is_corpus(disk, at)]:
            if self._is_part_of_files(folder):
                continue
            if names.is_first_stage(folder.name) or self._holds_masks(folder):
                if names.rank(folder.name, TRIMAPS) or names.holds_no_stage(folder.name):
                    self._leave_out(folder)
                else:
                    found.append(Find(folder, "folder"))
            elif names.is_stage_name(folder.name):
                found += finds.annotation_files(disk, folder)
        for each in files:
            is_data_set = _DATA_SET_WORDS.intersection(names.words(each.name)) or names.is_split(
                each.name
            )
            if each.only_predictions or names.is_stage_name(each.name) or not is_data_set:
                found.append(each)
            else:
                self._leave_out(each.path)
        stages = dict(self._flat_stages)
        for each in found:
            is_taken = printable(each.name) in (*stages, *RESERVED_NAMES)
            name = disk.label(each.path).replace("/", "-") if is_taken else printable(each.name)
            stages[f"{name}-stage" if name in RESERVED_NAMES else name] = disk.relative(each.path)
        return {name: stages[name] for name in sorted(stages, key=names.stage_order)}

    def _leave_out(self, path: Path) -> None:
        self._notes.append(
            f"{self._disk.label(path)} is left out, by its name; [stages] can list it."
        )


def _file_rank(find: Find) -> tuple[object, ...]:
    by_name = names.rank(find.name, REFERENCE) or (len(names.ROLE_WORDS[REFERENCE]), 0)
    is_panoptic = format_named(find.format).companion is not None
    return by_name, "keypoints" in find.name, names.split_rank(find.name), not is_panoptic
