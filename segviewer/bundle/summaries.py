"""Writes `README.md` and `report.html` from the same tables. See also `layout.py`."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import groupby

import jinja2
import msgspec

from segviewer.analysis import tables, wording
from segviewer.analysis.aggregate_tables import aggregate_tables
from segviewer.analysis.agreement import agreements
from segviewer.analysis.corpus_figures import CorpusFigures
from segviewer.analysis.tables import Cell, Table
from segviewer.bundle import charts
from segviewer.bundle.documents import Json
from segviewer.bundle.per_case import review_of
from segviewer.bundle.schema import README, REPORT, Manifest, ReviewEntry, Specification
from segviewer.model import text
from segviewer.model.comparison import ClassFigures, StageMeans
from segviewer.model.referring import COMMAND_TAG
from segviewer.model.results import Results
from segviewer.model.review import VERDICTS
from segviewer.render.colors import class_color
from segviewer.support.resources import resource_path
from segviewer.tasks import make_task

_MOST_LISTED = 200
_MARKDOWN_SYNTAX = re.compile(r"([\\`*\[\]|~$!#]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?![\d.]))")


def markdown_text(value: object) -> str:
    """Whatever it holds, it shows as typed and on one line."""
    plain = text.visible(" ".join(str(value).split()))
    plain = plain.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", _MARKDOWN_SYNTAX.sub(r"\\\1", plain))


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
    lead = results.metric(task.lead_metric)
    comparisons = []
    for each in figures.comparisons:
        drawn = (
            charts.interval_chart(results, each),
            charts.histogram(results, (each.from_stage, each.to_stage), lead),
        )
        comparisons.append((tables.comparison_table(results, each), [*filter(None, drawn)]))
    held_out = [each for each in figures.slices if each.held_out is not None]
    by_tag = groupby((s for s in figures.slices if s.held_out is None), lambda each: each.tag)
    grouped = [(tag, [*group]) for tag, group in by_tag]
    by_class = []
    if figures.classes:
        by_class = [tables.class_change_table(results, pair) for pair in spec.comparisons]
        by_class.append(tables.class_table(results, figures.classes))
    subset = spec.subset
    context = {
        "spec": spec,
        "facts": wording.corpus_words(results, task),
        "subset": subset and wording.subset_words(subset.filter, subset.cases, subset.corpus_cases),
        "verdict": figures.gate_verdict,
        "gates": tables.gate_table(
            results,
            figures.gates,
            wording.registration_words(spec.registration) if spec.gates else "",
        ),
        # Format 1 decides its gates without them, so they would contradict its verdicts.
        "doubts": wording.doubt_lines(results) if spec.format_version > 1 else [],
        "aggregates": aggregate_tables(results, spec.comparisons),
        "aggregates_heading": " and ".join(dict.fromkeys(f.subject for f in results.families)),
        "aggregate_changes": [
            table
            for comparison in figures.comparisons
            for table in tables.aggregate_change_tables(results, comparison)
        ],
        "command_of": dict(zip(results.case_ids, results.tags.get(COMMAND_TAG, ()), strict=False)),
        "comparisons": comparisons,
        "interval_note": wording.INTERVAL_NOTE,
        "means": tables.means_tables(results, figures.stages),
        "held_out": tables.slice_tables(results, held_out),
        "by_class": by_class,
        "breakdowns": [
            (tag, tables.slice_tables(results, each)) for tag, each in grouped if len(each) > 1
        ],
        "reviews": _review_tables(reviews),
        "notes": _note_table(reviews),
        "problems": _problem_table(results),
        "manifest": manifest,
        "legends": _legends(results, manifest) if manifest else [],
        "metrics": results.metrics,
        "chart_size": (charts.WIDTH, charts.HEIGHT),
    }
    report = _template(REPORT).render(context).replace("\r\n", "\n")
    return {
        README: _template(README).render(context).encode(),
        REPORT: text.visible(report, keep="\n\t").encode(),
    }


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
