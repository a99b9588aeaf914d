"""Says, before an export, what it will give away."""

from segviewer.analysis.examples import absence_words, select
from segviewer.model.config import PHOTOS
from segviewer.model.results import Results
from segviewer.model.text import counted
from segviewer.workspace.evaluation import Evaluation
from segviewer.workspace.exports import ExportOptions, example_metric

_MOST_NAMED = 2


def what_leaves(
    evaluation: Evaluation, whole: Results, options: ExportOptions, subset: Results | None
) -> list[str]:
    """Sentences that list what a bundle made with these options would hold."""
    results = subset or whole
    lines = [
        f"Ids, scores, hashes and tags of {counted(len(results), 'case')}, in "
        f"{counted(len(results.stages), 'stage')}."
    ]
    if subset and subset.subset:
        lines.append(
            f"It is a subset ({subset.subset.filter}), says so throughout, and passes no gate."
        )
    if results.problems:
        lines.append(
            f"{counted(len(results.problems), 'problem')}, with their files' relative names."
        )
    if options.masks:
        lines.append("Every mask, references included.")
    elif options.visuals == "none":
        lines.append("No masks.")
    lines += _photos(evaluation, results, options)
    reviews = [
        review for review in evaluation.ledger().reviews() if review.case_id in results.index_of
    ]
    if reviews:
        names = ", ".join(sorted({review.reviewer.name for review in reviews}))
        notes = counted(sum(bool(review.note) for review in reviews), "note")
        private = f"with {notes} and the reviewers' names ({names})"
        if options.public:
            private = "without notes or names"
        lines.append(f"{counted(len(reviews), 'review')}, {private}.")
    return lines


def _photos(evaluation: Evaluation, results: Results, options: ExportOptions) -> list[str]:
    pair = evaluation.first_pair
    if options.visuals == "none" or not pair[0]:
        return ["No photos."]
    edits = evaluation.ledger().examples(pair)
    metric, gates = example_metric(evaluation, edits), evaluation.corpus.config.gate
    chosen = select(
        results, pair, metric, options.visuals, edits=edits, gates=gates, public=options.public
    )
    photos = 0
    if PHOTOS in results.layers:
        has_photo = results.layers[PHOTOS].present
        photos = sum(bool(has_photo[example.index]) for example in chosen.examples)
    lines = [
        f"{counted(photos, 'photo')} byte for byte, EXIF data included, and the layers of "
        f"{counted(len(chosen.examples), 'case')}."
    ]
    lines += [absence_words(role, why) for role, why in chosen.empty_roles.items()]
    if chosen.left_out:
        named = [f"{case} ({why})" for case, why in list(chosen.left_out.items())[:_MOST_NAMED]]
        if more := len(chosen.left_out) - len(named):
            named.append(f"and {more} more")
        lines.append(f"Left out: {'; '.join(named)}.")
    return lines
