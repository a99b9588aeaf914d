"""The icon, the desktop entry and the AppStream metadata, laid out as under `/usr/share`."""

import os
import shutil
import time
from pathlib import Path
from string import Template

HERE = Path(__file__).resolve().parent
ICON = HERE.parent / "resources" / "segviewer.svg"
ICON_SIZES = (48, 64, 128, 256)


def draw_icon(target: Path, size: int) -> Path:
    from PySide6.QtGui import QImage, QPainter
    from PySide6.QtSvg import QSvgRenderer

    image = QImage(size, size, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(ICON)).render(painter)
    if not image.save(str(target)):
        raise OSError(f"{target} cannot be written.")
    return target


def metainfo(version: str) -> str:
    built = time.gmtime(float(os.environ.get("SOURCE_DATE_EPOCH", time.time())))
    template = Template((HERE / "segviewer.metainfo.xml.in").read_text("utf-8"))
    return template.substitute(version=version, date=time.strftime("%Y-%m-%d", built))


def write_share(share: Path, version: str) -> None:
    def place(name: str) -> Path:
        (share / name).parent.mkdir(parents=True, exist_ok=True)
        return share / name

    shutil.copyfile(HERE / "segviewer.desktop", place("applications/segviewer.desktop"))
    place("metainfo/segviewer.metainfo.xml").write_text(metainfo(version), "utf-8")
    shutil.copyfile(ICON, place("icons/hicolor/scalable/apps/segviewer.svg"))
    for size in ICON_SIZES:
        draw_icon(place(f"icons/hicolor/{size}x{size}/apps/segviewer.png"), size)
