"""Works out the tables of the Overview. It runs off the GUI thread."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from segviewer.analysis import tables, wording
from segviewer.analysis.aggregate_tables import aggregate_tables
from segviewer.analysis.agreement import agreements
from segviewer.analysis.changes import compare
from segviewer.analysis.lead import lead_of
from segviewer.analysis.means import class_figures, confusion_matrix, stage_means
from segviewer.analysis.preference import dissent_tables, preference_tables, reason_tables
from segviewer.analysis.query import Query
from segviewer.analysis.slices import held_out_slices, slices
from segviewer.analysis.statement import pair_reviews
from segviewer.analysis.tables import Cell, Table
from segviewer.gui.state.loader import LoadedCorpus
from segviewer.gui.state.reviews import VERDICT_NAMES
from segviewer.model.config import REFERENCE
from segviewer.model.results import Results
from segviewer.model.review import Pair, Reviewer
from segviewer.model.staleness import is_stale
from segviewer.pixels import Array
from segviewer.review.ledger import Ledger
from segviewer.support.progress import Progress
from segviewer.workspace.explanation import Kinds, explain

MOST_SLICES = 300


@dataclass(frozen=True)
class DetailsContent:
    leading: list[Table]
    """The chosen comparison, which stands above the plots."""
    rest: list[Table]
    confusion: tuple[list[int], Array] | None


@dataclass(frozen=True)
class WhyContent:
    kinds: Kinds | None
    tables: list[Table]


def why_content(loaded: LoadedCorpus, pair: Pair, progress: Progress) -> WhyContent:
    assert loaded.results is not None
    explanation = explain(loaded.evaluation, loaded.results, pair, progress)
    found = explanation.tables()
    return WhyContent(explanation.kinds, found[1:] if explanation.kinds else found)


def stages_content(loaded: LoadedCorpus, pair: Pair) -> list[Table]:
    """All stages against the baseline. A lone stage has its scores here instead."""
    results = loaded.results
    assert results is not None
    if len(results.stages) == 1:
        return tables.means_tables(results, [stage_means(results, pair[0])])[:1]
    return loaded.evaluation.candidate_tables(results, pair[0])


def gates_content(loaded: LoadedCorpus) -> list[Table]:
    results, evaluation = loaded.results, loaded.evaluation
    assert results is not None
    if evaluation.parity_of or not loaded.gates:
        return tables.excluded_table(results)
    note = wording.registration_words(evaluation.registration(results))
    return [tables.gate_table(results, loaded.gates, note), *tables.excluded_table(results)]


def corpus_content(loaded: LoadedCorpus, pair: Pair, progress: Progress) -> DetailsContent:
    results, evaluation = loaded.results, loaded.evaluation
    assert results is not None
    paired = pair[0] != pair[1]
    shown = [pair] if paired else []
    pairs = list(dict.fromkeys([*shown, *evaluation.corpus.comparisons]))
    comparisons, whole_corpus = [], []
    for done, stages in enumerate(pairs):
        progress("Summing up", done, len(pairs))
        comparison = compare(results, stages)
        table = tables.comparison_table(results, comparison)
        whole_corpus += tables.aggregate_change_tables(results, comparison)
        comparisons.append(replace(table, note=wording.INTERVAL_NOTE) if not done else table)
    means = tables.means_tables(results, [stage_means(results, stage) for stage in results.stages])
    leading, rest = (comparisons[:1], comparisons[1:] + means) if paired else (means, comparisons)
    leading += aggregate_tables(results, pairs[:1])
    rest = whole_corpus + rest
    confusion = None
    if results.class_metrics and pair[1]:
        confusion = confusion_matrix(results, pair[1], results.headline)
        alone = tables.class_table(results, class_figures(results, pair[1]))
        rest.insert(0, tables.class_change_table(results, pair) if paired else alone)
    rest += tables.slice_tables(results, held_out_slices(results, pairs[:1]))
    if len(results.stages) > 1 and not results.subset:
        from segviewer.scoreboard.tables import scoreboard_tables  # It would delay the first photo.

        board = scoreboard_tables([results], [evaluation.corpus.name])
        rest += [replace(table, title=f"Scoreboard · {table.title}") for table in board]
    config = evaluation.corpus.config
    if stated := "\n".join(filter(None, (config.scope, *config.limitations))):
        rest.append(Table("Scope and limitations", [], [], stated))
    return DetailsContent(leading, rest, confusion)


def breakdown(results: Results, pair: Pair, tag: str) -> list[Table]:
    values = len(results.tags.slices(tag).names)
    if values > MOST_SLICES:
        lead = f"It has {values:,} values, too many to show. Use `segviewer score --by`."
        return [Table(f"By {tag}", [], [], lead)]
    pairs = [pair] if pair[0] != pair[1] else []
    shown = [part for part in slices(results, tag, pairs) if part.held_out is None]
    return tables.slice_tables(results, shown)[::-1]


def filtered_content(results: Results, pair: Pair, order: Array, words: str) -> list[Table]:
    chosen = np.zeros(len(results), np.bool_)
    chosen[order] = True
    # Held-out cases are never pooled with the rest, but may be looked at alone.
    if (chosen & results.headline).any():
        chosen &= results.headline
    if pair[0] == pair[1]:
        table = tables.means_tables(results, [stage_means(results, pair[0], chosen)])[0]
    else:
        table = tables.comparison_table(results, compare(results, pair, chosen))
    rows = [[Cell(cell.text, cell.tone) for cell in row] for row in table.rows]
    return [replace(table, title=f"Only the filtered cases: {words}", rows=rows, note="")]


def review_content(results: Results, pair: Pair, ledger: Ledger) -> list[Table]:
    fresh = pair_reviews(results, pair, ledger.reviews(pair))
    found = _verdict_tables(results, pair, ledger)
    if pair[0] != pair[1]:
        found += preference_tables(results, pair, fresh)
        if REFERENCE in results.layers:
            found += dissent_tables(results, pair, lead_of(results).metric, fresh)
    return [*found, *reason_tables(pair, fresh)]


def _verdict_tables(results: Results, pair: Pair, ledger: Ledger) -> list[Table]:
    given = [review for review in ledger.reviews(pair) if review.verdict]
    fresh = [review for review in given if not is_stale(review, results)]
    if not given:
        return []
    cases: dict[tuple[Reviewer, object], list[str]] = {}
    for review in fresh:
        cases.setdefault((review.reviewer, review.verdict), []).append(review.case_id)
    stale = Counter(review.reviewer for review in given if is_stale(review, results))
    rows = []
    for who in sorted({review.reviewer for review in given}):
        lists = [cases.get((who, verdict), []) for verdict in VERDICT_NAMES]
        counts = [
            Cell(str(len(ids)), query=Query(case_ids=tuple(ids)) if ids else None) for ids in lists
        ]
        blind = sum(review.blind for review in fresh if review.reviewer == who)
        rows.append(
            [Cell(who.name), Cell(who.kind), *counts, Cell(str(blind)), Cell(str(stale[who]))]
        )
    header = ["Reviewer", "Kind", *VERDICT_NAMES.values(), "Given blind", "Stale"]
    found = [Table(f"Verdicts on {' → '.join(pair)}", header, rows, text_columns=2)]
    if overlaps := agreements(fresh):
        found.append(tables.agreement_table(overlaps))
    return found
