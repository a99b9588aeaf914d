"""How alpha mattes are drawn: fills follow the opacity, and errors are a heat map."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from segviewer.render import colors
from segviewer.render.drawing import Drawing, LegendEntry, Tint
from segviewer.render.kinds.base import KindStyle
from segviewer.render.look import Look
from segviewer.render.scene import Scene

_HEAT_LEGEND = {"error 0.1": 26, "0.25": 64, "0.5": 128, "1": 255}


class AlphaStyle(KindStyle):
    def tile_look(self) -> Look:
        return replace(super().tile_look(), view="alpha")

    def add_fills(
        self, drawing: Drawing, scene: Scene, look: Look, fills: Mapping[str, str]
    ) -> None:
        for name, color in fills.items():
            table = np.tile([*colors.rgb(color), 0.0], (256, 1))
            table[:, 3] = np.arange(256) * look.opacity
            drawing.fills.append(Tint(scene.opacity(name), table))
            drawing.legend.append(LegendEntry(scene.label(name), color))

    def add_errors(self, drawing: Drawing, scene: Scene, look: Look, stage: str) -> None:
        heat = colors.heat_colors()
        table = np.column_stack([heat, np.minimum(np.arange(256) * 16.0, 255)])
        drawing.dimmed = True
        drawing.marks.append(Tint(scene.error_levels(stage, None), table))
        for label, level in _HEAT_LEGEND.items():
            drawing.legend.append(LegendEntry(label, colors.hex_of(tuple(heat[level]))))
