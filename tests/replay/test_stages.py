"""What a replay leaves in a corpus, and how the corpus opens afterwards."""

import hashlib
import json
import shutil

import numpy as np
import pytest
from PIL import Image

from segviewer.refiners.naming import describe_refiner
from segviewer.replay.corpus import open_corpus
from segviewer.replay.execution import replay
from segviewer.replay.record import RECORD_NAME, odd_file_stems, without_folders
from segviewer.replay.request import ReplayRequest
from segviewer.support.errors import InputError
from segviewer.workspace.evaluation import open_evaluation
from tests.corpora import CASES, rectangle, save, write_corpus


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The folder of a stage that `cleanup` made from the fixture corpus's `raw`."""
    root = tmp_path_factory.mktemp("finished")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEGVIEWER_CACHE", str(root / "cache"))
        evaluation = open_evaluation(write_corpus(root / "corpus"))
        return replay(evaluation, ReplayRequest("raw", "cleanup", "new")).folder


@pytest.fixture
def replayed(corpus, finished):
    shutil.copytree(finished, corpus / "new")
    return corpus


def files_of(root):
    return {at.relative_to(root): at.read_bytes() for at in root.rglob("*") if at.is_file()}


def changes(root):
    return open_corpus(root).sources["new"].facts["replay"]["changed_since"]


@pytest.mark.slow
def test_the_guided_filter_reproduces_coco60_and_can_be_gated_and_exported(
    data, tmp_path, cli, run_replay
):
    root = tmp_path / "coco60"
    shutil.copytree(data / "coco60", root, copy_function=shutil.copyfile)
    root.chmod(0o755)
    (root / "segviewer.toml").write_text(
        'compare = [["raw", "guided"]]\n'
        '[[gate]]\nmetric = "boundary_f1"\ncompare = ["raw", "guided"]\nmin_gain = 0.01\n'
    )
    assert run_replay("guided-filter", name="guided", at=root).code == 0
    results = open_evaluation(root).score()
    assert results.identity("guided") == results.identity("test") != results.identity("raw")
    assert cli("gate", root).code == 0
    assert cli("export", root, "--out", tmp_path / "bundle").code == 0
    assert cli("verify", tmp_path / "bundle", "--corpus", root).code == 0


def test_the_bundle_records_the_replay_without_any_absolute_path(
    corpus, tmp_path, cli, refiner, run_replay
):
    name = refiner(
        """
        if number == 1:
            open(parameters["weights"])
        return np.roll(mask, parameters["by"], axis=1)
        """
    )
    before, weights = files_of(corpus), f"weights={tmp_path / 'my models' / 'w.pt'}"
    assert run_replay(name, "--param", "by=3", "--param", weights).code == 0
    assert {at: data for at, data in files_of(corpus).items() if at.parts[0] != "new"} == before
    moved = np.roll(rectangle(*CASES["better"]["raw"]), 3, axis=1)
    assert np.array_equal(Image.open(corpus / "new" / "better.png"), moved)
    assert cli("export", corpus, "--out", tmp_path / "bundle").code == 0
    sources = json.loads((tmp_path / "bundle" / "specification.json").read_bytes())["sources"]
    facts = sources["new"]["facts"]["replay"]
    assert facts["source_sha256"] == hashlib.sha256((tmp_path / "own.py").read_bytes()).hexdigest()
    assert (facts["parent"], facts["parent_identity"]) == ("raw", sources["raw"]["identity"])
    assert (facts["refiner"], facts["failed"]) == ("own.py:refine", 1)
    assert facts["parameters"] == {"by": 3, "weights": "…/w.pt"}
    assert "own.py:refine" in sources["new"]["about"]
    exported = b"".join(files_of(tmp_path / "bundle").values())
    assert b"FileNotFoundError" in exported and tmp_path.name.encode() not in exported


@pytest.mark.parametrize(
    ("config", "comparisons"),
    [
        ("", [("raw", "test"), ("test", "other")]),
        ('[stages]\ntest = "test"\nraw = "raw"', [("test", "raw")]),
        ('[stages]\nraw = "raw"\nnew = "new"\ntest = "test"', [("raw", "test")]),
        ('compare = [["other", "test"]]', [("other", "test")]),
    ],
)
def test_the_stage_joins_any_corpus_and_leaves_its_comparisons(replayed, config, comparisons):
    shutil.copytree(replayed / "test", replayed / "other")
    (replayed / "segviewer.toml").write_text(config)
    corpus = open_corpus(replayed)
    assert corpus.comparisons == (*comparisons, ("raw", "new"))
    assert corpus.sources["new"].facts["replay"]["parameters"]["speck_px"] == 32
    assert open_corpus(replayed, corpus.config).comparisons == corpus.comparisons


def test_a_stage_that_the_user_lists_keeps_that_name_and_description(replayed):
    config = '[stages]\nraw = "raw"\ntidy = { path = "new", about = "Mine." }'
    (replayed / "segviewer.toml").write_text(config)
    corpus = open_corpus(replayed)
    assert corpus.comparisons == (("raw", "tidy"),)
    assert corpus.sources["tidy"].spec.about.startswith("Mine. Replay of cleanup")


def test_changed_pixels_are_noted_and_files_saved_again_are_not(replayed):
    for stage in ("raw", "new"):
        path = replayed / stage / "same.png"
        save(path, np.asarray(Image.open(path)) > 0)
    assert changes(replayed) == []
    save(replayed / "raw" / "same.png", rectangle(1, 1, 5, 5))
    assert ["raw has changed" in each for each in changes(replayed)] == [True]
    save(replayed / "new" / "worse.png", rectangle(1, 1, 5, 5))
    (replayed / "new" / "better.png").unlink()
    corpus, words = open_corpus(replayed), "new differs from its replay's record in 2 cases."
    assert words in corpus.notes and words in corpus.sources["new"].spec.about


