"""Notices mattes that hold transparency where opacity is meant."""

import numpy as np

from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.tasks.sense.findings import Specs, finding, invert_remedy

# At every pixel, the errors of a matte and of its complement add up to 1 at most.
_INVERTED_ERROR = 0.7


def check_mattes(results: Results, specs: Specs) -> list[Problem]:
    problems = []
    for stage, scores in results.stages.items():
        if not scores.scored.any():
            continue
        counts = scores.whole.counts
        error = np.mean(counts["abs_sum"][scores.scored] / counts["pixels"][scores.scored])
        if error >= _INVERTED_ERROR:
            cause = (
                f"Stage {stage} looks inverted: its mean absolute error is {error:.2f}, and that "
                f"of its complement is at most {1 - error:.2f}."
            )
            other = "If it shows the objects, invert the reference."
            problems.append(finding(stage, cause, f"{invert_remedy(stage, specs)} {other}"))
    return problems
