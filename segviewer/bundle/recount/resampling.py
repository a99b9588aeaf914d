"""Works figures out again on resampled photos, for format 2's intervals."""

import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from segviewer.bundle.columns import Array
from segviewer.bundle.recount.formulas import ratio
from segviewer.bundle.recount.rules import CaseValues, Parts, Records

_DRAWS_AT_ONCE = 1 << 21
_DRAWS_IN_CPU_CACHE = 1 << 15
_FEWEST_RESAMPLES_AT_ONCE = 8
"""The whole table is read for each matrix of resamples, which is slow for a vast corpus."""
_MOST_PHOTOS_WITH_REPEATS = 10

Resampled = list[float | None]


def mean_parts(values: Mapping[int, float]) -> Parts:
    ones: Mapping[int, float]
    if isinstance(values, CaseValues):
        ones = CaseValues(values.cases, np.broadcast_to(1.0, values.column.shape))
    else:
        ones = dict.fromkeys(values, 1.0)
    return Parts([values, ones], lambda sums: ratio(sums[0], sums[1]))


def middle_95(values: Resampled) -> tuple[float | None, float | None]:
    rising = sorted(value for value in values if value is not None and not math.isnan(value))
    if not rising:
        return None, None
    tail = int(len(rising) * 0.025 + 1e-9)
    return rising[tail], rising[len(rising) - 1 - tail]


def resample(records: Records, paired: Array, figures: Sequence[Parts]) -> list[Resampled]:
    """Each figure in every resample; an empty list for one that rests on fewer than two photos."""
    is_used = np.bincount(records.photos[paired], minlength=len(records.photos)) > 0
    photos = int(np.count_nonzero(is_used))
    photo_of = (np.cumsum(is_used) - 1)[records.photos]
    found: list[Resampled] = [[] for _ in figures]
    usable = [at for at, parts in enumerate(figures) if _spans_photos(parts, records.photos)]
    if not usable:
        return found
    columns = {id(column): column for at in usable for column in figures[at].columns}
    table, row_of = _sums_by_photo(columns, photo_of, photos)
    for times_drawn in _draws(records, photos):
        # Few photos can be drawn in few ways, and each way is worked out once.
        ways = np.arange(len(times_drawn))
        if photos <= _MOST_PHOTOS_WITH_REPEATS:
            times_drawn, ways = np.unique(times_drawn, axis=0, return_inverse=True)
        sums = times_drawn @ table.T
        for at in usable:
            parts = figures[at]
            if parts.by_weights:
                given = times_drawn[:, photo_of[_cases_of(parts.columns[0])]]
            else:
                given = sums[:, [row_of[id(column)] for column in parts.columns]]
            finished = (
                parts.finish_all(given) if parts.finish_all else map(parts.finish, given.tolist())
            )
            values = list(finished)
            found[at] += [values[way] for way in ways.ravel().tolist()]
    return found


def _cases_of(column: Mapping[int, float]) -> Array:
    return column.cases if isinstance(column, CaseValues) else np.fromiter(column, np.intp)


def _sums_by_photo(
    columns: Mapping[int, Mapping[int, float]], photo_of: Array, photos: int
) -> tuple[Array, dict[int, int]]:
    """A table with a row of sums for each distinct column, and the row of each of the keys."""
    table = np.empty((len(columns), photos))
    row_of, row_by_digest = {}, dict[bytes, int]()
    for key, column in columns.items():
        if isinstance(column, CaseValues):
            values = column.column[column.cases]
        else:
            values = np.fromiter(column.values(), np.float64)
        sums = np.bincount(photo_of[_cases_of(column)], values, minlength=photos)
        digest = hashlib.sha256(sums.data).digest()
        row_of[key] = row_by_digest.setdefault(digest, len(row_by_digest))
        table[row_of[key]] = sums
    return table[: len(row_by_digest)], row_of


def _spans_photos(parts: Parts, photos: Array) -> bool:
    seen: set[int] = set()
    for column in filter(len, parts.columns):
        own = photos[_cases_of(column)]
        seen.update((int(own.min()), int(own.max())))
        if len(seen) > 1:
            return True
    return False


def _draws(records: Records, photos: int) -> Iterator[Array]:
    """Matrices with a row for each resample, which says how often each photo was drawn."""
    bootstrap = records.spec["bootstrap"]
    generator, left = np.random.PCG64(bootstrap["seed"]), bootstrap["resamples"]
    # Each matrix has been used by the time that the next is asked for.
    room = np.empty((min(left, max(_DRAWS_AT_ONCE // photos, _FEWEST_RESAMPLES_AT_ONCE)), photos))
    while left:
        resamples = min(left, len(room))
        times_drawn = room[:resamples]
        blocks = min(times_drawn.size // _DRAWS_IN_CPU_CACHE, resamples) or 1
        for block in np.array_split(times_drawn, blocks):
            block[:] = _tally(generator, len(block), photos)
        left -= resamples
        yield times_drawn


def _tally(generator: np.random.PCG64, resamples: int, photos: int) -> Array:
    """The next resamples. A photo is drawn about once in each, so 16 bits hold its count."""
    tally = np.zeros(resamples * photos, np.uint16)
    # The stream runs through one resample after another, so only a lone one can come in parts.
    step = _DRAWS_IN_CPU_CACHE if resamples == 1 else photos
    for start in range(0, photos, step):
        raw: Any = generator.random_raw((resamples, min(step, photos - start)))
        raw >>= 32
        raw *= photos
        raw >>= 32
        cells = raw.view(np.int64)
        cells[1:] += photos * np.arange(1, resamples)[:, None]
        np.add.at(tally, cells.ravel(), np.uint16(1))
    return tally.reshape(resamples, photos)
