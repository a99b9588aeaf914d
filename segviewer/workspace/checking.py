"""Verifies bundles, lending the verifier an engine with no cache."""

from dataclasses import replace
from pathlib import Path

from msgspec.structs import replace as changed

from segviewer.bundle.container import looks_like_bundle
from segviewer.bundle.stored import StoredBundle
from segviewer.bundle.verification import Rescorer, Verification, verify_bundle
from segviewer.engine.runner import Runner
from segviewer.model.config import PHOTOS, RESERVED_NAMES
from segviewer.replay.corpus import open_corpus
from segviewer.sources.base import Corpus
from segviewer.sources.named import NamedSources
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress
from segviewer.workspace.measuring import Measurer
from segviewer.workspace.settings import with_protocol


def rescorer(
    runner: Runner,
    progress: Progress,
    corpus: Path | None = None,
    named: NamedSources | None = None,
) -> Rescorer:
    def as_recorded(bundle: StoredBundle) -> Corpus:
        assert corpus is not None
        return _as_recorded(corpus, named, bundle, progress)

    def rescoring(_: str, done: int, total: int) -> None:
        progress("Re-scoring", done, total)

    measurer = Measurer(None, runner)
    return Rescorer(lambda each: measurer.score(each, rescoring), as_recorded if corpus else None)


def verify(
    bundle: Path,
    corpus: Path | None,
    runner: Runner,
    progress: Progress,
    named: NamedSources | None = None,
) -> Verification:
    """`named` gives the sources of `corpus`, as they were given when the bundle was exported."""
    if named and corpus is None:
        raise InputError("Sources are named, but no corpus is.", "Give its folder with --corpus.")
    if corpus and looks_like_bundle(corpus):
        refuse_named_sources(corpus, named)
    return verify_bundle(bundle, rescorer(runner, progress, corpus, named), progress)[0]


def refuse_named_sources(bundle: Path, named: NamedSources | None) -> None:
    if named:
        raise InputError(
            f"{bundle} is a bundle or a pack, whose sources and task cannot be changed.",
            "Open its corpus instead, or leave out the options that name sources.",
        )


def _stored_corpus(path: Path, progress: Progress) -> Corpus:
    verification, stored = verify_bundle(path, None, progress)
    if stored is None or not verification.ok:
        raise InputError(f"{path} is damaged: {verification.failures[0]}.", "Get a fresh copy.")
    contents, corpus = stored.spec.contents, stored.corpus(from_visuals=False)
    if not contents.masks:
        raise InputError(f"{path} holds no masks to re-score.", "Give the corpus, or a pack of it.")
    sources = {n: each for n, each in corpus.sources.items() if n != PHOTOS or contents.photos}
    return replace(corpus, sources=sources)


def _as_recorded(
    path: Path, named: NamedSources | None, bundle: StoredBundle, progress: Progress
) -> Corpus:
    """The corpus's files under the bundle's protocol and thresholds, whatever its own are now."""
    spec, protocol, is_stored = bundle.spec, bundle.results.protocol, looks_like_bundle(path)
    corpus = _stored_corpus(path, progress) if is_stored else open_corpus(path, named=named)
    if not is_stored and protocol.only_predicted != corpus.task.protocol.only_predicted:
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
