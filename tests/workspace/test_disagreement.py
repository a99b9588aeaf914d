import numpy as np
import pytest

from segviewer.workspace.disagreement import disagreement
from segviewer.workspace.evaluation import open_evaluation
from tests.corpora import CASES, rectangle, save


def measured(folder, stages=None):
    evaluation = open_evaluation(folder)
    try:
        results = evaluation.score()
        return dict(zip(results.case_ids, disagreement(evaluation, results, stages), strict=True))
    finally:
        evaluation.close()


def pixels(box):
    left, top, right, bottom = box
    return {(x, y) for x in range(left, right) for y in range(top, bottom)}


def test_for_masks_it_is_the_share_of_the_union_outside_the_intersection(corpus):
    third = (18, 8, 40, 30)
    for case_id in CASES:
        save(corpus / "third" / f"{case_id}.png", rectangle(*third))
    of_all, of_pair = measured(corpus), measured(corpus, ("raw", "test"))
    for case_id, case in CASES.items():
        raw, test, other = pixels(case["raw"]), pixels(case["test"]), pixels(third)
        assert of_pair[case_id] == pytest.approx(1 - len(raw & test) / len(raw | test))
        assert of_all[case_id] == pytest.approx(
            1 - len(raw & test & other) / len(raw | test | other)
        )


def test_a_changed_mask_is_measured_again_and_a_lone_mask_has_no_value(corpus):
    assert measured(corpus)["same"] == 0
    save(corpus / "test" / "same.png", rectangle(0, 0, 5, 5))
    (corpus / "test" / "worse.png").unlink()
    again = measured(corpus)
    assert again["same"] == 1 and np.isnan(again["worse"])


@pytest.mark.parametrize(
    ("task", "raw", "test", "expected"),
    [
        ("labels", [0, 1, 2, 2, 0], [0, 1, 1, 2, 3], 2 / 4),
        ("matte", [0, 100, 255, 50, 0], [0, 200, 255, 0, 0], 150 / 505),
    ],
)
def test_classes_and_opacities(tmp_path, task, raw, test, expected):
    for name, values in {"reference": raw, "raw": raw, "test": test}.items():
        save(tmp_path / name / "a.png", np.array([values] * 4, np.uint8))
    (tmp_path / "segviewer.toml").write_text(f'task = "{task}"\n')
    assert measured(tmp_path)["a"] == pytest.approx(expected)
