"""Real files of each format, against the figures that their sources publish."""

import csv
import json
import pickle

import numpy as np
import pytest
from PIL import Image

from segviewer.sources.config_edit import config_text
from segviewer.sources.discovery import detect_config, open_corpus
from segviewer.support.errors import InputError

BY_PATH = {
    "coco60": ("mask", 60, ["raw", "test", "candidate"]),
    "coco60-json": ("mask", 355, ["raw", "test"]),
    "formats/ade20k-150": ("labels", 3, ["predictions"]),
    "formats/coco-panoptic": ("labels", 2, []),
    "formats/cvat-polygons": ("labels", 2, []),
    "formats/davis/davis2016": ("mask", 6, []),
    "formats/davis/davis2017": ("mask", 8, []),
    "formats/label-studio": ("labels", 2, []),
    "formats/labelme/instance_segmentation": ("labels", 3, []),
    "formats/labelme/instance_segmentation/data_dataset_voc": ("labels", 3, []),
    "formats/labelme/primitives": ("labels", 1, []),
    "formats/labelme/tutorial": ("labels", 1, []),
    "formats/matting-lemur": ("matte", 1, ["alpha", "alpha_fba", "cutout"]),
    "formats/matting-mmagic": ("matte", 1, []),
    "formats/nuclei-tiff": ("labels", 3, []),
    "formats/rgb-colour-masks": ("labels", 3, []),
    "formats/salient-objects": ("mask", 3, ["preds"]),
    "formats/voc-2012": ("labels", 2, []),
    "formats/yolo-seg": ("labels", 2, []),
}


def iou(first, second):
    return np.count_nonzero(first & second) / max(np.count_nonzero(first | second), 1)


@pytest.fixture
def sample(data, make):
    return lambda name, settings="": make.open(data / "formats" / name, settings)


@pytest.mark.parametrize("name", BY_PATH)
def test_opens_by_its_path_and_again_from_what_was_detected(data, make, name):
    corpus = open_corpus(data / name)
    assert (corpus.config.task, len(corpus.case_ids), corpus.stages) == BY_PATH[name]
    again = make.open(data / name, config_text(corpus.config)).corpus
    assert (again.config, again.classes, again.tags) == (corpus.config, corpus.classes, corpus.tags)
    for case_id in corpus.case_ids:
        assert pickle.loads(pickle.dumps(corpus.case(case_id))) == again.case(case_id)
    described = [(s.label, s.rule, s.facts, s.problems) for s in corpus.sources.values()]
    labels = [each.label for each in corpus.case(corpus.case_ids[0]).locators.values()]
    assert str(data) not in repr((described, labels, corpus.notes))


@pytest.mark.parametrize("name", ["davis", "labelme"])
def test_a_folder_of_several_corpora_asks_which(data, name):
    with pytest.raises(InputError, match="set `reference`"):
        open_corpus(data / "formats" / name)
    assert open_corpus(data / "formats" / name, detect_config(data / "formats" / name)).case_ids


def test_coco_json_gives_the_known_counts(data, make):
    opened = make.open(data / "coco60-json", "[protocol]\nonly_predicted = true")
    results = opened.score()
    assert (len(results), results.problems) == (40, ())
    with open(data / "expected" / "coco60.csv", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if "object" in row["case_id"]]
    rows = [row for row in rows if row["stage"] != "candidate"]
    assert len(rows) == 80
    for row in rows:
        index = results.index_of[row["case_id"].removeprefix("coco-object-").lstrip("0")]
        for metric in ("iou", "boundary_f1", "leakage", "missed"):
            value = results.column(row["stage"], metric)[index]
            assert value == pytest.approx(float(row[metric]), abs=1e-12), row
    assert results.tags["category"][0] == "scissors"
    assert results.tags["photo_license_url"][0] == "http://creativecommons.org/licenses/by/2.0/"


def test_coco_stuff_gives_the_wall_references(data, make):
    opened = make.open(data, 'reference = "coco60-stuff.json"\nimages = ""\n[stages]')
    records = json.loads((data / "coco60-stuff.json").read_bytes())["annotations"]
    walls = {(r["image_id"], r["category_id"]): f"{r['image_id']}-{r['id']}" for r in records}
    files = [f for f in (data / "coco60/reference").glob("*surface*") if "113051" not in f.name]
    assert len(files) == 19
    for file in files:
        case_id = walls[tuple(map(int, file.stem.split("-")[2:]))]
        assert np.array_equal(opened.layer(case_id=case_id), np.asarray(Image.open(file)) > 0)


