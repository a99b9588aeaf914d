"""Packs a scored corpus into one file, and brings the reviews made on it back."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from segviewer.bundle.container import PackWriter, open_reader
from segviewer.bundle.export import check_target, export_bundle
from segviewer.bundle.schema import CHECKSUMS, JOURNAL, Checksums, Contents, Mismatch
from segviewer.bundle.stored import read_records
from segviewer.bundle.verification import Verification
from segviewer.cache.pack_file import PACK_SUFFIX, is_pack_file
from segviewer.model.results import Results
from segviewer.review.journal import Journal, parse_records
from segviewer.review.jsonl import read_lines
from segviewer.review.records import Record
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress
from segviewer.workspace.bundle_stores import pack_journal
from segviewer.workspace.evaluation import Evaluation
from segviewer.workspace.exports import ExportOptions, material_for


@dataclass(frozen=True)
class Merged:
    added: int
    already_there: int
    about_other_cases: int
    """They are kept too: the corpus may regain those cases."""
    unreadable: int
    absent_journal: Path | None
    """Where the reviews made on the pack were looked for, if they were not found."""


def check_pack_target(target: Path, force: bool) -> None:
    if target.suffix.lower() != PACK_SUFFIX:
        raise InputError(f"{target} does not end in {PACK_SUFFIX}.", "Packs are HDF5; name it so.")
    check_target(target, force)


def pack(
    evaluation: Evaluation, results: Results, target: Path, force: bool, progress: Progress
) -> Verification:
    check_pack_target(target, force)
    journal = _journal_of(evaluation)
    material = replace(
        material_for(evaluation, results, ExportOptions()),
        contents=Contents(masks=True, visuals="none", public=False, photos=True),
        records=journal.records,
    )
    real = Path(os.path.realpath(target))
    return export_bundle(material, real, force, evaluation.runner, progress, PackWriter)


def merge(evaluation: Evaluation, origin: Path) -> Merged:
    """From a pack and the journal beside it, or from that journal alone."""
    journal, absent = _journal_of(evaluation), None
    if is_pack_file(origin):
        theirs = pack_journal(origin, _packed_records(origin))
        packed = len(theirs.records)
        theirs.refresh()
        records, unreadable = theirs.records, theirs.unreadable_lines
        absent = theirs.path if len(records) == packed and not theirs.path.exists() else None
    else:
        is_journal = origin.suffix == ".jsonl"
        records, lines = parse_records(read_lines(origin)[0] if is_journal else ())
        unreadable = len(lines)
        if not records:
            why = "holds no reviews" if origin.exists() else "does not exist"
            raise InputError(f"{origin} {why}.", "Give a pack, or the .jsonl file beside it.")
    cases = set(evaluation.corpus.case_ids)
    known = [record.case_id in cases for record in records if record.case_id]
    if known and not any(known):
        raise InputError(
            f"No review in {origin} is about a case of {evaluation.path}.",
            "Give the corpus that the pack was made from.",
        )
    added = journal.merge(records)
    return Merged(added, len(records) - added, known.count(False), unreadable, absent)


def _journal_of(evaluation: Evaluation) -> Journal:
    if evaluation.journal is None:
        raise InputError(f"{evaluation.path} is open only to be read.", "Give its corpus instead.")
    return evaluation.journal


def _packed_records(path: Path) -> list[Record]:
    """Only the journal is checked: a damaged photo must not cost anyone their reviews."""
    with open_reader(path) as reader:
        try:
            if reader.sha256(JOURNAL) != reader.document(CHECKSUMS, Checksums).files.get(JOURNAL):
                raise Mismatch(JOURNAL, "it does not match its checksum")
            return read_records(reader)
        except Mismatch as error:
            raise InputError(
                f"{path} is damaged: {error}.", "Merge the .jsonl file beside it instead."
            ) from error
