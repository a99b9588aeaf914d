"""Builds `specification.json`: what was measured, on what, and how."""

from collections.abc import Sequence

import cv2
import msgspec
import numpy as np
import PIL

from segviewer.analysis import bootstrap
from segviewer.analysis.command_figures import figure_ids
from segviewer.analysis.examples import eligible_cases
from segviewer.analysis.registration import Registered, registration_status
from segviewer.analysis.slices import grouping_tags
from segviewer.bundle.schema import (
    BUNDLE_FORMAT,
    BUNDLE_KIND,
    Contents,
    MetricDefinition,
    SourceRecord,
    Specification,
    SubsetRecord,
)
from segviewer.bundle.summaries import layout_version
from segviewer.model.commands import COMMAND_FIGURES
from segviewer.model.config import PHOTOS
from segviewer.model.metric import Metric
from segviewer.model.results import Results
from segviewer.model.review import ExampleEdits
from segviewer.sources.base import Corpus, Source
from segviewer.support.version import __version__

BOOTSTRAP = {
    "resamples": bootstrap.RESAMPLES,
    "seed": bootstrap.SEED,
    "method": "95% percentile interval of the mean change, resampling photos; descriptive only",
}


def runtime_versions() -> dict[str, str]:
    return {
        "segviewer": __version__,
        "numpy": np.__version__,
        "opencv": cv2.__version__,
        "pillow": PIL.__version__,
    }


def definitions(metrics: Sequence[Metric]) -> list[MetricDefinition]:
    return [
        MetricDefinition(
            m.id,
            m.label,
            m.definition,
            "higher" if m.higher_is_better else "lower",
            m.unit,
            m.pools,
        )
        for m in metrics
    ]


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
    part = results.subset
    subset = SubsetRecord(part.filter, len(results), part.corpus_cases) if part else None
    spec = Specification(
        kind=BUNDLE_KIND,
        format_version=BUNDLE_FORMAT,
        name=corpus.name,
        task=results.task,
        cases=len(results),
        stages=list(results.stages),
        comparisons=list(corpus.comparisons),
        metrics=definitions(results.metrics),
        class_metrics=definitions(results.class_metrics),
        protocol=results.protocol.spelled_out(),
        protocol_digest=digest,
        bootstrap=BOOTSTRAP,
        sources={n: _source_record(each, results, origin) for n, each in corpus.sources.items()},
        classes={str(label): spec for label, spec in results.classes.items()},
        tags=list(results.tags),
        slice_tags=grouping_tags(results),
        gates=list(corpus.config.gate),
        registered=registered,
        registration=registration_status(registered, corpus.config.gate, digest, whole_identities),
        scope=corpus.config.scope,
        limitations=list(corpus.config.limitations),
        missing_metadata=_missing_metadata(corpus, results),
        detected=origin.detected if origin else list(corpus.notes),
        subset=subset,
        contents=contents,
        versions=runtime_versions() | {"summary_layout": layout_version()},
        figures={f.id: f.definition for f in COMMAND_FIGURES if f.id in figure_ids(results)},
    )
    # Through JSON and back, so that summaries see exactly what a verifier will.
    return msgspec.json.decode(msgspec.json.encode(spec, order="sorted"), type=Specification)
