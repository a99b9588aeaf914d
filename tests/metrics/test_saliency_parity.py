"""The saliency measures against PySODMetrics, and class distances against MedPy."""

import json

import cv2
import numpy as np
import pytest

import segviewer
from tests.bundle.handling import export
from tests.corpora import rectangle, save

MEASURES = ("sod_mae", "s_measure", "e_measure", "weighted_f", "max_f")


def soft_maps(seed):
    rng = np.random.default_rng(seed)
    for _ in range(4):
        blobs = cv2.GaussianBlur(rng.random((40, 56)), (0, 0), 4)
        truth = (blobs > np.median(blobs)).astype(np.uint8) * 255
        noisy = cv2.GaussianBlur(np.roll(truth, 3, axis=1), (0, 0), 2) * rng.uniform(0.5, 0.9)
        yield truth, (noisy + rng.integers(0, 25, truth.shape)).astype(np.uint8)
    yield truth * 0, truth // 3
    yield truth | 255, truth // 2
    yield truth, truth * 0


@pytest.mark.parametrize("seed", range(3))
def test_the_five_measures_equal_pysodmetrics(oracle, tmp_path, seed):
    sod = oracle("py_sod_metrics")
    mae, s, e, weighted, f = (
        sod.MAE(),
        sod.Smeasure(),
        sod.Emeasure(),
        sod.WeightedFmeasure(),
        sod.Fmeasure(),
    )
    for number, (truth, found) in enumerate(soft_maps(seed)):
        save(tmp_path / f"reference/{number}.png", truth)
        save(tmp_path / f"test/{number}.png", found)
        for measure in (mae, s, e, weighted, f):
            measure.step(pred=found, gt=truth)
    expected = [
        mae.get_results()["mae"],
        s.get_results()["sm"],
        e.get_results()["em"]["curve"].mean(),
        weighted.get_results()["wfm"],
        f.get_results()["fm"]["curve"].max(),
    ]
    with segviewer.open(tmp_path, task="matte", metrics=MEASURES) as workspace:
        means = workspace.score().means("test")
    assert [means[name] for name in MEASURES] == pytest.approx(expected, abs=1e-6)


def test_the_published_figures_are_reproduced_and_verify(data, tmp_path):
    folder = data / "formats/salient-objects"
    published = json.loads((folder / "version_performance.json").read_bytes())["v1_4_3"]
    with segviewer.open(folder / "test_data", task="matte", metrics=MEASURES) as workspace:
        means = workspace.score().means("preds")
        assert workspace.export(tmp_path / "bundle", masks=True).ok
    expected = [published[name] for name in ("MAE", "Smeasure", "meanEm", "wFmeasure", "maxFm")]
    assert [means[name] for name in MEASURES] == pytest.approx(expected, abs=1e-6)


def test_soft_maps_against_a_binary_reference_are_offered_both_ways(tmp_path, cli):
    for number, (truth, found) in enumerate(list(soft_maps(0))[:4]):
        save(tmp_path / f"reference/{number}.png", truth)
        save(tmp_path / f"test/{number}.png", found)
    said = cli("score", tmp_path).err
    assert "threshold" in said and "s_measure" in said


def test_dice_and_distances_of_label_maps_are_medpy_s_by_class(oracle, tmp_path):
    binary = oracle("medpy.metric.binary")
    truth = rectangle(5, 5, 30, 30) // 255 + 2 * (rectangle(36, 10, 60, 40) // 255)
    found = rectangle(8, 4, 31, 27) // 255 + 2 * (rectangle(34, 16, 60, 44) // 255)
    save(tmp_path / "c/reference/a.png", truth)
    save(tmp_path / "c/test/a.png", found)
    config = 'task = "labels"\n[protocol]\nomit_classes = [0]\nmetrics = ["dice", "hd95", "assd"]'
    (tmp_path / "c/segviewer.toml").write_text(config)
    means = segviewer.open(tmp_path / "c").score().means("test")
    directed = getattr(binary, "__surface_distances")

    def hd95(first, second):
        """MedPy's own pools the two directions, so MONAI's rule is applied to its distances."""
        return max(
            np.percentile(directed(*pair), 95) for pair in [(first, second), (second, first)]
        )

    for name, formula in (("dice", binary.dc), ("hd95", hd95), ("assd", binary.assd)):
        expected = np.mean([formula(found == each, truth == each) for each in (1, 2)])
        assert means[name] == pytest.approx(expected, rel=1e-6)
    assert segviewer.verify(export(tmp_path / "c", tmp_path / "bundle", masks=True)).ok
