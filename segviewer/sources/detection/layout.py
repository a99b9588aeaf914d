"""Keeps track of which folders and files of a corpus have been given a role."""

import os
from pathlib import Path

from segviewer.model.config import PHOTOS, REFERENCE, RESERVED_NAMES, TRIMAPS, SourceSpec
from segviewer.sources.catalog import format_at, source_specs
from segviewer.sources.detection import names
from segviewer.sources.detection.annotation_files import (
    AnnotationFile,
    annotation_files,
    companion_of,
    holds_annotation_files,
    subfolders,
)
from segviewer.sources.detection.draft import Draft
from segviewer.sources.detection.nesting import corpus_folder
from segviewer.sources.folder import is_mask_name

_ROLE_TEXT = {PHOTOS: "The photos are", REFERENCE: "The reference is", TRIMAPS: "The trimaps are"}


class Layout:
    """What the steps that look for sources share. A folder or file is free until it has a role."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.disk = draft.disk
        self.base = corpus_folder(draft)
        """The folder in which sources are looked for."""
        self.shared_stages: dict[str, SourceSpec] = {}
        """The stages whose files lie in the same folder as other sources'."""
        self.photo_folders: list[Path] = []
        """The folders that were no stages because they hold photos."""
        self.reference_has_photos = False
        """Whether the reference names or embeds the photos, so that no folder is looked for."""
        self._taken = [self.disk.resolve(spec.path) for spec in source_specs(draft.given).values()]

    @property
    def wants_photos(self) -> bool:
        return self.draft.config.images is None and not self.reference_has_photos

    def take(self, *paths: Path) -> None:
        self._taken += paths

    def is_free(self, path: Path) -> bool:
        """Whether neither it nor anything in it has a role."""
        real = os.path.realpath(path)
        return not any(Path(os.path.realpath(at)).is_relative_to(real) for at in self._taken)

    def is_taken(self, path: Path) -> bool:
        return path in self._taken

    def free_folders(self) -> list[Path]:
        return list(filter(self.is_free, subfolders(self.disk, self.base)))

    def folders_named_for(self, role: str) -> list[Path]:
        """The free folders whose names suggest the role, the most usual name first."""
        ranked = [(rank, at) for at in self.free_folders() if (rank := names.rank(at.name, role))]
        return [folder for _, folder in sorted(ranked)]

    def file_folders(self) -> list[Path]:
        """Where annotation files are expected."""
        inner = subfolders(self.disk, self.base)
        return [self.base, *(at for at in inner if holds_annotation_files(self.disk, at))]

    def free_files(self) -> list[AnnotationFile]:
        found = [file for at in self.file_folders() for file in annotation_files(self.disk, at)]
        return [file for file in found if self.is_free(file.path)]

    def could_be_source(self, folder: Path) -> bool:
        """Whether it holds pictures, or files of shapes."""
        files = self.disk.files(folder)
        return any(map(is_mask_name, files)) or format_at(self.disk, folder) != "folder"

    def belongs_to_files(self, folder: Path) -> bool:
        """Whether it holds annotation files, or the pictures of a panoptic one."""
        return bool(companion_of(self.disk, folder)) or holds_annotation_files(self.disk, folder)

    def find_case_table(self) -> None:
        if self.draft.config.cases is not None:
            return
        for folder in (self.base, self.disk.root):
            for name in self.disk.entries(folder)[1]:
                if name.lower() == "cases.csv":
                    self.draft.set(cases=self.disk.relative(folder / name))

    def assign(self, role: str, path: Path, pattern: str | None = None) -> None:
        """Makes `path` the reference, the photos or the trimaps."""
        disk = self.disk
        if path.is_dir() and path.name not in RESERVED_NAMES:
            path /= names.resolution_in(disk.entries(path)[0]) or ""
        where = disk.relative(path)
        self.take(path)
        note = ""
        if pattern or where != role:
            note = f"{_ROLE_TEXT[role]} {self._place_words(path, pattern)}."
        self.draft.set(note, **{role: SourceSpec(where, pattern=pattern) if pattern else where})

    def _place_words(self, path: Path, pattern: str | None) -> str:
        place = "the corpus's own folder" if path == self.disk.root else self.disk.label(path)
        if pattern == "*":
            return f"the other files in {place}"
        if pattern:
            return f"the files named {pattern} in {place}"
        return f"in {place}" if path.is_dir() else place

    def leave_out(self, path: Path, why: str) -> None:
        self.draft.notes.append(f"{self.disk.label(path)} is left out: {why}.")
