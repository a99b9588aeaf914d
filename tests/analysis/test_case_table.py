import json

import numpy as np
import pytest

from segviewer.analysis.query import CaseIndex, Query
from segviewer.model.case_table import CaseTable, NumberColumn, TextColumn, thirds
from tests.bundle.handling import PAIR, export, rows
from tests.corpora import rectangle, save


def test_a_column_gives_back_its_texts_from_one_byte_a_case():
    texts = [f"site {number % 200}" for number in range(100_000)]
    column = TextColumn.of(texts)
    assert (list(column), column[-1], column[3:5]) == (texts, texts[-1], texts[3:5])
    assert column.codes.nbytes == len(texts)
    assert list(column.take([205, 5]).names) == ["site 5"]


@pytest.mark.parametrize("seed", range(20))
def test_thirds_are_ordered_ranges_that_never_split_equal_numbers(seed):
    chance = np.random.default_rng(seed)
    numbers = chance.integers(0, chance.choice([1, 2, 5, 10**6]), chance.integers(3, 40)) / 4
    distinct = len(set(numbers)) == len(numbers)
    cut = thirds(np.append(numbers, np.nan))
    *ranges, (missing, is_missing) = cut.groups(np.ones(len(numbers) + 1, bool))
    assert (missing, np.flatnonzero(is_missing).tolist()) == ("", [len(numbers)])
    members = [numbers[chosen[:-1]] for _, chosen in ranges]
    for (name, _), values in zip(ranges, members, strict=True):
        assert {float(end) for end in name.split(" to ")} == {values.min(), values.max()}
    assert all(members[at - 1].max() < members[at].min() for at in range(1, len(members)))
    if distinct:
        assert len(members) == 3 and np.ptp([len(values) for values in members]) <= 1


@pytest.mark.parametrize(
    ("texts", "slices"),
    [
        ([f"{n / 7:.3f}" for n in range(30)], 3),
        ([str(100 * n) for n in range(30)], 3),
        ([str(n // 2) for n in range(30)], 15),
        ([f"{n:04}" for n in range(30)], 30),
        ([str(n / 2) for n in range(12)], 12),
        ([*map(str, range(29)), "nan"], 30),
    ],
)
def test_only_quantities_are_cut(texts, slices):
    assert len(CaseTable.of({"tag": texts}).slices("tag").names) == slices
    assert len(CaseTable.of({"image_id": texts}).slices("image_id").names) == len(set(texts))


def test_an_attribute_works_like_a_tag_unless_a_tag_has_its_name():
    area = NumberColumn(np.array([9, 1, 5, np.nan]))
    table = CaseTable.of({"size": "abcd"}).with_attributes({"size": area, "area": area})
    assert table.row(0) == {"size": "a", "area": "9"}
    assert list(table.take([1, 3])["area"]) == ["1", ""]
    matching = CaseIndex(list("wxyz"), table, None).matching
    assert matching(Query(tags={"area": ("5", "")}), PAIR, {}).tolist() == [0, 0, 1, 1]


def test_cases_belong_together_by_group_then_image_id_then_photo():
    photos = np.zeros((7, 32), np.uint8)
    photos[[0, 1, 2, 4], 31] = [8, 3, 8, 8]
    tags = {"image_id": ["", "", "", "", "i", "", "i"], "patient": ["", "p", "", "p", "", "", ""]}
    table = CaseTable.of(tags)
    assert table.group_numbers(photos).tolist() == [0, 1, 0, 2, 3, 4, 3]
    by_patient = CaseTable(table.columns, group="patient").take(np.ones(7, bool))
    assert by_patient.group_numbers(photos).tolist() == [0, 1, 0, 1, 2, 3, 2]


def test_a_numeric_tag_is_sliced_in_thirds_but_gated_by_value(tmp_path, cli, decided):
    corpus, lines = tmp_path / "c", ["case_id,depth"]
    for number in range(16):
        save(corpus / f"reference/{number}.png", rectangle(0, 0, 20, 10))
        save(corpus / f"test/{number}.png", rectangle(0, 0, 5 + number, 10))
        lines.append(f"{number},{number - 4.5 if number < 15 else ''}")
    (corpus / "cases.csv").write_text("\n".join(lines))
    expected = {"-4.5 to -0.5": 7 / 20, "0.5 to 4.5": 12 / 20, "5.5 to 9.5": 17 / 20, "": 1}
    slices = json.loads(cli("score", corpus, "--by", "depth", "--json").out)["slices"]
    assert {each["value"]: each["stages"][0]["iou"] for each in slices} == pytest.approx(expected)
    stored = rows(export(corpus, tmp_path / "thirds") / "slices.csv")
    assert [row["value"].lstrip("'") for row in stored] == list(expected)
    gate = '[[gate]]\nmetric = "iou"\nstage = "test"\nmin = 0.3\nby = "depth"\n'
    (corpus / "segviewer.toml").write_text(gate)
    assert decided(corpus)["verdict"] == "FAIL"
