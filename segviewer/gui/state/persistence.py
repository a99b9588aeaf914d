"""What the window remembers between runs: the user's preferences, and their place in a corpus."""

from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from msgspec.structs import replace

from segviewer.analysis.query import Query, SortKey
from segviewer.model.review import Pair
from segviewer.render.look import Look, first_look, views_of
from segviewer.sources.base import Corpus
from segviewer.support.atomic import write_atomic
from segviewer.workspace.evaluation import Evaluation
from segviewer.workspace.places import corpus_home, user_home

Stored = TypeVar("Stored", bound=msgspec.Struct)
Page = Literal["case", "gallery", "summary"]


class Preferences(msgspec.Struct, frozen=True):
    format: int = 1
    theme: str = "system"
    reviewer: str = ""
    recent: tuple[str, ...] = ()
    size: tuple[int, int] = (1440, 900)


class Audit(msgspec.Struct, frozen=True):
    """A seeded sample under review."""

    case_ids: tuple[str, ...]
    seed: int
    blind: bool
    settled: tuple[str, ...] = ()
    """Judged blind in an earlier audit, since when their sides may have been seen."""


class ViewState(msgspec.Struct, frozen=True):
    format: int = 1
    case_id: str | None = None
    page: Page = "case"
    pair: Pair | None = None
    metric: str | None = None
    sort: SortKey = "change"
    reverse: bool = False
    query: Query = Query()
    look: Look | None = None
    zoom_locked: bool = False
    crop_thumbnails: bool = False
    audit: Audit | None = None


class SavedFilters(msgspec.Struct, frozen=True):
    format: int = 1
    filters: dict[str, Query] = {}


def preferences_path() -> Path:
    return user_home() / "preferences.json"


def place_path(corpus: Path) -> Path:
    return corpus_home(corpus) / "place.json"


def filters_path(corpus: Path) -> Path:
    return corpus_home(corpus) / "filters.json"


def load_json(path: Path, schema: type[Stored]) -> Stored:
    """Defaults if there is nothing usable; a file that cannot be read is set aside, not lost."""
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


def fitted(place: ViewState, evaluation: Evaluation) -> ViewState:
    """Without whatever a remembered place names that the corpus no longer has."""
    corpus, task, look = evaluation.corpus, evaluation.corpus.task, place.look
    has_pair = place.pair and set(place.pair) <= set(corpus.stages)
    if look is None or look.view not in views_of(task):
        look = first_look(task, bool(corpus.stages))
    return replace(
        place,
        pair=place.pair if has_pair else evaluation.first_pair,
        metric=place.metric if place.metric in [m.id for m in task.metrics] else task.lead_metric,
        look=look if task.class_metrics else replace(look, class_id=None),
        query=fitted_query(place.query, corpus),
        audit=place.audit if has_pair else None,
    )


def fitted_query(query: Query, corpus: Corpus) -> Query:
    """A condition that cannot be applied must not be shown as if it were."""
    known = ["", *(metric.id for metric in corpus.task.metrics)]
    return replace(
        query,
        tags={tag: values for tag, values in query.tags.items() if tag in corpus.tags},
        ranges=tuple(each for each in query.ranges if each.metric in known),
        outcome=query.outcome if query.outcome and query.outcome[0] in known else None,
    )
