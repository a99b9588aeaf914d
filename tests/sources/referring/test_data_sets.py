"""Commands in gRefCOCO's files and in Parquet."""

import json
import pickle
import sys

import numpy as np
import pytest

from segviewer.engine.survey import survey
from segviewer.sources.detection.candidates import find_candidates
from segviewer.sources.formats import referring_parquet
from segviewer.sources.place import Disk
from segviewer.support.errors import InputError
from tests.corpora import save
from tests.sources.referring.data_sets import parquet_row, write_grefcoco, write_parquet


def test_grefcoco_has_a_case_for_each_sentence(folder):
    write_grefcoco(folder)
    assert folder.targets() == {
        "1-10": "##.... ##....",
        "1-11": "##.... ##....",
        "2-20": "##..## ##..##",
        "3-30": "...... ......",
    }
    tags = folder.open().tags
    assert tags["family"] == ["single_target", "single_target", "multi_target", "no_target"]
    assert (tags["command"][1], tags["split"][3], tags["image_id"][0]) == ("left", "testA", "7")


def test_grefcoco_finds_photos_in_a_larger_folder(folder):
    write_grefcoco(folder, "grefcoco/")
    for number in (7, 8):
        path = folder.root / f"images/train2014/COCO_train2014_{number}.jpg"
        save(path, np.zeros((2, 6, 3), np.uint8))
    results = folder.score()
    assert results.layers["images"].present.all()
    assert (results.problems, list(results.stages)) == ((), [])


def test_only_the_splits_that_stages_predict_are_opened(folder):
    write_grefcoco(folder).mask("raw/1-10", "#.....", "#.....")
    corpus = folder.open()
    assert corpus.case_ids == ["1-10", "1-11", "2-20"]
    assert "the splits testA are left out" in "".join(corpus.notes)
    assert len(folder.open('reference = "grefs(unc).json"').case_ids) == 4


def test_chosen_splits_leave_out_the_stages_other_masks(folder):
    write_grefcoco(folder).mask("raw/1-10", "#.....", "#.....")
    folder.mask("raw/3-30", "#.....", "#.....")
    results = folder.score('reference = { path = "grefs(unc).json", splits = ["testA"] }')
    assert (results.case_ids, results.problems) == (["3-30"], ())


def test_grefcoco_faults_cost_their_own_cases(folder):
    sentences = [{"sent_id": 1, "sent": "x"}]
    more = [
        {"ref_id": 4, "image_id": 7, "ann_id": [1, 99], "sentences": sentences},
        {"ref_id": 5, "image_id": 8, "ann_id": [1], "sentences": sentences},
        {"ref_id": 6, "image_id": 7, "ann_id": [3], "sentences": sentences},
        {"ref_id": 7, "image_id": 7, "sentences": sentences},
    ]
    found, problems = write_grefcoco(folder, more=more).targets(), folder.problems()
    assert (len(found), found["4-1"], found["6-1"]) == (6, None, "...... ......")
    for cause in ("no mask for annotation 99", "no image 8", "only to crowds", "field `ann_id`"):
        assert cause in problems


def test_the_coco_file_can_be_elsewhere(folder):
    (write_grefcoco(folder).root / "instances.json").rename(folder.root / "coco.json")
    with pytest.raises(InputError, match=r"instances\.json does not exist"):
        folder.open()
    corpus = folder.open('reference = { path = "grefs(unc).json", instances = "coco.json" }')
    assert (len(corpus.case_ids), corpus.stages) == (4, [])


def test_a_pickle_is_refused(folder):
    (write_grefcoco(folder).root / "grefs(unc).json").unlink()
    (folder.root / "grefs(unc).p").write_bytes(pickle.dumps([]))
    with pytest.raises(InputError, match="never loaded"):
        folder.open()


def test_parquet_rows_are_pictures_with_their_commands(folder):
    write_parquet(folder, "set.parquet", [parquet_row(folder, id=name) for name in "pq"])
    folder.mask("raw/q-1", "....##....")
    assert folder.targets() == {
        "p-1": "....####..",
        "p-2": "..........",
        "q-1": "....####..",
        "q-2": "..........",
    }
    results = folder.score()
    assert (results.task, results.score(2, "raw", "iou")) == ("commands", 0.5)
    assert results.layers["images"].present.all()
    assert results.tags["pair"] == ["p/0", "p/0", "q/0", "q/0"]


