"""What the window remembers between runs: the user's preferences, and their place in a corpus."""

from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from segviewer.analysis.query import Query, SortKey
from segviewer.model.review import Pair
from segviewer.render.look import Look
from segviewer.support.atomic import write_atomic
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


class Place(msgspec.Struct, frozen=True):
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


def recall(path: Path, schema: type[Stored]) -> Stored:
    """Defaults if there is nothing usable; a file that cannot be read is set aside, not lost."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=schema)
    except (msgspec.DecodeError, ValueError):
        with suppress(OSError):
            path.replace(path.with_suffix(".unreadable.json"))
    except OSError:
        pass
    return schema()


def remember(path: Path, value: msgspec.Struct) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(path, msgspec.json.encode(value))
