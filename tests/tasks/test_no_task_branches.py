"""Only `tasks` and detection may know which task they are working on."""

import ast
import re
from pathlib import Path

import pytest

import segviewer
from segviewer.tasks import TASKS

PACKAGE = Path(segviewer.__file__).parent
MAY_BRANCH = ("tasks/", "sources/detection/")

NAME_CONSTANTS = {"COMMANDS_TASK", "DEFAULT_TASK"}
PARTICULAR_CLASSES = {part.__name__ for task in TASKS.values() for part in (task.kind, task.scorer)}
PARTICULAR_CLASSES |= {"ParityScorer", "ArrayKind", "BandKind"}
# Each of these tells the tasks apart as surely as a name does.
IDENTIFYING = (
    "task",
    "task_name",
    "task.name",
    "task.noun",
    "kind.name",
    "type.name",
    "lead_metric",
)


def identifies_a_task(node):
    text = ast.unparse(node)
    return any(text == end or text.endswith((f".{end}", f"_{end}")) for end in IDENTIFYING)


def is_fixed_text(node):
    """Whether it is a string, a constant that names a task, or a collection of those."""
    if isinstance(node, ast.Tuple | ast.List | ast.Set):
        return any(is_fixed_text(element) for element in node.elts)
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str)
    return ast.unparse(node).rpartition(".")[2] in NAME_CONSTANTS


def is_branch(node):
    if isinstance(node, ast.Compare):
        sides = [node.left, *node.comparators]
        if any(ast.unparse(side) in NAME_CONSTANTS for side in sides):
            return True
        return any(map(identifies_a_task, sides)) and any(map(is_fixed_text, sides))
    if isinstance(node, ast.Match):
        return identifies_a_task(node.subject)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return node.func.attr in ("startswith", "endswith") and identifies_a_task(node.func.value)
    if isinstance(node, ast.ImportFrom):
        return any(alias.name in PARTICULAR_CLASSES for alias in node.names)
    return isinstance(node, ast.Attribute) and node.attr in PARTICULAR_CLASSES


def branches(source):
    return [node for node in ast.walk(ast.parse(source)) if is_branch(node)]


def test_no_code_outside_tasks_and_detection_branches_on_the_task():
    found = []
    for path in sorted(PACKAGE.rglob("*.py")):
        name = path.relative_to(PACKAGE).as_posix()
        source = path.read_text("utf-8")
        if not name.startswith(MAY_BRANCH) and re.search("task|kind|lead_metric", source, re.I):
            nodes = branches(source)
            found += [f"{name}:{node.lineno}: {ast.unparse(node)}" for node in nodes]
    assert not found, "Ask the layer kind, the scorer or the task's type:\n" + "\n".join(found)


@pytest.mark.parametrize(
    "source",
    [
        'config.task == "labels"',
        '"matte" != self._task',
        'corpus.task.name in ("mask", "commands")',
        "name == COMMANDS_TASK",
        "config.task not in (None, model.COMMANDS_TASK)",
        'results.task.endswith("-parity")',
        'scene.task.kind.name == "matte"',
        'task.lead_metric == "iou"',
        'match spec.task:\n  case "mask": pass',
        "from segviewer.tasks.matte import MatteKind",
        "isinstance(task.scorer, parity.ParityScorer)",
    ],
)
def test_the_scan_finds_each_way_of_branching(source):
    assert branches(source)


@pytest.mark.parametrize(
    "source", ['shape == "mask"', "task.kind.has_classes", "ours.task == theirs.task"]
)
def test_the_scan_passes_other_tests(source):
    assert not branches(source)
