"""Scorers: which counters and metrics apply to a kind of layer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar

import msgspec

from segviewer.model.aggregate import Aggregate
from segviewer.model.config import SourceSpec
from segviewer.model.counter import Counter, Measurement
from segviewer.model.metric import Metric, counters_of
from segviewer.model.problem import Problem
from segviewer.model.protocol import ScoringProtocol
from segviewer.model.results import Results
from segviewer.pixels import MaskLayer
from segviewer.pixels.bits import Bits
from segviewer.pixels.decode import Raster
from segviewer.tasks.kind import LayerKind
from segviewer.tasks.sense.findings import Specs

Stored = tuple[Raster, SourceSpec]
"""A file's own values, with the options of its source."""


class CaseLayers(msgspec.Struct, frozen=True):
    """One prediction and what it is scored against. The layers are of the scorer's kind."""

    prediction: Any
    reference: Any
    band: MaskLayer | None = None
    """The unknown band of the case's trimap."""
    prediction_bits: Bits | None = None
    reference_bits: Bits | None = None
    """The same layers as packed bits, where reading has already packed them."""
    files: Callable[[], tuple[Stored, Stored]] | None = None
    """Reads the files of the reference and the prediction again. It may raise InputError."""
    shared: dict[str, Any] = {}
    """Where counters keep the work that they have in common."""
    of_prediction: dict[str, Any] = {}
    of_reference: dict[str, Any] = {}
    """The same for work on one layer, which the case's other stages and `pack_scored` can use."""


@dataclass(frozen=True)
class Scorer(ABC):
    """Declares the metrics of a kind of layer, and runs the counters that they need."""

    kind: LayerKind[Any]

    lead_metric: ClassVar[str]
    """Orders the queue and suggests examples, unless the user picks another."""
    lead_figures: ClassVar[tuple[str, ...]] = ()
    """The aggregates that are the headline in its place, where they have a value."""
    overlap_metric: ClassVar[str | None] = None
    """The metric, from 0 to 1, that says whether a case's object was found at all."""
    confusion_unit: ClassVar[str] = "pixels"
    """What the cells of its confusion table count."""
    flags: ClassVar[tuple[str, ...]] = ()
    """The metrics that are 1 where a case shows a warning sign, else 0."""
    uses_tolerance: ClassVar[bool] = False
    judges_whole_objects: ClassVar[bool] = False
    """Whether finding the right object matters more than the finish of its outline."""
    name_suffix: ClassVar[str] = ""
    """Added to the task's name in results and bundles."""

    @property
    def protocol(self) -> ScoringProtocol:
        return self.kind.protocol

    @property
    @abstractmethod
    def standard_metrics(self) -> tuple[Metric, ...]:
        """The metrics that are always computed."""

    @property
    def optional_metrics(self) -> Sequence[Metric]:
        """The metrics that are computed if the protocol names them."""
        return ()

    @property
    def class_metrics(self) -> tuple[Metric, ...]:
        """The metrics of one class alone."""
        return ()

    @property
    def aggregates(self) -> tuple[Aggregate, ...]:
        """The figures of many cases, besides the pooled ones that follow from the metrics."""
        return ()

    @property
    def optional_aggregates(self) -> tuple[Aggregate, ...]:
        """The figures of many cases that are computed if the protocol names them."""
        return ()

    @cached_property
    def wanted_aggregates(self) -> tuple[Aggregate, ...]:
        """The aggregates that are computed under this protocol."""
        wanted = [each for each in self.optional_aggregates if each.id in self.protocol.metrics]
        return (*self.aggregates, *wanted)

    @property
    def optional_ids(self) -> list[str]:
        """All that `metrics` under [protocol] can add."""
        return [each.id for each in self.optional_metrics] + [
            a.id for a in self.optional_aggregates
        ]

    @cached_property
    def metrics(self) -> tuple[Metric, ...]:
        """The metrics that are computed under this protocol."""
        wanted = [metric for metric in self.optional_metrics if metric.id in self.protocol.metrics]
        return (*self.standard_metrics, *wanted)

    @cached_property
    def counters(self) -> tuple[Counter, ...]:
        """The counters that its metrics and aggregates need, and no others."""
        return counters_of([*self.metrics, *self.class_metrics, *self.wanted_aggregates])

    def inputs(self, layers: CaseLayers) -> object:
        """What this scorer's counters are given. Work that they share belongs here."""
        return layers

    def count(self, layers: CaseLayers, counters: Iterable[Counter]) -> dict[str, Measurement]:
        """Runs some of `counters` on one prediction, and gives each result by its counter's id."""
        inputs = self.inputs(layers)
        return {counter.id: counter.run(inputs, self.protocol) for counter in counters}

    def corpus_warnings(self, results: Results, specs: Specs) -> list[Problem]:
        """Signs, across the corpus, that a source is being read wrongly."""
        return []

    def setting_words(self, results: Results) -> list[str]:
        """Phrases for the settings that a reader must know to understand the figures."""
        return []

    def __getstate__(self) -> dict[str, object]:
        # The cached metrics hold closures, so each worker builds its own.
        return {field.name: getattr(self, field.name) for field in fields(self)}
