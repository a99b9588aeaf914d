"""Verifies a bundle, and says how far it got."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from segviewer.bundle.checks.arithmetic import ArithmeticCheck
from segviewer.bundle.checks.files import check_files, litter_notes
from segviewer.bundle.checks.original import Original
from segviewer.bundle.checks.pixels import PixelCheck
from segviewer.bundle.container import Reader, open_reader
from segviewer.bundle.outcome import Level
from segviewer.bundle.outcome import Verification as Verification
from segviewer.bundle.recorded_only import recorded_only
from segviewer.bundle.schema import CHECKSUMS, Mismatch
from segviewer.bundle.stored import StoredBundle
from segviewer.engine.runner import Runner
from segviewer.support.progress import Progress

_MOST_FINDINGS = 100


def verify_bundle(
    path: Path, runner: Runner | None, progress: Progress, original: Original | None = None
) -> tuple[Verification, StoredBundle | None]:
    """With no `runner`, no masks are scored again. The bundle is None if it cannot be read."""
    with open_reader(path) as reader:
        return _verify(reader, runner, progress, original)


def _verify(
    reader: Reader, runner: Runner | None, progress: Progress, original: Original | None
) -> tuple[Verification, StoredBundle | None]:
    arithmetic = ArithmeticCheck(reader, runner or Runner(jobs=1), progress)
    failures = {
        "files": _collected(check_files(reader, progress)),
        "arithmetic": _collected(arithmetic.findings()),
    }
    levels = {
        "files": Level("passed", f"{len(reader.names) - 1} checksums; nothing missing or added"),
        "arithmetic": Level("passed", "scores from counts; means, changes and gates from scores"),
        "pixels": Level("not reached", "the bundle's records cannot be read"),
    }
    bundle, unchecked, notes = arithmetic.bundle, arithmetic.unchecked_files, litter_notes(reader)
    differing: tuple[str, ...] = ()
    recorded: tuple[str, ...] = ()
    if bundle:
        pixels = PixelCheck(bundle, reader, progress, runner=runner, original=original)
        failures["pixels"] = [each for check in pixels.findings() for each in _collected(check)]
        levels["pixels"] = pixels.level()
        unchecked += pixels.unchecked_files
        notes = [*_limit_notes(bundle, unchecked), *notes, *pixels.notes]
        differing = tuple(pixels.corpus_differences)
        recorded = recorded_only(
            bundle, pixels=levels["pixels"].status, has_corpus=original is not None
        )
    for name, found in failures.items():
        if found:
            more = " or more" if len(found) >= _MOST_FINDINGS else ""
            levels[name] = Level("failed", f"{len(found)}{more} found")
    listed = _printable(each for found in failures.values() for each in found)
    verification = Verification(
        ok=not listed,
        digest=_digest(reader),
        levels=levels,
        failures=listed,
        notes=_printable(notes),
        unchecked_files=tuple(unchecked),
        corpus_differences=differing,
        recorded_only=recorded,
    )
    return verification, bundle


def _collected(findings: Iterator[Mismatch]) -> list[str]:
    found: list[str] = []
    try:
        for mismatch in islice(findings, _MOST_FINDINGS):
            found.append(str(mismatch))  # One by one, to keep those before a fatal one.
    except Mismatch as fatal:
        found.append(str(fatal))
    return found


def _printable(lines: Iterable[str]) -> tuple[str, ...]:
    """Each line once. The name of an added file need not be valid text."""
    return tuple(line.encode(errors="backslashreplace").decode() for line in dict.fromkeys(lines))


def _digest(reader: Reader) -> str | None:
    try:
        return reader.sha256(CHECKSUMS)
    except Mismatch:
        return None


def _limit_notes(bundle: StoredBundle, unchecked: list[str]) -> Iterator[str]:
    if unchecked:
        yield (
            f"An earlier release worded {', '.join(unchecked)} otherwise than this one would. "
            "Only the gate verdicts in such text are checked, so rely on the CSV and JSON figures."
        )
    if subset := bundle.spec.subset:
        yield f"It is a subset: {subset.cases} of {subset.corpus_cases} cases ({subset.filter})."