def test_panoptic_classes_equal_the_two_channel_copy(sample):
    copy = '{ path = "sample_data/panoptic_examples_2ch_format", channel = "red" }'
    opened = sample(
        "coco-panoptic", f'reference = "sample_data/panoptic_examples.json"\nstages.copy = {copy}'
    )
    for case_id, void in (("000000142238", 2712), ("000000439180", 7189)):
        pixels = opened.load(case_id)
        assert np.array_equal(pixels.reference, pixels.layers["copy"])
        assert np.count_nonzero(pixels.reference == opened.corpus.config.protocol.ignore) == void


def test_panoptic_segments_match_their_detection_copy(sample):
    settings = 'task = "mask"\nreference = "sample_data/panoptic_examples.json"\n'
    opened = sample(
        "coco-panoptic",
        settings + 'stages.copy = "sample_data/panoptic_coco_detection_format.json"',
    )
    assert opened.score().column("copy", "iou").tolist() == [1] * 47


def test_labelme_agrees_with_its_own_export(sample):
    settings = 'reference = "data_annotated"\nstages.voc = "data_dataset_voc/SegmentationClass"'
    opened = sample("labelme/instance_segmentation", settings)
    layers = [opened.load(case_id).layers for case_id in opened.corpus.case_ids]
    assert [np.count_nonzero(each["reference"] != each["voc"]) for each in layers] == [0, 1, 0]


def test_labelme_with_an_embedded_photo(sample, data):
    opened = sample("labelme/tutorial", 'classes = "apc2016_obj3/label_names.txt"')
    export = np.asarray(Image.open(data / "formats/labelme/tutorial/apc2016_obj3/label.png"))
    assert np.count_nonzero(opened.layer() != export) == 8
    assert opened.load().photo.shape == (907, 1210, 3)


def test_label_studio_areas(sample):
    opened = sample("label-studio")
    clouds, planet = (np.bincount(opened.layer(case_id=c).ravel()) for c in opened.corpus.case_ids)
    assert planet[3] == 57_608
    assert clouds[2] == 261_525
    chosen = sample("label-studio", 'reference = { path = "examples", select = ["Cloud"] }')
    assert chosen.layer().sum() == 381_431


def test_davis_gives_the_official_j(sample):
    opened = sample("davis", 'reference = "davis2017/Annotations/480p"')
    assert opened.corpus.stages == ["osvos", "rvos"]
    results = opened.score()
    frames = [results.index_of[f"blackswan/0000{n}-1"] for n in range(4)]
    expected = [0.946528, 0.939136, 0.945614, 0.947609]
    assert results.column("osvos", "iou")[frames] == pytest.approx(expected, abs=1e-6)
    assert np.count_nonzero(opened.layer(case_id="tennis/00000-2") == 255) == 225


def test_davis_2016_unites_the_predicted_objects(sample, data):
    opened = sample("davis", 'reference = "davis2016/Annotations/480p"')
    stored = Image.open(data / "formats/davis/results/semi-supervised/osvos/bmx-trees/00001.png")
    assert np.array_equal(opened.layer("osvos", "bmx-trees/00001"), np.asarray(stored) > 0)


def test_salient_objects_need_a_threshold(sample):
    assert "`threshold`" in sample("salient-objects").problems("error")
    opened = sample(
        "salient-objects",
        'reference = { path = "test_data/masks", threshold = 0.505 }\n'
        'stages.preds = { path = "test_data/preds", threshold = 0.5 }',
    )
    assert opened.problems() == ""
    assert iou(opened.layer(), opened.layer("preds")) == pytest.approx(0.782190, abs=1e-6)


def test_voc_ade_and_colour_masks_hold_their_classes(sample):
    voc, ade, yard = sample("voc-2012"), sample("ade20k-150"), sample("rgb-colour-masks")
    assert np.unique(voc.layer()).tolist() == [0, 1, 15, 255]
    assert (voc.corpus.classes[15].name, voc.corpus.config.protocol.ignore) == ("person", 255)
    assert (ade.corpus.classes[1].name, ade.corpus.config.protocol.ignore) == ("wall", 0)
    assert [yard.corpus.classes[each].name for each in np.unique(yard.layer())] == ["muro"]


def test_yolo_class_zero_is_not_the_background(sample):
    opened = sample("yolo-seg")
    names = [opened.corpus.classes[each].name for each in np.unique(opened.layer())]
    assert names == ["background", "person", "sports ball"]
    assert opened.corpus.classes[1].name == "kite"


def test_nuclei_keep_their_ids_and_volumes_are_refused(sample):
    opened = sample("nuclei-tiff")
    assert len(np.unique(opened.layer(case_id="stardist/data/images/2d"))) == 126
    assert "mask3d.tif: It holds 31 pages; volumes are not supported" in opened.problems("error")


def test_mattes_and_trimaps(sample):
    lemur = sample("matting-lemur").load()
    assert np.array_equal(lemur.layers["cutout"], lemur.layers["alpha"])
    assert lemur.layers["trimaps"].sum() == 38_666
    assert sample("matting-mmagic").layer("trimaps").sum() == 19_203
