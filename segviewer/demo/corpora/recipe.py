"""What the writer needs to know about one kind of demo."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from segviewer.demo.plan import CasePlan, cases_csv, plan_cases


class Piece(NamedTuple):
    """The files that come from one picture, and what makes their bytes, in the same order."""

    paths: Sequence[str]
    make: Callable[[], list[bytes]]


class Blueprint(NamedTuple):
    """A whole demo, before anything is drawn."""

    configuration: str
    table_name: str
    table: bytes
    """The file that lists the cases."""
    pieces: Sequence[Piece]


@dataclass(frozen=True)
class Recipe:
    """A demo with one picture for each case."""

    targets: tuple[str, ...]
    folders: tuple[str, ...]
    make_files: Callable[[CasePlan], dict[str, bytes]]
    """One case's encoded files, by folder."""
    configuration: str
    """The text of `segviewer.toml`."""

    def blueprint(self, cases: int, seed: int) -> Blueprint:
        plans = plan_cases(self.targets, cases, seed)
        pieces = [Piece(self._paths(plan), partial(self._contents, plan)) for plan in plans]
        return Blueprint(self.configuration, "cases.csv", cases_csv(plans), pieces)

    def _paths(self, plan: CasePlan) -> list[str]:
        return [
            f"{folder}/{plan.case_id}.{'jpg' if folder == 'images' else 'png'}"
            for folder in self.folders
        ]

    def _contents(self, plan: CasePlan) -> list[bytes]:
        files = self.make_files(plan)
        return [files[folder] for folder in self.folders]
