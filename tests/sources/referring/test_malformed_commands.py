"""Whatever a file of commands holds, the outcome is a mask, a named problem or a clear refusal."""

import copy
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from segviewer.support.errors import InputError
from tests.sources.referring.data_sets import grefcoco_documents, parquet_row, write_parquet

ODD_VALUES = st.sampled_from([
    None, True, -1, 0, 3, 0.5, 10**30, -1e308, float("nan"), "", "x", "7", "../..", "/", "\0",
    "²", "\ud800", "x" * 300, "[", [], [[]], [None], [1, [2]], ["a"], {}, {"counts": 1},
])  # fmt: skip
# Each example writes its files over those of the last.
rewriting = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])


def places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def damaged(document, data):
    document = copy.deepcopy(document)
    holder, key = data.draw(st.sampled_from(list(places(document))))
    if data.draw(st.integers(0, 5)):
        holder[key] = data.draw(ODD_VALUES)
    else:
        del holder[key]
    return document


def check_outcome(folder, reference):
    try:
        results = folder.score(f'task = "commands"\nreference = "{reference}"')
    except InputError as error:
        assert error.cause
        assert error.remedy
        return
    explained = {problem.case_id for problem in results.problems if problem.severity == "error"}
    for case_id, is_read in zip(results.case_ids, results.layers["reference"].present, strict=True):
        assert is_read or case_id in explained
        assert (folder.root / case_id).resolve().is_relative_to(folder.root)


@rewriting
@given(data=st.data())
def test_damaged_lines(folder, data):
    command = {"id": 1, "text": "x", "family": "f", "pair": 1, "targets": [1, 2], "tags": {"a": 1}}
    records = [
        folder.picture("a", id="a", split="val", commands=[command]),
        folder.picture("b", **command),
    ]
    check_outcome(folder.lines(*map(json.dumps, damaged(records, data))), "commands.jsonl")


@rewriting
@given(data=st.data())
def test_damaged_grefcoco(folder, data):
    documents = list(grefcoco_documents())
    which = data.draw(st.integers(0, 1))
    documents[which] = damaged(documents[which], data)
    folder.write("grefs.json", documents[0]).write("instances.json", documents[1])
    check_outcome(folder, "grefs.json")


@rewriting
@given(data=st.data())
def test_odd_parquet_cells(folder, data):
    try:
        write_parquet(folder, "set.parquet", [damaged(parquet_row(folder, id="a"), data)])
    except (ValueError, TypeError, OverflowError, NotImplementedError):
        return  # Parquet itself cannot hold this value.
    check_outcome(folder, "set.parquet")


@rewriting
@given(at=st.floats(0, 1, exclude_max=True), byte=st.none() | st.integers(0, 255))
def test_damaged_parquet_bytes(folder, at, byte):
    path = write_parquet(folder, "set.parquet", [parquet_row(folder)]).root / "set.parquet"
    content = path.read_bytes()
    cut = int(at * len(content))
    path.write_bytes(content[:cut] + (b"" if byte is None else bytes([byte]) + content[cut + 1 :]))
    check_outcome(folder, "set.parquet")


def test_a_file_with_no_usable_command_says_why(folder):
    folder.lines({"instance_map": "m.png", "questions": []})
    with pytest.raises(InputError, match=r"no `commands` \(its keys are: instance_map, questions"):
        folder.open()
