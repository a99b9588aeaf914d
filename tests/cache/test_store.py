"""The store of bytes under the engine, and the codec of its pixels."""

import hashlib
import os

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from segviewer.cache import store
from segviewer.cache.store import Cache
from segviewer.pixels.codec import pack, unpack


def key(number):
    return hashlib.sha256(str(number).encode()).digest()[:16]


def test_entries_are_found_before_and_after_reopening(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "SEGMENT_BYTES", 2000)
    cache = Cache(tmp_path)
    for number in range(200):
        cache.put_record(key(number), b"record %d" % number)
        cache.put_blob(key(-1 - number), b"blob %d" % number * 20)

    def check(reader):
        for number in range(200):
            assert reader.record(key(number)) == b"record %d" % number
            assert reader.blob(key(-1 - number)) == b"blob %d" % number * 20
        assert reader.record(key(999)) is None and reader.blob(key(999)) is None

    check(cache)
    cache.flush()
    check(Cache(tmp_path))
    assert len(list(tmp_path.glob("blobs-*.h5"))) > 10


def test_keys_that_share_a_half_are_told_apart(tmp_path):
    keys = [bytes([high] * 8 + [low] * 8) for high in (0, 255) for low in (0, 255)]
    cache = Cache(tmp_path)
    for each in keys[:3]:
        cache.put_record(each, each)
    cache.flush()
    assert [Cache(tmp_path).record(each) for each in keys] == [*keys[:3], None]


def test_small_segments_are_joined_and_old_drafts_removed(tmp_path):
    cache = Cache(tmp_path)
    for number in range(40):
        cache.put_record(key(number), b"%d" % number)
        cache.flush()
    old, new = (tmp_path / f".records-{'0' * 32}.h5.0000000{n}.draft" for n in (1, 2))
    old.touch()
    new.touch()
    os.utime(old, (0, 0))

    for _ in range(2):
        reopened = Cache(tmp_path)
        assert [reopened.record(key(n)) for n in range(40)] == [b"%d" % n for n in range(40)]
    assert len(list(tmp_path.glob("records-*"))) == 1
    assert (old.exists(), new.exists()) == (False, True)


def test_blob_is_stored_once_unless_it_is_lost(tmp_path):
    def put(other):
        cache = Cache(tmp_path)
        cache.put_blob(key(0), b"pixels")
        cache.put_blob(key(other), b"other")
        cache.flush()

    put(1)
    (first,) = tmp_path.glob("blobs-*")
    put(2)
    first.unlink()
    assert Cache(tmp_path).blob(key(0)) is None
    put(3)
    assert Cache(tmp_path).blob(key(0)) == b"pixels"


SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=40)
LAYERS = arrays(np.uint8, SHAPES, elements=st.integers(0, 1)) | arrays(
    st.sampled_from([np.uint8, np.uint16, np.uint32, np.float32, np.float64]), SHAPES
)


@given(LAYERS, st.booleans())
@example(np.pad(np.eye(300, dtype=np.uint8), ((3, 9), (21, 2))), False)
def test_packing_loses_nothing(pixels, transposed):
    pixels = pixels.T if transposed else pixels
    unpacked = unpack(pack(pixels))

    assert (unpacked.dtype, unpacked.shape) == (pixels.dtype, pixels.shape)
    assert unpacked.tobytes() == pixels.tobytes()
    with pytest.raises(ValueError, match="read-only"):
        unpacked[0, 0] = 1
