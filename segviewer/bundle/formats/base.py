"""What one version of the bundle format consists of."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from segviewer.bundle.csv_files import CsvFile
from segviewer.bundle.documents import Documents, Json
from segviewer.bundle.recount.rules import Rules
from segviewer.bundle.schema import MetricDefinition
from segviewer.model.results import Results

VerdictCheck = Callable[[str, str, Json], Iterator[str]]
"""Given a summary's name, its text and the aggregate, it says which stated verdicts are wrong."""


@dataclass(frozen=True)
class Definitions:
    """The keys of `specification.json` that follow from the task and the protocol."""

    metrics: list[MetricDefinition]
    class_metrics: list[MetricDefinition]
    figures: dict[str, str]


@dataclass(frozen=True)
class BundleFormat:
    """How bundles of one version are written and checked. It never changes once released."""

    version: int
    rules: Rules
    """How the verifier works out `aggregate.json` from the counts."""
    definitions: Callable[[Results], Definitions]
    bootstrap: Json
    csv_files: Mapping[str, CsvFile]
    csv_escape: Callable[[str], str]
    fixed_files: Mapping[str, bytes]
    """The files that are the same in every bundle."""
    keys: Mapping[str, frozenset[str]]
    """By path, the keys of the objects that have since gained others; see `restricted`."""
    convert: Callable[[Documents], Documents]
    """Turns the documents that the engine's results give into those of this version."""
    layout: str
    """The layout version that its writer records."""
    older_layouts: Mapping[str, VerdictCheck]
    """The layouts that earlier releases wrote with this format, which cannot be written again."""
    explains: bool = False
    """Whether it holds attributes, kinds of error, and a close-up of each illustrated change."""

    def restatements(self, documents: Documents) -> Iterator[tuple[str, Iterable[bytes]]]:
        """The name and content of each file that follows from the documents alone."""
        for name, file in self.csv_files.items():
            if (lines := file.lines(documents, self.csv_escape)) is not None:
                yield name, lines
        for name, content in self.fixed_files.items():
            yield name, [content]


def restricted(value: Any, keys: Mapping[str, frozenset[str]], path: str) -> Any:
    """A JSON value with only the keys that `keys` lists.

    A path is made of keys joined by dots, and passes through lists. `*` stands for the keys of an
    object that has no list of its own. Objects at other paths are kept whole.
    """
    if isinstance(value, list):
        return [restricted(item, keys, path) for item in value]
    if not isinstance(value, dict):
        return value
    if path in keys:
        kept = [key for key in value if key in keys[path]]
        return {key: restricted(value[key], keys, f"{path}.{key}") for key in kept}
    if f"{path}.*" in keys:
        return {key: restricted(item, keys, f"{path}.*") for key, item in value.items()}
    return value
