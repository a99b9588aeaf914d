"""The command, and the files that it writes."""

import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

from segviewer.scoreboard.page import END, START
from segviewer.scoreboard.tables import scoreboard_tables
from tests.scoreboard.conftest import REFERENCE, STAGES


@pytest.fixture
def bundle(make):
    return make().bundle()


def written(board):
    return {at: at.read_bytes() for at in board.page.parent.rglob("*") if at.is_file()}


def test_markers_are_added_once_and_the_prose_is_left_alone(board, bundle):
    prose = (
        f"# Results  \n\n````md\n```\n{START}\n{END}\n````\n\n    {END}\n\nNo newline: `{START}`"
    )
    board.page.write_text(prose, newline="")
    first = board(bundle).text
    assert first.startswith(f"{prose}\n\n{START}\n") and first.endswith(f"{END}\n")
    board.page.write_bytes((first.replace("0.750", "0.999") + "\r\nAfter, é.").encode())
    assert board(bundle).text == first + "\nAfter, é."


@pytest.mark.parametrize(
    "page", [START, END, f"{END}\n{START}", f"{START}\n{END}\n{START}\n{END}", "```\n", "\xe9"]
)
def test_a_page_that_cannot_be_spliced_safely_is_refused(board, tmp_path, page):
    board.page.write_bytes(page.encode("latin-1"))
    done = board(tmp_path / "never-opened")
    assert done.code == 2 and "page.md" in done.err
    assert written(board) == {board.page: page.encode("latin-1")}


def test_a_bundle_that_does_not_verify_stops_everything(board, make, bundle):
    other = make("b").bundle()
    with (other / "aggregate.csv").open("a") as file:
        file.write("\n")
    done = board(bundle, other)
    assert done.code == 1 and "b-bundle does not verify" in done.err and not written(board)


def test_different_protocols_are_refused_by_name(board, make, bundle):
    done = board(bundle, make("b", config="[protocol]\ntolerance = 5").bundle())
    assert done.code == 2 and "a-bundle" in done.err and "b-bundle" in done.err
    assert not written(board)


def test_check_writes_nothing_and_sees_a_single_byte(board, bundle):
    assert board(bundle, "--check").code == 1 and not written(board)
    board(bundle)
    fresh = written(board)
    assert board(bundle, "--check").code == 0 and len(fresh) == 2
    for path, data in fresh.items():
        for stale in (data.replace(b"0.750", b"0.751"), data.replace(b"\n", b"\r\n")):
            path.write_bytes(stale)
            done = board(bundle, "--check")
            assert done.code == 1 and f"Stale: {path}" in done.out and path.read_bytes() == stale
        board(bundle)
        assert written(board) == fresh


def test_the_page_has_three_decimals_and_the_json_six(board, bundle):
    done, document = board(bundle), (board.folder / "scoreboard.json").read_text()
    assert {len(digits) for digits in re.findall(r"\d\.(\d+)", done.text)} == {3}
    assert {len(digits) for digits in re.findall(r"\d\.(\d+)", document)} == {6}
    ious = {row["stage"]: row["iou"] for row in done.data["headline"]["mean_over_splits"]["stages"]}
    assert ious == {"even": 0.8, "keen": 0.75}


def test_the_json_keeps_pooled_figures_and_gaps_apart(board, make):
    stages = {"keen": STAGES["keen"] | {"dusk1": 20}, "picky": {"day1": 10}}
    data = board(make(stages=stages, reference=REFERENCE | {"dusk1": 40}).bundle()).data
    means, pooled = (data["headline"][key]["stages"] for key in ("mean_over_splits", "pooled"))
    assert [row["iou"] for row in means + pooled] == [0.75, 0.714286]
    assert list(data["headline"]["left_out"]) == ["picky"]
    assert data["splits"]["day"]["stages"]["picky"]["rank"] is None
    assert data["splits"]["dusk"]["stages"]["picky"]["cases"] == 0


def test_the_page_shows_the_windows_tables(board, make):
    corpus = make()
    text = board(corpus.bundle()).text.replace("**", "")
    rows = [row for table in scoreboard_tables([corpus.results]) for row in table.rows]
    assert len(rows) == 8
    assert all(f"| {' | '.join(cell.text for cell in row)} |" in text for row in rows)


def test_neither_the_order_nor_the_place_of_bundles_matters(board, make, tmp_path):
    day, dusk = make("day", only="day").bundle(), make("dusk", only="dusk").bundle()
    board(day, dusk)
    assert board(dusk, shutil.move(day, tmp_path / "moved"), dusk, "--check").code == 0


def test_a_subset_never_replaces_a_full_page(board, bundle):
    part = board(bundle, "--stages", "keen")
    assert "SUBSET" in part.text and "| even |" not in part.text
    assert board(bundle, "--stages", "even").code == 0
    assert board(bundle, "--stages", "even,keen").data["subset"] is None
    full = written(board)
    for lost in (None, *full):
        if lost:
            lost.unlink()
        done = board(bundle, "--stages", "keen")
        assert done.code == 2 and "never replaces" in done.err
        assert written(board) == {path: data for path, data in full.items() if path != lost}
        board(bundle)
    assert "no stage named 'typo'" in board(bundle, "--stages", "typo").err


def test_a_subset_bundle_does_not_replace_one_either(board, make, bundle):
    board(bundle)
    corpus = make("b")
    subset = corpus.results.only(np.array([True, True, False, False]), "easy = yes")
    assert "never replaces" in board(corpus.bundle(subset)).err


def test_other_peoples_files_are_never_written_to(board, bundle, cli):
    board.folder.mkdir()
    (board.folder / "scoreboard.json").write_text('{"mine": 1}')
    assert board(bundle).data == {"mine": 1}
    assert "no longer verify" in cli("scoreboard", bundle, "--doc", bundle / "README.md").err
    assert "not a Markdown page" in cli("scoreboard", bundle, "--doc", bundle.parent / "a.py").err


def test_figures_repeat_exactly_and_names_stay_text(board, make):
    pytest.importorskip("matplotlib")
    name = r"_a|b $\x$ <i>*模*"
    config = f"scope = '''\n{END}\n# Big'''\n[stages]\n'{name}' = 'even'\nkeen = 'keen'"
    bundle = make(config=config).bundle()
    text = board(bundle, figures=True).text
    assert r"| \_a\|b \$\\x\$ &lt;i&gt;\*模\* |" in text
    assert text.count(END) == 1 and "\n# Big" not in text
    first, figures = written(board), sorted(board.folder.glob("*.svg"))
    assert [each.stem for each in figures] == ["headline", "precision-recall", "splits"]
    for figure in figures:
        assert f"](page-scoreboard/{figure.name})" in text
        assert name in map(str.strip, ElementTree.parse(figure).getroot().itertext())
        figure.unlink()
    assert board(bundle, "--check", figures=True).code == 1
    board(bundle, figures=True)
    assert written(board) == first and not any(b"\r" in data for data in first.values())
    assert ".svg" not in board(bundle).text and not list(board.folder.glob("*.svg"))
