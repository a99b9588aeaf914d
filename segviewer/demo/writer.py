"""Puts a demo corpus on disk, whole or not at all."""

import os
import tomllib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from segviewer.demo.corpora import commands, instances, labels, mask, matte
from segviewer.demo.corpora.recipe import Blueprint, Piece
from segviewer.support.atomic import entries_of, staged_folder
from segviewer.support.errors import InputError, os_reason
from segviewer.support.progress import Progress, no_progress

_BLUEPRINTS: dict[str, Callable[[int, int], Blueprint]] = {
    "mask": mask.RECIPE.blueprint,
    "labels": labels.RECIPE.blueprint,
    "matte": matte.RECIPE.blueprint,
    "commands": commands.blueprint,
    "instances": instances.blueprint,
}
TASKS = tuple(_BLUEPRINTS)

_ACTIVITY = "Drawing the demo"
# Part of the drawing holds the interpreter's lock, so further threads would only wait.
_MOST_THREADS = 4


def write_demo(
    directory: Path,
    *,
    cases: int = 50,
    task: str = "mask",
    seed: int = 0,
    progress: Progress = no_progress,
) -> None:
    """Writes a corpus into `directory`, which must be new or empty.

    A demo of commands has 24 to a scene, so it holds about `cases` of them.
    With the same libraries, the same arguments give the same bytes. `progress` is called on the
    caller's thread; if it raises, nothing is left behind.
    """
    _check_arguments(cases, task, seed)
    blueprint = _BLUEPRINTS[task](cases, seed)
    try:
        _check_vacant(directory)
        with staged_folder(directory) as draft:
            for folder in {(draft / path).parent for path in blueprint.pieces[0].paths}:
                folder.mkdir(parents=True)
            (draft / "segviewer.toml").write_bytes(blueprint.configuration.encode())
            (draft / blueprint.table_name).write_bytes(blueprint.table)
            _write_pieces(draft, blueprint.pieces, progress)
    except OSError as error:
        raise InputError(
            f"The demo cannot be written to {directory}: {os_reason(error)}.",
            "Choose a new folder in a place you can write to.",
        ) from error


def is_demo(directory: Path, *, cases: int = 50, task: str = "mask", seed: int = 0) -> bool:
    """Whether `directory` holds every file of the demo that these arguments describe.

    Reviews, replayed stages and edited settings do not disqualify it: a demo is there to be used.
    """
    if task not in _BLUEPRINTS or cases < 1 or seed < 0:
        return False
    blueprint = _BLUEPRINTS[task](cases, seed)
    paths = (directory / path for piece in blueprint.pieces for path in piece.paths)
    try:
        settings = tomllib.loads((directory / "segviewer.toml").read_text(encoding="utf-8"))
        return (
            settings.get("task") == task
            and (directory / blueprint.table_name).read_bytes() == blueprint.table
            and all(path.is_file() for path in paths)
        )
    except (OSError, ValueError):
        return False


def _check_arguments(cases: int, task: str, seed: int) -> None:
    if task not in _BLUEPRINTS:
        raise InputError(f"There is no demo of task {task!r}.", f"Use one of: {', '.join(TASKS)}.")
    if cases < 1:
        raise InputError(f"A demo cannot have {cases} cases.", "Ask for 1 or more.")
    if seed < 0:
        raise InputError(f"The seed is {seed}.", "Use 0 or more.")


def _check_vacant(directory: Path) -> None:
    if directory.exists() and (not directory.is_dir() or entries_of(directory)):
        state = "is not empty" if directory.is_dir() else "is a file"
        raise InputError(f"{directory} {state}.", "Choose a new or empty folder for the demo.")


def _write_pieces(draft: Path, pieces: Sequence[Piece], progress: Progress) -> None:
    def write(piece: Piece) -> None:
        for path, content in zip(piece.paths, piece.make(), strict=True):
            (draft / path).write_bytes(content)

    progress(_ACTIVITY, 0, len(pieces))
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        for done, _ in enumerate(pool.map(write, pieces), 1):
            progress(_ACTIVITY, done, len(pieces))
    finally:
        # No thread may still be writing when a cancelled draft is removed.
        pool.shutdown(cancel_futures=True)
