"""Tells whether a replayed stage and its parent still hold the pixels on record."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from segviewer.cache.keys import cache_key
from segviewer.cache.location import cache_directory
from segviewer.cache.revisions import reading_versions
from segviewer.engine.reading import LayerReader
from segviewer.engine.stamps import stamp_of
from segviewer.model.case import Locator
from segviewer.model.files import fetch
from segviewer.pixels.hashes import sha256
from segviewer.replay.record import RECORD_NAME, CaseRecord, Record, fingerprint
from segviewer.sources.base import Corpus, Source
from segviewer.support.errors import InputError


class Drift(msgspec.Struct, frozen=True):
    """How many cases differ from the record."""

    parent: int
    stage: int


def measure_drift(corpus: Corpus, stage: str, folder: Path, record: Record) -> Drift:
    """Every opening asks, so the answer is kept for as long as no file's stamp changes."""
    own, parent = corpus.sources[stage], corpus.sources.get(record.arguments.parent)
    key = _stamps(corpus, [own, parent] if parent else [own], folder)
    memo = cache_directory(corpus.root) / f"replay-{cache_key(stage).hex()}.json"
    with suppress(OSError, ValueError):
        known, drift = msgspec.json.decode(memo.read_bytes(), type=tuple[str, Drift])
        if known == key:
            return drift
    drift = Drift(
        sum(_parent_changes(corpus, parent, record)) if parent else 0,
        sum(_stage_changes(corpus, own, record)),
    )
    with suppress(OSError):
        memo.parent.mkdir(parents=True, exist_ok=True)
        memo.write_bytes(msgspec.json.encode((key, drift)))
    return drift


def _stamps(corpus: Corpus, sources: list[Source], folder: Path) -> str:
    digest = hashlib.sha256((folder / RECORD_NAME).read_bytes())
    digest.update(cache_key(reading_versions()))
    for source in sources:
        digest.update(cache_key(source.spec.reading_options(), corpus.task.kind.reading_key))
        for case_id in corpus.case_ids:
            if locator := source.locate(case_id):
                with suppress(InputError):
                    digest.update(cache_key(case_id, locator.detail, stamp_of(locator)))
    return digest.hexdigest()


def _pixels_now(reader: LayerReader, locator: Locator | None, case: CaseRecord) -> str:
    size = case.size if all(case.size) else None
    return reader.read(locator, size).record.pixels_sha256.hex() if locator else ""


def _parent_changes(corpus: Corpus, parent: Source, record: Record) -> Iterator[bool]:
    reader = LayerReader(parent.name, parent.spec, corpus.task.kind)
    for case_id in corpus.case_ids:
        case, locator = record.cases.get(case_id, CaseRecord()), parent.locate(case_id)
        # A file that was saved again may hold the same pixels.
        if fingerprint(locator, parent.spec) != case.parent_fingerprint:
            yield _pixels_now(reader, locator, case) != case.parent_sha256


def _stage_changes(corpus: Corpus, stage: Source, record: Record) -> Iterator[bool]:
    reader = LayerReader(stage.name, stage.spec, corpus.task.kind)
    is_read_as_written = not stage.spec.reading_options()
    for case_id in corpus.case_ids:
        case, locator = record.cases.get(case_id, CaseRecord()), stage.locate(case_id)
        with suppress(InputError):
            if is_read_as_written and locator and sha256(fetch(locator)) == case.output_file_sha256:
                continue
        yield _pixels_now(reader, locator, case) != case.output_sha256
