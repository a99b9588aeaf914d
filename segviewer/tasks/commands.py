"""Commands: binary masks, each of which answers one request about a picture."""

from collections import Counter

from segviewer.model.commands import COMMANDS_TASK, PAIR_TAG
from segviewer.model.config import REFERENCE
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.tasks.mask import MaskTask
from segviewer.tasks.parity import MaskParity


class CommandsTask(MaskTask):
    name = COMMANDS_TASK
    noun = "command"
    # Picking the wrong object matters here, far more than the finish of its outline.
    lead_metric = "iou"

    def suspicions(self, results: Results) -> list[Problem]:
        pairs = results.tags.get(PAIR_TAG, ())
        members = Counter(pairs)
        return super().suspicions(results) + [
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


class CommandsParity(MaskParity):
    name = f"{COMMANDS_TASK}-parity"
