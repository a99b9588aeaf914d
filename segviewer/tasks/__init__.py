"""The kinds of corpus. Nothing outside this package knows which kind it is working on."""

from segviewer.model.protocol import ScoringProtocol
from segviewer.tasks.base import Task
from segviewer.tasks.commands import CommandsParity, CommandsTask
from segviewer.tasks.labels import LabelsTask
from segviewer.tasks.mask import MaskTask
from segviewer.tasks.matte import MatteTask
from segviewer.tasks.parity import LabelsParity, MaskParity, MatteParity

_SCORING = MaskTask, LabelsTask, MatteTask, CommandsTask
_PARITY = MaskParity, LabelsParity, MatteParity, CommandsParity
TASKS: dict[str, type[Task]] = {task.name: task for task in (*_SCORING, *_PARITY)}


def make_task(name: str, protocol: ScoringProtocol) -> Task:
    return TASKS[name](protocol)


def parity_task(task: Task) -> Task:
    return make_task(f"{task.name.removesuffix('-parity')}-parity", task.protocol)
