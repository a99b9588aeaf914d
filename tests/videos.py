"""A small corpus laid out as DAVIS is."""

import numpy as np
from PIL import Image

from tests.corpora import HEIGHT, WIDTH, save

FRAMES = 6
LOST_AT = 3


def _save_ids(path, ids):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = Image.fromarray(ids)
    picture.putpalette(list(range(256)) * 3)
    picture.save(path)


def _ids(frame, objects, shift=0):
    ids = np.zeros((HEIGHT, WIDTH), np.uint8)
    for number in objects:
        left, top = 4 + 3 * frame + shift, 22 * number - 18
        ids[top : top + 16, left : left + 20] = number
    return ids


def write_videos(root, config=""):
    """Two sequences, with two objects and one. `test` loses the second object of `pair`."""
    for sequence, objects in (("pair", (1, 2)), ("single", (1,))):
        for frame in range(FRAMES):
            name = f"{sequence}/{frame:05}"
            photo = np.full((HEIGHT, WIDTH, 3), 90 + 10 * frame + len(objects), np.uint8)
            save(root / "JPEGImages/480p" / f"{name}.jpg", photo)
            truth = _ids(frame, objects)
            truth[:, 24 + 3 * frame : 27 + 3 * frame] = 255
            _save_ids(root / "Annotations/480p" / f"{name}.png", truth)
            _save_ids(root / "results/raw" / f"{name}.png", _ids(frame, objects, shift=1))
            kept = objects if frame < LOST_AT else objects[:1]
            _save_ids(root / "results/test" / f"{name}.png", _ids(frame, kept, shift=2))
    stages = 'stages = { raw = "results/raw", test = "results/test" }'
    (root / "segviewer.toml").write_text(f"{stages}\n{config}")
    return root
