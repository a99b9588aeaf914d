"""What every input format provides, and the corpus that they add up to."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from segviewer.model.aggregate import Aggregate
from segviewer.model.case import Case, Locator
from segviewer.model.case_table import CaseTable
from segviewer.model.config import PHOTOS, REFERENCE, RESERVED_NAMES, ClassSpec, Config, SourceSpec
from segviewer.model.objects import PhotoMatches
from segviewer.model.problem import Problem
from segviewer.model.results import unknown_name
from segviewer.model.review import Pair
from segviewer.tasks.base import Task
from segviewer.tasks.traits import Traits


@dataclass(frozen=True)
class Source:
    """The photos, the references, the trimaps or one stage."""

    name: str
    spec: SourceSpec
    format: str
    case_ids: Collection[str]
    locate: Callable[[str], Locator | None]
    rule: str = ""
    """How this format becomes pixels; recorded in bundles."""
    label: str = ""
    """Its place as users know it; never an absolute path."""
    problems: Sequence[Problem] = ()
    facts: dict[str, object] = field(default_factory=dict)
    """Anything else that a bundle should record about it, as JSON values."""
    is_stored: bool = False
    """Whether it holds layers that were already read from `format`, as a bundle does."""
    detections: Callable[[], Sequence[PhotoMatches]] | None = None
    """Gives a stage's COCO results photo by photo, where a case is one annotation."""


@dataclass(frozen=True, eq=False)
class Corpus:
    """Everything known about a corpus before any pixel is read."""

    name: str
    root: Path
    config: Config
    task: Task
    case_ids: Sequence[str]
    sources: dict[str, Source]
    tags: CaseTable = field(default_factory=CaseTable)
    classes: dict[int, ClassSpec] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()
    """What detection decided, for the user to see."""
    config_path: Path | None = None
    reference_stage: str | None = None
    """The stage that plays the reference, in a parity check."""
    has_video_objects: bool = False
    """Whether each case is one object in one frame of a sequence."""
    had_detections: bool = False
    """Whether it is a subset of a corpus with COCO results, whose gates may name AP."""

    @property
    def stages(self) -> list[str]:
        return [name for name in self.sources if name not in RESERVED_NAMES]

    @property
    def comparisons(self) -> tuple[Pair, ...]:
        return self.config.compare or tuple(zip(self.stages, self.stages[1:], strict=False))

    @property
    def aggregates(self) -> tuple[Aggregate, ...]:
        """The figures of many cases that its task and its sources declare."""
        traits = Traits(
            has_detections=self.had_detections or any(s.detections for s in self.sources.values()),
            has_video_objects=self.has_video_objects,
            has_groups=bool(self.tags.group),
        )
        return traits.aggregates(self.task)

    @property
    def has_photos(self) -> bool:
        return PHOTOS in self.sources

    @property
    def has_reference(self) -> bool:
        return REFERENCE in self.sources

    def require_stages(self, *names: str) -> None:
        """Raises InputError, listing the stages, if any name is not one of them."""
        for name in names:
            if name not in self.stages:
                raise unknown_name("stage", name, self.stages)

    def case(self, case_id: str) -> Case:
        found = ((name, source.locate(case_id)) for name, source in self.sources.items())
        return Case(case_id, {name: locator for name, locator in found if locator})
