"""Chooses the cases that illustrate a comparison, and says how each was chosen."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from segviewer.analysis.changes import gains
from segviewer.analysis.estimates import scored_in_all
from segviewer.analysis.gates import cases_missing_limit
from segviewer.analysis.sampling import shuffled
from segviewer.model.case import CREDIT_TAGS
from segviewer.model.gate import Gate
from segviewer.model.metric import TIE
from segviewer.model.results import Results
from segviewer.model.review import ExampleEdits, Pair
from segviewer.model.text import counted
from segviewer.pixels import Array
from segviewer.tasks import task_type

Visuals = Literal["none", "picks", "failures", "all"]

IMPROVEMENT, TYPICAL, REGRESSION = "clear_improvement", "typical_small_change", "regression"
ROLES = (IMPROVEMENT, TYPICAL, REGRESSION)
HEADINGS = {
    IMPROVEMENT: "A clear improvement",
    TYPICAL: "A typical change",
    REGRESSION: "A regression",
    "pinned": "A chosen case",
    "declined": "A case that declined",
    "misses_gate": "A case that misses a gate's limit",
    "sample": "A case from the random sample",
    "all": "A case",
}
_REQUIRED_CREDITS = {
    "photo_author": "author",
    "photo_source_url": "source URL",
    "photo_license": "licence",
}
SAMPLE_SEED = 0
FOUND_IOU = 0.5
_NOT_ATTRIBUTED = "none is fully attributed."


@dataclass(frozen=True)
class Example:
    """A case to illustrate, and the role in which it is shown."""

    index: int
    role: str
    chosen_by: Literal["rule", "user"] = "rule"


@dataclass(frozen=True)
class Selection:
    """The examples for one comparison, with the reason for each role that has none."""

    metric: str
    examples: list[Example] = field(default_factory=list)
    empty_roles: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    """The cases that would be shown but may not be, each with the reason."""


def credits_of(results: Results, index: int, edits: ExampleEdits) -> dict[str, str]:
    stored = {tag: results.tags[tag][index] if tag in results.tags else "" for tag in CREDIT_TAGS}
    edited = edits.credits.get(results.case_ids[index], {})
    return {tag: edited.get(tag, value).strip() for tag, value in stored.items()}


def credit_line(credits: dict[str, str]) -> str:
    title = f"“{credits['photo_title']}”" if credits["photo_title"] else "Photo"
    parts = [f"{title} by {credits['photo_author']}" if credits["photo_author"] else title]
    licence, link = credits["photo_license"], credits["photo_license_url"]
    parts += [credits["photo_source_url"], f"{licence} ({link})" if licence and link else licence]
    line = ", ".join(filter(None, parts))
    line = "No photo credit is recorded" if line == "Photo" else line
    reference = credits["reference_attribution"].rstrip(".")
    return f"{line}. Reference: {reference}." if reference else f"{line}."


def missing_credits(credits: dict[str, str]) -> str:
    """Why a photo may not be published; empty if it may."""
    missing = [name for tag, name in _REQUIRED_CREDITS.items() if not credits[tag]]
    return f"no photo {', '.join(missing)}" if missing else ""


def eligible_cases(results: Results, edits: ExampleEdits, public: bool) -> Array:
    if not public:
        return np.ones(len(results), np.bool_)
    credited = np.ones(len(results), np.bool_)
    for tag in _REQUIRED_CREDITS:
        texts = results.tags.get(tag, [""] * len(results))
        credited &= np.fromiter(map(bool, map(str.strip, texts)), np.bool_, len(results))
    for case_id in edits.credits:
        if (index := results.index_of.get(case_id)) is not None:
            credited[index] = not missing_credits(credits_of(results, index, edits))
    return credited


def candidates(
    results: Results,
    pair: Pair,
    metric_id: str,
    eligible: Array,
    most: int = 25,
    *,
    prefers_found: bool = True,
) -> dict[str, list[int]]:
    """For each role the rule's choice, then the runners-up.

    With `prefers_found`, a gain that ends on the wrong object, and a loss that starts there, come
    after all others.
    """
    gain = np.where(results.headline, gains(results, pair, metric_id), np.nan)
    defined = ~np.isnan(gain)
    allowed = eligible & defined
    ranked = {}
    for role, losses, stage in ((IMPROVEMENT, -gain, pair[1]), (REGRESSION, gain, pair[0])):
        moved = allowed & (losses < -TIE)
        preferred = moved & _is_found(results, stage) if prefers_found else moved
        ranked[role] = _lowest_first(losses, preferred, most)
        ranked[role] += _lowest_first(losses, moved & ~preferred, most - len(ranked[role]))
    allowed[ranked[IMPROVEMENT][:1] + ranked[REGRESSION][:1]] = False
    median = np.median(gain[defined]) if defined.any() else 0
    ranked[TYPICAL] = _lowest_first(np.abs(gain - median), allowed, most)
    return {role: ranked[role] for role in ROLES}


def _is_found(results: Results, stage: str) -> Array:
    metric_id = task_type(results.task).scorer.overlap_metric
    if metric_id is None or metric_id not in results.figures:
        return np.ones(len(results), np.bool_)
    found: Array = results.column(stage, metric_id) >= FOUND_IOU
    return found


def selection_rule(results: Results, pair: Pair, metric_id: str, *, public: bool) -> str:
    among = "fully attributed cases" if public else "scored cases"
    overlap = results.figures.get(task_type(results.task).scorer.overlap_metric or "")
    preferred = (
        f", preferring those whose better stage has {overlap.label} ≥ {FOUND_IOU:g}"
        if overlap
        else ""
    )
    return (
        f"By {results.metric(metric_id).label} from {' to '.join(pair)}, among {among}: "
        "the largest "
        f"gain and the largest drop{preferred}; the case nearest the median change; and any that "
        "the user chose instead or pinned."
    )


def absence_words(role: str, reason: str) -> str:
    """Says that a role has no example, and whether only publishing stands in the way."""
    kind = "publishable " if reason.endswith(_NOT_ATTRIBUTED) else ""
    return f"No {kind}{role.replace('_', ' ')} is shown. {reason}"


def _lowest_first(values: Array, allowed: Array, most: int) -> list[int]:
    """Ties within 1e-12 go to the first case."""
    left, order = np.where(allowed, values, np.inf), []
    for _ in range(min(most, int(np.count_nonzero(allowed)))):
        order.append(int(np.argmax(left <= left.min() + TIE)))
        left[order[-1]] = np.inf
    return order


def select(
    results: Results,
    pair: Pair,
    metric_id: str,
    visuals: Visuals,
    *,
    edits: ExampleEdits,
    gates: Sequence[Gate] = (),
    public: bool = False,
    prefers_found: bool = True,
) -> Selection:
    """Fills each role, then adds the pinned cases and whatever else `visuals` asks for."""
    if visuals == "none":
        return Selection(metric_id)
    selector = _Selector(results, pair, metric_id, edits, public=public)
    selector.fill_roles(prefers_found=prefers_found)
    for case_id in edits.pins:
        if case_id in results.index_of:
            selector.take(Example(results.index_of[case_id], "pinned", "user"))
    if visuals == "all":
        for index in range(len(results)):
            selector.take(Example(index, "all"))
    elif visuals == "failures":
        for example in selector.failures_and_sample(gates):
            selector.take(example)
    return selector.selection


class _Selector:
    """Builds a selection, in which a case appears once and only if it may be shown."""

    def __init__(
        self, results: Results, pair: Pair, metric_id: str, edits: ExampleEdits, *, public: bool
    ) -> None:
        self.selection = Selection(metric_id)
        self._results, self._pair, self._edits = results, pair, edits
        self._eligible = eligible_cases(results, edits, public)
        self._scored = scored_in_all(results, pair)
        self._taken: set[int] = set()

    def _may_show(self, index: int) -> bool:
        """Records the reason if the case may not be shown."""
        if not self._eligible[index]:
            reason = missing_credits(credits_of(self._results, index, self._edits))
        elif not self._scored[index]:
            reason = "not scored in both stages"
        else:
            return True
        self.selection.left_out[self._results.case_ids[index]] = reason
        return False

    def take(self, example: Example) -> bool:
        """Adds the example if it may be shown and is not shown yet, and says whether it did."""
        if not self._may_show(example.index) or example.index in self._taken:
            return False
        self._taken.add(example.index)
        self.selection.examples.append(example)
        return True

    def fill_roles(self, *, prefers_found: bool) -> None:
        """Takes the user's choice for each role, or else the rule's."""
        results, pair, metric_id = self._results, self._pair, self.selection.metric
        unrestricted, by_rule = (
            candidates(results, pair, metric_id, eligible, 1, prefers_found=prefers_found)
            for eligible in (np.ones_like(self._eligible), self._eligible)
        )
        for role in ROLES:
            # The reader is told when the best case had to be passed over.
            for index in unrestricted[role]:
                self._may_show(index)
            best = by_rule[role]
            own = results.index_of.get(self._edits.choices.get(role, ""))
            if own is not None and [own] != best and self.take(Example(own, role, "user")):
                continue
            if not (best and self.take(Example(best[0], role))):
                self.selection.empty_roles[role] = _why_empty(results, pair, metric_id, role, best)

    def failures_and_sample(self, gates: Sequence[Gate]) -> list[Example]:
        """The cases that declined or miss a limit, and a seeded tenth (3 to 50) of the others."""
        results = self._results
        declined = gains(results, self._pair, self.selection.metric) < -TIE
        missing = np.zeros(len(results), np.bool_)
        for gate in gates:
            missing |= cases_missing_limit(results, gate) & results.headline
        is_other = self._scored & self._eligible & ~declined & ~missing
        others = set(np.flatnonzero(is_other).tolist()) - self._taken
        size = min(max(3, len(others) // 10), 50)
        sample = shuffled(results.case_ids, others, SAMPLE_SEED)[:size]
        return [
            *(Example(index, "declined") for index in np.flatnonzero(declined).tolist()),
            *(Example(index, "misses_gate") for index in np.flatnonzero(missing).tolist()),
            *(Example(index, "sample") for index in sorted(sample)),
        ]


def _why_empty(results: Results, pair: Pair, metric_id: str, role: str, best: list[int]) -> str:
    if best:
        return "The rule's choice is already shown in another role."
    if role == TYPICAL:
        return "No other eligible case has a score in both stages."
    verb, sign = ("improved", 1) if role == IMPROVEMENT else ("declined", -1)
    number = np.count_nonzero(gains(results, pair, metric_id)[results.headline] * sign > TIE)
    label = results.metric(metric_id).label
    if not number:
        return f"No case {verb} in {label}."
    return f"{counted(int(number), 'case')} {verb} in {label}, but {_NOT_ATTRIBUTED}"
