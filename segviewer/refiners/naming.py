"""Finds the code that a refiner's name stands for, without running any of it."""

import importlib.util
import inspect
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

import numpy as np

from segviewer.pixels.hashes import sha256
from segviewer.refiners import BUILT_IN
from segviewer.support.errors import InputError, os_reason
from segviewer.support.version import __version__

_FORMS = f"Use one of {', '.join(BUILT_IN)}, or FILE.py:FUNCTION, or MODULE:FUNCTION."
_COLOUR_BLIND = ("cleanup",)


@dataclass(frozen=True)
class RefinerInfo:
    name: str
    """As it is recorded: a file's name comes without its folder."""
    is_user_code: bool
    source_path: Path
    source_sha256: str
    function: str
    module: str = ""
    """Empty for a file, which is run from `source`."""
    source: bytes = field(default=b"", repr=False)
    """The bytes that were hashed, so that a later edit of the file cannot run under their hash."""
    import_folder: str = ""
    """Where its imports are looked for, besides the usual places."""
    summary: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """A built-in's defaults."""
    uses_photo: bool = True


def describe_refiner(text: str) -> RefinerInfo:
    """Of NAME, FILE.py:FUNCTION or MODULE:FUNCTION. Nothing is imported or run."""
    text = text.strip()
    if text in BUILT_IN:
        return _built_in(text)
    place, _, function = text.rpartition(":")
    if not place or not _is_dotted_name(function):
        raise InputError(f"There is no refiner named {text!r}.", _FORMS)
    if place.lower().endswith(".py"):
        path = Path(os.path.abspath(os.path.expanduser(place)))
        source, name = _read(path), f"{path.name}:{function}"
        return RefinerInfo(name, True, path, sha256(source), function, "", source, str(path.parent))
    if not _is_dotted_name(place):
        raise InputError(f"{place} is neither a .py file nor a module.", _FORMS)
    path = _module_file(place)
    digest = sha256(_read(path))
    return RefinerInfo(text, True, path, digest, function, place, import_folder=os.getcwd())


def _is_dotted_name(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        cause = f"The refiner's file {path} cannot be read: {os_reason(error)}."
        raise InputError(cause, "Check its path and permissions.") from error


def _built_in(name: str) -> RefinerInfo:
    function = BUILT_IN[name]
    path = Path(inspect.getfile(function))
    # A frozen program has no source files; its version fixes them just as well.
    source = path.read_bytes() if path.is_file() else __version__.encode()
    arguments = inspect.signature(function).parameters.values()
    return RefinerInfo(
        name,
        False,
        path,
        sha256(source),
        function.__name__,
        function.__module__,
        summary=(inspect.getdoc(function) or "").partition("\n")[0].replace("`", ""),
        parameters={
            each.name: each.default for each in arguments if each.kind is each.KEYWORD_ONLY
        },
        uses_photo=name not in _COLOUR_BLIND,
    )


def _module_file(module: str) -> Path:
    # `find_spec` of a dotted name would import, and so run, the packages above it.
    top, *rest = module.split(".")
    spec: ModuleSpec | None
    try:
        spec = importlib.util.find_spec(top) or PathFinder.find_spec(top, [os.getcwd()])
    except ValueError:
        spec = None
    for part in rest:
        folders = _folders_of(spec)
        spec = PathFinder.find_spec(part, folders) if folders else None
    if spec is None or not spec.has_location or not spec.origin:
        raise InputError(
            f"No file was found for the module {module}.",
            "Install it, run from the folder that holds it, or name it as FILE.py:FUNCTION.",
        )
    return Path(spec.origin)


def _folders_of(spec: ModuleSpec | None) -> list[str]:
    return list(spec.submodule_search_locations or ()) if spec else []


def parse_parameters(assignments: Iterable[str]) -> dict[str, Any]:
    """Each is KEY=VALUE. A value is JSON, True, False or None where it can be, and else text."""
    parameters: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals or not key.isidentifier():
            raise InputError(f"{assignment!r} is not a parameter.", "Write it as KEY=VALUE.")
        if key in parameters:
            raise InputError(f"The parameter {key} is given twice.", "Give it once.")
        parameters[key] = _value(text)
    return parameters


def _value(text: str) -> Any:
    spelt_as_json = {"True": "true", "False": "false", "None": "null"}.get(text, text)
    try:
        return json.loads(spelt_as_json, parse_constant=str)
    except ValueError:
        return (
            float(text)
            if text.lstrip("-").replace(".", "", 1).isdecimal() and "." in text
            else text
        )


def full_parameters(refiner: RefinerInfo, given: Mapping[str, Any]) -> dict[str, Any]:
    """As they are recorded and passed. A built-in's are completed, and tried on a tiny mask."""
    try:
        parameters = json.loads(json.dumps({**refiner.parameters, **given}, allow_nan=False))
    except (TypeError, ValueError) as error:
        cause = f"The parameters of {refiner.name} cannot be recorded: {error}."
        raise InputError(cause, "Use text, finite numbers, booleans and lists of them.") from error
    if refiner.is_user_code:
        return parameters
    remedy = f"Its defaults are {spelled(refiner.parameters)}."
    if unknown := sorted(given.keys() - refiner.parameters.keys()):
        raise InputError(f"{refiner.name} has no parameter {unknown[0]}.", remedy)
    for key, value in parameters.items():
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise InputError(f"{key} is {value!r}, where {refiner.name} needs a number.", remedy)
    BUILT_IN[refiner.name](np.zeros((1, 1, 3), np.uint8), np.zeros((1, 1), np.bool_), **parameters)
    return parameters


def spelled(parameters: Mapping[str, Any]) -> str:
    pairs = sorted(parameters.items())
    return ", ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in pairs)
