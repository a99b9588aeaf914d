"""The one figure that is the headline everywhere, and the metric that orders the cases."""

from dataclasses import dataclass

from segviewer.analysis.means import stage_means
from segviewer.model.aggregate import Aggregate
from segviewer.model.metric import Metric
from segviewer.model.results import Results
from segviewer.tasks import task_type
from segviewer.tasks.base import Task


@dataclass(frozen=True)
class Lead:
    """`figure` is a metric, which stands for its mean, or an aggregate."""

    figure: Metric | Aggregate
    metric: Metric


def lead_metric_id(task: Task, aggregates: tuple[Aggregate, ...], wanted: str | None) -> str:
    """The metric by which single cases are ordered and chosen."""
    if any(metric.id == wanted for metric in task.metrics):
        return wanted or ""
    chosen = next((each for each in aggregates if each.id == wanted), None)
    return (chosen and chosen.case_metric) or task.lead_metric


def reported_figure(results: Results, metric: Metric) -> Metric | Aggregate:
    """The metric's mean, or the aggregate that its field reports instead."""
    known = [results.figures[each] for each in metric.headline_figures if each in results.figures]
    return known[0] if known else metric


def lead_of(results: Results) -> Lead:
    scorer = task_type(results.task).scorer
    default = next((m for m in results.metrics if m.id == scorer.lead_metric), results.metrics[0])
    wanted = results.figures.get(results.lead or "")
    if isinstance(wanted, Metric):
        return Lead(reported_figure(results, wanted), wanted)
    if wanted:
        return Lead(wanted, results.metric(wanted.case_metric) if wanted.case_metric else default)
    for figure_id in (each for each in scorer.lead_figures if each in results.figures):
        values = [stage_means(results, stage)[figure_id] for stage in results.stages]
        if values and None not in values:
            return Lead(results.figures[figure_id], default)
    return Lead(reported_figure(results, default), default)
