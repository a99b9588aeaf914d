"""Roles are judged by content, a set key loses nothing, and what is not read is named."""

import msgspec
import numpy as np
import pytest
import tifffile

from segviewer.model.config import Config
from segviewer.sources.discovery import complete_config
from segviewer.support.errors import InputError
from tests.corpora import rectangle

TRUTH, GUESS = rectangle(10, 10, 30, 30), rectangle(14, 10, 34, 30)
IOU = 2 / 3
PHOTO = np.random.default_rng(0).integers(40, 210, (48, 64, 3), np.uint8)
GREY_PHOTO = PHOTO[..., 0].copy()
BOX = [[10, 10, 30, 10, 30, 30, 10, 30]]
RESULT = {"image_id": 7, "category_id": 1, "score": 1, "segmentation": BOX}


def each_case(files):
    return {name.format(case): content for name, content in files.items() for case in "ab"}


def means(opened, metric="iou"):
    results = opened.score()
    assert results.problems == ()
    return {stage: pytest.approx(results.column(stage, metric).mean()) for stage in results.stages}


@pytest.mark.parametrize("name", ["test", "raw", "output", "shots"])
@pytest.mark.parametrize(
    ("extension", "photo"), [("jpg", PHOTO), ("png", PHOTO), ("jpg", GREY_PHOTO)]
)
def test_a_folder_of_photos_is_never_a_stage(folder, name, extension, photo):
    files = {"masks/{}.png": TRUTH, "pred/{}.png": GUESS, f"{name}/{{}}.{extension}": photo}
    opened = folder.write(each_case(files)).open()
    assert (opened.corpus.config.images, means(opened)) == (name, {"pred": IOU})


def test_grey_photos_are_told_from_probabilities(folder):
    soft = (GUESS * 0.6 + GREY_PHOTO * 0.3).astype(np.uint8)
    folder.write(each_case({"gt/{}.png": TRUTH, "test/{}.png": GUESS, "raw/{}.png": GREY_PHOTO}))
    assert folder.open().corpus.stages == ["test"]
    assert folder.write(each_case({"raw/{}.png": soft})).open().corpus.stages == ["raw", "test"]


def test_jpeg_masks_stay_stages_and_overlays_do_not(folder):
    red = np.dstack([GUESS, GUESS * 0, GUESS * 0])
    files = {"gt/{}.png": TRUTH, "images/{}.jpg": PHOTO, "grey/{}.jpg": GUESS, "red/{}.jpg": red}
    files |= {"runs/new/{}.png": GUESS, "runs/overlay/{}.jpg": PHOTO}
    opened = folder.write(each_case(files)).open()
    assert opened.corpus.stages == ["grey", "new", "red"]
    assert "runs/overlay is left out: it holds photos" in opened.notes


def test_content_overrules_a_usual_name(folder):
    files = {"target/{}.jpg": PHOTO, "seg/{}.png": TRUTH, "input/{}.png": GUESS}
    config = folder.write(each_case(files)).open().corpus.config
    assert (config.reference, config.images, config.stages) == ("seg", "target", {"input": "input"})


def test_photos_that_are_listed_as_a_stage_are_suspect(folder):
    folder.write(each_case({"gt/{}.png": TRUTH, "x/{}.jpg": PHOTO}))
    [problem] = [p for p in folder.open('stages.x = "x"').score().problems if p.suspect]
    assert "look like photos" in problem.cause


@pytest.mark.parametrize("name", ["instances.json", "annotations.json", "info.json"])
@pytest.mark.parametrize("kind", ["boxes", "list of pictures"])
def test_a_json_without_masks_is_never_a_source(folder, make, name, kind):
    coco = make.coco(BOX, size=(64, 48))
    other = make.coco({"segmentation": [], "bbox": [1, 1, 2, 2]}) if kind == "boxes" else ["a.png"]
    opened = folder.write({name: other, "export.json": coco, "model.json": [RESULT]}).open()
    assert (opened.corpus.config.reference, means(opened)) == ("export.json", {"model": 1})


def test_roboflow_keeps_its_annotations_among_its_photos(folder, make):
    coco = make.coco(BOX, size=(64, 48))
    coco["images"][0]["file_name"] = name = f"a_jpg.rf.{'0f' * 16}.jpg"
    folder.write({"test/_annotations.coco.json": coco, f"test/{name}": PHOTO})
    opened = folder.write({"results.json": [RESULT], "pred/a.png": TRUTH}).open()
    assert (opened.corpus.config.images, means(opened)) == ("test", {"pred": 1, "results": 1})


def test_results_are_found_where_frameworks_save_them(folder, make):
    folder.write({"instances.json": make.coco(BOX, size=(64, 48))})
    folder.write({f"runs/segment/{run}/predictions.json": [RESULT] for run in ("val", "val2")})
    folder.write({"runs/segment/val/val_batch0_pred.jpg": PHOTO})
    assert means(folder.open()) == {"val": 1, "val2": 1}
    opened = folder.write({"model.json": [RESULT]}).open()
    assert opened.corpus.stages == ["model"] and "val2/predictions.json is left out" in opened.notes


