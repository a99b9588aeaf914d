"""The schema of `segviewer.toml`."""

from typing import Annotated, Literal

import msgspec

from segviewer.model.gate import Gate
from segviewer.model.protocol import LabelId, ScoringProtocol, Share, TaskName

CONFIG_NAME = "segviewer.toml"
CONFIG_FORMAT = 1

PHOTOS = "images"
REFERENCE = "reference"
TRIMAPS = "trimaps"
RESERVED_NAMES = (PHOTOS, REFERENCE, TRIMAPS)
CASE_TABLE = "cases"
"""The source of the problems with `cases.csv`."""


class SourceSpec(msgspec.Struct, frozen=True, omit_defaults=True):
    """Where a source is and how to read it."""

    path: str
    about: str = ""
    format: str | None = None
    suffix: str | None = None
    channel: Literal["alpha", "color", "index", "red", "green", "blue"] | None = None
    threshold: Share | None = None
    invert: bool = False
    ignore: Annotated[int, msgspec.Meta(ge=-(2**31), lt=2**32)] | None = None
    shift: Annotated[int, msgspec.Meta(gt=-(2**32), lt=2**32)] = 0
    ids: dict[str, LabelId] = {}
    colors: str | dict[str, LabelId] | None = None
    select: tuple[int | str, ...] = ()
    class_axis: Literal["first", "last"] | None = None
    resize: bool = False
    orientation: Literal["exif", "stored"] | None = None
    bands: tuple[int, ...] = ()
    """The one or three bands of a photo to show, counted from 1."""
    pattern: Annotated[str, msgspec.Meta(pattern=r"^[^*/]*\*[^*/]*$")] | None = None
    """Takes only the files so named; `*` stands for the case's name."""
    per: Literal["object", "image"] | None = None
    """What a case is, for a reference that identifies its objects."""
    key: str | None = None
    """Which array of an NPZ file."""
    names: str | None = None
    """The file that names a YOLO source's class numbers."""
    pngs: str | None = None
    """The folder of a panoptic file's pictures."""
    shapes: tuple[str, ...] = ()
    """The kinds of shape that are drawn, as the labelling tool names them."""
    fields: dict[str, str] = {}
    """The column or key that holds each part of a command, where it is not the usual one."""
    instances: str | None = None
    """The file of annotations that a file of commands refers to."""
    splits: tuple[str, ...] = ()
    """Takes only the commands of these splits."""
    min_score: float | None = None
    """Leaves out the results whose confidence is lower."""
    join: Literal["id", "name"] | None = None
    """Whether a result's `image_id` is the reference's id or the name of a file."""
    track_ids: bool | None = None
    """Whether YOLO's lines end in a confidence and a track id."""
    order: Literal["columns", "rows"] | None = None
    """The direction of the runs in a run-length table."""
    confirmed: bool = False
    """The user has checked that it is read rightly, so its warnings do not make it suspect."""

    def reading_options(self) -> dict[str, object]:
        """The settings that can change a pixel."""
        options = msgspec.to_builtins(self)
        placing = ("path", "about", "suffix", "pattern", "names", "pngs", "instances", "confirmed")
        return {key: options[key] for key in options if key not in placing}


class ClassSpec(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    color: Annotated[str, msgspec.Meta(pattern="^#[0-9a-fA-F]{6}$")] | None = None


class Config(msgspec.Struct, frozen=True, omit_defaults=True):
    format: int = CONFIG_FORMAT
    name: str | None = None
    task: TaskName | None = None
    images: str | SourceSpec | None = None
    reference: str | SourceSpec | None = None
    trimaps: str | SourceSpec | None = None
    cases: str | None = None
    classes: str | dict[str, str | ClassSpec] | None = None
    compare: tuple[tuple[str, str], ...] = ()
    scope: str = ""
    limitations: tuple[str, ...] = ()
    conclusion: str = ""
    lead: str | None = None
    stages: dict[str, str | SourceSpec] | None = None
    protocol: ScoringProtocol = ScoringProtocol()
    gate: tuple[Gate, ...] = ()


def as_spec(source: str | SourceSpec) -> SourceSpec:
    return SourceSpec(source) if isinstance(source, str) else source
