"""`from_arrays`: the same answers as from files, and errors that name the case."""

import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import segviewer
from segviewer import InputError
from tests.corpora import CASES, HEIGHT, REFERENCE, WIDTH, drawn, rectangle

TRUTH = drawn("##.", "##.")
GUESS = drawn(".##", ".##")


class Tensor:
    """Offers nothing but conversion, as the arrays of other libraries do."""

    def __init__(self, values):
        self._values = values

    def __array__(self, dtype=None, copy=None):
        if self._values is None:
            raise RuntimeError("Can't call numpy() on Tensor that requires grad.")
        return self._values


def rectangles():
    return {
        "reference": {case_id: rectangle(*REFERENCE) for case_id in CASES},
        "stages": {
            stage: {case_id: rectangle(*case[stage]) for case_id, case in CASES.items()}
            for stage in ("raw", "test")
        },
        "images": {case_id: np.full((HEIGHT, WIDTH, 3), (9, 99, 199)) for case_id in CASES},
        "tags": {"track": {case_id: case["track"] for case_id, case in CASES.items()}},
    }


def ious(workspace):
    return {row["case_id"]: row["iou"] for row in workspace.score().rows()}


def test_arrays_score_as_their_files_do_and_write_nothing(corpus, private_home, monkeypatch):
    monkeypatch.chdir(private_home)
    rows = list(segviewer.from_arrays(**rectangles(), tolerance=3).score().rows())
    assert list(private_home.iterdir()) == []

    from_files = segviewer.open(corpus, tolerance=3).score().rows()
    assert rows == [{key: row[key] for key in rows[0]} for row in from_files]
    assert rows[0]["track"] == "object" and len(rows) == 12


@pytest.mark.parametrize(
    "convert",
    [
        lambda mask: mask.tolist(),
        lambda mask: mask.astype(np.float16),
        lambda mask: mask.astype(">i4"),
        lambda mask: np.asfortranarray(mask * 255),
        lambda mask: mask[None, :, :, None],
        Image.fromarray,
        Tensor,
    ],
)
def test_anything_that_numpy_accepts_is_an_array(convert):
    workspace = segviewer.from_arrays({"a": convert(TRUTH)}, {"new": {"a": convert(GUESS)}})
    assert ious(workspace) == {"a": 1 / 3}


def reused_buffer(masks):
    buffer = np.empty_like(masks[0])
    for mask in masks:
        buffer[:] = mask
        yield buffer


@pytest.mark.parametrize(
    "collect",
    [
        list,
        np.stack,
        reused_buffer,
        lambda masks: Tensor(np.stack(masks)[:, None]),
        lambda masks: dict(reversed(list(enumerate(masks)))),
    ],
)
def test_cases_come_as_sequences_batches_or_dictionaries(collect):
    workspace = segviewer.from_arrays([TRUTH, TRUTH], {"new": collect([GUESS, TRUTH])})
    assert ious(workspace) == {"0": 1 / 3, "1": 1}


def test_sequence_follows_the_order_in_which_the_reference_was_given():
    workspace = segviewer.from_arrays(
        {"z": TRUTH, "a": GUESS}, {"new": [TRUTH, TRUTH]}, tags={"site": ["north", None]}
    )
    found = [(row["case_id"], row["iou"], row["site"]) for row in workspace.score().rows()]
    assert found == [("a", 1 / 3, ""), ("z", 1, "north")]


def test_tags_come_by_case_too_and_never_hide_a_score():
    tags = {"a": {"iou": "high", "stage": 3, "site": "north"}}
    (row,) = segviewer.from_arrays({"a": TRUTH}, {"new": [GUESS]}, tags=tags).score().rows()
    assert (row["iou"], row["stage"], row["site"]) == (1 / 3, "new", "north")
    assert (row["tag_iou"], row["tag_stage"]) == ("high", "3")


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        (TRUTH.T, "height and width"),
        (TRUTH[0], "shape"),
        (np.stack([TRUTH] * 3, -1).astype(float), "shape"),
        (np.zeros((0, 3)), "size"),
        (None, "NoneType"),
        ("mask.png", "str"),
        ([[0, 1], [0]], "not an array"),
        (TRUTH * 1j, "complex"),
        (Tensor(None), "requires grad"),
        (np.ma.masked_array(TRUTH, GUESS), "masked"),
        (TRUTH * 0.7, "binary mask"),
        (TRUTH * 1 + GUESS, "binary mask"),
        (np.where(TRUTH, np.nan, 0), "NaN"),
    ],
)
def test_wrong_shape_or_type_names_the_stage_and_the_case(wrong, cause):
    with pytest.raises(InputError, match=rf"stages\['new'\]\['cat'\].*{cause}"):
        segviewer.from_arrays({"ok": TRUTH, "cat": TRUTH}, {"new": {"ok": TRUTH, "cat": wrong}})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"reference": TRUTH}, "one picture"),
        ({"reference": {}}, "no cases"),
        ({"reference": "masks/"}, "type str"),
        ({"reference": {1: TRUTH, "1": TRUTH}}, "'1' twice"),
        ({"reference": {"": TRUTH}}, "cannot name a case"),
        ({"stages": {}}, "no stage"),
        ({"stages": {"reference": [TRUTH]}}, "taken"),
        ({"stages": {"new": {"dog": TRUTH}}}, "unknown case 'dog'"),
        ({"stages": {"new": []}}, "lacks case 'cat'"),
        ({"stages": {"new": [TRUTH, TRUTH]}}, "2 entries for 1"),
        ({"images": [np.zeros((5, 5, 3))]}, r"images\['cat'\] has height"),
        ({"images": [np.zeros((3, 2, 5))]}, r"images\['cat'\] has shape"),
        ({"images": [np.full((2, 3, 3), -1.2)]}, r"images\['cat'\] holds"),
        ({"task": "masks"}, "task='masks'"),
        ({"classes": {"cat": 1}}, "not a class id"),
        ({"ignore": -1}, "ignore=-1"),
        ({"tolerance": "wide"}, "wide"),
    ],
)
def test_wrong_arguments_are_named(arguments, cause):
    valid = {"reference": {"cat": TRUTH}, "stages": {"new": [GUESS]}}
    with pytest.raises(InputError, match=cause):
        segviewer.from_arrays(**valid | arguments)


