"""The wording of the top bar's headline. It gives figures of the pair shown, and of no other."""

from collections.abc import Sequence
from dataclasses import dataclass

from segviewer.analysis import wording
from segviewer.analysis.answer import Answer, Sentence
from segviewer.analysis.gates import overall
from segviewer.analysis.query import Query
from segviewer.analysis.tables import VERDICT_TONES
from segviewer.model.gate import Gate, GateResult
from segviewer.model.review import Pair
from segviewer.model.text import counted


@dataclass(frozen=True)
class HeadlinePart:
    """A phrase of the headline, and where a click on it leads."""

    text: str
    tone: str = ""
    query: Query | None = None
    """Finds the cases that a click lists. With none, it opens the Overview."""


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
        return [HeadlinePart("no gate on this pair", "soft")] if outcomes else []
    text = wording.gates_words(own)
    if not any(pair[1] in outcome.gate.stages for outcome in own):
        text += f" on {pair[0]}"
    tone = VERDICT_TONES[overall(outcome.verdict for outcome in own)]
    parts = [HeadlinePart(text, tone)]
    if others := len(outcomes) - len(own):
        text = f"{counted(others, 'gate')} on other stages"
        parts.append(HeadlinePart(text, "soft"))
    return parts


def answer_versions(answer: Answer) -> list[Headline]:
    """The answer from fullest to shortest. No version hides that something is clearly worse."""
    headline, *rest = (sentence for sentence in answer.sentences if sentence.short)
    warnings = [sentence for sentence in rest if sentence.tone in ("bad", "unsure")]
    full = [_part(sentence) for sentence in (headline, *rest)]
    adverse = [_part(sentence) for sentence in (headline, *warnings)]
    if not warnings:
        return [full, adverse]
    is_bad = any(sentence.tone == "bad" for sentence in warnings)
    text = "other figures are worse" if is_bad else counted(len(warnings), "caveat")
    shortest = [full[0], HeadlinePart(text, "bad" if is_bad else "unsure")]
    cases = [_part(sentence) for sentence in rest if sentence.role == "cases"]
    return [full, adverse, shortest + cases, shortest]


def _part(sentence: Sentence) -> HeadlinePart:
    query = None if sentence.role == "headline" else sentence.query
    return HeadlinePart(sentence.short, sentence.tone, query)
