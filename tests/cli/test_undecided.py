"""Where detection cannot decide, it lists the candidates and prints a command that works."""

import json
import os
import shlex

import numpy as np
import pytest

import segviewer
from tests.corpora import rectangle, save

TRUTH, GUESS = rectangle(10, 10, 30, 30), rectangle(14, 10, 34, 30)
PHOTO = np.random.default_rng(0).integers(40, 210, (48, 64, 3), np.uint8)
SOFT = (GUESS * 0.7 + PHOTO[..., 0] * 0.2).astype(np.uint8)

FOLDERS = {
    "an unusual name": {"test/{}.png": PHOTO, "testannot/{}.png": TRUTH, "pred/{}.png": GUESS},
    "quotes and spaces": {"Ann's set/{}.png": TRUTH, "my output/{}.png": GUESS},
    "probabilities": {"drawn/{}.png": TRUTH, "probs/{}.png": SOFT},
    "one shared folder": {
        "Image_{}.jpg": PHOTO,
        "Image_{}_1stHO.png": TRUTH,
        "Image_{}_2ndHO.png": GUESS,
    },
    "two annotators": {
        "gt/{}_1stHO.png": TRUTH,
        "gt/{}_2ndHO.png": GUESS,
        "pred/{}.png": GUESS,
    },
    "stages far down": {
        "data/gt/{}.png": TRUTH,
        "data/images/{}.jpg": PHOTO,
        "work/runs/a/masks/{}.png": GUESS,
        "work/runs/b/masks/{}.png": GUESS,
    },
    "several corpora": {
        **{f"{name}/gt/{name}-{{}}.png": TRUTH for name in ("day", "night")},
        **{f"{name}/pred/{name}-{{}}.png": GUESS for name in ("day", "night")},
    },
    "sequences": {
        **{f"drawn/{name}/{{}}.png": TRUTH for name in ("dog", "cat")},
        **{f"pred/{name}/{{}}.png": GUESS for name in ("dog", "cat")},
    },
}


def write(root, files):
    for name, pixels in files.items():
        for case in ("01L", "01R", "02L"):
            save(root / name.format(case), pixels)
    return root


def printed_commands(text):
    return [shlex.split(line)[1:] for line in text.splitlines() if line.startswith("  segviewer ")]


@pytest.mark.skipif(os.name == "nt", reason="it splits the command as a POSIX shell does")
@pytest.mark.parametrize("name", FOLDERS)
def test_the_printed_command_scores_the_corpus(tmp_path, cli, monkeypatch, name):
    write(tmp_path / "my data", FOLDERS[name])
    monkeypatch.chdir(tmp_path)
    refused = cli("score", "my data", "--json")
    assert refused.code == 2 and "3 files: " in refused.err.replace("6 files", "3 files")
    done = cli(*printed_commands(refused.err)[0])
    assert done.code == 0, done.err
    scores = json.loads(done.out)
    assert [each for each in scores["problems"] if each["severity"] == "error"] == []
    assert scores["stages"][-1]["iou"] == pytest.approx(2 / 3)


def test_each_candidate_is_listed_with_what_it_holds(tmp_path, cli):
    ids = TRUTH // 255 + GUESS // 255
    write(tmp_path, {"a/{}.jpg": PHOTO, "b/{}.png": TRUTH, "c/{}.png": ids, "d/{}.png": SOFT})
    (tmp_path / "e").mkdir()
    for case in "xy":
        (tmp_path / "e" / f"{case}.nii.gz").write_bytes(b"x")
    listed = [line.split(maxsplit=1) for line in cli("score", tmp_path).err.splitlines()]
    assert [line[1].split(",")[0] for line in listed if line and line[0] in tuple("abcde")] == [
        "3 files: photos",
        "3 files: binary masks",
        "3 files: maps of ids",
        "3 files: probabilities or alpha",
        "NIfTI",
    ]


def test_what_the_user_named_is_kept(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(write(tmp_path, FOLDERS["an unusual name"]))
    [command] = printed_commands(cli("score", ".", "--stage", "new=pred").err)
    assert command[:6] == ["score", ".", "--stage", "new=pred", "--reference", "testannot"]
    assert command.count("--stage") == 1


def test_predictions_are_not_offered_as_the_reference(tmp_path, cli):
    done = cli("score", write(tmp_path, {"raw/{}.png": TRUTH, "test/{}.png": GUESS}))
    assert (done.code, printed_commands(done.err)) == (2, [])


@pytest.mark.skipif(os.name == "nt", reason="it splits the command as a POSIX shell does")
def test_python_gets_the_list_and_a_command_that_saves_the_roles(tmp_path, cli):
    with pytest.raises(segviewer.InputError, match=r"testannot +3 files") as refused:
        segviewer.open(write(tmp_path, FOLDERS["an unusual name"])).score()
    assert cli(*printed_commands(str(refused.value))[0]).code == 0
    assert segviewer.open(tmp_path).score().means("pred")["iou"] == pytest.approx(2 / 3)
