"""The tasks. No code outside this package and detection tests which task it is working on."""

from segviewer.model.protocol import ScoringProtocol
from segviewer.model.referring import COMMAND_TAG, COMMANDS_TASK, PAIR_TAG
from segviewer.support.errors import InputError
from segviewer.tasks.base import Task, TaskType
from segviewer.tasks.labels import LabelsKind
from segviewer.tasks.labels_scorer import LabelsScorer
from segviewer.tasks.mask import MaskKind
from segviewer.tasks.mask_scorer import MaskScorer
from segviewer.tasks.matte import MatteKind
from segviewer.tasks.matte_scorer import MatteScorer
from segviewer.tasks.objects import ObjectsKind
from segviewer.tasks.objects_scorer import ObjectsScorer
from segviewer.tasks.parity import ParityScorer
from segviewer.tasks.referring import ReferringScorer

DEFAULT_TASK = "mask"
OBJECTS_TASK = "instances"

_TYPES = (
    TaskType(
        name=DEFAULT_TASK,
        noun="mask",
        label="Binary masks",
        kind=MaskKind,
        scorer=MaskScorer,
        splits_objects=True,
    ),
    TaskType(
        name="labels", noun="label map", label="Label maps", kind=LabelsKind, scorer=LabelsScorer
    ),
    TaskType(name="matte", noun="matte", label="Alpha mattes", kind=MatteKind, scorer=MatteScorer),
    TaskType(
        name=COMMANDS_TASK,
        noun="command",
        label="Commands",
        kind=MaskKind,
        scorer=ReferringScorer,
        has_commands=True,
        free_text_tags=(COMMAND_TAG, PAIR_TAG),
    ),
    TaskType(
        name=OBJECTS_TASK,
        noun="photo",
        label="Objects (instances)",
        kind=ObjectsKind,
        scorer=ObjectsScorer,
    ),
)
TASKS = {task.name: task for task in _TYPES}


def task_type(name: str | None) -> TaskType:
    """The type of a task, or of its parity. Raises KeyError for an unknown name."""
    return TASKS[(name or DEFAULT_TASK).removesuffix(ParityScorer.name_suffix)]


def is_task(name: str) -> bool:
    """Whether `make_task` knows the name."""
    return name.removesuffix(ParityScorer.name_suffix) in TASKS


def make_task(name: str | None, protocol: ScoringProtocol) -> Task:
    """Raises InputError if the protocol asks for a metric that the task does not have."""
    chosen = task_type(name)
    task = Task(chosen, chosen.scorer(chosen.kind(protocol)))
    if name and name != task.name:
        return parity_task(task)
    try:
        task.check_metrics()
    except InputError as error:
        raise InputError(error.cause, error.remedy + _other_task_hint(protocol, chosen)) from error
    return task


def _other_task_hint(protocol: ScoringProtocol, chosen: TaskType) -> str:
    for other in _TYPES:
        offered = other.scorer(other.kind(protocol)).optional_ids
        if other is not chosen and set(protocol.metrics) <= set(offered):
            return f' Or set task = "{other.name}", which has it.'
    return ""


def parity_task(task: Task) -> Task:
    """The task that compares the decisions of two of `task`'s stages with each other."""
    return Task(task.type, ParityScorer(task.kind.as_decisions()))
