"""A layer that is no array, and a counter with a table, need no code outside their own classes."""

import json
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from PIL import Image

from segviewer.model.counter import Count, Counter, Measurement, Table, integers
from segviewer.pixels.hashes import sha256
from segviewer.pixels.reading import Reading
from segviewer.tasks import TASKS
from segviewer.tasks.kind import Fingerprint, LayerKind, full_scale
from segviewer.tasks.mask_scorer import IOU
from segviewer.tasks.scorer import Scorer
from segviewer.workspace.evaluation import open_evaluation
from tests.bundle.handling import fit_checksums
from tests.corpora import CASES, HEIGHT, REFERENCE, WIDTH, rectangle, save, write_corpus
from tests.engine.probes import opened, scored


class Boxes(msgspec.Struct, frozen=True):
    """A list of objects, which may overlap."""

    width: int
    height: int
    boxes: tuple[tuple[int, int, int, int], ...]


class BoxesKind(LayerKind):
    """Reads the box around each value of a picture."""

    name = "boxes"
    file_suffix = ".json"

    def read(self, raster, spec, *, is_reference):
        boxes = []
        for value in np.unique(raster.values[raster.values != 0]):
            y, x = np.nonzero(raster.values == value)
            boxes.append((int(x.min()), int(y.min()), int(x.max()) + 1, int(y.max()) + 1))
        height, width = raster.values.shape
        return Reading(Boxes(width, height, tuple(boxes)), "boxes")

    def size(self, layer):
        return layer.width, layer.height

    def empty(self, width, height):
        return Boxes(width, height, ())

    def resized(self, layer, width, height):
        scales = [width / layer.width, height / layer.height] * 2
        boxes = (np.array(layer.boxes) * scales).astype(int).tolist()
        return Boxes(width, height, tuple(map(tuple, boxes)))

    def fingerprint(self, layer, bits=None):
        digest = bytes.fromhex(sha256(self.pack(layer)))
        return Fingerprint(layer, layer.width, layer.height, "boxes", digest)

    def pack(self, layer, bits=None):
        return msgspec.msgpack.encode(layer)

    def unpack(self, blob):
        return msgspec.msgpack.decode(blob, type=Boxes)

    def to_file(self, layer):
        return msgspec.json.encode(layer)

    def from_file(self, content, dtype, width, height):
        return msgspec.json.decode(content, type=Boxes)

    def region(self, layer, class_id=None):
        region = np.zeros((layer.height, layer.width), bool)
        for left, top, right, bottom in layer.boxes:
            region[top:bottom, left:right] = True
        return region

    def differing(self, first, second):
        return self.region(first) ^ self.region(second)

    def error(self, prediction, reference, class_id=None):
        return full_scale(self.differing(prediction, reference))

    def value_text(self, layer, x, y, class_names):
        return "inside" if self.region(layer)[y, x] else "outside"


MATCHES = Table("matches", (Count("box"), Count("found", float)))


def count_matches(layers):
    predicted, expected = layers.prediction.boxes, layers.reference.boxes
    rows = tuple((number, float(box in expected)) for number, box in enumerate(predicted))
    tp = sum(box in expected for box in predicted)
    counts = {"tp": tp, "fp": len(predicted) - tp, "fn": len(expected) - tp}
    return Measurement(counts, tables={MATCHES.name: rows})


MATCHING = Counter("matching", count_matches, counts=integers("tp", "fp", "fn"), tables=(MATCHES,))


class BoxesScorer(Scorer):
    lead_metric = "iou"
    standard_metrics = (replace(IOU, counters=(MATCHING,)),)


CONFIG = """
task = "mask"
[stages]
raw = "raw"
test = { path = "test", resize = true }
[protocol]
missing = "empty"
"""
# By case, the rows of stage test. "better" has two boxes, and "same" has no file.
ROWS = {
    "better": ((0, 0.0), (1, 1.0)),
    "much-worse": ((0, 0.0),),
    "perfect": ((0, 1.0),),
    "same": (),
    "slightly-better": ((0, 0.0),),
    "worse": ((0, 1.0),),
}


@pytest.fixture
def boxes(tmp_path, monkeypatch):
    monkeypatch.setitem(TASKS, "mask", replace(TASKS["mask"], kind=BoxesKind, scorer=BoxesScorer))
    corpus = write_corpus(tmp_path / "corpus", CONFIG)
    save(corpus / "test" / "better.png", rectangle(*REFERENCE) | rectangle(0, 0, 4, 4) // 2)
    doubled = rectangle(*(2 * edge for edge in REFERENCE), size=(2 * WIDTH, 2 * HEIGHT))
    save(corpus / "test" / "worse.png", doubled)
    (corpus / "test" / "same.png").unlink()
    return corpus


def rows_of(results):
    stage = results.stage("test")
    return {case: stage.measurement(at).rows(MATCHES) for case, at in results.index_of.items()}


def test_a_table_is_the_same_fresh_cached_and_in_a_subset(boxes):
    fresh, cached = scored(boxes), scored(boxes)
    assert rows_of(fresh) == rows_of(cached) == ROWS
    columns = cached.stage("test").tables["matches"].columns
    assert (columns["box"].dtype, columns["found"].dtype) == (np.int64, np.float64)
    assert fresh.column("test", "iou").tolist() == [0.5, 0, 1, 0, 0, 1]
    odd = fresh.only(np.arange(len(CASES)) % 2 == 1, "odd")
    assert rows_of(odd) == {case: ROWS[case] for case in list(CASES)[1::2]}


def test_it_is_exported_verified_reopened_and_drawn(boxes, tmp_path, cli):
    bundle = tmp_path / "bundle"
    run = cli("export", boxes, "--out", bundle, "--masks", "--visuals", "picks", "--jobs", 1)
    assert run.code == 0, run.err
    assert {path.suffix for path in (bundle / "masks").rglob("*.*")} == {".json"}
    run = cli("verify", bundle, "--corpus", boxes, "--json", "--jobs", 1)
    assert [level["status"] for level in json.loads(run.out)["levels"].values()] == ["passed"] * 3

    stored = open_evaluation(bundle)
    assert rows_of(stored.score()) == ROWS
    layer = stored.load("better", ("raw", "test"), None).layers["test"]
    assert layer == Boxes(WIDTH, HEIGHT, ((0, 0, 4, 4), REFERENCE))

    pictures = []
    for number, source in enumerate((boxes, bundle)):
        out = tmp_path / f"{number}.png"
        run = cli("snapshot", source, "--case", "better", "--view", "change", "--out", out)
        assert run.code == 0, run.err
        pictures.append(np.asarray(Image.open(out)))
    assert np.array_equal(*pictures)


def test_an_edited_row_of_a_table_fails_verification(boxes, tmp_path, cli):
    bundle = tmp_path / "bundle"
    assert cli("export", boxes, "--out", bundle, "--masks", "--jobs", 1).code == 0
    cases = bundle / "per-case.json"
    cases.write_bytes(cases.read_bytes().replace(b"[[0,0.0],[1,1.0]]", b"[[0,1.0],[1,0.0]]"))
    fit_checksums(bundle)
    run = cli("verify", bundle, "--jobs", 1)
    assert run.code == 1
    assert "matches" in run.out


def test_parity_needs_nothing_more_of_a_kind(boxes):
    (boxes / "test" / "worse.png").unlink()
    results = opened(boxes).parity(("raw", "test")).score()
    flipped = dict(zip(results.case_ids, results.column("test", "flipped_pixels"), strict=True))
    assert (flipped["perfect"], flipped["slightly-better"]) == (0, 28 * 4)
