"""The scores of a corpus, as Python programs see them."""

from collections.abc import Iterator
from typing import Literal

from segviewer.analysis import changes, gates, means
from segviewer.api.notebook import scores_html, scores_text
from segviewer.model.comparison import Comparison, StageMeans
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.workspace.evaluation import (
    Evaluation,
)


class Scores:
    """Every score of a corpus. Made by `Workspace.score`."""

    def __init__(self, results: Results, evaluation: Evaluation) -> None:
        self._results = results
        self._corpus = evaluation.corpus
        self._gates = evaluation.corpus.config.gate
        # Arrays have no `init` command to show what was detected.
        self._notes = () if evaluation.store.is_on_disk else evaluation.corpus.notes

    def __repr__(self) -> str:
        return scores_text(self._results, self._corpus, self._notes)

    def _repr_html_(self) -> str:
        return scores_html(self._results, self._corpus, self._notes)

    @property
    def problems(self) -> tuple[Problem, ...]:
        """Each has `case_id`, `source`, `file`, `cause`, `remedy` and `severity`."""
        return self._results.problems

    def means(self, stage: str) -> StageMeans:
        """Index it by metric id, or `pooled_` and an id; it has `cases` and `cases_total`."""
        return means.stage_means(self._results, stage)

    def compare(self, from_stage: str, to_stage: str) -> Comparison:
        """Index it by metric id for `delta`, `improved`, `declined`, `tied` and the interval."""
        return changes.compare(self._results, (from_stage, to_stage))

    def gate(self) -> Literal["PASS", "FAIL", "INCOMPLETE"]:
        """The verdict of all the corpus's gates together."""
        return gates.overall(each.verdict for each in gates.decide_all(self._results, self._gates))

    def rows(self) -> Iterator[dict[str, str | float | None]]:
        """`case_id`, `stage`, each metric and each tag, for every scored case and stage.

        A tag that has the name of another key gains the prefix `tag_`.
        """
        results = self._results
        metric_ids = [metric.id for metric in results.metrics]
        tag_keys = _tag_keys(
            list(results.tags.without_attributes()), taken={"case_id", "stage", *metric_ids}
        )
        for index, case_id in enumerate(results.case_ids):
            tags = {key: results.tags[tag][index] for tag, key in tag_keys.items()}
            for stage, columns in results.stages.items():
                if columns.scored[index]:
                    scores = {name: results.score(index, stage, name) for name in metric_ids}
                    yield {"case_id": case_id, "stage": stage, **scores, **tags}


def _tag_keys(tags: list[str], taken: set[str]) -> dict[str, str]:
    keys = {}
    for tag in tags:
        key = tag
        while key in taken or (key != tag and key in tags):
            key = f"tag_{key}"
        keys[tag] = key
    return keys
