"""Damage to a source never turns FAIL or INCOMPLETE into PASS, in any format."""

import copy
import json
import random
import re

import numpy as np
import pytest

from segviewer.analysis.gates import decide
from segviewer.engine.runner import Runner
from segviewer.engine.scoring import score_corpus
from segviewer.sources.discovery import open_corpus
from segviewer.sources.formats.registry import format_names
from segviewer.support.errors import InputError
from tests.analysis.damage_fixtures import FIXTURES, SIZE
from tests.corpora import save

TRIALS = 12
SMALL, LARGE = (1, 1, 11, 7), (0, 9, 20, 20)
GOOD = {"a": [SMALL], "b": [SMALL]}
# The damaged source's pictures, its partner's, and the verdict. Losing the last record would pass.
SITUATIONS = {
    "extra object": ({"a": [SMALL], "b": [SMALL, LARGE]}, GOOD, "FAIL"),
    "extra picture": (GOOD | {"c": [LARGE]}, GOOD, "INCOMPLETE"),
}


def build(root, name, role, own, other):
    fixture = FIXTURES[name]
    partner = "test" if role == "reference" else "reference"
    sources = {
        role: f'{fixture.write(root, role, own)}, format = "{name}"',
        partner: f'{fixture.partner(root, partner, other)}, format = "{fixture.partner_format}"',
    }
    if role == "test" and name.startswith("coco"):
        # With a case for each annotation, a stage's extra object would lower no score.
        sources["reference"] += ', per = "image"'
    for picture in other if name == "yolo" else ():
        # YOLO's files state no size.
        save(root / f"images/{picture}.png", np.zeros((SIZE, SIZE, 3), np.uint8))
    (root / "segviewer.toml").write_text(
        f'task = "{fixture.task}"\nreference = {{ {sources["reference"]} }}\n'
        f"stages.test = {{ {sources['test']} }}\n"
        f'[[gate]]\nmetric = "{fixture.metric}"\nstage = "test"\nmin = 0.75\n'
    )
    return root


def judge(root):
    """The verdict, and whether the masks were read with no problem at all."""
    try:
        corpus = open_corpus(root)
        results = score_corpus(corpus, None, Runner(1))
    except InputError:
        return "refused", False
    is_clean = all(problem.source == "images" for problem in results.problems)
    return decide(results, corpus.config.gate[0]).verdict, is_clean


def paths_in(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from paths_in(value[key], (*path, key))


def malformed_json(document):
    """Each value in turn with the wrong type, each key left out, and each picture's id dangling."""
    for *parents, key in paths_in(document):
        for change in ("wrong type", "absent", "dangling"):
            holder = damaged = copy.deepcopy(document)
            for parent in parents:
                holder = holder[parent]
            if change == "wrong type":
                holder[key] = "?" if isinstance(holder[key], dict | list) else {"?": 1}
            elif change == "absent" and isinstance(key, str):
                del holder[key]
            elif change == "dangling" and key == "image_id":
                holder[key] = 9999
            else:
                continue
            yield json.dumps(damaged)


def malformed(path):
    """The file's content with one record spoilt, in many ways."""
    content = path.read_bytes()
    if path.suffix == ".json":
        return [text.encode() for text in malformed_json(json.loads(content))]
    if path.suffix == ".jsonl":
        *kept, last = content.decode().splitlines()
        return ["\n".join([*kept, text, ""]).encode() for text in malformed_json(json.loads(last))]
    if path.suffix in (".txt", ".xml", ".csv"):
        words = re.finditer(rb"[\w.]+", content)
        return [content[: word.start()] + b"x" + content[word.end() :] for word in words]
    return [content[:at] + b"????" + content[at + 4 :] for at in range(0, len(content), 8)]


def damages(folder, chance, trials):
    """Each is a file, its new content or None, and whether what is left can be a clean corpus."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    truncated, spoilt = [], []
    for path in files:
        content = path.read_bytes()
        is_lines = path.suffix in (".txt", ".jsonl", ".csv")
        truncated += [(path, content[:size], is_lines) for size in range(len(content))]
        spoilt += [(path, damaged, False) for damaged in malformed(path)]
    # The record that keeps the gate from passing comes last, so later damage is drawn more often.
    for found, number in ((truncated, trials // 3), (spoilt, trials)):
        yield from chance.choices(found, weights=range(1, len(found) + 1), k=number)
    yield from ((path, None, True) for path in files)


def false_passes(root, role, chance, trials):
    for path, content, may_be_clean in damages(root / role, chance, trials):
        original = path.read_bytes()
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content)
        verdict, is_clean = judge(root)
        path.write_bytes(original)
        if verdict == "PASS" and not (may_be_clean and is_clean):
            yield path.name, content


@pytest.mark.parametrize("name", format_names())
def test_damage_never_makes_a_pass(tmp_path, name):
    assert name in FIXTURES, "Every format needs a writer in damage_fixtures.py."
    for role in FIXTURES[name].roles:
        assert judge(build(tmp_path / role, name, role, GOOD, GOOD)) == ("PASS", True)
        for situation, (own, other, verdict) in SITUATIONS.items():
            if situation == "extra picture" and role != "reference":
                continue
            root = build(tmp_path / f"{role} {situation}", name, role, own, other)
            assert judge(root)[0] in (verdict, "FAIL")
            chance = random.Random(f"{name} {role} {situation}")
            assert list(false_passes(root, role, chance, TRIALS)) == []


def lose_category(document):
    del document["annotations"][-1]["segments_info"][-1]["category_id"]


def last_regions(tasks):
    return tasks[-1]["annotations"][0]["result"]


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("coco-panoptic", lose_category),
        ("label-studio", lambda tasks: last_regions(tasks)[-1].pop("value")),
        ("label-studio", lambda tasks: last_regions(tasks)[-1]["value"].pop("points")),
        ("label-studio", lambda tasks: last_regions(tasks).__setitem__(-1, "?")),
    ],
)
def test_a_record_that_lost_an_optional_looking_part_is_named(tmp_path, name, spoil):
    own, other, _ = SITUATIONS["extra object"]
    (path,) = (build(tmp_path, name, "test", own, other) / "test").glob("*.json")
    document = json.loads(path.read_bytes())
    spoil(document)
    path.write_text(json.dumps(document))
    assert judge(tmp_path) == ("INCOMPLETE", False)