def test_shards_form_one_source_and_name_their_splits(folder):
    for split in ("test", "validation"):
        write_parquet(folder, f"data/{split}-00000-of-00001.parquet", [parquet_row(folder)])
    corpus = folder.open()
    assert corpus.case_ids[0] == "test-00000-of-00001-1-1"
    assert corpus.tags["split"] == ["test", "test", "validation", "validation"]


def test_each_row_group_is_read_once_and_each_row_gives_its_own_picture(folder, monkeypatch):
    maps = [{"bytes": folder.png(np.roll(folder.instances, n)), "path": None} for n in range(3)]
    rows = [parquet_row(folder, id=n, instance_map=each) for n, each in enumerate(maps)]
    write_parquet(folder, "set.parquet", rows, row_group_size=2)
    reads, read = [], referring_parquet._read_group
    monkeypatch.setattr(
        referring_parquet, "_read_group", lambda *asked: reads.append(asked[1:]) or read(*asked)
    )
    found = folder.targets()
    assert [found[f"{n}-1"] for n in range(3)] == ["....####..", ".....####.", "......####"]
    assert [group for group, columns in reads if columns == ["instance_map"]] == [0, 1]


def test_a_rewritten_parquet_file_is_read_afresh(folder):
    write_parquet(folder, "set.parquet", [parquet_row(folder, id="p")]).targets()
    flipped = folder.png(folder.instances[:, ::-1].copy())
    write_parquet(folder, "set.parquet", [parquet_row(folder, id="p", instance_map=flipped)])
    assert folder.targets()["p-1"] == "..####...."


def test_parquet_columns_can_have_other_names_and_types(folder):
    row = {"rgb": folder.picture("a")["image"], "ids": [[1, 2], [2, 0]]}
    write_parquet(folder, "set.parquet", [row | {"asks": [{"says": "x", "objects": [2]}]}])
    with pytest.raises(InputError, match="no column `instance_map`; its columns are: rgb, ids"):
        folder.open('task = "commands"')
    fields = 'image="rgb", instance_map="ids", commands="asks", text="says", targets="objects"'
    settings = f'reference = {{ path = "set.parquet", fields = {{ {fields} }} }}'
    save(folder.root / row["rgb"], np.zeros((2, 2, 3), np.uint8))
    assert folder.targets(settings) == {"a-1": ".# #."}


def test_bad_cells_cost_their_own_rows(folder):
    rows = [
        parquet_row(folder, id="good"),
        parquet_row(folder, id="text", commands_json="[{"),
        parquet_row(folder, id="map", instance_map=None, commands_json=json.dumps(
            [{"text": "x", "targets": []}]
        )),
    ]  # fmt: skip
    found = write_parquet(folder, "set.parquet", rows).targets()
    assert found == {"good-1": "....####..", "good-2": "..........", "map-1": None}
    assert "Row 2 was skipped: its commands cannot be read" in folder.problems()
    assert "set.parquet#3.instance_map: This cell holds no picture" in folder.problems()


def test_a_nested_parquet_corpus_is_found_and_surveyed(folder):
    write_parquet(folder, "download/test.parquet", [parquet_row(folder, id="p")])
    folder.mask("download/raw/p-1", "....##....")
    assert "download/test.parquet" in [each.path for each in find_candidates(Disk(folder.root))]
    assert [(each.role, each.paired, each.missing) for each in survey(folder.open())] == [
        ("reference", 2, 0),
        ("photos", 2, 0),
        ("stage", 1, 1),
    ]


def test_an_unrelated_parquet_file_is_passed_over(folder):
    write_parquet(folder, "metadata.parquet", [{"name": "q"}])
    for name in ("reference/q", "raw/q"):
        folder.mask(name, "#.")
    assert (folder.open().task.name, folder.open().stages) == ("mask", ["raw"])


def test_without_pyarrow_the_extra_is_named(folder, monkeypatch):
    write_parquet(folder, "set.parquet", [parquet_row(folder)])
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match="needs pyarrow") as raised:
        folder.open()
    assert "`parquet` extra" in raised.value.remedy
