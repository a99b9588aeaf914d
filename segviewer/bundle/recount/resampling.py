"""Works figures out again on resampled photos, for format 2's intervals."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from segviewer.bundle.recount.formulas import ratio
from segviewer.bundle.recount.rules import Cases, Parts, Records

_DRAWS_AT_ONCE = 1 << 20
_MOST_PHOTOS_WITH_REPEATS = 10

Resampled = list[float | None]


def mean_parts(values: Mapping[int, float]) -> Parts:
    return Parts([values, dict.fromkeys(values, 1.0)], lambda sums: ratio(sums[0], sums[1]))


def middle_95(values: Resampled) -> tuple[float | None, float | None]:
    rising = sorted(value for value in values if value is not None and not math.isnan(value))
    if not rising:
        return None, None
    tail = int(len(rising) * 0.025 + 1e-9)
    return rising[tail], rising[len(rising) - 1 - tail]


def resample(records: Records, paired: Cases, figures: Sequence[Parts]) -> list[Resampled]:
    """Each figure in every resample; an empty list for one that rests on fewer than two photos."""
    photos = records.photos
    used = {photos[case] for case in paired}
    in_order = [photo for photo in dict.fromkeys(photos) if photo in used]
    number_of = {photo: number for number, photo in enumerate(in_order)}
    photo_of = np.array([number_of.get(photo, -1) for photo in photos], np.int64)
    found: list[Resampled] = [[] for _ in figures]
    usable = [at for at, parts in enumerate(figures) if _spans_photos(parts, photos)]
    if not usable:
        return found
    # Figures that share a column, as the pooled ones do, share its row of the table.
    columns = {id(column): column for at in usable for column in figures[at].columns}
    row_of = {key: row for row, key in enumerate(columns)}
    table = np.zeros((len(columns), len(in_order)))
    for row, column in enumerate(columns.values()):
        np.add.at(table[row], photo_of[list(column)], list(column.values()))
    for times_drawn in _draws(records, len(in_order)):
        # Few photos can be drawn in few ways, and each way is worked out once.
        ways = np.arange(len(times_drawn))
        if len(in_order) <= _MOST_PHOTOS_WITH_REPEATS:
            times_drawn, ways = np.unique(times_drawn, axis=0, return_inverse=True)
        sums = times_drawn @ table.T
        for at in usable:
            parts = figures[at]
            if parts.by_weights:
                given = times_drawn[:, photo_of[list(parts.columns[0])]]
            else:
                given = sums[:, [row_of[id(column)] for column in parts.columns]]
            finished = (
                parts.finish_all(given) if parts.finish_all else map(parts.finish, given.tolist())
            )
            values = list(finished)
            found[at] += [values[way] for way in ways.ravel().tolist()]
    return found


def _spans_photos(parts: Parts, photos: Sequence[object]) -> bool:
    seen = set()
    for column in parts.columns:
        for case in column:
            seen.add(photos[case])
            if len(seen) > 1:
                return True
    return False


def _draws(records: Records, photos: int) -> Iterator[Any]:
    """Matrices with a row for each resample, which says how often each photo was drawn."""
    bootstrap = records.spec["bootstrap"]
    generator, left = np.random.PCG64(bootstrap["seed"]), bootstrap["resamples"]
    while left:
        times_drawn = np.empty((min(left, _DRAWS_AT_ONCE // photos + 1), photos))
        for block in np.array_split(
            times_drawn, min(times_drawn.size >> 15, len(times_drawn)) or 1
        ):
            raw: Any = generator.random_raw(block.shape)
            cells = ((raw >> 32) * photos >> 32).view(np.int64)
            cells[1:] += photos * np.arange(1, len(block))[:, None]
            block[:] = np.bincount(cells.ravel(), minlength=block.size).reshape(block.shape)
        left -= len(times_drawn)
        yield times_drawn
