"""A digest of a function, so that a result is not reused after its code has changed."""

import hashlib
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import partial
from types import CodeType, FunctionType

_PLAIN_TYPES = (bool, int, float, str, bytes, type(None))
_CODE_HOLDERS = (FunctionType, property)


def code_digest(code: object) -> bytes:
    """Covers a function or a class, or a list of them, with the code and values they name."""
    digest = hashlib.sha256()
    for part in _parts(code, set()):
        digest.update(part)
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
    if is_dataclass(value):
        members = [getattr(value, field.name) for field in fields(value)]
        return [item for item in members if callable(item) or isinstance(item, _PLAIN_TYPES)]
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
