import numpy as np
import pytest
from PIL import Image, ImageDraw

from segviewer.model.config import ClassSpec
from segviewer.sources.class_files import read_class_file


def one_polygon(make, tool, points, name="cat"):
    """The files in which a tool stores a polygon on a picture of 10×10, below `{}`."""
    flat = [each for point in points for each in point]
    if tool == "labelme":
        return {"{}/a.json": make.labelme((name, "polygon", points))}
    if tool == "yolo":
        return {
            "{}/a.txt": "0 " + " ".join(str(each / 10) for each in flat),
            "{}/classes.txt": name,
        }
    if tool == "cvat":
        text = ";".join(f"{x},{y}" for x, y in points)
        return {"{}.xml": make.cvat(f'<polygon label="{name}" points="{text}"/>')}
    value = {"points": (np.array(points) * 10).tolist(), "polygonlabels": [name]}
    return {"{}.json": [make.task(value)]}


TRIANGLE = [[1, 1], [8, 1], [1, 8]]
AREAS = {"labelme": 36, "yolo": 36, "cvat": 21, "label-studio": 21}


@pytest.mark.parametrize("tool", AREAS)
@pytest.mark.parametrize("role", ["reference", "raw"])
def test_each_tool_is_drawn_by_its_own_rule_in_either_role(folder, make, tool, role):
    other = "raw" if role == "reference" else "reference"
    folder.write(
        {name.format(role): each for name, each in one_polygon(make, tool, TRIANGLE).items()}
    )
    opened = folder.write({f"{other}/a.png": np.tri(10, dtype=np.uint8) * 255}).open()
    assert (opened.corpus.sources[role].format, opened.layer(role).sum()) == (tool, AREAS[tool])
    assert opened.problems() == ""


@pytest.mark.parametrize("tool", AREAS)
def test_class_ids_agree_across_sources_by_name(folder, make, tool):
    shapes = ("apple", "rectangle", [[9, 9], [9, 9]]), ("potted plant", "polygon", TRIANGLE)
    files = one_polygon(make, tool, TRIANGLE, "Potted_Plant")
    folder.write({name.format("raw"): each for name, each in files.items()})
    opened = folder.write({"gt/a.json": make.labelme(*shapes)}).open()
    assert opened.layer()[2, 2] == opened.layer("raw")[2, 2] == 2
    assert len(opened.corpus.classes) == 3


def test_labelme_polygons_are_pillows_even_beyond_the_edges(new_folder, make):
    rng = np.random.default_rng(0)
    outlines = rng.uniform(-20, 80, (40, 5, 2)).tolist()
    files = {
        f"gt/{n}.json": make.labelme(("a", "polygon", p), size=(60, 50))
        for n, p in enumerate(outlines)
    }
    opened = new_folder().write(files).open()
    for number, points in enumerate(outlines):
        expected = Image.new("L", (60, 50))
        ImageDraw.Draw(expected).polygon([tuple(each) for each in points], fill=1, outline=1)
        assert np.array_equal(opened.layer(case_id=str(number)), expected)


def test_labelme_masks_honour_background_void_and_order(folder, make):
    spans = ("cat", 0, 4), ("dog", 1, 1), ("_background_", 2, 2), ("__ignore__", 3, 3)
    shapes = [(name, "rectangle", [[left, 0], [right, 0]]) for name, left, right in spans]
    folder.write({"gt/a.json": make.labelme(*shapes, size=(6, 1))})
    assert folder.open().rows() == [[1, 2, 0, 255, 1, 0]]
    assert folder.open('task = "mask"').rows() == [[1, 1, 0, 255, 1, 0]]
    assert folder.open('reference = { path = "gt", select = ["cat"] }').rows() == [
        [1, 0, 0, 255, 1, 0]
    ]


def test_old_labelme_files_take_their_size_from_the_photo(folder, make):
    file = {"shapes": [{"label": "a", "points": TRIANGLE}], "imagePath": "..\\pics\\x.png"}
    opened = folder.write({"gt/a.json": file, "pics/x.png": make.photo(12, 9)}).open()
    assert opened.layer().shape == (9, 12)


def test_labelme_reaches_for_no_photo_far_from_its_corpus(folder, make, new_folder):
    private = new_folder().write({"deep/secret.png": make.photo(10, 10)}).root / "deep/secret.png"
    folder.write({"gt/a.json": make.labelme(("a", "polygon", TRIANGLE), imagePath=str(private))})
    assert not folder.open().corpus.has_photos


def test_a_damaged_labelme_file_costs_only_its_case(folder, make):
    folder.write(
        {"gt/a.json": '{"shapes": [', "gt/b.json": make.labelme(("a", "polygon", TRIANGLE))}
    )
    opened = folder.open()
    assert opened.layer(case_id="b").sum() == 36
    assert "gt/a.json: It is not valid JSON" in opened.problems("error")


