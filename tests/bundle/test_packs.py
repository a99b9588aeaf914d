import hashlib
import json
import random
import shutil
import tracemalloc
from contextlib import closing

import h5py
import numpy as np
import pytest

import segviewer
from segviewer.cache import pack_file
from segviewer.cache.pack_file import PackFile, PackFileWriter
from segviewer.workspace import measurer
from segviewer.workspace.bundle_stores import PackStore
from segviewer.workspace.evaluation import open_evaluation
from tests.bundle.handling import PAIR, contents, export, review, write_task_corpus
from tests.corpora import rectangle, save

GATES = '[[gate]]\nmetric = "max_abs"\nparity = ["raw", "test"]\nmax = 0.5\n'


@pytest.fixture
def packed(cli, tmp_path):
    def pack(corpus, name="corpus.h5", *options):
        run = cli("pack", corpus, "--out", tmp_path / "laptop" / name, *options)
        assert run.code == 0, run.err
        return tmp_path / "laptop" / name

    return pack


def verdicts(path):
    return {each.case_id: each.verdict for each in open_evaluation(path).ledger().reviews()}


@pytest.mark.parametrize("task", ["mask", "labels", "matte"])
@pytest.mark.slow
def test_a_pack_stands_in_for_its_corpus(task, tmp_path, cli, packed):
    corpus = write_task_corpus(tmp_path / "corpus", task, GATES)
    (corpus / "test/same.png").write_bytes(b"not a picture")
    (corpus / "images/perfect.png").unlink()
    review(corpus, "worse", "verdict", verdict="worse")
    review(corpus, "worse", "example", text="regression")
    cli("gate", corpus, "--register")
    commands = ["score"], ["score", "--tolerance", 4], ["gate"], ["parity", *PAIR]
    expected = [cli(name, corpus, *rest).out for name, *rest in commands]
    bundle = export(corpus, tmp_path / "direct.zip", masks=True, visuals="all")
    pack = packed(corpus)
    assert segviewer.verify(pack, corpus=corpus).ok
    shutil.rmtree(corpus)

    assert [cli(name, pack, *rest).out for name, *rest in commands] == expected
    again = export(pack, tmp_path / "from-pack.zip", masks=True, visuals="all")
    assert again.read_bytes() == bundle.read_bytes()
    assert "re-scored from masks/ and the corpus" in cli("verify", bundle, "--corpus", pack).out
    assert cli("snapshot", pack, "--case", "worse", "--out", tmp_path / "case.png").code == 0
    assert packed(pack, "repacked.h5").read_bytes() == pack.read_bytes()


def test_a_snapshot_of_a_bundle_asks_for_no_photo(corpus, cli, tmp_path):
    bundle = export(corpus, tmp_path / "bundle", masks=True)
    done = cli("snapshot", bundle, "--case", "worse", "--out", tmp_path / "case.png")
    assert done.code == 0 and "drawn alone" in done.err and "Add one" not in done.err


def test_a_pack_opens_without_scoring(corpus, packed, monkeypatch):
    pack = packed(corpus)
    monkeypatch.delattr(measurer, "score_with_parities")
    evaluation = open_evaluation(pack)
    pixels = evaluation.load("worse", PAIR, evaluation.score())
    assert isinstance(evaluation.store, PackStore)
    assert pixels.photo[0, 0].tolist() == [100, 100, 150]
    assert np.array_equal(pixels.layers["test"] * 255, rectangle(20, 10, 50, 38))


def test_workers_can_read_a_pack(corpus, packed, cli):
    found = json.loads(cli("verify", packed(corpus), "--jobs", 2, "--json").out)
    assert found["ok"] and found["levels"]["pixels"]["status"] == "passed"


def test_a_corpus_with_no_reference_can_be_packed_for_parity(corpus, packed, cli):
    shutil.rmtree(corpus / "reference")
    expected = cli("parity", corpus, *PAIR).out
    assert "flips" in expected and cli("parity", packed(corpus), *PAIR).out == expected


def test_a_pack_of_other_masks_does_not_verify_a_bundle(corpus, packed, tmp_path, cli):
    bundle = export(corpus, tmp_path / "bundle")
    assert "holds no masks" in cli("verify", bundle, "--corpus", bundle).err
    save(corpus / "test/worse.png", rectangle(1, 1, 5, 5))
    assert "case worse" in segviewer.verify(bundle, corpus=packed(corpus)).failures[0]


