"""Faults that have been reported against other mask viewers and scorers."""

import json

import numpy as np
import pytest

from segviewer.support.errors import InputError

LABELS = 'task = "labels"\n'


@pytest.mark.parametrize("index", [1, 15])
def test_palette_masks_give_their_indices(folder, make, index):
    folder.write({"reference/a.png": make.palette([[0, index]])})
    assert folder.open(LABELS).rows() == [[0, index]]


def test_255_is_the_object_in_a_black_and_white_mask(folder, make):
    opened = folder.write({"gt/a.png": make.mask(".#"), "raw/a.png": make.mask(".#")}).open()
    assert opened.rows() == opened.rows("raw") == [[0, 1]]
    assert opened.corpus.config.protocol.ignore is None
    assert "binary" in opened.notes


def test_void_pixels_count_on_neither_side(folder, make):
    folder.write({"gt/a.png": make.ids([0, 1, 2, 0, 255]), "raw/a.png": make.ids([0, 1, 2, 0, 1])})
    confusion = folder.open().score().stages["raw"].confusion[:, 1:].tolist()
    assert confusion == [[0, 0, 2], [1, 1, 1], [2, 2, 1]]


@pytest.mark.parametrize("extension", ["png", "tif"])
def test_wide_ids_keep_their_depth(folder, make, extension):
    folder.write({f"gt/a.{extension}": make.ids([0, 1, 300], dtype=np.uint16)})
    assert folder.open().rows() == [[0, 1, 300]]


def test_16_bits_give_the_same_layer_as_8(folder, make):
    ids = make.ids([0, 1, 2])
    pixels = folder.write({"gt/a.png": ids, "raw/a.png": ids.astype(np.uint16)}).open().load()
    assert pixels.hashes["raw"] == pixels.hashes["reference"]


def test_colours_become_classes_and_unknown_ones_are_listed(folder, make):
    red, blue, odd = (255, 0, 0), (0, 0, 255), (1, 2, 3)
    folder.write({"gt/a.png": make.ids([red, blue]), "gt/b.png": make.ids([red, odd])})
    opened = folder.write({"label_colors.txt": "0 0 255 sky\n255 0 0 roof"}).open()
    assert opened.rows() == [[1, 0]]
    assert (
        "gt/b.png: It holds colours that are not in the colour table: #010203" in opened.problems()
    )


def test_a_jpeg_mask_is_cut_at_mid_range_with_a_warning(folder):
    y, x = np.mgrid[:16, :16]
    disc = (x - 8) ** 2 + (y - 8) ** 2 < 30
    opened = folder.write({"gt/a.jpg": disc.astype(np.uint8) * 255}).open()
    assert opened.corpus.config.task == "mask"
    assert np.array_equal(opened.layer(), disc)
    assert "lossy" in opened.problems("warning")


def test_alpha_is_the_mask_only_where_it_varies(folder, make):
    cutout = make.ids([(0, 0, 0, 0), (0, 0, 0, 255)])
    opaque = make.ids([(255, 255, 255, 255), (0, 0, 0, 255)])
    opened = folder.write({"gt/a.png": cutout, "raw/a.png": opaque}).open()
    assert (opened.rows(), opened.rows("raw")) == ([[0, 1]], [[1, 0]])


def test_an_id_outside_the_class_list_is_named(folder, make):
    folder.write({"gt/a.png": make.ids([1, 2, 252]), "raw/a.png": make.ids([1, 2, 2])})
    problems = folder.write({"classes.txt": "background\ncat\ndog"}).open().problems()
    assert "reference/a: It holds ids that are not in the class list: 252" in problems


def test_names_in_any_script(folder, make):
    opened = folder.write({"掩码/图.png": make.mask(".#")}).open('reference = "掩码"')
    assert opened.rows(case_id="图") == [[0, 1]]


def test_json_is_utf8_whatever_the_locale(folder, make):
    file = make.labelme(("猫", "point", [[5, 5]]), imagePath="图.jpg")
    folder.write({"图.json": json.dumps(file, ensure_ascii=False), "图.jpg": make.photo(10, 10)})
    opened = folder.open()
    assert opened.corpus.classes[1].name == "猫"
    assert opened.load("图").photo is not None


@pytest.mark.parametrize(("shape", "orientation"), [((3, 2), 6), ((2, 3), 1)])
def test_a_photo_is_turned_only_if_its_masks_were(folder, make, shape, orientation):
    folder.write({"images/a.jpg": make.turned_photo(3, 2), "gt/a.png": np.zeros(shape, np.uint8)})
    pixels = folder.open().load()
    assert (pixels.photo.shape[:2], pixels.orientation, pixels.problems) == (shape, orientation, ())


