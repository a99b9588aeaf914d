"""The figures of objects, and the check of a photo's counts against its rows of objects."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from segviewer.bundle.differences import differences
from segviewer.bundle.documents import Documents, Json
from segviewer.bundle.entries import Rows, StageEntry
from segviewer.bundle.recount.formulas import average, object_quality, ratio, total
from segviewer.bundle.recount.rules import Cases, Parts, Records, Tally

NO_OBJECT = 2**32 - 1
PREDICTED = (
    *("matched", "below_min_score", "ignored"),
    *("poor_overlap", "wrong_class", "duplicate", "background", "other"),
)
EXPECTED = ("matched", "crowd", "low_score", "poor_overlap", "wrong_class", "undetected")
"""The outcomes, by their stored numbers. From the first cause on, they are false or missed."""
FALSE_CAUSES = PREDICTED[3:]
MISSED_CAUSES = EXPECTED[2:]

_COUNTS = ("objects_matched", "objects_false", "objects_missed", "matched_iou")
_PREDICTION = [
    "class_id",
    "outcome",
    "partner",
    "iou",
    "is_merge",
    "has_score",
    "score",
    "hits",
    "ignored",
]
_REFERENCE = ["class_id", "outcome", "area", "is_split"]


def _rows(tables: Mapping[str, Rows]) -> tuple[list[Json], list[Json]]:
    """The predictions and the references, with their outcomes in words."""
    sides = []
    for name, keys, words in (
        ("predictions", _PREDICTION, PREDICTED),
        ("references", _REFERENCE, EXPECTED),
    ):
        rows = [dict(zip(keys, row, strict=True)) for row in tables.get(name, ())]
        sides.append(
            [row | {"outcome": dict(enumerate(words))[int(row["outcome"])]} for row in rows]
        )
    return sides[0], sides[1]


def table_faults(entry: StageEntry) -> Iterator[str]:
    predictions, references = _rows(entry.tables)
    matched = [row for row in predictions if row["outcome"] == "matched"]
    found = [at for at, row in enumerate(references) if row["outcome"] == "matched"]
    if sorted(row["partner"] for row in matched) != found:
        yield "its matched objects do not pair one to one"
        return
    for row in matched:
        if row["class_id"] != references[row["partner"]]["class_id"] or not 0.5 <= row["iou"] <= 1:
            yield "it matches objects that cannot match"
    for row in predictions:
        is_below = bool(row["has_score"]) and row["score"] < entry.counts["min_score"]
        if is_below != (row["outcome"] == "below_min_score"):
            yield "an object's outcome contradicts its score"
    labels = {
        row["class_id"]
        for row in predictions + references
        if row["outcome"] not in ("below_min_score", "ignored", "crowd")
    }
    stated = {"all": {name: entry.counts[name] for name in _COUNTS}}
    stated |= {f"class {each.class_id}": each.counts for each in entry.classes}
    implied = {"all": _counts(predictions, references)}
    for label in labels:
        own = (
            [row for row in side if row["class_id"] == label] for side in (predictions, references)
        )
        implied[f"class {label}"] = _counts(*own)
    yield from (f"by its objects, {each}" for each in differences(stated, implied))
    if sorted(entry.confusion) != _confusion(predictions, references):
        yield "its confusion does not follow from its objects"


def _counts(predictions: Sequence[Json], references: Sequence[Json]) -> Json:
    ious = [row["iou"] for row in predictions if row["outcome"] == "matched"]
    return {
        "objects_matched": len(ious),
        "objects_false": sum(row["outcome"] in FALSE_CAUSES for row in predictions),
        "objects_missed": sum(row["outcome"] in MISSED_CAUSES for row in references),
        "matched_iou": total(ious),
    }


def _confusion(predictions: Sequence[Json], references: Sequence[Json]) -> list[tuple[int, ...]]:
    missed = {at: r["class_id"] for at, r in enumerate(references) if r["outcome"] in MISSED_CAUSES}
    pairs = []
    for row in predictions:
        if row["outcome"] == "matched":
            pairs.append((row["class_id"], row["class_id"]))
        elif row["outcome"] == "wrong_class":
            pairs.append((missed.pop(row["partner"], NO_OBJECT), row["class_id"]))
        elif row["outcome"] in FALSE_CAUSES:
            pairs.append((NO_OBJECT, row["class_id"]))
    pairs += [(label, NO_OBJECT) for label in missed.values()]
    return sorted((*pair, number) for pair, number in Counter(pairs).items())


def _class_mean(
    quality: Callable[[Mapping[str, Any]], float | None],
    records: Records,
    tally: Tally,
    cases: Cases,
    scored: Container[int],
) -> Parts:
    by_class: dict[int, list[dict[int, float]]] = {}
    for case in cases:
        for label, counts in tally.classes.get(case, {}).items() if case in scored else ():
            columns = by_class.setdefault(label, [{} for _ in _COUNTS])
            for name, column in zip(_COUNTS, columns, strict=True):
                column[case] = counts[name]

    def finish(sums: Sequence[float]) -> float | None:
        starts = range(0, len(sums), len(_COUNTS))
        classes = [dict(zip(_COUNTS, sums[at:], strict=False)) for at in starts]
        return average(quality(counts) for counts in classes if any(counts.values()))

    return Parts([column for columns in by_class.values() for column in columns], finish)


pooled_pq = partial(_class_mean, lambda counts: object_quality(counts, "matched_iou"))
pooled_rq = partial(_class_mean, lambda counts: object_quality(counts, "objects_matched"))
pooled_sq = partial(_class_mean, lambda c: ratio(c["matched_iou"], c["objects_matched"], 0.0))


def pooled_f1(records: Records, tally: Tally, cases: Cases, scored: Container[int]) -> Parts:
    kept = [case for case in cases if case in scored]
    rows = dict(zip(kept, tally.rows(kept), strict=True))
    columns = [{case: row[name] for case, row in rows.items()} for name in _COUNTS]

    def finish(sums: Sequence[float]) -> float | None:
        counts = dict(zip(_COUNTS, sums, strict=True))
        return object_quality(counts, "objects_matched") if kept else None

    return Parts(columns, finish)


def rows_with(table: str, key: str, value: int) -> Callable[..., Parts]:
    """The number of rows of a table that have this value in this column."""
    at = (_PREDICTION if table == "predictions" else _REFERENCE).index(key)

    def parts(records: Records, tally: Tally, cases: Cases, scored: Container[int]) -> Parts:
        rows = {c: tally.tables.get(c, {}).get(table, ()) for c in cases if c in scored}
        counts = {case: sum(row[at] == value for row in own) for case, own in rows.items()}
        return Parts([counts], lambda sums: float(sums[0]) if counts else None)

    return parts


def csv_rows(documents: Documents) -> Iterator[Json]:
    """A row for each predicted object, and for each missed one."""
    spec = documents.specification
    if not any(metric["id"] == "object_f1" for metric in spec["metrics"]):
        return
    names = {int(label): each["name"] for label, each in spec["classes"].items()}
    names[NO_OBJECT - 1] = "object"
    for case, case_id in enumerate(documents.cases.case_ids):
        for stage, results in documents.cases.stages.items():
            if case not in results.details:
                continue
            predictions, references = _rows(results.details[case].tables)
            found = [_prediction_row(row) for row in predictions]
            for row in references:
                if row["outcome"] in MISSED_CAUSES:
                    blank = {"score": None, "iou": None, "is_merge": None}
                    found.append(row | blank | {"outcome": "missed", "cause": row["outcome"]})
            for row in found:
                name = names.get(row["class_id"], f"class {row['class_id']}")
                yield row | {"case_id": case_id, "stage": stage, "class": name}


def _prediction_row(row: Json) -> Json:
    is_false = row["outcome"] in FALSE_CAUSES
    return row | {
        "outcome": "false" if is_false else row["outcome"],
        "cause": row["outcome"] if is_false else None,
        "score": row["score"] if row["has_score"] else None,
        "iou": row["iou"] if is_false or row["outcome"] == "matched" else None,
    }
