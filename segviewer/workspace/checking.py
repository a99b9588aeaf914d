"""Verifies bundles, lending the verifier an engine with no cache."""

from dataclasses import replace
from pathlib import Path

from msgspec.structs import replace as changed

from segviewer.bundle.stored import StoredBundle
from segviewer.bundle.verification import Rescorer, Verification, verify_bundle
from segviewer.model.config import RESERVED_NAMES
from segviewer.scoring.runner import Runner
from segviewer.sources.base import Corpus
from segviewer.support.progress import Progress
from segviewer.workspace.measuring import Measurer
from segviewer.workspace.opening import open_corpus
from segviewer.workspace.settings import with_protocol


def rescorer(runner: Runner, progress: Progress, corpus: Path | None = None) -> Rescorer:
    def as_recorded(bundle: StoredBundle) -> Corpus:
        assert corpus is not None
        return _as_recorded(corpus, bundle)

    def rescoring(_: str, done: int, total: int) -> None:
        progress("Re-scoring", done, total)

    measurer = Measurer(None, runner)
    return Rescorer(lambda each: measurer.score(each, rescoring), as_recorded if corpus else None)


def verify(bundle: Path, corpus: Path | None, runner: Runner, progress: Progress) -> Verification:
    return verify_bundle(bundle, rescorer(runner, progress, corpus), progress)[0]


def _as_recorded(path: Path, bundle: StoredBundle) -> Corpus:
    """The corpus's files under the bundle's protocol and thresholds, whatever its own are now."""
    corpus, spec, protocol = open_corpus(path), bundle.spec, bundle.results.protocol
    if protocol.only_predicted != corpus.task.protocol.only_predicted:
        corpus = open_corpus(path, changed(corpus.config, protocol=protocol))
    sources = {}
    for name, source in corpus.sources.items():
        if name in spec.stages:
            threshold = spec.sources[name].options.get("threshold")
            cut = threshold if isinstance(threshold, int | float) else None
            sources[name] = replace(source, spec=changed(source.spec, threshold=cut))
        elif name in RESERVED_NAMES:
            sources[name] = source
    config = changed(corpus.config, gate=tuple(spec.gates))
    return with_protocol(replace(corpus, config=config, sources=sources), protocol)
