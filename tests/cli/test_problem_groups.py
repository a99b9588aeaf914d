"""Problems are shown by cause, and kept in full."""

import csv
import json

from segviewer.model.problem import Problem
from segviewer.model.problem_groups import group_problems


def test_the_terminal_has_a_line_for_each_cause_and_the_files_keep_all(corpus, cli, tmp_path):
    for number in range(200):
        (corpus / "raw" / f"log-{number}.md").write_text("notes")
    for file in (corpus / "test").iterdir():
        if file.stem != "better":
            file.unlink()
    lines = cli("score", corpus).err.splitlines()
    [warning] = [line for line in lines if line.startswith("warning:")]
    [error] = [line for line in lines if line.startswith("problem:")]
    assert "raw/log-0.md" in warning and "200 like this" in warning
    assert "test/much-worse" in error and "5 like this" in error
    assert len(json.loads(cli("score", corpus, "--json").out)["problems"]) == 205
    assert cli("export", corpus, "--out", tmp_path / "bundle").code == 0
    with open(tmp_path / "bundle" / "problems.csv", encoding="utf-8") as file:
        assert len(list(csv.DictReader(file))) == 205


def test_names_and_numbers_do_not_split_a_cause():
    causes = [
        "Result 1 (cat, score 0.9) on image 7 matches no annotation.",
        "Result 22 (hot dog) on image beach matches no annotation.",
        "Several files claim this case: a.png and a.jpg.",
        "Several files claim this case: b.bmp and b.png and b.tif.",
        "It holds 3 values (0, 1, 2); a binary mask holds 0 and one other.",
        "It holds 90 values (0, 1, 2, 3, 4, 5 and 84 more); a binary mask holds 0 and one other.",
        "It holds 3 colours (#000000, #00ff00, #ff0000); a binary mask holds one, on black.",
    ]
    groups = group_problems(Problem("", "raw", "", cause, "Mend it.") for cause in causes)
    assert [len(group.problems) for group in groups] == [2, 2, 2, 1]


def test_sources_and_severities_stay_apart_and_the_gravest_lead():
    problems = [
        *[Problem("", "raw", "a", "It is odd.", "Mend it.", "warning")] * 3,
        Problem("", "raw", "b", "It is odd.", "Mend it.", "warning", suspect=True),
        Problem("", "raw", "c", "It is odd.", "Mend it."),
        Problem("", "test", "d", "It is odd.", "Mend it."),
    ]
    assert [group.example.file for group in group_problems(problems)] == ["c", "d", "b", "a"]
