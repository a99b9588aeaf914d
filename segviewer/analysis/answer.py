"""The answer: one statement, in plain words, of what a comparison shows.

A change is better or worse only when its interval excludes zero. What went the wrong way, and what
did not change, is always said beside the gains.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from msgspec.structs import replace

from segviewer.analysis.changes import compare
from segviewer.analysis.lead import lead_of, reported_figure
from segviewer.analysis.means import paired_class_figures, stage_means
from segviewer.analysis.query import Query
from segviewer.analysis.tables import Tone, headline_query
from segviewer.analysis.wording import Finding, finding_of, interval_words
from segviewer.model.aggregate import Aggregate
from segviewer.model.comparison import Change, Comparison
from segviewer.model.grouping import FEW_GROUPS
from segviewer.model.metric import TIE, Metric
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.model.text import change_text, counted, score_text
from segviewer.pixels import Array
from segviewer.pixels.objects import NO_OBJECT

Figure = Metric | Aggregate
_TONES: dict[Finding, Tone] = {"better": "good", "worse": "bad", "unclear": "", "same": ""}
_MOST_NAMED = 5
_LOWEST_SCORE_TO_COLLAPSE = 0.1


@dataclass(frozen=True)
class Sentence:
    """One sentence of the answer. `query` finds the cases that it is about."""

    text: str
    tone: Tone = ""
    query: Query | None = None
    role: Literal["headline", "worse", "figures", "cases", "caveat"] = "caveat"
    short: str = ""
    """The same in a few words, for a bar with little room. Empty if it may be left out there."""


@dataclass(frozen=True)
class Answer:
    """The headline comes first. `changes` are those that the answer states, in its order."""

    pair: Pair
    sentences: list[Sentence]
    changes: list[tuple[Figure, Change]]

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)


def unchanged_text(pair: Pair, cases: int) -> str:
    """Says that the later stage has the earlier one's masks."""
    return f"{pair[1]} changed nothing: it equals {pair[0]} in {counted(cases, 'case')}."


def answer_for(results: Results, pair: Pair, wrong_references: Array | None = None) -> Answer:
    """For two stages, or for one that is given twice."""
    if pair[0] == pair[1]:
        return _lone_answer(results, pair[0])
    return answer(results, compare(results, pair), wrong_references)


def answer(
    results: Results, comparison: Comparison, wrong_references: Array | None = None
) -> Answer:
    """`wrong_references` marks the cases whose reference a reviewer has called wrong."""
    pair, lead = (comparison.from_stage, comparison.to_stage), lead_of(results)
    changes = stated_changes(results, comparison)
    if not comparison.cases:
        text = f"No case is scored in both {pair[0]} and {pair[1]}."
        if not comparison.cases_total:
            text = "Every case is held out or excluded."
        return Answer(pair, [Sentence(text, "unsure", role="headline", short=text)], [])
    if comparison.changed or any(abs(change.delta or 0) > TIE for _, change in changes):
        sentences = [
            _headline(pair, *changes[0]),
            *_other_figures(changes[1:]),
            _cases(results, comparison[lead.metric.id], lead.metric),
            *_classes(results, pair),
        ]
    else:
        text = unchanged_text(pair, comparison.cases)
        sentences = [Sentence(text, "unsure", role="headline", short=f"{pair[1]} changed nothing")]
    sentences += _caveats(results, comparison)
    if wrong_references is not None and (wrong_references & results.headline).any():
        sentences.append(_without_marked(results, pair, lead.figure, wrong_references))
    return Answer(pair, sentences, changes)