@pytest.mark.parametrize(("size", "orientation"), [((3, 2), 3), ((2, 2), 6)])
def test_a_turn_that_size_cannot_tell_is_flagged(folder, make, size, orientation):
    photo = make.turned_photo(*size, orientation)
    folder.write({"images/a.jpg": photo, "gt/a.png": np.zeros(size[::-1], np.uint8)})
    assert "`orientation" in folder.open().problems("warning")
    settled = folder.open('images = { path = "images", orientation = "stored" }')
    assert (settled.load().orientation, settled.problems()) == (1, "")


def test_a_stage_made_on_the_other_view_is_the_one_blamed(folder, make):
    upright = np.zeros((3, 2), np.uint8)
    folder.write({"images/a.jpg": make.turned_photo(3, 2), "gt/a.png": upright})
    (problem,) = folder.write({"raw/a.png": upright.T.copy()}).open().score().problems
    assert problem.source == "raw"
    assert "EXIF" in problem.cause


@pytest.mark.parametrize("size", [(20, 30), (30, 20)])
def test_labelme_fits_either_view_of_a_turned_photo(folder, make, size):
    file = make.labelme(("cat", "point", [[5, 5]]), size=size)
    pixels = folder.write({"a.json": file, "a.jpg": make.turned_photo(30, 20)}).open().load()
    assert pixels.photo.shape[:2] == pixels.reference.shape == size[::-1]


def test_only_predictions_are_resized_and_only_on_request(folder, make):
    reference = make.mask("#...", "....", "....", "....")
    folder.write({"gt/a.png": reference, "raw/a.png": make.mask("#.", "..")})
    assert "resize = true" in folder.open().problems("error")
    opened = folder.open('[stages]\nraw = { path = "raw", resize = true }')
    assert make.drawn(opened.layer("raw")) == ["##..", "##..", "....", "...."]
    assert opened.layer().sum() == 1
    assert "resized" in opened.score().layers["raw"].kinds[0][1]
    with pytest.raises(InputError, match="never resized"):
        folder.open('reference = { path = "gt", resize = true }')


def test_files_pair_by_name(folder, make):
    masks = {"a": make.mask("#.."), "b": make.mask(".#."), "c": make.mask("..#")}
    folder.write({f"gt/{name}.png": mask for name, mask in masks.items()})
    opened = folder.write({f"raw/{name}.png": masks[name] for name in "ac"}).open()
    assert opened.rows("raw", "c") == [[0, 0, 1]]
    assert [(each.case_id, each.source) for each in opened.score().problems] == [("b", "raw")]


def test_two_files_for_one_case_are_both_named(folder, make):
    mask = make.mask(".#")
    folder.write({"gt/x.png": mask, "raw/x.png": mask, "raw/x_gtFine_labelIds.png": mask})
    opened = folder.open('[stages]\nraw = { path = "raw", suffix = "_gtFine_labelIds" }')
    assert "raw/x.png and raw/x_gtFine_labelIds.png" in opened.problems("error")


def test_a_four_number_ring_is_skipped_and_the_rest_kept(folder, make):
    rings = [[355, 205, 355, 208], *make.box(2, 2, 6, 6)]
    opened = folder.write({"instances.json": make.coco(rings)}).open()
    assert opened.layer().sum() == 16
    assert "Ring 1 was skipped" in opened.problems("warning")


def test_run_lengths_are_height_first_and_go_down_columns(folder, make):
    coco = make.coco({"size": [2, 3], "counts": [1, 2, 3]}, size=(3, 2))
    assert make.drawn(folder.write({"instances.json": coco}).open().layer()) == [".#.", "#.."]


def test_counts_may_be_text_and_must_sum_to_the_area(folder, make):
    runs = {"size": [5, 5], "counts": "01;000"}
    coco = make.coco(runs, runs | {"counts": "01;0"}, size=(5, 5))
    opened = folder.write({"instances.json": coco}).open()
    assert np.flatnonzero(opened.layer(case_id="7-1").T).tolist() == [0, 12, 24]
    assert "runs sum to 13 pixels, not 5×5" in opened.problems("error")


def test_a_reference_in_parts_is_no_crowd(folder, make):
    parts = make.box(0, 0, 5, 10) + make.box(10, 0, 15, 10)
    folder.write({"instances.json": make.coco(parts, size=(20, 10))})
    opened = folder.write({"raw.json": [make.result(make.box(1, 1, 2, 2))]}).open()
    assert (opened.layer().sum(), opened.layer("raw").sum()) == (100, 1)
    assert opened.corpus.sources["raw"].facts["detections"]["ap"] == 0


def test_yolo_truncates_and_says_so(folder, make):
    line = "0 0.29999 0.29999 0.6 0.29999 0.6 0.6 0.29999 0.6"
    opened = folder.write({"labels/a.txt": line, "images/a.png": make.photo(10, 10)}).open()
    assert np.argwhere(opened.layer())[[0, -1]].tolist() == [[2, 2], [6, 6]]
    assert "truncated" in opened.corpus.sources["reference"].rule


