"""What a user asks of a replay, and the checks that need no scoring and run no user code."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from segviewer.model.config import RESERVED_NAMES
from segviewer.refiners.naming import (
    RefinerInfo,
    describe_refiner,
    full_parameters,
    parse_parameters,
)
from segviewer.replay.call import Recipe
from segviewer.replay.draft import DRAFT_SUFFIX
from segviewer.replay.parent import OpenCorpus
from segviewer.replay.record import has_record, is_portable_name
from segviewer.sources.base import Corpus
from segviewer.sources.detection import names
from segviewer.support.errors import InputError

DEFAULT_TIMEOUT_S = 60.0
MOST_SWEPT_VALUES = 50
_LONGEST_TIMEOUT_S = 7 * 86400


@dataclass(frozen=True)
class ReplayRequest:
    """Asks for `refiner` to run over the stage `parent`, and to make the stage `name`."""

    parent: str
    refiner: str
    name: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    timeout_s: float = DEFAULT_TIMEOUT_S
    confirmed_sha256: str | None = None
    """The source hash that the user was shown, if any: other code than that is refused."""


def swept(request: ReplayRequest, sweep: str) -> list[ReplayRequest]:
    """One request for each value of KEY=V1,V2, named as in `refined-radius-2`."""
    key, _, listed = (part.strip() for part in sweep.partition("="))
    texts = list(dict.fromkeys(text.strip() for text in listed.split(",")))
    if not key.isidentifier() or not all(texts):
        raise InputError(f"{sweep!r} is not a sweep.", "Write it as KEY=V1,V2, such as radius=2,4.")
    if key in request.parameters:
        raise InputError(f"The parameter {key} is both given and swept.", "Give it once.")
    if len(texts) > MOST_SWEPT_VALUES:
        raise InputError(
            f"The sweep has {len(texts)} values.", f"Give at most {MOST_SWEPT_VALUES}."
        )
    return [
        replace(
            request,
            name=f"{request.name}-{key}-{text}",
            parameters={**request.parameters, **parse_parameters([f"{key}={text}"])},
        )
        for text in texts
    ]


def check_request(evaluation: OpenCorpus, request: ReplayRequest) -> Recipe:
    """Raises InputError for all that can be refused without scoring or running user code."""
    require_corpus_folder(evaluation)
    evaluation.corpus.require_stages(request.parent)
    _check_name(evaluation.corpus, request)
    refiner = describe_refiner(request.refiner)
    if request.confirmed_sha256 not in (None, refiner.source_sha256):
        cause = f"{refiner.source_path} has changed since it was confirmed."
        raise InputError(cause, "Read it, and confirm it again.")
    return recipe_for(evaluation.corpus, refiner, request.parameters, request.timeout_s)


def require_corpus_folder(evaluation: OpenCorpus) -> None:
    is_plain = evaluation.path.is_dir() or evaluation.path.suffix.lower() == ".toml"
    if not (evaluation.is_editable and is_plain):
        raise InputError(f"{evaluation.path} is open only to be read.", "Replay in its corpus.")


def recipe_for(
    corpus: Corpus, refiner: RefinerInfo, parameters: Mapping[str, Any], timeout_s: float
) -> Recipe:
    if not 0 < timeout_s <= _LONGEST_TIMEOUT_S:
        raise InputError(f"{timeout_s} is not a time limit.", "Give seconds, up to a week's.")
    if not refiner.is_user_code and not corpus.task.kind.is_binary:
        raise InputError(
            f"{refiner.name} refines binary masks, and {corpus.root} holds {corpus.task.noun}s.",
            "Name a refiner of your own, as FILE.py:FUNCTION.",
        )
    if refiner.uses_photo and not corpus.has_photos:
        raise InputError(
            f"{corpus.root} has no photos to give to {refiner.name}.",
            "Add a folder named images, or use cleanup, which needs none.",
        )
    parameters = full_parameters(refiner, parameters)
    return Recipe(refiner, parameters, corpus.task.kind, float(timeout_s))


def _check_name(corpus: Corpus, request: ReplayRequest) -> None:
    name, remedy = request.name, "Choose another name, such as refined."
    if not is_portable_name(name) or name.endswith(DRAFT_SUFFIX):
        raise InputError(f"{name!r} cannot name a stage's folder.", remedy)
    if any(names.rank(name, role) for role in RESERVED_NAMES):
        raise InputError(f"A folder named {name} would be taken for the corpus's own data.", remedy)
    if name == request.parent:
        raise InputError(f"{name} cannot be its own parent.", remedy)
    entries = os.listdir(corpus.root)
    if name in entries and has_record(corpus.root / name):
        return
    # Another system may not tell upper from lower case.
    for taken in (*entries, *corpus.stages):
        if taken.casefold() == name.casefold():
            raise InputError(f"{corpus.root} already has {taken}, which is never replaced.", remedy)
