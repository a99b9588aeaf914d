"""Loads the case to show, and its neighbours before they are asked for."""

from collections.abc import Callable, Sequence

from cachetools import LRUCache

from segviewer.gui.state.background import Background, BackgroundJob
from segviewer.gui.state.camera import Camera
from segviewer.gui.state.persistence import ViewState
from segviewer.gui.state.presentation import SceneSource
from segviewer.gui.theme import theme
from segviewer.render.framing import Zoom, framing
from segviewer.render.kinds import style_of
from segviewer.render.look import Look
from segviewer.render.paint import paint_cached
from segviewer.render.scene import Scene
from segviewer.render.tiles import change_tiles, locator_picture
from segviewer.render.viewport import Viewport

CACHE_BYTES = 400_000_000
_MOST_SCENES = 10

Prepare = Callable[[Scene], None]


def _charged_bytes(scene: Scene) -> int:
    """A scene grows as views are drawn, so even a small one is charged a share of the cache."""
    return min(max(scene.nbytes, CACHE_BYTES // _MOST_SCENES), CACHE_BYTES)


def _needs_all_the_room(scene: Scene) -> bool:
    return 2 * scene.pixels.nbytes > CACHE_BYTES


def predrawing(state: ViewState, camera: Camera, zoom: Zoom, *, with_tiles: bool) -> Prepare:
    """A function that draws a loaded case as the canvas will, for use off the GUI thread."""
    if state.page == "grid":
        return camera.predraw_grid
    look = state.look or Look()
    current = camera.viewport
    density = camera.density
    backdrop = theme().canvas

    def prepare(scene: Scene) -> None:
        size = current.width, current.height
        whole_scale = Viewport.fitting(scene.whole, *size).scale
        scene.photo().prepare(whole_scale)
        style_of(scene.task, look.class_id).prepare(scene, look.class_id, whole_scale)
        viewport = current if state.zoom_locked else framing(scene, look, zoom, *size)
        paint_cached(scene, look, viewport.kept_on(scene.width, scene.height), density, backdrop)
        if with_tiles:
            change_tiles(scene, look, density)
        locator_picture(scene, density)

    return prepare


class SceneFeed:
    """Loads scenes in the background and keeps the latest. The newest request wins.

    A very large scene is given up before the next is loaded: `show` is then called with None.
    """

    def __init__(self, background: Background, show: Callable[[Scene | None], None]) -> None:
        self._background = background
        self._show = show
        self._source: SceneSource | None = None
        self._ready = LRUCache[str, Scene](CACHE_BYTES, getsizeof=_charged_bytes)
        self._loading: dict[str, BackgroundJob] = {}
        self._wanted: str | None = None
        self._shows_large_scene = False

    def reset(self, source: SceneSource | None) -> None:
        self._source = source
        self._wanted = None
        self._ready.clear()
        self._cancel_all_but(())

    def request(self, case_id: str, prepare: Prepare) -> None:
        """Shows the case now or once it is loaded, unless another is asked for first."""
        self._wanted = case_id
        if scene := self._ready.get(case_id):
            self._deliver(scene)
            return
        if self._shows_large_scene:
            self._ready.clear()
            self._deliver(None)
        self._cancel_all_but((case_id,))
        self._load(case_id, prepare)

    def _deliver(self, scene: Scene | None) -> None:
        self._shows_large_scene = scene is not None and _needs_all_the_room(scene)
        self._show(scene)

    def prefetch(self, case_ids: Sequence[str], prepare: Prepare) -> None:
        """Loads as many of the cases as fit beside the one shown; none beside a very large one."""
        shown = self._ready.get(self._wanted or "")
        if shown is None or self._shows_large_scene:
            return
        room = CACHE_BYTES // _charged_bytes(shown) - 1
        affordable = case_ids[: max(room, 1)]
        self._cancel_all_but(affordable)
        for case_id in affordable:
            self._load(case_id, prepare)

    def _cancel_all_but(self, case_ids: Sequence[str]) -> None:
        for case_id in self._loading.keys() - set(case_ids):
            self._loading.pop(case_id).cancel()

    def _load(self, case_id: str, prepare: Prepare) -> None:
        source = self._source
        job = self._loading.get(case_id)
        # Reading an entry also keeps it from being evicted next.
        if source is None or self._ready.get(case_id) or (job and job.running):
            return

        def work(_: object) -> Scene:
            scene = source.load(case_id)
            prepare(scene)
            return scene

        self._loading[case_id] = self._background.run("scenes", work, self._on_loaded)

    def _on_loaded(self, scene: Scene) -> None:
        case_id = scene.pixels.case_id
        self._loading.pop(case_id, None)
        self._ready[case_id] = scene
        if case_id == self._wanted:
            self._deliver(scene)