def test_a_long_outline_keeps_its_hole(folder, make):
    angles = np.linspace(0, 2 * np.pi, 700)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    ring = np.concatenate([0.5 + 0.45 * circle, 0.5 + 0.2 * circle[::-1]])
    line = "0 " + " ".join(f"{each:.6f}" for each in ring.ravel())
    mask = folder.write({"labels/a.txt": line, "images/a.png": make.photo(200, 200)}).open().layer()
    radii = np.hypot(*(np.mgrid[:200, :200] - 99.5))
    assert not mask[radii < 38].any()
    assert mask[(radii > 42) & (radii < 88)].all()


def test_a_rectangle_may_be_dragged_right_to_left(folder, make):
    file = make.labelme(("cat", "rectangle", [[149.9, 28.6], [80.9, 98.7]]), size=(200, 100))
    mask = folder.write({"a.json": file}).open().layer()
    assert np.argwhere(mask)[[0, -1]].tolist() == [[28, 80], [98, 149]]


def test_a_labelme_mask_is_placed_by_its_corner(folder, make):
    embedded = {"mask": make.base64(make.mask("#.", "##", on=1))}
    file = make.labelme(("cat", "mask", [[1.7, 1.2], [2.7, 2.2]], embedded), size=(4, 3))
    assert make.drawn(folder.write({"a.json": file}).open().layer()) == ["....", ".#..", ".##."]


def test_a_two_point_polygon_blocks_nothing(folder, make):
    shapes = '<polygon label="a" points="395,85.5;395,85.5"/>'
    shapes += '<polygon label="a" points="2,2;6,2;6,6;2,6"/>'
    opened = folder.write({"annotations.xml": make.cvat(shapes)}).open()
    assert opened.layer().sum() == 16
    assert "Shape 1 (polygon, a) was skipped" in opened.problems("warning")


@pytest.mark.parametrize("order", [1, -1])
def test_a_nested_shape_shows_unless_its_z_order_hides_it(folder, make, order):
    inner = '<box label="in" xtl="4" ytl="4" xbr="6" ybr="6" z_order="0"/>'
    outer = '<box label="out" xtl="2" ytl="2" xbr="8" ybr="8" z_order="0"/>'
    opened = folder.write({"annotations.xml": make.cvat("".join([inner, outer][::order]))}).open()
    assert np.bincount(opened.layer().ravel()).tolist() == [64, 4, 32]
    raised = outer.replace('z_order="0"', 'z_order="1"')
    opened = folder.write({"annotations.xml": make.cvat(inner + raised)}).open()
    assert "(box, in) is wholly hidden" in opened.problems("warning")


def test_cvat_runs_go_along_rows_inside_their_box(folder, make):
    shape = '<mask label="a" rle="1, 3, 2" left="1" top="1" width="3" height="2"/>'
    opened = folder.write({"annotations.xml": make.cvat(shape, size=(5, 3))}).open()
    assert make.drawn(opened.layer()) == [".....", "..##.", ".#..."]


@pytest.mark.parametrize("literal", [False, True])
def test_a_brush_is_rgba_and_its_alpha_is_the_mask(folder, make, literal):
    rle = make.brush([[0, 255, 127], [128, 0, 0]], literal)
    folder.write({"export.json": [make.task({"rle": rle, "brushlabels": ["a"]}, size=(3, 2))]})
    assert make.drawn(folder.open().layer()) == [".#.", "#.."]


def test_ids_are_shifted_once_and_then_mapped(folder, make):
    folder.write({"gt/a.png": make.ids([0, 1, 2, 255])})
    settings = 'reference = { path = "gt", ignore = 0, shift = -1, ids = { 0 = 5 } }'
    assert folder.open(LABELS + settings).rows() == [[255, 5, 1, 255]]


def test_predictions_one_too_low_get_a_hint_that_works(folder, make):
    folder.write({"gt/ADE_1.png": make.ids([0, 1, 3, 3]), "raw/ADE_1.png": make.ids([0, 0, 2, 2])})
    assert "Set `shift = 1`" in folder.open().problems("warning")
    opened = folder.open('[stages]\nraw = { path = "raw", shift = 1 }')
    assert opened.corpus.config.protocol.ignore == 0
    assert (opened.rows("raw"), opened.problems()) == ([[1, 1, 3, 3]], "")


def test_train_ids_against_label_ids(folder, make):
    folder.write({"gt/a.png": make.ids([7, 7, 26]), "raw/a.png": make.ids([0, 0, 13])})
    assert "cityscapes-train" in folder.open().problems("warning")
    opened = folder.open('reference = { path = "gt", format = "cityscapes" }')
    assert opened.rows() == opened.rows("raw") == [[0, 0, 13]]
