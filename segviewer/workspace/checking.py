"""Verifies a bundle, against its corpus if that is given."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from msgspec.structs import replace as changed

from segviewer.analysis.registration import in_force
from segviewer.bundle.checks.original import Original
from segviewer.bundle.container import open_reader
from segviewer.bundle.recognition import looks_like_bundle
from segviewer.bundle.schema import Mismatch
from segviewer.bundle.stored import read_specification
from segviewer.bundle.verification import Verification, verify_bundle
from segviewer.engine.runner import Runner
from segviewer.model.config import PHOTOS
from segviewer.model.protocol import ScoringProtocol
from segviewer.replay.corpus import open_corpus
from segviewer.review.registrations import REGISTRATIONS_NAME, read_registrations
from segviewer.sources.named import NamedSources
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress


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
    original = None
    if corpus and looks_like_bundle(corpus):
        refuse_named_sources(corpus, named)
        original = _stored_original(corpus, progress)
    elif corpus:
        original = _folder_original(corpus, named, _recorded_protocol(bundle))
    return verify_bundle(bundle, runner, progress, original)[0]


def refuse_named_sources(bundle: Path, named: NamedSources | None) -> None:
    if named:
        raise InputError(
            f"{bundle} is a bundle or a pack, whose sources and task cannot be changed.",
            "Open its corpus instead, or leave out the options that name sources.",
        )


def _stored_original(path: Path, progress: Progress) -> Original:
    verification, stored = verify_bundle(path, None, progress)
    if stored is None or not verification.ok:
        raise InputError(f"{path} is damaged: {verification.failures[0]}.", "Get a fresh copy.")
    contents, corpus = stored.spec.contents, stored.corpus(from_visuals=False)
    if not contents.masks:
        raise InputError(f"{path} holds no masks to re-score.", "Give the corpus, or a pack of it.")
    sources = {n: each for n, each in corpus.sources.items() if n != PHOTOS or contents.photos}
    return Original(
        replace(corpus, sources=sources),
        protocol=stored.results.protocol,
        registered=stored.spec.registered,
        stored=stored,
    )


def _recorded_protocol(bundle: Path) -> ScoringProtocol | None:
    """None if the specification is damaged, which verifying will report."""
    with open_reader(bundle) as reader, suppress(Mismatch):
        return read_specification(reader).scoring_protocol
    return None


def _folder_original(
    path: Path, named: NamedSources | None, recorded: ScoringProtocol | None
) -> Original:
    corpus = open_corpus(path, named=named)
    own = corpus.task.protocol
    # This setting decides which cases there are, so it cannot be applied after opening.
    if recorded and recorded.only_predicted != own.only_predicted:
        corpus = open_corpus(path, changed(corpus.config, protocol=recorded))
    registered = in_force(read_registrations(corpus.root / REGISTRATIONS_NAME))
    return Original(corpus, protocol=own, registered=registered)
