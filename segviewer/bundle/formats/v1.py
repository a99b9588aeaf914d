"""Format 1, as release 0.1.0 wrote it. Frozen: the samples in `tests/compat` hold it."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from segviewer.bundle.columns import Details, ResultColumns
from segviewer.bundle.differences import differences
from segviewer.bundle.documents import Documents, Json
from segviewer.bundle.entries import ClassEntry
from segviewer.bundle.formats import v1_csv, v1_definitions
from segviewer.bundle.formats.base import BundleFormat, restricted
from segviewer.bundle.layout import verdict_faults
from segviewer.bundle.recount import changes, gates, means, referring, slices
from segviewer.bundle.recount.aggregates import AGGREGATES
from segviewer.bundle.recount.cases import records_of, recounted_scores
from segviewer.bundle.recount.formulas import FORMULAS
from segviewer.bundle.recount.rules import Records, Rules


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


_METRICS = _names(
    "iou dice leakage missed boundary_f1 davis_f boundary_iou hd95 assd miou pixel_accuracy "
    "sad mse grad conn band_sad band_mse band_grad band_conn max_abs edge_only_failure "
    "agreement decision_iou flipped_pixels"
)
_AGGREGATES = _names("giou ciou n_acc t_acc paired_correct")
_COUNTS = _names(
    "tp fp fn outline_pred outline_ref matched_pred matched_ref boundary_intersection "
    "boundary_union hd95 assd davis_outline_pred davis_outline_ref davis_matched_pred "
    "davis_matched_ref pixels correct abs_sum squared_sum grad_sum conn_sum max_abs band_pixels "
    "band_derived band_abs_sum band_squared_sum band_grad_sum band_conn_sum flipped_pixels soft"
)
_GATE = _names("metric stage compare parity min max min_gain by")
_KEYS = {
    "specification": _names(
        "kind format_version name task cases stages comparisons metrics class_metrics figures "
        "protocol protocol_digest bootstrap sources classes tags slice_tags gates registered "
        "registration scope limitations missing_metadata detected subset contents versions"
    ),
    "specification.metrics": _names("id label definition better unit pools"),
    "specification.class_metrics": _names("id label definition better unit pools"),
    "specification.protocol": _names(
        "tolerance ignore metrics missing only_predicted held_out omit_classes band_width "
        "edge_mean_error edge_max_error held_out_families pair_iou"
    ),
    "specification.sources.*": _names(
        "path format rule about options encodings cases identity facts"
    ),
    "specification.classes.*": _names("name color"),
    "specification.gates": _GATE,
    "specification.registered": _names("gates protocol_digest stages registrations"),
    "specification.registered.gates": _GATE,
    "specification.registration": _names("registered same_gates same_protocol tested_stages"),
    "specification.subset": _names("filter cases corpus_cases"),
    "specification.contents": _names("masks visuals public photos"),
    "problems": _names("case_id source file cause remedy severity"),
    "reviews": _names(
        "case_id from_stage to_stage verdict stale blind tags note pinned reviewer reviewer_kind "
        "raw_sha256 test_sha256 reference_sha256"
    ),
}


def _no_kinds(records: Records) -> Iterator[str]:
    if records.cases.error_kinds:
        yield "format 1 has no kinds of error"


_RULES = Rules(
    formulas={name: FORMULAS[name] for name in _METRICS},
    aggregates={name: AGGREGATES[name] for name in _AGGREGATES},
    parity_metrics=("agreement", "decision_iou", "flipped_pixels", "max_abs"),
    slice_tags=slices.slice_tags,
    gate_groups=slices.groups,
    gate_defaults=dict.fromkeys(_GATE),
    gate_rules=(),
    case_checks=(_no_kinds,),
    sections=(
        means.stages_section,
        changes.comparisons_section,
        slices.slices_section,
        means.classes_section,
        gates.gates_section,
        means.subset_section,
        referring.interventions_section,
    ),
)


def _convert(documents: Documents) -> Documents:
    """Drops what format 1 has no place for, and decides the gates by its rules."""
    spec = restricted(documents.specification, _KEYS, "specification")
    problems = restricted(documents.problems, _KEYS, "problems")
    metrics = [metric["id"] for metric in spec["metrics"]]
    class_metrics = [metric["id"] for metric in spec["class_metrics"]]
    cases = replace(
        documents.cases,
        stages={
            stage: _results(results, metrics, class_metrics)
            for stage, results in documents.cases.stages.items()
        },
        parities={
            pair: _results(results, _RULES.parity_metrics, ["iou"])
            for pair, results in documents.cases.parities.items()
        },
        error_kinds={},
    )
    records = records_of(_RULES, spec, cases, recounted_scores(_RULES, spec, cases), problems)
    spec["slice_tags"] = _RULES.slice_tags(records)
    aggregate = _with_last_digits(_RULES.aggregate(records), documents.aggregate)
    reviews = restricted(documents.reviews, _KEYS, "reviews")
    return Documents(spec, aggregate, cases, problems, reviews)


def _results(
    results: ResultColumns, metrics: Collection[str], class_metrics: Collection[str]
) -> ResultColumns:
    details = {case: _details(each, class_metrics) for case, each in results.details.items()}
    counts, scores = _only(results.counts, _COUNTS), _only(results.scores, metrics)
    return ResultColumns(results.scored, counts, scores, details)


def _details(details: Details, class_metrics: Collection[str]) -> Details:
    classes = [
        ClassEntry(each.class_id, _only(each.counts, _COUNTS), _only(each.scores, class_metrics))
        for each in details.classes
    ]
    return Details(classes, details.confusion, {})


def _only(values: Json, names: Collection[str]) -> Json:
    return {name: value for name, value in values.items() if name in names}


def _with_last_digits(recounted: Any, engine: Any) -> Any:
    """The recount, with the engine's figure wherever they agree: the release wrote the engine's."""
    if isinstance(recounted, list) and isinstance(engine, list):
        if recounted and isinstance(recounted[0], dict) and "metric" in recounted[0]:
            engine = [row for row in engine if row.get("metric") in _METRICS]
        merged = [_with_last_digits(*pair) for pair in zip(recounted, engine, strict=False)]
        return merged + recounted[len(merged) :]
    if not (isinstance(recounted, dict) and isinstance(engine, dict)):
        return recounted
    found = {}
    for key, value in recounted.items():
        other = engine.get(key)
        if isinstance(value, float) and not any(differences({key: other}, {key: value})):
            found[key] = other
        elif isinstance(value, float) and key in ("ci_low", "ci_high"):
            found[key] = float(f"{value:.9g}")
        else:
            found[key] = _with_last_digits(value, other)
    return found


# The release derived these from its source text: of the package, of a frozen build, which has
# none, and of the commit that made the first samples.
_LAYOUTS = ("2e1fef8dca908ee3", "bf7900ed7ccbf791", "2573b51702afc15b")

FORMAT_1 = BundleFormat(
    version=1,
    rules=_RULES,
    definitions=v1_definitions.definitions,
    bootstrap={
        "resamples": 2000,
        "seed": 0,
        "method": "95% percentile interval of the mean change, resampling photos; descriptive only",
    },
    csv_files=v1_csv.CSV_FILES,
    csv_escape=v1_csv.escape,
    fixed_files={},
    keys=_KEYS,
    convert=_convert,
    layout=_LAYOUTS[0],
    older_layouts=dict.fromkeys(_LAYOUTS, verdict_faults),
)
