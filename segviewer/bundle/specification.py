"""Builds `specification.json`: what was measured, on what, and how."""

import cv2
import numpy as np
import PIL

from segviewer.analysis.examples import eligible_cases
from segviewer.analysis.registration import Registered, registration_status
from segviewer.analysis.slices import grouping_tags
from segviewer.bundle.formats.base import BundleFormat
from segviewer.bundle.schema import (
    BUNDLE_KIND,
    Contents,
    SourceRecord,
    Specification,
    SubsetRecord,
)
from segviewer.model.config import PHOTOS
from segviewer.model.results import Results
from segviewer.model.review import ExampleEdits
from segviewer.sources.base import Corpus, Source
from segviewer.support.libraries import library_versions
from segviewer.support.version import __version__


def runtime_versions() -> dict[str, str]:
    return {
        "segviewer": __version__,
        "numpy": np.__version__,
        "opencv": cv2.__version__,
        "pillow": PIL.__version__,
    }


def recorded_versions() -> dict[str, str]:
    """With every library that reads pixels, so that a verifier can name one that differs."""
    libraries = {name.lower(): version for name, version in library_versions().items()}
    return libraries | runtime_versions()


def encodings_used(results: Results, source: str) -> dict[str, int]:
    column, found = results.layers[source], dict[str, int]()
    for (_, encoding), count in zip(
        column.kinds, np.bincount(column.kind[column.present]), strict=False
    ):
        if encoding and count:
            found[encoding] = found.get(encoding, 0) + int(count)
    return found


def _source_record(source: Source, results: Results, origin: Specification | None) -> SourceRecord:
    first_read = origin.sources[source.name] if origin else None
    return SourceRecord(
        source.label,
        first_read.format if first_read else source.format,
        source.rule,
        source.spec.about,
        first_read.options if first_read else source.spec.reading_options(),
        encodings_used(results, source.name),
        int(np.count_nonzero(results.layers[source.name].present)),
        None if source.name == PHOTOS else results.identity(source.name),
        source.facts,
    )


def _missing_metadata(corpus: Corpus, results: Results) -> list[str]:
    config, missing = corpus.config, []
    if not config.scope:
        missing.append("No scope is stated.")
    if not config.limitations:
        missing.append("No limitations are stated.")
    if unexplained := [name for name in corpus.stages if not corpus.sources[name].spec.about]:
        missing.append(f"Nothing says how these stages were made: {', '.join(unexplained)}.")
    uncredited = int(np.count_nonzero(~eligible_cases(results, ExampleEdits(), public=True)))
    if corpus.has_photos and uncredited:
        missing.append(f"{uncredited} of {len(results)} cases lack full photo attribution.")
    return missing


def specification(
    bundle_format: BundleFormat,
    *,
    corpus: Corpus,
    results: Results,
    registered: Registered | None,
    contents: Contents,
    whole_identities: dict[str, str],
    origin: Specification | None = None,
) -> Specification:
    """`whole_identities` are the stages' over the whole corpus, even in a subset's bundle.

    `origin` is that of the pack which is being exported: it knows how the sources were read.
    """
    digest = results.protocol.digest(results.task)
    definitions = bundle_format.definitions(results)
    part = results.subset
    subset = SubsetRecord(part.filter, len(results), part.corpus_cases) if part else None
    return Specification(
        kind=BUNDLE_KIND,
        format_version=bundle_format.version,
        name=corpus.name,
        task=results.task,
        cases=len(results),
        stages=list(results.stages),
        comparisons=list(corpus.comparisons),
        metrics=definitions.metrics,
        class_metrics=definitions.class_metrics,
        protocol=results.protocol.spelled_out(),
        protocol_digest=digest,
        bootstrap=bundle_format.bootstrap,
        sources={n: _source_record(each, results, origin) for n, each in corpus.sources.items()},
        classes={str(label): spec for label, spec in results.classes.items()},
        tags=list(results.tags),
        slice_tags=[tag for tag in grouping_tags(results) if tag not in results.tags.attributes],
        gates=list(corpus.config.gate),
        registered=registered,
        registration=registration_status(registered, corpus.config.gate, digest, whole_identities),
        scope=corpus.config.scope,
        limitations=list(corpus.config.limitations),
        missing_metadata=_missing_metadata(corpus, results),
        detected=origin.detected if origin else list(corpus.notes),
        subset=subset,
        contents=contents,
        versions=recorded_versions() | {"summary_layout": bundle_format.layout},
        figures=definitions.figures,
        group=results.tags.group,
        attributes=list(results.tags.attributes),
        lead=results.lead,
        conclusion=corpus.config.conclusion,
    )
