"""Tables of classes as spreadsheets save them."""

import pytest

from segviewer import InputError
from segviewer.sources.class_files import read_class_file

TABLE = "id,name\n0,sky\n1,road\n"


def names(path, text):
    path.write_text(text, "utf-8")
    return {number: each.name for number, each in read_class_file(path).classes.items()}


@pytest.mark.parametrize(
    "text", [f"sep=,\n{TABLE}", f"Our classes,\n,\nValues,\n{TABLE}", "Name\nsky\nroad\n"]
)
def test_titles_and_headers_are_not_classes(tmp_path, text):
    assert names(tmp_path / "classes.csv", text) == {0: "sky", 1: "road"}


def test_a_plain_list_has_no_header(tmp_path):
    assert names(tmp_path / "classes.txt", "label\nbottle\n") == {0: "label", 1: "bottle"}


def test_a_table_of_ids_alone_is_refused(tmp_path):
    with pytest.raises(InputError, match="no column of names"):
        names(tmp_path / "classes.csv", "id\n0\n1\n")
