"""Each verdict is checked in the command, in Python and in a bundle."""

import json
import shutil

import pytest

from segviewer.analysis.gates import overall
from tests.bundle.handling import document, export, label_map, write_task_corpus
from tests.corpora import CASES, save

STAGE = 'stage = "test"'
COMPARE = 'compare = ["raw", "test"]'
PARITY = 'parity = ["raw", "test"]'


def gate(metric, *lines):
    return "\n".join(["[[gate]]", f'metric = "{metric}"', *lines, ""])


def checks(found, key="verdict"):
    return {check["slice"]: check[key] for check in found["gates"][0]["checks"]}


MEAN_IOU = (23 / 24 + 352 / 1104 + 1 + 24 / 27 + 24 / 28 + 24 / 30) / 6
POOLED_IOU = (644 + 352 + 4 * 672) / (672 + 1104 + 672 + 756 + 784 + 840)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("", "INCOMPLETE"),
        (gate("iou", STAGE, f"min = {MEAN_IOU}"), "PASS"),
        (gate("iou", STAGE, f"min = {MEAN_IOU + 1e-9}"), "FAIL"),
        (gate("iou", STAGE, "min = 0.1", f"max = {MEAN_IOU - 1e-9}"), "FAIL"),
        (gate("pooled_iou", STAGE, f"min = {POOLED_IOU}", f"max = {POOLED_IOU}"), "PASS"),
        (gate("iou", COMPARE, "min_gain = 0"), "FAIL"),
        (gate("iou", COMPARE, "min_gain = -0.1"), "PASS"),
        (gate("leakage", COMPARE, "min_gain = 0"), "FAIL"),
        (gate("leakage", 'compare = ["test", "raw"]', "min_gain = 0.01"), "PASS"),
        (gate("pooled_leakage", 'compare = ["test", "raw"]', "min_gain = 0.01"), "PASS"),
        (gate("agreement", PARITY, "min = 0.99"), "FAIL"),
        (gate("flipped_pixels", PARITY, "max = 1000"), "PASS"),
        (gate("max_abs", PARITY, "max = 1"), "INCOMPLETE"),
        (gate("iou", 'stage = "later"', "min = 0"), "INCOMPLETE"),
        (gate("agreement", 'parity = ["raw", "later"]', "min = 0"), "INCOMPLETE"),
        (gate("iou", STAGE, "min = 0") + gate("iou", 'stage = "later"', "min = 0"), "INCOMPLETE"),
        (gate("iou", STAGE, "min = 1") + gate("iou", 'stage = "later"', "min = 0"), "FAIL"),
    ],
)
def test_verdicts(decided, tmp_path, text, verdict):
    assert decided(write_task_corpus(tmp_path / "c", "mask", text))["verdict"] == verdict


def test_nothing_to_check_is_not_a_pass():
    assert overall([]) == "INCOMPLETE"


def test_every_slice_must_pass(decided, tmp_path):
    text = gate("iou", STAGE, "min = 0.8", 'by = "Track"') + gate("iou", STAGE, "min = 0.8")
    found = decided(write_task_corpus(tmp_path / "c", "mask", text))
    assert checks(found) == {"object": "FAIL", "surface": "PASS"}
    assert [each["verdict"] for each in found["gates"]] == ["FAIL", "PASS"]


@pytest.mark.parametrize("lost", ["test", "raw", "reference"])
def test_a_missing_case_never_passes(decided, tmp_path, lost):
    text = gate("iou", COMPARE, "min_gain = -1", 'by = "track"')
    corpus = write_task_corpus(tmp_path / "c", "mask", text)
    (corpus / lost / "much-worse.png").unlink()
    found = decided(corpus)
    assert checks(found) == {"object": "INCOMPLETE", "surface": "PASS"}
    assert checks(found, "cases") == {"object": 2, "surface": 3}


def test_a_missing_case_counts_against_a_stage_when_scored_as_empty(decided, tmp_path):
    text = 'missing = "empty"\n' + gate("iou", STAGE, "min = 0.8")
    corpus = write_task_corpus(tmp_path / "c", "mask", text)
    (corpus / "test/perfect.png").unlink()
    found = decided(corpus)
    assert (found["verdict"], checks(found, "value")[None]) == (
        "FAIL",
        pytest.approx(MEAN_IOU - 1 / 6),
    )


@pytest.mark.parametrize("subject", [f"{STAGE}\nmin = 0.5", f"{COMPARE}\nmin_gain = -0.2"])
def test_one_collapsed_class_fails_a_gate_by_class(decided, tmp_path, subject):
    text = gate("iou", subject, 'by = "class"') + gate("pixel_accuracy", subject)
    corpus = write_task_corpus(tmp_path / "c", "labels", text)
    for case_id, case in CASES.items():
        labels = label_map(case["raw"])
        labels[labels == 2] = 1
        save(corpus / f"test/{case_id}.png", labels)
    found = decided(corpus)
    assert checks(found) == {"ground": "PASS", "box": "PASS", "corner": "FAIL"}
    assert "Lost over half of their IoU: corner (" in (tmp_path / "bundle/README.md").read_text(
        "utf-8"
    )
    assert [each["verdict"] for each in found["gates"]] == ["FAIL", "PASS"]


