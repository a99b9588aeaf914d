"""The plain sentences that the terminal, the window and bundles all use."""

from collections.abc import Sequence
from typing import Literal

from segviewer.analysis.doubts import Doubt, cases_with_errors, doubts
from segviewer.analysis.estimates import scored_in_all
from segviewer.analysis.gates import gate_doubts, gate_sources, overall, unguarded_results
from segviewer.analysis.registration import RegistrationStatus
from segviewer.model.aggregate import Aggregate
from segviewer.model.comparison import Change, Comparison, StageMeans
from segviewer.model.config import CASE_TABLE, REFERENCE, TRIMAPS
from segviewer.model.gate import Gate, GateCheck, GateResult
from segviewer.model.metric import SHARE, TIE, Metric
from segviewer.model.results import Results
from segviewer.model.text import NO_TAG, NO_VALUE, change_text, counted
from segviewer.model.tolerance import describe_tolerance
from segviewer.tasks.base import Task

INTERVAL_NOTE = (
    "Intervals are seeded 95% bootstraps over photos or groups. They describe this corpus, and are "
    "not a test of significance."
)
_CONFIRM = "`confirmed = true`"
_SOURCE_NAMES = {REFERENCE: "the reference", TRIMAPS: "the trimaps", CASE_TABLE: "the case table"}
_PRECEDENCE = {
    "preceded": "were registered before stage {} existed",
    "existed": "were registered after stage {} existed",
    "replaced": "were registered when stage {} already existed, with other masks",
    "renamed": "were registered when the masks of stage {} already existed under another name",
}


Finding = Literal["better", "worse", "unclear", "same"]


def finding_of(change: Change, figure: Metric | Aggregate) -> Finding:
    """Better or worse only where the interval excludes zero."""
    if change.ci_low is None or change.ci_high is None or change.delta is None:
        return "same" if change.delta is not None and abs(change.delta) <= TIE else "unclear"
    low, high = sorted((change.ci_low * figure.sign, change.ci_high * figure.sign))
    # A skewed interval can lie wholly to one side of a change that points the other way.
    gain = change.delta * figure.sign
    if min(low, gain) > TIE:
        return "better"
    if max(high, gain) < -TIE:
        return "worse"
    return "same" if max(abs(low), abs(high), abs(gain)) <= TIE else "unclear"


def change_words(change: Change, figure: Metric | Aggregate) -> str:
    """A change with what it shows. A loss whose interval spans zero only went the wrong way."""
    text, finding = change_text(change.delta, figure.unit), finding_of(change, figure)
    if finding in ("better", "worse"):
        return f"{text} ({finding})"
    return f"{text} (wrong way)" if change.worse else text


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


def gates_words(outcomes: Sequence[GateResult]) -> str:
    verdict = overall(outcome.verdict for outcome in outcomes)
    if not outcomes:
        return f"{verdict}: no gates are set"
    number = sum(outcome.verdict == verdict for outcome in outcomes)
    return f"{verdict}: {number} of {counted(len(outcomes), 'gate')}"


def gate_unit(results: Results, gate: Gate) -> str:
    """The unit of a gate's metric; empty if that is not known."""
    figures = {each.id: each for each in results.class_metrics} | results.figures
    return figures[gate.metric].unit if gate.metric in figures and not gate.parity else ""


def check_words(check: GateCheck, gate: Gate, unit: str) -> str:
    def amount(value: float) -> str:
        return change_text(value, SHARE) if unit == SHARE and gate.compare else f"{value:.6g}"

    where = "" if check.slice is None else f"{check.slice or NO_TAG}: "
    value = "no value" if check.value is None else amount(check.value)
    text = f"{where}{value} over {check.cases} of {check.cases_total} cases"
    if check.lowest_gain is not None:
        text += f"; interval from {amount(check.lowest_gain)}"
    elif gate.confident:
        text += "; no interval, as it rests on one photo or group"
    if check.largest_drop is not None:
        text += f"; worst case {amount(0.0 - check.largest_drop)}"
    if check.declined_share is not None:
        text += f"; {check.declined_share:.1%} declined"
    return text


def incomplete_words(results: Results, gate: Gate, check: GateCheck, gates: Sequence[Gate]) -> str:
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
    text = "".join(f"; {_doubt_clause(doubt)}" for doubt in gate_doubts(results, gate))
    if more := unguarded_results(results, gate, gates):
        text += (
            f"; {gate.tested_stage} has {more:,} more unmatched results, which lower no score here "
            '(add a gate on ap, or set `unmatched = "ignore"` under [protocol])'
        )
    return text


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
    """The checks that did not pass, worst first; if all did, the one closest to its limit."""
    sign = 1 if outcome.gate.max is None else -1
    ordered = sorted(outcome.checks, key=lambda check: (check.verdict, (check.value or 0) * sign))
    return [check for check in ordered if check.verdict != "PASS"] or ordered[:1]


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
    if excluded := int(results.excluded.sum()):
        facts.append(f"{excluded:,} excluded")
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
