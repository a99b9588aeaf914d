"""The JSON documents of a bundle."""

from typing import Any, Literal

import msgspec

from segviewer.analysis.examples import Visuals
from segviewer.analysis.registration import Registered, RegistrationStatus
from segviewer.model.config import ClassSpec, SourceSpec
from segviewer.model.gate import Gate
from segviewer.model.protocol import ScoringProtocol
from segviewer.model.review import ExampleEdits, Pair, ReviewVerdict
from segviewer.tasks.traits import Traits

BUNDLE_KIND = "segviewer-bundle"

CHECKSUMS = "checksums.json"
SPECIFICATION = "specification.json"
PER_CASE = "per-case.json"
AGGREGATE = "aggregate.json"
MANIFEST = "visuals/manifest.json"
README = "README.md"
REPORT = "report.html"
JOURNAL = "journal.jsonl"
DETECTIONS = "detections.json"


class Mismatch(Exception):
    """A bundle file that is not what the rest of the bundle says it should be."""

    def __init__(self, file: str, detail: str) -> None:
        super().__init__(file, detail)
        self.file, self.detail = file, detail

    def __str__(self) -> str:
        return f"{self.file}: {self.detail}"


def to_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value, order="sorted"), indent=1) + b"\n"


class Checksums(msgspec.Struct, forbid_unknown_fields=True):
    algorithm: Literal["sha256"]
    files: dict[str, str]


class MetricDefinition(msgspec.Struct):
    id: str
    label: str
    definition: str
    better: Literal["higher", "lower"]
    unit: str
    pools: bool


class SourceRecord(msgspec.Struct):
    """How one source was read. `identity` digests its pixels; photos have none."""

    path: str
    format: str
    rule: str
    about: str
    options: dict[str, Any]
    encodings: dict[str, int]
    cases: int
    identity: str | None
    facts: dict[str, Any]

    def display_spec(self) -> SourceSpec:
        """Its options that still apply to stored files: those that say how to show a photo."""
        shown = {key: self.options[key] for key in ("orientation", "bands") if key in self.options}
        try:
            return msgspec.convert({"path": self.path, "about": self.about} | shown, SourceSpec)
        except msgspec.ValidationError as error:
            raise Mismatch(SPECIFICATION, f"a source's options are not valid ({error})") from error


class SubsetRecord(msgspec.Struct):
    filter: str
    cases: int
    corpus_cases: int


class Contents(msgspec.Struct):
    masks: bool
    visuals: Visuals
    public: bool
    photos: bool = False
    """True in a pack, which also holds the review journal."""


class Specification(msgspec.Struct):
    kind: str
    format_version: int
    name: str
    task: str
    cases: int
    stages: list[str]
    comparisons: list[Pair]
    metrics: list[MetricDefinition]
    class_metrics: list[MetricDefinition]
    protocol: dict[str, Any]
    protocol_digest: str
    bootstrap: dict[str, Any]
    sources: dict[str, SourceRecord]
    classes: dict[str, ClassSpec]
    tags: list[str]
    slice_tags: list[str]
    gates: list[Gate]
    registered: Registered | None
    registration: RegistrationStatus
    scope: str
    limitations: list[str]
    missing_metadata: list[str]
    detected: list[str]
    subset: SubsetRecord | None
    contents: Contents
    versions: dict[str, str]
    figures: dict[str, str] = {}
    """The definitions of the aggregate's columns that have no value for a single case."""
    group: str | None = None
    """The tag whose equal values the intervals resample together."""
    attributes: list[str] = []
    """Those of `tags` that were computed from the pixels."""
    lead: str | None = None
    conclusion: str = ""

    @property
    def classes_by_id(self) -> dict[int, ClassSpec]:
        return {int(label): spec for label, spec in self.classes.items()}

    @property
    def traits(self) -> Traits:
        return Traits.recorded(self.figures, self.group)

    @property
    def scoring_protocol(self) -> ScoringProtocol:
        return msgspec.convert(self.protocol, ScoringProtocol)


class ReviewEntry(msgspec.Struct):
    case_id: str
    from_stage: str
    to_stage: str
    verdict: ReviewVerdict | None
    stale: bool
    blind: bool
    tags: tuple[str, ...]
    note: str
    pinned: bool
    reviewer: str
    reviewer_kind: Literal["human", "model"]
    raw_sha256: str | None
    test_sha256: str | None
    reference_sha256: str | None
    sampled: bool = False


class SelectionRecord(msgspec.Struct, forbid_unknown_fields=True):
    """All that is needed to choose the same cases again."""

    stages: Pair
    metric: str
    edits: ExampleEdits


class Manifest(msgspec.Struct, forbid_unknown_fields=True):
    scope: str
    selection_method: str
    selection: SelectionRecord
    empty_roles: dict[str, str]
    left_out: dict[str, str]
    overlay_colors: dict[str, str]
    runtime: dict[str, str]
    cases: list[dict[str, Any]]
