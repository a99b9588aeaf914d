"""A bundle with more cases than are written, or read, in one block."""

import json
import shutil

import numpy as np
import pytest

import segviewer
from segviewer.bundle.columns import CASES_AT_ONCE
from segviewer.bundle.csv_files import BlockCsvFile, CsvFile
from segviewer.bundle.documents import Documents
from segviewer.bundle.verification import verify_bundle
from segviewer.engine.runner import Runner
from segviewer.support.progress import no_progress
from tests.bundle.handling import contents, document, fit_checksums, rows
from tests.corpora import save

CASES = 2 * CASES_AT_ONCE + 30
LAST = f"c{CASES - 1}"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """`test` has no mask in the whole first block, and `raw` lacks one here and there."""
    root, rng = tmp_path_factory.mktemp("blocks"), np.random.default_rng(0)
    masks = (rng.random((CASES, 3, 6, 7)) < 0.6).astype(np.uint8) * 255
    for case, (reference, raw, test) in enumerate(masks):
        save(root / f"reference/c{case}.png", reference)
        if case % 97 != 5:
            save(root / f"raw/c{case}.png", raw)
        if case >= CASES_AT_ONCE:
            save(root / f"test/c{case}.png", test)
    lines = [f"c{case},{'=odd' if case % 2 else 'even'}" for case in range(CASES)]
    (root / "cases.csv").write_text("\n".join(["case_id,side", *lines]))
    (root / "segviewer.toml").write_text('task = "mask"')
    return root


@pytest.fixture(scope="module")
def original(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundles")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEGVIEWER_CACHE", str(folder / "cache"))
        with segviewer.open(corpus, jobs=1) as workspace:
            workspace.export(folder / "bundle")
    return folder / "bundle"


@pytest.fixture
def bundle(original, tmp_path):
    return shutil.copytree(original, tmp_path / "bundle")


def edited(bundle, old, new, name="per-case.json"):
    """Replaces the last occurrence, and gives the failures."""
    head, found, tail = (bundle / name).read_text().rpartition(old)
    assert found
    (bundle / name).write_text(head + new + tail)
    fit_checksums(bundle)
    return segviewer.verify(bundle).failures


def test_the_csv_file_has_the_scores_and_tags_of_the_json_file(original):
    expected = [
        (case["case_id"], stage, case["stages"][stage]["scores"]["iou"], case["tags"]["side"])
        for case in document(original / "per-case.json")["cases"]
        for stage in ("raw", "test")
        if stage in case["stages"]
    ]
    found = [
        (row["case_id"], row["stage"], float(row["iou"]), row["side"].removeprefix("'"))
        for row in rows(original / "per-case.csv")
    ]
    assert found == expected and len(found) == 2 * CASES - CASES_AT_ONCE - 11


def test_workers_write_the_same_bytes_and_find_the_same_faults(corpus, bundle, tmp_path):
    with segviewer.open(corpus, jobs=2) as workspace:
        workspace.export(tmp_path / "shared")
    assert contents(tmp_path / "shared") == contents(bundle)

    failures = edited(bundle, '"tags":{', '"tags":{"added":"x",')
    assert failures == (f"per-case.json: case {LAST}: its tags are not those of the specification",)
    assert verify_bundle(bundle, Runner(jobs=2), no_progress)[0].failures == failures


def test_it_verifies_against_its_corpus(corpus, original):
    assert segviewer.verify(original, corpus=corpus).levels["pixels"].status == "passed"


def test_another_layout_of_the_same_json_verifies(bundle):
    path = bundle / "per-case.json"
    # JavaScript writes a fraction that is whole, such as 1.0, as a whole number.
    path.write_text(json.dumps(document(path), indent=0).replace(": 1.0,", ": 1,"))
    fit_checksums(bundle)
    assert segviewer.verify(bundle).failures == ()


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ('"iou":0.', '"iou":0.0', f"case {LAST}, stage test: by its counts, iou is"),
        ('"tp":', '"extra":1,"tp":', f"case {LAST}: it has other counts"),
        ('"tp":', '"tp":99999999999999999999', "OverflowError"),
        ('"fixed":[', '"fixed":[0,', f"case {LAST}: its kinds of error are too many"),
        ('"fixed":[', '"fixed":[100', f"case {LAST}: its kinds of error from raw to test contra"),
        ('"pixels_sha256":"', '"pixels_sha256":"00', "a hash does not have 64 digits"),
        (f',\n{{"case_id":"c{CASES_AT_ONCE}"', f'\n{{"case_id":"c{CASES_AT_ONCE}"', "not valid"),
        ('\n],\n"problems"', ',\n],\n"problems"', "not valid"),
        ('"reviews": [', '"cases": [],\n"reviews": [', "unknown field `cases`"),
    ],
)
def test_an_edit_in_any_block_is_named(bundle, old, new, fault):
    failure = edited(bundle, old, new)[0]
    assert failure.startswith("per-case.json: ") and fault in failure


@pytest.mark.parametrize("stated", [-1, 0, CASES - 1, CASES + 1, 10**15, 10**30])
def test_a_wrong_number_of_cases_is_named(bundle, stated):
    old = f'\n "cases": {CASES},'
    failure = edited(bundle, old, f'\n "cases": {stated},', "specification.json")[0]
    assert failure.startswith(f"specification.json: cases is {stated}, but")


def test_a_block_of_numbers_is_written_as_single_cells_are():
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=5000) * 10.0 ** rng.integers(-25, 25, 5000)
    edges = [0.0, -0.0, 1.0, 1e-3, 1e-4, 1e-5, 1e15, 1e16, 5e-324, 123456.0, np.nan]
    numbers = np.concatenate([numbers, edges])
    singles = [{"x": None if np.isnan(number) else number} for number in numbers.tolist()]
    documents = Documents({}, {"subset": "a,b"}, None, [], [])
    by_cell = CsvFile(lambda _: singles, ("x",)).lines(documents, str)
    by_block = BlockCsvFile(lambda _: [{"x": numbers}], ("x",)).lines(documents, str)
    assert b"".join(by_block) == b"".join(by_cell)
