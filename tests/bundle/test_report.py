"""`report.html` in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from tests.bundle.handling import document, export, review, write_task_corpus

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)
MARKUP = "<img src=x onerror=alert(1)><b id=planted>&amp;'"
RAW, TEST, REFERENCE = (255, 184, 77), (36, 227, 194), (255, 255, 255)

# Appended to a copy of the report. It repeats the first case for each list of clicks, and lays
# the pictures side by side in the window's corner.
PROBE = """<script nonce="probe">
for (const each of document.querySelectorAll("details")) each.open = true;
const first = document.querySelector(".case");
const box = first.querySelector(".stack").getBoundingClientRect();
document.body.dataset.found = JSON.stringify({
  shape: box.width / box.height,
  text: document.body.innerText,
  planted: document.querySelectorAll("#planted, [onerror], script:not([nonce])").length,
  clipped: [document.documentElement, ...document.querySelectorAll(".scroll")]
    .filter(each => each.scrollWidth > each.clientWidth).map(each => each.innerText),
});
CLICKS.forEach((names, at) => {
  const copy = document.body.appendChild(first.cloneNode(true));
  copy.innerHTML = copy.innerHTML.replaceAll('"c1-', `"copy${at}-`);
  copy.querySelector(".zoom").remove();
  for (const label of copy.querySelectorAll("label"))
    if (names.includes(label.textContent)) label.click();
  Object.assign(copy.querySelector(".stack").style,
    {position: "fixed", margin: 0, top: 0, left: `${at * 256}px`, width: "256px"});
});
scrollTo(0, 0);
</script>"""


@pytest.fixture
def browse(tmp_path):
    """Gives facts about the report, and its first case at four times its size after each click."""
    names = ("chromium", "chromium-browser", "google-chrome")
    browser = next(filter(None, map(shutil.which, names)), None)
    if not browser:
        give_up = pytest.fail if os.environ.get("SEGVIEWER_REQUIRE_ORACLES") == "1" else pytest.skip
        give_up("Chromium is not on PATH")

    def run(*clicks):
        probe = tmp_path / "bundle/probe.html"
        report = probe.with_name("report.html").read_text("utf-8")
        report = report.replace(
            "default-src 'none';", "default-src 'none'; script-src 'nonce-probe';"
        )
        probe.write_text(report + PROBE.replace("CLICKS", json.dumps(clicks)), "utf-8")
        as_root = hasattr(os, "geteuid") and os.geteuid() == 0
        command = [
            *(browser, *FLAGS, *["--no-sandbox"] * as_root),
            f"--user-data-dir={tmp_path / 'profile'}",
            *("--window-size=1400,400", "--virtual-time-budget=3000", "--dump-dom"),
            *(f"--screenshot={tmp_path / 'page.png'}", probe.as_uri()),
        ]
        page = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
        facts = json.loads(html.unescape(re.search(r'data-found="([^"]*)"', page)[1]))
        picture = np.asarray(Image.open(tmp_path / "page.png").convert("RGB")).astype(int)
        return facts, [picture[2:192:4, at * 256 + 2 :: 4][:, :64] for at in range(len(clicks))]

    return run


def near(pixel, color):
    return np.abs(pixel - color).max() < 40


def test_markup_is_shown_as_typed_and_each_layer_draws_and_toggles(corpus, tmp_path, browse):
    # Windows allows no angle brackets in a file's name.
    case_id = MARKUP if os.name == "posix" else "&lt;b&gt;"
    for folder in ("images", "reference", "raw", "test"):
        (corpus / folder / "better.png").rename(corpus / folder / f"{case_id}.png")
    (corpus / "cases.csv").write_text(f"case_id,kind,photo_author\n{case_id},1{MARKUP},2{MARKUP}\n")
    (corpus / "segviewer.toml").write_text(f'name = "3{MARKUP}"\nscope = "4{MARKUP}"')
    review(corpus, case_id, "note", text=f"5{MARKUP}</table>")
    review(corpus, case_id, "heading", text=f"6{MARKUP}")
    bundle = export(corpus, tmp_path / "bundle", visuals="picks")
    outlines = ["raw outline", "test outline", "reference outline"]
    facts, (first, bare, *fills) = browse(
        [], outlines, *([*outlines, f"{role} fill"] for role in ("raw", "test", "reference"))
    )
    assert (facts["planted"], facts["clipped"]) == (0, [])
    assert facts["shape"] == pytest.approx(64 / 48, abs=0.01)
    for text in (f"{case_id} · chosen by rule", *(f"{n}{MARKUP}" for n in range(1, 7))):
        assert text in facts["text"]
    assert "<img src=x" not in (bundle / "README.md").read_text("utf-8")

    assert (bare == 100).all()
    assert near(first[20, 14], RAW) and near(first[36, 42], TEST) and near(first[20, 43], REFERENCE)
    boxes = (14, 6, 40, 34), (20, 10, 43, 38), (20, 10, 44, 38)
    for picture, (left, top, right, bottom) in zip(fills, boxes, strict=True):
        expected = np.zeros((48, 64), bool)
        expected[top:bottom, left:right] = True
        assert np.array_equal(abs(picture - 100).max(axis=2) > 30, expected)


@pytest.mark.parametrize("task", ["labels", "matte"])
def test_whole_layers_draw_and_no_table_is_cut_off(task, tmp_path, browse):
    corpus = write_task_corpus(tmp_path / "corpus", task)
    bundle = export(corpus, tmp_path / "bundle", visuals="picks")
    assert document(bundle / "visuals/manifest.json")["cases"][0]["case_id"] == "better"
    facts, (test, bare, raw, alone) = browse([], ["test"], ["test", "raw"], ["photo"])
    assert facts["clipped"] == []
    assert (bare == 100).all()
    for picture, in_raw in ((raw, True), (test, False), (alone, False)):
        assert (picture[20, 17] != picture[20, 5]).any() == in_raw
        assert (picture[20, 30] != picture[20, 5]).any()
    assert (alone[20, 5] < 70).all()
    assert ("groundboxcorner" in facts["text"]) == (task == "labels")