@pytest.mark.parametrize("suffix", ["_1stHO", "-2nd", "_0000"])
def test_any_common_suffix_is_overlooked(folder, suffix):
    folder.write(each_case({f"gt/x_{{}}{suffix}.png": TRUTH, "pred/x_{}.png": GUESS}))
    assert means(folder.open()) == {"pred": IOU}


@pytest.mark.parametrize("cases", ["ab", "012"])
@pytest.mark.parametrize("per_picture", ["pred", "masks"])
def test_a_folder_of_masks_for_each_picture_is_named(folder, cases, per_picture):
    other = {"pred": "masks", "masks": "pred"}[per_picture]
    for case in cases:
        folder.write({f"{other}/{case}.png": TRUTH})
        folder.write({f"{per_picture}/{case}/{number}.png": TRUTH for number in range(3)})
    opened = folder.open()
    assert (opened.corpus.case_ids, opened.corpus.stages) == (list(cases), ["pred"])
    assert [problem.cause[:25] for problem in opened.score().problems] == [
        "It is a folder of 3 masks"
    ] * len(cases)


def test_folders_named_after_pictures_are_not_stages(folder):
    opened = folder.write(each_case({"reference/{}.png": TRUTH, "{}/0.png": GUESS})).open()
    assert (opened.corpus.stages, opened.corpus.case_ids) == ([], ["a", "b"])
    assert "named after one picture" in opened.notes


@pytest.mark.parametrize(
    ("reference", "photo", "second"),
    [
        ("{}_mask.png", "{}.png", "a_mask_1.png"),
        ("masks/{}.png", "images/{}.png", "masks/a (2).png"),
        ("masks/{}_gt.png", "images/{}.png", "masks/a_gt-2.png"),
    ],
)
def test_a_second_mask_of_one_picture_makes_the_reference_suspect(folder, reference, photo, second):
    folder.write(
        each_case({reference: TRUTH, photo: PHOTO, "pred/{}.png": GUESS}) | {second: GUESS}
    )
    problems = [p for p in folder.open().score().problems if p.file == second]
    assert [(p.source, p.suspect) for p in problems] == [("reference", True)]
    assert "further mask" in problems[0].cause


def test_numbered_cases_are_not_second_masks(folder):
    for name in ("a", "a_1", "a_2"):
        folder.write({f"{name}.jpg": PHOTO, f"{name}.png": TRUTH, f"pred/{name}.png": GUESS})
    assert means(folder.open()) == {"pred": IOU}


def test_another_annotator_is_named_and_can_be_scored(folder):
    folder.write(each_case({"d/{}.png": PHOTO, "d/{}_1st.png": TRUTH, "d/{}_2nd.png": GUESS}))
    settings = 'images = "d"\nreference = { path = "d", pattern = "*_1st" }\n'
    remedy = folder.open(settings).corpus.problems[0].remedy.split("`")[1]
    assert means(folder.open(f'{settings}stages.x = {{ path = "d", {remedy} }}')) == {"x": IOU}


def test_files_of_unread_formats_are_named_with_what_they_appear_to_be(folder):
    via = {"a.png1": {"regions": [{"shape_attributes": {"name": "polygon"}}]}}
    folder.write(each_case({"gt/{}.png": TRUTH, "pred/{}.png": GUESS, "nnunet/{}.nii.gz": b"x"}))
    opened = folder.write({"via.json": via, "gt/c.nii": b"x", "gt/a.psd": b"x"}).open()
    assert "nnunet is left out: its files appear to be NIfTI" in opened.notes
    assert "via.json is left out: it appears to be VGG Image Annotator" in opened.notes
    found = [(problem.file, problem.suspect) for problem in opened.corpus.problems]
    assert found == [("gt/a.psd", False), ("gt/c.nii", True)]
    with pytest.raises(InputError, match="appears to be VGG"):
        folder.open('reference = "via.json"')


def test_rounding_errors_of_resampling_are_no_levels(folder):
    for case in "ab":
        (folder.root / "gt").mkdir(exist_ok=True)
        nearly = np.where(np.tri(48, 64) > 0, 0.9999999, 1) * (TRUTH > 0) + 1e-8
        tifffile.imwrite(folder.root / f"gt/{case}.tif", nearly.astype(np.float32))
    assert means(folder.write(each_case({"pred/{}.png": GUESS})).open()) == {"pred": IOU}
    folder.write({"pred/a.npy": (GUESS > 0) / 65535})
    (folder.root / "pred/a.png").unlink()
    assert "holds 2 values (0, 1.5" in folder.open().problems("error")


@pytest.mark.parametrize("settings", ["", 'reference = { path = "gt", ignore = -1 }'])
@pytest.mark.parametrize(("top", "metric"), [(1, "iou"), (2, "miou")])
def test_minus_one_marks_void(folder, make, settings, top, metric):
    folder.write({"gt/a.npy": make.ids([0, 1, top, -1], dtype=np.int32)})
    opened = folder.write({"pred/a.png": make.ids([0, 1, top, 1])}).open(settings)
    assert means(opened, metric) == {"pred": 1}


