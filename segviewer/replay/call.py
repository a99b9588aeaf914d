"""Loads a refiner and calls it on one case. Only worker processes run this."""

import importlib
import inspect
import random
import sys
import traceback
import types
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from segviewer.pixels import Array
from segviewer.pixels.hashes import sha256
from segviewer.refiners.naming import RefinerInfo
from segviewer.support.errors import InputError
from segviewer.tasks.kind import LayerKind

FIX_REFINER = "Mend the refiner, and replay it under a new name."
_FILE_MODULE = "segviewer_user_refiner"
_LONGEST_ERROR = 400


@dataclass(frozen=True)
class Recipe:
    """A refiner, and all that a worker needs in order to call it."""

    refiner: RefinerInfo
    parameters: dict[str, Any]
    kind: LayerKind[Any]
    timeout_s: float


@dataclass(frozen=True)
class Job:
    """All that a worker learns of a case: it has no path, and no reference."""

    case_id: str
    photo: Array | None
    """None for a refiner that ignores colours."""
    parent: Array


@dataclass(frozen=True)
class Refined:
    """One case's refined mask, or the cause and remedy of its failure."""

    case_id: str
    png: bytes = b""
    pixels_sha256: str = ""
    error: tuple[str, str] | None = None


def load_refiner(recipe: Recipe) -> Callable[..., Any]:
    refiner = recipe.refiner
    try:
        module: Any = _import(refiner)
        function: Callable[..., Any] = reduce(getattr, refiner.function.split("."), module)
    except BaseException as error:
        reason = _describe_error(error, refiner)
        raise InputError(
            f"{refiner.name} cannot be loaded from {refiner.source_path}: {reason}",
            "Check that the file runs, and that it defines the function.",
        ) from None
    try:
        inspect.signature(function).bind(None, None, **recipe.parameters)
    except ValueError:
        pass  # Compiled functions may have no signature.
    except TypeError as error:
        raise InputError(
            f"{refiner.name} in {refiner.source_path} cannot be called: {error}.",
            "It must take (photo_rgb, mask), and each parameter by keyword.",
        ) from None
    return function


def _import(refiner: RefinerInfo) -> types.ModuleType:
    # A refiner often lies in its corpus, which must not gain a __pycache__.
    sys.dont_write_bytecode = True
    if not refiner.module:
        sys.path.insert(0, refiner.import_folder)
        module = sys.modules[_FILE_MODULE] = types.ModuleType(_FILE_MODULE)
        module.__file__ = str(refiner.source_path)
        exec(compile(refiner.source, module.__file__, "exec", dont_inherit=True), vars(module))
        return module
    if refiner.import_folder:
        sys.path.append(refiner.import_folder)
    module = importlib.import_module(refiner.module)
    path = Path(module.__file__ or "")
    if path.is_file() and sha256(path.read_bytes()) != refiner.source_sha256:
        raise ImportError("its source is no longer the one that was hashed")
    return module


def refine(function: Callable[..., Any], recipe: Recipe, job: Job) -> Refined:
    width, height = recipe.kind.size(job.parent)
    shape = height, width
    photo = np.zeros((*shape, 3), np.uint8) if job.photo is None else job.photo.copy()
    # Which worker gets a case, and after which others, must not decide its pixels.
    random.seed(0)
    np.random.seed(0)
    cv2.setRNGSeed(0)
    try:
        returned = function(photo, recipe.kind.to_refiner(job.parent), **recipe.parameters)
        values = np.asarray(returned)
    except BaseException as error:
        cause = f"The refiner raised {_describe_error(error, recipe.refiner)}"
        return Refined(job.case_id, error=(cause, FIX_REFINER))
    try:
        _check_shape(returned, values, shape)
        layer = recipe.kind.from_refiner(values)
    except InputError as error:
        return Refined(job.case_id, error=(error.cause, error.remedy))
    layer_sha256 = recipe.kind.fingerprint(layer).sha256.hex()
    return Refined(job.case_id, recipe.kind.to_stage_file(layer), layer_sha256)


def _describe_error(error: BaseException, refiner: RefinerInfo) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(refiner.source_path)]
    where = f" at line {lines[-1]}" if lines else ""
    try:
        message = " ".join(str(error).split())[:_LONGEST_ERROR].rstrip(".")
    except Exception:
        message = ""
    message = message.encode(errors="backslashreplace").decode()
    return f"{type(error).__name__}{where}{': ' if message else ''}{message}."


def _check_shape(returned: object, values: Array, shape: tuple[int, ...]) -> None:
    remedy = "Return one array of the mask's height and width; nothing is resized for you."
    if values.dtype.kind not in "biuf":
        kind = "None" if returned is None else f"a {type(returned).__name__}"
        raise InputError(f"The refiner returned {kind}, not an array of numbers.", remedy)
    if values.shape != shape:
        raise InputError(f"The refiner returned shape {values.shape}, not {shape}.", remedy)
