"""Writes `README.md` and `report.html` from the same tables. See also `layout.py`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import jinja2
import msgspec

from segviewer.analysis import tables, wording
from segviewer.analysis.agreement import agreements
from segviewer.analysis.changes import remember
from segviewer.analysis.corpus_figures import CorpusFigures
from segviewer.analysis.examples import absence_words
from segviewer.analysis.markup import markdown_text
from segviewer.analysis.preference import preference_tables, reason_tables
from segviewer.analysis.statement import pair_reviews, statement
from segviewer.analysis.tables import Cell, Table
from segviewer.bundle import charts
from segviewer.bundle.documents import Json
from segviewer.bundle.per_case.reviews import review_of
from segviewer.bundle.schema import README, REPORT, Manifest, ReviewEntry, Specification
from segviewer.bundle.sections import sections
from segviewer.model import text
from segviewer.model.comparison import ClassFigures, StageMeans
from segviewer.model.referring import COMMAND_TAG
from segviewer.model.results import Results
from segviewer.model.review import VERDICTS, Review
from segviewer.render.colors import BAD, GOOD, STILL_WRONG, class_color
from segviewer.support.resources import resource_path
from segviewer.tasks import make_task

_MOST_LISTED = 200


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=name == REPORT,
        finalize=markdown_text if name == README else None,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["score"] = text.score_text
    environment.filters["heading"] = tables.metric_heading
    return environment.from_string(resource_path(f"templates/{name}.jinja").read_text("utf-8"))


def summaries(
    spec: Specification,
    results: Results,
    aggregate: Json,
    reviews: Sequence[ReviewEntry],
    manifest: Manifest | None,
) -> dict[str, bytes]:
    figures = _parsed_aggregate(aggregate)
    task = make_task(results.task, results.protocol)
    # These stand in aggregate.json, and resampling them again would take long on a vast corpus.
    results = replace(results)
    for comparison in figures.comparisons if spec.format_version > 1 else ():
        remember(results, comparison)
    given = [review_of(entry) for entry in reviews]
    first = next(iter(spec.comparisons), (spec.stages[0],) * 2) if spec.stages else None
    answer = statement(results, first, given) if first else None
    subset = spec.subset
    context = {
        "spec": spec,
        "facts": wording.corpus_words(results, task),
        "subset": subset and wording.subset_words(subset.filter, subset.cases, subset.corpus_cases),
        # Format 1 decides its gates without them, so they would contradict its verdicts.
        "doubts": wording.doubt_lines(results) if spec.format_version > 1 else [],
        "answer": answer.sentences if answer else [],
        "interval_chart": answer and charts.interval_chart(answer),
        "verdict": figures.gate_verdict,
        "gates": tables.gate_table(
            results,
            figures.gates,
            wording.registration_words(spec.registration) if spec.gates else "",
        ),
        "command_of": dict(zip(results.case_ids, results.tags.get(COMMAND_TAG, ()), strict=False)),
        "notes_of": _notes_by_case(given, manifest),
        "interval_note": wording.INTERVAL_NOTE,
        "reviews": [*_preference_tables(spec, results, given), *_review_tables(reviews)],
        "notes": _note_table(reviews),
        "problems": _problem_table(results),
        "excluded": tables.excluded_table(results),
        "manifest": manifest,
        "absences": [absence_words(*each) for each in manifest.empty_roles.items()]
        if manifest
        else [],
        "legends": _legends(results, manifest) if manifest else [],
        "change_colors": {"fixed": GOOD, "broken": BAD, "still wrong": STILL_WRONG},
        "metrics": results.metrics,
        "aggregate_figures": results.declared_aggregates,
        "chart_size": (charts.WIDTH, charts.HEIGHT),
        **sections(spec, results, figures, given),
    }
    report = _template(REPORT).render(context).replace("\r\n", "\n")
    return {
        README: _template(README).render(context).encode(),
        REPORT: text.visible(report, keep="\n\t").encode(),
    }


def _preference_tables(spec: Specification, results: Results, given: list[Review]) -> list[Table]:
    found: list[Table] = []
    for pair in sorted({review.stages for review in given}):
        if set(pair) <= set(spec.stages):
            fresh = pair_reviews(results, pair, given)
            found += [*preference_tables(results, pair, fresh), *reason_tables(pair, fresh)]
    return found


def _notes_by_case(given: list[Review], manifest: Manifest | None) -> dict[str, list[str]]:
    notes: dict[str, list[str]] = {}
    for review in given:
        if manifest and review.stages == manifest.selection.stages and review.note:
            who = f"{review.reviewer.name} ({review.reviewer.kind})"
            notes.setdefault(review.case_id, []).append(f"{who}: {review.note}")
    return notes


def _parsed_aggregate(stated: Json) -> CorpusFigures:
    """The inverse of `as_json_values`."""

    def nested(row: Json, schema: type[msgspec.Struct]) -> Json:
        values = {key: row[key] for key in row if key not in schema.__struct_fields__}
        return row | {"values": values}

    def with_stages(holder: Json) -> Json:
        return holder | {"stages": [nested(row, StageMeans) for row in holder["stages"]]}

    classes = [nested(row, ClassFigures) for row in stated["classes"]]
    slices = [with_stages(each) for each in stated["slices"]]
    return msgspec.convert(
        with_stages(stated) | {"classes": classes, "slices": slices}, CorpusFigures
    )


def _legends(results: Results, manifest: Manifest) -> list[list[tuple[str, str]]]:
    """For each illustrated case, the name and colour of every class in it."""
    if make_task(results.task, results.protocol).kind.lists_objects:
        return [[] for _ in manifest.cases]
    stages = [results.stage(name) for name in manifest.selection.stages]
    legends = []
    for case in manifest.cases:
        index = results.index_of[case["case_id"]]
        labels = sorted({label for each in stages for label in each.measurement(index).classes})
        legends.append([(results.class_name(n), class_color(n, results.classes)) for n in labels])
    return legends


def _review_tables(reviews: Sequence[ReviewEntry]) -> list[Table]:
    tallies: dict[tuple[str, str, str], Counter[str]] = {}
    for each in reviews:
        if each.verdict:
            key = f"{each.from_stage} → {each.to_stage}", each.reviewer_kind, each.reviewer
            tally = tallies.setdefault(key, Counter())
            tally.update(["stale"] if each.stale else [each.verdict, *["blind"] * each.blind])
    columns = [*VERDICTS, "blind", "stale"]
    rows = [
        [Cell(pair), Cell(name or "not named"), Cell(kind), *(Cell(str(n[c])) for c in columns)]
        for (pair, kind, name), n in sorted(tallies.items())
    ]
    header = ["Stages", "Reviewer", "Kind", *(c.replace("_", " ").capitalize() for c in columns)]
    note = (
        "Verdicts never alter scores. Stale ones were given on other masks and count nowhere else."
    )
    found = [Table("Verdicts", header, rows, note=note, text_columns=3)] if rows else []
    overlaps = agreements(review_of(each) for each in reviews if each.reviewer and not each.stale)
    return [*found, tables.agreement_table(overlaps)] if overlaps else found


def _capped(title: str, header: list[str], rows: list[list[str]], file: str) -> Table | None:
    note = f"The first {_MOST_LISTED} of {len(rows)}; {file} has all." * (len(rows) > _MOST_LISTED)
    cells = [[Cell(each) for each in row] for row in rows[:_MOST_LISTED]]
    return Table(title, header, cells, note=note, text_columns=len(header)) if rows else None


def _note_table(reviews: Sequence[ReviewEntry]) -> Table | None:
    rows = [
        [
            r.case_id,
            f"{r.reviewer} ({r.reviewer_kind})".strip(),
            r.verdict or "",
            ", ".join(r.tags),
            r.note,
        ]
        for r in reviews
        if r.note or r.tags
    ]
    return _capped("Notes", ["Case", "Reviewer", "Verdict", "Tags", "Note"], rows, "reviews.csv")


def _problem_table(results: Results) -> Table | None:
    worst_first = sorted(results.problems, key=lambda problem: problem.severity)
    rows = [[each.severity, each.file or each.source, each.cause] for each in worst_first]
    return _capped("Problems", ["Severity", "File", "Cause"], rows, "problems.csv")
