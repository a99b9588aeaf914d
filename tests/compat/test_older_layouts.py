"""Released bundles, verified by a release that words its summaries and rules otherwise."""

import json
import zipfile
from dataclasses import replace

import pytest

import segviewer
from segviewer.analysis import examples, wording
from segviewer.bundle import visuals
from segviewer.model.gate import Gate
from tests.bundle.handling import fit_checksums
from tests.compat.samples import CORPORA, RELEASE


def sample(name):
    return RELEASE / "bundles" / f"{name}.zip"


def unpacked(name, tmp_path):
    with zipfile.ZipFile(sample(name)) as archive:
        archive.extractall(tmp_path / name)
    return tmp_path / name


@pytest.fixture
def other_words(monkeypatch):
    monkeypatch.setattr(wording, "INTERVAL_NOTE", "Other words on intervals.")
    monkeypatch.setattr(Gate, "describe", lambda gate, unit="": "Other words for a gate")
    monkeypatch.setattr(visuals, "_SCOPE", "Other words on the scope.")
    monkeypatch.setitem(examples.HEADINGS, "regression", "Another heading")


@pytest.mark.parametrize("name", CORPORA)
def test_a_bundle_still_verifies_after_the_wording_changes(name, other_words, cli):
    run = cli("verify", sample(name))
    assert run.code == 0
    assert run.out.splitlines()[0] == (
        "Verified: files, arithmetic, pixels; "
        "not rechecked: README.md, report.html, visuals/manifest.json"
    )


def test_a_bundle_still_verifies_after_other_examples_would_be_chosen(monkeypatch):
    def reversed_selection(*arguments, **options):
        selection = examples.select(*arguments, **options)
        return replace(selection, examples=selection.examples[::-1])

    monkeypatch.setattr(visuals, "select", reversed_selection)
    found = segviewer.verify(sample("mask"))
    assert found.ok and "visuals/manifest.json" in found.unchecked_files


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("README.md", "FAIL: 1 of", "PASS: 1 of"),
        ("README.md", "| FAIL |", "| PASS |"),
        ("README.md", "## Gates", "## Goals"),
        ("report.html", 'FAIL">FAIL<', 'PASS">PASS<'),
        ("report.html", "FAIL: 1 of", "PASS: 1 of"),
        ("report.html", 'bad">FAIL<', 'good">PASS<'),
        ("gates.csv", "≥ 0.03", "≥ -0.03"),
        ("visuals/manifest.json", '"foreground_pixels": 672', '"foreground_pixels": 1'),
    ],
)
def test_a_forged_verdict_or_figure_fails_in_an_older_layout(other_words, tmp_path, name, old, new):
    path = unpacked("mask", tmp_path) / name
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode(), 1))
    fit_checksums(tmp_path / "mask")
    [failure] = segviewer.verify(tmp_path / "mask").failures
    assert failure.startswith(f"{name}: ")


def test_any_other_edit_of_an_older_summary_is_named_in_the_first_line(tmp_path):
    path = unpacked("mask", tmp_path) / "README.md"
    path.write_bytes(path.read_bytes().replace(b" (worse)", b""))
    fit_checksums(path.parent)
    assert "not rechecked: README.md" in segviewer.verify(path.parent).describe()


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda spec: spec["versions"].update(summary_layout="2e1fef8dca908ee4"), "no summary"),
        (lambda spec: spec["versions"].update(summary_layout="2"), "no summary layout"),
        (lambda spec: spec["gates"][0].update(confident=True), "confident is unexpected"),
        (lambda spec: spec["metrics"][0].update(definition="tp / tp"), "definition is"),
        (lambda spec: spec.update(format_version=0), "no format 0"),
    ],
)
def test_format_1_admits_only_what_the_release_wrote(tmp_path, change, why):
    path = unpacked("mask", tmp_path) / "specification.json"
    spec = json.loads(path.read_bytes())
    change(spec)
    path.write_text(json.dumps(spec))
    fit_checksums(path.parent)
    assert why in segviewer.verify(path.parent).failures[0]


@pytest.mark.parametrize("name", ["mask.zip", "commands.zip", "labels.h5", "coco.h5"])
def test_a_released_bundle_or_pack_is_scored_and_gated(name, other_words, cli):
    path = RELEASE / "bundles" / name
    assert cli("score", path).code == 0
    run = cli("gate", path, "--json")
    assert run.code in (0, 1) and json.loads(run.out)["gates"]
