"""Whatever a file holds, the outcome is pixels, a named problem or a clear refusal."""

import io
import json
import re
import struct
import tracemalloc
import zlib
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segviewer.engine.survey import survey
from segviewer.model.case import Locator
from segviewer.sources.drawing import BadShape
from segviewer.sources.formats.arrays import decode_array
from segviewer.sources.formats.brush import brush_alpha
from segviewer.sources.formats.coco_rle import to_mask
from segviewer.support.errors import InputError

pytestmark = pytest.mark.slow

ODD_VALUES = st.sampled_from([
    None, True, -1, 0, 3, 0.5, 10**6, 10**30, -1e308, float("nan"), "", "x", "7", "../..", "\0",
    "²", [], [[]], [None], [1, 2], [[1, 2], [3]], ["a"] * 6, [1e9] * 6, {}, {"counts": 1},
])  # fmt: skip
ODD_WORDS = st.sampled_from([
    "", " ", "-1", "0", "nan", "inf", "1e999", "9" * 30, "999999", "x", "²", '"', "\n", "\0", ",",
    "*a", "&", "<",
])  # fmt: skip


def documents(make):
    square, triangle = make.box(2, 2, 6, 6), [[1, 1], [8, 1], [1, 8]]
    runs, text = {"size": [10, 10], "counts": [5, 5, 90]}, {"size": [10, 10], "counts": "55j2"}
    coco = make.coco(square, {"segmentation": runs, "iscrowd": 1})
    coco |= {"licenses": [{"id": 1, "name": "x"}], "info": {"description": "x"}}
    panoptic = make.coco() | {
        "annotations": [
            {"image_id": 7, "file_name": "a.png", "segments_info": [{"id": 1, "category_id": 1}]}
        ]
    }
    pasted = {"mask": make.base64(make.mask("##"))}
    shapes = [("a", kind, triangle) for kind in ("polygon", "circle", "rectangle", "linestrip")]
    brush = {"rle": make.brush([[255, 0]]), "brushlabels": ["a"]}
    ellipse = {"x": 50, "y": 50, "radiusX": 20, "radiusY": 20, "rotation": 9, "labels": ["b"]}
    return {
        "coco": ("instances.json", coco, {"raw.json": [make.result(square)]}),
        "results": (
            "raw.json",
            [make.result(text), make.result(square, annotation_id=1)],
            {"instances.json": coco},
        ),
        "panoptic": (
            "p.json",
            panoptic,
            {"p/a.png": np.tri(10, dtype=np.uint8), "raw.json": [make.result(square)]},
        ),
        "labelme": ("gt/a.json", make.labelme(*shapes, ("b", "mask", triangle, pasted)), {}),
        "brushes": ("export.json", [make.task(brush, size=(2, 1))], {}),
        "vectors": ("export.json", [make.task(ellipse, {"points": triangle})], {}),
        "classes": (
            "classes.json",
            [{"id": 1, "name": "a", "color": [1, 2, 3]}],
            {"gt/a.png": make.ids([1, 2])},
        ),
    }


def texts(make):
    shapes = (
        '<polygon label="a" points="1,1;8,1;1,8" z_order="1"/>'
        '<box label="b" xtl="1" ytl="1" xbr="5" ybr="5" rotation="9"/>'
        '<ellipse label="a" cx="5" cy="5" rx="2" ry="3"/>'
        '<mask label="a" rle="1, 3" left="7" top="7" width="2" height="2"/>'
    )
    yolo = {
        "gt/a.txt": "0 0.1 0.1 0.8 0.1 0.1 0.8\n1 0 0 1 0 1 1",
        "images/a.png": make.photo(9, 9),
    }
    labels = {"gt/a.png": make.ids([1, 2])}
    toml = 'task = "labels"\nreference = { path = "gt", shift = 1, ids = { 2 = 5 }, pattern = "*" }'
    return {
        "cvat": ("annotations.xml", make.cvat(shapes), {}),
        "yolo": ("gt/a.txt", yolo["gt/a.txt"], yolo),
        "yaml": ("data.yaml", "names:\n  0: cat\n  1: dog", yolo),
        "colours": (
            "label_colors.txt",
            "1 2 3 cat\n4 5 6 dog",
            {"gt/a.png": make.ids([(1, 2, 3), (4, 5, 6)])},
        ),
        "table": ("classes.csv", "id,name,r,g,b\n1,cat,1,2,3\n2,dog,4,5,6", labels),
        "cases": ("cases.csv", 'case_id,split\na,"val"\nb,test', labels),
        "toml": ("segviewer.toml", toml, labels),
    }


def slots(value):
    keys = value if isinstance(value, dict) else range(len(value))[:3]
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def assert_only_clear_errors(folder, settings=""):
    try:
        opened = folder.open(settings)
    except InputError as error:
        assert error.cause and error.remedy
        return
    survey(opened.corpus)
    for problem in opened.score().problems:
        assert problem.cause.endswith(".") and problem.remedy.endswith(".")
        assert str(folder.root) not in problem.describe()


@pytest.mark.parametrize(
    "kind", ["coco", "results", "panoptic", "labelme", "brushes", "vectors", "classes"]
)
@settings(max_examples=80)
@given(chosen=st.data())
def test_json_with_odd_values(new_folder, make, kind, chosen):
    name, document, others = documents(make)[kind]
    document = json.loads(json.dumps(document))
    for _ in range(chosen.draw(st.integers(1, 2))):
        holder, key = chosen.draw(st.sampled_from(list(slots(document))))
        holder[key] = json.loads(json.dumps(chosen.draw(ODD_VALUES)))
        if isinstance(holder, dict) and chosen.draw(st.integers(0, 5)) == 5:
            del holder[key]
    task = chosen.draw(st.sampled_from(["", 'task = "mask"', 'task = "labels"']))
    assert_only_clear_errors(new_folder().write(others | {name: document}), task)


