"""What a bundle states that nothing in it can confirm. `docs/bundles.md` prints this list."""

from collections.abc import Callable
from dataclasses import dataclass

from segviewer.bundle.outcome import Status
from segviewer.bundle.schema import DETECTIONS, JOURNAL, MANIFEST, PER_CASE, SPECIFICATION
from segviewer.bundle.stored import StoredBundle


@dataclass(frozen=True)
class Recorded:
    label: str
    fields: dict[str, tuple[str, ...]]
    """By file, the paths of keys. `*` is any one key, and a path includes all below it."""
    is_in_corpus: bool = False
    """Whether `--corpus` compares it."""
    is_present: Callable[[StoredBundle], object] = lambda bundle: True


def _has_facts(bundle: StoredBundle) -> bool:
    return any(source.facts for source in bundle.spec.sources.values())


RECORDED_ONLY = (
    Recorded(
        "curves and other facts about sources",
        {SPECIFICATION: ("sources.*.facts",)},
        is_present=_has_facts,
    ),
    Recorded(
        "the matches of COCO results that AP is computed from",
        {DETECTIONS: ("*",)},
        is_in_corpus=True,
        is_present=lambda bundle: bundle.results.detections,
    ),
    Recorded(
        "the choice of gates and their registration",
        {SPECIFICATION: ("gates", "registered")},
        is_in_corpus=True,
        is_present=lambda bundle: bundle.spec.gates or bundle.spec.registered,
    ),
    Recorded(
        "tags and class names",
        {SPECIFICATION: ("classes",), PER_CASE: ("cases.tags",)},
        is_in_corpus=True,
        is_present=lambda bundle: bundle.spec.tags or bundle.spec.classes,
    ),
    Recorded(
        "the hashes of the source files",
        {PER_CASE: ("cases.layers.*.source_sha256",)},
        is_in_corpus=True,
    ),
    Recorded(
        "reading rules and options, the lead, scope, limitations and conclusion",
        {
            SPECIFICATION: (
                *("sources.*.rule", "sources.*.options"),
                *("lead", "scope", "limitations", "conclusion"),
            )
        },
        is_in_corpus=True,
    ),
    Recorded(
        "names, descriptions and versions",
        {
            SPECIFICATION: (
                *("name", "sources.*.path", "sources.*.format", "sources.*.about"),
                *("detected", "missing_metadata", "contents.public", "versions"),
            ),
            MANIFEST: ("runtime",),
        },
    ),
    Recorded(
        "problems",
        {PER_CASE: ("problems",)},
        is_present=lambda bundle: bundle.results.problems,
    ),
    Recorded(
        "reviews",
        {PER_CASE: ("reviews",), MANIFEST: ("selection.edits",), JOURNAL: ("*",)},
        is_present=lambda bundle: bundle.reviews or bundle.records,
    ),
    Recorded(
        "the size of the corpus that this subset is from",
        {SPECIFICATION: ("subset.corpus_cases", "registration.tested_stages")},
        is_present=lambda bundle: bundle.spec.subset,
    ),
)


def recorded_only(bundle: StoredBundle, *, pixels: Status, has_corpus: bool) -> tuple[str, ...]:
    """The labels of what this bundle holds and this verification has not confirmed."""
    labels = []
    if pixels == "not reached":
        labels.append("the counts, and the sizes and hashes of the masks")
    elif pixels == "partial":
        labels.append("the counts that were not re-scored")
    for each in RECORDED_ONLY:
        if each.is_present(bundle) and not (has_corpus and each.is_in_corpus):
            labels.append(each.label)
    return tuple(labels)
