from collections import Counter

import numpy as np
import pytest

from segviewer.metrics.labels import score_labels
from segviewer.metrics.mask import MaskScore, score_mask
from segviewer.support.errors import InputError

DECLARED, VOID = 24, 255
# mmeval divides zero by zero for the classes that are absent.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:mmeval")


@pytest.fixture(scope="module")
def label_pairs(smooth_noise):
    rng = np.random.default_rng(3)
    pairs = []
    for shape in [(1, 30), (30, 1), (40, 55), (90, 70), (120, 160)]:
        ids = rng.choice(DECLARED - 2, 6, replace=False).astype(np.uint8)
        fields = np.stack([smooth_noise(rng, shape, 6) for _ in ids])
        reference = ids[fields[:-1].argmax(0)]
        prediction = ids[(fields + 0.1 * rng.random(fields.shape)).argmax(0)]
        reference[smooth_noise(rng, shape, 2) > 0.75] = VOID
        pairs.append((prediction, reference))
    return pairs


def mmeval_scores(oracle, pairs):
    metric = oracle("mmeval").MeanIoU(DECLARED, ignore_index=VOID, classwise_results=True)
    scores = metric([p.astype(np.int64) for p, _ in pairs], [r.astype(np.int64) for _, r in pairs])
    ious = enumerate(scores["classwise_results"]["IoU"])
    return scores["mIoU"], scores["aAcc"], {i: iou for i, iou in ious if not np.isnan(iou)}


def test_miou_accuracy_and_class_iou_match_mmeval(oracle, label_pairs):
    for pair in label_pairs:
        score = score_labels(*pair, ignore=VOID)
        miou, accuracy, class_ious = mmeval_scores(oracle, [pair])
        assert score.miou == pytest.approx(miou, abs=1e-12)
        assert score.pixel_accuracy == accuracy
        assert {i: counts.iou for i, counts in score.classes.items()} == class_ious


def test_summed_counts_give_mmevals_corpus_miou(oracle, label_pairs):
    totals = {}
    for pair in label_pairs:
        for i, counts in score_labels(*pair, ignore=VOID).classes.items():
            totals[i] = np.add(totals.get(i, 0), (counts.tp, counts.fp, counts.fn))
    pooled = {i: MaskScore(*counts).iou for i, counts in totals.items()}
    miou, _, class_ious = mmeval_scores(oracle, label_pairs)
    assert pooled == class_ious
    assert np.mean(list(pooled.values())) == pytest.approx(miou, abs=1e-12)


@pytest.mark.parametrize("tolerance", [0, 2, 7])
def test_boundary_f1_matches_scipy(label_pairs, tree_boundary_f1, tolerance):
    for prediction, reference in label_pairs:
        kept = reference != VOID
        expected = [
            tree_boundary_f1((prediction == i) & kept, reference == i, tolerance)
            for i in np.union1d(prediction[kept], reference[kept])
        ]
        score = score_labels(prediction, reference, tolerance, VOID)
        assert score.boundary_f1 == pytest.approx(np.mean(expected), abs=1e-12)


def test_cropping_changes_no_count_nor_a_percentage_tolerance(label_pairs):
    for prediction, reference in label_pairs:
        for i, counts in score_labels(prediction, reference, "3%", VOID).classes.items():
            assert counts == score_mask(prediction == i, reference == i, "3%", reference == VOID)


def test_confusion_counts_every_pixel_that_is_kept(label_pairs):
    for prediction, reference in label_pairs:
        kept = reference != VOID
        cells = Counter(zip(reference[kept].tolist(), prediction[kept].tolist(), strict=True))
        score = score_labels(prediction, reference, ignore=VOID)
        assert score.confusion == tuple(sorted((*cell, n) for cell, n in cells.items()))
        assert score == score_labels(np.asfortranarray(prediction), reference, ignore=~kept)


def test_reference_void_counts_nowhere():
    score = score_labels([[0, 1, 2, 0, 7]], [[0, 1, 2, 0, 255]], ignore=255)
    assert (list(score.classes), score.pixels, score.miou) == ([0, 1, 2], 4, 1)