def test_yolo_confidences_boxes_and_photos_without_objects(folder, make):
    lines = "0 0.1 0.1 0.8 0.1 0.1 0.8 0.93\r\n\r\n0 0.5 0.5 0.2 0.2\r\n0 1 1 8 1 1 8"
    folder.write({"labels/a.txt": lines, **{f"images/{n}.png": make.photo(10, 10) for n in "ab"}})
    opened = folder.open()
    assert [opened.layer(case_id=name).sum() for name in "ab"] == [36, 0]
    assert "Line 3 (class 0) was skipped: it is a box" in opened.problems("warning")
    assert "Line 4 (class 0) was skipped: its coordinates are not fractions" in opened.problems()


def test_yolo_is_drawn_on_the_upright_photo(folder, make):
    folder.write({"labels/a.txt": "0 0 0 1 0 1 1", "images/a.jpg": make.turned_photo(30, 20)})
    pixels = folder.open().load()
    assert pixels.reference.shape == pixels.photo.shape[:2] == (30, 20)


def test_yolo_without_a_size_says_what_it_needs(folder):
    assert "set `images`" in folder.write({"labels/a.txt": "0 0 0 1 0 1 1"}).open().problems(
        "error"
    )


def test_yolo_counts_a_coco_references_categories_from_zero(folder, make):
    folder.write({"instances.json": make.coco(make.box(0, 0, 5, 5)), "raw/a.txt": "1 0 0 1 0 1 1"})
    assert folder.open('task = "labels"').layer("raw").max() == 3


def test_cvat_rotated_boxes_ellipses_and_tracks(folder, make):
    box = '<box label="a" xtl="1" ytl="4" xbr="9" ybr="6" rotation="90"/>'
    mask = folder.write({"annotations.xml": make.cvat(box)}).open().layer()
    assert np.argwhere(mask)[[0, -1]].tolist() == [[1, 4], [8, 5]]
    size = "<meta><original_size><width>10</width><height>8</height></original_size></meta>"
    frames = '<ellipse frame="3" outside="0" cx="5" cy="4" rx="3" ry="1"/>'
    frames += '<ellipse frame="4" outside="1"/>'
    video = f'<annotations>{size}<track label="a">{frames}</track></annotations>'
    opened = folder.write({"annotations.xml": video}).open()
    assert opened.corpus.case_ids == ["frame_000003"]
    assert np.flatnonzero(opened.layer()[4]).tolist() == [2, 3, 4, 5, 6, 7, 8]


def test_one_label_studio_export_holds_both_reference_and_predictions(folder, make):
    def task(alpha, field):
        return make.task(
            {"rle": make.brush([alpha]), "brushlabels": ["a"]}, size=(2, 1), field=field
        )

    folder.write({"export.json": [task([255, 0], "annotations") | task([90, 255], "predictions")]})
    opened = folder.open('reference = "export.json"\nstages.model = "export.json"')
    assert (opened.corpus.case_ids, opened.rows(), opened.rows("model")) == (
        ["a"],
        [[1, 0]],
        [[0, 1]],
    )
    lenient = 'reference = "export.json"\nstages.model = { path = "export.json", threshold = 0.3 }'
    assert folder.open(lenient).rows("model") == [[1, 1]]


def test_label_studios_short_export(folder, make):
    region = {
        "rle": make.brush([[0, 255]]),
        "brushlabels": ["a"],
        "original_width": 2,
        "original_height": 1,
    }
    folder.write(
        {"export.json": [{"image": "/data/local-files/?d=x/my%20cat.jpg", "tag": [region]}]}
    )
    assert folder.open().rows(case_id="my cat") == [[0, 1]]


NAMED = {0: ClassSpec("sky"), 1: ClassSpec("stone wall")}
COLOURED = {0: ClassSpec("sky", "#0000ff"), 1: ClassSpec("stone wall", "#090807")}


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", "\ufeff__ignore__\r\nsky\r\nstone wall\r\n\r\n", NAMED),
        ("a.txt", "1: stone wall\n0: sky", NAMED),
        ("a.csv", "Name;Idx\nsky;0\nstone wall;1", NAMED),
        ("a.json", '{"stone wall": 1, "sky": 0}', NAMED),
        ("a.json", '{"id2label": {"0": "sky", "1": "stone wall"}}', NAMED),
        ("a.yaml", "names:\n  - sky\n  - stone wall", NAMED),
        ("a.txt", "0 0 255\tsky\n9 8 7\t\tstone wall", COLOURED),
        ("a.txt", "# label:color_rgb:parts:actions\nsky:0,0,255::\nstone wall:9,8,7::", COLOURED),
        ("a.csv", "name, r, g, b\nsky, 0, 0, 255\nstone wall, 9, 8, 7", COLOURED),
        ("a.json", '{"sky": [0, 0, 255], "stone wall": "#090807"}', COLOURED),
    ],
)
def test_class_files(folder, name, text, expected):
    assert read_class_file(folder.write({name: text}).root / name).classes == expected
