"""The wording of the top bar's headline. It gives figures of the pair shown, and of no other."""

from collections.abc import Sequence
from dataclasses import dataclass

from segviewer.analysis import wording
from segviewer.analysis.gates import overall
from segviewer.analysis.query import Outcome
from segviewer.analysis.tables import VERDICT_TONES, change_tone
from segviewer.model.comparison import Change, Comparison, StageMeans
from segviewer.model.gate import Gate, GateResult
from segviewer.model.metric import Metric
from segviewer.model.review import Pair
from segviewer.model.text import change_text, counted, score_text


@dataclass(frozen=True)
class HeadlinePart:
    """A phrase of the headline, and where a click on it leads."""

    text: str
    tone: str = ""
    opens_summary: bool = False
    lists: tuple[str, Outcome] | None = None
    """The outcome whose cases a click lists."""


Headline = list[HeadlinePart]


def _is_on_pair(gate: Gate, pair: Pair) -> bool:
    """A gain has a direction, so its gate belongs only to the same stages in the same order."""
    if gate.compare:
        return gate.compare == pair
    return set(gate.stages) <= set(pair)


def gate_parts(outcomes: Sequence[GateResult], pair: Pair) -> Headline:
    """The verdict of the pair's gates. Others are counted, so that it is not taken for theirs."""
    own = [outcome for outcome in outcomes if _is_on_pair(outcome.gate, pair)]
    if not own:
        return (
            [HeadlinePart("no gate on this pair", "soft", opens_summary=True)] if outcomes else []
        )
    text = wording.gates_words(own)
    if not any(pair[1] in outcome.gate.stages for outcome in own):
        text += f" on {pair[0]}"
    tone = VERDICT_TONES[overall(outcome.verdict for outcome in own)]
    parts = [HeadlinePart(text, tone, opens_summary=True)]
    if others := len(outcomes) - len(own):
        text = f"{counted(others, 'gate')} on other stages"
        parts.append(HeadlinePart(text, "soft", opens_summary=True))
    return parts


def figure_versions(
    figures: Comparison | StageMeans, lead: Metric, metrics: Sequence[Metric]
) -> list[Headline]:
    """The figures in words, from fullest to shortest. No version hides that something got worse."""
    if not figures.cases_total:
        return [[HeadlinePart("every case is held out", "unsure", opens_summary=True)]]
    coverage = []
    if figures.cases < figures.cases_total:
        text = f"covers {figures.cases} of {figures.cases_total}"
        coverage.append(HeadlinePart(text, "unsure", lists=("", "unscored")))
    if isinstance(figures, StageMeans):
        mean = score_text(figures[lead.id], lead.unit)
        return [[*coverage, HeadlinePart(f"mean {lead.short} {mean}")]]
    return [coverage + version for version in _comparison_versions(figures, lead, metrics)]


def _comparison_versions(
    comparison: Comparison, lead: Metric, metrics: Sequence[Metric]
) -> list[Headline]:
    if not comparison.cases:
        return [[]]
    if not comparison.changed:
        return [[HeadlinePart(f"changed 0 of {comparison.cases} cases", "unsure")]]
    by_id = {metric.id: metric for metric in metrics}
    change = comparison[lead.id]
    short = _change_part(change, lead)
    full = _change_part(change, lead, f"  {change.improved}/{change.declined}/{change.tied}")
    worse = [other for other in comparison.changes if other.worse and other is not change]
    if not worse:
        return [[full], [short]]
    details = [_change_part(other, by_id[other.metric]) for other in worse]
    names = ", ".join(by_id[other.metric].short for other in worse)
    named = HeadlinePart(f"{names} WORSE", "bad", opens_summary=True)
    count = HeadlinePart(f"{len(worse)} more WORSE", "bad", opens_summary=True)
    return [[full, *details], [full, named], [full, count], [short, count]]


def _change_part(change: Change, metric: Metric, suffix: str = "") -> HeadlinePart:
    text = f"{metric.short} {change_text(change.delta, metric.unit)}"
    if change.worse:
        text += " WORSE"
    return HeadlinePart(text + suffix, change_tone(change), lists=(metric.id, "declined"))
