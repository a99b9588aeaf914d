"""Gathers what a bundle is made from."""

import dataclasses
import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from segviewer.analysis.examples import Visuals
from segviewer.analysis.lead import lead_metric_id
from segviewer.bundle.export import export_bundle
from segviewer.bundle.material import Material
from segviewer.bundle.schema import Contents, SelectionRecord
from segviewer.bundle.verification import Verification
from segviewer.cache.pack_file import PACK_SUFFIX
from segviewer.model.case import CasePixels
from segviewer.model.results import Results, unknown_name
from segviewer.model.review import ExampleEdits
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress
from segviewer.workspace.curves import with_curves
from segviewer.workspace.evaluation import Evaluation, require_comparison


@dataclass(frozen=True)
class ExportOptions:
    masks: bool = False
    visuals: Visuals = "none"
    public: bool = False
    force: bool = False
    example_metric: str | None = None


def example_metric(evaluation: Evaluation, edits: ExampleEdits) -> str:
    task = evaluation.corpus.task
    if edits.metric and edits.metric in [metric.id for metric in task.metrics]:
        return edits.metric
    return lead_metric_id(task, evaluation.corpus.aggregates, evaluation.corpus.config.lead)


def material_for(
    evaluation: Evaluation, whole: Results, options: ExportOptions, subset: Results | None = None
) -> Material:
    if options.visuals not in get_args(Visuals):
        raise unknown_name("choice of visuals", options.visuals, get_args(Visuals))
    results = whole if subset is None else subset
    if not len(results):
        raise InputError("There are no cases to export.", "Widen the filter.")
    ledger, pair = evaluation.ledger(), evaluation.first_pair
    selection = None
    if options.visuals != "none":
        if not evaluation.corpus.has_reference:
            raise InputError(
                "Examples are chosen by their scores, and with no reference there are none.",
                "Export without visuals, or make a pack, which holds every photo and mask.",
            )
        results.stage(pair[0])
        edits = ledger.examples(pair)
        metric = results.metric(options.example_metric or example_metric(evaluation, edits))
        selection = SelectionRecord(pair, metric.id, _about(edits, results))

    def load(case_id: str, stages: Collection[str], photo: bool) -> CasePixels:
        return evaluation.load(case_id, stages, whole, photo=photo)

    return Material(
        evaluation.corpus,
        results,
        Contents(options.masks, options.visuals, options.public),
        ledger.reviews(),
        evaluation.registered(),
        whole.identities(),
        selection,
        load,
        evaluation.store.specification,
        cache=evaluation.store.cache,
    )


def _about(edits: ExampleEdits, results: Results) -> ExampleEdits:
    """Without what concerns other cases, which a subset must not give away."""
    kept = results.index_of
    return replace(
        edits,
        choices={role: case for role, case in edits.choices.items() if case in kept},
        headings={case: text for case, text in edits.headings.items() if case in kept and text},
        credits={case: credits for case, credits in edits.credits.items() if case in kept},
        pins=tuple(case for case in edits.pins if case in kept),
    )


def export(
    evaluation: Evaluation,
    results: Results,
    target: Path,
    options: ExportOptions,
    progress: Progress,
    subset: Results | None = None,
) -> Verification:
    if evaluation.journal is None:
        raise InputError(f"{evaluation.path} is open only to be read.", "Export from its corpus.")
    if target.suffix.lower() == PACK_SUFFIX:
        raise InputError(
            f"{target} is named like a pack.", "Use `segviewer pack`, or another name."
        )
    material = material_for(require_comparison(evaluation), results, options, subset)
    corpus = with_curves(evaluation, progress, material.results)
    material = dataclasses.replace(material, corpus=corpus)
    real = Path(os.path.realpath(target))
    return export_bundle(material, real, options.force, evaluation.runner, progress)
