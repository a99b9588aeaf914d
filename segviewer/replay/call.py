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
from segviewer.pixels.codec import picture_to_png
from segviewer.pixels.hashes import pixels_sha256, sha256
from segviewer.refiners.naming import RefinerInfo
from segviewer.support.errors import InputError
from segviewer.tasks.base import Appearance
from segviewer.tasks.channels import scale_of

MEND = "Mend the refiner, and replay it under a new name."
_FILE_MODULE = "segviewer_user_refiner"
_LONGEST_ERROR = 400
_WIDE = 65535


@dataclass(frozen=True)
class Recipe:
    refiner: RefinerInfo
    parameters: dict[str, Any]
    appearance: Appearance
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
    case_id: str
    png: bytes = b""
    pixels_sha256: str = ""
    error: tuple[str, str] | None = None


def load_refiner(recipe: Recipe) -> Callable[..., Any]:
    refiner = recipe.refiner
    try:
        module = _import(refiner)
        function: Any = reduce(getattr, refiner.function.split("."), module)
    except BaseException as error:
        raise InputError(
            f"{refiner.name} cannot be loaded from {refiner.source_path}: {_words(error, refiner)}",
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
    shape = job.parent.shape
    photo = np.zeros((*shape, 3), np.uint8) if job.photo is None else job.photo.copy()
    # Which worker gets a case, and after which others, must not decide its pixels.
    random.seed(0)
    np.random.seed(0)
    cv2.setRNGSeed(0)
    try:
        returned = function(photo, _as_given(job.parent, recipe.appearance), **recipe.parameters)
        values = np.asarray(returned)
    except BaseException as error:
        cause = f"The refiner raised {_words(error, recipe.refiner)}"
        return Refined(job.case_id, error=(cause, MEND))
    try:
        _check_shape(returned, values, shape)
        layer = _AS_STORED[recipe.appearance](values)
    except InputError as error:
        return Refined(job.case_id, error=(error.cause, error.remedy))
    picture = layer * np.uint8(255) if recipe.appearance is Appearance.REGION else layer
    return Refined(job.case_id, picture_to_png(picture), pixels_sha256(layer))


def _words(error: BaseException, refiner: RefinerInfo) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(refiner.source_path)]
    where = f" at line {lines[-1]}" if lines else ""
    try:
        message = " ".join(str(error).split())[:_LONGEST_ERROR].rstrip(".")
    except Exception:
        message = ""
    message = message.encode(errors="backslashreplace").decode()
    return f"{type(error).__name__}{where}{': ' if message else ''}{message}."


def _as_given(layer: Array, appearance: Appearance) -> Array:
    """A copy that the refiner may change at will."""
    if appearance is Appearance.REGION:
        return layer == 1
    if appearance is Appearance.ALPHA:
        return layer.astype(np.float32) / np.float32(scale_of(layer))
    return layer.copy()


def _check_shape(returned: object, values: Array, shape: tuple[int, ...]) -> None:
    remedy = "Return one array of the mask's height and width; nothing is resized for you."
    if values.dtype.kind not in "biuf":
        kind = "None" if returned is None else f"a {type(returned).__name__}"
        raise InputError(f"The refiner returned {kind}, not an array of numbers.", remedy)
    if values.shape != shape:
        raise InputError(f"The refiner returned shape {values.shape}, not {shape}.", remedy)


def _wrong_values(values: Array, wanted: str) -> InputError:
    found = f"{values.dtype} values from {values.min():g} to {values.max():g}"
    return InputError(f"The refiner returned {found}.", f"Return {wanted}.")


def _as_mask(values: Array) -> Array:
    # Pillow's 1-bit images give booleans whose bytes are 0 and 255.
    foreground = (values.view(np.uint8) if values.dtype == np.bool_ else values) != 0
    marks = values[foreground]
    if values.dtype != np.bool_ and not ((marks == 1).all() or (marks == 255).all()):
        raise _wrong_values(values, "booleans, or only 0 and 1, or only 0 and 255")
    return np.ascontiguousarray(foreground).view(np.uint8)


def _as_ids(values: Array) -> Array:
    is_whole = values.dtype.kind != "f" or np.array_equal(values, np.round(values))
    if not (is_whole and values.min() >= 0 and values.max() <= _WIDE):
        raise _wrong_values(values, f"whole class ids from 0 to {_WIDE}")
    return np.ascontiguousarray(values, np.min_scalar_type(int(values.max())))


def _as_alpha(values: Array) -> Array:
    """16 bits, unless 8 hold it exactly: an untouched 8-bit matte then keeps its hash."""
    if not (values.min() >= 0 and values.max() <= 1):
        raise _wrong_values(values, "alpha from 0 to 1")
    wide = np.ascontiguousarray(np.rint(values.astype(np.float64) * _WIDE), np.uint16)
    return wide if (wide % 257).any() else (wide // 257).astype(np.uint8)


_AS_STORED = {Appearance.REGION: _as_mask, Appearance.CLASSES: _as_ids, Appearance.ALPHA: _as_alpha}
