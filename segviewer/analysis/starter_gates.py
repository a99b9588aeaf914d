"""A first set of gates, for a user who has none."""

from segviewer.analysis.lead import lead_of
from segviewer.model.gate import Gate
from segviewer.model.metric import SHARE
from segviewer.model.results import Results
from segviewer.model.review import Pair

_LARGEST_MEAN_LOSS = 0.005
_LARGEST_CASE_LOSS = 0.1
_MOST_GUARDS = 2


def starter_gates(results: Results, pair: Pair) -> list[Gate]:
    """A clear gain in the headline figure, little loss in the other shares, and no ruined case."""
    lead = lead_of(results)
    gates = [Gate(lead.figure.id, compare=pair, min_gain=0, confident=True)]
    others = [
        metric
        for metric in results.metrics
        if metric.unit == SHARE and not metric.is_detail and metric.id != lead.figure.id
    ]
    for number, metric in enumerate(others[:_MOST_GUARDS]):
        case_loss = None if number else _LARGEST_CASE_LOSS
        gates.append(
            Gate(metric.id, compare=pair, min_gain=-_LARGEST_MEAN_LOSS, max_case_drop=case_loss)
        )
    return gates
