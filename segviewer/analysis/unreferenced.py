"""What can be said of stages that have no reference: how far they agree, and which is preferred."""

from collections.abc import Sequence

import numpy as np

from segviewer.analysis import tables, wording
from segviewer.analysis.answer import Answer, Sentence
from segviewer.analysis.means import stage_means
from segviewer.analysis.preference import preference_words, preferences
from segviewer.analysis.query import Query
from segviewer.model.results import Results
from segviewer.model.review import Pair, Review
from segviewer.model.text import counted


def unreferenced_answer(results: Results, pair: Pair, reviews: Sequence[Review]) -> Answer:
    """`reviews` are the pair's fresh ones."""
    present = results.layers[pair[0]].present & results.layers[pair[1]].present
    changed = int(np.count_nonzero(results.changed(*pair) & results.headline))
    cases = counted(int(np.count_nonzero(present & results.headline)), "case")
    short = f"{pair[1]} differs from {pair[0]} in {changed:,} of {cases}"
    query = Query(outcome=("", "changed")) if changed else None
    sentences = [Sentence(f"There is no reference. {short}.", "", query, "headline", short)]
    for each in preferences(results, reviews):
        rate = "" if each.rate is None else f"{each.rate:.0%} prefer {pair[1]}"
        basis = f"{each.reviewer_kind}, {'sample' if each.is_sampled else 'queue'}"
        short = rate and f"{rate} ({basis})"
        sentences.append(Sentence(preference_words(pair, each), role="figures", short=short))
    if len(sentences) == 1 and changed:
        text = "Only verdicts can say which is better; audit a random sample to estimate that."
        sentences.append(Sentence(text, "unsure", short="no verdicts yet"))
    return Answer(pair, sentences, [])


def parity_tables(results: Results, leading: Pair | None = None) -> list[tables.Table]:
    """How far each stage agrees with the first. The table of the `leading` pair comes first."""
    found = []
    for pair in sorted(results.parities, key=lambda each: each != leading):
        parity = results.parities[pair]
        means = stage_means(parity, pair[1])
        flipped = np.nan_to_num(parity.column(pair[1], "flipped_pixels")) * parity.headline
        table = tables.means_tables(parity, [means])[0]
        lead = wording.parity_words(pair, means, int(np.count_nonzero(flipped)))
        title = f"Agreement of {pair[1]} with {pair[0]}"
        found.append(tables.Table(title, table.header, table.rows, lead, table.note))
    return found
