"""How much a corpus's stages disagree with each other on each case. It needs no reference."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from segviewer.model.results import Results
from segviewer.pixels import Array
from segviewer.pixels.objects import NO_OBJECT
from segviewer.support.progress import Progress, no_progress
from segviewer.tasks.kind import LayerKind
from segviewer.workspace.evaluation import Evaluation

DEFINITION = "Of the pixels that any stage marks, the share on which the stages do not all agree"
_REVISION = 1


def layer_disagreement(kind: LayerKind[Any], layers: Sequence[Any]) -> float:
    """From 0, where the layers are the same, to 1, where no marked pixel is common to all.

    For two masks it is 1 - IoU. Label maps agree on a pixel if they give it the same class, and
    mattes disagree by the range of their opacities.
    """
    if kind.has_opacity:
        planes = [kind.opacity(layer) for layer in layers]
        marked = int(reduce(np.maximum, planes).sum(dtype=np.int64))
        disputed = marked - int(reduce(np.minimum, planes).sum(dtype=np.int64))
    else:
        first, *others = (kind.class_map(layer) for layer in layers)
        differs = reduce(np.logical_or, (other != first for other in others))
        disputed = int(np.count_nonzero(differs))
        background = NO_OBJECT if kind.lists_objects else 0
        marked = int(np.count_nonzero(differs | (first != background)))
    return disputed / marked if marked else 0.0


def disagreement(
    evaluation: Evaluation,
    results: Results,
    stages: Sequence[str] | None = None,
    progress: Progress = no_progress,
) -> Array:
    """`layer_disagreement` of each case, over the given stages or all.

    It is NaN where the pixels of fewer than two of them can be read.
    """
    names = sorted(set(evaluation.corpus.stages if stages is None else stages))
    kind = evaluation.corpus.task.kind

    def of_case(index: int) -> float | None:
        progress("Comparing the stages", index, len(results))
        hashes = {name: results.layers[name].pixels_hash(index) for name in names}
        present = {name: digest for name, digest in hashes.items() if digest}
        if len(present) < 2:
            return None
        distinct = list({digest: name for name, digest in present.items()}.values())
        if len(distinct) == 1:
            return 0.0
        layers = evaluation.load(results.case_ids[index], distinct, results, photo=False).layers
        if not layers.keys() >= set(distinct):
            return None
        return layer_disagreement(kind, [layers[name] for name in distinct])

    def measure() -> list[float | None]:
        return [of_case(index) for index in range(len(results))]

    def inputs() -> object:
        identities = [results.identity(name) for name in names]
        return "disagreement", _REVISION, kind.reading_key, list(results.case_ids), identities

    if results.memo is None:
        return np.array(measure(), np.float64)
    return np.array(results.memo.remember(inputs, list[float | None], measure), np.float64)