def test_a_removed_parent_is_noted_and_a_removed_case_does_not_linger(replayed):
    shutil.rmtree(replayed / "raw")
    for folder in ("reference", "test", "images"):
        (replayed / folder / "same.png").unlink()
    corpus = open_corpus(replayed)
    assert "same" not in corpus.case_ids and len(corpus.tags["track"]) == 5
    assert changes(replayed) == ["new was replayed from raw, which is no longer a stage."]


@pytest.mark.parametrize("text", ["{", '{"format": 1}', '{"format": 2}'])
def test_an_unreadable_record_is_reported_and_claims_nothing(replayed, text):
    (replayed / "new" / RECORD_NAME).write_text(text)
    corpus = open_corpus(replayed)
    assert [problem.file for problem in corpus.problems] == [f"new/{RECORD_NAME}"]
    assert "replay" not in corpus.sources["new"].facts


@pytest.mark.parametrize(
    "name", ["test", "TEST", "raw", "cases.csv", "reference", "gt", "../out", ".hidden", "", "nul"]
)
def test_a_name_that_is_taken_or_unsafe_is_refused(corpus, run_replay, name):
    before = files_of(corpus.parent)
    done = run_replay("cleanup", name=name)
    assert done.code == 2 and "name" in done.err.splitlines()[-1]
    assert files_of(corpus.parent) == before


def test_a_finished_stage_accepts_only_its_own_arguments(replayed, run_replay):
    before = files_of(replayed)
    assert "6 had been done before" in run_replay("cleanup").out
    assert "other parameters" in run_replay("cleanup", "--param", "radius=2").err
    assert "another parent" in run_replay("cleanup", parent="test").err
    assert "another refiner" in run_replay("guided-filter").err
    assert files_of(replayed) == before


def test_a_bundle_is_never_replayed_into(corpus, tmp_path, cli, run_replay):
    cli("export", corpus, "--out", tmp_path / "bundle", "--masks")
    assert "only to be read" in run_replay("cleanup", at=tmp_path / "bundle").err


def test_code_that_changed_after_it_was_confirmed_does_not_run(corpus, tmp_path, refiner):
    confirmed = describe_refiner(refiner()).source_sha256
    request = ReplayRequest("raw", refiner("return ~mask"), "new", confirmed_sha256=confirmed)
    with pytest.raises(InputError, match="changed since it was confirmed"):
        replay(open_evaluation(corpus), request)
    assert not (tmp_path / "imported").exists()


def test_only_a_refiner_that_ignores_colours_runs_without_photos(corpus, run_replay):
    shutil.rmtree(corpus / "images")
    assert "no photos" in run_replay("guided-filter").err
    assert "6 of 6" in run_replay("cleanup").out


@pytest.mark.parametrize("task", ["labels", "matte"])
def test_an_idle_refiner_changes_no_label_map_or_matte(task, corpus, refiner, run_replay):
    for stage in ("reference", "raw", "test"):
        for case_id in CASES:
            save(corpus / stage / f"{case_id}.png", rectangle(3, 3, 30, 30) // 255 * 77)
    (corpus / "segviewer.toml").write_text(f'task = "{task}"')
    assert "refines binary masks" in run_replay("cleanup").err
    assert run_replay(refiner("return mask if number else mask - 300.0")).code == 0
    results = open_evaluation(corpus).score()
    assert results.stages["new"].scored.tolist() == [False] + [True] * 5
    assert not results.changed("raw", "new").any() and changes(corpus) == []


def test_coco_objects_are_replayed_case_by_case(data, tmp_path, run_replay):
    source = (data / "coco60-json").as_posix()
    (tmp_path / "coco").mkdir()
    (tmp_path / "coco" / "segviewer.toml").write_text(
        f'reference = "{source}/instances.json"\nimages = "{source}/images"\n'
        f'[stages]\nraw = "{source}/raw.json"\n[protocol]\nonly_predicted = true\n'
    )
    assert "40 of 40" in run_replay("cleanup", at=tmp_path / "coco").out
    assert changes(tmp_path / "coco") == []


def test_a_stage_that_would_upset_detection_waits_until_the_layout_is_fixed(
    corpus, tmp_path, cli, run_replay
):
    root = tmp_path / "flat"
    for case_id in CASES:
        for folder, suffix in (("images", ""), ("reference", "_mask"), ("raw", "_pred")):
            pixels = Image.open(corpus / folder / f"{case_id}.png")
            save(root / "files" / f"{case_id}{suffix}.png", pixels)
    done = run_replay("cleanup", parent="pred", at=root)
    if done.code:
        assert "segviewer init" in done.err and not (root / "new").exists()
        assert cli("init", root).code == 0
        assert "6 had been done" in run_replay("cleanup", parent="pred", at=root).out
    opened = open_corpus(root)
    assert opened.has_reference and opened.stages == ["pred", "new"]


def test_ids_that_cannot_name_a_file_get_safe_and_distinct_names():
    odd = ["../up", "/abs", "a:b", "a?b", ".hidden", "CON", "x" * 300, "plain/CASE"]
    stems = odd_file_stems(["plain/case", "é", *odd])
    assert list(stems) == odd and len(set(stems.values())) == len(odd)
    assert odd_file_stems(stems.values()) == {}


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("in /opt/lib/resize.cpp:40: error", "in …/resize.cpp:40: error"),
        (r"No file: 'C:\\My Models\\w.pt'", "No file: '…/w.pt'"),
        ("a / b, 3/4/5 and models/sam/w.pt", "a / b, 3/4/5 and models/sam/w.pt"),
    ],
)
def test_absolute_paths_lose_their_folders(text, shown):
    assert without_folders(text) == shown
