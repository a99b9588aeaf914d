import json

import numpy as np
import pytest
from PIL import Image

from segviewer.analysis.changes import interventions
from segviewer.demo import TASKS, is_demo, write_demo
from segviewer.demo.referring.following import follow_keywords, repair
from segviewer.demo.referring.script import requests
from segviewer.demo.referring.segments import colour_segments
from segviewer.demo.scenery.display import display
from segviewer.engine.runner import Runner
from segviewer.engine.scoring import score_corpus
from segviewer.pixels.photos import decode_photo
from segviewer.sources.discovery import open_corpus

FAMILIES = "attribute", "relation", "multiplicity", "negative_action", "empty_target", "paraphrase"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    root = tmp_path_factory.mktemp("commands")
    write_demo(root, cases=20, task="commands")
    return root


def records(demo):
    return [json.loads(line) for line in (demo / "commands.jsonl").read_text().splitlines()]


def pixels(path):
    return np.asarray(Image.open(path))


def test_two_renders_share_one_geometry_and_twelve_commands(demo):
    flat, rich = records(demo)
    assert (flat["render_style"], rich["render_style"]) == ("flat", "rich")
    assert flat["commands"] == rich["commands"]
    assert [each["family"] for each in flat["commands"]] == [f for f in FAMILIES for _ in "ab"]
    assert np.array_equal(*(pixels(demo / each["instance_map"]) for each in (flat, rich)))
    assert not np.array_equal(*(pixels(demo / each["image"]) for each in (flat, rich)))


def test_the_repair_helps_more_than_it_harms(demo):
    results = score_corpus(open_corpus(demo), None, Runner(1))
    done = interventions(results, ("raw", "test"), "iou", results.headline)
    assert (len(results), results.problems) == (24, ())
    assert 0 < done.harmful < done.helpful < done.cases


def test_the_stages_follow_from_the_photo_and_the_text_alone(demo):
    record = records(demo)[1]
    photo = decode_photo((demo / record["image"]).read_bytes())
    segments = colour_segments(photo)
    for command in record["commands"]:
        name = f"{record['id']}-{command['id']}.png"
        raw, test = (pixels(demo / stage / name) > 0 for stage in ("raw", "test"))
        assert np.array_equal(follow_keywords(command["text"], segments, photo), raw)
        assert np.array_equal(repair(command["text"], segments, raw), test)


@pytest.mark.parametrize("seed", range(8))
def test_commands_mean_what_their_targets_say(seed):
    rng = np.random.default_rng(seed)
    things = {thing.number: thing for thing in display(rng)[1]}
    names = {f"the {thing.colour} {thing.kind}": number for number, thing in things.items()}
    assert len(names) == len(things)
    asked = requests(list(things.values()), rng)
    named = [[n for name, n in names.items() if name in each.text] for each in asked]
    for at in (0, 1, 8, 9, 10):
        assert asked[at].targets == named[at]
    assert [asked[at].targets for at in (2, 3)] == [[named[2][0] - 1], [named[2][0] + 1]]
    for at in (6, 7):
        (spared,) = named[at]
        alike = [n for n, thing in things.items() if thing.kind == things[spared].kind]
        assert asked[at].targets == [number for number in alike if number != spared]
    assert asked[8].targets == []
    assert asked[10].targets == asked[11].targets


def test_it_is_told_from_other_demos(demo):
    assert "commands" in TASKS
    assert is_demo(demo, cases=20, task="commands")
    assert not is_demo(demo, cases=48, task="commands")
    assert not is_demo(demo, cases=20, task="commands", seed=1)