def test_reviews_travel_both_ways_and_merge_once(corpus, packed, cli):
    review(corpus, "better", "verdict", verdict="better")
    review(corpus, "worse", "verdict", verdict="unsure")
    pack = packed(corpus)
    before = pack.read_bytes()
    assert "copy it with the pack" in cli("merge", corpus, pack).err
    review(pack, "worse", "verdict", verdict="worse")
    review(corpus, "same", "verdict", verdict="same")
    assert verdicts(pack) == {"better": "better", "worse": "worse"}
    assert pack.read_bytes() == before

    assert "Added 1 review record; it had 2" in cli("merge", corpus, pack).out
    assert verdicts(corpus) == {"better": "better", "worse": "worse", "same": "same"}
    merged = contents(corpus)
    for origin in (pack, pack.with_name("corpus.segviewer-reviews.jsonl")):
        assert "Added 0" in cli("merge", corpus, origin).out
    assert contents(corpus) == merged


def test_reviews_are_not_merged_into_a_stranger(corpus, packed, cli, tmp_path):
    review(corpus, "better", "verdict", verdict="better")
    for folder in ("reference", "raw"):
        save(tmp_path / "other" / folder / "a.png", rectangle(1, 1, 5, 5))
    before = contents(tmp_path / "other")
    for origin in (packed(corpus), corpus / "cases.csv", tmp_path / "absent.h5"):
        assert cli("merge", tmp_path / "other", origin).code == 2
    assert contents(tmp_path / "other") == before


def test_only_a_pack_is_replaced_and_only_by_force(corpus, packed, cli, tmp_path):
    pack = packed(corpus)
    with h5py.File(tmp_path / "weights.h5", "w") as file:
        file["weights"] = [1, 2, 3]
    before = contents(tmp_path)
    for command, out, *force in (
        ("pack", pack),
        ("pack", tmp_path / "weights.h5", "--force"),
        ("pack", tmp_path / "pack.zip"),
        ("export", pack, "--force"),
    ):
        assert cli(command, corpus, "--out", out, *force).code == 2
    assert contents(tmp_path) == before
    assert "not a pack" in cli("score", tmp_path / "weights.h5").err
    review(pack, "worse", "verdict", verdict="worse")
    assert verdicts(packed(corpus, pack.name, "--force")) == {"worse": "worse"}


def test_damage_anywhere_gives_a_clear_error(corpus, packed, cli):
    pack = packed(corpus)
    whole, chance = pack.read_bytes(), random.Random(0)
    damaged = [whole[:size] for size in (0, 7, 300, 1000, len(whole) // 2, len(whole) - 1)]
    places = [0, 16, 40, 400, 500, 512, 1500, len(whole) - 1, whole.index(b'"algorithm"') + 40]
    for at in places + chance.sample(range(len(whole)), 16):
        damaged.append(whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :])
    for content in (*damaged, whole + b"\0"):
        pack.write_bytes(content)
        run = cli("score", pack)
        assert (run.code, len(run.err.splitlines())) == (2, 2)
        assert "damaged" in run.err


def test_a_failed_write_leaves_nothing(corpus, cli, tmp_path, monkeypatch):
    def full(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(PackFileWriter, "finish", full)
    run = cli("pack", corpus, "--out", tmp_path / "out/corpus.h5")
    assert run.code == 2 and "no space left" in run.err
    assert not any((tmp_path / "out").iterdir())


def write_pack(path, files):
    with closing(PackFileWriter(path)) as writer:
        for name, chunks in files.items():
            writer.add(name, chunks)
        writer.finish()
    return path


@pytest.mark.parametrize("size", [0, 1, 4095, 4097, 100_000])
def test_hdf5_reads_what_python_wrote(tmp_path, size):
    files = {"a": random.Random(0).randbytes(size), "empty": b"", "é/b": b"last"}
    path = write_pack(tmp_path / "a.h5", {name: [data] for name, data in files.items()})
    with h5py.File(path) as file:
        names, offsets = file["names"][()].tobytes().decode().split("\0"), file["offsets"][()]
        found = [file["data"][offsets[at] : offsets[at + 1]].tobytes() for at in range(3)]
        assert (dict(zip(names[:-1], found, strict=True)), file.attrs["format"]) == (files, 1)
    with closing(PackFile(path)) as pack:
        assert {name: pack.open(*place).read() for name, *place in pack.entries} == files


def test_memory_does_not_grow_with_the_data(tmp_path):
    tracemalloc.start()
    try:
        path = write_pack(tmp_path / "a.h5", {"a": (bytes(1 << 18) for _ in range(128))})
        with closing(PackFile(path)) as pack:
            hashlib.file_digest(pack.open(*pack.entries[0][1:]), "sha256")
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 8
    finally:
        tracemalloc.stop()


def test_a_later_format_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(pack_file, "PACK_FORMAT", 2)
        write_pack(tmp_path / "a.h5", {"a": [b"a"]})
    with pytest.raises(segviewer.InputError, match="Upgrade"):
        segviewer.open(tmp_path / "a.h5")


def test_a_name_in_a_pack_cannot_leave_it(tmp_path):
    pack = write_pack(tmp_path / "a.h5", {"checksums.json": [b"{}"], "../out": [b"a"]})
    assert "leads outside" in segviewer.verify(pack).failures[0]
