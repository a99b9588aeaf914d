import base64
import io
import json
from itertools import groupby

import numpy as np
import pytest
from PIL import Image

from segviewer.engine.loading import CaseLoader
from segviewer.engine.runner import Runner
from segviewer.engine.scoring import score_corpus
from segviewer.sources.config_file import parse_config
from segviewer.sources.discovery import open_corpus


class Opened:
    def __init__(self, corpus):
        self.corpus = corpus

    def load(self, case_id=None):
        case_id = case_id or self.corpus.case_ids[0]
        return CaseLoader(self.corpus, None).load(case_id, self.corpus.stages, None)

    def layer(self, name="reference", case_id=None):
        pixels = self.load(case_id)
        assert name in pixels.layers, pixels.problems
        return pixels.layers[name]

    def rows(self, name="reference", case_id=None):
        return self.layer(name, case_id).tolist()

    def score(self):
        return score_corpus(self.corpus, None, Runner(1))

    def problems(self, severity=None):
        """All of them as one text."""
        found = [each for each in self.score().problems if severity in (None, each.severity)]
        return "\n".join(each.describe() for each in found)

    @property
    def notes(self):
        return "\n".join(self.corpus.notes)


class Folder:
    """A corpus in the making. Arrays are saved as images, and lists and dicts as JSON."""

    def __init__(self, root):
        self.root = root

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, np.ndarray) and path.suffix == ".npy":
                np.save(path, content)
            elif isinstance(content, np.ndarray):
                Image.fromarray(content).save(path)
            elif isinstance(content, Image.Image):
                content.save(path)
            elif isinstance(content, bytes):
                path.write_bytes(content)
            else:
                text = content if isinstance(content, str) else json.dumps(content)
                path.write_text(text, encoding="utf-8")
        return self

    def open(self, settings=""):
        return Make.open(self.root, settings)


class Make:
    """Builders of small inputs."""

    @staticmethod
    def open(root, settings=""):
        return Opened(open_corpus(root, parse_config(settings) if settings else None))

    @staticmethod
    def mask(*rows, on=255):
        return np.array([[on * (cell == "#") for cell in row] for row in rows], np.uint8)

    @staticmethod
    def ids(*rows, dtype=np.uint8):
        return np.array(rows, dtype)

    @staticmethod
    def drawn(pixels):
        return ["".join(".#"[value] if value < 2 else "?" for value in row) for row in pixels]

    @staticmethod
    def photo(width, height):
        return np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)

    @staticmethod
    def saved(image, format="PNG", **options):
        buffer = io.BytesIO()
        image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
        image.save(buffer, format, **options)
        return buffer.getvalue()

    @classmethod
    def base64(cls, image):
        return base64.b64encode(cls.saved(image)).decode()

    @classmethod
    def turned_photo(cls, width, height, orientation=6):
        exif = Image.Exif()
        exif[0x0112] = orientation
        return cls.saved(cls.photo(width, height), "JPEG", exif=exif)

    @staticmethod
    def palette(indices, colours=(0, 0, 0, 128, 0, 0, 0, 128, 0)):
        image = Image.fromarray(np.array(indices, np.uint8))
        image.putpalette([*colours, *[77] * (768 - len(colours))])
        return image

    @staticmethod
    def box(left, top, right, bottom):
        return [[left, top, right, top, right, bottom, left, bottom]]

    @staticmethod
    def coco(*annotations, size=(10, 10)):
        """One picture, `a.png`; an annotation is a segmentation, or a record that holds one."""
        records = [a if "segmentation" in a else {"segmentation": a} for a in annotations]
        return {
            "images": [{"id": 7, "file_name": "a.png", "width": size[0], "height": size[1]}],
            "categories": [{"id": 1, "name": "cat"}, {"id": 3, "name": "dog"}],
            "annotations": [
                {"id": number, "image_id": 7, "category_id": 1} | record
                for number, record in enumerate(records, 1)
            ],
        }

    @staticmethod
    def result(segmentation, score=0.9, **fields):
        return {
            "image_id": 7,
            "category_id": 1,
            "segmentation": segmentation,
            "score": score,
        } | fields

    @staticmethod
    def labelme(*shapes, size=(10, 10), **fields):
        """A shape is a label, a type and points."""
        records = [
            {"label": label, "shape_type": kind, "points": points, **(more[0] if more else {})}
            for label, kind, points, *more in shapes
        ]
        sizes = {"imageWidth": size[0], "imageHeight": size[1]}
        return {"shapes": records, "imagePath": "a.jpg", "imageData": None, **sizes, **fields}

    @staticmethod
    def cvat(shapes, size=(10, 10)):
        image = f'<image id="0" name="a.png" width="{size[0]}" height="{size[1]}">{shapes}</image>'
        return f'<?xml version="1.0" encoding="utf-8"?><annotations>{image}</annotations>'

    @staticmethod
    def brush(alpha, literal=False):
        """Label Studio's bit stream for a picture whose colour is 9 throughout."""
        values = [each for level in np.ravel(alpha).tolist() for each in (9, 9, 9, level)]
        bits = f"{len(values):032b}{7:05b}" + "".join(f"{n - 1:04b}" for n in (3, 4, 8, 16))
        if literal:
            bits += f"011{len(values) - 1:016b}" + "".join(f"{value:08b}" for value in values)
        else:
            bits += "".join(
                f"110{len([*run]) - 1:08b}{value:08b}" for value, run in groupby(values)
            )
        bits += "0" * (-len(bits) % 8)
        return [int(bits[at : at + 8], 2) for at in range(0, len(bits), 8)]

    @staticmethod
    def task(*values, size=(10, 10), image="/data/upload/3/0a1b2c3d-a.png", field="annotations"):
        sizes = {"original_width": size[0], "original_height": size[1], "from_name": "tag"}
        results = [{"id": str(n), "value": value, **sizes} for n, value in enumerate(values)]
        return {"id": 1, "data": {"image": image}, field: [{"result": results}]}


@pytest.fixture(scope="session")
def make():
    return Make


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture(scope="session")
def new_folder(tmp_path_factory):
    """For property tests, which need a fresh folder for each example."""
    return lambda: Folder(tmp_path_factory.mktemp("example"))
