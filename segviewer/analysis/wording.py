"""The plain sentences that the terminal, the window and bundles all use."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from segviewer.analysis.doubts import Doubt, cases_with_errors, doubts
from segviewer.analysis.estimates import difference, scored_in_all
from segviewer.analysis.gates import gate_doubts, gate_sources, overall
from segviewer.analysis.means import paired_class_figures
from segviewer.analysis.registration import RegistrationStatus
from segviewer.model.comparison import Change, Comparison, StageMeans
from segviewer.model.config import CASE_TABLE, REFERENCE, TRIMAPS
from segviewer.model.gate import Gate, GateCheck, GateResult
from segviewer.model.metric import TIE
from segviewer.model.results import Results
from segviewer.model.text import NO_TAG, NO_VALUE, change_text, counted
from segviewer.model.tolerance import describe_tolerance
from segviewer.tasks.base import Task

INTERVAL_NOTE = (
    "Intervals are seeded 95% bootstraps over photos. They describe this corpus and are no test."
)
_MOST_CLASSES = 5
_CONFIRM = "`confirmed = true`"
_SOURCE_NAMES = {REFERENCE: "the reference", TRIMAPS: "the trimaps", CASE_TABLE: "the case table"}
_PRECEDENCE = {
    "preceded": "were registered before stage {} existed",
    "existed": "were registered after stage {} existed",
    "replaced": "were registered when stage {} already existed, with other masks",
    "renamed": "were registered when the masks of stage {} already existed under another name",
}


class Described(Protocol):
    """A metric, or a bundle's record of one."""

    @property
    def label(self) -> str: ...
    @property
    def unit(self) -> str: ...


def change_words(change: Change, unit: str) -> str:
    return change_text(change.delta, unit) + (" (worse)" if change.worse else "")


def interval_words(change: Change, unit: str) -> str:
    if change.ci_low is None:
        return NO_VALUE
    return (
        f"{change_text(change.ci_low, unit, suffix=False)} to {change_text(change.ci_high, unit)}"
    )


def changed_words(comparison: Comparison) -> str:
    text = f"{comparison.to_stage} changed {comparison.changed} of {comparison.cases} cases"
    gap = comparison.cases_total - comparison.cases
    return f"{text}; {gap} more could not be paired" if gap else text


def worse_words(comparison: Comparison, metrics: Mapping[str, Described]) -> str:
    """What got worse or did not change: it stands beside every gain."""
    if not comparison.cases_total:
        return "Every case is held out."
    if not comparison.cases:
        return "No case is scored in both stages."
    if not comparison.changed:
        return "Nothing changed."
    worse = [
        f"{metrics[change.metric].label} {change_text(change.delta, metrics[change.metric].unit)}"
        for change in comparison.changes
        if change.worse
    ]
    declined = [
        f"{change.declined} in {metrics[change.metric].label}"
        for change in comparison.changes
        if change.declined
    ]
    means = f"Worse on average: {', '.join(worse)}." if worse else "No mean got worse."
    cases = f"Cases that declined: {', '.join(declined)}." if declined else "No case declined."
    return f"{means} {cases}"


def comparison_words(results: Results, comparison: Comparison) -> str:
    """With the classes that got worse, which a better mean can hide."""
    metrics = {metric.id: metric for metric in results.metrics}
    text = f"{changed_words(comparison)}. {worse_words(comparison, metrics)}"
    drops = _class_drops(results, comparison) if results.class_metrics else []
    if not drops:
        return text
    text += f" Worse by class: {', '.join(drops[:_MOST_CLASSES])}"
    if len(drops) > _MOST_CLASSES:
        text += f", and {len(drops) - _MOST_CLASSES} more"
    return f"{text}."


def _class_drops(results: Results, comparison: Comparison) -> list[str]:
    """Each class figure that got worse, in words, with the largest loss first."""
    drops = []
    paired = paired_class_figures(results, comparison.from_stage, comparison.to_stage)
    for _, before, after in paired:
        if before is None or after is None:
            continue
        for metric in results.class_metrics:
            delta = difference(before.values[metric.id], after.values[metric.id])
            if delta is not None and delta * metric.sign < -TIE:
                words = f"{after.name} ({metric.label} {change_text(delta, metric.unit)})"
                drops.append((delta * metric.sign, words))
    return [words for _, words in sorted(drops)]


def gates_words(outcomes: Sequence[GateResult]) -> str:
    verdict = overall(outcome.verdict for outcome in outcomes)
    if not outcomes:
        return f"{verdict}: no gates are set"
    number = sum(outcome.verdict == verdict for outcome in outcomes)
    return f"{verdict}: {number} of {counted(len(outcomes), 'gate')}"


def check_words(check: GateCheck) -> str:
    value = "no value" if check.value is None else f"{check.value:.6g}"
    where = "" if check.slice is None else f"{check.slice or NO_TAG}: "
    return f"{where}{value} over {check.cases} of {check.cases_total} cases"


