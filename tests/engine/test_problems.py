"""A bad file is named, costs only what depends on it, and is noticed when it is mended."""

import pytest

from tests.corpora import CASES, rectangle, save
from tests.engine.probes import everything, iou, scored

DAMAGE = {
    "missing": (lambda path: path.unlink(), ("has no", "has nothing")),
    "empty": (lambda path: path.write_bytes(b""), ("empty",)),
    "not an image": (lambda path: path.write_bytes(b"<html>"), ("not an image",)),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:20]), ("damaged", "known")),
    "wrong size": (lambda path: save(path, rectangle(1, 1, 9, 9, (30, 20))), ("30×20",)),
}
COST = {"test": {"test"}, "reference": {"raw", "test"}, "images": set()}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("folder", COST)
def test_bad_file_is_named_and_the_rest_goes_on(corpus, folder, damage):
    path, (spoil, words) = corpus / folder / "same.png", DAMAGE[damage]
    good, content = scored(corpus), path.read_bytes()
    spoil(path)
    results = scored(corpus)

    (problem,) = results.problems
    assert (problem.case_id, problem.file.removesuffix(".png")) == ("same", f"{folder}/same")
    assert any(word in problem.cause for word in words) and problem.remedy
    for stage in ("raw", "test"):
        for case_id in CASES:
            is_lost = case_id == "same" and stage in COST[folder]
            assert iou(results, case_id, stage) == (None if is_lost else iou(good, case_id, stage))
    assert everything(scored(corpus)) == everything(results)

    path.write_bytes(content)
    assert everything(scored(corpus)) == everything(good)


def test_missing_can_be_scored_as_empty_but_broken_cannot(corpus):
    (corpus / "segviewer.toml").write_text('[protocol]\nmissing = "empty"\n')
    (corpus / "test" / "same.png").unlink()
    (corpus / "test" / "worse.png").write_bytes(b"broken")
    (corpus / "reference" / "better.png").unlink()
    results = scored(corpus)

    assert iou(results, "same", "test") == 0
    assert results.score(results.index_of["same"], "test", "missed") == 1
    assert iou(results, "worse", "test") is None and iou(results, "better", "test") is None
    severities = {problem.case_id: problem.severity for problem in results.problems}
    assert severities == {"same": "warning", "worse": "error", "better": "error"}
    assert everything(scored(corpus)) == everything(results)
    assert iou(scored(corpus, tolerance=5), "same", "test") == 0


def test_score_as_empty_does_not_outlive_its_setting(corpus):
    (corpus / "test" / "same.png").unlink()
    (corpus / "segviewer.toml").write_text('[protocol]\nmissing = "empty"\n')
    scored(corpus)
    (corpus / "segviewer.toml").unlink()
    assert iou(scored(corpus), "same", "test") is None


def test_only_strict_runs_fail_over_a_bad_case(corpus, cli):
    (corpus / "raw" / "same.png").write_bytes(b"broken")
    lenient, strict = cli("score", corpus), cli("score", corpus, "--strict")

    assert (lenient.code, strict.code) == (0, 2)
    assert "raw/same.png" in lenient.err and "raw/same.png" in strict.err
    assert "5 of 6" in lenient.out
