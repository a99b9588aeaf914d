"""Small corpora whose answers can be checked by eye."""

import numpy as np
from PIL import Image

WIDTH, HEIGHT = 64, 48
PHOTO_GREY = 100

# Each mask is a rectangle: left, top, right, bottom. The reference is always (20, 10, 44, 38).
REFERENCE = (20, 10, 44, 38)
CASES = {
    "better": {"raw": (14, 6, 40, 34), "test": (20, 10, 43, 38), "track": "object"},
    "much-worse": {"raw": (20, 10, 44, 37), "test": (28, 16, 56, 44), "track": "object"},
    "perfect": {"raw": REFERENCE, "test": REFERENCE, "track": "object"},
    "same": {"raw": (17, 10, 44, 38), "test": (17, 10, 44, 38), "track": "surface"},
    "slightly-better": {"raw": (16, 10, 44, 42), "test": (16, 10, 44, 38), "track": "surface"},
    "worse": {"raw": (20, 10, 44, 38), "test": (20, 10, 50, 38), "track": "surface"},
}


def drawn(*rows):
    """A boolean mask from rows of text, where # is foreground."""
    return np.array([[character == "#" for character in row] for row in rows])


def rectangle(left, top, right, bottom, size=(WIDTH, HEIGHT)):
    mask = np.zeros(size[::-1], np.uint8)
    mask[top:bottom, left:right] = 255
    return mask


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.asarray(pixels)).save(path)
    return path


def write_corpus(root, config=None):
    """`CASES` as folders, with flat photos of six blues, full credits, and `config` if given."""
    rows = ["case_id,track,photo_author,photo_source_url,photo_license"]
    for number, (case_id, case) in enumerate(CASES.items()):
        photo = np.full((HEIGHT, WIDTH, 3), (PHOTO_GREY, PHOTO_GREY, 100 + 10 * number), np.uint8)
        save(root / "images" / f"{case_id}.png", photo)
        save(root / "reference" / f"{case_id}.png", rectangle(*REFERENCE))
        for stage in ("raw", "test"):
            save(root / stage / f"{case_id}.png", rectangle(*case[stage]))
        rows.append(f"{case_id},{case['track']},segviewer tests,segviewer:tests/{number},CC0 1.0")
    (root / "cases.csv").write_text("\n".join(rows) + "\n", encoding="utf-8")
    if config is not None:
        (root / "segviewer.toml").write_text(config, encoding="utf-8")
    return root