@pytest.mark.parametrize("levels", [(128, 255), (140, 255), (76, 150, 255)])
def test_grey_levels_are_classes(folder, levels):
    greys = np.kron([[0, *levels]], np.ones((8, 8))).astype(np.uint8)
    opened = folder.write({"gt/a.png": greys, "pred/a.png": greys}).open()
    assert (opened.corpus.config.protocol.ignore, means(opened, "miou")) == (None, {"pred": 1})


@pytest.mark.parametrize("content", [b"broken", PHOTO[..., 0] // 2 + TRUTH // 2, TRUTH])
def test_binary_masks_are_spoken_of_only_where_there_are_some(folder, content):
    opened = folder.write(each_case({"reference/{}.png": content, "pred/{}.png": GUESS})).open()
    assert ("binary masks" in opened.notes) == (content is TRUTH)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
@pytest.mark.parametrize("shape", [(5, 48, 64), (48, 64, 5)])
def test_a_volume_of_labels_is_no_stack_of_scores(folder, dtype, shape):
    volume = np.random.default_rng(0).integers(0, 3, shape).astype(dtype)
    folder.write({"gt/a.png": TRUTH // 255 * 2, "pred/a.npy": volume})
    assert "no class scores" in folder.open('task = "labels"').problems("error")
    one_hot = np.eye(5, dtype=dtype)[TRUTH // 255 * 2]
    assert means(folder.write({"pred/a.npy": one_hot}).open('task = "labels"'), "miou") == {
        "pred": 1
    }


def viridis(mask):
    return np.array([[68, 1, 84], [253, 231, 36]], np.uint8)[mask // 255]


@pytest.mark.parametrize("reference", [TRUTH, TRUTH // 255, viridis(TRUTH)])
def test_a_table_of_two_colours_keeps_binary_masks(folder, reference):
    folder.write(each_case({"gt/{}.png": reference, "pred/{}.png": viridis(GUESS)}))
    remedy = folder.open('task = "mask"').score().problems[0].remedy.split("`")[1]
    settings = f'stages.pred = {{ path = "pred", {remedy} }}\n'
    if reference.ndim == 3:
        settings += f'reference = {{ path = "gt", {remedy} }}\n'
    assert means(folder.open(settings)) == {"pred": IOU}
    gate = '[[gate]]\nmetric = "miou"\nstage = "pred"\nmin = 0'
    assert folder.open(settings + gate).corpus.config.task == "labels"


RIMMED = np.where(rectangle(9, 9, 31, 31) > TRUTH, 255, TRUTH // 255).astype(np.uint8)
LAYOUTS = {
    "nested": {"data/images/{}.jpg": PHOTO, "data/gt/{}.png": TRUTH, "data/unet/{}.png": GUESS},
    "photos by content": {"shots/{}_x.jpg": PHOTO, "gt/{}.png": TRUTH, "pred/{}.png": GUESS},
    "flat": {"{}.jpg": PHOTO, "{}_mask.png": TRUTH, "{}_pred.png": GUESS},
    "flat in a folder": {"set/{}.jpg": PHOTO, "set/{}_gt.png": TRUTH, "set/{}_mask.png": GUESS},
    "by extension": {"{}.jpg": PHOTO, "{}.png": TRUTH, "raw/{}.png": GUESS},
    "void rim": {"gt/{}.png": RIMMED, "pred/{}.png": GUESS},
    "splits": {
        **{f"{split}/masks/{{}}.png": TRUTH for split in ("train", "val")},
        **{f"{split}/images/{{}}.jpg": PHOTO for split in ("train", "val")},
        "pred/{}.png": GUESS,
    },
    "yolo among photos": {"d/{}.jpg": PHOTO, "d/{}.txt": "0 0 0 1 0 1 1", "pred/{}.png": GUESS},
}


def keys_that_lose_something(root):
    whole = complete_config(root, Config())
    lost = {}
    for key in ("task", "reference", "images", "trimaps", "stages", "classes", "cases", "protocol"):
        if (value := getattr(whole, key)) and value != getattr(Config(), key):
            again = complete_config(root, Config(**{key: value}))
            if again != whole:
                lost[key] = msgspec.to_builtins(again), msgspec.to_builtins(whole)
    return lost


@pytest.mark.parametrize("name", LAYOUTS)
def test_setting_one_key_leaves_the_others_to_detection(folder, name):
    folder.write(each_case(LAYOUTS[name]))
    assert complete_config(folder.root, Config()).stages
    assert keys_that_lose_something(folder.root) == {}


def test_setting_one_key_of_a_real_sample_leaves_the_others(data):
    samples = [path for path in (data / "formats").iterdir() if path.is_dir()]
    samples = [path for path in samples if path.name not in ("davis", "labelme")]
    assert {path.name: lost for path in samples if (lost := keys_that_lose_something(path))} == {}


def test_with_no_reference_its_folder_is_no_stage(folder):
    folder.write({f"{name}/a.png": TRUTH for name in ("reference", "gt", "masks", "raw")})
    assert folder.open('reference = ""').corpus.stages == ["raw", "masks"]
