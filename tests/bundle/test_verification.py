"""Bundles that were edited by accident, and by someone who then made the checksums fit."""

import io
import json
import os
import shutil
import stat
import zipfile

import numpy as np
import pytest
from PIL import Image

import segviewer
from segviewer.support.errors import InputError
from tests.bundle.handling import (
    contents,
    document,
    export,
    fit_checksums,
    review,
    write_task_corpus,
)
from tests.corpora import rectangle, save

GATES = """
[[gate]]
metric = "boundary_f1"
compare = ["raw", "test"]
min_gain = 0.0
by = "track"

[[gate]]
metric = "agreement"
parity = ["raw", "test"]
min = 0.5
"""
CASE = "visuals/001-better"


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEGVIEWER_CACHE", str(folder / "cache"))
        patch.setenv("SEGVIEWER_HOME", str(folder / "home"))
        for task in ("mask", "labels"):
            corpus = write_task_corpus(folder / f"{task}-corpus", task, GATES)
            (corpus / "test/same.png").write_bytes(b"not a picture")
            review(corpus, "worse", "verdict", verdict="worse")
            export(corpus, folder / task, masks=True, visuals="picks")
    return folder


@pytest.fixture
def bundle(originals, tmp_path):
    return shutil.copytree(originals / "mask", tmp_path / "bundle")


def swap(old, new):
    def edit(data):
        assert old.encode() in data
        return data.replace(old.encode(), new.encode(), 1)

    return edit


def mirrored(data):
    buffer = io.BytesIO()
    Image.open(io.BytesIO(data)).transpose(Image.Transpose.TRANSPOSE).resize((64, 48)).rotate(
        9
    ).save(buffer, "PNG")
    return buffer.getvalue()


EDITS = [
    ("mask", "per-case.csv", swap("perfect,raw,1.0", "perfect,raw,0.5"), "'0.5' for iou"),
    ("mask", "per-case.json", swap('"iou":1.0', '"iou":0.999999999'), "iou is 0.999999999"),
    ("mask", "per-case.json", swap('"tp":672', '"tp":673'), "case perfect"),
    ("mask", "per-case.json", swap('"stale":false', '"stale":true'), "review of worse"),
    ("mask", "aggregate.csv", swap("test,5,6", "test,6,6"), "'6' for cases"),
    ("mask", "aggregate.json", swap('"declined": 2', '"declined": 0'), "declined is 0"),
    ("mask", "aggregate.json", swap('_verdict": "FAIL', '_verdict": "PASS'), "gate_verdict"),
    ("mask", "aggregate.json", swap('"ci_low": -0.', '"ci_low": -0.0'), "ci_low"),
    ("mask", "paired-changes.csv", swap("iou,-0", "iou,0"), "for delta"),
    ("mask", "slices.csv", swap("object", "things"), "'things' for value"),
    ("mask", "slice-changes.csv", swap("true", "false"), "for worse"),
    ("mask", "gates.csv", swap("FAIL", "PASS"), "'PASS' for gate_verdict"),
    ("mask", "reviews.csv", swap("test,worse", "test,better"), "'better' for verdict"),
    ("mask", "preferences.csv", swap("queue", "sample"), "'sample' for"),
    ("mask", "error-kinds.csv", swap("spill", "island"), "'island' for kind"),
    ("mask", "problems.csv", swap(",error,", ",warning,"), "for severity"),
    ("mask", "specification.json", swap('"tolerance": 2', '"tolerance": 9'), "protocol_digest"),
    ("mask", "specification.json", swap('"better": "lower"', '"better": "higher"'), "metrics"),
    ("mask", "specification.json", swap('"registered": false', '"registered": true'), "regist"),
    ("mask", "README.md", swap("the wrong way", "a gain"), "the wrong way"),
    ("mask", "report.html", swap(">FAIL<", ">PASS<"), "PASS"),
    ("mask", "masks/*/*.png", mirrored, "pixels are not those recorded"),
    ("mask", "visuals/manifest.json", swap('pixels": 672', 'pixels": 1'), "foreground_pixels"),
    ("mask", "visuals/manifest.json", swap('"rule"', '"user"'), "selection method"),
    ("mask", f"{CASE}/photo.png", mirrored, "not the photo"),
    ("mask", f"{CASE}/test-mask.svg", swap("h23v1h-23z", "h24v1h-24z"), "not the ones"),
    ("mask", f"{CASE}/raw-mask.svg", swap("</svg>", "<script/></svg>"), "other than one path"),
    ("mask", f"{CASE}/test-outline.svg", swap("h23v1h-23z", "h2v1h-2z"), "does not follow"),
    ("labels", "per-class.csv", swap("corner", "wall"), "'wall' for class"),
    ("labels", "per-case.json", swap('"confusion":[[0,0,', '"confusion":[[0,1,'), "confusion"),
    ("labels", f"{CASE}/test.png", mirrored, "not the ones"),
    ("labels", f"{CASE}/test-view.png", mirrored, "does not follow"),
]


