"""Which part of a picture is on screen. Image pixel x covers [x, x + 1)."""

from dataclasses import dataclass, replace

from segviewer.pixels.geometry import Box

MAX_SCALE = 128.0


@dataclass(frozen=True)
class Viewport:
    """A screen's size in device pixels, its zoom, and the image point at its centre."""

    width: int
    height: int
    scale: float
    """Screen pixels per image pixel."""
    centre_x: float
    centre_y: float

    @classmethod
    def fitting(cls, box: Box, width: int, height: int, margin: float = 0.0) -> "Viewport":
        """Shows all of `box`, with `margin` of the screen free on each side."""
        scale = min(width / max(box.width, 1), height / max(box.height, 1)) * (1 - 2 * margin)
        centre = (box.left + box.right) / 2, (box.top + box.bottom) / 2
        return cls(width, height, min(scale, MAX_SCALE), *centre)

    @property
    def left(self) -> float:
        return self.centre_x - self.width / 2 / self.scale

    @property
    def top(self) -> float:
        return self.centre_y - self.height / 2 / self.scale

    def to_image(self, x: float, y: float) -> tuple[float, float]:
        return self.left + x / self.scale, self.top + y / self.scale

    def to_screen(self, x: float, y: float) -> tuple[float, float]:
        return (x - self.left) * self.scale, (y - self.top) * self.scale

    def zoomed(self, scale: float, x: float, y: float) -> "Viewport":
        """Keeps the image point under screen point (x, y) where it is."""
        at_x, at_y = self.to_image(x, y)
        scale = min(scale, MAX_SCALE)
        centre = at_x + (self.width / 2 - x) / scale, at_y + (self.height / 2 - y) / scale
        return Viewport(self.width, self.height, scale, *centre)

    def panned(self, dx: float, dy: float) -> "Viewport":
        x, y = self.centre_x - dx / self.scale, self.centre_y - dy / self.scale
        return replace(self, centre_x=x, centre_y=y)

    def kept_on(self, width: int, height: int) -> "Viewport":
        """Moved no more than needed to waste no screen on emptiness beside the picture."""

        def clamp(centre: float, span: float, size: int) -> float:
            return size / 2 if span >= size else min(max(centre, span / 2), size - span / 2)

        return replace(
            self,
            centre_x=clamp(self.centre_x, self.width / self.scale, width),
            centre_y=clamp(self.centre_y, self.height / self.scale, height),
        )
