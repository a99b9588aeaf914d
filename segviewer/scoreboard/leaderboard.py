"""A scoreboard as tables, for its page and for the window alike."""

from collections.abc import Mapping, Sequence

from segviewer.analysis.tables import Cell, Table, metric_heading
from segviewer.model.metric import SHARE, Metric
from segviewer.model.results import Results
from segviewer.model.text import NO_VALUE, counted
from segviewer.scoreboard.comparability import Entry, Split
from segviewer.scoreboard.standings import Standings, Values, ranks, standings

UNRANKED = "unranked"
NOT_SCORED = "not scored"
_SMALLEST_PLAIN = 0.01


def leaderboard_tables(results_list: Sequence[Results], names: Sequence[str] = ()) -> list[Table]:
    """`names` name the results that have no `split` tag; with no reference there is no table."""
    if not any(scores.scored.any() for each in results_list for scores in each.stages.values()):
        return []
    numbered = [f"corpus {number + 1}" for number in range(len(results_list))]
    names = names or (numbered if len(numbered) > 1 else ["the corpus"])
    entries = [Entry(each, name, name) for each, name in zip(results_list, names, strict=True)]
    board = standings(entries)
    return [*headline_tables(board), *split_tables(board)]


def figure_text(value: float | None, unit: str = SHARE) -> str:
    """Three decimals. An error too small for them keeps three in its mantissa."""
    if value is None:
        return NO_VALUE
    return f"{value:.3e}" if unit != SHARE and 0 < abs(value) < _SMALLEST_PLAIN else f"{value:.3f}"


def mean_words(board: Standings) -> str:
    splits = board.headline_splits
    return f"mean over {len(splits)} splits" if len(splits) > 1 else "mean over cases"


def scope_words(splits: Sequence[Split]) -> str:
    cases = counted(sum(split.cases for split in splits), "case")
    return f"{cases} of {', '.join(split.name for split in splits)}"


def headline_tables(board: Standings) -> list[Table]:
    splits = board.headline_splits
    ranked, caveats = board.complete(splits), " ".join(_caveats(board))
    title = f"Headline: {mean_words(board)}"
    if not ranked:
        reason = "No stage covers every case" if splits else "Every split is held out or unscored"
        words = f"{reason}, so nothing is ranked. {caveats}".strip()
        return [Table(title, [], [], words), *_gap_table(board)]
    scope = scope_words(splits)
    weight = "Every case weighs the same."
    if len(splits) > 1:
        weight = "The mean of the splits' means: every split weighs the same, whatever its size."
    means = {stage: board.mean_over_splits(stage) for stage in ranked}
    tables = [
        Table(
            title,
            _header(board.metrics),
            _ranked_rows(means, board.metrics, board.lead, _cases(splits)),
            f"Ranked by {board.lead.label}, on the {scope}. {caveats}".strip(),
            f"{weight} ↑ higher is better, ↓ lower is better.{_undefined_words(board, ranked)}",
        )
    ]
    if lead := board.pooled_lead:
        pooled = {stage: board.pooled(stage, splits) for stage in ranked}
        tables.append(
            Table(
                "Headline: pooled over pixels",
                _header(board.pooled_metrics),
                _ranked_rows(pooled, board.pooled_metrics, lead, _cases(splits)),
                f"Ranked by pooled {lead.label}, on the {scope}.",
                "From counts summed over the cases, so large cases and splits weigh more. "
                "These figures are not comparable with means.",
            )
        )
    return tables + _gap_table(board)


