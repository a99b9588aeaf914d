"""Verifies a bundle, and says how far it got."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

import msgspec

from segviewer.bundle.checks import pixels
from segviewer.bundle.checks.arithmetic import ArithmeticCheck
from segviewer.bundle.checks.files import check_files
from segviewer.bundle.checks.malformed import as_mismatch
from segviewer.bundle.container import Reader, open_reader
from segviewer.bundle.schema import CHECKSUMS, PER_CASE, Mismatch
from segviewer.bundle.stored import StoredBundle
from segviewer.model.config import VERBATIM
from segviewer.model.results import Results
from segviewer.sources.base import Corpus
from segviewer.support.progress import Progress

Status = Literal["passed", "partial", "failed", "not reached"]
_MOST_FINDINGS = 100


class Level(msgspec.Struct, frozen=True):
    status: Status
    detail: str


class Verification(msgspec.Struct, frozen=True):
    """`ok` means that nothing checked was wrong; `levels` says how much that was."""

    ok: bool
    digest: str | None
    """The SHA-256 of `checksums.json`, to be passed on apart from the bundle."""
    levels: dict[str, Level]
    failures: tuple[str, ...]
    notes: tuple[str, ...]
    unchecked_files: tuple[str, ...] = ()
    """The summaries of an earlier release whose text could not be written again."""

    def describe(self) -> str:
        if not self.ok:
            return "NOT VERIFIED"
        passed = [name for name, level in self.levels.items() if level.status == "passed"]
        rest = [f"{name} {lv.status}" for name, lv in self.levels.items() if name not in passed]
        if self.unchecked_files:
            rest.append(f"not rechecked: {', '.join(self.unchecked_files)}")
        return "; ".join([f"Verified: {', '.join(passed)}", *rest])


@dataclass(frozen=True)
class Rescorer:
    """How to score without the cache. It is handed in because the engine is this row's peer."""

    score: Callable[[Corpus], Results]
    open_corpus: Callable[[StoredBundle], Corpus] | None = None
    """The original corpus under the bundle's protocol, if the user gave it."""


def _collected(findings: Iterator[Mismatch]) -> list[str]:
    found: list[str] = []
    try:
        for mismatch in islice(findings, _MOST_FINDINGS):
            found.append(str(mismatch))  # One by one, to keep those before a fatal one.
    except Mismatch as fatal:
        found.append(str(fatal))
    # An added file's name need not be text.
    return [each.encode(errors="backslashreplace").decode() for each in found]


def verify_bundle(
    path: Path, rescorer: Rescorer | None, progress: Progress
) -> tuple[Verification, StoredBundle | None]:
    """With no `rescorer`, stored masks are not re-scored. The bundle is None if unreadable."""
    with open_reader(path) as reader:
        return _verify(reader, rescorer, progress)


def _verify(
    reader: Reader, rescorer: Rescorer | None, progress: Progress
) -> tuple[Verification, StoredBundle | None]:
    arithmetic = ArithmeticCheck(reader, progress)
    failures = {
        "files": _collected(check_files(reader, progress)),
        "arithmetic": _collected(arithmetic.findings()),
    }
    bundle = arithmetic.bundle
    levels = {
        "files": Level("passed", f"{len(reader.names) - 1} checksums; nothing missing or added"),
        "arithmetic": Level("passed", "scores from counts; means, changes and gates from scores"),
        "pixels": Level("not reached", "the bundle's records cannot be read"),
    }
    if bundle:
        levels["pixels"], findings = _pixel_level(bundle, reader, rescorer, progress)
        failures["pixels"] = [each for check in findings for each in _collected(check)]
    for name, found in failures.items():
        if found:
            more = " or more" if len(found) >= _MOST_FINDINGS else ""
            levels[name] = Level("failed", f"{len(found)}{more} found")
    try:
        digest = reader.sha256(CHECKSUMS)
    except Mismatch:
        digest = None
    listed = tuple(dict.fromkeys(each for found in failures.values() for each in found))
    notes, unchecked = [], tuple(arithmetic.unchecked_files)
    if unchecked:
        notes.append(
            f"Another release worded {' and '.join(unchecked)}, so only the checksums and the "
            "gate verdicts were checked there. Rely on the CSV and JSON files."
        )
    if bundle and (subset := bundle.spec.subset):
        notes.append(
            f"It is a subset: {subset.cases} of {subset.corpus_cases} cases ({subset.filter})."
        )
    return Verification(not listed, digest, levels, listed, tuple(notes), unchecked), bundle


def _rescored_from_masks(bundle: StoredBundle, rescorer: Rescorer) -> Iterator[Mismatch]:
    with as_mismatch(PER_CASE, input_errors=False):
        rescored = rescorer.score(bundle.corpus(from_visuals=False))
        yield from pixels.check_stored_masks(bundle, rescored)


def _pixel_level(
    bundle: StoredBundle, reader: Reader, rescorer: Rescorer | None, progress: Progress
) -> tuple[Level, list[Iterator[Mismatch]]]:
    origins, checks, cases = [], [], len(bundle.results)
    if rescorer and bundle.spec.contents.masks:
        checks.append(_rescored_from_masks(bundle, rescorer))
        origins.append("masks/")
    if rescorer and rescorer.open_corpus:
        corpus = rescorer.open_corpus(bundle)
        from_files = all(source.format != VERBATIM for source in corpus.sources.values())
        checks.append(pixels.check_against_corpus(bundle, rescorer.score(corpus), from_files))
        origins.append("the corpus")
    if bundle.manifest:
        checks.append(pixels.check_visuals(bundle, reader, progress))
    if origins:
        return Level("passed", f"all {cases} cases re-scored from {' and '.join(origins)}"), checks
    if bundle.manifest and (shown := len(bundle.manifest.cases)):
        whole = shown == cases and set(bundle.manifest.selection.stages) == set(bundle.spec.stages)
        stages = " and ".join(dict.fromkeys(bundle.manifest.selection.stages))
        detail = f"{stages} of {shown} of {cases} cases re-scored from visuals/"
        return Level("passed" if whole else "partial", detail), checks
    if bundle.spec.contents.masks:
        return Level("not reached", "run `segviewer verify` to re-score its masks"), checks
    return Level("not reached", "it holds no masks; give --corpus, or export with --masks"), checks