def incomplete_words(results: Results, gate: Gate, check: GateCheck) -> str:
    """Why a check with a value is INCOMPLETE, where its number of cases does not show it."""
    if check.verdict != "INCOMPLETE" or check.value is None or results.subset:
        return ""
    if check.cases < check.cases_total:
        subject = results.parities[gate.parity] if gate.parity else results
        stages = gate.stages[-1:] if gate.parity else gate.stages
        broken = cases_with_errors(results, gate_sources(results, gate))
        if (broken | ~scored_in_all(subject, stages))[results.headline].any():
            return ""
        if not gate.skip_undefined:
            return "; the others have no value for it (`skip_undefined = true` accepts that)"
    if gate.compares_with_itself:
        return "; it compares a stage with itself"
    return "".join(f"; {_doubt_clause(doubt)}" for doubt in gate_doubts(results, gate))


def _doubt_clause(doubt: Doubt) -> str:
    source = f"stage {doubt.source}"
    if doubt.source in _SOURCE_NAMES:
        source = _SOURCE_NAMES[doubt.source]
    if doubt.kind == "suspect":
        return f"{source} may be misread"
    return f"errors in {source} may have removed cases"


def doubt_lines(results: Results) -> list[str]:
    """A line for each source that is suspect or may have lost cases. They lead every summary."""
    lines = []
    for doubt in doubts(results):
        heading = "SUSPECT" if doubt.kind == "suspect" else "UNREAD RECORDS"
        line = f"{heading}: {_doubt_clause(doubt)}, so gates that rest on it cannot pass."
        line += f" {doubt.example.describe()}"
        if doubt.problems > 1:
            line += f" It is the first of {doubt.problems:,} such problems."
        can_confirm = doubt.kind == "suspect" and doubt.source != CASE_TABLE
        if can_confirm and _CONFIRM not in doubt.example.remedy:
            line += f" If it is read rightly, set {_CONFIRM} on its source."
        lines.append(line)
    return lines


def deciding_checks(outcome: GateResult) -> list[GateCheck]:
    """The checks that did not pass; if all did, the one closest to its limit."""
    short = [check for check in outcome.checks if check.verdict != "PASS"]
    if short or not outcome.checks:
        return sorted(short, key=lambda check: check.verdict)
    closest = max if outcome.gate.max is not None else min
    return [closest(outcome.checks, key=lambda check: check.value or 0)]


def registration_words(status: RegistrationStatus) -> str:
    if not status.registered:
        return "The gates were not registered, so they may have been set after seeing the results."
    if not status.same_gates:
        return "These are not the registered gates."
    if not status.same_protocol:
        return "These are the registered gates, but the protocol has changed since."
    stages = [_PRECEDENCE[when].format(stage) for stage, when in status.tested_stages.items()]
    return f"These are the registered gates and protocol. They {', and '.join(stages)}."


def subset_words(description: str, cases: int, corpus_cases: int) -> str:
    return f"SUBSET: only {cases} of the corpus's {corpus_cases} cases, filtered by {description}."


def derived_band_words(results: Results) -> str:
    """Says so where band scores rest on no trimap; empty otherwise."""
    columns = [stage.whole.counts.get("band_derived") for stage in results.stages.values()]
    derived = max((int(column.sum()) for column in columns if column is not None), default=0)
    width = results.protocol.band_width
    words = (
        f"unknown band derived from the reference, {width} px wide, in {counted(derived, 'case')}"
    )
    return words if derived else ""


def corpus_words(results: Results, task: Task) -> str:
    facts = [counted(len(results), f"{task.noun} case")]
    if task.uses_tolerance:
        facts.append(f"boundary tolerance {describe_tolerance(results.protocol.tolerance)}")
    facts.append(derived_band_words(results))
    facts += task.scorer.setting_words(results)
    for severity, noun in (("error", "problem"), ("warning", "warning")):
        number = sum(problem.severity == severity for problem in results.problems)
        if number:
            facts.append(counted(number, noun))
    return " · ".join(filter(None, facts))


def parity_words(pair: tuple[str, str], figures: StageMeans, cases_with_flips: int) -> str:
    if not figures.cases:
        return f"No case could be compared between {pair[0]} and {pair[1]}."
    if cases_with_flips:
        flipped = counted(int(figures["pooled_flipped_pixels"] or 0), "pixel")
        where = f"in {cases_with_flips} of {figures.cases} cases"
        text = f"{pair[1]} flips {flipped} against {pair[0]}, {where}."
    else:
        where = f"in {counted(figures.cases, 'case')}"
        text = f"{pair[1]} decides every pixel as {pair[0]} does, {where}."
    gap = figures.cases_total - figures.cases
    return f"{text} {counted(gap, 'more case')} could not be compared." if gap else text
