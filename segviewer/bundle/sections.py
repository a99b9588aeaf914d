"""The tables and charts of a bundle's summaries, by the section that shows them."""

from collections.abc import Sequence
from itertools import groupby

from segviewer.analysis import tables
from segviewer.analysis.aggregate_tables import aggregate_tables
from segviewer.analysis.candidates import candidates_table, describe_stage
from segviewer.analysis.corpus_figures import CorpusFigures
from segviewer.analysis.kinds import kinds_table
from segviewer.analysis.lead import lead_of
from segviewer.analysis.statement import statement
from segviewer.analysis.tables import Table
from segviewer.analysis.unreferenced import parity_tables
from segviewer.analysis.why import failure_tables, part_tables
from segviewer.bundle import charts
from segviewer.bundle.schema import Specification
from segviewer.model.config import REFERENCE
from segviewer.model.results import Results
from segviewer.model.review import Review

_NAMES = ("why", "stages", "comparisons", "figures", "held_out", "by_class", "breakdowns")


def sections(
    spec: Specification, results: Results, figures: CorpusFigures, reviews: Sequence[Review]
) -> dict[str, object]:
    if REFERENCE not in results.layers:
        return {name: [] for name in _NAMES} | {"stages": parity_tables(results)}
    lead, comparisons = lead_of(results).metric, []
    for each in figures.comparisons:
        pair = each.from_stage, each.to_stage
        shown = [
            tables.comparison_table(results, each),
            *tables.aggregate_change_tables(results, each),
        ]
        comparisons.append(
            {
                "answer": statement(results, pair, reviews).text,
                "tables": shown,
                "chart": charts.histogram(results, pair, lead),
            }
        )
    held_out = [each for each in figures.slices if each.held_out is not None]
    by_tag = groupby((s for s in figures.slices if s.held_out is None), lambda each: each.tag)
    grouped = [(tag, [*group]) for tag, group in by_tag]
    by_class = []
    if figures.classes:
        by_class = [tables.class_change_table(results, pair) for pair in spec.comparisons]
        by_class.append(tables.class_table(results, figures.classes))
    means = tables.means_tables(results, figures.stages)
    return {
        "why": _why(results, figures),
        "stages": [*_candidates(spec, results), means[0]],
        "comparisons": comparisons,
        "figures": means[1:] + aggregate_tables(results, spec.comparisons),
        "held_out": tables.slice_tables(results, held_out),
        "by_class": by_class,
        "breakdowns": [
            (tag, tables.slice_tables(results, each)) for tag, each in grouped if len(each) > 1
        ],
    }


def _why(results: Results, figures: CorpusFigures) -> list[Table]:
    if not figures.comparisons or not figures.comparisons[0].changed:
        return []
    first = figures.comparisons[0]
    pair = first.from_stage, first.to_stage
    found = [*part_tables(results, first), *failure_tables(results, pair)]
    if pair in results.error_kinds:
        found.insert(0, kinds_table(results, pair, results.error_kinds[pair], results.headline))
    return found


def _candidates(spec: Specification, results: Results) -> list[Table]:
    if len(spec.stages) < 3 or not spec.comparisons:
        return []
    descriptions = {name: describe_stage(s.about, s.facts) for name, s in spec.sources.items()}
    return [candidates_table(results, spec.comparisons[0][0], spec.gates, descriptions)]
