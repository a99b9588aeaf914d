"""The first level: every checksum, and no file missing or added."""

from collections.abc import Iterator

from segviewer.bundle.container import Reader, is_safe_name
from segviewer.bundle.schema import CHECKSUMS, Checksums, Mismatch
from segviewer.support.progress import Progress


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
            if (found := reader.sha256(name)) != expected:
                yield Mismatch(
                    name, f"its SHA-256 is {found[:16]}…, not {expected[:16]}… as listed"
                )
        except Mismatch as mismatch:
            yield mismatch
    for name in sorted(reader.names - listed.keys() - {CHECKSUMS}):
        yield Mismatch(name, f"it was added: {CHECKSUMS} does not list it")
