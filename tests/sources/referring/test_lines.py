"""Commands in JSON Lines."""

import json

import numpy as np
import pytest

from segviewer.sources.config_edit import config_text
from segviewer.sources.formats import instance_maps
from segviewer.support.errors import InputError
from tests.corpora import save

ONE = [{"text": "the first", "targets": [1]}]


def test_a_bare_folder_opens_with_a_case_for_each_command(worked):
    corpus = worked.open()
    assert (corpus.task.name, corpus.stages) == ("commands", ["raw", "test"])
    assert corpus.notes == (
        "The reference is commands.jsonl.",
        'The task is "commands": commands.jsonl holds commands.',
    )
    assert {tag: values[6] for tag, values in corpus.tags.items()} == {
        "command": "do c",
        "family": "absence",
        "pair": "rich/2",
        "render_style": "rich",
        "image_id": "rich",
    }
    assert worked.problems() == ""


def test_a_target_is_the_union_of_its_instances(worked):
    found = worked.targets()
    assert [found[f"flat-{name}"] for name in "acd"] == ["####......", "..........", "....####.."]


def test_the_detected_configuration_opens_the_same_corpus(worked):
    detected = worked.open()
    again = worked.open(config_text(detected.config))
    assert (again.case_ids, list(again.sources)) == (detected.case_ids, list(detected.sources))
    assert again.has_photos


def test_each_picture_is_one_file_and_is_decoded_once(worked, monkeypatch):
    decoded, decode = [], instance_maps.decode_raster
    monkeypatch.setattr(instance_maps, "decode_raster", lambda d: decoded.append(d) or decode(d))
    save(worked.root / "masks/rich.png", worked.instances.astype(np.uint16))
    instance_maps._instances.cache_clear()
    worked.score()
    corpus = worked.open()
    assert len(decoded) == 2
    assert len({corpus.case(case_id).locators["images"] for case_id in corpus.case_ids}) == 2


def test_a_line_may_hold_a_single_command(folder):
    picture = folder.picture("a")
    folder.lines(
        picture | {"text": "x", "targets": [2]},
        picture | {"text": "y", "targets": 3},
        picture | {"id": "own", "command": "z", "target_ids": ["1"], "tags": {"Level": 2}},
    )
    assert folder.targets() == {"a-1": "....##....", "a-2": "......##..", "own": "####......"}
    assert folder.open().tags["level"] == ["", "", "2"]


def test_keys_can_have_other_names(folder):
    paths = folder.picture("a")
    asks = [{"says": "x", "text": "not this", "ids": [3], "uid": "q7"}]
    folder.lines(
        {"rgb": paths["image"], "seg": paths["instance_map"], "asks": asks}, name="x.jsonl"
    )
    fields = 'image="rgb", instance_map="seg", commands="asks", text="says", targets="ids"'
    settings = f'reference = {{ path = "x.jsonl", fields = {{ {fields}, case_id = "uid" }} }}'
    assert folder.targets(settings) == {"q7": "......##.."}
    assert folder.open(settings).tags["command"] == ["x"]
    assert folder.open(settings).has_photos


def test_pictures_of_one_name_in_two_folders_stay_apart(folder):
    folder.lines(*(folder.picture(f"{style}/7", commands=ONE) for style in ("flat", "rich")))
    assert folder.open().case_ids == ["flat/7-1", "rich/7-1"]


def test_a_byte_order_mark_and_odd_line_ends_are_read(folder):
    record = folder.picture("a", commands=[{"text": "one\u2028two", "targets": [1]}])
    text = json.dumps(record, ensure_ascii=False) + "\r\n\r\n"
    (folder.root / "commands.jsonl").write_bytes(text.encode("utf-16"))
    assert folder.open().tags["command"] == ["one\u2028two"]


@pytest.mark.parametrize(
    ("name", "ids", "target"),
    [
        ("m.png", np.array([[0, 300, 44]], np.uint16), 300),
        ("m.png", np.array([[[0, 0, 0], [44, 1, 0], [44, 0, 0]]], np.uint8), 300),
        ("m.png", np.array([[[0, 0, 0], [9, 9, 9], [8, 8, 8]]], np.uint8), 9),
        ("m.npy", np.array([[0, 70000, -1], [0, 70000, -1]]), 70000),
    ],
)
def test_instance_maps_may_be_wide_coloured_or_arrays(folder, name, ids, target):
    (np.save if name.endswith("npy") else save)(folder.root / name, ids)
    folder.lines({"instance_map": name, "text": "x", "targets": [target]})
    assert set(folder.targets()["m-1"].split()) == {".#."}