@pytest.mark.parametrize(("task", "name", "edit", "why"), EDITS, ids=[each[1] for each in EDITS])
def test_an_edit_is_named_even_when_the_checksums_fit(originals, tmp_path, task, name, edit, why):
    bundle = shutil.copytree(originals / task, tmp_path / "bundle")
    path = min(bundle.glob(name))
    name = path.relative_to(bundle).as_posix()
    path.write_bytes(edit(path.read_bytes()))
    assert segviewer.verify(bundle).failures[0].startswith(f"{name}: its SHA-256 is")
    fit_checksums(bundle)
    found = segviewer.verify(bundle)
    assert (found.ok, found.levels["files"].status) == (False, "passed")
    assert any(each.startswith(f"{name}: ") and why in each for each in found.failures), found


def test_the_edits_cover_every_kind_of_file(originals):
    edited = {name for _, name, _, _ in EDITS} | {
        ".gitattributes",
        "checksums.json",
        "masks",
        "visuals",
    }
    assert {path.name for path in (originals / "labels").iterdir()} <= edited


def test_fitted_checksums_alone_change_only_the_digest(bundle):
    before = segviewer.verify(bundle)
    fit_checksums(bundle)
    after = segviewer.verify(bundle)
    assert before.ok and after.ok and before.digest != after.digest


@pytest.mark.parametrize("fitted", [False, True])
@pytest.mark.parametrize(
    "name",
    [
        "gates.csv",
        "README.md",
        "per-case.json",
        "visuals/manifest.json",
        "masks/*/*",
        f"{CASE}/raw-outline.svg",
    ],
)
def test_a_removed_file_is_named(bundle, name, fitted):
    path = min(bundle.glob(name))
    path.unlink()
    if fitted:
        fit_checksums(bundle)
    name = path.relative_to(bundle).as_posix()
    assert any(each.startswith(f"{name}: ") for each in segviewer.verify(bundle).failures)


@pytest.mark.parametrize("name", ["a.txt", "masks/a.png", "visuals/a.png", f"{CASE}/a.svg"])
def test_an_added_file_is_named(bundle, name):
    (bundle / name).write_bytes(b"added")
    assert segviewer.verify(bundle).failures[0].startswith(f"{name}: it was added")
    fit_checksums(bundle)
    assert segviewer.verify(bundle).failures[0].startswith(f"{name}: ")


def test_an_added_file_whose_name_is_not_text(bundle, cli):
    try:
        (bundle / os.fsdecode(b"\xff")).touch()
    except (OSError, ValueError):
        pytest.skip("this file system takes only text as names")
    run = cli("verify", bundle, "--json")
    assert (run.code, json.loads(run.out)["ok"]) == (1, False)


def test_the_levels_that_were_not_reached_are_named(corpus, tmp_path):
    def pixels(bundle, **options):
        found = segviewer.verify(bundle, **options)
        assert found.ok
        return found.levels["pixels"].status

    plain = export(corpus, tmp_path / "plain")
    assert pixels(plain) == "not reached"
    assert pixels(plain, corpus=corpus) == "passed"
    assert pixels(export(corpus, tmp_path / "picks", visuals="picks")) == "partial"
    assert pixels(export(corpus, tmp_path / "masks", masks=True)) == "passed"


def test_only_the_corpus_shows_up_a_bundle_made_from_other_masks(corpus, tmp_path):
    forged = shutil.copytree(corpus, tmp_path / "forged")
    save(forged / "test/worse.png", rectangle(20, 10, 44, 38))
    for folder in ("images", "reference", "raw", "test"):
        (forged / folder / "much-worse.png").unlink()
    (forged / "cases.csv").unlink()
    bundle = export(forged, tmp_path / "bundle", masks=True)
    assert segviewer.verify(bundle).ok
    failures = "\n".join(segviewer.verify(bundle, corpus=corpus).failures)
    assert "case worse: the corpus's test is other than recorded" in failures
    assert "leaves out the corpus's case much-worse" in failures


def test_the_corpus_is_rescored_under_the_bundles_settings(corpus, tmp_path, cli):
    save(corpus / "test/worse.png", np.tile(np.arange(64, dtype=np.uint8) * 4, (48, 1)))
    options = "--tolerance", "5%", "--metric", "hd95", "--threshold", "test", 0.3
    assert cli("export", corpus, "--out", tmp_path / "bundle", *options).code == 0
    assert segviewer.verify(tmp_path / "bundle", corpus=corpus).ok


def zipped(bundle, prefix="", extra=()):
    target = bundle.with_suffix(".zip")
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in contents(bundle).items():
            archive.writestr(zipfile.ZipInfo(prefix + name), data, zipfile.ZIP_DEFLATED)
        for entry in extra:
            archive.writestr(entry, "outside")
    return target


