import io
import json

import numpy as np
import pytest
from PIL import Image

from segviewer.engine.loading import CaseLoader
from segviewer.engine.runner import Runner
from segviewer.engine.scoring import score_corpus
from segviewer.sources.config_file import parse_config
from segviewer.sources.discovery import open_corpus
from tests.corpora import drawn, save

# Instance 1 has four pixels, and instances 2 and 3 have two each.
INSTANCES = np.array([[1, 1, 1, 1, 2, 2, 3, 3, 0, 0]], np.uint8)

# id: family, pair, targets, raw, test. The comment gives intersection / union for each stage.
WORKED = {
    "flat": {
        "a": ("attribute", 1, [1], "####......", "##........"),  # 4/4, 2/4
        "b": ("attribute", 1, [2], "####......", "....##...."),  # 0/6, 2/2
        "c": ("absence", 2, [], "........##", ".........."),  # 0/2, 0/0
        "d": ("absence", 2, [2, 3], "....###...", "....###..."),  # 3/4, 3/4
    },
    "rich": {
        "a": ("attribute", 1, [1], "###.......", "#........."),  # 3/4, 1/4
        "b": ("attribute", 1, [2], "....#.....", ".....#...."),  # 1/2, 1/2
        "c": ("absence", 2, [], "..........", ".........."),  # 0/0, 0/0
        "d": ("absence", 2, [2, 3], "..........", ".........."),  # 0/4, 0/4
    },
}


class Folder:
    """A corpus in the making."""

    instances = INSTANCES

    def __init__(self, root):
        self.root = root
        root.mkdir(exist_ok=True)

    @staticmethod
    def png(pixels):
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "PNG")
        return file.getvalue()

    def picture(self, name, **more):
        """Saves a photo and its instance map, and gives the start of their record."""
        save(self.root / f"images/{name}.png", np.full((1, 10, 3), 90, np.uint8))
        save(self.root / f"masks/{name}.png", INSTANCES)
        return {"image": f"images/{name}.png", "instance_map": f"masks/{name}.png", **more}

    def mask(self, name, *rows):
        save(self.root / f"{name}.png", drawn(*rows).astype(np.uint8) * 255)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return self

    def lines(self, *records, name="commands.jsonl"):
        texts = (each if isinstance(each, str) else json.dumps(each) for each in records)
        return self.write(name, "\n".join(texts) + "\n")

    def configure(self, settings):
        return self.write("segviewer.toml", settings)

    def open(self, settings=""):
        return open_corpus(self.root, parse_config(settings) if settings else None)

    def score(self, settings=""):
        return score_corpus(self.open(settings), None, Runner(1))

    def targets(self, settings=""):
        """Each case's reference as rows of text, or None where it cannot be read."""
        corpus, found = self.open(settings), {}
        for case_id in corpus.case_ids:
            layer = CaseLoader(corpus, None).load(case_id, (), None).reference
            signs = {0: ".", 1: "#", 255: "?"}
            rows = () if layer is None else ("".join(map(signs.get, row)) for row in layer.tolist())
            found[case_id] = " ".join(rows) or None
        return found

    def problems(self, settings=""):
        return "\n".join(each.describe() for each in self.score(settings).problems)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "corpus")


@pytest.fixture
def worked(folder):
    """The eight commands of `WORKED`."""
    records = []
    for style, cases in WORKED.items():
        commands = []
        for name, (family, pair, targets, raw, test) in cases.items():
            commands.append(
                {"id": name, "text": f"do {name}", "family": family, "pair": pair}
                | {"targets": targets}
            )
            folder.mask(f"raw/{style}-{name}", raw)
            folder.mask(f"test/{style}-{name}", test)
        records.append(folder.picture(style, render_style=style, commands=commands))
    return folder.lines(*records)
