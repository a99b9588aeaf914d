"""Writes a scoreboard's files, or says which of them are stale."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from segviewer.scoreboard.contents import Scoreboard
from segviewer.scoreboard.document import SCOREBOARD_KIND, Header, scoreboard_json
from segviewer.scoreboard.markdown import (
    FIGURE_TITLES,
    JSON_NAME,
    SUBSET_MARK,
    figure_names,
    scoreboard_block,
)
from segviewer.scoreboard.page import Page, parse_page
from segviewer.support.atomic import write_atomic
from segviewer.support.errors import InputError, os_reason

_MARKDOWN = (".md", ".markdown")


@dataclass(frozen=True)
class Destination:
    """The page to update. Its JSON file and figures go into a folder beside it."""

    page: Path
    with_figures: bool = True

    def __post_init__(self) -> None:
        if self.page.suffix.lower() not in _MARKDOWN:
            raise InputError(f"{self.page} is not a Markdown page.", "Give a file ending in .md.")

    @property
    def folder(self) -> Path:
        return self.page.with_name(f"{self.page.stem}-scoreboard")

    @property
    def json(self) -> Path:
        return self.folder / JSON_NAME

    def read_page(self) -> Page:
        return parse_page(_read(self.page) or b"", self.page)

    def figures(self, scoreboard: Scoreboard) -> list[str]:
        return figure_names(scoreboard) if self.with_figures else []

    def texts(self, scoreboard: Scoreboard) -> dict[Path, bytes]:
        block = scoreboard_block(scoreboard, self.folder.name, self.figures(scoreboard))
        return {
            self.json: scoreboard_json(scoreboard),
            self.page: self.read_page().with_block(block),
        }


def require_outside(page: Path, bundles: Sequence[Path]) -> None:
    for bundle in bundles:
        if Path(os.path.realpath(page)).is_relative_to(os.path.realpath(bundle)):
            raise InputError(
                f"{page} lies in the bundle {bundle}, which would then no longer verify.",
                "Put the page elsewhere.",
            )


def stale_files(scoreboard: Scoreboard, destination: Destination) -> list[Path]:
    """Figures need only exist: their bytes depend on matplotlib's release."""
    stale = [path for path, data in destination.texts(scoreboard).items() if _read(path) != data]
    figures = [destination.folder / name for name in destination.figures(scoreboard)]
    return stale + [path for path in figures if not path.is_file()]


def publish(scoreboard: Scoreboard, destination: Destination) -> list[Path]:
    """Writes the files that changed, and returns them. All are made before any is written."""
    _require_replaceable(scoreboard, destination)
    texts, figures = destination.texts(scoreboard), {}
    if names := destination.figures(scoreboard):
        from segviewer.scoreboard.figures import draw_figure

        figures = {destination.folder / name: draw_figure(scoreboard, name) for name in names}
    # The JSON marks the folder as ours, so it goes first; the page links to the rest, and is last.
    files = {
        destination.json: texts[destination.json],
        **figures,
        destination.page: texts[destination.page],
    }
    changed = [path for path, data in files.items() if _read(path) != data]
    destination.folder.mkdir(parents=True, exist_ok=True)
    for path in changed:
        write_atomic(Path(os.path.realpath(path)), files[path])
    for name in FIGURE_TITLES.keys() - names:
        (destination.folder / name).unlink(missing_ok=True)
    return changed


def _require_replaceable(scoreboard: Scoreboard, destination: Destination) -> None:
    block, header = destination.read_page().block, _header(destination.json)
    if header is None and not block.strip():
        for path in (destination.folder / name for name in (JSON_NAME, *FIGURE_TITLES)):
            if os.path.lexists(path):
                raise InputError(f"{path} is not a scoreboard's file.", "Move it away.")
    page_is_full = bool(block.strip()) and SUBSET_MARK not in block
    if scoreboard.is_subset and (page_is_full or (header and header.subset is None)):
        full = destination.page if page_is_full else destination.json
        raise InputError(
            f"{full} holds a full scoreboard, which a subset never replaces.",
            "Give the subset a page of its own with --doc.",
        )


def _header(path: Path) -> Header | None:
    try:
        header = msgspec.json.decode(_read(path) or b"", type=Header)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
    return header if header.kind == SCOREBOARD_KIND else None


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        cause = f"{path} cannot be read: {os_reason(error)}."
        raise InputError(cause, "Check its path and permissions.") from error
