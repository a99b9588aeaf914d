"""The aggregates that a corpus has besides its scorer's, because of how its cases are arranged."""

from collections.abc import Collection
from dataclasses import dataclass

from segviewer.model.aggregate import Aggregate
from segviewer.model.grouping import grouped_aggregates
from segviewer.tasks import video
from segviewer.tasks.base import Task
from segviewer.tasks.detections import ANNOTATION_AGGREGATES, UNMATCHED_RESULTS


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What a corpus's sources say about its cases."""

    has_detections: bool = False
    """Each case is one annotation, and some stage holds COCO results."""
    has_video_objects: bool = False
    """Each case is one object in one frame."""
    has_groups: bool = False

    @classmethod
    def recorded(cls, figure_ids: Collection[str], group: str | None) -> "Traits":
        """The traits of results that have these aggregates and this grouping."""
        return cls(
            has_detections=UNMATCHED_RESULTS in figure_ids,
            has_video_objects=video.VIDEO_AGGREGATES[0].id in figure_ids,
            has_groups=bool(group),
        )

    def aggregates(self, task: Task) -> tuple[Aggregate, ...]:
        """The scorer's aggregates, followed by those that these traits add."""
        found = list(task.scorer.wanted_aggregates)
        if task.scorer.name_suffix:
            return tuple(found)
        if self.has_detections:
            found += ANNOTATION_AGGREGATES
        if self.has_video_objects and any(m.id == video.NEEDED_METRIC for m in task.metrics):
            found += video.VIDEO_AGGREGATES
        if self.has_groups:
            found += grouped_aggregates(task.metrics)
        return tuple(found)
