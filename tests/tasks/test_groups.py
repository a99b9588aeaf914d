"""Cases that belong together: groups of any kind, and the frames of videos."""

import numpy as np
import pytest
from PIL import Image

import segviewer
from segviewer.analysis.sampling import audit_sample
from segviewer.analysis.tracks import Tracks, largest_drops, losses
from segviewer.workspace.evaluation import open_evaluation
from tests.bundle.handling import export
from tests.corpora import rectangle, save
from tests.videos import write_videos

DAVIS_F = '[protocol]\nmetrics = ["davis_f"]\n'


def write_patients(root, config=""):
    """Ten slices each of two patients who get better, and two of one who gets much worse."""
    lines = ["case_id,patient"]
    for patient, slices, right in (("a", 10, 40), ("b", 10, 39), ("c", 2, 12)):
        for number in range(slices):
            for source, edge in (("reference", 40), ("raw", 34), ("test", right)):
                save(root / source / f"{patient}{number}.png", rectangle(10, 10, edge, 30))
            lines.append(f"{patient}{number},{patient}")
    (root / "cases.csv").write_text("\n".join(lines))
    (root / "segviewer.toml").write_text(config)
    return root


def test_groups_widen_the_interval_and_weigh_the_same(tmp_path, cli):
    alone = segviewer.open(write_patients(tmp_path / "a")).score().compare("raw", "test")["iou"]
    corpus = write_patients(tmp_path / "b", '[protocol]\ngroup = "patient"\n')
    scores = segviewer.open(corpus).score()
    grouped = scores.compare("raw", "test")["iou"]
    assert grouped.delta == alone.delta and grouped.ci_low < alone.ci_low - 0.3
    assert scores.means("test")["grouped_iou"] == pytest.approx((1 + 29 / 30 + 2 / 30) / 3)
    assert "only 3 groups by patient" in " ".join(cli("score", corpus).out.split())
    assert segviewer.verify(export(corpus, tmp_path / "bundle"), corpus=corpus).ok


def test_an_audit_sample_reaches_every_group(tmp_path):
    results = open_evaluation(write_patients(tmp_path, '[protocol]\ngroup = "patient"\n')).score()
    for seed in range(5):
        sample = audit_sample(results, ("raw", "test"), 3, seed)
        assert {results.case_ids[index][0] for index in sample} == {"a", "b", "c"}


def test_the_answer_says_how_many_cases_are_empty_on_both_sides(tmp_path, cli):
    corpus = write_patients(tmp_path)
    for source in ("reference", "raw", "test"):
        save(corpus / source / "a0.png", rectangle(0, 0, 0, 0))
    assert "In 1 case, both test and the reference are empty" in " ".join(
        cli("score", corpus).out.split()
    )


def davis_by_oracle(root, evaluator):
    """The mean over objects of J and F, each over its inner frames, with void as background."""
    scores = []
    for sequence in sorted((root / "Annotations/480p").iterdir()):
        run = evaluator.Evaluator()
        for file in sorted(sequence.iterdir())[1:-1]:
            truth = np.array(Image.open(file))
            found = np.array(Image.open(root / "results/test" / sequence.name / file.name))
            run.feed_frame(found, np.where(truth == 255, 0, truth).astype(np.uint8))
        by_j, by_f = run.conclude()
        scores += [(by_j[each] / 100, by_f[each] / 100) for each in by_j]
    return np.mean(scores, axis=0)


def test_j_and_f_equal_an_independent_scorer_with_several_objects_and_void(tmp_path, oracle):
    corpus = write_videos(tmp_path / "videos", DAVIS_F)
    j, f = davis_by_oracle(corpus, oracle("vos_benchmark.evaluator"))
    means = segviewer.open(corpus).score().means("test")
    found = [means[name] for name in ("j_mean", "f_mean", "jf_mean")]
    assert found == pytest.approx([j, f, (j + f) / 2], abs=1e-9) and 0.2 < j < 0.9
    assert segviewer.verify(export(corpus, tmp_path / "bundle")).ok


@pytest.mark.slow
def test_the_official_figures_of_osvos_are_reproduced_and_proposals_are_suspect(data):
    evaluation = open_evaluation(data / "video")
    with segviewer.open(data / "video", metrics=["davis_f"]) as workspace:
        scores = workspace.score()
    found = [scores.means("osvos")[name] for name in ("j_mean", "f_mean", "jf_mean")]
    assert found == pytest.approx([0.738963, 0.791804, 0.765384], abs=5e-7)
    assert {problem.source for problem in scores.problems if problem.suspect} == {"rvos"}
    results = evaluation.score()
    track = Tracks(results.tags).of_case(results.index_of["drift-straight/00000-1"])
    overlaps = results.column("osvos", "iou")[track.cases]
    assert losses(overlaps)[0] == 33 and 33 in largest_drops(overlaps, 1)
