"""One mask, one table and one JSON file, in the many ways that people save them."""

import io
import json

import cv2
import numpy as np
import pytest
from PIL import Image

from segviewer.sources.case_table import read_case_table
from segviewer.support.errors import InputError

MASK = np.kron([[0, 1], [1, 1]], np.ones((16, 16))).astype(np.uint8)
ZERO, FULL = MASK * 0, MASK * 255


def indexed(indices, colours, **options):
    image, buffer = Image.fromarray(indices), io.BytesIO()
    image.putpalette(colours)
    image.save(buffer, "PNG", **options)
    return buffer.getvalue()


def arrays(**named):
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **named)
    return buffer.getvalue()


SAVED = {
    "0 and 1.png": MASK,
    "1 bit.png": MASK.astype(np.bool_),
    "palette.png": indexed(MASK, [0, 0, 0, 128, 0, 0]),
    "reordered palette.png": indexed(1 - MASK, [255, 255, 255, 0, 0, 0]),
    "palette alpha.png": indexed(1 - MASK, [0] * 6, transparency=bytes([255, 0])),
    "grey as RGB.png": np.dstack([FULL] * 3),
    "red on black.png": np.dstack([FULL, ZERO, ZERO]),
    "alpha.png": np.dstack([ZERO, ZERO, ZERO, FULL]),
    "grey and alpha.png": np.dstack([ZERO, FULL]),
    "alpha left at 0.png": np.dstack([FULL, FULL, FULL, ZERO]),
    "16 bit.png": MASK.astype(np.uint16),
    "16 bit RGB.png": cv2.imencode(".png", np.dstack([MASK.astype(np.uint16)] * 3))[1].tobytes(),
    "float.tif": MASK.astype(np.float32),
    "a PNG.jpg": cv2.imencode(".png", MASK)[1].tobytes(),
    "grey.jpg": FULL,
    "dark red.jpg": np.dstack([MASK * 128, ZERO, ZERO]),
    "bitmap.BMP": FULL,
    "bool.npy": MASK.astype(np.bool_),
    "batch.npy": MASK[None, None].astype(np.float16),
    "fortran.npy": np.asfortranarray(MASK.astype(">i8")),
    "scores.npy": np.stack([1.0 - MASK, MASK]),
    "one hot.npy": np.dstack([1 - MASK, MASK]),
    "one.npz": arrays(mask=MASK),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_encoding_gives_the_same_mask(folder, name):
    opened = folder.write({f"gt/{name}": SAVED[name]}).open('task = "mask"')
    # Chroma subsampling blurs a colour JPEG's edge by a pixel.
    allowed = 32 if name == "dark red.jpg" else 0
    assert np.count_nonzero(opened.layer() != MASK) <= allowed


def test_options_of_a_source(folder, make):
    folder.write({"gt/a.png": make.ids([0, 100, 200, 7])})

    def rows(options):
        return folder.open(f'task = "mask"\nreference = {{ path = "gt", {options} }}').rows()

    assert rows("threshold = 0.5") == [[0, 0, 1, 0]]
    assert rows("threshold = 0.5, invert = true, ignore = 7") == [[1, 1, 0, 255]]
    assert rows("select = [100, 7]") == [[0, 1, 0, 1]]
    assert rows("ids = { 100 = 1, 200 = 1 }, ignore = 7") == [[0, 1, 1, 255]]


def test_colours_under_a_transparent_background_are_not_lost_in_silence(folder, make):
    folder.write({"gt/a.png": make.ids([(0, 0, 0, 0), (200, 0, 0, 255), (0, 90, 0, 255)])})
    assert "`channel" in folder.open('task = "labels"').problems("warning")


def test_voc_colours_need_no_table(folder, make):
    colours = make.ids([(0, 0, 0), (128, 0, 0), (192, 128, 128), (224, 224, 192)])
    opened = folder.write({"gt/a.png": colours}).open()
    assert (opened.rows(), opened.corpus.config.protocol.ignore) == ([[0, 1, 15, 255]], 255)


def test_an_archive_of_several_arrays_needs_a_key(folder):
    folder.write({"gt/a.npz": arrays(mask=MASK, depth=ZERO)})
    assert "depth, mask. Set `key`" in folder.open().problems("error")
    assert np.array_equal(folder.open('reference = { path = "gt", key = "mask" }').layer(), MASK)


def test_a_stack_of_label_maps_is_not_taken_for_scores(folder):
    folder.write({"gt/a.npy": np.stack([MASK, MASK * 2, MASK * 3, ZERO]).astype(np.uint16)})
    assert "volumes are not supported" in folder.open('task = "labels"').problems("error")


@pytest.mark.parametrize(
    ("name", "levels", "dtype"),
    [
        ("a.png", [0, 127, 255], np.uint8),
        ("a.png", [0, 1, 2], np.uint8),
        ("a.png", [0, 128, 255], np.uint16),
        ("a.png", [0, 32768, 65535], np.uint16),
        ("a.npy", [0, 0.5, 1], np.float32),
        ("a.npy", [0, 128, 255], np.float32),
    ],
)
def test_a_trimaps_middle_value_is_unknown(folder, make, name, levels, dtype):
    folder.write({"gt/a.png": make.mask(".##"), f"trimaps/{name}": make.ids(levels, dtype=dtype)})
    assert folder.open().rows("trimaps") == [[0, 1, 0]]


TABLE = "case_id,split,photo_author\n007,val,Jörg B\n012,night,\n"
TABLES = {
    "BOM and CRLF": TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 with tabs": TABLE.replace(",", "\t").encode("utf-16"),
    "Windows-1252": TABLE.encode("cp1252"),
    "semicolons": ("sep=;\n" + TABLE.replace(",", ";")).encode(),
    "title and empty rows": ("My cases,,\n,,\n" + TABLE.replace("\n0", "\n,,\n\n0")).encode(),
    "header case": TABLE.replace("case_id,split,photo_a", "Case ID,SPLIT,Photo A").encode(),
    "zeros dropped": TABLE.replace("007", "7").replace("012", "12.0").encode(),
    "file names": TABLE.replace("007", "007.png").encode(),
    "no-break space": TABLE.replace(" ", "\xa0").encode(),
}


@pytest.mark.parametrize("name", TABLES)
def test_cases_csv_from_a_spreadsheet(folder, name):
    path = folder.write({"cases.csv": TABLES[name]}).root / "cases.csv"
    expected = {"split": ["val", "night"], "photo_author": ["Jörg B", ""]}
    tags, problems = read_case_table(path, ["007", "012"])
    assert tags == expected
    guessed = ["It is not Unicode, and was read as Windows-1252."] if "1252" in name else []
    assert [problem.cause for problem in problems] == guessed


def test_a_tag_with_its_accent_spelt_both_ways_is_one_value(folder):
    table = "case_id,place,other\na,caf\u00e9,e\u0301\nb,cafe\u0301,x\n"
    path = folder.write({"cases.csv": table}).root / "cases.csv"
    expected = {"place": ["caf\u00e9"] * 2, "other": ["e\u0301", "x"]}
    assert read_case_table(path, ["a", "b"]) == (expected, [])


@pytest.mark.parametrize("slip", ["Night", "night.", "ｎｉｇｈｔ"])
def test_tag_values_that_are_nearly_alike_are_kept_apart_with_a_warning(folder, slip):
    table = f"case_id,split,image_id\na,night,xY\nb,{slip},Xy\nc,day,z\n"
    path = folder.write({"cases.csv": table}).root / "cases.csv"
    tags, (problem,) = read_case_table(path, ["a", "b", "c"])
    assert tags["split"] == ["night", slip, "day"] and problem.severity == "warning"
    assert all(repr(each) in problem.cause for each in ("split", "night", slip))


def test_an_unclosed_quote_does_not_swallow_rows(folder):
    path = folder.write({"cases.csv": TABLE.replace("Jörg", '"Jörg')}).root / "cases.csv"
    with pytest.raises(InputError, match="never closed"):
        read_case_table(path, ["007", "012"])
    folder.write({"cases.csv": TABLE.replace("Jörg", '5" Jörg')})
    assert read_case_table(path, ["007", "012"])[0]["split"] == ["val", "night"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_json_xml_and_toml_from_windows(folder, make, encoding):
    coco = make.coco({"segmentation": make.box(2, 2, 6, 6), "area": float("nan"), "iscrowd": 0.0})
    coco["categories"][0]["name"] = "Käse"
    texts = {
        "truth.json": json.dumps(coco, indent=1, ensure_ascii=False),
        "raw.xml": make.cvat('<box label="Käse" xtl="2" ytl="2" xbr="6" ybr="6"/>'),
        "segviewer.toml": 'name = "Käse"\ntask = "labels"\n',
    }
    folder.write(
        {name: text.replace("\n", "\r\n").encode(encoding) for name, text in texts.items()}
    )
    opened = folder.open()
    assert opened.corpus.name == opened.corpus.classes[1].name == "Käse"
    assert opened.layer().sum() == opened.layer("raw").sum() == 16
