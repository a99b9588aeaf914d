"""Rows, key matching, tables and blobs: the storage under the engine."""

import hashlib
import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segviewer.cache import blobs, index
from segviewer.cache.blobs import BlobStore
from segviewer.cache.columns import BytesGroup, bytes_group, concatenate, take, text_column
from segviewer.cache.folder import SegmentFolder
from segviewer.cache.index import KeyIndex
from segviewer.cache.table import Table


def key(number):
    return hashlib.sha256(str(number).encode()).digest()[:16]


def rows_of(values):
    return {"length": np.array([len(value) for value in values])} | bytes_group("value", values)


def values_in(rows):
    group = BytesGroup(rows, "value")
    values = [group[row] for row in range(len(rows["length"]))]
    assert [len(value) for value in values] == rows["length"].tolist()
    return values


@settings(max_examples=40)
@given(st.lists(st.binary(max_size=4), min_size=1), st.lists(st.integers(0, 99)))
def test_taken_rows_keep_their_nested_values(values, picks):
    rows = concatenate([rows_of(values[:1]), rows_of(values[1:])])
    chosen = np.array(picks, np.intp) % len(values)
    assert values_in(take(rows, chosen)) == [values[row] for row in chosen]


WORDS = st.lists(st.tuples(st.sampled_from([0, 1, 2**63]), st.integers(0, 2)), max_size=12)


def as_keys(words):
    return np.array(words, np.uint64).reshape(-1, 2).view(np.uint8)


@settings(max_examples=60)
@given(WORDS, WORDS)
def test_each_indexed_key_is_paired_with_an_equal_row(wanted, stored):
    positions, rows = KeyIndex(as_keys(wanted)).match(as_keys(stored))

    assert sorted(positions) == [at for at, words in enumerate(wanted) if words in stored]
    assert [wanted[at] for at in positions] == [stored[row] for row in rows]


def test_keys_with_the_same_hash_are_told_apart(monkeypatch):
    monkeypatch.setattr(index, "_hashes", lambda words: np.zeros(len(words), np.uint64))
    positions, rows = KeyIndex(as_keys([(1, 1), (1, 2)])).match(as_keys([(1, 2)]))
    assert (positions.tolist(), rows.tolist()) == ([1], [0])


def test_small_segments_are_merged_and_a_reader_meanwhile_misses_nothing(tmp_path):
    table = Table(SegmentFolder(tmp_path), "table")
    values = [b"x" * number for number in range(12)]
    for value in values:
        table.append(rows_of([value]) | {"name": text_column(["é" * len(value)])})
    reader = table.scan()
    first = next(reader)
    table.compact()

    assert len(list(tmp_path.glob("table-*.h5"))) == 1
    assert {value for rows in (first, *reader) for value in values_in(rows)} == set(values)
    (rows,) = table.scan()
    assert [len(name.decode()) for name in rows["name"]] == rows["length"].tolist()


def test_old_drafts_are_removed_and_fresh_ones_kept(tmp_path):
    old, new = (tmp_path / f".pixels-{'0' * 32}.h5.0000000{n}.draft" for n in (1, 2))
    old.touch()
    new.touch()
    os.utime(old, (0, 0))
    Table(SegmentFolder(tmp_path), "table").append(rows_of([b""]))
    assert (old.exists(), new.exists()) == (False, True)


@pytest.fixture
def reopen(tmp_path):
    return lambda: BlobStore(SegmentFolder(tmp_path), "pixels")


def test_blobs_are_found_before_and_after_reopening(tmp_path, monkeypatch, reopen):
    monkeypatch.setattr(blobs, "SEGMENT_BYTES", 2000)
    store = reopen()
    for number in range(200):
        store.put(key(number), b"blob %d" % number * 20)

    def check(reader):
        assert all(reader.get(key(number)) == b"blob %d" % number * 20 for number in range(200))
        assert reader.get(key(999)) is None

    check(store)
    store.flush()
    check(reopen())
    assert len(list(tmp_path.glob("pixels-[0-9a-f]*.h5"))) > 10
    assert len(list(tmp_path.glob("pixels-index-*.h5"))) == 1


def test_blob_keys_that_share_a_half_are_told_apart(reopen):
    keys = [bytes([high] * 8 + [low] * 8) for high in (0, 255) for low in (0, 255)]
    store = reopen()
    for each in keys[:3]:
        store.put(each, each)
    store.flush()
    assert [reopen().get(each) for each in keys] == [*keys[:3], None]


def test_blob_is_stored_once_unless_it_is_lost(tmp_path, reopen):
    def put(other):
        store = reopen()
        store.put(key(0), b"pixels")
        store.put(key(other), b"other")
        store.flush()

    put(1)
    (first,) = tmp_path.glob("pixels-[0-9a-f]*")
    put(2)
    first.unlink()
    assert reopen().get(key(0)) is None
    put(3)
    assert reopen().get(key(0)) == b"pixels"