def _caveats(board: Standings) -> list[str]:
    caveats = []
    if board.subset_filter:
        caveats.append(f"SUBSET: only the cases with {board.subset_filter}.")
    if board.omitted_stages:
        caveats.append(f"SUBSET: these stages are left out: {', '.join(board.omitted_stages)}.")
    if held_out := [split.name for split in board.splits if split.held_out is not None]:
        caveats.append(f"Held out, and in no headline figure: {', '.join(held_out)}.")
    if unreferenced := sum(split.unreferenced for split in board.splits):
        caveats.append(f"Not scored for want of a reference: {counted(unreferenced, 'case')}.")
    measured = {metric.label for each in board.entries for metric in each.results.metrics}
    if dropped := sorted(measured - {metric.label for metric in board.metrics}):
        caveats.append(f"Not measured everywhere, so left out: {', '.join(dropped)}.")
    return caveats


def _undefined_words(board: Standings, stages: Sequence[str]) -> str:
    scores = [board.scores[stage, at.name] for stage in stages for at in board.headline_splits]
    labels = [m.label for m in board.metrics if any(s.coverage[m.id] < s.cases for s in scores)]
    return f" Not defined for every case: {', '.join(labels)}." if labels else ""


def _gap_table(board: Standings) -> list[Table]:
    gaps = {stage: board.gap(stage) for stage in board.stages if board.headline_splits}
    rows = [[Cell(stage), Cell(gap, "unsure")] for stage, gap in gaps.items() if gap]
    return [Table("Not in the headline", ["Stage", "Why"], rows, text_columns=2)] if rows else []


def split_tables(board: Standings) -> list[Table]:
    """None where the only split's table would repeat the headline."""
    if len(board.splits) == 1 and board.complete(board.headline_splits) == board.stages:
        return []
    return [_split_table(board, split) for split in board.splits]


def _split_table(board: Standings, split: Split) -> Table:
    complete = board.complete([split])
    means = {stage: board.scores[stage, split.name].means for stage in complete}
    rows = _ranked_rows(means, board.metrics, board.lead, _cases([split]))
    for stage in (stage for stage in board.stages if stage not in complete):
        scores = board.scores.get((stage, split.name))
        coverage = Cell(f"{board.cases(stage, split):,} of {split.cases:,}", "unsure")
        texts = [
            figure_text(scores.means[metric.id], metric.unit) if scores else NOT_SCORED
            for metric in board.metrics
        ]
        rows.append([Cell(stage), Cell(UNRANKED), coverage, *(Cell(t, "unsure") for t in texts)])
    for row in rows:
        scores = board.scores.get((row[0].text, split.name))
        for at, metric in enumerate(board.metrics, len(row) - len(board.metrics)):
            if scores and 0 < (covered := scores.coverage[metric.id]) < scores.cases:
                row[at] = Cell(f"{row[at].text} (of {covered:,})", row[at].tone)
    is_held_out = split.held_out is not None
    return Table(
        f"{'Held-out split' if is_held_out else 'Split'} {split.name}: mean over cases",
        _header(board.metrics),
        rows,
        f"In no headline figure: {split.held_out or 'no reason is given'}" if is_held_out else "",
        "An unranked stage lacks cases, so its means are not comparable with the others."
        * (len(complete) < len(board.stages)),
    )


def _header(metrics: Sequence[Metric]) -> list[str]:
    return ["Stage", "Rank", "Cases", *map(metric_heading, metrics)]


def _cases(splits: Sequence[Split]) -> Cell:
    cases = sum(split.cases for split in splits)
    return Cell(f"{cases:,} of {cases:,}")


def _ranked_rows(
    figures: Mapping[str, Values], metrics: Sequence[Metric], lead: Metric, cases: Cell
) -> list[list[Cell]]:
    places = {metric.id: ranks(figures, metric) for metric in metrics}

    def cell(stage: str, metric: Metric) -> Cell:
        column = places[metric.id]
        is_best = column[stage] == 1 and set(column.values()) != {1}
        return Cell(figure_text(figures[stage][metric.id], metric.unit), "good" if is_best else "")

    return [
        [Cell(stage), Cell(str(rank or UNRANKED)), cases, *(cell(stage, m) for m in metrics)]
        for stage, rank in places[lead.id].items()
    ]
