"""The public interface may grow, but nothing in `interface.txt` may change or go."""

import dataclasses
import inspect
from pathlib import Path

import click

import segviewer
import segviewer.metrics
from segviewer.cli.app import COMMANDS, app
from segviewer.model.comparison import Change, Comparison, StageMeans
from segviewer.model.problem import Problem

PROMISED = Path(__file__).with_name("interface.txt")
RETURNED = (StageMeans, Comparison, Change, Problem)


def parameters(name, function):
    yield f"{name}()"
    for at, each in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if each.kind is each.KEYWORD_ONLY else f"position {at}"
        default = "required" if each.default is each.empty else f"default {each.default!r}"
        if each.name != "self":
            yield f"{name}({each.name}): {place}, {default}"


def members(name, kind):
    fields = (
        [each.name for each in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    )
    for member in sorted({*vars(kind), *fields}):
        value = getattr(kind, member, None)
        if inspect.isfunction(value) and not member.startswith("_"):
            yield from parameters(f"{name}.{member}", value)
        elif not member.startswith("_"):
            yield f"{name}.{member}"


def python_interface():
    for module in (segviewer, segviewer.metrics):
        for name in module.__all__:
            value, full = getattr(module, name), f"{module.__name__}.{name}"
            yield from parameters(full, value) if inspect.isfunction(value) else [full]
            yield from members(full, value) if inspect.isclass(value) else ()
    for kind in RETURNED:
        yield from members(kind.__name__, kind)


def command_line():
    for name in COMMANDS:
        yield f"segviewer {name}"
        for at, each in enumerate(app.get_command(click.Context(app), name).params):
            word = each.opts[0] if isinstance(each, click.Option) else f"argument {at}"
            takes = "flag" if getattr(each, "is_flag", False) else f"takes {each.nargs}"
            yield f"segviewer {name} {word}: {takes}, {'required' if each.required else 'optional'}"
            for choice in getattr(each.type, "choices", ()):
                yield f"segviewer {name} {word} {choice}"


def current():
    return [*python_interface(), *command_line()]


def test_nothing_promised_has_changed_or_gone():
    assert sorted(set(PROMISED.read_text("utf-8").splitlines()) - set(current())) == []


def test_whatever_is_public_is_recorded_as_a_promise():
    assert sorted(set(current()) - set(PROMISED.read_text("utf-8").splitlines())) == []
