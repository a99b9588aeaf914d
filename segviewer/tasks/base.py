"""What every kind of corpus must be able to do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import ClassVar

import numpy as np

from segviewer.model.config import SourceSpec
from segviewer.model.metric import Counts, Measurement, Metric
from segviewer.model.problem import Problem
from segviewer.model.protocol import ScoringProtocol
from segviewer.model.results import Results, unknown_name
from segviewer.pixels import Array
from segviewer.pixels.bits import Bits
from segviewer.pixels.decode import Raster
from segviewer.pixels.geometry import resized_nearest
from segviewer.support.errors import ReadWarning

Stored = tuple[Raster, SourceSpec]


class Appearance(Enum):
    """How a task's layers are drawn and exported."""

    REGION = "region"
    CLASSES = "classes"
    ALPHA = "alpha"


@dataclass(frozen=True)
class Reading:
    """Pixels, with an account of every step that led to them."""

    pixels: Array
    encoding: str
    warnings: tuple[ReadWarning, ...] = field(default=())

    def then(self, pixels: Array, step: str, warning: ReadWarning | None = None) -> "Reading":
        warnings = (*self.warnings, warning) if warning else self.warnings
        return replace(self, pixels=pixels, encoding=f"{self.encoding}, {step}", warnings=warnings)


@dataclass(frozen=True)
class Task(ABC):
    protocol: ScoringProtocol

    name: ClassVar[str]
    noun: ClassVar[str]
    appearance: ClassVar[Appearance]
    lead_metric: ClassVar[str]
    """Orders the queue and suggests examples, unless the user picks another."""
    standard_metrics: ClassVar[tuple[Metric, ...]]
    optional_metrics: ClassVar[tuple[Metric, ...]] = ()
    class_metrics: ClassVar[tuple[Metric, ...]] = ()
    flags: ClassVar[tuple[str, ...]] = ()
    """The metrics that are 1 where a case shows a warning sign, else 0."""
    compares_stored_values: ClassVar[bool] = False
    uses_tolerance: ClassVar[bool] = True

    def __post_init__(self) -> None:
        known = [metric.id for metric in self.standard_metrics + self.optional_metrics]
        for wanted in self.protocol.metrics:
            if wanted not in known:
                raise unknown_name(f"{self.noun} metric", wanted, known)

    @property
    def metrics(self) -> tuple[Metric, ...]:
        wanted = self.protocol.metrics
        return self.standard_metrics + tuple(m for m in self.optional_metrics if m.id in wanted)

    @property
    def reading_key(self) -> object:
        """All of this task that `interpret` depends on, as plain values."""
        return self.name, self.protocol.ignore

    @property
    @abstractmethod
    def measuring_key(self) -> object:
        """All of this task that `measure` depends on, as plain values."""

    @abstractmethod
    def interpret(self, raster: Raster, spec: SourceSpec, *, is_reference: bool) -> Reading:
        """The layer that stored values stand for. Raises InputError rather than guess."""

    @abstractmethod
    def measure(self, prediction: Array, reference: Array, band: Array | None) -> Measurement:
        """The counts of one prediction. `band` is the trimap's unknown band, as 0/1 bytes."""

    def measure_bits(self, prediction: Bits, reference: Bits) -> Measurement | None:
        """A quicker way to what `measure` gives for layers of 0 and 1; None if there is none."""
        return None

    @abstractmethod
    def region(self, layer: Array, class_id: int | None = None) -> Array | None:
        """The layer as one boolean region, or None if it cannot be shown as one."""

    @abstractmethod
    def error(self, prediction: Array, reference: Array, class_id: int | None = None) -> Array:
        """How wrong each pixel is, from 0 to 255."""

    def opacity(self, layer: Array) -> Array:
        """A layer that is drawn as alpha, from 0 to 255."""
        return full_scale(layer == 1)

    def ignored(self, reference: Array) -> Array | None:
        """The pixels that count nowhere, if there are any."""
        return None

    def band(self, reference: Array, given: Array | None) -> Array | None:
        """The unknown band that band scores cover."""
        return None

    def stored_difference(self, first: Stored, second: Stored) -> Counts:
        """Counts from two files' values before any decision; see `compares_stored_values`."""
        return {}

    def suspicions(self, results: Results) -> list[Problem]:
        """Signs, across the corpus, that a source is being read wrongly."""
        return []

    def value_text(self, value: np.generic) -> str:
        """One pixel's value, for the readout."""
        return str(value)

    def empty(self, width: int, height: int) -> Array:
        return np.zeros((height, width), np.uint8)

    def resized(self, layer: Array, width: int, height: int) -> Array:
        return resized_nearest(layer, width, height)


def full_scale(wrong: Array) -> Array:
    """A boolean array as an error map."""
    return wrong.view(np.uint8) * np.uint8(255)
