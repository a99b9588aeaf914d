"""Curves, AP and operating points."""

import json

import pytest

from segviewer.workspace.curves import average_precision, with_curves

# The reference is the first four pixels. From the top, the levels add: 2 right; 1 wrong;
# 1 right and 1 wrong. The last right pixel lies below the floor.
LEVELS = [255, 255, 60, 5, 153, 60]
REFERENCE = {"day1": 4, "dusk1": 30}
STAGES = {"soft": {"day1": LEVELS, "dusk1": [200]}, "hard": {"day1": 5, "dusk1": 5}}
CONFIG = """
[protocol]
held_out = { dusk = "Other rules" }
[stages]
hard = "hard"
soft = { path = "soft", threshold = 0.5 }
"""
AP = 0.5 * 1 + 0.25 * 3 / 5
DETECTIONS = {
    "annotations": 2,
    "score_floor": 0.3,
    "ap": 0.9,
    "recall": [0.5, 1.0],
    "precision": [1.0, 0.8],
    "operating_point": {"precision": 0.8, "recall": 1.0},
}


def test_a_soft_stage_gets_a_curve_over_the_headline_cases(make):
    corpus = with_curves(make("a", STAGES, REFERENCE, CONFIG).evaluation)
    curve = corpus.sources["soft"].facts["pixel_curve"]
    points = list(dict.fromkeys(zip(curve["recall"], curve["precision"], strict=True)))
    assert points == [(0.5, 1), (0.5, 2 / 3), (0.75, 3 / 5)]
    assert (curve["ap"], curve["score_floor"], curve["cases"]) == (pytest.approx(AP), 0.05, 1)
    assert curve["operating_point"] == {"precision": 2 / 3, "recall": 0.5, "threshold": 0.5}
    assert "pixel_curve" not in corpus.sources["hard"].facts


def test_an_inverted_stage_has_the_same_ap(make):
    stages = STAGES | {"soft": {"day1": [255 - level for level in LEVELS] + [255] * 34}}
    config = CONFIG.replace("threshold", "invert = true, threshold")
    corpus = with_curves(make("a", stages, REFERENCE, config).evaluation)
    assert corpus.sources["soft"].facts["pixel_curve"]["ap"] == pytest.approx(AP)


def test_ap_takes_the_best_precision_at_or_beyond_each_recall():
    assert average_precision([0.25, 0.5, 0.75], [0.5, 0.75, 0.25]) == 0.5 * 0.75 + 0.25 * 0.25


def test_the_page_gives_ap_with_its_floor_and_others_a_single_point(make, board):
    done = board(make("a", STAGES, REFERENCE, CONFIG).bundle())
    assert "| soft | 0.650 | 0.050 | 0.667 | 0.500 |" in done.text
    assert "| hard | single point | no curve | 0.800 | 1.000 |" in done.text
    assert "verification does not recompute them" in done.text
    (panel,) = done.data["precision_recall"]
    assert [(row["ap"], row["score_floor"]) for row in panel["stages"]] == [
        (0.65, 0.05),
        (None,) * 2,
    ]
    assert '"recall": [' not in json.dumps(done.data)


def test_detection_ap_is_never_ranked_against_pixel_ap(make, board):
    done = board(
        make("a", STAGES, REFERENCE, CONFIG).bundle(None, {"hard": {"detections": DETECTIONS}})
    )
    found = {
        panel["kind"]: {row["stage"]: row["ap"] for row in panel["stages"]}
        for panel in done.data["precision_recall"]
    }
    assert found == {"pixel": {"soft": 0.65, "hard": None}, "detection": {"hard": 0.9}}
    assert "no headline figure: it includes the held-out dusk" in done.text


@pytest.mark.parametrize(
    ("facts", "words"),
    [
        ({"pixel_curve": DETECTIONS}, "not the one that the verified counts give"),
        ({"detections": DETECTIONS | {"recall": [0.5]}}, "differ in length"),
        ({"detections": {"ap": "high"}}, "is not shown"),
    ],
)
def test_a_curve_that_cannot_be_right_is_left_out_in_the_open(make, board, facts, words):
    done = board(make().bundle(None, {"even": facts}))
    assert done.code == 0 and words in done.text
    assert not any(row["ap"] for at in done.data["precision_recall"] for row in at["stages"])


def test_a_partial_stage_gets_neither_curve_nor_point(make, board):
    done = board(make("a", STAGES, REFERENCE | {"day2": 4}, CONFIG).bundle())
    assert done.data["precision_recall"] == [] and "the stage lacks some cases" in done.text


def test_scored_coco_results_get_their_curve(data, tmp_path, cli, board):
    source = (data / "coco60-json").as_posix()
    (tmp_path / "coco.toml").write_text(
        f'reference = "{source}/instances.json"\n[stages]\nraw = "{source}/raw.json"\n'
        "[protocol]\nonly_predicted = true\n"
    )
    cli("export", tmp_path / "coco.toml", "--out", tmp_path / "coco.zip")
    _, panel = board(tmp_path / "coco.zip").data["precision_recall"]
    scores = [each["score"] for each in json.loads((data / "coco60-json/raw.json").read_bytes())]
    assert panel["kind"] == "detection" and 0 < panel["stages"][0]["ap"] < 1
    assert panel["stages"][0]["score_floor"] == round(min(scores), 6)
