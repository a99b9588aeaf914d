"""What detection makes of a folder with no configuration."""

import numpy as np
import pytest

from segviewer.engine.survey import survey
from segviewer.sources.config_edit import config_text
from segviewer.sources.discovery import detect_config
from segviewer.support.errors import InputError

LAYOUTS = [
    ("images/{}.jpg", "reference/{}.png", "raw/{}.png"),
    ("JPEGImages/{}.JPG", "GT/{}.PNG", "model/{}.Tiff"),
    ("img/{}.jpg", "masks/{}_mask.png", "pred/{}_pred.png"),
    ("photos/{}_sat.jpg", "Ground Truth/{}_mask.png", "sam_masks/{}.png"),
    ("imgs/img_{}.jpg", "masks/mask_{}.png", "out/pred_{}.png"),
    ("data/val_images/{}.jpg", "data/val_masks/{}.png", "data/unet/{}.npy"),
    ("shots/{}.jpg", "labels/{}.png", "results/run/{}.png"),
    ("{}.jpg", "{}_mask.png", "{}_pred.png"),
    ("{}.jpg", "{}.png", "raw/{}.png"),
    ("set/{}.jpg", "set/{}_gt.png", "set/{}_mask.png"),
]


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_usual_layouts_pair_and_can_be_saved(folder, make, layout):
    photo, reference, stage = layout
    masks = {"a.1 x": np.eye(30, dtype=np.uint8) * 255, "é2": np.tri(30, dtype=np.uint8)}
    for name, mask in masks.items():
        folder.write({photo.format(name): make.photo(30, 30)})
        folder.write({reference.format(name): mask, stage.format(name): mask})
    litter = (".DS_Store", "._a.png", "Thumbs.db", "__MACOSX/a.png")
    folder.write({f"{reference.rpartition('/')[0] or '.'}/{name}": b"x" for name in litter})
    opened = folder.open()
    corpus, results = opened.corpus, opened.score()
    assert (corpus.case_ids, results.problems) == (list(masks), ())
    assert [results.column(name, "iou").tolist() for name in corpus.stages] == [[1, 1]]
    assert corpus.has_photos
    again = folder.write({"segviewer.toml": config_text(corpus.config)}).open().corpus
    assert (again.config, again.case("é2")) == (corpus.config, corpus.case("é2"))


def test_a_few_odd_files_do_not_change_the_task(folder, make):
    mask = np.tri(20, dtype=np.uint8) * 255
    folder.write({f"{at}/{n}.png": mask for at in ("reference", "raw", "test") for n in range(5)})
    soft = np.random.default_rng(0).integers(0, 256, (20, 20), np.uint8)
    odd = {"reference/0.png": soft, "reference/1.png": np.tri(20, dtype=np.uint8) + 1}
    odd |= {"raw/2.png": b"broken", "test/3.png": soft}
    opened = folder.write(odd).open()
    assert opened.corpus.config.task == "mask"
    assert {problem.file for problem in opened.score().problems} == set(odd)


def test_soft_references_and_stages_are_mattes(folder):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (4, 1))
    assert folder.write({"gt/a.png": ramp, "raw/a.png": ramp}).open().corpus.config.task == "matte"


def test_one_class_a_picture_is_still_a_label_corpus(folder, make):
    folder.write({f"gt/{n}.png": make.ids([0, n]) for n in (1, 2, 3)})
    assert folder.open().corpus.config.task == "labels"


def test_a_void_rim_around_a_mask_is_ignored(folder, make):
    opened = folder.write({"gt/a.png": make.ids([0, 255, 1]), "raw/a.png": make.mask(".##")}).open()
    assert opened.score().column("raw", "iou").tolist() == [1]
    assert "255 are ignored" in opened.notes


def test_void_that_the_samples_miss_is_reported(folder, make):
    folder.write({f"{at}/{n:02}.png": make.ids([1, 2]) for at in ("gt", "raw") for n in range(24)})
    opened = folder.write({"gt/01.png": make.ids([1, 255])}).open()
    assert "set `ignore = 255`" in opened.problems("warning")


def test_evenly_spread_greys_are_all_classes(folder):
    greys = np.kron([[0, 128, 255]], np.ones((8, 8))).astype(np.uint8)
    opened = folder.write({"gt/a.png": greys}).open('task = "labels"')
    assert opened.corpus.config.protocol.ignore is None


@pytest.mark.parametrize("names", [["reference"], ["raw", "test"]])
def test_either_side_may_be_absent(folder, make, names):
    corpus = folder.write({f"{name}/a.png": make.mask("#.") for name in names}).open().corpus
    assert list(corpus.sources) == names


def test_an_exported_bundle_is_no_stage(folder, make):
    folder.write({f"{at}/a.png": make.mask("#.") for at in ("reference", "raw", "bundle/masks")})
    assert folder.write({"bundle/checksums.json": {}}).open().corpus.stages == ["raw"]


