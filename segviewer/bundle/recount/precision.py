"""COCO's AP and AR from the recorded matches."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from segviewer.bundle.documents import Json
from segviewer.bundle.recount.rules import AggregateFormula, Cases, Parts, Records, Tally

_AREAS = {0: (0, 1e10), 1: (0, 1024), 2: (1024, 9216), 3: (9216, 1e10)}
_RECALLS = np.linspace(0, 1, 101)
_CROWD = 1


@dataclass(frozen=True)
class _Photo:
    case: int | None
    """The case whose weight it has; None for a photo that counts once in every resample."""
    references: list[Any]
    """Class and area."""
    results: list[Any]
    """Class, score, hits and ignored."""
    unmatched: int = 0


def _photos(
    records: Records, tally: Tally, cases: Cases, scored: Container[int]
) -> list[_Photo] | None:
    """In the order that breaks ties; None if the cases do not make up whole photos."""
    kept = [case for case in cases if case in scored]
    if not kept:
        return None
    if records.detections is not None:
        return _recorded_photos(records, tally, set(kept), scored)
    if "image_id" in records.tags:
        ids = records.tags["image_id"]
        are_numbers = all(ids[case].isascii() and ids[case].isdecimal() for case in kept)
        kept.sort(key=lambda case: (len(ids[case]) if are_numbers else 0, ids[case]))
    photos = []
    for case in kept:
        tables = tally.tables.get(case, {})
        references = [(r[0], r[2]) for r in tables.get("references", ()) if r[1] != _CROWD]
        results = [(r[0], r[6], r[7], r[8]) for r in tables.get("predictions", ())]
        photos.append(_Photo(case, references, results))
    return photos


def _recorded_photos(
    records: Records, tally: Tally, kept: set[int], scored: Container[int]
) -> list[_Photo] | None:
    if tally.detections is None:
        return None
    available = {case for case in records.headline if case in scored}
    photos = []
    for photo in tally.detections:
        own = [records.case_numbers[c] for c in photo["case_ids"] if c in records.case_numbers]
        inside = [case for case in own if case in kept]
        if inside and any(case in available and case not in kept for case in own):
            return None
        if inside or (not own and kept == available):
            case = inside[0] if inside else None
            photos.append(_Photo(case, photo["references"], photo["results"], photo["unmatched"]))
    return photos


def _has_scores(tally: Tally) -> bool:
    if tally.detections is not None:
        flags = {row[1] is not None for photo in tally.detections for row in photo["results"]}
    else:
        flags = {r[5] == 1 for each in tally.tables.values() for r in each.get("predictions", ())}
    return flags == {True}


class _Ranked:
    """Some photos' results, by class and falling score."""

    def __init__(self, photos: list[_Photo]) -> None:
        self.cases = [photo.case for photo in photos if photo.case is not None]
        self._has_case = [photo.case is not None for photo in photos]
        objects: dict[object, list[Any]] = {}
        results: dict[object, list[Any]] = {}
        for number, photo in enumerate(photos):
            for label, area in photo.references:
                objects.setdefault(label, []).append((number, area))
            for label, score, hits, ignored in photo.results:
                results.setdefault(label, []).append((score, number, hits, ignored))
        self.objects = {label: np.array(rows, float).T for label, rows in objects.items()}
        self.results = {}
        for label in objects:
            rows = sorted(results.get(label, []), key=lambda row: -row[0])
            self.results[label] = np.array([row[1:] for row in rows], np.int64).reshape(-1, 3).T

    def photo_weights(self, times_drawn: Any) -> Any:
        weights = np.ones((len(times_drawn), len(self._has_case)), np.int32)
        weights[:, self._has_case] = times_drawn
        return weights


