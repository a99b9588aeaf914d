"""What h5py alone can read from a cache."""

import hashlib

import h5py
import numpy as np

from segviewer.cache.location import cache_directory
from tests.compat.samples import copy_corpus
from tests.engine.probes import scored


def segment(corpus, table):
    (path,) = cache_directory(corpus).glob(f"{table}-*.h5")
    return h5py.File(path)


def pairs_in(file):
    return list(zip(file["stage"].asstr(), file["case_id"].asstr(), strict=True))


def test_layers_have_case_ids_stamps_and_hashes(corpus):
    (corpus / "raw" / "worse.png").rename(corpus / "raw" / "wörse.png")
    scored(corpus)
    with segment(corpus, "layers-raw") as file:
        row = list(file["case_id"].asstr()).index("wörse")
        path = corpus / "raw" / "wörse.png"
        assert file["source_sha256"][row].tobytes() == hashlib.sha256(path.read_bytes()).digest()
        assert (file["width"][row], file["dtype"].asstr()[row]) == (64, "uint8")
        assert {name: data.dtype for name, data in file["stamp"].items()} == dict.fromkeys(
            ("changed_ns", "modified_ns", "size", "inode"), np.uint64
        )


def test_counts_and_scores_are_datasets_named_after_them(corpus):
    results = scored(corpus)
    with segment(corpus, "counts-mask_overlap") as file:
        row = pairs_in(file).index(("test", "worse"))
        tp, fp, fn = (file["counts"][name][row] for name in ("tp", "fp", "fn"))
        assert tp / (tp + fp + fn) == 24 / 30 and file["counts/tp"].dtype == np.int64
    for metric in results.metrics:
        with segment(corpus, f"scores-{metric.id}") as file:
            stored = dict(zip(pairs_in(file), file["scores"][metric.id], strict=True))
        assert stored == {
            (stage, case_id): results.score(index, stage, metric.id)
            for stage in results.stages
            for index, case_id in enumerate(results.case_ids)
        }


def test_tables_of_a_counter_are_typed_columns(tmp_path):
    corpus = copy_corpus("labels", tmp_path)
    results = scored(corpus)
    file = segment(corpus, "counts-labels_overlap")
    stage, case_id = pairs_in(file)[0]
    rows = file["lengths/tables/confusion"][0]
    columns = [
        file["tables/confusion"][name][:rows] for name in ("reference", "predicted", "pixels")
    ]
    measurement = results.stage(stage).measurement(results.index_of[case_id])
    assert tuple(zip(*columns, strict=True)) == measurement.tables["confusion"]
