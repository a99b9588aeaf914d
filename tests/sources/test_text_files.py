"""Short files, whose encoding and separator are the hardest to tell."""

import pytest

from segviewer.sources.case_table import read_case_table
from segviewer.sources.text_files import decode_text, read_text
from segviewer.support.errors import InputError

WESTERN = ["background\n5 €\nJörg\n", "1 50°\r\n2 10 µm\r\n", 'name = "Käse"\n', "0 0.1 0.2\n"]
WIDE = ["background\ncafé\n日本語\n", "1 γάτα\r\n2 São Paulo\r\n", "case_id,who\na,Привет\n"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("text", WESTERN + WIDE)
def test_unicode_is_read(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("text", WESTERN)
def test_windows_1252_is_read(text):
    assert decode_text(text.encode("cp1252")) == text


def test_bytes_that_are_no_text_are_refused_by_name(tmp_path):
    path = tmp_path / "segviewer.toml"
    path.write_bytes(bytes(range(129, 160)))
    with pytest.raises(InputError, match=r"segviewer\.toml: It is not text"):
        read_text(path)


def test_a_table_that_is_not_unicode_gets_a_warning_that_saving_as_utf8_ends(tmp_path):
    path, table = tmp_path / "cases.csv", "case_id,who\na,Jörg\n"
    path.write_text(table, "cp1252")
    tags, [problem] = read_case_table(path, ["a"])
    assert tags == {"who": ["Jörg"]} and "Windows-1252" in problem.cause
    path.write_text(table, "utf-8")
    assert read_case_table(path, ["a"]) == (tags, [])


@pytest.mark.parametrize(
    ("table", "tags"),
    [
        ("case_id\na\n", {}),
        ("case_id|size\na|1,5\n", {"size": ["1,5"]}),
        ("case_id;size, in mm\na;1,5\n", {"size, in mm": ["1,5"]}),
        ("case_id\tsize, in mm\na\t1,5\n", {"size, in mm": ["1,5"]}),
        ('"size; mm","case_id"\n2,a\n', {"size; mm": ["2"]}),
        (
            "case_id,men's,women's\na,1,2\n",
            {"men's": ["1"], "women's": ["2"]},
        ),
        ("By case id, with notes\ncase_id;note\na;x\n", {"note": ["x"]}),
    ],
)
def test_the_separator_comes_from_the_header(tmp_path, table, tags):
    path = tmp_path / "cases.csv"
    path.write_text(table, "utf-8")
    assert read_case_table(path, ["a"]) == (tags, [])