def stated_changes(results: Results, comparison: Comparison) -> list[tuple[Figure, Change]]:
    """The lead, one figure for each metric, and whatever else the reader must not miss."""
    lead = lead_of(results).figure
    figures: list[Figure] = [lead]
    figures += [reported_figure(results, m) for m in results.metrics if not m.is_detail]
    figures += [each for each in results.declared_aggregates if each.is_in_answer]
    worse = [each for each in figures if finding_of(comparison[each.id], each) == "worse"]
    explained = {each.family for each in worse if isinstance(each, Aggregate)}
    rest: list[Figure] = [metric for metric in results.metrics if metric.is_detail]
    for aggregate in results.declared_aggregates:
        if not (
            aggregate.family.is_detail or aggregate.case_metric or aggregate.family in explained
        ):
            rest.append(aggregate)
    figures += [each for each in rest if finding_of(comparison[each.id], each) == "worse"]
    distinct = {figure.id: figure for figure in figures}.values()
    return [
        (f, comparison[f.id]) for f in distinct if f is lead or comparison[f.id].delta is not None
    ]


def _headline(pair: Pair, figure: Figure, change: Change) -> Sentence:
    finding, size = finding_of(change, figure), change_text(change.delta, figure.unit)
    values = " to ".join(score_text(value, figure.unit) for value in (change.before, change.after))
    evidence = "no interval, as it rests on one photo or group"
    if change.ci_low is not None:
        evidence = f"95% interval {interval_words(change, figure.unit)}"
    details = f"({values}; {evidence})"
    if change.delta is None:
        text = short = f"{figure.label} has no value in both {pair[0]} and {pair[1]}"
    elif finding in ("better", "worse"):
        text = f"{pair[1]} is {finding} than {pair[0]} in {figure.label}: {size} {details}"
        short = f"{finding.capitalize()}: {figure.label} {size}"
    else:
        size += _direction(change)
        text = f"{pair[1]} shows no clear change from {pair[0]} in {figure.label}: {size} {details}"
        short = f"No clear change: {figure.label} {change_text(change.delta, figure.unit)}"
    return Sentence(f"{text}.", _TONES[finding], role="headline", short=short)


def _direction(change: Change) -> str:
    return ", the wrong way" if change.worse else ""


def _other_figures(changes: Sequence[tuple[Figure, Change]]) -> Iterator[Sentence]:
    found: dict[Finding, list[str]] = {"worse": [], "better": [], "unclear": [], "same": []}
    worse_names = []
    for figure, change in changes:
        finding = finding_of(change, figure)
        words = figure.label
        if finding != "same":
            words += f" {change_text(change.delta, figure.unit)}{_per_case(figure)}"
        if finding == "unclear" and change.worse:
            words += " (the wrong way)"
        found[finding].append(words)
        worse_names += [figure.label] if finding == "worse" else []
    if found["worse"]:
        short = f"Worse: {', '.join(worse_names)}"
        yield Sentence(f"Clearly worse: {', '.join(found['worse'])}.", "bad", None, "worse", short)
    if found["better"]:
        yield Sentence(f"Clearly better: {', '.join(found['better'])}.", "good", role="figures")
    if found["unclear"]:
        yield Sentence(f"No clear change: {', '.join(found['unclear'])}.", role="figures")
    if found["same"]:
        yield Sentence(f"Unchanged: {', '.join(found['same'])}.", role="figures")


def _per_case(figure: Figure) -> str:
    return " a photo" if isinstance(figure, Metric) and figure.unit == "objects" else ""


def _cases(results: Results, change: Change, metric: Metric) -> Sentence:
    short = f"{change.declined:,} of {counted(change.cases, 'case')} got worse"
    others = f"{change.improved:,} got better and {change.tied:,} stayed the same"
    text = f"{short} in {metric.label}; {others}."
    query = replace(headline_query(results), outcome=(metric.id, "declined"))
    return Sentence(text, "", query if change.declined else None, "cases", short)


def _classes(results: Results, pair: Pair) -> Iterator[Sentence]:
    """A better mean can hide a class that was lost."""
    if not results.class_metrics:
        return
    metric = results.class_metrics[0]
    collapsed = []
    for _, before, after in paired_class_figures(results, *pair):
        old, new = ((side and side.values[metric.id]) or 0.0 for side in (before, after))
        if before and after and old >= _LOWEST_SCORE_TO_COLLAPSE and new < old / 2:
            collapsed.append((new - old, f"{after.name} ({old:.2f} to {new:.2f})"))
    if collapsed:
        names = _named([words for _, words in sorted(collapsed)])
        short = f"{counted(len(collapsed), 'class')} collapsed"
        yield Sentence(f"Lost over half of their {metric.label}: {names}.", "bad", short=short)
    yield from _never_predicted(results, pair[1])