def test_a_folder_zipped_by_hand_verifies(bundle):
    assert segviewer.verify(zipped(bundle, "bundle/", ["__MACOSX/bundle/._README.md"])).ok


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("name", ["../out", "/out", "a/../../out", "..\\out", "C:out", "README.md"])
def test_a_zip_entry_cannot_leave_the_bundle_or_stand_in_for_another(bundle, name):
    failures = segviewer.verify(zipped(bundle, extra=[name])).failures
    assert "a duplicate, too large, or leads outside" in failures[0]


def test_links_are_not_followed(bundle, tmp_path):
    link = zipfile.ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    assert "link: it is a link" in segviewer.verify(zipped(bundle, extra=[link])).failures[0]
    (bundle / "README.md").rename(tmp_path / "README.md")
    (bundle / "README.md").symlink_to(tmp_path / "README.md")
    assert "README.md: it is a link" in segviewer.verify(bundle).failures[0]


def test_listed_paths_cannot_leave_the_bundle(bundle, tmp_path):
    shutil.copytree(bundle / CASE, tmp_path / "outside")
    manifest = bundle / "visuals/manifest.json"
    manifest.write_bytes(swap('"001-better"', '"../../outside"')(manifest.read_bytes()))
    fit_checksums(bundle)
    listed = document(bundle / "checksums.json")
    listed["files"]["../outside/photo.png"] = listed["files"][f"{CASE}/photo.png"]
    (bundle / "checksums.json").write_text(json.dumps(listed))
    assert segviewer.verify(bundle).failures == (
        "checksums.json: the path '../outside/photo.png' leads outside the bundle",
        "visuals/manifest.json: the path '../../outside' leads outside its folder",
    )


def test_a_later_format_asks_for_an_upgrade(bundle):
    path = bundle / "specification.json"
    path.write_bytes(swap('"format_version": 2', '"format_version": 3')(path.read_bytes()))
    with pytest.raises(InputError, match="Upgrade"):
        segviewer.verify(bundle)


def edit_json(bundle, name, change):
    value = document(bundle / name)
    change(value)
    (bundle / name).write_text(json.dumps(value))
    fit_checksums(bundle)


@pytest.mark.parametrize("layout", ["x", "1", "3", "2e1fef8dca908ee3", None])
def test_a_forged_report_cannot_hide_behind_another_layout(bundle, layout):
    def relabel(spec):
        spec["versions"].pop("summary_layout")
        if layout:
            spec["versions"]["summary_layout"] = layout

    report = bundle / "report.html"
    report.write_bytes(report.read_bytes().replace(b"FAIL", b"PASS"))
    edit_json(bundle, "specification.json", relabel)
    assert "knows no summary layout" in segviewer.verify(bundle).failures[0]


def test_format_2_cannot_pass_for_format_1(bundle):
    def downgrade(spec):
        spec["format_version"] = 1
        spec["versions"]["summary_layout"] = "2e1fef8dca908ee3"

    edit_json(bundle, "specification.json", downgrade)
    assert "format 1 has no" in segviewer.verify(bundle).failures[0]


def test_a_wrong_definition_fails_even_where_the_report_agrees(bundle):
    for name in ("specification.json", "report.html"):
        (bundle / name).write_bytes(
            swap("tp / (tp + fp + fn)", "tp / (tp + fn)")(contents(bundle)[name])
        )
    fit_checksums(bundle)
    assert "metrics[iou].definition is 'tp / (tp + fn)" in segviewer.verify(bundle).failures[0]


def test_litter_is_passed_over_with_a_note(bundle):
    (bundle / ".DS_Store").write_bytes(b"view options")
    found = segviewer.verify(bundle)
    assert found.ok and ".DS_Store" in found.notes[0]


def test_changed_line_ends_are_named_and_git_is_told_to_keep_them(bundle):
    assert (bundle / ".gitattributes").read_bytes() == b"* -text\n"
    for name in ("checksums.json", "per-case.csv", "aggregate.json"):
        (bundle / name).write_bytes((bundle / name).read_bytes().replace(b"\n", b"\r\n"))
    first, second, *_ = segviewer.verify(bundle).failures
    assert first.startswith("aggregate.json: its line ends") and "core.autocrlf=false" in first
    assert second.startswith("per-case.csv: its line ends")


def test_what_is_only_recorded_is_listed(corpus, tmp_path, cli):
    config = '[stages]\nraw = "raw"\ntest = { path = "test", threshold = 0.5 }\n'
    (corpus / "segviewer.toml").write_text(config)
    plain = export(corpus, tmp_path / "plain")
    [alone] = [line for line in cli("verify", plain).out.splitlines() if "Recorded only" in line]
    assert all(words in alone for words in ("the counts", "curves and", "hashes of the source"))
    assert "reviews" not in alone
    assert segviewer.verify(plain, corpus=corpus).recorded_only == (
        "curves and other facts about sources",
        "names, descriptions and versions",
    )
