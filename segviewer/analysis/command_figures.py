"""gIoU, cIoU, N-acc, T-acc and paired correctness, and what a repair stage did."""

import math
from typing import NamedTuple

import numpy as np

from segviewer.model.commands import COMMAND_FIGURE_IDS, COMMANDS_TASK, Interventions
from segviewer.model.metric import TIE
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.pixels import Array


class Reckoning(NamedTuple):
    value: float | None
    covered: int
    """The cases behind it; for paired correctness, the pairs."""
    failing: Array
    """The cases that pull it down."""


def figure_ids(results: Results) -> tuple[str, ...]:
    return COMMAND_FIGURE_IDS if results.task == COMMANDS_TASK else ()


def command_figures(
    results: Results, stage: str, chosen: Array, *, against: str | None = None
) -> dict[str, Reckoning]:
    """Empty for other tasks. With `against`, only what both stages have scored counts."""
    if not figure_ids(results):
        return {}
    scores = results.stage(stage)
    scored = scores.scored & results.stage(against or stage).scored
    cases = chosen & scored
    # A stage that has no scored case has no counts either.
    none = np.zeros(len(results), np.int64)
    tp, fp, fn = (scores.whole.counts.get(name, none) for name in ("tp", "fp", "fn"))
    iou, number = results.column(stage, "iou"), _count(cases)
    union, imperfect = int((tp + fp + fn)[cases].sum()), cases & (fp + fn > 0)
    pooled = int(tp[cases].sum()) / union if union else 1.0
    has_target, has_mask = tp + fn > 0, tp + fp > 0
    return {
        "giou": Reckoning(_ratio(math.fsum(iou[cases].tolist()), number), number, imperfect),
        "ciou": Reckoning(pooled if number else None, number, imperfect),
        "n_acc": _share(cases & ~has_target, ~has_mask),
        "t_acc": _share(cases & has_target, has_mask),
        "paired_correct": _paired(results, chosen, scored, iou >= results.protocol.pair_iou),
    }


def _count(marked: Array) -> int:
    return int(np.count_nonzero(marked))


def _ratio(above: float, below: int) -> float | None:
    return above / below if below else None


def _share(cases: Array, correct: Array) -> Reckoning:
    return Reckoning(
        _ratio(_count(cases & correct), _count(cases)), _count(cases), cases & ~correct
    )


def _paired(results: Results, chosen: Array, scored: Array, correct: Array) -> Reckoning:
    """A pair is judged whole wherever one of its members is chosen."""
    pair_of = results.pair_groups

    def members(marked: Array) -> Array:
        return np.bincount(pair_of[marked], minlength=int(pair_of.max(initial=0)) + 1)

    sizes = members(pair_of > 0)
    # A held-out partner must not reach the headline through its pair.
    usable = scored & (chosen | results.headline)
    counted = (sizes > 1) & (members(chosen) > 0) & (members(usable) == sizes)
    share = _share(counted, members(correct) == sizes)
    return share._replace(failing=share.failing[pair_of] & ~correct)


def figure_changes(results: Results, pair: Pair, chosen: Array) -> dict[str, float | None]:
    """Later minus earlier, over what both stages have scored."""
    before = command_figures(results, pair[0], chosen, against=pair[1])
    after = command_figures(results, pair[1], chosen, against=pair[0])
    values = {name: (before[name].value, after[name].value) for name in before}
    return {
        name: None if old is None or new is None else new - old
        for name, (old, new) in values.items()
    }


def interventions(results: Results, pair: Pair, chosen: Array | None = None) -> Interventions:
    chosen = results.headline if chosen is None else chosen
    cases = chosen & results.stage(pair[0]).scored & results.stage(pair[1]).scored
    touched = cases & results.changed(*pair)
    gains = (results.column(pair[1], "iou") - results.column(pair[0], "iou"))[touched]
    harmful = _count(gains < -TIE)
    return Interventions(
        *pair,
        cases=_count(cases),
        touched=len(gains),
        touched_share=_ratio(len(gains), _count(cases)),
        helpful=_count(gains > TIE),
        harmful=harmful,
        harmful_share=_ratio(harmful, len(gains)),
    )
