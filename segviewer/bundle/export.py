"""Writes a bundle, verifies it, and only then lets it appear."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from segviewer.analysis.corpus_figures import as_json_values, corpus_figures
from segviewer.bundle.container import FolderWriter, Writer, ZipWriter, open_reader
from segviewer.bundle.documents import Documents, Json, as_json, encode
from segviewer.bundle.formats import newest_format
from segviewer.bundle.mask_files import write_layers
from segviewer.bundle.material import EXPORT_AGAIN, Material
from segviewer.bundle.per_case.results import case_columns, defined_metrics
from segviewer.bundle.per_case.reviews import review_entries
from segviewer.bundle.per_case.writing import per_case_json
from segviewer.bundle.schema import (
    AGGREGATE,
    CHECKSUMS,
    DETECTIONS,
    JOURNAL,
    MANIFEST,
    PER_CASE,
    SPECIFICATION,
    Checksums,
    Manifest,
    Mismatch,
    ReviewEntry,
    Specification,
    to_json,
)
from segviewer.bundle.specification import runtime_versions, specification
from segviewer.bundle.stored import read_specification
from segviewer.bundle.summaries import summaries
from segviewer.bundle.verification import Verification, verify_bundle
from segviewer.bundle.visuals import Illustrator
from segviewer.engine.explaining import Explainer, baseline_of, explaining_counters
from segviewer.engine.runner import Runner
from segviewer.support.allocator import release_freed_memory
from segviewer.support.atomic import entries_of, staged, staged_folder
from segviewer.support.errors import InputError, os_reason
from segviewer.support.progress import Progress


def check_target(target: Path, force: bool) -> None:
    """Only a bundle is ever replaced, and only one that holds nothing of the user's."""
    if not target.exists() or (target.is_dir() and not entries_of(target)):
        return
    try:
        with open_reader(target) as reader:
            read_specification(reader)
            listed = {CHECKSUMS, *reader.document(CHECKSUMS, Checksums).files}
            added = [*reader.names - listed, *reader.unsafe, *reader.repository_files]
    except (InputError, Mismatch) as error:
        raise InputError(
            f"{target} exists and is not a bundle, so it is never replaced.", "Choose another name."
        ) from error
    if added:
        raise InputError(
            f"{target} holds {min(added)}, which is not part of that bundle and would be lost.",
            "Move it out, or choose another name.",
        )
    if not force:
        raise InputError(
            f"{target} already holds a bundle.", "Choose another name, or use --force."
        )


def export_bundle(
    material: Material,
    target: Path,
    force: bool,
    runner: Runner,
    progress: Progress,
    writer_for: Callable[[Path], Writer] | None = None,
) -> Verification:
    check_target(target, force)
    writer_for = writer_for or (ZipWriter if target.suffix.lower() == ".zip" else FolderWriter)
    staging = staged_folder if writer_for is FolderWriter else staged
    try:
        with staging(target, replace=force) as draft, runner.keeping_workers() as runner:
            with closing(writer_for(draft)) as writer:
                _write(_explained(material, runner, progress), writer, runner, progress)
            del writer  # Its list of files is as large as the one that verifying makes.
            release_freed_memory()
            verification, _ = verify_bundle(draft, runner, progress)
            if not verification.ok:
                raise InputError(
                    f"The new bundle failed its own check: {verification.failures[0]}.",
                    f"{EXPORT_AGAIN} If it recurs, please report it.",
                )
            # Writing may have taken minutes, in which anything could have appeared there.
            check_target(target, force)
    except OSError as error:
        raise InputError(
            f"{target} cannot be written: {os_reason(error)}.",
            "Free some space, or choose a folder that you can write to.",
        ) from error
    return verification


def _explained(material: Material, runner: Runner, progress: Progress) -> Material:
    """With the attributes and the kinds of error of just the comparisons that it holds."""
    corpus, results = material.corpus, material.results
    if not newest_format().explains:
        return material
    explainer = Explainer(corpus, material.cache, runner, progress)
    baseline = baseline_of(corpus.comparisons, corpus.stages)
    counters = explaining_counters(corpus, baseline, corpus.comparisons)
    explainer = explainer.having_counted(results, counters)
    results = explainer.with_attributes(results, baseline)
    results = explainer.with_kinds(results.with_more(error_kinds={}), corpus.comparisons)
    return replace(material, results=results)