@pytest.mark.parametrize("kind", ["cvat", "yolo", "yaml", "colours", "table", "cases", "toml"])
@settings(max_examples=80)
@given(chosen=st.data())
def test_text_with_odd_words(new_folder, make, kind, chosen):
    name, text, others = texts(make)[kind]
    words = re.findall(r"[\w.]+|.", text, re.DOTALL)
    likely = [at for at, word in enumerate(words) if word[0].isdigit()] + list(range(len(words)))
    for at in chosen.draw(st.lists(st.sampled_from(likely), min_size=1, max_size=2)):
        words[at] = chosen.draw(ODD_WORDS)
    assert_only_clear_errors(new_folder().write(others | {name: "".join(words)}))


def damaged(data):
    edits = st.lists(st.tuples(st.integers(0, len(data) - 1), st.integers(0, 255)), max_size=3)

    def apply(changes, length):
        return bytes(dict(changes).get(at, byte) for at, byte in enumerate(data[:length]))

    return st.builds(apply, edits, st.just(len(data)) | st.integers(0, len(data)))


@given(chosen=st.data())
def test_damaged_run_lengths(chosen):
    counts = chosen.draw(damaged(b"01;000")).decode("latin-1")
    with suppress(BadShape):
        assert to_mask({"size": [5, 5], "counts": counts}, None, [])[0].shape == (5, 5)


@given(chosen=st.data(), literal=st.booleans())
def test_damaged_brushes(make, chosen, literal):
    stream = chosen.draw(damaged(bytes(make.brush([[0, 255, 7]], literal))))
    with suppress(BadShape):
        assert brush_alpha(list(stream), 3, 1).shape == (1, 3)


@pytest.mark.filterwarnings("ignore")
@given(chosen=st.data(), save=st.sampled_from([np.save, np.savez_compressed]))
def test_damaged_arrays(chosen, save):
    save(buffer := io.BytesIO(), np.eye(3))
    with suppress(InputError):
        assert decode_array(chosen.draw(damaged(buffer.getvalue())), Locator("")).values.ndim >= 2


@pytest.mark.filterwarnings("ignore")
@given(chosen=st.data(), format=st.sampled_from(["PNG", "TIFF", "GIF", "JPEG"]))
def test_damaged_images(new_folder, make, chosen, format):
    data = chosen.draw(damaged(make.saved(make.mask("#.", ".#"), format)))
    assert_only_clear_errors(new_folder().write({"gt/a.png": data}))


def png_header(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT") + chunk(b"IEND")


def npy_header(shape, dtype="<f8"):
    buffer = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        buffer, {"descr": dtype, "fortran_order": False, "shape": shape}
    )
    return buffer.getvalue()


def excessive(make):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    bomb = f'<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]><annotations>&e9;</annotations>'
    aliases = "a0: &a0 [x]\n" + "".join(
        f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)
    )
    huge, cvat_mask = (
        (10**5, 10**5),
        '<mask label="a" rle="0, 4000000000" left="0" top="0" width="2" height="2"/>',
    )
    return {
        "image": ({"gt/a.png": png_header(15_000, 15_000)}, "200 megapixels"),
        "array": ({"gt/a.npy": npy_header(huge)}, "200 megapixels"),
        "scores": ({"gt/a.npy": npy_header((150, 4000, 4000))}, "2 GiB"),
        "short array": ({"gt/a.npy": npy_header((9000, 9000))}, "cut short"),
        "pickle": ({"gt/a.npy": npy_header((1, 1), "|O")}, "never loaded"),
        "canvas": ({"a.json": make.labelme(("a", "point", [[1, 1]]), size=huge)}, "200 megapixels"),
        "run size": (
            {"instances.json": make.coco({"size": huge, "counts": [10**10]})},
            "200 megapixels",
        ),
        "runs": (
            {"instances.json": make.coco({"size": [10, 10], "counts": [0, 10**10]})},
            "runs sum",
        ),
        "vertex": ({"instances.json": make.coco(make.box(0, 0, 1e9, 1e9))}, "±1,000,000"),
        "outline": ({"instances.json": make.coco([[0, 0, 9e5, 9e5] * 500])}, "outline is over"),
        "side": ({"instances.json": make.coco(make.box(0, 0, 2, 2), size=(10**30, 1))}, "width"),
        "cvat runs": ({"annotations.xml": make.cvat(cvat_mask)}, "do not sum"),
        "brush": (
            {"e.json": [make.task({"rle": [255] * 20, "brushlabels": ["a"]})]},
            "not the RGBA",
        ),
        "entities": ({"annotations.xml": bomb}, "entities"),
        "deep XML": ({"annotations.xml": "<annotations>" + "<a>" * 10**5}, "nested"),
        "deep JSON": ({"instances.json": '{"annotations": ' + "[" * 10**5}, "nested"),
        "deep TOML": ({"segviewer.toml": "a = " + "[" * 10**5}, "nested"),
        "aliases": (
            {"segviewer.toml": 'classes = "a.yaml"', "a.yaml": aliases, "gt/a.png": make.mask("#")},
            "aliases",
        ),
    }


@pytest.mark.filterwarnings("ignore:Image size")
def test_limits_are_enforced_before_anything_large_is_allocated(new_folder, make):
    for name, (files, expected) in excessive(make).items():
        folder = new_folder().write(files)
        tracemalloc.start()
        try:
            message = folder.open().problems()
        except InputError as error:
            message = str(error)
        finally:
            _, peak = tracemalloc.get_traced_memory()
            tracemalloc.stop()
        assert expected in message, name
        assert peak < 30_000_000, name
