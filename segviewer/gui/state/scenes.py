"""Loads the case to show, and its neighbours before they are asked for."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from segviewer.analysis.sampling import sides_swapped
from segviewer.gui.state.background import Background, BackgroundJob
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.render.scene import Scene
from segviewer.workspace.evaluation import Evaluation

_MOST_SCENES = 10
_MOST_PIXELS = 60_000_000


def sides_shown(pair: Pair, blind_seed: int | None, case_id: str) -> Pair:
    """The stages in the order shown, which a blind audit shuffles."""
    swapped = blind_seed is not None and sides_swapped(blind_seed, case_id)
    return (pair[1], pair[0]) if swapped else pair


@dataclass(frozen=True)
class SceneSource:
    """All that a scene depends on besides its case, safe to use from any thread."""

    evaluation: Evaluation
    results: Results | None
    pair: Pair
    blind_seed: int | None = None

    def load(self, case_id: str) -> Scene:
        corpus = self.evaluation.corpus
        pixels = self.evaluation.load(case_id, self.pair, self.results)
        if self.blind_seed is None:
            first = self.evaluation.parity_of and self.evaluation.parity_of[0]
            return Scene(
                pixels, self.pair, corpus.task, corpus.classes, {"reference": first or "reference"}
            )
        pair = sides_shown(self.pair, self.blind_seed, case_id)
        return Scene(pixels, pair, corpus.task, corpus.classes, {"raw": "A", "test": "B"})


class SceneFeed:
    def __init__(self, background: Background, show: Callable[[Scene], None]) -> None:
        self._background, self._show = background, show
        self._source: SceneSource | None = None
        self._ready: OrderedDict[str, Scene] = OrderedDict()
        self._loading: dict[str, BackgroundJob] = {}
        self._wanted: str | None = None
        self._warm: Callable[[Scene], object] = lambda scene: None

    def reset(self, source: SceneSource | None) -> None:
        self._source, self._wanted = source, None
        self._ready.clear()
        self._keep_loading(())

    def request(self, case_id: str, warm: Callable[[Scene], object]) -> None:
        """Shows it now if it is ready; else when it is, unless another is asked for first."""
        self._wanted, self._warm = case_id, warm
        if scene := self._ready.get(case_id):
            self._ready.move_to_end(case_id)
            self._show(scene)
        else:
            self._keep_loading((case_id,))
            self._load(case_id)

    def prefetch(self, case_ids: Sequence[str], warm: Callable[[Scene], object]) -> None:
        self._warm = warm
        shown = self._ready.get(self._wanted or "")
        if shown:
            affordable = case_ids[: max(1, _MOST_PIXELS // (shown.width * shown.height) - 1)]
            self._keep_loading(affordable)
            for case_id in affordable:
                self._load(case_id)

    def _keep_loading(self, case_ids: Sequence[str]) -> None:
        for case_id in self._loading.keys() - set(case_ids):
            self._loading.pop(case_id).cancel()

    def _load(self, case_id: str) -> None:
        source, warm, job = self._source, self._warm, self._loading.get(case_id)
        if source is None or case_id in self._ready or (job and job.running):
            return

        def work(_: object) -> Scene:
            scene = source.load(case_id)
            warm(scene)
            return scene

        self._loading[case_id] = self._background.run("scenes", work, self._arrived)

    def _arrived(self, scene: Scene) -> None:
        case_id = scene.pixels.case_id
        self._loading.pop(case_id, None)
        self._ready[case_id] = scene
        for old in [each for each in self._ready if each not in (case_id, self._wanted)]:
            pixels = sum(each.width * each.height for each in self._ready.values())
            if len(self._ready) > _MOST_SCENES or pixels > _MOST_PIXELS:
                del self._ready[old]
        if case_id == self._wanted:
            self._show(scene)
