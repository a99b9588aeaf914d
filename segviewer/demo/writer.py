"""Puts a demo corpus on disk, whole or not at all."""

import os
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from segviewer.demo.corpora import labels, mask, matte
from segviewer.demo.corpora.recipe import Recipe
from segviewer.demo.plan import CasePlan, cases_csv, plan_cases
from segviewer.support.atomic import staged
from segviewer.support.errors import InputError, os_reason
from segviewer.support.progress import Progress, no_progress

_RECIPES = {"mask": mask.RECIPE, "labels": labels.RECIPE, "matte": matte.RECIPE}
TASKS = tuple(_RECIPES)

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

    With the same libraries, the same arguments give the same bytes. `progress` is called on the
    caller's thread; if it raises, nothing is left behind.
    """
    _check_arguments(cases, task, seed)
    recipe = _RECIPES[task]
    plans = plan_cases(recipe.targets, cases, seed)
    try:
        _check_vacant(directory)
        with staged(directory.resolve()) as draft:
            for folder in recipe.folders:
                (draft / folder).mkdir(parents=True)
            (draft / "segviewer.toml").write_bytes(recipe.configuration.encode())
            (draft / "cases.csv").write_bytes(cases_csv(plans))
            _write_cases(draft, recipe, plans, progress)
    except OSError as error:
        raise InputError(
            f"The demo cannot be written to {directory}: {os_reason(error)}.",
            "Choose a new folder in a place you can write to.",
        ) from error


def is_demo(directory: Path, *, cases: int = 50, task: str = "mask", seed: int = 0) -> bool:
    """Whether `directory` holds every file of the demo that these arguments describe.

    Reviews, replayed stages and edited settings do not disqualify it: a demo is there to be used.
    """
    if task not in _RECIPES or cases < 1:
        return False
    recipe = _RECIPES[task]
    plans = plan_cases(recipe.targets, cases, seed)
    try:
        settings = tomllib.loads((directory / "segviewer.toml").read_text(encoding="utf-8"))
        return (
            settings.get("task") == task
            and (directory / "cases.csv").read_bytes() == cases_csv(plans)
            and all(path.is_file() for plan in plans for path in _paths(directory, recipe, plan))
        )
    except (OSError, ValueError):
        return False


def _check_arguments(cases: int, task: str, seed: int) -> None:
    if task not in _RECIPES:
        raise InputError(f"There is no demo of task {task!r}.", f"Use one of: {', '.join(TASKS)}.")
    if cases < 1:
        raise InputError(f"A demo cannot have {cases} cases.", "Ask for 1 or more.")
    if seed < 0:
        raise InputError(f"The seed is {seed}.", "Use 0 or more.")


def _check_vacant(directory: Path) -> None:
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        state = "is not empty" if directory.is_dir() else "is a file"
        raise InputError(f"{directory} {state}.", "Choose a new or empty folder for the demo.")


def _paths(directory: Path, recipe: Recipe, plan: CasePlan) -> list[Path]:
    return [
        directory / folder / f"{plan.case_id}.{'jpg' if folder == 'images' else 'png'}"
        for folder in recipe.folders
    ]


def _write_cases(draft: Path, recipe: Recipe, plans: list[CasePlan], progress: Progress) -> None:
    def write_case(plan: CasePlan) -> None:
        files = recipe.make_files(plan)
        for path in _paths(draft, recipe, plan):
            path.write_bytes(files[path.parent.name])

    progress(_ACTIVITY, 0, len(plans))
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        for done, _ in enumerate(pool.map(write_case, plans), 1):
            progress(_ACTIVITY, done, len(plans))
    finally:
        # No thread may still be writing when a cancelled draft is removed.
        pool.shutdown(cancel_futures=True)