def test_cityscapes_as_published(folder, make):
    for split, case in (("val", "ulm/ulm_000001_000019"), ("train", "jena/jena_000002_000019")):
        truth = f"gtFine/{split}/{case}_gtFine"
        folder.write({
            f"leftImg8bit/{split}/{case}_leftImg8bit.png": make.photo(4, 1),
            f"{truth}_labelIds.png": make.ids([7, 26, 1, 33]),
            f"{truth}_instanceIds.png": make.ids([7, 26003, 1, 33000], dtype=np.uint16),
            f"{truth}_color.png": make.photo(4, 1),
            f"{truth}_polygons.json": {"objects": []},
        })  # fmt: skip
    folder.write({"labelled/ulm_000001_000019_leftImg8bit.png": make.ids([7, 26, 23, 33])})
    folder.write({"trained/ulm/ulm_000001_000019.png": make.ids([0, 13, 10, 18])})
    opened = folder.open()
    assert (opened.corpus.case_ids, opened.problems()) == (["ulm/ulm_000001_000019"], "")
    assert opened.rows() == [[0, 13, 255, 18]]
    assert opened.rows("labelled") == opened.rows("trained") == [[0, 13, 10, 18]]
    assert opened.corpus.classes[13].name == "car"
    source = 'stages = {{}}\nreference = {{ path = "gtFine/val", {} }}'.format
    assert folder.open(source('format = "cityscapes-instances"')).rows() == [[0, 13, 255, 18]]
    assert folder.open(source('select = ["car"]')).rows() == [[0, 1, 255, 0]]


def test_davis_gives_a_case_for_each_object(folder, make):
    frames = {"00000": [[1, 2, 0]], "00001": [[0, 2, 2]]}
    for frame, ids in frames.items():
        folder.write({f"Annotations/480p/dog/{frame}.png": make.palette(ids)})
        folder.write({f"raw/dog/{frame}.png": make.palette([[1, 0, 0]])})
    results = folder.open().score()
    assert results.case_ids == ["dog/00000-1", "dog/00000-2", "dog/00001-1", "dog/00001-2"]
    assert results.column("raw", "iou").tolist() == [1, 0, 0, 0]
    folder.write({"raw/dog/00000.png": make.mask("#..")})
    assert "does not number its objects" in folder.open().problems("error")


def test_coco_as_published(folder, make):
    coco = make.coco(make.box(0, 0, 5, 5), size=(30, 30))
    folder.write(
        {f"annotations/{kind}2017.json": coco for kind in ("instances_train", "instances_val")}
    )
    folder.write({"val2017/a.png": make.photo(30, 30), "train2017/b.png": make.photo(30, 30)})
    config = folder.write({"model.json": [make.result(make.box(0, 0, 5, 5))]}).open().corpus.config
    assert (config.reference, config.images) == ("annotations/instances_val2017.json", "val2017")
    assert config.stages == {"model": "model.json"}


def test_a_folder_for_each_split_opens_the_validation_split(folder, make):
    for split in ("train", "valid", "test"):
        folder.write({f"{split}/images/{split}.png": make.photo(4, 4)})
        folder.write({f"{split}/labels/{split}.txt": "0 0 0 1 0 1 1"})
    opened = folder.write({"data.yaml": "names: [no]"}).open()
    assert (opened.corpus.case_ids, opened.corpus.stages) == (["valid"], [])
    assert opened.corpus.classes[1].name == "no"


def test_two_unnamed_annotators_are_not_guessed_between(folder, make):
    folder.write(
        {f"{who}/a.json": make.labelme(("cat", "point", [[5, 5]])) for who in ("al", "bo")}
    )
    with pytest.raises(InputError, match=r"al, bo\.\n.*`reference`"):
        folder.open()
    assert (
        detect_config(folder.root).reference,
        folder.open('reference = "bo"').corpus.stages,
    ) == ("al", ["al"])


def test_a_shared_folder_is_divided_by_suffix(folder, make):
    folder.write({"d/a.png": make.photo(2, 1), "d/a-x.png": make.mask("#.")})
    opened = folder.open('images = "d"\nreference = { path = "d", suffix = "-x" }')
    assert (opened.corpus.case_ids, opened.problems()) == (["a"], "")


def test_a_stage_from_elsewhere_leaves_no_path_behind(folder, make, new_folder):
    elsewhere = new_folder().write({"a.png": b"broken", "notes.txt": "x"}).root
    folder.write({"gt/a.png": make.mask("#.")})
    opened = folder.open(f"stages.new = '{elsewhere}'")
    assert "new/a.png" in opened.problems()
    assert elsewhere.name not in opened.problems() + opened.notes


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('reference = "nowhere"', "does not exist"),
        ('reference = { path = "gt", format = "cocoa" }', "Use one of: folder"),
        ('reference = { path = "gt", format = "coco" }', "is not a file"),
        ('reference = { path = "gt", select = ["cat"] }', "no class list"),
        ('classes = "voc"\nreference = { path = "gt", select = ["kat"] }', "no class named 'kat'"),
        ('reference = { path = "gt", per = "object" }', "one of these formats: davis, coco"),
        ('reference = { path = "gt", ids = { car = 1 } }', "not an id"),
        ('task = "Mask"', "Use one of: mask, labels, matte"),
        ("task = “mask”", "curly quotes"),
    ],
)
def test_wrong_settings_are_named(folder, make, settings, message):
    folder.write({"gt/a.png": make.mask("#."), "segviewer.toml": settings})
    with pytest.raises(InputError, match=message):
        folder.open()
    assert detect_config(folder.root).reference


def test_survey_counts_what_paired(folder, make):
    folder.write({f"gt/{name}.png": make.mask("#.") for name in "abc"})
    folder.write({f"raw/{name}.png": make.mask("#.", on=1) for name in "az"})
    folder.write({"raw/notes.txt": "x", "images/a.png": b"broken"})
    reference, photos, raw = survey(folder.open().corpus)
    assert [each.role for each in (reference, photos, raw)] == ["reference", "photos", "stage"]
    assert (raw.files, raw.paired, raw.missing) == (3, 1, 2)
    assert raw.unpaired == ("raw/z.png", "raw/notes.txt")
    assert (raw.encoding, reference.path) == ("8-bit grey PNG, 0/1", "gt")
    assert "not an image" in photos.encoding
