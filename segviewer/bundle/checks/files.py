"""The first level: every checksum, and no file missing or added."""

import hashlib
from collections.abc import Iterator

from segviewer.bundle.container import Reader, is_safe_name
from segviewer.bundle.schema import CHECKSUMS, Checksums, Mismatch
from segviewer.support.progress import Progress

_MOST_LITTER_NAMED = 3
_TEXT_SUFFIXES = (".csv", ".json", ".jsonl", ".md", ".html", ".svg", ".gitattributes")


def check_files(reader: Reader, progress: Progress) -> Iterator[Mismatch]:
    for name in reader.unsafe:
        yield Mismatch(name, "it is a link, a duplicate, too large, or leads outside the bundle")
    listed = reader.document(CHECKSUMS, Checksums).files
    for done, (name, expected) in enumerate(listed.items()):
        progress("Checking files", done, len(listed))
        if not is_safe_name(name):
            yield Mismatch(CHECKSUMS, f"the path {name!r} leads outside the bundle")
            continue
        try:
            _check_file(reader, name, expected)
        except Mismatch as mismatch:
            yield mismatch
    for name in sorted(reader.names - listed.keys() - {CHECKSUMS}):
        yield Mismatch(name, f"it was added: {CHECKSUMS} does not list it")


def _check_file(reader: Reader, name: str, expected: str) -> None:
    found = reader.sha256(name)
    if found == expected:
        return
    if name.endswith(_TEXT_SUFFIXES) and _sha256_with_lf(reader, name) == expected:
        raise Mismatch(
            name,
            "its line ends were changed from LF to CRLF, as Git does on Windows; get the bundle "
            "as a zip, or clone it with `git -c core.autocrlf=false clone`",
        )
    raise Mismatch(name, f"its SHA-256 is {found[:16]}…, not {expected[:16]}… as listed")


def _sha256_with_lf(reader: Reader, name: str) -> str:
    digest = hashlib.sha256()
    with reader.open(name) as file:
        for line in file:
            digest.update(line.replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def litter_notes(reader: Reader) -> list[str]:
    names = sorted([*reader.litter, *reader.repository_files])
    if not names:
        return []
    listed = ", ".join(names[:_MOST_LITTER_NAMED])
    if len(names) > _MOST_LITTER_NAMED:
        listed += f" and {len(names) - _MOST_LITTER_NAMED} more"
    return [f"Passed over what other programs added, which is no part of the bundle: {listed}."]
