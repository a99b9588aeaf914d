"""Digests of the plain values that determine a cached result."""

import hashlib

import msgspec

KEY_BYTES = 16
# Copying a hasher is quicker than making one, and a vast corpus needs millions.
_EMPTY_HASHER = hashlib.blake2b(digest_size=KEY_BYTES)
_encode = msgspec.msgpack.Encoder(order="sorted").encode


def digest(content: bytes) -> bytes:
    hasher = _EMPTY_HASHER.copy()
    hasher.update(content)
    return hasher.digest()


def cache_key(*parts: object) -> bytes:
    """A digest of plain values. Replay records store it, so its encoding must not change."""
    return digest(_encode(parts))
