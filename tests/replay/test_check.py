"""`replay --check`."""

import json

from segviewer.replay.record import RECORD_NAME
from tests.corpora import rectangle, save


def test_a_built_in_is_checked_from_its_record_alone(corpus, cli, run_replay):
    run_replay("cleanup", "--param", "radius=3")
    check = "replay", corpus, "--as", "new", "--check", "--jobs", 1
    assert cli(*check).code == 0
    assert cli(*check, "--param", "radius=1").code == 2
    assert cli(*check, "--from", "test").code == 2
    for folder, case_id in (("new", "better"), ("raw", "same")):
        save(corpus / folder / f"{case_id}.png", rectangle(1, 1, 9, 9))
    edited = (corpus / "new" / "better.png").read_bytes()
    done = cli(*check)
    assert done.code == 1 and "2 of 6" in done.out
    assert "better: Its file in new" in done.out and "same: Its mask in raw" in done.out
    assert (corpus / "new" / "better.png").read_bytes() == edited


def test_user_code_runs_again_only_when_it_is_named(corpus, tmp_path, cli, refiner, run_replay):
    name = refiner("return np.random.random(mask.shape) > 0.5 if number else None")
    run_replay(name)
    (tmp_path / "imported").unlink()
    record = json.loads((corpus / "new" / RECORD_NAME).read_bytes())
    record["arguments"]["refiner"] = name
    (corpus / "new" / RECORD_NAME).write_text(json.dumps(record))
    check = "replay", corpus, "--as", "new", "--check", "--jobs", 2
    assert cli("score", corpus).code == 0
    done = cli(*check)
    assert done.code == 2 and "--refiner" in done.err and not (tmp_path / "imported").exists()
    done = cli(*check, "--refiner", name)
    assert done.code == 0 and "1 failed, as on record" in done.out


def test_a_module_that_now_gives_other_pixels_fails(
    corpus, tmp_path, refiner, run_replay, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    refiner()
    assert run_replay("own:refine").code == 0
    refiner("return ~mask if number == 2 else mask")
    done = run_replay("own:refine", "--check")
    assert done.code == 1 and "1 of 6" in done.out
    assert "perfect: The refiner now gives other pixels." in done.out
    assert "is not the recorded own:refine" in done.out


def test_only_a_replayed_stage_can_be_checked(corpus, cli):
    assert "not made by a replay" in cli("replay", corpus, "--as", "test", "--check").err
