"""Whatever could make a pass false keeps a gate from passing, and is said first."""

import json
import shutil

import numpy as np
import pytest

import segviewer
from tests.analysis import damage_fixtures as formats
from tests.analysis.test_damage import GOOD, LARGE, SMALL, build
from tests.analysis.test_gates import COMPARE, STAGE, checks, gate
from tests.bundle.handling import document, fit_checksums, write_task_corpus
from tests.corpora import CASES, REFERENCE, rectangle, save

WITH_A_BAD_CASE = {"a": [SMALL], "b": [SMALL, LARGE]}


def replace_in(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def move_last_annotation(path):
    coco = document(path)
    coco["annotations"][-1]["image_id"] = 9999
    formats.write(path, coco)


def test_a_skipped_annotation_does_not_turn_a_failure_into_a_pass(decided, cli, tmp_path):
    corpus = build(tmp_path / "c", "coco", "reference", WITH_A_BAD_CASE, GOOD)
    assert decided(corpus)["verdict"] == "FAIL"
    move_last_annotation(corpus / "reference/instances.json")
    found = decided(corpus)
    assert (found["verdict"], checks(found, "value")) == ("INCOMPLETE", {None: 1.0})
    assert [(each["source"], each["kind"]) for each in found["doubts"]] == [
        ("reference", "lost_records")
    ]
    assert "2 of 2 cases; errors in the reference may have removed cases" in cli("gate", corpus).out


def test_a_torn_last_command_does_not_pass(decided, tmp_path):
    corpus = build(tmp_path / "c", "commands", "reference", GOOD | {"c": [LARGE]}, GOOD)
    path = corpus / "reference/commands.jsonl"
    path.write_text(path.read_text()[:-20])
    found = decided(corpus)
    assert (found["verdict"], checks(found, "cases_total")) == ("INCOMPLETE", {None: 2})


@pytest.mark.parametrize(("only_predicted", "verdict"), [(False, "PASS"), (True, "INCOMPLETE")])
def test_another_stages_loss_matters_only_if_stages_choose_the_cases(
    decided, tmp_path, only_predicted, verdict
):
    corpus = build(tmp_path / "c", "coco", "reference", GOOD, GOOD)
    other = formats.coco(corpus, "other", WITH_A_BAD_CASE)
    move_last_annotation(corpus / "other/instances.json")
    protocol = f"protocol.only_predicted = {str(only_predicted).lower()}"
    replace_in(
        corpus / "segviewer.toml", "[[gate]]", f"stages.other = {{ {other} }}\n{protocol}\n[[gate]]"
    )
    assert decided(corpus)["verdict"] == verdict


@pytest.fixture
def suspect(tmp_path):
    """One shape of the tested stage cannot be drawn, and the rest is perfect."""
    corpus = build(tmp_path / "c", "yolo", "test", GOOD, GOOD)
    with (corpus / "test/b.txt").open("a") as file:
        file.write("0 0.1 0.5 x 0.9 0.5 0.9\n")
    return corpus


def test_a_suspect_source_leads_every_summary(suspect, decided, cli, tmp_path):
    assert decided(suspect)["verdict"] == "INCOMPLETE"
    words = "SUSPECT: stage test may be misread"
    for command in ("score", "gate"):
        assert cli(command, suspect).out.startswith(words)
        first_key, doubts = next(iter(json.loads(cli(command, suspect, "--json").out).items()))
        assert (first_key, doubts[0]["source"], doubts[0]["kind"]) == ("doubts", "test", "suspect")
    with segviewer.open(suspect) as workspace:
        assert repr(workspace.score()).startswith(words)
    assert words in (tmp_path / "bundle/README.md").read_text("utf-8").splitlines()[2]
    assert words in (tmp_path / "bundle/report.html").read_text("utf-8").partition("</header>")[0]
    assert words in cli("score", tmp_path / "bundle").out
    assert (
        cli("scoreboard", tmp_path / "bundle", "--doc", tmp_path / "s.md", "--no-figures").code == 0
    )
    assert words in (tmp_path / "s.md").read_text("utf-8")


def test_confirming_a_source_settles_it_and_keeps_the_warning(suspect, decided, cli):
    assert "`confirmed = true`" in cli("gate", suspect).out
    replace_in(suspect / "segviewer.toml", 'format = "yolo"', "confirmed = true")
    assert (decided(suspect)["verdict"], decided(suspect)["doubts"]) == ("PASS", [])
    assert "Line 2" in cli("score", suspect).err


def test_a_suspect_stage_leaves_the_gates_of_other_stages_alone(suspect, decided):
    config = suspect / "segviewer.toml"
    replace_in(
        config, "[[gate]]", f"stages.raw = {{ {formats.masks(suspect, 'raw', GOOD)} }}\n[[gate]]"
    )
    config.write_text(config.read_text() + gate("iou", 'stage = "raw"', "min = 0.9"))
    assert [each["verdict"] for each in decided(suspect)["gates"]] == ["INCOMPLETE", "PASS"]


def test_the_verifier_rejects_a_pass_on_a_suspect_source(suspect, decided, tmp_path):
    decided(suspect)
    replace_in(tmp_path / "bundle/aggregate.json", "INCOMPLETE", "PASS")
    fit_checksums(tmp_path / "bundle")
    assert "should be 'INCOMPLETE'" in str(segviewer.verify(tmp_path / "bundle").failures)


def test_a_case_that_lost_its_tags_does_not_let_its_slice_pass(decided, tmp_path):
    corpus = write_task_corpus(
        tmp_path / "c", "mask", gate("iou", STAGE, "min = 0.7", 'by = "kind"')
    )
    rows = [f"{name},{'hard' if name == 'much-worse' else 'easy'}\n" for name in CASES]
    rows.sort(key=lambda row: "hard" in row)
    (corpus / "cases.csv").write_text("case_id,kind\n" + "".join(rows))
    assert decided(corpus)["verdict"] == "FAIL"
    (corpus / "cases.csv").write_text("case_id,kind\n" + "".join(rows[:1]))
    assert decided(corpus)["verdict"] == "INCOMPLETE"


@pytest.mark.parametrize(
    "lines",
    [
        ("band_sad", STAGE, "max = 1000"),
        ("band_sad", COMPARE, "min_gain = -1000"),
        ("pooled_band_mse", STAGE, "max = 1"),
    ],
)
def test_a_gate_counts_only_the_cases_that_have_a_value(decided, cli, tmp_path, lines):
    corpus = write_task_corpus(tmp_path / "c", "matte", gate(*lines))
    for case_id in CASES:
        save(corpus / f"trimaps/{case_id}.png", rectangle(*REFERENCE))
    save(corpus / "trimaps/same.png", rectangle(*REFERENCE) // 255 * 128)
    found = decided(corpus)
    assert (found["verdict"], checks(found, "cases")) == ("INCOMPLETE", {None: 1})
    assert "1 of 6 cases; the others have no value for it (`skip_" in cli("gate", corpus).out
    replace_in(corpus / "segviewer.toml", "[[gate]]", "[[gate]]\nskip_undefined = true")
    found = decided(corpus)
    assert (found["verdict"], checks(found, "cases")) == ("PASS", {None: 1})
    (corpus / "test/worse.png").unlink()
    assert decided(corpus)["verdict"] == "INCOMPLETE"


def write_ids(root, settings, *, reference=3, stage="test"):
    """16-bit class ids, in the reference and in a stage that matches it."""
    pixels = formats.ids([SMALL, LARGE], first=reference, dtype=np.uint16)
    for case_id in "ab":
        save(root / f"reference/{case_id}.png", pixels if reference else np.zeros_like(pixels))
        save(root / f"{stage}/{case_id}.png", np.minimum(pixels, 3))
    (root / "segviewer.toml").write_text(settings)
    return root


@pytest.mark.parametrize(
    ("task", "option"),
    [
        ("mask", "threshold = 0.5"),
        ("mask", "select = [7]"),
        ("mask", "ids = { 3 = 0, 4 = 0 }"),
        ("mask", "ignore = 3, ids = { 4 = 0 }"),
        ("labels", "ids = { 3 = 0, 4 = 0 }"),
    ],
)
def test_a_reference_that_a_setting_emptied_is_an_error(cli, tmp_path, task, option):
    settings = f'task = "{task}"\nreference = {{ path = "reference", {option} }}\n'
    run = cli("score", write_ids(tmp_path / "c", settings))
    assert (run.code, run.out) == (2, "")
    assert "empty in every case" in run.err and f"`{option.split()[0]}`" in run.err
    replace_in(tmp_path / "c/segviewer.toml", option, f"{option}, confirmed = true")
    assert cli("score", tmp_path / "c").code == 0


def test_a_reference_whose_only_object_is_ignored_is_an_error(cli, tmp_path):
    run = cli("score", write_task_corpus(tmp_path / "c", "mask", "ignore = 255"))
    assert run.code == 2 and "`ignore` under [protocol]" in run.err


def test_a_reference_whose_shapes_are_all_left_out_is_an_error(cli, tmp_path):
    corpus = build(tmp_path / "c", "cvat", "reference", GOOD, GOOD)
    replace_in(corpus / "segviewer.toml", 'format = "cvat"', 'shapes = ["ellipse"]')
    run = cli("score", corpus)
    assert run.code == 2 and "only because of `shapes`" in run.err


def test_a_reference_that_is_really_empty_is_scored(cli, tmp_path):
    settings = 'task = "mask"\nreference = { path = "reference", threshold = 0.5 }\n'
    assert cli("score", write_ids(tmp_path / "c", settings, reference=0)).code == 0


def test_a_baseline_that_a_setting_emptied_is_suspect(decided, tmp_path):
    settings = (
        'task = "mask"\nreference = { path = "reference", select = [3, 4] }\n'
        'stages = { raw = { path = "raw", threshold = 0.5 }, test = "test" }\n'
    ) + gate("iou", COMPARE, "min_gain = 0.5")
    write_ids(tmp_path / "c", settings, stage="raw")
    found = decided(write_ids(tmp_path / "c", settings))
    assert (found["verdict"], checks(found, "value")) == ("INCOMPLETE", {None: 1.0})


@pytest.mark.parametrize("command", [["score"], ["score", "--json"], ["gate"], ["gate", "--json"]])
def test_a_run_with_no_stage_is_an_error(cli, corpus, command):
    shutil.rmtree(corpus / "raw")
    shutil.rmtree(corpus / "test")
    run = cli(command[0], corpus, *command[1:])
    assert run.code == 2 and "has no stage" in run.err


def test_results_with_no_score_are_not_exported(cli, corpus, tmp_path):
    shutil.rmtree(corpus / "raw")
    shutil.rmtree(corpus / "test")
    assert cli("export", corpus, "--out", tmp_path / "bundle").code == 2
    assert not (tmp_path / "bundle").exists()


def test_gates_can_be_registered_before_any_stage_exists(cli, tmp_path):
    corpus = write_task_corpus(tmp_path / "c", "mask", gate("iou", STAGE, "min = 0.5"))
    shutil.rmtree(corpus / "raw")
    shutil.rmtree(corpus / "test")
    assert cli("gate", corpus, "--register").code == 0


@pytest.mark.parametrize(
    "command", [["score"], ["score", "--json"], ["gate"], ["parity", "raw", "test"]]
)
def test_a_run_that_scores_no_case_is_an_error(cli, tmp_path, command):
    corpus = write_task_corpus(tmp_path / "c", "mask")
    for path in (*corpus.glob("raw/*.png"), *corpus.glob("test/*.png")):
        save(path, np.zeros((5, 5 + len(path.parent.name)), np.uint8))
    run = cli(command[0], corpus, *command[1:])
    assert run.code == 2
    assert "could be scored" in run.err and "`resize = true`" in run.err.splitlines()[-1]
