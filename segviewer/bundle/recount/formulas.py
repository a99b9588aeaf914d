"""Every score from its counts."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from segviewer.bundle.columns import Array
from segviewer.bundle.recount.rules import Formula, Measured

Counts = Mapping[str, Any]


def total(values: Iterable[float]) -> float:
    """The correctly rounded sum, which does not depend on the order."""
    return math.fsum(values)


def column_mean(values: Array) -> float | None:
    """Whole multiples of a step add up exactly, and what they leave hardly needs to."""
    if not len(values):
        return None
    step = math.ldexp(1.0, max(math.frexp(abs(values).max() * len(values))[1] - 52, -1000))
    coarse = (values / step).round() * step
    return float(coarse.sum() + (values - coarse).sum()) / len(values)


def average(values: Iterable[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return total(defined) / len(defined) if defined else None


def ratio(above: float, below: float, when_empty: float | None = None) -> float | None:
    return above / below if below else when_empty


def _iou(counts: Counts) -> float | None:
    return ratio(counts["tp"], counts["tp"] + counts["fp"] + counts["fn"], 1.0)


def outline_f1(counts: Counts, prefix: str = "") -> float:
    predicted, expected = counts[f"{prefix}outline_pred"], counts[f"{prefix}outline_ref"]
    if not predicted or not expected:
        return float(predicted == expected)
    precision = counts[f"{prefix}matched_pred"] / predicted
    recall = counts[f"{prefix}matched_ref"] / expected
    return float(2 * precision * recall / (precision + recall)) if precision + recall else 0.0


def class_mean(formula: Callable[[Counts], float | None], measured: Measured) -> float | None:
    omitted = measured.protocol["omit_classes"]
    classes = measured.classes.items()
    return average(formula(counts) for label, counts in classes if label not in omitted)


def _or_class_mean(formula: Callable[[Counts], float | None]) -> Callable[[Measured], float | None]:
    # Only the counts of a whole label map hold `correct`.
    return lambda m: class_mean(formula, m) if "correct" in m else formula(m)


def _dice(counts: Counts) -> float | None:
    return ratio(2 * counts["tp"], 2 * counts["tp"] + counts["fp"] + counts["fn"], 1.0)


def _outline_share(counts: Counts, side: str) -> float | None:
    both_empty = not counts["outline_pred"] and not counts["outline_ref"]
    return ratio(counts[f"matched_{side}"], counts[f"outline_{side}"], float(both_empty))


def _decision_iou(measured: Measured) -> float | None:
    return average(_iou(counts) for counts in measured.classes.values() or [measured])


def _edge_only_failure(measured: Measured) -> float:
    protocol = measured.protocol
    close = measured["abs_sum"] / measured["pixels"] < protocol["edge_mean_error"]
    return float(close and measured["max_abs"] >= protocol["edge_max_error"])


def _max_abs(measured: Measured) -> float | None:
    # Parity has no raw difference unless both stages are soft.
    return float(measured["max_abs"]) if measured.get("soft", 1) else None


def _in_band(name: str) -> Callable[[Measured], float | None]:
    return lambda m: m[f"band_{name}_sum"] / 1000 if m["band_pixels"] else None


def object_quality(counts: Counts, credit: str) -> float | None:
    objects = 2 * counts["objects_matched"] + counts["objects_false"] + counts["objects_missed"]
    return ratio(2 * counts[credit], objects, 1.0)


def higher(compute: Callable[[Measured], float | None]) -> Formula:
    return Formula(compute, higher_is_better=True)


def lower(compute: Callable[[Measured], float | None]) -> Formula:
    return Formula(compute, higher_is_better=False)


FORMULAS: dict[str, Formula] = {
    "iou": higher(_iou),
    "dice": higher(_or_class_mean(_dice)),
    "leakage": lower(lambda m: ratio(m["fp"], m["tp"] + m["fp"], 0.0)),
    "missed": lower(lambda m: ratio(m["fn"], m["tp"] + m["fn"], 0.0)),
    "boundary_f1": higher(_or_class_mean(outline_f1)),
    "outline_precision": higher(lambda m: _outline_share(m, "pred")),
    "outline_recall": higher(lambda m: _outline_share(m, "ref")),
    "davis_f": higher(lambda m: outline_f1(m, "davis_")),
    "boundary_iou": higher(lambda m: ratio(m["boundary_intersection"], m["boundary_union"], 1.0)),
    "hd95": lower(_or_class_mean(lambda counts: float(counts["hd95"]))),
    "assd": lower(_or_class_mean(lambda counts: float(counts["assd"]))),
    "miou": higher(lambda m: class_mean(_iou, m)),
    "pixel_accuracy": higher(lambda m: ratio(m["correct"], m["pixels"])),
    "sad": lower(lambda m: m["abs_sum"] / 1000),
    "mse": lower(lambda m: m["squared_sum"] / m["pixels"]),
    "grad": lower(lambda m: m["grad_sum"] / 1000),
    "conn": lower(lambda m: m["conn_sum"] / 1000),
    "band_sad": lower(_in_band("abs")),
    "band_mse": lower(lambda m: ratio(m["band_squared_sum"], m["band_pixels"])),
    "band_grad": lower(_in_band("grad")),
    "band_conn": lower(_in_band("conn")),
    "max_abs": Formula(_max_abs, higher_is_better=False, maxima=("max_abs",)),
    "edge_only_failure": lower(_edge_only_failure),
    "agreement": higher(lambda m: 1 - m["flipped_pixels"] / m["pixels"]),
    "decision_iou": higher(_decision_iou),
    "flipped_pixels": lower(lambda m: float(m["flipped_pixels"])),
    "sod_mae": lower(lambda m: float(m["sod_mae"])),
    "s_measure": higher(lambda m: float(m["s_measure"])),
    "e_measure": higher(lambda m: float(m["e_measure"])),
    "weighted_f": higher(lambda m: float(m["weighted_f"])),
    "pq": higher(lambda m: object_quality(m, "matched_iou")),
    "object_f1": higher(lambda m: object_quality(m, "objects_matched")),
    "false_objects": lower(lambda m: float(m["objects_false"])),
    "missed_objects": lower(lambda m: float(m["objects_missed"])),
}
"""By metric id. A new metric adds its line here. An id yields the same number for ever."""


def impossible(counts: Counts, pixels: float) -> str | None:
    """Why no masks could have these counts, if none could."""
    lowest = min(counts.values(), default=0)
    if lowest < 0 and any(value < 0 for name, value in counts.items() if name != "min_score"):
        return "a count is negative"
    if "tp" in counts and counts["tp"] + counts["fp"] + counts["fn"] > pixels:
        return "tp + fp + fn exceeds the picture"
    if counts.get("pixels", 0) > pixels or counts.get("correct", 0) > counts.get("pixels", 0):
        return "it counts more pixels than there are"
    if "outline_pred" not in counts:
        return None
    if not counts["matched_pred"] <= counts["outline_pred"] <= counts["tp"] + counts["fp"]:
        return "matched_pred, outline_pred and the area are out of order"
    if not counts["matched_ref"] <= counts["outline_ref"] <= counts["tp"] + counts["fn"]:
        return "matched_ref, outline_ref and the area are out of order"
    return None
