"""The files in which the window keeps preferences, view states and named filters."""

from contextlib import suppress
from pathlib import Path
from typing import Literal, TypedDict, TypeVar

import msgspec
from msgspec.structs import replace

from segviewer.analysis.lead import lead_metric_id
from segviewer.analysis.query import Outcome, Query, Range, SortKey
from segviewer.model.review import Pair
from segviewer.render.kinds import first_look, style_of
from segviewer.render.look import Look
from segviewer.sources.base import Corpus
from segviewer.support.atomic import write_atomic
from segviewer.workspace.evaluation import Evaluation
from segviewer.workspace.places import corpus_home, user_home
from segviewer.workspace.settings import tag_names

_Struct = TypeVar("_Struct", bound=msgspec.Struct)
PageId = Literal["case", "grid", "gallery", "summary"]
"""The Overview is stored as `summary`."""
STATE_FORMAT = 2
"""Of view states and named filters. Format 2 only adds fields and values to format 1."""


class Preferences(msgspec.Struct, frozen=True):
    """The user's choices for every corpus."""

    format: int = 1
    theme: str = "system"
    reviewer: str = ""
    recent: tuple[str, ...] = ()
    size: tuple[int, int] = (1440, 900)


class ReplayForm(msgspec.Struct, frozen=True):
    """What the Replay dialog held when it was last used."""

    parent: str
    refiner: str
    parameters: str
    sweep: str


class Audit(msgspec.Struct, frozen=True):
    """A seeded sample under review."""

    case_ids: tuple[str, ...]
    seed: int
    blind: bool
    settled: tuple[str, ...] = ()
    """Cases judged in an earlier blind audit, whose sides may have been seen since."""
    is_random: bool = False
    """Whether every case had the same chance, so that its verdicts estimate the corpus."""

    @property
    def title(self) -> str:
        return "Blind audit" if self.blind else "Audit"


class ViewState(msgspec.Struct, frozen=True):
    """Where the user is in a corpus. The field names are stored and must not change."""

    format: int = STATE_FORMAT
    case_id: str | None = None
    page: PageId = "case"
    pair: Pair | None = None
    metric: str | None = None
    sort: SortKey = "change"
    reverse: bool = False
    query: Query = Query()
    look: Look | None = None
    zoom_locked: bool = False
    crop_thumbnails: bool = False
    audit: Audit | None = None
    sort_attribute: str = ""
    """The numeric tag or attribute to sort by, while `sort` is `attribute`."""
    is_folded: bool = False
    open_groups: frozenset[str] = frozenset()
    thumbnail_width: int = 232
    last_replay: ReplayForm | None = None
    layer_kind: str = ""
    """The kind of layer for which `look` was chosen; empty in format 1."""

    @property
    def stages(self) -> Pair:
        """The stages that play raw and test. Their names are empty if the corpus has none."""
        return self.pair or ("", "")

    @property
    def is_paired(self) -> bool:
        return self.stages[0] != self.stages[1]

    @property
    def class_id(self) -> int | None:
        return self.look.class_id if self.look else None

    @property
    def is_blind(self) -> bool:
        return self.audit is not None and self.audit.blind


class StateChanges(TypedDict, total=False):
    """The fields that `Session.update` sets. The case is set by `Session.go_to`."""

    page: PageId
    pair: Pair | None
    metric: str | None
    sort: SortKey
    reverse: bool
    query: Query
    look: Look
    zoom_locked: bool
    crop_thumbnails: bool
    audit: Audit | None
    sort_attribute: str
    is_folded: bool
    open_groups: frozenset[str]
    thumbnail_width: int
    last_replay: ReplayForm


class QueryChanges(TypedDict, total=False):
    """The fields of `Query` that the window's controls set."""

    search: str
    tags: dict[str, tuple[str, ...]]
    outcome: tuple[str, Outcome] | None
    ranges: tuple[Range, ...]
    review: str | tuple[str, ...] | None
    reasons: tuple[str, ...]
    problems: bool


class PreferenceChanges(TypedDict, total=False):
    """The fields that `SavedSettings.set_preferences` sets."""

    theme: str
    reviewer: str
    recent: tuple[str, ...]
    size: tuple[int, int]


class SavedFilters(msgspec.Struct, frozen=True):
    """One corpus's named filters."""

    format: int = STATE_FORMAT
    filters: dict[str, Query] = {}


def preferences_path() -> Path:
    return user_home() / "preferences.json"


def view_state_path(corpus: Path) -> Path:
    return corpus_home(corpus) / "place.json"


def filters_path(corpus: Path) -> Path:
    return corpus_home(corpus) / "filters.json"


def load_json(path: Path, schema: type[_Struct]) -> _Struct:
    """Returns defaults if nothing is usable. A file that cannot be decoded is set aside."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=schema)
    except (msgspec.DecodeError, ValueError):
        with suppress(OSError):
            path.replace(path.with_suffix(".unreadable.json"))
    except OSError:
        pass
    return schema()


def save_json(path: Path, value: msgspec.Struct) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(path, msgspec.json.encode(value))


def fitted_state(state: ViewState, evaluation: Evaluation) -> ViewState:
    """Replaces the stages, metric, view or tags that the corpus no longer has."""
    corpus = evaluation.corpus
    task = corpus.task
    look = state.look
    if look is None or look.view not in task.views or state.layer_kind not in ("", task.kind.name):
        look = first_look(task, bool(corpus.stages))
        if evaluation.parity_of or (not corpus.has_reference and len(corpus.stages) > 1):
            look = replace(look, view="change")
    if not style_of(task).offers_classes:
        look = replace(look, class_id=None)
    if state.pair is None or not set(state.pair) <= set(corpus.stages):
        state = replace(state, pair=evaluation.first_pair, audit=None)
    if state.metric not in [metric.id for metric in task.metrics]:
        state = replace(state, metric=lead_metric_id(task, corpus.aggregates, corpus.config.lead))
    if not corpus.has_reference and state.sort in ("raw", "test", "change"):
        state = replace(state, sort="disagreement")
    return replace(
        state,
        format=STATE_FORMAT,
        layer_kind=task.kind.name,
        look=look,
        query=fitted_query(state.query, corpus),
    )


def fitted_query(query: Query, corpus: Corpus) -> Query:
    """Drops the conditions that cannot be applied, which must not be shown as if they were."""
    known = ["", *(metric.id for metric in corpus.task.metrics)]
    tags = tag_names(corpus)
    negated = (fitted_query(each, corpus) for each in query.unless)
    return replace(
        query,
        unless=tuple(each for each in negated if each != Query()),
        tags={tag: values for tag, values in query.tags.items() if tag in tags},
        ranges=tuple(bounds for bounds in query.ranges if bounds.metric in known),
        outcome=query.outcome if query.outcome and query.outcome[0] in known else None,
    )
