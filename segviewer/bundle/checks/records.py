"""Checks the specification, the problems and the reviews against the cases."""

from collections.abc import Iterator

import numpy as np

from segviewer.analysis.registration import registration_status
from segviewer.bundle.differences import differences
from segviewer.bundle.documents import Documents, Json, as_json
from segviewer.bundle.formats import FORMATS
from segviewer.bundle.formats.base import restricted
from segviewer.bundle.per_case.reviews import review_of
from segviewer.bundle.recount.rules import Records
from segviewer.bundle.specification import encodings_used
from segviewer.bundle.stored import StoredBundle
from segviewer.model.config import PHOTOS, REFERENCE
from segviewer.model.staleness import is_stale


def record_faults(bundle: StoredBundle, documents: Documents) -> Iterator[str]:
    """What is wrong with `per-case.json`, apart from its scores."""
    results, keys = bundle.results, FORMATS[bundle.spec.format_version].keys
    if len(set(results.case_ids)) != len(results):
        yield "a case appears twice"
    yield from _unexplained_gaps(bundle)
    for entry in bundle.reviews:
        if entry.case_id not in results.index_of:
            yield f"a review is of the unknown case {entry.case_id}"
        elif entry.stale != is_stale(review_of(entry), results):
            yield f"the review of {entry.case_id} says stale is {entry.stale}, against its hashes"
    # Parsing passes over unknown keys and fills in missing ones; neither may go unseen.
    for name, stated, parsed in (
        ("problems", documents.problems, results.problems),
        ("reviews", documents.reviews, bundle.reviews),
    ):
        expected = restricted(as_json(parsed), keys, name)
        if stated != expected:
            yield from differences(stated, expected, name)


def _unexplained_gaps(bundle: StoredBundle) -> Iterator[str]:
    results = bundle.results
    if REFERENCE not in results.layers:
        return
    explained = {problem.case_id for problem in results.problems if problem.severity == "error"}
    for stage, scores in results.stages.items():
        for index in np.flatnonzero(~scores.scored).tolist():
            if results.case_ids[index] not in explained:
                yield f"case {results.case_ids[index]} lacks a {stage} score; no problem says why"


def specification_faults(bundle: StoredBundle, records: Records) -> Iterator[str]:
    spec = bundle.spec
    bundle_format = FORMATS[spec.format_version]
    expected = restricted(_expected_specification(bundle), bundle_format.keys, "specification")
    expected["slice_tags"] = bundle_format.rules.slice_tags(records)
    yield from differences(records.spec, expected)
    layout = spec.versions.get("summary_layout")
    if layout != bundle_format.layout and layout not in bundle_format.older_layouts:
        yield (
            f"this release knows no summary layout {layout!r} in format {spec.format_version}; "
            "if a later release wrote it, upgrade segviewer"
        )
    if spec.lead is not None and spec.lead not in bundle.results.figures:
        yield f"its lead, {spec.lead!r}, is none of its figures"
    if spec.subset and spec.subset.corpus_cases < spec.subset.cases:
        yield "its subset has more cases than the corpus"


def _expected_specification(bundle: StoredBundle) -> Json:
    """The specification, with every value that follows from the rest worked out again."""
    spec, results = bundle.spec, bundle.results
    bundle_format = FORMATS[spec.format_version]
    digest = results.protocol.digest(spec.task)
    expected: Json = as_json(spec) | as_json(bundle_format.definitions(results))
    expected["cases"] = len(results)
    expected["protocol"] = results.protocol.spelled_out()
    expected["protocol_digest"] = digest
    expected["bootstrap"] = bundle_format.bootstrap
    for name, source in expected["sources"].items():
        source["identity"] = None if name == PHOTOS else results.identity(name)
        source["cases"] = int(np.count_nonzero(results.layers[name].present))
        source["encodings"] = encodings_used(results, name)
    identities = {stage: expected["sources"][stage]["identity"] for stage in spec.stages}
    status = as_json(registration_status(spec.registered, spec.gates, digest, identities))
    if spec.subset:
        expected["subset"]["cases"] = len(results)
        # Whether the gates came first depends on the masks of the cases that were left out.
        if status["tested_stages"].keys() == spec.registration.tested_stages.keys():
            status["tested_stages"] = spec.registration.tested_stages
    expected["registration"] = status
    return expected
