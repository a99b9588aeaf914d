"""A task: one kind of layer, and one scorer for it."""

from dataclasses import dataclass
from typing import Any

from segviewer.model.config import TRIMAPS
from segviewer.model.counter import Measurement
from segviewer.model.metric import Metric
from segviewer.model.protocol import ScoringProtocol
from segviewer.model.results import unknown_name
from segviewer.pixels import MaskLayer
from segviewer.tasks.kind import LayerKind, View
from segviewer.tasks.scorer import CaseLayers, Scorer
from segviewer.tasks.trimap import BandKind


@dataclass(frozen=True, kw_only=True)
class TaskType:
    """What the setting `task` stands for, before a protocol is known."""

    name: str
    noun: str
    """What messages call one layer."""
    label: str
    """What a menu calls the task."""
    kind: type[LayerKind[Any]]
    scorer: type[Scorer]
    splits_objects: bool = False
    """Whether each object of an annotated photo can be a case of its own."""
    has_commands: bool = False
    """Whether each case answers a request in words."""
    free_text_tags: tuple[str, ...] = ()
    """The tags that never group cases."""

    def file_suffix(self, source: str) -> str:
        """The ending of the files in which a bundle stores a source's layers."""
        return BandKind.file_suffix if source == TRIMAPS else self.kind.file_suffix


@dataclass(frozen=True)
class Task:
    """How a corpus is read and scored under one protocol. It is sent to workers.

    The layer kind reads, stores and draws layers. The scorer turns them into counts and scores.
    """

    type: TaskType
    scorer: Scorer

    @property
    def name(self) -> str:
        return self.type.name + self.scorer.name_suffix

    @property
    def noun(self) -> str:
        return self.type.noun

    @property
    def kind(self) -> LayerKind[Any]:
        return self.scorer.kind

    @property
    def protocol(self) -> ScoringProtocol:
        return self.kind.protocol

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return self.scorer.metrics

    @property
    def class_metrics(self) -> tuple[Metric, ...]:
        return self.scorer.class_metrics

    @property
    def lead_metric(self) -> str:
        return self.scorer.lead_metric

    @property
    def flags(self) -> tuple[str, ...]:
        return self.scorer.flags

    @property
    def uses_tolerance(self) -> bool:
        return self.scorer.uses_tolerance

    @property
    def views(self) -> tuple[View, ...]:
        """The ways in which a case can be drawn, with the usual one first."""
        if self.uses_tolerance:
            return (*self.kind.views, "boundary")
        return self.kind.views

    def kind_of(self, source: str) -> LayerKind[Any]:
        """The kind of the layers in a source."""
        return BandKind(self.protocol) if source == TRIMAPS else self.kind

    def measure(self, prediction: Any, reference: Any, band: MaskLayer | None) -> Measurement:
        """Runs every counter on one prediction, with no cache."""
        layers = CaseLayers(prediction, reference, band)
        return Measurement.merged(self.scorer.count(layers, self.scorer.counters).values())

    def check_metrics(self) -> None:
        """Raises InputError if the protocol asks for a metric that the scorer does not have."""
        known = [metric.id for metric in self.scorer.standard_metrics] + self.scorer.optional_ids
        for wanted in self.protocol.metrics:
            if wanted not in known:
                raise unknown_name(f"{self.noun} metric", wanted, known)
