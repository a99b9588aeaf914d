"""Digests of the plain values that determine a cached result."""

import hashlib

import msgspec

KEY_BYTES = 16
_encode = msgspec.msgpack.Encoder(order="sorted").encode


def digest(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=KEY_BYTES).digest()


def cache_key(*parts: object) -> bytes:
    """A digest of plain values. Replay records store it, so its encoding must not change."""
    return hashlib.blake2b(_encode(parts), digest_size=KEY_BYTES).digest()
