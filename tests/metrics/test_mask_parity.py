import numpy as np
import pytest

from segviewer.metrics.mask import MaskScore, score_mask


def test_overlap_scores_match_medpy(oracle, mask_pairs):
    medpy = oracle("medpy.metric.binary")
    for pair in mask_pairs:
        score = score_mask(*pair)
        theirs = medpy.jc(*pair), medpy.dc(*pair), medpy.precision(*pair), medpy.recall(*pair)
        ours = score.iou, score.dice, 1 - score.leakage, 1 - score.missed
        assert ours == pytest.approx(theirs, abs=1e-12)


@pytest.mark.parametrize("tolerance", [0, 1.5, 2, 5, 8])
def test_boundary_f1_matches_scipy(mask_pairs, tree_boundary_f1, tolerance):
    for pair in mask_pairs:
        expected = tree_boundary_f1(*pair, tolerance)
        assert score_mask(*pair, tolerance).boundary_f1 == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("prediction", "reference", "expected"),
    [
        ("...", "...", (1, 1, 1, 0, 0)),
        ("...", "##.", (0, 0, 0, 0, 1)),
        ("##.", "...", (0, 0, 0, 1, 0)),
        ("##.", ".##", (1 / 3, 0.5, 1, 0.5, 0.5)),
    ],
)
def test_worked_masks(drawn, prediction, reference, expected):
    score = score_mask(drawn(prediction), drawn(reference))
    assert (score.iou, score.dice, score.boundary_f1, score.leakage, score.missed) == expected


def test_published_salient_object_scores(sample):
    scores = []
    for name in ("0001.png", "19.png", "aerial-1867541__340.png"):
        soft = sample(f"salient-objects/test_data/preds/{name}", "L") / 255
        stretched = (soft - soft.min()) / np.ptp(soft)
        reference = sample(f"salient-objects/test_data/masks/{name}", "L") > 128
        scores.append(score_mask(stretched > 0.5, reference))
    pooled = MaskScore(*(sum(getattr(s, count) for s in scores) for count in ("tp", "fp", "fn")))

    assert [s.iou for s in scores] == pytest.approx([0.782190, 0.729697, 0], abs=5e-7)
    assert pooled.iou == pytest.approx(0.740746352327995, abs=1e-12)
    assert pooled.dice == pytest.approx(0.8510675335753018, abs=1e-12)
    assert np.mean([s.iou for s in scores]) == pytest.approx(0.5039622042094377, abs=1e-12)
    assert np.mean([s.dice for s in scores]) == pytest.approx(0.5738376903441331, abs=1e-12)
