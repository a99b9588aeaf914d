"""The figures of referring segmentation: gIoU, cIoU, N-acc, T-acc and paired correctness."""

from dataclasses import replace

import numpy as np

from segviewer.model.aggregate import Aggregate, Estimate, Family, Sample, Term, mean_terms, ratio
from segviewer.model.protocol import ScoringProtocol
from segviewer.model.referring import FAMILY_TAG, PAIR_TAG, RENDER_STYLE_TAG
from segviewer.pixels import Array


def _giou(sample: Sample) -> Estimate:
    ious = sample.results.column(sample.stage, "iou")[sample.cases]
    return Estimate.of_sums(mean_terms(sample.cases, ious), ratio, covered=len(sample.cases))


def _ciou(sample: Sample) -> Estimate:
    if not len(sample.cases):
        return Estimate(None, covered=0)
    shared = sample.count("tp")
    union = shared + sample.count("fp") + sample.count("fn")
    return Estimate.of_sums(
        [Term(sample.cases, shared), Term(sample.cases, union)],
        lambda totals: np.nan_to_num(ratio(totals), nan=1.0),
        covered=len(sample.cases),
    )


def _n_acc(sample: Sample) -> Estimate:
    is_empty = sample.count("tp") + sample.count("fn") == 0
    return _share(sample, sample.cases[is_empty], sample.count("fp")[is_empty] == 0)


def _t_acc(sample: Sample) -> Estimate:
    has_target = sample.count("tp") + sample.count("fn") > 0
    has_mask = sample.count("tp") + sample.count("fp") > 0
    return _share(sample, sample.cases[has_target], has_mask[has_target])


def _share(sample: Sample, cases: Array, correct: Array) -> Estimate:
    outcomes = correct.astype(np.float64)
    failing = np.zeros(len(sample.results), np.bool_)
    failing[cases[~correct]] = True
    estimate = Estimate.of_sums(mean_terms(cases, outcomes), ratio, covered=len(cases))
    return replace(estimate, outcomes=outcomes, failing=failing)


def _paired_correct(sample: Sample) -> Estimate:
    """A pair is judged whole wherever one of its members is chosen, and resampled with that one."""
    results = sample.results
    if PAIR_TAG not in results.tags:
        return _share(sample, np.zeros(0, np.int64), np.zeros(0, np.bool_))
    pairs = results.tags[PAIR_TAG].categories

    def members(marked: Array) -> Array:
        return np.bincount(pairs.codes[marked], minlength=len(pairs.names))

    sizes = members(~pairs.among([""]))
    # A held-out partner must not reach the headline through its pair.
    usable = sample.scored & (sample.chosen | results.headline)
    reached, first_member = np.unique(pairs.codes[sample.cases], return_index=True)
    is_whole = ((sizes > 1) & (members(usable) == sizes))[reached]
    counted = reached[is_whole]
    correct = results.column(sample.stage, "iou") >= results.protocol.pair_iou
    pair_is_correct = (members(correct) == sizes)[counted]
    estimate = _share(sample, sample.cases[first_member[is_whole]], pair_is_correct)
    return replace(estimate, failing=np.isin(pairs.codes, counted) & ~correct)


def _note(protocol: ScoringProtocol) -> str:
    return (
        "gIoU is the mean IoU, and cIoU the pooled IoU. N-acc is the share of empty targets "
        "predicted empty, which means an empty mask; T-acc is the share of other targets with a "
        f"mask. A pair is correct when every member has IoU ≥ {protocol.pair_iou:g}. "
        "In brackets: the targets or pairs behind each share."
    )


_COMPLIANCE = Family(
    title="Command compliance",
    subject="Commands",
    note=_note,
    breakdown_tags=(FAMILY_TAG, RENDER_STYLE_TAG),
    intervention_metric="iou",
)

REFERRING_AGGREGATES = (
    Aggregate(
        id="giou",
        label="gIoU",
        definition="Mean IoU; an empty target scores 1 if predicted empty, else 0",
        estimate=_giou,
        family=_COMPLIANCE,
        case_metric="iou",
    ),
    Aggregate(
        id="ciou",
        label="cIoU",
        definition="Intersections summed over the commands, over their summed unions",
        estimate=_ciou,
        family=_COMPLIANCE,
        case_metric="iou",
    ),
    Aggregate(
        id="n_acc",
        label="N-acc",
        definition="Share of the empty targets that are predicted empty (an empty mask)",
        estimate=_n_acc,
        family=_COMPLIANCE,
        is_in_answer=True,
    ),
    Aggregate(
        id="t_acc",
        label="T-acc",
        definition="Share of the other targets whose predicted mask is not empty",
        estimate=_t_acc,
        family=_COMPLIANCE,
        is_in_answer=True,
    ),
    Aggregate(
        id="paired_correct",
        label="Paired correct",
        definition=(
            "Share of the pairs in which every member's IoU is at least the protocol's pair_iou"
        ),
        estimate=_paired_correct,
        family=_COMPLIANCE,
        is_in_answer=True,
    ),
)
