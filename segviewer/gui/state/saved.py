"""Holds what the window keeps between runs, and writes it in the background."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Unpack

from msgspec.structs import replace

from segviewer.analysis.query import Query
from segviewer.gui.state import persistence
from segviewer.gui.state.background import Background, BackgroundJob
from segviewer.gui.state.persistence import PreferenceChanges, Preferences, SavedFilters, ViewState

_MOST_RECENT = 8


class SavedSettings:
    """The user's preferences, and the open corpus's named filters."""

    def __init__(self, background: Background, preferences: Preferences) -> None:
        self.preferences = preferences
        self.filters = SavedFilters()
        self.writes: list[BackgroundJob] = []
        """These must finish before the program ends."""
        self._background = background

    def set_preferences(self, **changes: Unpack[PreferenceChanges]) -> None:
        self.preferences = replace(self.preferences, **changes)
        self._write_quietly(persistence.preferences_path(), self.preferences)

    def add_recent(self, corpus: Path) -> None:
        recent = dict.fromkeys((str(corpus), *self.preferences.recent))
        self.set_preferences(recent=tuple(recent)[:_MOST_RECENT])

    def save_view_state(self, path: Path, state: ViewState) -> None:
        self._write_quietly(path, state)

    def save_filter(self, corpus: Path, name: str, query: Query) -> None:
        self._write_filters(corpus, self.filters.filters | {name: query})

    def forget_filter(self, corpus: Path, name: str) -> None:
        others = {key: query for key, query in self.filters.filters.items() if key != name}
        self._write_filters(corpus, others)

    def _write_filters(self, corpus: Path, queries: dict[str, Query]) -> None:
        filters = self.filters = SavedFilters(filters=queries)
        self._start(lambda: persistence.save_json(persistence.filters_path(corpus), filters))

    def _write_quietly(self, path: Path, value: ViewState | Preferences) -> None:
        def write() -> None:
            # Losing the view or a preference is no reason to interrupt the work.
            with suppress(OSError):
                persistence.save_json(path, value)

        self._start(write)

    def _start(self, write: Callable[[], None]) -> None:
        self.writes = [job for job in self.writes if job.running]
        self.writes.append(self._background.run("settings", lambda _: write()))
