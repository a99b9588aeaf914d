"""The store for arrays that a program holds in memory. Opening and scoring it write no files."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from segviewer.engine.loading import CaseLoader
from segviewer.engine.runner import Runner
from segviewer.model.case import Locator
from segviewer.model.case_table import CaseTable
from segviewer.model.config import PHOTOS, REFERENCE, RESERVED_NAMES, ClassSpec, Config, SourceSpec
from segviewer.model.protocol import ScoringProtocol
from segviewer.model.text import natural_key
from segviewer.review.journal import JOURNAL_NAME, Journal
from segviewer.sources.base import Corpus, Source
from segviewer.sources.detection.arrays import detect_task
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress
from segviewer.tasks import TASKS, make_task
from segviewer.workspace.arrays import (
    PerCase,
    Size,
    by_case,
    checked_name,
    mask_locator,
    objects_locator,
    photo_locator,
)
from segviewer.workspace.places import user_home
from segviewer.workspace.stores import Store

Classes = Mapping[int, str] | Sequence[str]
Schema = TypeVar("Schema")

_NAME = "arrays"
_VALUES_REMEDY = (
    'For task="mask" give booleans, such as `probabilities >= 0.5`; for task="labels", whole class '
    'ids from 0; for task="matte", alpha from 0 to 1.'
)


class MemoryStore(Store):
    """Arrays held in memory. Reviews go to the user's own folder, filed by the reference."""

    is_on_disk = False

    def __init__(self, corpus: Corpus) -> None:
        self.path = corpus.root
        self.corpus = corpus
        self.journal = Journal(None, user_home() / _NAME / corpus.root.name / JOURNAL_NAME)

    def reopened(self, runner: Runner, progress: Progress) -> Store:
        return self


def array_corpus(
    *,
    reference: PerCase | None,
    stages: Mapping[str, PerCase],
    images: PerCase | None,
    task: str | None,
    classes: Classes | None,
    tags: Mapping[str, PerCase] | None,
    ignore: int | None,
) -> Corpus:
    """Copies the arguments of `segviewer.from_arrays` into a corpus, and checks every array."""
    cases = _Cases()
    lists_objects = task in TASKS and TASKS[task].kind.lists_objects
    convert = objects_locator if lists_objects else mask_locator
    if reference is not None:
        cases.add(REFERENCE, reference, label="reference", convert=convert)
    for name, values in _named_stages(stages):
        cases.add(name, values, label=f"stages[{name!r}]", convert=convert)
    first_source = next(iter(cases.locators.values()))
    if images is not None:
        cases.add(PHOTOS, images, label="images", convert=photo_locator)
    class_table = _class_table(classes)
    detected = detect_task(first_source.values(), task=task, ignore=ignore, classes=class_table)
    protocol = _converted({"ignore": detected.ignore}, ScoringProtocol, "ignore")
    config = msgspec.structs.replace(
        _converted({"task": detected.task}, Config, "task"), protocol=protocol
    )
    case_ids = sorted(cases.sizes, key=natural_key)
    corpus = Corpus(
        name=_NAME,
        root=Path(f"{_NAME}-{_digest(first_source)}"),
        config=config,
        task=make_task(detected.task, protocol),
        case_ids=case_ids,
        sources={name: _source(name, locators) for name, locators in cases.locators.items()},
        tags=CaseTable.of(
            _tag_columns(tags or {}, given_order=list(cases.sizes), case_ids=case_ids)
        ),
        classes=class_table,
        notes=detected.notes,
    )
    _check_values(corpus)
    return corpus


class _Cases:
    """Collects sources. The first one names the cases and fixes their sizes."""

    def __init__(self) -> None:
        self.locators: dict[str, dict[str, Locator]] = {}
        self.sizes: dict[str, Size] = {}

    def add(
        self,
        name: str,
        values: PerCase,
        *,
        label: str,
        convert: Callable[[object, str], tuple[Locator, Size]],
    ) -> None:
        if getattr(values, "ndim", None) == 2:
            raise InputError(f"{label} is one picture, with no case.", "Put it in a list.")
        locators = {}
        for case_id, value in by_case(values, label, list(self.sizes) or None):
            locators[case_id], size = convert(value, f"{label}[{case_id!r}]")
            expected = self.sizes.setdefault(case_id, size)
            if size != expected:
                raise InputError(
                    f"{label}[{case_id!r}] has height and width {size[::-1]}, but case "
                    f"{case_id!r} has {expected[::-1]}.",
                    "Give every array of a case the same size; nothing is resized for you.",
                )
        if not locators:
            raise InputError(f"{label} has no cases.", "Give it at least one array.")
        self.locators[name] = locators


