"""`export` and `verify`."""

from pathlib import Path
from typing import get_args

import click

from segviewer.analysis import wording
from segviewer.analysis.examples import Visuals, absence_words
from segviewer.analysis.query import CaseIndex, Query
from segviewer.analysis.slices import resolve_tag
from segviewer.bundle.container import open_reader
from segviewer.bundle.export import check_target
from segviewer.bundle.stored import read_manifest
from segviewer.bundle.verification import Verification
from segviewer.cli.app import CHECK_FAILED
from segviewer.cli.options import (
    PATH,
    Run,
    corpus_argument,
    jobs_option,
    json_option,
    scheduler_option,
    scoring_options,
    source_options,
)
from segviewer.cli.output import print_json, progress_bar, say
from segviewer.cli.results import print_answer, print_doubts
from segviewer.engine.runner import Runner
from segviewer.model.results import Results
from segviewer.sources.named import NamedSources
from segviewer.support.errors import InputError
from segviewer.workspace import checking
from segviewer.workspace.evaluation import Evaluation, require_comparison
from segviewer.workspace.exports import ExportOptions, export
from segviewer.workspace.outcome import require_scores

_MOST_LEFT_OUT = 10


@click.command("export")
@corpus_argument
@click.option("--out", type=PATH, required=True, metavar="DIR", help="A new folder, or a .zip.")
@click.option("--masks", is_flag=True, help="Include every mask, so that anyone can re-score.")
@click.option(
    "--visuals",
    type=click.Choice(get_args(Visuals)),
    default="none",
    show_default=True,
    help="Which cases to illustrate with photos and layers.",
)
@click.option("--examples-by", metavar="METRIC", help="The metric that suggests the examples.")
@click.option("--public", is_flag=True, help="Only attributed photos; no notes or reviewer names.")
@click.option("--where", multiple=True, metavar="TAG=VALUE", help="Export a subset; repeatable.")
@click.option("--force", is_flag=True, help="Replace an existing bundle.")
@scoring_options
def export_command(
    corpus: Path,
    out: Path,
    masks: bool,
    visuals: Visuals,
    examples_by: str | None,
    public: bool,
    where: tuple[str, ...],
    force: bool,
    run: Run,
) -> None:
    """Write a verified bundle of results. By default it holds no photos or masks."""
    check_target(out, force)
    evaluation = require_comparison(run.open(corpus))
    results = run.score(evaluation)
    require_scores(evaluation, results)
    with progress_bar() as progress:
        named = [condition.partition("=")[0] for condition in where]
        results = evaluation.with_attributes(results, progress, named)
    subset = _subset(evaluation, results, where) if where else None
    options = ExportOptions(masks, visuals, public, force, examples_by)
    with progress_bar() as progress:
        verification = export(evaluation, results, out, options, progress, subset)
    print_doubts(subset or results)
    if subset and subset.subset:
        say(wording.subset_words(subset.subset.filter, len(subset), len(results)))
    print_answer(evaluation.answer(subset or results))
    if visuals != "none":
        _print_omissions(out)
    say(f"Wrote {out}")
    print_verification(verification)


def _subset(evaluation: Evaluation, results: Results, conditions: tuple[str, ...]) -> Results:
    tags: dict[str, tuple[str, ...]] = {}
    for condition in conditions:
        name, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"--where {condition} has no value.", "Write it as TAG=VALUE.")
        tag = resolve_tag(name, list(results.tags))
        tags[tag] = (*tags.get(tag, ()), value)
    query = Query(tags=tags)
    index = CaseIndex(results.case_ids, results.tags, results)
    chosen = index.matching(query, evaluation.first_pair, {})
    if not chosen.any():
        raise InputError(f"No case has {query.describe()}.", "See the values with `score --by`.")
    return results.only(chosen, query.describe())


def _print_omissions(bundle: Path) -> None:
    with open_reader(bundle) as reader:
        manifest = read_manifest(reader)
    if manifest:
        for role, reason in manifest.empty_roles.items():
            say(absence_words(role, reason))
        for case_id, reason in list(manifest.left_out.items())[:_MOST_LEFT_OUT]:
            say(f"Left out {case_id}: {reason}.")
        if len(manifest.left_out) > _MOST_LEFT_OUT:
            say(f"{len(manifest.left_out)} were left out in all; visuals/manifest.json lists them.")


def print_verification(verification: Verification) -> None:
    say(verification.describe())
    for name, level in verification.levels.items():
        say(f"  {name}: {level.status} ({level.detail})")
    for line in (*verification.failures, *verification.notes):
        say(line)
    if verification.recorded_only:
        say(f"Recorded only, not checked: {'; '.join(verification.recorded_only)}.")
    if verification.digest:
        say(f"Digest of checksums.json (pass it on separately): {verification.digest}")


@click.command("verify")
@click.argument("bundle", type=PATH)
@click.option("--corpus", type=PATH, help="Also re-score every case from this corpus.")
@json_option
@jobs_option
@scheduler_option
@source_options
def verify_command(
    bundle: Path,
    corpus: Path | None,
    as_json: bool,
    jobs: int | None,
    scheduler: str | None,
    sources: NamedSources,
) -> int:
    """Check a bundle's files, arithmetic and pixels; exit 1 on any mismatch."""
    with progress_bar() as progress:
        verification = checking.verify(bundle, corpus, Runner(jobs, scheduler), progress, sources)
    if as_json:
        print_json(verification)
    else:
        print_verification(verification)
    return 0 if verification.ok else CHECK_FAILED
