"""Plans a figure from a corpus and its reviews, and writes it with its caption."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from segviewer.analysis.changes import gains
from segviewer.analysis.examples import (
    credit_line,
    credits_of,
    missing_credits,
    select,
    selection_rule,
)
from segviewer.analysis.wording import doubt_lines
from segviewer.figure.panels import Picture, RowPanels, row_panels
from segviewer.figure.plan import (
    DEFAULT_WIDTH_MM,
    FILE_TYPES,
    FigureColumn,
    FigurePlan,
    FigureRow,
    usual_columns,
)
from segviewer.model.config import REFERENCE
from segviewer.model.metric import TIE
from segviewer.model.results import Results, unknown_name
from segviewer.model.review import Pair
from segviewer.model.text import change_text, counted, score_text, visible
from segviewer.render.colors import ROLE_COLORS, stage_colors
from segviewer.render.scene import Scene
from segviewer.support.atomic import staged_folder, write_atomic
from segviewer.support.errors import InputError, os_reason
from segviewer.support.progress import Progress
from segviewer.workspace.evaluation import Evaluation
from segviewer.workspace.exports import example_metric

CHOSEN_BY_AUTHOR = "The cases were chosen by the author."


def plan_figure(
    evaluation: Evaluation,
    results: Results,
    *,
    pair: Pair,
    case_ids: Sequence[str] = (),
    stages: Sequence[str] = (),
    width_mm: float = DEFAULT_WIDTH_MM,
    public: bool = False,
) -> FigurePlan:
    """With no `case_ids`, the rows are the chosen examples. With no `stages`, the pair is shown."""
    corpus, ledger = evaluation.corpus, evaluation.ledger()
    corpus.require_stages(*stages, *pair)
    if stages:
        pair = stages[0], stages[-1]
    for case_id in case_ids:
        if case_id not in results.index_of:
            raise unknown_name("case", case_id, results.case_ids)
    edits = ledger.examples(pair)
    metric, rule = example_metric(evaluation, edits), CHOSEN_BY_AUTHOR
    if not case_ids and not corpus.has_reference:
        raise InputError("With no reference there are no scores to choose cases by.", "Name them.")
    if not case_ids:
        examples = select(results, pair, metric, "picks", edits=edits, public=public).examples
        case_ids = [results.case_ids[example.index] for example in examples]
        rule = selection_rule(results, pair, metric, public=public)
    rows = tuple(
        FigureRow(case_id, ledger.zooms.get(case_id)) for case_id in dict.fromkeys(case_ids)
    )
    shown = list(dict.fromkeys(stages or pair))
    columns = usual_columns(shown, has_photos=corpus.has_photos, has_reference=corpus.has_reference)
    return FigurePlan(rows, columns, pair, metric, rule, width_mm)


def require_publishable(evaluation: Evaluation, results: Results, plan: FigurePlan) -> None:
    edits = evaluation.ledger().examples(plan.pair)
    for row in plan.rows:
        if lack := missing_credits(credits_of(results, results.index_of[row.case_id], edits)):
            raise InputError(
                f"The case {row.case_id} has {lack}, so it may not be in a public figure.",
                "Add its credits to cases.csv, or choose another case.",
            )


def load_scene(evaluation: Evaluation, results: Results, plan: FigurePlan, case_id: str) -> Scene:
    """Raises InputError if the case lacks a layer that a column shows."""
    pixels = evaluation.load(case_id, plan.stages, results)
    needed = {column.source for column in plan.columns if column.source}
    if any(column.shows == "change" for column in plan.columns):
        needed |= set(plan.pair)
    for name in sorted(needed - pixels.layers.keys()):
        cause = next((each.cause for each in pixels.problems if each.source == name), "")
        raise InputError(
            f"The case {case_id} has no usable {name}. {cause}", "Choose another case."
        )
    return Scene(pixels, plan.stages, evaluation.corpus.task, evaluation.corpus.classes)


def figure_rows(
    evaluation: Evaluation, results: Results, plan: FigurePlan, progress: Progress
) -> list[RowPanels]:
    plan.check()
    colors = stage_colors(evaluation.corpus.stages) | {REFERENCE: ROLE_COLORS[REFERENCE]}
    case_gains, rows = gains(results, plan.pair, plan.metric), []
    for done, row in enumerate(plan.rows):
        progress("Drawing the figure", done, len(plan.rows))
        index, scene = (
            results.index_of[row.case_id],
            load_scene(evaluation, results, plan, row.case_id),
        )
        texts = {column: _score_text(results, plan, column, index) for column in plan.columns}
        gain = float(case_gains[index])
        rows.append(row_panels(plan, row, scene, gain=gain, texts=texts, colors=colors))
    return rows


def _score_text(results: Results, plan: FigurePlan, column: FigureColumn, index: int) -> str:
    metric = results.metric(plan.metric)
    if column.shows == "change":
        before, after = (results.score(index, stage, metric.id) for stage in plan.pair)
        return "" if before is None or after is None else change_text(after - before, metric.unit)
    if column.shows != "layer" or column.source == REFERENCE:
        return ""
    score = results.score(index, column.source, metric.id)
    return "" if score is None else f"{metric.short} {score_text(score, metric.unit, 3)}"


def missing_regression(results: Results, plan: FigurePlan) -> str:
    """Says so if cases declined and the figure shows none of them."""
    declined = gains(results, plan.pair, plan.metric) < -TIE
    number = int(np.count_nonzero(declined & results.headline))
    if not number or any(declined[results.index_of[row.case_id]] for row in plan.rows):
        return ""
    label = results.metric(plan.metric).label
    return f"No regression is shown, although {counted(number, 'case')} declined in {label}."


def caption(evaluation: Evaluation, results: Results, plan: FigurePlan) -> str:
    edits, label = evaluation.ledger().examples(plan.pair), results.metric(plan.metric).label
    titles = ", ".join(column.title for column in plan.columns)
    parts = [f"{evaluation.corpus.name}. Columns: {titles}."]
    if any(row.zooms != () for row in plan.rows):
        parts.append("Each framed box is shown enlarged below its panel, without smoothing.")
    if evaluation.corpus.has_reference:
        parts.append(f"The numbers are {label}.")
    parts += [plan.rule, "The cases are illustrations, and do not estimate typical quality."]
    lines = [
        " ".join(filter(None, [*parts, missing_regression(results, plan)])),
        *doubt_lines(results),
    ]
    for number, row in enumerate(plan.rows, 1):
        credit = credit_line(credits_of(results, results.index_of[row.case_id], edits))
        lines.append(f"Row {number}: {row.case_id}. {credit}")
    return "\n".join(map(visible, lines)) + "\n"


def check_figure_target(target: Path) -> None:
    if target.suffix.lower() not in FILE_TYPES:
        raise InputError(f"{target} is not named as a figure.", "End it in .pdf, .svg or .png.")
    if not target.parent.is_dir():
        raise InputError(
            f"The folder {target.parent} does not exist.", "Make it, or choose another."
        )


def caption_path(target: Path) -> Path:
    return target.with_suffix(".caption.txt")


def write_figure(
    evaluation: Evaluation,
    results: Results,
    plan: FigurePlan,
    target: Path,
    progress: Progress,
    *,
    panel_folder: Path | None = None,
) -> list[str]:
    """Writes the figure and its caption, and returns whatever the user should be warned of."""
    from segviewer.figure import drawing  # matplotlib is slow to import.

    check_figure_target(target)
    if (
        panel_folder
        and panel_folder.exists()
        and (panel_folder.is_file() or any(panel_folder.iterdir()))
    ):
        raise InputError(
            f"{panel_folder} is not an empty folder.", "Choose a new one for the panels."
        )
    rows, file_type = figure_rows(evaluation, results, plan, progress), target.suffix.lower()[1:]
    rendered = drawing.draw(plan, rows, file_type)
    try:
        if panel_folder:
            with staged_folder(panel_folder) as draft:
                draft.mkdir(exist_ok=True)
                for name, picture in _pictures(plan, rows):
                    content = drawing.draw_picture(
                        picture, plan.width_mm / len(plan.columns), file_type
                    )
                    (draft / f"{name}.{file_type}").write_bytes(content)
        write_atomic(target, rendered.content)
        write_atomic(caption_path(target), caption(evaluation, results, plan).encode())
    except OSError as error:
        cause = f"{error.filename or target} cannot be written: {os_reason(error)}."
        raise InputError(cause, "Choose a place that you can write to.") from error
    warnings = [missing_regression(results, plan)]
    if rendered.has_missing_glyphs:
        warnings.append("The figure's font lacks some characters of a title or a name. Rename it.")
    return [*filter(None, warnings)]


def _pictures(plan: FigurePlan, rows: Sequence[RowPanels]) -> Iterator[tuple[str, Picture]]:
    def slug(text: str) -> str:
        return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:50]

    for number, row in enumerate(rows, 1):
        for place, (column, panel) in enumerate(zip(plan.columns, row.panels, strict=True), 1):
            name = f"{number}-{slug(row.case_id)}-{place}-{slug(column.title)}"
            yield name, panel.main
            yield from ((f"{name}-zoom{at}", inset) for at, inset in enumerate(panel.insets, 1))
