"""Runs the engine for a corpus, and for the further questions that can be asked of it."""

from dataclasses import dataclass, replace

from msgspec.structs import replace as changed

from segviewer.cache.store import Cache
from segviewer.engine.parity import score_with_parities
from segviewer.engine.runner import Runner
from segviewer.engine.scoring import score_corpus
from segviewer.model.config import PHOTOS, REFERENCE
from segviewer.model.results import Results
from segviewer.sources.base import Corpus
from segviewer.support.progress import Progress
from segviewer.tasks import sweeps


@dataclass(frozen=True)
class Measurer:
    cache: Cache | None
    runner: Runner

    def score(self, corpus: Corpus, progress: Progress) -> Results:
        """With the parity of each pair that a gate names."""
        return score_with_parities(corpus, self.cache, self.runner, progress)

    def tolerance_sweep(self, corpus: Corpus, progress: Progress) -> Results:
        sources = {name: source for name, source in corpus.sources.items() if name != PHOTOS}
        swept = replace(corpus, task=sweeps.tolerance_sweep(corpus.task), sources=sources)
        return score_corpus(swept, self.cache, self.runner, progress, "Sweeping the tolerance")

    def threshold_sweep(self, corpus: Corpus, stage: str, progress: Progress) -> Results:
        source = corpus.sources[stage]
        # Without its threshold, so that moving that does not sweep again.
        soft = replace(source, spec=changed(source.spec, threshold=None))
        swept = replace(
            corpus,
            task=sweeps.threshold_sweep(corpus.task, inverted=source.spec.invert),
            sources={REFERENCE: corpus.sources[REFERENCE], stage: soft},
        )
        return score_corpus(swept, self.cache, self.runner, progress, "Sweeping the threshold")
