"""Identifies the code behind a metric's formula, so that a corrected one serves no old score.

Nothing has to be declared. Scores are cheap to compute again from cached counts, so this errs
on the side of seeing a change.
"""

import hashlib
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType

from segviewer.model.metric import Formula, Metric

_PACKAGES_WITH_FORMULAS = ("metrics", "model", "tasks")
_PLAIN_TYPES = (bool, int, float, str, bytes, type(None))
_CODE_HOLDERS = (FunctionType, property)


def formula_digest(formula: Formula) -> str:
    """Covers the formula's code, what it names, and the source of the packages that it may call."""
    digest = hashlib.sha256(_source_digest())
    for part in _parts(formula, set()):
        digest.update(part)
    return digest.hexdigest()[:32]


@cache
def _source_digest() -> bytes:
    """A frozen build has no source files, but its version identifies its code."""
    digest = hashlib.sha256()
    for package in _PACKAGES_WITH_FORMULAS:
        for path in sorted((Path(__file__).parents[1] / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.digest()


def _parts(value: object, seen: set[int]) -> Iterator[bytes]:
    if isinstance(value, _PLAIN_TYPES):
        yield repr(value).encode()
    elif id(value) not in seen:
        seen.add(id(value))
        for member in _members(value):
            yield from _parts(member, seen)


def _members(value: object) -> list[object]:
    """The values that determine what `value` does, as far as they can be followed."""
    if isinstance(value, FunctionType):
        return _function_members(value)
    if isinstance(value, CodeType):
        return [value.co_code, *value.co_names, *value.co_consts]
    if isinstance(value, Metric):
        return [value.formula]
    if isinstance(value, partial):
        return [value.func, *value.args, value.keywords]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, type):
        return [member for member in vars(value).values() if isinstance(member, _CODE_HOLDERS)]
    if isinstance(value, dict):
        return [*value.keys(), *value.values()]
    if isinstance(value, tuple | list):
        return list(value)
    return []


def _function_members(function: FunctionType) -> list[object]:
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    named = [function.__globals__.get(name) for name in _global_names(function.__code__)]
    return [function.__code__, function.__defaults__, function.__kwdefaults__, *closure, *named]


def _global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)