def hold_out(corpus, *case_ids):
    lines = [f"{name},{'night' if name in case_ids else 'day'}" for name in CASES]
    (corpus / "cases.csv").write_text("\n".join(["case_id,split", *lines]))
    return corpus


def test_a_held_out_split_is_shown_apart_and_enters_no_figure(decided, tmp_path, cli):
    text = 'held_out = { night = "Other rules" }\n' + gate("iou", COMPARE, "min_gain = 0")
    corpus = hold_out(write_task_corpus(tmp_path / "c", "mask", text), "much-worse", "worse")
    (corpus / "test/worse.png").unlink()
    assert decided(corpus)["verdict"] == "PASS"
    figures = document(tmp_path / "bundle/aggregate.json")
    assert figures["stages"][1]["pooled_iou"] == (644 + 3 * 672) / (672 + 672 + 756 + 784)
    assert figures["comparisons"][0]["changes"][0]["declined"] == 0
    night = figures["slices"][1]
    assert (night["held_out"], night["stages"][1]["iou"]) == ("Other rules", 352 / 1104)
    for text in (cli("score", corpus).out, (tmp_path / "bundle/README.md").read_text("utf-8")):
        assert "night: Other rules" in text
    parity = json.loads(cli("parity", corpus, "raw", "test", "--json").out)
    assert (parity["cases"], parity["cases_total"], len(parity["held_out"])) == (4, 4, 1)


def test_holding_out_everything_passes_nothing(decided, tmp_path):
    text = 'held_out = { night = "Other rules" }\n' + gate("iou", STAGE, "min = 0")
    corpus = hold_out(write_task_corpus(tmp_path / "c", "mask", text), *CASES)
    assert decided(corpus)["verdict"] == "INCOMPLETE"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (gate("io", STAGE, "min = 0"), "Use one of: iou"),
        (gate("hd95", STAGE, "max = 9"), "only on request"),
        (gate("iou", STAGE, "min = 0", 'by = "trak"'), "no tag named 'trak'"),
        (gate("iou", PARITY, "min = 0"), "Use one of: agreement"),
        (gate("iou", 'compare = ["raw", "raw"]', "min_gain = 0"), "with itself"),
        (gate("flipped_pixels", 'parity = ["raw", "raw"]', "max = 0"), "with itself"),
        (
            '[stages]\nraw = "raw"\ntest = "./raw/"\n' + gate("iou", COMPARE, "min_gain = 0"),
            "both are raw",
        ),
        ('held_out = { nihgt = "Other rules" }', "no split named 'nihgt'"),
    ],
)
def test_a_gate_that_cannot_be_meant_is_refused(cli, tmp_path, text, words):
    run = cli("gate", write_task_corpus(tmp_path / "c", "mask", text))
    assert run.code == 2 and words in run.err


class TestRegistration:
    TEXT = gate("iou", 'stage = "next"', "min = 0.5")

    @pytest.fixture
    def corpus(self, tmp_path):
        return write_task_corpus(tmp_path / "c", "mask", self.TEXT)

    @pytest.fixture
    def says(self, corpus, cli, tmp_path):
        def check(words):
            readme = export(corpus, tmp_path / "bundle", force=True) / "README.md"
            return words in cli("gate", corpus).out and words in readme.read_text("utf-8")

        return check

    def add_stage(self, corpus, odd_case="same"):
        shutil.copytree(corpus / "test", corpus / "next", dirs_exist_ok=True)
        shutil.copy(corpus / "reference/same.png", corpus / f"next/{odd_case}.png")

    def edit(self, corpus, old, new):
        path = corpus / "segviewer.toml"
        path.write_text(path.read_text().replace(old, new))

    def test_none(self, says):
        assert says("were not registered")

    def test_before_the_stage_and_repeated_after_it(self, corpus, cli, says):
        assert cli("gate", corpus, "--register").code == 0
        self.add_stage(corpus)
        assert says("registered before stage next existed")
        cli("gate", corpus, "--register")
        assert says("registered before stage next existed")

    def test_after_the_stage(self, corpus, cli, says):
        self.add_stage(corpus)
        cli("gate", corpus, "--register")
        assert says("registered after stage next existed")
        self.add_stage(corpus, "worse")
        assert says("already existed, with other masks")

    def test_an_old_stage_under_a_new_name(self, corpus, cli, says):
        cli("gate", corpus, "--register")
        shutil.copytree(corpus / "test", corpus / "next")
        assert says("already existed under another name")

    def test_gates_loosened_later(self, corpus, cli, says):
        cli("gate", corpus, "--register")
        self.add_stage(corpus)
        self.edit(corpus, "0.5", "0.4")
        assert says("not the registered gates")
        cli("gate", corpus, "--register")
        assert says("registered after stage next existed")

    def test_protocol_changed_later(self, corpus, cli, says):
        cli("gate", corpus, "--register")
        self.edit(corpus, "[protocol]", "[protocol]\ntolerance = 9")
        assert says("the protocol has changed since")
