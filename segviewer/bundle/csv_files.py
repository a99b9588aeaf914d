"""The CSV files. Each restates the JSON documents, so a verifier can write it again."""

from collections.abc import Iterable, Iterator, Sequence

from segviewer.analysis.aggregate import Aggregate
from segviewer.analysis.command_figures import figure_ids
from segviewer.bundle.schema import ReviewEntry
from segviewer.model.commands import Interventions
from segviewer.model.comparison import Comparison, Slice, StageMeans
from segviewer.model.metric import POOLED
from segviewer.model.results import Results

Row = Sequence[object]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NEEDS_QUOTES = frozenset(',"\r\n')
_CHANGE = ("metric", "delta", "improved", "declined", "tied")
_CHANGE_DETAIL = ("cases", "before", "after", "worse")


def _cell(value: object) -> str:
    if isinstance(value, str):
        # A spreadsheet would run such text as a formula.
        text = f"'{value}" if value.startswith(_FORMULA_STARTS) else value
        return text if _NEEDS_QUOTES.isdisjoint(text) else '"' + text.replace('"', '""') + '"'
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None or value != value else repr(value)


def _lines(header: Row, rows: Iterable[Row], subset: str | None) -> Iterator[bytes]:
    """A subset says so on every row, since a CSV file is often passed on alone."""
    yield (",".join(map(_cell, [*header, "subset"] if subset else header)) + "\n").encode()
    ending = f",{_cell(subset)}\n" if subset else "\n"
    for row in rows:
        yield (",".join(map(_cell, row)) + ending).encode()


def csv_files(
    results: Results, figures: Aggregate, reviews: Sequence[ReviewEntry]
) -> dict[str, Iterator[bytes]]:
    columns = [metric.id for metric in results.metrics]
    columns += [POOLED + metric.id for metric in results.metrics if metric.pools]
    columns += figure_ids(results)
    means_header = ["stage", "cases", "cases_total", *columns]
    changes_header = ["from_stage", "to_stage", *_CHANGE, "ci_low", "ci_high", *_CHANGE_DETAIL]
    changes_header += ["cases_changed", "cases_total"]

    def means(each: StageMeans) -> Row:
        return [each.stage, each.cases, each.cases_total, *(each[name] for name in columns)]

    def changes(comparisons: Iterable[Comparison]) -> list[Row]:
        return [
            [
                each.from_stage,
                each.to_stage,
                *(getattr(change, key) for key in changes_header[2:-2]),
                each.changed,
                each.cases_total,
            ]
            for each in comparisons
            for change in each.changes
        ]

    def named(each: Slice) -> Row:
        return each.tag, each.value, each.held_out

    slice_header = ["tag", "value", "held_out"]
    tables: dict[str, tuple[Row, Iterable[Row]]] = {
        "per-case.csv": _per_case(results),
        "aggregate.csv": (means_header, map(means, figures.stages)),
        "paired-changes.csv": (changes_header, changes(figures.comparisons)),
    }
    where_any: dict[str, tuple[Row, list[Row]]] = {
        "slices.csv": (
            slice_header + means_header,
            [[*named(each), *means(stage)] for each in figures.slices for stage in each.stages],
        ),
        "slice-changes.csv": (
            slice_header + changes_header,
            [[*named(each), *row] for each in figures.slices for row in changes(each.comparisons)],
        ),
        "per-class.csv": _per_class(results, figures),
        "interventions.csv": _interventions(figures),
        "gates.csv": _gates(figures),
        "reviews.csv": _reviews(reviews),
        "problems.csv": _problems(results),
    }
    tables |= {name: table for name, table in where_any.items() if table[1]}
    return {name: _lines(*table, figures.subset) for name, table in tables.items()}


def _per_case(results: Results) -> tuple[Row, Iterable[Row]]:
    header = ["case_id", "stage", *(metric.id for metric in results.metrics), "width", "height"]
    for tag in results.tags:
        while tag in header or tag == "subset":
            tag = f"tag_{tag}"
        header.append(tag)

    def rows() -> Iterator[Row]:
        for index, case_id in enumerate(results.case_ids):
            rest = [*results.sizes[index].tolist(), *results.tags_of(index).values()]
            for stage, scores in results.stages.items():
                if scores.scored[index]:
                    values = (column[index].item() for column in scores.whole.scores.values())
                    yield [case_id, stage, *values, *rest]

    return header, rows()


def _per_class(results: Results, figures: Aggregate) -> tuple[Row, list[Row]]:
    ids = [metric.id for metric in results.class_metrics]
    return ["stage", "class_id", "class", *ids, "cases"], [
        [each.stage, each.class_id, each.name, *(each.values[key] for key in ids), each.cases]
        for each in figures.classes
    ]


def _interventions(figures: Aggregate) -> tuple[Row, list[Row]]:
    header = Interventions.__struct_fields__
    return header, [[getattr(each, key) for key in header] for each in figures.interventions]


def _gates(figures: Aggregate) -> tuple[Row, list[Row]]:
    header = ["gate", "rule", "gate_verdict", "slice", "value", "cases", "cases_total", "verdict"]
    rows: list[Row] = []
    for number, outcome in enumerate(figures.gates, 1):
        gate = [number, outcome.gate.describe(), outcome.verdict]
        checks = [[getattr(check, key) for key in header[3:]] for check in outcome.checks]
        rows += [gate + check for check in checks or [[None, None, 0, 0, outcome.verdict]]]
    return header, rows


def _reviews(reviews: Sequence[ReviewEntry]) -> tuple[Row, list[Row]]:
    header = ReviewEntry.__struct_fields__
    return header, [
        ["; ".join(each.tags) if key == "tags" else getattr(each, key) for key in header]
        for each in reviews
    ]


def _problems(results: Results) -> tuple[Row, list[Row]]:
    header = ["case_id", "source", "file", "severity", "cause", "remedy"]
    return header, [[getattr(each, key) for key in header] for each in results.problems]
