"""What every command that shows results begins with: the doubts, and the answer."""

import textwrap
from collections.abc import Mapping

from segviewer.analysis import wording
from segviewer.analysis.answer import Answer
from segviewer.analysis.doubts import doubts
from segviewer.cli.output import print_json, say
from segviewer.model.results import Results
from segviewer.workspace.evaluation import Evaluation

_LINE_WIDTH = 100


def print_results_json(results: Results, document: Mapping[str, object]) -> None:
    """The doubts come first, since they qualify every figure."""
    print_json({**document, "doubts": doubts(results)}, first="doubts")


def print_doubts(results: Results) -> None:
    for line in wording.doubt_lines(results):
        say(line)


def print_answer(answer: Answer) -> None:
    for sentence in answer.sentences:
        for line in textwrap.wrap(
            sentence.text, _LINE_WIDTH, subsequent_indent="  ", break_on_hyphens=False
        ):
            say(line)


def print_heading(evaluation: Evaluation, results: Results, answer: Answer | None = None) -> None:
    """`answer` stands in for that of the first comparison."""
    print_doubts(results)
    if results.subset:
        say(wording.subset_words(results.subset.filter, len(results), results.subset.corpus_cases))
    if evaluation.has_answer:
        print_answer(answer or evaluation.answer(results))
        say()
    say(f"{evaluation.corpus.name}: {wording.corpus_words(results, evaluation.corpus.task)}")
    say()
