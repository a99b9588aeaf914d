"""The records of one source's layers for all cases, in columns, and their table in the cache."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from enum import IntEnum

import msgspec
import numpy as np

from segviewer.cache.columns import BytesGroup, Rows, bytes_group, digest_column, text_column
from segviewer.cache.index import KeyIndex
from segviewer.cache.keys import KEY_BYTES
from segviewer.cache.table import Table
from segviewer.engine.reading import FILE_KEY, LayerReader, pixels_key
from segviewer.engine.runner import Runner
from segviewer.engine.stamps import (
    NO_STAMP,
    STAMP_FIELDS,
    PendingStamp,
    finished_stamps,
    pending_stamp,
)
from segviewer.model.case import LayerRecord
from segviewer.model.results import LayerColumn
from segviewer.pixels import Array
from segviewer.sources.base import Source

_SHA256_BYTES = 32
_CASES_PER_BATCH = 5000
_decode_record = msgspec.json.Decoder(LayerRecord).decode


class State(IntEnum):
    """What is known about one layer."""

    UNKNOWN = 0
    ABSENT = 1
    PLAIN = 2
    """It was read, and the columns say all that there is to say."""
    REMARKABLE = 3
    """It failed, has warnings, is turned or stands in for a missing file."""


class SourceLayers:
    """What one source holds for each case, as far as it is known.

    `look_up` fills it from the cache, and `put` with what workers read.
    """

    def __init__(self, reader: LayerReader, case_ids: Sequence[str], table: Table | None) -> None:
        cases = len(case_ids)
        self.state = np.full(cases, State.UNKNOWN, np.int8)
        self.sizes = np.zeros((cases, 2), np.int32)
        """Width and height. They are zero where no layer could be read."""
        self.pixels_keys = np.zeros((cases, KEY_BYTES), np.uint8)
        self.column = LayerColumn.empty(cases)
        self.reader = reader
        self._case_ids = case_ids
        self._table = table
        self._remarkable: dict[int, LayerRecord] = {}
        self._unsaved: list[tuple[int, bytes, LayerRecord]] = []
        self._waiting: dict[int, LayerRecord] = {}
        self._has_saved = False

    def look_up(
        self,
        source: Source,
        reference: "SourceLayers | None",
        runner: Runner,
        heartbeat: Callable[[], None],
    ) -> None:
        """Stamps every file, and takes the records of unchanged ones from the cache.

        `reference` is given if this source is resized to it.
        """
        # An empty table has no answers, and asking it would stamp every file a second time.
        if self._table is None or self._table.is_empty:
            return
        wanted = KeyIndex(self._current_keys(source, reference, runner, heartbeat))
        for rows in self._table.scan(without=["case_id"]):
            self._put_rows(*wanted.match(_file_keys(rows)), rows)
            heartbeat()

    def _current_keys(
        self,
        source: Source,
        reference: "SourceLayers | None",
        runner: Runner,
        heartbeat: Callable[[], None],
    ) -> Array:
        """The `FILE_KEY` that reading each case's file would give now, as a row of bytes."""
        keys = np.empty((len(self._case_ids), FILE_KEY.itemsize), np.uint8)
        spans = [slice(at, at + _CASES_PER_BATCH) for at in range(0, len(keys), _CASES_PER_BATCH)]

        def batches() -> Iterator[list[PendingStamp]]:
            for span in spans:
                heartbeat()
                keys[span, :KEY_BYTES], pending = self._located(source, reference, span)
                yield pending

        outcomes = runner.map(
            finished_stamps, batches(), expected=len(spans), heartbeat=heartbeat, may_share=True
        )
        with closing(outcomes):
            for span, stamps in zip(spans, outcomes, strict=True):
                keys[span, KEY_BYTES:] = np.frombuffer(stamps, np.uint8).reshape(-1, len(NO_STAMP))
        return keys

    def _located(
        self, source: Source, reference: "SourceLayers | None", span: slice
    ) -> tuple[Array, list[PendingStamp]]:
        """For each case of the span, the key of its locator and its pending stamp."""
        keys: list[bytes] = []
        pending: list[PendingStamp] = []
        for index, locator in enumerate(map(source.locate, self._case_ids[span]), span.start):
            if locator is None:
                self.state[index] = State.ABSENT
            # A resized layer depends on its reference's size, which may not be known yet.
            if locator is None or (reference and reference.state[index] == State.UNKNOWN):
                keys.append(b"")
                pending.append(NO_STAMP)
            else:
                size = reference.size(index) if reference else None
                keys.append(self.reader.locator_key(locator, size))
                pending.append(pending_stamp(locator))
        return digest_column(keys, KEY_BYTES), pending

    def _put_rows(self, cases: Array, matches: Array, rows: Rows) -> None:
        self._put_plain(cases, matches, rows)
        records = BytesGroup(rows, "record")
        for at in np.flatnonzero(records.lengths[matches]).tolist():
            self.put(int(cases[at]), _decode_record(records[matches[at]]))

    def _put_plain(self, cases: Array, matches: Array, rows: Rows) -> None:
        self.state[cases] = State.PLAIN
        self.sizes[cases, 0] = rows["width"][matches]
        self.sizes[cases, 1] = rows["height"][matches]
        self.pixels_keys[cases] = rows["pixels_key"][matches]
        self.column.pixels_sha256[cases] = rows["pixels_sha256"][matches]
        self.column.source_sha256[cases] = rows["source_sha256"][matches]
        self.column.kind[cases] = self._kind_numbers(rows["dtype"], rows["encoding"])[matches]

    def _kind_numbers(self, dtypes: Array, encodings: Array) -> Array:
        # Neighbouring rows nearly always agree, so only the first of each run is decoded.
        is_first = np.ones(len(dtypes), np.bool_)
        is_first[1:] = (dtypes[1:] != dtypes[:-1]) | (encodings[1:] != encodings[:-1])
        firsts = zip(dtypes[is_first].tolist(), encodings[is_first].tolist(), strict=True)
        numbers = [self._kind_number(dtype.decode(), text.decode()) for dtype, text in firsts]
        return np.array(numbers, np.int32).take(np.cumsum(is_first) - 1)

    def _kind_number(self, dtype: str, encoding: str) -> int:
        kinds = self.column.kinds
        if (dtype, encoding) not in kinds:
            kinds.append((dtype, encoding))
        return kinds.index((dtype, encoding))

    def put(self, index: int, record: LayerRecord | None, *, stands_in: bool = False) -> None:
        """Sets a case's record. None says that the source has nothing for the case."""
        if record is None:
            self.state[index] = State.ABSENT
            self.sizes[index] = 0
            return
        if stands_in or _is_remarkable(record):
            self.state[index] = State.REMARKABLE
            self._remarkable[index] = record
        else:
            self.state[index] = State.PLAIN
        self.sizes[index] = record.size
        self.pixels_keys[index] = np.frombuffer(pixels_key(record), np.uint8)
        self.column.put(index, record)

    def put_later(self, index: int, record: LayerRecord | None, *, stands_in: bool) -> None:
        """`put`, by the next `save` at the latest. Many plain records are quicker together."""
        if record is None or stands_in or _is_remarkable(record):
            self.put(index, record, stands_in=stands_in)
        else:
            self._waiting[index] = record

    def _put_waiting(self) -> None:
        waiting, self._waiting = self._waiting, {}
        if waiting:
            rows = _plain_columns(list(waiting.values()))
            self._put_plain(np.array(list(waiting)), np.arange(len(waiting)), rows)

    def size(self, index: int) -> tuple[int, int] | None:
        width, height = self.sizes[index].tolist()
        return (width, height) if width else None

    def record(self, index: int) -> LayerRecord | None:
        """None if the layer is absent or not known yet."""
        state = self.state.item(index)
        if state == State.REMARKABLE:
            return self._remarkable[index]
        if state != State.PLAIN:
            return None
        width, height = self.sizes[index].tolist()
        dtype, encoding = self.column.kinds[self.column.kind[index]]
        pixels_sha256 = self.column.pixels_sha256[index].tobytes()
        return LayerRecord(
            width=width,
            height=height,
            dtype=dtype,
            pixels_sha256=pixels_sha256 if any(pixels_sha256) else b"",
            source_sha256=self.column.source_sha256[index].tobytes(),
            encoding=encoding,
        )

    def remember(self, index: int, key: bytes, record: LayerRecord) -> None:
        """Queues a record that was just read, for the next `save`."""
        self._unsaved.append((index, key, record))

    def save(self) -> None:
        if self._table and self._unsaved:
            indices, keys, records = zip(*self._unsaved, strict=True)
            rows = _layer_rows([self._case_ids[index] for index in indices], keys, records)
            self._table.append(rows)
            self._has_saved = True
            # Most waiting records are among these rows, and need no columns of their own.
            waiting = np.flatnonzero([index in self._waiting for index in indices])
            self._put_plain(np.take(indices, waiting), waiting, rows)
            for index in indices:
                self._waiting.pop(index, None)
        self._unsaved = []
        self._put_waiting()

    def finish(self, unusable: list[int]) -> LayerColumn:
        """The column for `Results`, with the layers that do not fit their cases left blank."""
        if self._table and self._has_saved:
            self._table.compact()
        column = self.column
        blank = self.state == State.ABSENT
        blank[unusable] = True
        column.pixels_sha256[blank] = 0
        column.source_sha256[blank] = 0
        # The kinds are listed in order of first use, however the records arrived.
        used, first_cases = np.unique(column.kind[~blank], return_index=True)
        used = used[np.argsort(first_cases)]
        new_numbers = np.zeros(len(column.kinds), np.int32)
        new_numbers[used] = np.arange(len(used))
        kind = np.full(len(blank), -1, np.int32)
        kind[~blank] = new_numbers[column.kind[~blank]]
        kinds = [column.kinds[number] for number in used.tolist()]
        return LayerColumn(column.pixels_sha256, column.source_sha256, kind, kinds)


