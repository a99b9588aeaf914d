"""A scoreboard as tables, for its page and for the window alike."""

from collections.abc import Mapping, Sequence

from segviewer.analysis.tables import Cell, Table, metric_heading
from segviewer.analysis.wording import doubt_lines
from segviewer.model.aggregate import Aggregate, by_family
from segviewer.model.metric import SHARE, Metric
from segviewer.model.results import Results
from segviewer.model.text import NO_VALUE, counted
from segviewer.scoreboard.comparability import Entry, Split
from segviewer.scoreboard.ranking import Ranking, SplitScores, Values, rank_stages, ranks

UNRANKED = "unranked"
NOT_SCORED = "not scored"
_SMALLEST_PLAIN = 0.01


def scoreboard_tables(results_list: Sequence[Results], names: Sequence[str] = ()) -> list[Table]:
    """`names` name the results that have no `split` tag; with no reference there is no table."""
    if not any(
        scores.scored.any() for results in results_list for scores in results.stages.values()
    ):
        return []
    numbered = [f"corpus {number + 1}" for number in range(len(results_list))]
    names = names or (numbered if len(numbered) > 1 else ["the corpus"])
    entries = [
        Entry(results, name=name, origin=name)
        for results, name in zip(results_list, names, strict=True)
    ]
    ranking = rank_stages(entries)
    return [*headline_tables(ranking), *split_tables(ranking)]


def figure_text(value: float | None, unit: str = SHARE) -> str:
    """Three decimals. An error too small for them keeps three in its mantissa."""
    if value is None:
        return NO_VALUE
    return f"{value:.3e}" if unit != SHARE and 0 < abs(value) < _SMALLEST_PLAIN else f"{value:.3f}"


def mean_text(ranking: Ranking) -> str:
    splits = ranking.headline_splits
    return f"mean over {len(splits)} splits" if len(splits) > 1 else "mean over cases"


def scope_text(splits: Sequence[Split]) -> str:
    cases = counted(sum(split.cases for split in splits), "case")
    return f"{cases} of {', '.join(split.name for split in splits)}"


def headline_tables(ranking: Ranking) -> list[Table]:
    splits = ranking.headline_splits
    ranked, caveats = ranking.complete(splits), " ".join(_caveats(ranking))
    title = f"Ranking by {mean_text(ranking)}"
    if not ranked:
        reason = "No stage covers every case" if splits else "Every split is held out or unscored"
        words = f"{reason}, so nothing is ranked. {caveats}".strip()
        return [Table(title, [], [], words), *_gap_table(ranking)]
    scope = scope_text(splits)
    weight = "Every case weighs the same."
    if len(splits) > 1:
        weight = (
            "The mean of the splits' means: every split weighs the same, whatever its size. "
            "It is not the headline figure of any bundle, and its winner can differ."
        )
    means = {stage: ranking.mean_over_splits(stage) for stage in ranked}
    tables = [
        Table(
            title,
            _header(ranking.metrics),
            _ranked_rows(means, ranking.metrics, ranking.lead, _cases(splits)),
            f"Ranked by {ranking.lead.label}, on the {scope}. {caveats}".strip(),
            f"{weight} ↑ higher is better, ↓ lower is better.{_undefined_text(ranking, ranked)}",
        )
    ]
    if lead := ranking.pooled_lead:
        pooled = {stage: ranking.pooled(stage, splits) for stage in ranked}
        tables.append(
            Table(
                "Ranking by figures pooled over pixels",
                _header(ranking.pooled_metrics),
                _ranked_rows(pooled, ranking.pooled_metrics, lead, _cases(splits)),
                f"Ranked by pooled {lead.label}, on the {scope}.",
                "From counts summed over the cases, so large cases and splits weigh more. "
                "These figures are not comparable with means.",
            )
        )
    note = "The mean of the splits' figures." if len(splits) > 1 else ""
    tables += _aggregate_tables(ranking, splits, heading="Ranking", note=note)
    return tables + _gap_table(ranking)


def _aggregate_tables(
    ranking: Ranking, splits: Sequence[Split], *, heading: str, note: str = ""
) -> list[Table]:
    """A table for each family of aggregates, of the stages that cover all of the splits."""
    values = {
        stage: ranking.aggregates_over_splits(stage, splits) for stage in ranking.complete(splits)
    }
    if not values:
        return []
    tables = []
    for family, aggregates in by_family(ranking.aggregates).items():
        if family.needs_scores:
            aggregates = [
                a for a in aggregates if any(v[a.id] is not None for v in values.values())
            ]
        if aggregates:
            lead = next((each for each in aggregates if each.id == ranking.lead_id), aggregates[0])
            rows = _ranked_rows(values, aggregates, lead, _cases(splits))
            words = f"Ranked by {lead.label}, on the {scope_text(splits)}."
            tables.append(
                Table(f"{heading}: {family.title}", _header(aggregates), rows, words, note)
            )
    return tables


