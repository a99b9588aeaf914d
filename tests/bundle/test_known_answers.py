"""Exports of real masks, against figures that were worked out elsewhere."""

import hashlib
import re
import shutil

import numpy as np
import pytest

import segviewer
from tests.bundle.handling import document, export, rows, shown
from tests.corpora import save

SCORES = ("iou", "boundary_f1", "leakage", "missed")


@pytest.fixture(scope="module")
def coco60(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("coco60")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEGVIEWER_CACHE", str(folder / "cache"))
        patch.setenv("SEGVIEWER_HOME", str(folder / "home"))
        export(data / "coco60", folder / "private", visuals="picks")
        export(data / "coco60", folder / "public", visuals="picks", public=True)
    return folder


def published(data, first_cell):
    """The rows of the tables beside the expected scores whose first cell matches."""
    lines = (data / "expected/README.md").read_text("utf-8").splitlines()
    table = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]
    found = [row for row in table if row and re.fullmatch(first_cell, row[0])]
    assert found
    return found


def test_every_score_and_count_of_coco60(data, coco60):
    expected = rows(data / "expected/coco60.csv")
    scores = {(row["case_id"], row["stage"]): row for row in rows(coco60 / "private/per-case.csv")}
    cases = {case["case_id"]: case for case in document(coco60 / "private/per-case.json")["cases"]}
    assert len(expected) == len(scores) == 180
    for row in expected:
        case_id, stage = row.pop("case_id"), row.pop("stage")
        for name in SCORES:
            wanted = pytest.approx(float(row.pop(name)), abs=1e-12)
            assert float(scores[case_id, stage][name]) == wanted
        assert cases[case_id]["stages"][stage]["counts"] == {k: int(n) for k, n in row.items()}


def test_the_paired_table_of_coco60(data, coco60):
    changes = rows(coco60 / "private/paired-changes.csv")
    means = {row["stage"]: row for row in rows(coco60 / "private/aggregate.csv")}
    for metric, raw, test, points, outcomes in published(data, "|".join(SCORES)):
        (found,) = (r for r in changes if (r["from_stage"], r["metric"]) == ("raw", metric))
        assert [f"{float(means[stage][metric]):.6f}" for stage in ("raw", "test")] == [raw, test]
        worse = " (worse)" if found["worse"] == "true" else ""
        assert f"{float(found['delta']) * 100:+.4f}{worse}" == points
        assert " / ".join(found[key] for key in ("improved", "declined", "tied")) == outcomes
    for summary in ("README.md", "report.html"):
        text = (coco60 / "private" / summary).read_text("utf-8")
        assert "candidate changed nothing" in text
        assert "Missed +0.27 pp (the wrong way)" in text


def test_the_suggested_examples_of_coco60(data, coco60):
    roles = published(data, "clear_improvement|typical_small_change|regression")
    assert shown(coco60 / "private") == {case.split("`")[0]: role for role, case in roles}


def test_a_public_export_says_that_it_has_no_regression_to_show(coco60):
    manifest = document(coco60 / "public/visuals/manifest.json")
    assert list(shown(coco60 / "public").values()) == ["clear_improvement", "typical_small_change"]
    assert all(case["photo_author"] for case in manifest["cases"])
    assert manifest["left_out"]["coco-object-000000269314-51951"] == "no photo author"
    for summary in ("README.md", "report.html"):
        text = (coco60 / "public" / summary).read_text("utf-8")
        assert "No publishable regression is shown." in text
        assert "19 cases declined" in text


def test_masks_built_to_published_counts_give_the_published_scores(data, tmp_path):
    table = published(data, r"\w+, (raw|test)")
    for name, *cells in table:
        (case_id, stage), (tp, fp, fn) = name.split(", "), map(int, cells[:3])
        position = np.arange(400 * 400).reshape(400, 400)
        save(tmp_path / f"c/reference/{case_id}.png", position < tp + fn)
        save(tmp_path / f"c/{stage}/{case_id}.png", (position >= fn) & (position < fn + tp + fp))
    found = rows(export(tmp_path / "c", tmp_path / "bundle") / "per-case.csv")
    assert len(table) == 6
    assert {
        f"{row['case_id']}, {row['stage']}": [row["iou"], row["leakage"], row["missed"]]
        for row in found
    } == {name: cells[3:] for name, *cells in table}


@pytest.mark.parametrize("column", [1, 2], ids=["wall", "oven"])
def test_a_visual_export_gives_the_published_figures(data, tmp_path, column):
    def figure(name):
        return published(data, name)[0][column]

    sources = {"images": figure("Photo")} | dict.fromkeys(
        ("reference", "raw", "test"), figure("Mask")
    )
    for folder, file in sources.items():
        (tmp_path / "c" / folder).mkdir(parents=True)
        shutil.copyfile(data / "expected" / file, tmp_path / "c" / folder / f"case{file[-4:]}")
    bundle = export(tmp_path / "c", tmp_path / "bundle", visuals="all")
    (case,) = document(bundle / "visuals/manifest.json")["cases"]
    mask, folder = case["masks"]["reference"], bundle / "visuals" / case["asset_directory"]
    assert str(mask["foreground_pixels"]) == figure("foreground_pixels")
    assert str(mask["foreground_bbox_xyxy_exclusive"])[1:-1] == figure("foreground_bbox.*")
    assert mask["binary_pixels_sha256"] == figure("binary_pixels_sha256")
    assert case["rgb_sha256"] == figure("rgb_sha256")
    photo = hashlib.sha256((folder / "photo.jpg").read_bytes()).hexdigest()
    assert photo == case["assets"]["photo.jpg"]["sha256"] == figure("Photo file SHA-256")
    runs = [
        case["assets"][f"reference-{k}.svg"]["one_pixel_high_runs"] for k in ("mask", "outline")
    ]
    assert "{} / {}".format(*runs) == figure("one_pixel_high_runs.*")

    grid = np.zeros((case["height"], case["width"]), np.uint8)
    svg = (folder / "reference-mask.svg").read_text()
    for x, y, length in re.findall(r"M(\d+) (\d+)h(\d+)v1h-\3z", svg):
        grid[int(y), int(x) : int(x) + int(length)] = 1
    assert hashlib.sha256(grid.tobytes()).hexdigest() == figure("binary_pixels_sha256")
    assert segviewer.verify(bundle).levels["pixels"].status == "passed"