def _is_remarkable(record: LayerRecord) -> bool:
    """Whether a record holds anything that has no column of its own."""
    return record != LayerRecord(
        width=record.width,
        height=record.height,
        dtype=record.dtype,
        pixels_sha256=record.pixels_sha256,
        source_sha256=record.source_sha256,
        encoding=record.encoding,
    )


def _layer_rows(
    case_ids: Sequence[str], keys: Sequence[bytes], records: Sequence[LayerRecord]
) -> Rows:
    file_keys = np.frombuffer(b"".join(keys), FILE_KEY)
    whole_records = [
        msgspec.json.encode(record) if _is_remarkable(record) else b"" for record in records
    ]
    return {
        "case_id": text_column(case_ids),
        "locator": file_keys["locator"],
        **{f"stamp/{name}": file_keys[name] for name in STAMP_FIELDS},
        **_plain_columns(records),
        **bytes_group("record", whole_records),
    }


def _plain_columns(records: Sequence[LayerRecord]) -> Rows:
    return {
        "source_sha256": digest_column((r.source_sha256 for r in records), _SHA256_BYTES),
        "pixels_sha256": digest_column((r.pixels_sha256 for r in records), _SHA256_BYTES),
        "pixels_key": digest_column(map(pixels_key, records), KEY_BYTES),
        "width": np.array([record.width for record in records], np.int32),
        "height": np.array([record.height for record in records], np.int32),
        "dtype": text_column(record.dtype for record in records),
        "encoding": text_column(record.encoding for record in records),
    }


def _file_keys(rows: Rows) -> Array:
    keys = np.empty(len(rows["locator"]), FILE_KEY)
    keys["locator"] = rows["locator"]
    for name in STAMP_FIELDS:
        keys[name] = rows[f"stamp/{name}"]
    return keys.view(np.uint8).reshape(-1, FILE_KEY.itemsize)