def _caveats(ranking: Ranking) -> list[str]:
    caveats = [line for entry in ranking.entries for line in doubt_lines(entry.results)]
    if ranking.subset_filter:
        caveats.append(f"SUBSET: only the cases with {ranking.subset_filter}.")
    if ranking.omitted_stages:
        caveats.append(f"SUBSET: these stages are left out: {', '.join(ranking.omitted_stages)}.")
    if held_out := [split.name for split in ranking.splits if split.held_out is not None]:
        caveats.append(f"Held out, and in no headline figure: {', '.join(held_out)}.")
    if unreferenced := sum(split.unreferenced for split in ranking.splits):
        caveats.append(f"Not scored for want of a reference: {counted(unreferenced, 'case')}.")
    measured = {metric.label for entry in ranking.entries for metric in entry.results.metrics}
    if dropped := sorted(measured - {metric.label for metric in ranking.metrics}):
        caveats.append(f"Not measured everywhere, so left out: {', '.join(dropped)}.")
    return caveats


def _undefined_text(ranking: Ranking, stages: Sequence[str]) -> str:
    scores = [
        ranking.scores[stage, split.name] for stage in stages for split in ranking.headline_splits
    ]
    labels = [m.label for m in ranking.metrics if any(s.coverage[m.id] < s.cases for s in scores)]
    return f" Not defined for every case: {', '.join(labels)}." if labels else ""


def _gap_table(ranking: Ranking) -> list[Table]:
    gaps = {stage: ranking.gap(stage) for stage in ranking.stages if ranking.headline_splits}
    rows = [[Cell(stage), Cell(gap, "unsure")] for stage, gap in gaps.items() if gap]
    return [Table("Not ranked", ["Stage", "Why"], rows, text_columns=2)] if rows else []


def split_tables(ranking: Ranking) -> list[Table]:
    """None where the only split's table would repeat the headline."""
    if len(ranking.splits) == 1 and ranking.complete(ranking.headline_splits) == ranking.stages:
        return []
    tables = []
    for split in ranking.splits:
        heading = (
            f"Split {split.name}" if split.held_out is None else f"Held-out split {split.name}"
        )
        tables += [
            _split_table(ranking, split),
            *_aggregate_tables(ranking, [split], heading=heading),
        ]
    return tables


def _split_table(ranking: Ranking, split: Split) -> Table:
    complete = ranking.complete([split])
    means = {stage: ranking.scores[stage, split.name].means for stage in complete}
    rows = _ranked_rows(means, ranking.metrics, ranking.lead, _cases([split]))
    for stage in (stage for stage in ranking.stages if stage not in complete):
        scores = ranking.scores.get((stage, split.name))
        coverage = Cell(f"{ranking.cases(stage, split):,} of {split.cases:,}", "unsure")
        texts = [
            figure_text(scores.means[metric.id], metric.unit) if scores else NOT_SCORED
            for metric in ranking.metrics
        ]
        rows.append([Cell(stage), Cell(UNRANKED), coverage, *(Cell(t, "unsure") for t in texts)])
    for row in rows:
        if scores := ranking.scores.get((row[0].text, split.name)):
            _add_coverage(row, scores, ranking.metrics)
    title = f"Split {split.name}: mean over cases"
    lead = note = ""
    if split.held_out is not None:
        title = f"Held-out split {split.name}: mean over cases"
        lead = f"In no headline figure: {split.held_out or 'no reason is given'}"
    if len(complete) < len(ranking.stages):
        note = "An unranked stage lacks cases, so its means are not comparable with the others."
    return Table(title, _header(ranking.metrics), rows, lead=lead, note=note)


def _add_coverage(row: list[Cell], scores: SplitScores, metrics: Sequence[Metric]) -> None:
    """Marks each mean that covers only some of the scored cases. Means are the last cells."""
    for column, metric in enumerate(metrics, start=len(row) - len(metrics)):
        covered = scores.coverage[metric.id]
        if 0 < covered < scores.cases:
            row[column] = Cell(f"{row[column].text} (of {covered:,})", row[column].tone)


def _header(metrics: Sequence[Metric | Aggregate]) -> list[str]:
    return ["Stage", "Rank", "Cases", *map(metric_heading, metrics)]


def _cases(splits: Sequence[Split]) -> Cell:
    cases = sum(split.cases for split in splits)
    return Cell(f"{cases:,} of {cases:,}")


def _ranked_rows(
    figures: Mapping[str, Values],
    metrics: Sequence[Metric | Aggregate],
    lead: Metric | Aggregate,
    cases: Cell,
) -> list[list[Cell]]:
    places = {metric.id: ranks(figures, metric) for metric in metrics}

    def cell(stage: str, metric: Metric | Aggregate) -> Cell:
        column = places[metric.id]
        is_best = column[stage] == 1 and set(column.values()) != {1}
        return Cell(figure_text(figures[stage][metric.id], metric.unit), "good" if is_best else "")

    return [
        [Cell(stage), Cell(str(rank or UNRANKED)), cases, *(cell(stage, m) for m in metrics)]
        for stage, rank in places[lead.id].items()
    ]
