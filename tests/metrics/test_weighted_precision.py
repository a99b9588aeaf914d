import numpy as np
import pytest

from segviewer.metrics.average_precision import RECALL_POINTS
from segviewer.metrics.weighted_precision import ClassRanking, class_values


def plain_ap(is_hit, objects):
    found = np.cumsum(is_hit)
    precision = found / np.arange(1, len(found) + 1)
    return np.mean([precision[found / objects >= point].max(initial=0) for point in RECALL_POINTS])


@pytest.mark.parametrize("heaviest", [3, 400], ids=["16 bits", "32 bits"])
def test_a_weight_counts_as_that_many_copies_of_a_photo(heaviest):
    rng = np.random.default_rng(heaviest)
    photos, hits = rng.integers(0, 40, 600), rng.integers(0, 2, 600)
    references = np.append(photos[hits == 1], rng.integers(0, 40, 50))
    weights = rng.integers(1, heaviest + 1, (40, 200))
    ranking = ClassRanking(photos, hits, np.zeros_like(hits), references, steps=[0])

    precision = class_values({1: ranking}, weights, recall=False)[0]
    recall = class_values({1: ranking}, weights, recall=True)[0]

    for resample, own in enumerate(weights.T[:4]):
        is_hit, objects = hits.repeat(own[photos]), own[references].sum()
        assert precision[resample] == pytest.approx(plain_ap(is_hit, objects), abs=1e-12)
        assert recall[resample] == pytest.approx(is_hit.sum() / objects, abs=1e-12)