def test_case_that_a_stage_lacks_is_a_problem_and_is_counted():
    scores = segviewer.from_arrays({"a": TRUTH, "b": TRUTH}, {"new": {"a": GUESS}}).score()
    assert (scores.means("new").cases, scores.means("new").cases_total) == (1, 2)
    assert [problem.case_id for problem in scores.problems] == ["b"]
    assert "1 problem" in repr(scores)


@pytest.mark.parametrize(
    ("reference", "stage", "options", "metric", "expected"),
    [
        ([[0, 1, 2, 2]], [[0, 1, 1, 2]], {}, "miou", 2 / 3),
        ([[0, 1, 2, 255]], [[0, 1, 2, 2]], {}, "miou", 1),
        ([[0, 1, 2, 9]], [[0, 1, 2, 2]], {"ignore": 9}, "miou", 1),
        ([[0, 255]], [[0, 0]], {"classes": {0: "sky", 255: "sea"}}, "miou", 1 / 4),
        ([[0, 1]], [[1, 1]], {"classes": ["sky", "sea"]}, "miou", 1 / 4),
        ([[0, 1, 255]], [[0, 1, 1]], {}, "iou", 1),
        ([[0, 0.5]], [[0, 1.0]], {}, "mse", 1 / 8),
        ([[0, 1.0]], [[0, 0.5]], {"task": "matte"}, "mse", 1 / 8),
    ],
)
def test_task_follows_from_the_reference(reference, stage, options, metric, expected):
    scores = segviewer.from_arrays([reference], {"new": [stage]}, **options).score()
    assert scores.means("new")[metric] == pytest.approx(expected, abs=1e-4)


def test_many_grey_levels_need_a_task():
    ramp = np.arange(256, dtype=np.uint8).reshape(1, 16, 16)
    with pytest.raises(InputError, match='task="matte"'):
        segviewer.from_arrays(ramp, {"new": ramp})
    assert segviewer.from_arrays(ramp, {"new": ramp}, task="matte").score().means("new")["sad"] == 0


def test_stages_without_a_reference_have_only_parity():
    workspace = segviewer.from_arrays(None, {"old": [TRUTH], "new": [GUESS]})
    assert workspace.parity("old", "new")["decision_iou"] == 1 / 3
    with pytest.raises(InputError, match="no reference"):
        workspace.score()


def test_export_holds_what_was_given_whatever_happens_to_the_arrays(tmp_path):
    given = rectangles()
    workspace = segviewer.from_arrays(**given)
    rows = list(workspace.score().rows())
    for arrays in (given["reference"], given["images"], *given["stages"].values()):
        for array in arrays.values():
            array[:] = 0

    bundle = tmp_path / "bundle"
    workspace.export(bundle, masks=True, visuals="all")
    assert segviewer.verify(bundle).levels["pixels"].status == "passed"
    assert list(segviewer.open(bundle).score().rows()) == rows == list(workspace.score().rows())
    with Image.open(next(bundle.rglob("photo.png"))) as photo:
        assert photo.getpixel((0, 0)) == (9, 99, 199)
    specification = json.loads((bundle / "specification.json").read_text())
    assert specification["tags"] == ["track", *specification["attributes"]]


def test_scoring_arrays_imports_no_qt():
    code = (
        "import sys, segviewer\n"
        "repr(segviewer.from_arrays([[[1]]], {'new': [[[1]]]}).score())\n"
        "sys.exit('PySide6' in sys.modules or 'pyqtgraph' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
