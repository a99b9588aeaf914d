"""The window's one visual style: colours, spacing, type sizes and icons."""

import tomllib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from segviewer.render.colors import GOOD, stage_colors
from segviewer.support.resources import resource_path

# Spacing, in points: within a control, between controls, between groups, and around a page.
TIGHT, GAP, SECTION, MARGIN = 4, 8, 12, 16
TYPE_SCALE = {"small": 0.9, "title": 1.2, "answer": 1.45, "hero": 2.4}
"""The text size of each role of label, as a multiple of the system's."""


@dataclass(frozen=True)
class Theme:
    """The window's colours. `window.qss` refers to them by these names."""

    panel: str
    card: str
    canvas: str
    ink: str
    soft: str
    rule: str
    thumb: str
    hover: str
    selected: str
    accent: str
    on_accent: str
    good: str
    bad: str
    unsure: str
    bad_wash: str
    unsure_wash: str
    is_light: bool

    @property
    def series(self) -> tuple[str, ...]:
        """Twelve colours for lines that are not stages."""
        return tuple(self.stage_colors(map(str, range(12))).values())

    def stage_colors(self, stages: Iterable[str]) -> dict[str, str]:
        """Each stage's colour in plots and labels. Give all of the corpus's stages, in order."""
        return stage_colors(stages, on_light=self.is_light)

    def tone(self, name: str) -> str:
        """The colour for good, bad or unsure; else the plain one."""
        return getattr(self, name) if name else self.ink

    def of_gain(self, gain: float | None) -> str:
        """The colour of a change, given in the metric's good direction."""
        if not gain or abs(gain) <= 1e-12:
            return self.soft
        return self.good if gain > 0 else self.bad


# Better is blue and worse is orange: red and green look alike to many.
DARK = Theme(
    panel="#1e2128", card="#262a33", canvas="#15171c", ink="#e6e8ec", soft="#9aa3b2",
    rule="#363c49", thumb="#4a5262", hover="#303643", selected="#1f4547", accent="#2cc7ad",
    on_accent="#06231e", good=GOOD, bad="#ff8a5c", unsure="#f0c95a",
    bad_wash="#43291f", unsure_wash="#3d3620",
    is_light=False,
)  # fmt: skip
LIGHT = Theme(
    panel="#f3f4f6", card="#ffffff", canvas="#dcdfe4", ink="#1c2128", soft="#5b6472",
    rule="#d3d8df", thumb="#b3bac5", hover="#e4e7ec", selected="#d2eee9", accent="#0c8573",
    on_accent="#ffffff", good="#0b6bb5", bad="#c2410c", unsure="#8a6100",
    bad_wash="#fde6da", unsure_wash="#fbf1d0",
    is_light=True,
)  # fmt: skip

_current = DARK
_applied: Theme | None = None


def theme() -> Theme:
    return _current


def choose_theme(name: str) -> None:
    """Sets what `theme` gives, for widgets that are yet to be made. See `apply_theme`."""
    global _current
    system_is_light = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Light
    _current = LIGHT if name == "light" or (name == "system" and system_is_light) else DARK


def apply_theme(name: str) -> None:
    """`name` is light, dark or system."""
    global _applied
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    choose_theme(name)
    if _current is _applied and application.styleSheet():
        return
    chosen = _applied = _current
    if not application.styleSheet():
        application.setStyle("Fusion")
    application.setPalette(_palette(chosen))
    sheet = Template(resource_path("window.qss").read_text("utf-8"))
    points = application.font().pointSizeF()
    sizes = {role: f"{points * scale:.1f}pt" for role, scale in TYPE_SCALE.items()}
    pictures = {name: resource_path(f"{name}.svg").as_posix() for name in ("tick", "up", "down")}
    application.setStyleSheet(sheet.safe_substitute(asdict(chosen) | sizes | pictures))


def _palette(colors: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colors.card), QColor(colors.panel))
    texts = (role.WindowText, role.Text, role.ButtonText)
    for color, roles in (
        (colors.ink, (*texts, role.HighlightedText, role.ToolTipText)),
        (colors.card, (role.Base, role.ToolTipBase)),
        (colors.panel, (role.AlternateBase,)),
        (colors.selected, (role.Highlight,)),
        (colors.soft, (role.PlaceholderText,)),
        (colors.accent, (role.Link, role.Accent)),
    ):
        for target in roles:
            palette.setColor(target, QColor(color))
    for target in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, target, QColor(colors.thumb))
    return palette


@cache
def _paths() -> dict[str, str]:
    return tomllib.loads(resource_path("icons.toml").read_text("utf-8"))


def _rendered(svg: bytes, size: int) -> QPixmap:
    pixmap = QPixmap(size, size)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(svg).render(painter)
    return pixmap


def icon(name: str) -> QIcon:
    made = QIcon()
    for mode, color in ((QIcon.Mode.Normal, _current.ink), (QIcon.Mode.Disabled, _current.thumb)):
        svg = (
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24">'
            f'<path d="{_paths()[name]}" fill="none" stroke="{color}" stroke-width="1.9" '
            'stroke-linecap="round" stroke-linejoin="round"/></svg>'
        )
        made.addPixmap(_rendered(svg.encode(), 64), mode)
    return made


def app_icon() -> QIcon:
    return QIcon(_rendered(resource_path("segviewer.svg").read_bytes(), 256))
