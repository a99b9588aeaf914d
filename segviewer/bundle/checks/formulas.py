"""Every score from its counts, written a second time.

Nothing here may import the engine's formulas: a fault that both shared would pass unseen.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

Counts = Mapping[str, Any]
Classes = Mapping[int, Counts]

HIGHER_IS_BETTER = {"iou", "dice", "boundary_f1", "boundary_iou", "davis_f", "miou"}
HIGHER_IS_BETTER |= {"pixel_accuracy", "agreement", "decision_iou"}
HIGHER_IS_BETTER |= {"giou", "ciou", "n_acc", "t_acc", "paired_correct"}


def _ratio(above: float, below: float, when_empty: float | None) -> float | None:
    return above / below if below else when_empty


def _f1(counts: Counts, prefix: str = "") -> float:
    predicted, expected = counts[f"{prefix}outline_pred"], counts[f"{prefix}outline_ref"]
    if not predicted or not expected:
        return float(predicted == expected)
    precision = counts[f"{prefix}matched_pred"] / predicted
    recall = counts[f"{prefix}matched_ref"] / expected
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _in_band(name: str) -> Callable[[Counts], float | None]:
    return lambda c: c[f"band_{name}_sum"] / 1000 if c["band_pixels"] else None


_FORMULAS: dict[str, Callable[[Counts], float | None]] = {
    "iou": lambda c: _ratio(c["tp"], c["tp"] + c["fp"] + c["fn"], 1.0),
    "dice": lambda c: _ratio(2 * c["tp"], 2 * c["tp"] + c["fp"] + c["fn"], 1.0),
    "leakage": lambda c: _ratio(c["fp"], c["tp"] + c["fp"], 0.0),
    "missed": lambda c: _ratio(c["fn"], c["tp"] + c["fn"], 0.0),
    "boundary_f1": _f1,
    "davis_f": lambda c: _f1(c, "davis_"),
    "boundary_iou": lambda c: _ratio(c["boundary_intersection"], c["boundary_union"], 1.0),
    "hd95": lambda c: float(c["hd95"]),
    "assd": lambda c: float(c["assd"]),
    "pixel_accuracy": lambda c: _ratio(c["correct"], c["pixels"], None),
    "sad": lambda c: c["abs_sum"] / 1000,
    "mse": lambda c: c["squared_sum"] / c["pixels"],
    "grad": lambda c: c["grad_sum"] / 1000,
    "conn": lambda c: c["conn_sum"] / 1000,
    "band_sad": _in_band("abs"),
    "band_mse": lambda c: _ratio(c["band_squared_sum"], c["band_pixels"], None),
    "band_grad": _in_band("grad"),
    "band_conn": _in_band("conn"),
    "max_abs": lambda c: float(c["max_abs"]) if c.get("soft", 1) else None,
    "agreement": lambda c: 1 - c["flipped_pixels"] / c["pixels"],
    "flipped_pixels": lambda c: float(c["flipped_pixels"]),
}


def average(values: Iterable[float | None]) -> float | None:
    """By compensated summation, as accurate as the engine's method and unlike it."""
    total, lost, number = 0.0, 0.0, 0
    for value in values:
        if value is not None:
            larger, smaller = (total, value) if abs(total) >= abs(value) else (value, total)
            total += value
            lost += (larger - total) + smaller
            number += 1
    return (total + lost) / number if number else None


def score(metric: str, counts: Counts, classes: Classes, protocol: Counts) -> float | None:
    if metric == "edge_only_failure":
        close = counts["abs_sum"] / counts["pixels"] < protocol["edge_mean_error"]
        return float(close and counts["max_abs"] >= protocol["edge_max_error"])
    if metric == "decision_iou":
        return average(_FORMULAS["iou"](each) for each in classes.values() or [counts])
    if metric == "miou" or (metric == "boundary_f1" and "correct" in counts):
        formula = _FORMULAS["iou" if metric == "miou" else metric]
        omitted = protocol["omit_classes"]
        return average(formula(each) for label, each in classes.items() if label not in omitted)
    return _FORMULAS[metric](counts)


def impossible(counts: Counts, pixels: float) -> str | None:
    """Why no masks could have these counts, if none could."""
    if any(value < 0 for value in counts.values()):
        return "a count is negative"
    if "tp" in counts and counts["tp"] + counts["fp"] + counts["fn"] > pixels:
        return "tp + fp + fn exceeds the picture"
    if counts.get("pixels", 0) > pixels or counts.get("correct", 0) > counts.get("pixels", 0):
        return "it counts more pixels than there are"
    for side, wrong in (("pred", "fp"), ("ref", "fn")) if "outline_pred" in counts else ():
        if (
            not counts[f"matched_{side}"]
            <= counts[f"outline_{side}"]
            <= counts["tp"] + counts[wrong]
        ):
            return f"matched_{side}, outline_{side} and the area are out of order"
    return None
