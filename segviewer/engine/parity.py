"""Scores one stage against another, for parity checks and for the gates on them."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec.structs import replace as changed

from segviewer.cache.store import Cache
from segviewer.engine.change_work import ChangeTally
from segviewer.engine.emptied import check_emptied
from segviewer.engine.loading import CaseLoader
from segviewer.engine.runner import Runner
from segviewer.engine.scoring import score_corpus
from segviewer.model.config import PHOTOS, REFERENCE
from segviewer.model.gate import parity_pairs
from segviewer.model.objects import PhotoMatches
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.sources.base import Corpus
from segviewer.support.allocator import release_freed_memory
from segviewer.support.progress import Progress
from segviewer.tasks import parity_task


def score_with_parities(
    corpus: Corpus,
    cache: Cache | None,
    runner: Runner,
    progress: Progress,
    *,
    tally: ChangeTally | None = None,
) -> Results:
    """Scores the corpus, and the parity of the pairs that `parity_pairs` names."""
    results = score_corpus(corpus, cache, runner, progress, tally=tally)
    release_freed_memory()
    results = check_emptied(results, corpus, CaseLoader(corpus, cache))
    pairs = parity_pairs(corpus.config.gate, corpus.stages, has_reference=corpus.has_reference)
    parities = {
        pair: score_corpus(parity_corpus(corpus, pair), cache, runner, progress, "Parity")
        for pair in pairs
    }
    return replace(
        results,
        parities=parities,
        declared_aggregates=corpus.aggregates,
        detections=_detections(corpus),
        lead=corpus.config.lead,
    )


def _detections(corpus: Corpus) -> dict[str, Sequence[PhotoMatches]] | None:
    sources = [corpus.sources[stage] for stage in corpus.stages]
    found = {source.name: source.detections() for source in sources if source.detections}
    return found if (found or corpus.had_detections) and not corpus.reference_stage else None


def parity_corpus(corpus: Corpus, pair: Pair) -> Corpus:
    """The second stage, with the first as its reference."""
    corpus.require_stages(*pair)
    sources = {REFERENCE: replace(corpus.sources[pair[0]], name=REFERENCE)}
    sources |= {name: corpus.sources[name] for name in (PHOTOS, pair[1]) if name in corpus.sources}
    task = parity_task(corpus.task)
    # Stored layers of another kind are not decisions yet, so they are read like any file.
    decides_anew = task.kind.name != corpus.task.kind.name
    for name, source in sources.items():
        if source.is_stored and decides_anew:
            sources[name] = replace(source, is_stored=False)
    return replace(
        corpus,
        name=f"{corpus.name}: parity of {pair[1]} with {pair[0]}",
        config=changed(corpus.config, compare=(), gate=()),
        task=task,
        reference_stage=pair[0],
        sources=sources,
        problems=tuple(each for each in corpus.problems if each.source in pair),
    )