def _write(material: Material, writer: Writer, runner: Runner, progress: Progress) -> None:
    contents = material.contents
    spec, figures, reviews = _write_tables(material, writer, progress)
    results = replace(
        material.results,
        metrics=defined_metrics(material.results.metrics, spec.metrics),
        class_metrics=defined_metrics(material.results.class_metrics, spec.class_metrics),
        declared_aggregates=tuple(
            each for each in material.results.declared_aggregates if each.id in spec.figures
        ),
        tags=replace(material.results.tags, group=spec.group),
        detections=material.results.detections if spec.traits.has_detections else None,
    )
    manifest = None
    if material.selection:
        illustrator = Illustrator(spec, results, material.selection)
        manifest = _write_visuals(material, illustrator, writer, progress)
    if contents.masks:
        write_layers(material, writer, runner, progress)
    if contents.photos:
        writer.write(JOURNAL, (msgspec.json.encode(each) + b"\n" for each in material.records))
    for name, content in summaries(spec, results, figures, reviews, manifest).items():
        writer.write(name, content)
    writer.seal()


def _write_tables(
    material: Material, writer: Writer, progress: Progress
) -> tuple[Specification, Json, list[ReviewEntry]]:
    """Writes the JSON documents and the CSV files, and returns what the summaries need of them."""
    bundle_format, results = newest_format(), material.results
    progress("Writing tables", 0, len(results))
    spec = specification(
        bundle_format,
        corpus=material.corpus,
        results=results,
        registered=material.registered,
        contents=material.contents,
        whole_identities=material.identities,
        origin=material.origin,
    )
    figures = corpus_figures(results, spec.comparisons, spec.gates, spec.slice_tags)
    reviews = review_entries(material.reviews, results, material.contents.public)
    documents = Documents(
        specification=as_json(spec),
        aggregate=as_json(as_json_values(figures)),
        cases=case_columns(results),
        problems=as_json(results.problems),
        reviews=as_json(reviews),
        detections=as_json(results.detections),
    )
    documents = bundle_format.convert(documents)
    writer.write(SPECIFICATION, to_json(documents.specification))
    writer.write(AGGREGATE, to_json(documents.aggregate))
    writer.write(PER_CASE, per_case_json(documents, progress))
    if documents.detections is not None:
        writer.write(DETECTIONS, encode(documents.detections) + b"\n")
    for name, lines in bundle_format.restatements(documents):
        writer.write(name, lines)
    # As read from its JSON, so that the summaries see exactly what a verifier will.
    return msgspec.convert(documents.specification, Specification), documents.aggregate, reviews


def _write_visuals(
    material: Material, illustrator: Illustrator, writer: Writer, progress: Progress
) -> Manifest:
    entries, examples = [], illustrator.selection.examples
    for number in range(1, len(examples) + 1):
        progress("Writing visuals", number - 1, len(examples))
        entries.append(_write_example(material, illustrator, number, writer))
    content = to_json(illustrator.manifest(entries, runtime_versions()))
    writer.write(MANIFEST, content)
    return msgspec.json.decode(content, type=Manifest)


def _write_example(
    material: Material, illustrator: Illustrator, number: int, writer: Writer
) -> dict[str, Any]:
    """Writes the files of an example, counted from 1, and returns its entry in the manifest."""
    example = illustrator.selection.examples[number - 1]
    pixels = material.pixels(example.index, illustrator.sources(example), photo=True)
    illustration = illustrator.illustrate(example, pixels, material.photo_bytes(example.index))
    del pixels  # A large photo should not stay in memory while its case is scored again.
    for name, content in illustration.files.items():
        writer.write(f"visuals/{illustrator.directory(number, example)}/{name}", content)
    try:
        return illustrator.entry(number, example, illustration)
    except Mismatch as error:
        case_id = material.results.case_ids[example.index]
        raise InputError(f"Case {case_id}, {error}.", EXPORT_AGAIN) from error
