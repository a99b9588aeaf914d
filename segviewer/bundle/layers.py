"""Finds the file in a bundle that holds a case's layer or photo, and reads it back."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from segviewer.bundle import assets
from segviewer.bundle.container import read_member
from segviewer.bundle.members import Member
from segviewer.bundle.schema import (
    Manifest,
    Mismatch,
)
from segviewer.model.case import Locator
from segviewer.model.config import (
    PHOTOS,
)
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.pixels.decode import Raster
from segviewer.pixels.limits import check_size
from segviewer.support.errors import InputError
from segviewer.tasks import task_type
from segviewer.tasks.base import Task
from segviewer.tasks.kind import LayerKind

_DAMAGED = "Get a fresh copy; `segviewer verify` lists all that is wrong with this one."


def mask_name(results: Results, source: str, index: int) -> str:
    """By content, so that equal masks are stored once and no case id becomes a file name."""
    digest = results.layers[source].pixels_hash(index) or ""
    width, height = results.sizes[index].tolist()
    suffix = task_type(results.task).file_suffix(source)
    return f"masks/{digest[:2]}/{digest[:32]}-{width}x{height}{suffix}"


def photo_name(results: Results, index: int) -> str:
    return f"photos/{results.layers[PHOTOS].source_hash(index)}"


class LayerFiles:
    """Locates the layers of one bundle, in masks/ or else among the illustrated cases.

    With no `manifest`, illustrated cases are passed over.
    """

    def __init__(
        self,
        *,
        path: Path,
        names: Collection[str],
        member: Callable[[str], Member],
        results: Results,
        task: Task,
        manifest: Manifest | None,
    ) -> None:
        self._path = path
        self._names = names
        self._member = member
        self._results = results
        self._task = task
        self._manifest = manifest
        self._illustrated = {case["case_id"]: case for case in manifest.cases} if manifest else {}

    def locate(self, source: str, case_id: str) -> Locator | None:
        index = self._results.index_of.get(case_id)
        if index is None:
            return None
        column = self._results.layers[source]
        if column.kind[index] < 0:
            return self._recorded_failure(source, case_id)
        files, role = self._files(source, index)
        if not files:
            return None
        dtype, _ = column.kinds[column.kind[index]]
        width, height = self._results.sizes[index].tolist()
        decode = None
        if source != PHOTOS:
            decode = _LayerDecoder(self._task.kind_of(source), role).decode
        fetch = partial(_fetch, [self._member(file) for file in files])
        detail = files, dtype, width, height
        return Locator(files[0], str(self._path), detail=detail, fetch=fetch, decode=decode)

    @cached_property
    def _errors(self) -> dict[tuple[str, str], Problem]:
        errors = [problem for problem in self._results.problems if problem.severity == "error"]
        return {(problem.source, problem.case_id): problem for problem in errors}

    def _recorded_failure(self, source: str, case_id: str) -> Locator | None:
        """A file that was broken must not become a missing one, which may score as empty."""
        error = self._errors.get((source, case_id))
        if error is None:
            return None
        return Locator(error.file, detail=(error.cause, error.remedy), fetch=_fail_as_recorded)

    def _files(self, source: str, index: int) -> tuple[list[str], str | None]:
        """The files that hold a layer; and its role, if they are those of an illustrated case."""
        results = self._results
        name = photo_name(results, index) if source == PHOTOS else mask_name(results, source, index)
        if name in self._names:
            return [name], None
        illustrated = self._illustrated.get(results.case_ids[index])
        if illustrated is None or self._manifest is None:
            return [], None
        roles = assets.role_sources(self._manifest.selection.stages, results, index)
        role = next((role for role in roles if roles[role] == source), None)
        if source == PHOTOS:
            wanted = [str(illustrated.get("photo_file"))]
        elif role:
            wanted = assets.exact_names(self._task, role)
        else:
            return [], None
        paths = [f"visuals/{illustrated.get('asset_directory')}/{file}" for file in wanted]
        return [path for path in paths if path in self._names], role


def _fetch(members: list[Member], locator: Locator) -> bytes:
    try:
        contents = [read_member(locator.path, member) for member in members]
    except Mismatch as error:
        raise InputError(f"{error}.", _DAMAGED) from error
    # Only SVGs come in twos, and they hold no NUL.
    return b"\0".join(contents)


def _fail_as_recorded(locator: Locator) -> bytes:
    raise InputError(*locator.detail)


@dataclass(frozen=True)
class _LayerDecoder:
    """Turns a bundle's files back into a layer. It is sent to workers."""

    kind: LayerKind[Any]
    role: str | None
    """Set for the files of an illustrated case."""

    def decode(self, data: bytes, locator: Locator) -> Raster:
        paths, dtype, width, height = locator.detail
        names = [path.rpartition("/")[2] for path in paths]
        check_size(width, height)
        try:
            if self.role is None:
                layer = self.kind.from_file(data, dtype, width, height)
            else:
                contents = data.split(b"\0") if len(names) > 1 else [data]
                files = dict(zip(names, contents, strict=True))
                layer = assets.rebuilt_layer(self.kind, self.role, files, dtype, (width, height))
        except (Mismatch, ValueError, TypeError) as error:
            raise InputError(f"It is damaged: {error}.", _DAMAGED) from error
        return Raster(layer, f"stored {names[0].rpartition('.')[2].upper()}")
