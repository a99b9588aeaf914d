"""The same work in napari: a photo with three outlines and three fills. Prints JSON.

Every case is decoded beforehand, so that napari is timed on drawing alone.
"""

import json
import statistics
import sys
import time
from pathlib import Path

import napari
import numpy as np
from PIL import Image
from qtpy.QtCore import QEventLoop, QTimer
from qtpy.QtWidgets import QApplication

PAUSE_MS = 120
ROLES = ("raw", "test", "reference")


def load(photo):
    masks = (photo.parent.parent / role / f"{photo.stem}.png" for role in ROLES)
    return np.asarray(Image.open(photo).convert("RGB")), [
        np.asarray(Image.open(each)) // 255 for each in masks
    ]


def main(corpus):
    photos = sorted(Path(corpus, "images").iterdir())
    photo, masks = load(photos[0])
    viewer = napari.Viewer()
    viewer.window.resize(1280, 800)
    picture = viewer.add_image(photo, rgb=True)
    fills = [viewer.add_labels(mask, visible=False) for mask in masks]
    outlines = [viewer.add_labels(mask) for mask in masks]
    for layer in outlines:
        layer.contour = 1
    frames = []
    viewer.window._qt_viewer.canvas.native.frameSwapped.connect(lambda: frames.append(1))

    def timed(act):
        loop = QEventLoop()
        QTimer.singleShot(PAUSE_MS, loop.quit)
        loop.exec()
        frames.clear()
        started = time.perf_counter()
        act()
        while not frames:
            QApplication.processEvents()
        viewer.window._qt_window.cursor().pos()
        return (time.perf_counter() - started) * 1000

    def show(photo, masks):
        picture.data = photo
        for layer, mask in zip(fills + outlines, masks * 2, strict=True):
            layer.data = mask

    def toggle(layer):
        layer.visible = not layer.visible

    while not frames:
        QApplication.processEvents()
    found = {"first_photo_at": time.time(), "version": napari.__version__}
    cases = [load(each) for each in photos[1:51]]
    found["next"] = statistics.median(timed(lambda case=case: show(*case)) for case in cases)
    layers = [outlines[0], fills[1], outlines[2]] * 10
    found["toggle"] = statistics.median(timed(lambda each=each: toggle(each)) for each in layers)
    print(json.dumps(found))
    viewer.close()


if __name__ == "__main__":
    main(sys.argv[1])