@pytest.mark.parametrize("void", [255, -100])
def test_predicted_void_is_a_wrong_pixel_and_no_class(void):
    score = score_labels([[1, void, void]], [[1, 1, void]], ignore=void)
    assert list(score.classes) == [1]
    assert (score.miou, score.pixel_accuracy) == (0.5, 0.5)
    assert set(score.confusion) == {(1, 1, 1), (1, void, 1)}


def test_class_absent_from_both_maps_neither_scores_zero_nor_spoils_the_mean():
    score = score_labels([[0, 2], [2, 0]], [[0, 2], [2, 0]])
    assert (score.miou, score.boundary_f1, score.averaged) == (1, 1, (0, 2))


def test_confusion_of_8_bit_labels_does_not_overflow():
    labels = np.arange(256, dtype=np.uint8).reshape(16, 16)
    expected = tuple((i, 255 - i, 1) for i in range(256))
    assert score_labels(255 - labels, labels).confusion == expected


def test_counts_stay_exact_past_2_to_the_24_pixels():
    labels = np.ones((4097, 4097), np.uint8)
    score = score_labels(labels, labels)
    assert score.classes[1].tp == score.pixels == score.confusion[0][2] == 4097**2


def test_ignoring_a_class_differs_from_omitting_it():
    assert score_labels([[1, 1]], [[0, 1]], ignore=0).miou == 1
    omitted = score_labels([[1, 1]], [[0, 1]], omit=[0])
    assert (omitted.miou, omitted.pixel_accuracy, list(omitted.classes)) == (0.5, 0.5, [0, 1])


def test_object_that_is_never_predicted_scores_zero():
    score = score_labels([[1, 0, 0]], [[1, 0, 2]])
    assert (score.classes[2].iou, score.classes[2].boundary_f1, score.miou) == (0, 0, 0.5)


def test_nothing_to_average_gives_no_score():
    void = score_labels([[1]], [[255]], ignore=255)
    assert (void.miou, void.boundary_f1, void.pixel_accuracy) == (None, None, None)
    omitted = score_labels([[1]], [[1]], omit=[1])
    assert (omitted.miou, omitted.boundary_f1, omitted.pixel_accuracy) == (None, None, 1)


@pytest.mark.parametrize("dtype", ["u4", ">u4", "i8", "u8"])
def test_largest_ids_stay_apart_whatever_the_types(dtype):
    top = 2**32 - 1
    score = score_labels(np.array([[3, 3, 3]], np.int8), np.array([[3, top - 1, top]], dtype))
    assert score.confusion == ((3, 3, 1), (top - 1, 3, 1), (top, 3, 1))
    assert list(score.classes) == [3, top - 1, top]


@pytest.mark.parametrize(
    ("prediction", "options", "cause"),
    [
        ([[0.0, 1.0]], {}, "not class ids"),
        ([[0, -1]], {}, "holds -1"),
        ([[0, 2**32]], {}, "holds 4294967296"),
        ([[0, 1, 2]], {}, "shape"),
        ([[0, 1]], {"ignore": "void"}, "to ignore"),
        ([[0, 1]], {"omit": 0}, "to omit"),
        ([[0, 1]], {"omit": ["sky"]}, "to omit"),
        ([[0, 1]], {"tolerance": -1}, "tolerance"),
    ],
)
def test_bad_input_is_refused(prediction, options, cause):
    with pytest.raises(InputError, match=cause):
        score_labels(prediction, [[0, 1]], **options)


@pytest.mark.parametrize("tolerance", [0, 1, 1.5, 2, 3.7])
def test_counting_edges_and_counting_each_class_agree(monkeypatch, tolerance):
    from segviewer.metrics import class_outlines

    rng = np.random.default_rng(0)
    for shape in [(1, 1), (1, 9), (7, 1), (2, 2), (12, 17), (30, 22)] * 4:
        coarse = rng.choice([0, 1, 5, 255], (2, 8, 8)).astype(np.uint8)
        maps = coarse.repeat(4, 1).repeat(3, 2)[:, : shape[0], : shape[1]]
        for ignore in (None, 255, rng.random(shape) < 0.1):
            found = []
            for lookups in (0, 10**9):
                monkeypatch.setattr(class_outlines, "_MOST_LOOKUPS_PER_PIXEL", lookups)
                found.append(score_labels(*maps, tolerance, ignore))
            assert found[0] == found[1]