@dataclass(frozen=True)
class _Figure:
    area: int = 0
    thresholds: tuple[int, ...] = tuple(range(10))
    is_recall: bool = False

    def _ranked(
        self, records: Records, tally: Tally, cases: Cases, scored: Container[int]
    ) -> _Ranked | None:
        key = tuple(case for case in cases if case in scored)
        if tally.prepared.get("cases") != key:
            if "has scores" not in tally.prepared:
                tally.prepared["has scores"] = _has_scores(tally)
            photos = (
                _photos(records, tally, cases, scored) if tally.prepared["has scores"] else None
            )
            tally.prepared.update(cases=key, ranked=None if photos is None else _Ranked(photos))
        ranked: _Ranked | None = tally.prepared["ranked"]
        return ranked

    def _by_class(self, ranked: _Ranked, weights: Any) -> Iterator[tuple[Any, Any]]:
        """Each class with its value in each row of weights, or NaN where it has no object."""
        low, high = _AREAS[self.area]
        for label, (photos, areas) in ranked.objects.items():
            counted = photos[(low <= areas) & (areas <= high)].astype(np.int64)
            if len(counted):
                objects = weights[:, counted].sum(axis=1)
                values = self._value(ranked.results[label], weights, np.maximum(objects, 1))
                yield label, np.where(objects > 0, values, np.nan)

    def _value(self, results: Any, weights: Any, objects: Any) -> Any:
        photos, hits, ignored = results
        bits = [10 * self.area + threshold for threshold in self.thresholds]
        every_bit = sum(1 << bit for bit in bits)
        used = ignored & every_bit != every_bit
        photos, hits, ignored = photos[used], hits[used], ignored[used]
        drawn = weights[:, photos]
        so_far = drawn.cumsum(axis=1, dtype=np.int32)
        total = np.zeros(len(weights))
        for bit in bits:
            right, skipped = np.flatnonzero(hits >> bit & 1), np.flatnonzero(ignored >> bit & 1)
            if not len(right):
                continue
            found = drawn[:, right].cumsum(axis=1)
            if self.is_recall:
                total += found[:, -1] / objects
                continue
            passed_over = np.pad(drawn[:, skipped].cumsum(axis=1), ((0, 0), (1, 0)))
            tried = so_far[:, right] - passed_over[:, np.searchsorted(skipped, right)]
            precision = (found / np.maximum(tried, 1))[:, ::-1]
            envelope = np.maximum.accumulate(precision, axis=1)[:, ::-1]
            points = np.searchsorted(_RECALLS, found / objects[:, None], side="right")
            total += (envelope * np.diff(points, axis=1, prepend=0)).sum(axis=1) / len(_RECALLS)
        return total / len(bits)

    def _values(self, ranked: _Ranked, times_drawn: Any) -> list[float | None]:
        found: list[float | None] = []
        weights = ranked.photo_weights(times_drawn)
        rows = [values for _, values in self._by_class(ranked, weights)]
        for column in np.array(rows).reshape(len(rows), len(weights)).T:
            defined = column[~np.isnan(column)]
            found.append(float(defined.mean()) if len(defined) else None)
        return found

    def compute(
        self, records: Records, tally: Tally, cases: Cases, scored: Container[int]
    ) -> tuple[float | None, int]:
        ranked = self._ranked(records, tally, cases, scored)
        value = self._values(ranked, np.ones((1, len(ranked.cases))))[0] if ranked else None
        return value, sum(case in scored for case in cases)

    def parts(self, records: Records, tally: Tally, cases: Cases, scored: Container[int]) -> Parts:
        ranked = self._ranked(records, tally, cases, scored)
        if ranked is None:
            return Parts([], lambda _: None)
        return Parts(
            [dict.fromkeys(ranked.cases, 1.0)],
            lambda times_drawn: self._values(ranked, np.array([times_drawn]))[0],
            by_weights=True,
            finish_all=lambda times_drawn: self._values(ranked, times_drawn),
        )

    def by_class(self, records: Records, tally: Tally, cases: Cases) -> dict[int, float]:
        ranked = self._ranked(records, tally, cases, tally.scored_cases)
        if ranked is None:
            return {}
        weights = ranked.photo_weights(np.ones((1, len(ranked.cases))))
        return {label: float(values[0]) for label, values in self._by_class(ranked, weights)}


def _formula(figure: _Figure) -> AggregateFormula:
    return AggregateFormula(figure.compute, True, figure.parts, by_class=figure.by_class)


FIGURES = {
    "ap": _formula(_Figure()),
    "ap50": _formula(_Figure(thresholds=(0,))),
    "ap75": _formula(_Figure(thresholds=(5,))),
    "ap_small": _formula(_Figure(area=1)),
    "ap_medium": _formula(_Figure(area=2)),
    "ap_large": _formula(_Figure(area=3)),
    "ar100": _formula(_Figure(is_recall=True)),
}


def unmatched_parts(records: Records, tally: Tally, cases: Cases, scored: Container[int]) -> Parts:
    photos = _photos(records, tally, cases, scored)
    if photos is None:
        return Parts([], lambda _: None)
    always = sum(photo.unmatched for photo in photos if photo.case is None)
    counts = {photo.case: photo.unmatched for photo in photos if photo.case is not None}
    return Parts([counts], lambda sums: float(sums[0] + always))


def detection_faults(records: Records) -> Iterator[str]:
    """Where `detections.json` contradicts the specification."""
    for stage, photos in (records.detections or {}).items():
        if stage not in records.spec["stages"]:
            yield f"there is no stage {stage}"
            continue
        facts: Json = records.spec["sources"][stage]["facts"]
        if facts.get("unmatched_results") != sum(photo["unmatched"] for photo in photos):
            yield f"its unmatched results of {stage} are not those of the specification"
