"""What every format, layer kind and counter yields on fixed inputs, beside its revisions.

`python -m tests.engine.goldens` records new entries and raised revisions in `goldens.json`. It
refuses a new result under the old revisions. After changing an input, delete its entries.
"""

import hashlib
import io
import json
import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import msgspec
import numpy as np
from PIL import Image

from segviewer.cache import revisions
from segviewer.engine.readers import layer_readers
from segviewer.engine.reading import LayerReader
from segviewer.model.case import Locator
from segviewer.model.config import PHOTOS, SourceSpec
from segviewer.model.protocol import ScoringProtocol
from segviewer.pixels.decode import Raster
from segviewer.sources.discovery import open_corpus
from segviewer.sources.formats.registry import FORMATS
from segviewer.tasks.scorer import CaseLayers
from segviewer.tasks.trimap import BandKind
from tests.analysis import damage_fixtures
from tests.analysis.test_damage import build
from tests.tasks.test_counters import MAKERS

RECORDED = Path(__file__).with_suffix(".json")
PICTURES = {"a": [(1, 1, 11, 7), (6, 4, 15, 13)], "b": [(3, 9, 19, 19)]}
_Y, _X = np.mgrid[:48, :64]


def digest(value):
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:16]


def cut_corners(box):
    """Between pixel centres and with one slanted edge, so that the rule of filling shows."""
    left, top, right, bottom = np.add(box, (0.25, 0.625, 0.25, 0.625)).tolist()
    return [[left, top], [right, top], [right, bottom], [left + 3, bottom], [left, bottom - 3]]


def read_format(name):
    role = damage_fixtures.FIXTURES[name].roles[0]
    with tempfile.TemporaryDirectory() as folder:
        with mock.patch.object(damage_fixtures, "corners", cut_corners):
            corpus = open_corpus(build(Path(folder), name, role, PICTURES, PICTURES))
        reader, source = layer_readers(corpus)[role], corpus.sources[role]
        rasters = [reader.stored(source.locate(case))[0] for case in sorted(source.case_ids)]
    assert rasters and all(raster.values.any() for raster in rasters)
    return [(raster.values.tolist(), raster.encoding, raster.warnings) for raster in rasters]


def soft_disc(x, y, radius):
    """Levels from 0 to 255, with a ramp at the outline."""
    return np.clip((radius**2 - (_X - x) ** 2 - (_Y - y) ** 2) * 2 + 128, 0, 255).astype(np.uint8)


def class_ids(shift):
    return ((_X + shift) // 20 + (30 + shift < _Y + _X // 3) * 4).astype(np.uint8)


def picture_files():
    soft = soft_disc(30, 22, 15)
    binary = soft > 127
    with_palette = Image.fromarray(class_ids(0))
    with_palette.putpalette(list(range(255, 207, -1)))
    pictures = [
        (Image.fromarray(binary), "PNG"),
        (Image.fromarray(binary * np.uint8(255)), "BMP"),
        (Image.fromarray(soft // 100 * 127), "PNG"),
        (Image.fromarray(soft), "PNG"),
        (Image.fromarray(soft * np.uint16(257)), "PNG"),
        (Image.fromarray(soft / np.float32(255)), "TIFF"),
        (Image.fromarray(np.dstack([binary * np.uint8(200), 0 * soft, 0 * soft])), "PNG"),
        (Image.fromarray(np.dstack([class_ids(0)] * 3 + [soft])), "PNG"),
        (with_palette, "PNG"),
    ]
    for picture, format in pictures:
        picture.save(file := io.BytesIO(), format)
        yield Locator("picture", content=file.getvalue())


def read_kind(kind):
    specs = [
        SourceSpec(""),
        SourceSpec("", threshold=0.3, invert=True),
        SourceSpec("", resize=True),
    ]
    readers = [LayerReader("stage", spec, kind) for spec in specs]
    readers += [LayerReader(name, SourceSpec(""), kind) for name in ("reference", PHOTOS)]
    records = [reader.read(file, (40, 30)).record for file in picture_files() for reader in readers]
    assert any(record.pixels_sha256 for record in records)
    # The bytes of the files depend on the library that wrote them.
    return [msgspec.structs.replace(record, source_sha256=b"") for record in records]


def rounded(value):
    """Sums of floats may differ in their last digits between machines."""
    if isinstance(value, dict):
        return {str(name): rounded(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [rounded(item) for item in value]
    return f"{value:.5g}" if isinstance(value, float) else value


def counted(task, counter):
    kind = task.kind
    if kind.has_classes:
        spec = reference_spec = SourceSpec("")
        reference, predictions = class_ids(0), [class_ids(3), class_ids(25)]
    else:
        spec = reference_spec = SourceSpec("", threshold=None if kind.has_opacity else 0.5)
        reference = soft_disc(30, 22, 15)
        predictions = [soft_disc(34, 24, 13) | soft_disc(4, 4, 3), soft_disc(60, 20, 22)]
    reference_file = Raster(reference, "sample"), reference_spec
    found = []
    for prediction in [*predictions, 0 * reference]:
        file = Raster(prediction, "sample"), spec
        layers = CaseLayers(
            prediction=kind.read(*file, is_reference=False).pixels,
            reference=kind.read(*reference_file, is_reference=True).pixels,
            files=lambda file=file: (reference_file, file),
        )
        found.append(task.scorer.count(layers, [counter])[counter.id])
        # Freshly read layers also come as packed bits, which some counters prefer.
        bits = [kind.fingerprint(layer).bits for layer in (layers.prediction, layers.reference)]
        layers = CaseLayers(layers.prediction, layers.reference, None, *bits, layers.files)
        found.append(task.scorer.count(layers, [counter])[counter.id])
    return rounded(msgspec.to_builtins(found))


def entries():
    """By name: the revisions in a part's cache keys, and a function that gives its results."""
    reading, measuring = revisions.READING_REVISION, revisions.MEASURING_REVISION
    found = {
        f"format {format.name}": ([reading, format.revision], partial(read_format, format.name))
        for format in FORMATS
    }
    tasks = {name: make() for name, make in MAKERS.items()}
    kinds = [task.kind for task in tasks.values()] + [BandKind(ScoringProtocol())]
    for kind in kinds:
        found[f"kind {type(kind).__name__}"] = [reading, kind.reading_key], partial(read_kind, kind)
    for name, task in tasks.items():
        for counter in task.scorer.counters:
            keys = [measuring, task.kind.reading_key, counter.key(task.protocol)]
            found[f"counter {counter.id} of {name}"] = keys, partial(counted, task, counter)
    return found


def current(entry):
    keys, results = entry
    return {"revisions": digest(keys), "results": digest(results())}


def recorded():
    return json.loads(RECORDED.read_text("utf-8"))


def lacks_a_revision(old, new):
    return old["revisions"] == new["revisions"] and old["results"] != new["results"]


def main():
    old = recorded()
    new = {name: current(entry) for name, entry in sorted(entries().items())}
    if refused := [name for name in new if name in old and lacks_a_revision(old[name], new[name])]:
        sys.exit("These yield something new. Raise their revisions first:\n" + "\n".join(refused))
    lines = [f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in new.items()]
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main()
