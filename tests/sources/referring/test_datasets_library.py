"""Parquet as the `datasets` library writes it."""

import json

import pytest

from tests.sources.referring.data_sets import parquet_row, write_parquet

EXPECTED = {"p-1": "....####..", "p-2": ".........."}


@pytest.mark.parametrize("path", ["maps/p.png", "/on/another/machine/maps/p.png"])
@pytest.mark.parametrize("statistics", [True, False])
def test_a_cell_may_hold_a_path_in_place_of_bytes(folder, path, statistics):
    (folder.root / "maps").mkdir()
    (folder.root / "maps/p.png").write_bytes(folder.png(folder.instances))
    rows = [
        parquet_row(folder, id="p", instance_map={"bytes": None, "path": path}),
        parquet_row(folder, id="q"),
    ]
    write_parquet(folder, "set.parquet", rows, write_statistics=statistics)
    assert folder.targets() == EXPECTED | {"q-1": "....####..", "q-2": ".........."}
    assert folder.open().stages == []
    (folder.root / "maps/p.png").write_bytes(folder.png(folder.instances[:, ::-1].copy()))
    assert folder.targets()["p-1"] == "..####...."


def with_commands(folder, commands, **more):
    row = parquet_row(folder, id="p", commands=commands, **more)
    del row["commands_json"]
    return row


def test_commands_may_be_a_record_of_lists(folder):
    commands = {"text": ["the small ones", "the dog"], "targets": [[2, 3], []]}
    rows = [with_commands(folder, commands), with_commands(folder, commands | {"text": ["one"]})]
    assert write_parquet(folder, "set.parquet", rows).targets() == EXPECTED
    assert "Row 2 was skipped: the lists of its commands differ in length" in folder.problems()


def label(*names):
    return {"_type": "ClassLabel", "names": list(names)}


COMMAND = {
    "family": label("size", "absence"),
    "targets": {"_type": "List", "feature": label(*"wxyz")},
}
AS_COLUMNS = {"text": ["small", "dog"], "family": [0, 1], "targets": [[2, 3], []]}
AS_RECORDS = [
    dict(zip(AS_COLUMNS, row, strict=True)) for row in zip(*AS_COLUMNS.values(), strict=True)
]


@pytest.mark.parametrize(
    ("commands", "feature"),
    [
        (AS_COLUMNS, {"_type": "Sequence", "feature": COMMAND}),
        (AS_RECORDS, {"_type": "List", "feature": COMMAND}),
        (AS_RECORDS, [COMMAND]),
    ],
)
def test_class_labels_are_shown_by_name(folder, commands, feature):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    features = {"commands": feature, "split": label("train", "test"), "style": label("flat")}
    table = pyarrow.Table.from_pylist(
        [with_commands(folder, commands, split=1, style=-1)],
        metadata={"huggingface": json.dumps({"info": {"features": features}})},
    )
    parquet.write_table(table, folder.root / "set.parquet")
    tags = folder.open().tags
    assert (list(tags["family"]), list(tags["split"])) == (["size", "absence"], ["test"] * 2)
    assert "render_style" not in tags
    assert folder.targets() == EXPECTED
