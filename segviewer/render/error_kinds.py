"""One scene's change in IoU, by kind of error."""

import numpy as np

from segviewer.metrics.error_kinds import changed_kinds
from segviewer.model.config import REFERENCE
from segviewer.model.error_kinds import KINDS, ErrorKind, iou_deltas
from segviewer.render.scene import Scene


def kind_deltas(scene: Scene, class_id: int | None) -> dict[ErrorKind, float]:
    """Empty unless two stages and the reference are one region each."""
    before, after = scene.pair
    if before == after or not (scene.has_kinds(class_id) and all(map(scene.can_judge, scene.pair))):
        return {}

    def compute() -> dict[ErrorKind, float]:
        fixed, broken = changed_kinds(*(scene.kind_map(stage, class_id) for stage in scene.pair))
        earlier, reference = (scene.scored_region(name, class_id) for name in (before, REFERENCE))
        overlap, union = (
            np.count_nonzero(earlier & reference),
            np.count_nonzero(earlier | reference),
        )
        deltas = iou_deltas(
            fixed[None], broken[None], overlap=np.array([overlap]), union=np.array([union])
        )
        return dict(zip(KINDS, deltas[0].tolist(), strict=True))

    return scene.cached(("kind deltas", scene.pair, class_id), compute)
