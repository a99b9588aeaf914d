"""Referring segmentation: binary masks, each of which answers one command about a photo."""

from collections import Counter

from segviewer.model.aggregate import Aggregate
from segviewer.model.config import REFERENCE
from segviewer.model.problem import Problem
from segviewer.model.referring import PAIR_TAG
from segviewer.model.results import Results
from segviewer.tasks.mask_scorer import MaskScorer
from segviewer.tasks.referring_aggregates import REFERRING_AGGREGATES
from segviewer.tasks.sense.findings import Specs


class ReferringScorer(MaskScorer):
    """Scores masks that answer commands, where the worst mistake is to pick the wrong object."""

    lead_metric = "iou"
    judges_whole_objects = True

    @property
    def aggregates(self) -> tuple[Aggregate, ...]:
        return REFERRING_AGGREGATES

    def corpus_warnings(self, results: Results, specs: Specs) -> list[Problem]:
        pairs = results.tags.get(PAIR_TAG, ())
        members = Counter(pairs)
        return super().corpus_warnings(results, specs) + [
            Problem(
                case_id,
                REFERENCE,
                "",
                f"It is alone in the pair {pair!r}, so paired correctness leaves it out.",
                "Add its partner, or remove its `pair`.",
                "warning",
            )
            for case_id, pair in zip(results.case_ids, pairs, strict=False)
            if pair and members[pair] == 1
        ]
