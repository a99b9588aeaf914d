"""The corpus that a bundle is checked against."""

from dataclasses import dataclass, replace

from msgspec.structs import replace as changed

from segviewer.analysis.registration import Registered
from segviewer.bundle.stored import StoredBundle
from segviewer.model.config import RESERVED_NAMES
from segviewer.model.protocol import ScoringProtocol
from segviewer.sources.base import Corpus
from segviewer.tasks import make_task


@dataclass(frozen=True)
class Original:
    corpus: Corpus
    """It has the cases that the bundle's protocol selects."""
    protocol: ScoringProtocol
    """The corpus's own."""
    registered: Registered | None
    stored: StoredBundle | None = None
    """The pack or bundle that holds the corpus, if it is no folder."""

    def as_recorded(self, bundle: StoredBundle) -> Corpus:
        """Its files under the bundle's protocol, thresholds and gates, whatever its own are."""
        spec, protocol, sources = bundle.spec, bundle.results.protocol, {}
        for name, source in self.corpus.sources.items():
            if name in spec.stages:
                stated = spec.sources[name].options.get("threshold")
                threshold = stated if isinstance(stated, int | float) else None
                options = changed(source.spec, threshold=threshold)
                if self.corpus.task.kind.lists_objects and not source.is_stored:
                    min_score = spec.sources[name].options.get("min_score")
                    options = changed(options, min_score=min_score)
                sources[name] = replace(source, spec=options)
            elif name in RESERVED_NAMES:
                sources[name] = source
        return replace(
            self.corpus,
            config=changed(self.corpus.config, gate=tuple(spec.gates), protocol=protocol),
            task=make_task(self.corpus.task.name, protocol),
            sources=sources,
        )