@pytest.mark.parametrize(
    "settings",
    ["[protocol]\nignore = 3", 'reference = { path = "commands.jsonl", ignore = 3 }'],
)
def test_a_void_id_is_ignored(folder, settings):
    folder.lines(folder.picture("a", commands=ONE))
    assert folder.targets(settings) == {"a-1": "####..??.."}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ({"text": "x"}, "no `targets`"),
        ({"text": "x", "targets": None}, "no `targets`"),
        ({"text": "x", "targets": [-1]}, "'-1' is no instance id"),
        ({"text": "x", "targets": [1.5]}, "'1.5' is no instance id"),
        ({"targets": [1]}, "no `text`"),
        ({"text": "x", "targets": [2], "id": 1}, "an earlier command has its id"),
        ({"text": "x", "targets": [1], "case_id": "../up"}, "cannot name a file"),
        ("words", "not a JSON object"),
    ],
)
def test_a_bad_command_is_named_and_costs_only_itself(folder, command, cause):
    folder.lines(folder.picture("a", commands=[*ONE, command]))
    assert folder.targets() == {"a-1": "####......"}
    assert "Line 1, command 2, was skipped" in folder.problems()
    assert cause in folder.problems()


def test_a_bad_line_is_named_and_costs_only_itself(folder):
    good = folder.picture("a", commands=ONE)
    folder.lines('{"image": ', good, folder.picture("b", id="a", commands=ONE))
    assert folder.open().case_ids == ["a-1"]
    assert "Line 1 was skipped: it is not valid JSON" in folder.problems()
    assert "Line 3 was skipped: an earlier row has its picture's id" in folder.problems()


def test_ids_that_the_map_lacks_never_become_an_empty_target(folder):
    commands = [{"text": "x", "targets": [9]}, {"text": "y", "targets": [2, 9]}]
    folder.lines(folder.picture("a", commands=commands))
    assert folder.targets() == {"a-1": None, "a-2": "....##...."}
    assert [each.severity for each in folder.score().problems] == ["error", "warning"]


def test_a_lossy_instance_map_is_refused(folder):
    save(folder.root / "m.jpg", folder.instances)
    folder.lines({"instance_map": "m.jpg", "commands": ONE})
    assert "does not hold exact instance ids" in folder.problems()


def test_a_command_alone_in_its_pair_is_reported(folder):
    folder.lines(folder.picture("a", commands=[ONE[0] | {"pair": 0}]))
    assert "alone in the pair 'a/0'" in folder.problems()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('task = "labels"\nreference = "commands.jsonl"', "targets are binary masks"),
        ('reference = { path = "commands.jsonl", invert = true }', "`invert` does not apply"),
        ('reference = { path = "commands.jsonl", fields = { txt = "a" } }', "named 'txt'"),
        ('reference = { path = "commands.jsonl", fields = { text = "a" } }', "it has no `a`"),
        ('reference = { path = "commands.jsonl", splits = ["val"] }', "no split named 'val'"),
        ("[protocol]\nignore = 0", "would void part"),
    ],
)
def test_settings_that_cannot_work_are_refused(folder, settings, cause):
    with pytest.raises(InputError, match=cause):
        folder.lines(folder.picture("a", commands=ONE)).open(settings)


def test_stages_may_be_coco_results_or_chosen_instances(folder):
    picture = folder.picture("a")
    folder.lines(picture | {"commands": ONE})
    folder.lines(picture | {"commands": [{"text": "x", "targets": [1, 2]}]}, name="test.jsonl")
    runs = {"size": [1, 10], "counts": [0, 2, 8]}
    folder.write("raw.json", [{"image_id": "a-1", "category_id": 1, "segmentation": runs}])
    results = folder.score()
    assert [results.score(0, stage, "iou") for stage in ("raw", "test")] == [2 / 4, 4 / 6]


def test_the_only_file_may_be_named_for_the_test_split(folder):
    folder.lines(folder.picture("a", commands=ONE), name="test.jsonl").mask("raw/a-1", "#" * 10)
    assert (folder.open().has_reference, folder.open().stages) == (True, ["raw"])


def test_plain_folders_with_tags_are_commands_too(folder):
    folder.mask("reference/q", "..")
    folder.mask("raw/q", "..")
    folder.write("cases.csv", "case_id,command,family\nq,the dog,absence\n")
    results = folder.score('task = "commands"')
    assert (results.task, results.tags["command"]) == ("commands", ["the dog"])