def _named_stages(stages: Mapping[str, PerCase]) -> Iterator[tuple[str, PerCase]]:
    if not isinstance(stages, Mapping) or not stages:
        raise InputError("`stages` names no stage.", 'Give stages={"name": arrays}.')
    taken = set(RESERVED_NAMES)
    for key, values in stages.items():
        name = checked_name(key, "a stage")
        if name in taken:
            raise InputError(f"The name {name!r} is taken.", "Give that stage another name.")
        taken.add(name)
        yield name, values


def _source(name: str, locators: dict[str, Locator]) -> Source:
    return Source(
        name=name,
        spec=SourceSpec(name),
        format=_NAME,
        case_ids=locators.keys(),
        locate=locators.get,
        rule="Arrays given in memory",
        label=name,
    )


def _digest(locators: dict[str, Locator]) -> str:
    """Identifies the cases, so that their reviews are found again by a later program."""
    digest = hashlib.sha256()
    for case_id in sorted(locators):
        digest.update(case_id.encode() + b"\0")
        digest.update(locators[case_id].content or b"")
    return digest.hexdigest()[:12]


def _converted(settings: dict[str, Any], schema: type[Schema], argument: str) -> Schema:
    try:
        return msgspec.convert(settings, schema)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{argument}={settings[argument]!r} is not valid: {error}.",
            "See `help(segviewer.from_arrays)`.",
        ) from error


def _class_table(classes: Classes | None) -> dict[int, ClassSpec]:
    if classes is None:
        return {}
    remedy = 'Give classes={0: "background", 1: "cat"}, or a list of names in the order of the ids.'
    if isinstance(classes, str) or not isinstance(classes, Iterable):
        raise InputError(f"classes={classes!r} lists no classes.", remedy)
    table = {}
    for key, name in classes.items() if isinstance(classes, Mapping) else enumerate(classes):
        if not (str(key).isascii() and str(key).isdecimal()):
            raise InputError(f"{key!r} in `classes` is not a class id.", remedy)
        table[int(key)] = ClassSpec(checked_name(name, "a class"))
    return table


def _tag_columns(
    tags: Mapping[str, PerCase], *, given_order: list[str], case_ids: list[str]
) -> dict[str, Sequence[str]]:
    if not isinstance(tags, Mapping):
        raise InputError("`tags` names no tag.", 'Give tags={"split": {"a": "val"}}.')
    columns: dict[str, Sequence[str]] = {}
    for key, values in _by_tag(tags, set(case_ids)).items():
        tag = checked_name(key, "a tag")
        given = dict(by_case(values, f"tags[{tag!r}]", given_order))
        texts = {case_id: str(value) for case_id, value in given.items() if value is not None}
        columns[tag] = [texts.get(case_id, "") for case_id in case_ids]
    return columns


def _by_tag(tags: Mapping[str, PerCase], case_ids: set[str]) -> Mapping[str, PerCase]:
    """Tags may also come as a dictionary for each case."""
    columns: dict[str, dict[str, Any]] = {}
    for case_id, row in tags.items():
        if str(case_id) not in case_ids or not isinstance(row, Mapping):
            return tags
        for tag, value in row.items():
            columns.setdefault(tag, {})[case_id] = value
    return columns


def _check_values(corpus: Corpus) -> None:
    """Reads every array as the task will. A missing one is left to be reported with the scores."""
    loader = CaseLoader(corpus, cache=None)
    for case_id in corpus.case_ids:
        given = corpus.case(case_id).locators
        for problem in loader.load(case_id, corpus.stages, None, photo=False).problems:
            if problem.severity == "error" and problem.source in given:
                raise InputError(
                    f"{problem.file} cannot be read as a {corpus.task.noun}. {problem.cause}",
                    _VALUES_REMEDY,
                )
