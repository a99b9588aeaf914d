"""Names the settings and statements of a bundle that differ from its corpus's.

They are no faults: a corpus may have changed since the export, and options override its settings.
"""

from collections.abc import Iterable
from itertools import islice

from segviewer.bundle.checks.original import Original
from segviewer.bundle.differences import Phrases, differences
from segviewer.bundle.documents import Json, as_json
from segviewer.bundle.schema import Specification
from segviewer.bundle.stored import StoredBundle
from segviewer.model.config import PHOTOS
from segviewer.model.gate import Gate
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.model.text import counted

_MOST_EXAMPLES = 3
_PHRASES = Phrases(
    missing="is only in the corpus", added="is only in the bundle", other="but the corpus has"
)
_NAMES = {"registered": "registration"}


def differing_statements(
    bundle: StoredBundle, original: Original, theirs: Results
) -> dict[str, str]:
    """A sentence for each part that differs. `theirs` are the corpus's results."""
    ours = _of_specification(bundle.spec)
    other = _of_specification(original.stored.spec) if original.stored else _of_corpus(original)
    _keep_shared_sources(ours["sources"], other["sources"])
    found = {}
    for key in (key for key in ours if key in other):
        faults = list(differences(ours[key], other[key], key, phrases=_PHRASES))
        if faults:
            name = _NAMES.get(key, key)
            found[name] = f"Differs from the corpus: {_listed(faults)}."
    recorded = _blocking(bundle.results.problems, bundle.results)
    blocking = _blocking(theirs.problems, bundle.results)
    unrecorded = [problem for key, problem in blocking.items() if key not in recorded]
    if unrecorded:
        found["problems"] = (
            f"The bundle does not record {counted(len(unrecorded), 'problem')} of the corpus that "
            f"can keep a gate from passing, such as {unrecorded[0].describe()}"
        )
    return found


def _listed(faults: list[str]) -> str:
    text = "; ".join(islice(faults, _MOST_EXAMPLES))
    if len(faults) > _MOST_EXAMPLES:
        text += f"; and {len(faults) - _MOST_EXAMPLES} more"
    return text


def _gates(gates: Iterable[Gate]) -> Json:
    """By their descriptions and all their keys, so that their order does not matter."""
    return {f"“{gate.describe()}”": as_json(gate) for gate in gates}


def _of_specification(spec: Specification) -> Json:
    sources = {
        name: {"rule": each.rule, "options": each.options, "facts": dict(each.facts)}
        for name, each in spec.sources.items()
    }
    return {
        "task": spec.task,
        "gates": _gates(spec.gates),
        "registered": as_json(spec.registered),
        "protocol": spec.scoring_protocol.spelled_out(),
        "classes": as_json(spec.classes),
        "tags": dict.fromkeys(tag for tag in spec.tags if tag not in spec.attributes),
        "lead": spec.lead,
        "conclusion": spec.conclusion,
        "sources": sources,
        "scope": spec.scope,
        "limitations": spec.limitations,
    } | ({"group": spec.group} if spec.format_version > 1 else {})


def _of_corpus(original: Original) -> Json:
    corpus = original.corpus
    sources = {
        name: {"rule": each.rule, "options": each.spec.reading_options(), "facts": each.facts}
        for name, each in corpus.sources.items()
    }
    return {
        "task": corpus.task.name,
        "gates": _gates(corpus.config.gate),
        "registered": as_json(original.registered),
        "protocol": original.protocol.spelled_out(),
        "classes": {str(label): as_json(spec) for label, spec in corpus.classes.items()},
        "tags": dict.fromkeys(corpus.tags),
        "lead": corpus.config.lead,
        "conclusion": corpus.config.conclusion,
        "group": corpus.tags.group,
        "sources": as_json(sources),
        "scope": corpus.config.scope,
        "limitations": list(corpus.config.limitations),
    }


def _keep_shared_sources(ours: Json, other: Json) -> None:
    """Leaves out photos that only one side has, and facts that only one side records."""
    if PHOTOS not in other:
        ours.pop(PHOTOS, None)
    for name in ours.keys() & other.keys():
        shared = ours[name]["facts"].keys() & other[name]["facts"].keys()
        for side in (ours, other):
            side[name]["facts"] = {key: side[name]["facts"][key] for key in shared}


def _blocking(problems: Iterable[Problem], results: Results) -> dict[tuple[str, str], Problem]:
    """By case and source, the problems that can keep a gate of these results from passing."""
    return {
        (problem.case_id, problem.source): problem
        for problem in problems
        if (problem.severity == "error" or problem.suspect)
        and (not problem.case_id or problem.case_id in results.index_of)
    }
