"""Pairs of a prediction and its reference, and the keys under which their counts are cached.

A key depends on pixels, not on files or names, so a copied mask is not scored twice.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from segviewer.cache.columns import Rows, digest_column, text_column
from segviewer.cache.index import KeyIndex
from segviewer.cache.keys import KEY_BYTES, digest
from segviewer.engine.layers import SourceLayers, State
from segviewer.model.config import REFERENCE, TRIMAPS
from segviewer.model.counter import Counter
from segviewer.pixels import Array

_SHA256_BYTES = 32
_PAIRS_AT_ONCE = 1 << 16


def reads_files(counters: Iterable[Counter]) -> bool:
    return any(counter.reads_files for counter in counters)


class Pairs:
    """Every pair whose layers are known and fit together, in order of stage and then of case."""

    def __init__(
        self, layers: Mapping[str, SourceLayers], stages: Sequence[str], case_ids: Sequence[str]
    ) -> None:
        self._layers = layers
        self._case_ids = case_ids
        self._keys: dict[bool, Array] = {}
        self._indexes: dict[bool, KeyIndex] = {}
        self.cases = {stage: self._scorable_cases(stage) for stage in stages}
        """The indices of each stage's cases."""
        self.spans: dict[str, slice] = {}
        """Where each stage's pairs are among all pairs."""
        self._count = 0
        for stage, cases in self.cases.items():
            self.spans[stage] = slice(self._count, self._count + len(cases))
            self._count += len(cases)

    def __len__(self) -> int:
        return self._count

    def _scorable_cases(self, stage: str) -> Array:
        """The rule of `fitting.scorable_stages`, for whole columns."""
        if REFERENCE not in self._layers:
            return np.empty(0, np.intp)
        sizes = self._layers[REFERENCE].sizes
        fits = (sizes[:, 0] > 0) & (self._layers[stage].sizes == sizes).all(axis=1)
        if trimaps := self._layers.get(TRIMAPS):
            fits &= (trimaps.state == State.ABSENT) | (trimaps.sizes == sizes).all(axis=1)
        return np.flatnonzero(fits)

    def keys(self, *, with_files: bool) -> Array:
        """A row of bytes for each pair."""
        if with_files not in self._keys:
            keys = np.empty((len(self), KEY_BYTES), np.uint8)
            for stage, cases in self.cases.items():
                own_keys = keys[self.spans[stage]]
                for start in range(0, len(cases), _PAIRS_AT_ONCE):
                    chunk = slice(start, start + _PAIRS_AT_ONCE)
                    own_keys[chunk] = self._stage_keys(stage, cases[chunk], with_files)
            self._keys[with_files] = keys
        return self._keys[with_files]

    def _stage_keys(self, stage: str, cases: Array, with_files: bool) -> Array:
        pair = [self._layers[stage], self._layers[REFERENCE]]
        trimaps = self._layers.get(TRIMAPS)
        if trimaps is None:
            return _digests(pair, cases, with_files)
        has_trimap = trimaps.state[cases] != State.ABSENT
        keys = np.empty((len(cases), KEY_BYTES), np.uint8)
        keys[has_trimap] = _digests([*pair, trimaps], cases[has_trimap], with_files)
        keys[~has_trimap] = _digests(pair, cases[~has_trimap], with_files)
        return keys

    def index(self, *, with_files: bool) -> KeyIndex:
        if with_files not in self._indexes:
            self._indexes[with_files] = KeyIndex(self.keys(with_files=with_files))
        return self._indexes[with_files]

    def labels(self, stage: str, cases: Array) -> Rows:
        """The columns that tell a reader of the cache which pairs these are."""
        return {
            "stage": text_column([stage]).repeat(len(cases)),
            "case_id": text_column(self._case_ids[case] for case in cases.tolist()),
        }


def _digests(used: list[SourceLayers], cases: Array, with_files: bool) -> Array:
    parts = [layers.pixels_keys[cases] for layers in used]
    if with_files:
        parts += [layers.column.source_sha256[cases] for layers in used]
        parts += [
            digest_column([layers.reader.options_key] * len(cases), KEY_BYTES) for layers in used
        ]
    joined = np.hstack(parts)
    contents = joined.view(f"V{joined.shape[1]}").ravel().tolist()
    return digest_column(map(digest, contents), KEY_BYTES)