def _never_predicted(results: Results, stage: str) -> Iterator[Sentence]:
    cells = results.stage(stage).confusion
    cells = cells[results.headline[cells[:, 0]]]
    absent = set(cells[:, 1].tolist()) - {*cells[:, 2].tolist(), NO_OBJECT, results.protocol.ignore}
    if absent:
        names = _named([results.class_name(class_id) for class_id in sorted(absent)])
        yield Sentence(f"In the reference, but never predicted by {stage}: {names}.", "bad")


def _named(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f", and {more} more" if more > 0 else "")


def _caveats(results: Results, comparison: Comparison) -> Iterator[Sentence]:
    if gap := comparison.cases_total - comparison.cases:
        text = f"{gap:,} of {counted(comparison.cases_total, 'case')} could not be compared"
        query = replace(headline_query(results), outcome=("", "unscored"))
        short = f"covers {comparison.cases:,} of {comparison.cases_total:,}"
        yield Sentence(f"{text}.", "unsure", query, short=short)
    if 1 < comparison.groups < FEW_GROUPS and comparison.changed:
        noun = f"groups by {results.tags.group}" if results.tags.group else "photos"
        text = f"The intervals rest on only {comparison.groups} {noun}, so they may be too narrow."
        yield Sentence(text, "unsure", short=f"only {comparison.groups} {noun.split()[0]}")
    yield from _scope(results, comparison.to_stage)


def _scope(results: Results, stage: str) -> Iterator[Sentence]:
    if empty := stage_means(results, stage).both_empty:
        text = f"In {counted(empty, 'case')}, both {stage} and the reference are empty"
        yield Sentence(f"{text}, which scores as perfect.", "unsure")
    if excluded := np.flatnonzero(results.excluded).tolist():
        query = Query(case_ids=tuple(results.case_ids[at] for at in excluded), chosen_as="excluded")
        short = f"{len(excluded):,} excluded"
        yield Sentence(f"Excluded: {counted(len(excluded), 'case')}.", "unsure", query, short=short)
    if held_out := int(np.count_nonzero(~results.headline & ~results.excluded)):
        yield Sentence(f"Held out: {counted(held_out, 'case')}.")


def _without_marked(results: Results, pair: Pair, figure: Figure, marked: Array) -> Sentence:
    change = compare(results, pair, results.headline & ~marked, only=[figure.id])[figure.id]
    cases = np.flatnonzero(marked & results.headline).tolist()
    text = (
        f"Without the {counted(len(cases), 'case')} whose reference is marked as wrong, "
        f"{figure.label} changes by {change_text(change.delta, figure.unit)} "
        f"(95% interval {interval_words(change, figure.unit)})."
    )
    case_ids = tuple(results.case_ids[at] for at in cases)
    return Sentence(text, query=Query(case_ids=case_ids, chosen_as="wrong references"))


def _lone_answer(results: Results, stage: str) -> Answer:
    means, figure = stage_means(results, stage), lead_of(results).figure
    short = f"{figure.label} {score_text(means[figure.id], figure.unit)}"
    text = f"{stage} has {short}, over {means.cases:,} of {counted(means.cases_total, 'case')}."
    if not means.cases_total:
        text = short = "Every case is held out or excluded."
    sentences = [Sentence(text, role="headline", short=short)]
    if means.cases < means.cases_total:
        query = replace(headline_query(results), outcome=("", "unscored"))
        text = f"{counted(means.cases_total - means.cases, 'case')} could not be scored."
        short = f"covers {means.cases:,} of {means.cases_total:,}"
        sentences.append(Sentence(text, "unsure", query, short=short))
    if results.class_metrics:
        sentences += _never_predicted(results, stage)
    return Answer((stage, stage), [*sentences, *_scope(results, stage)], [])
