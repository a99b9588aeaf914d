import hashlib
import sys

import pytest

from segviewer.refiners.naming import describe_refiner, full_parameters, parse_parameters
from segviewer.support.errors import InputError

TELLTALE = b"open(__file__ + '.ran', 'w').close()\ndef refine(photo, mask): return mask\n"


def test_a_built_in_is_described_with_its_defaults_and_source():
    info = describe_refiner("guided-filter")
    assert not info.is_user_code
    assert info.parameters == {"radius": 4, "epsilon": 0.001, "threshold": 0.5}
    assert info.summary.startswith("Pulls the outline")
    assert info.source_sha256 == hashlib.sha256(info.source_path.read_bytes()).hexdigest()


@pytest.mark.parametrize(
    "text", ["own_tools/inner/edges.py:refine", "own_tools.inner.edges:refine"]
)
def test_user_code_is_hashed_without_running_it_or_its_packages(text, tmp_path, monkeypatch):
    source = tmp_path / "own_tools" / "inner" / "edges.py"
    source.parent.mkdir(parents=True)
    source.write_bytes(TELLTALE)
    (tmp_path / "own_tools" / "__init__.py").write_bytes(TELLTALE)
    monkeypatch.chdir(tmp_path)
    info = describe_refiner(text)
    assert info.is_user_code and info.source_path == source
    assert info.source_sha256 == hashlib.sha256(TELLTALE).hexdigest()
    assert not list(tmp_path.rglob("*.ran")) and "own_tools" not in sys.modules


@pytest.mark.parametrize(
    "text", ["", "guided", "absent.py:f", "no_such_module:f", "json.absent:f", "sys:exit", "a b:f"]
)
def test_a_name_that_leads_to_no_file_is_refused(text):
    with pytest.raises(InputError):
        describe_refiner(text)


def test_parameters_are_json_where_they_can_be():
    given = ["a=3", "b=1e-3", "c=True", "d=fast", 'e="7"', "f=[1, 2]", "g=x=y", "h=.5", "i=NaN"]
    values = [3, 0.001, True, "fast", "7", [1, 2], "x=y", 0.5, "NaN"]
    assert parse_parameters(given) == dict(zip("abcdefghi", values, strict=True))


@pytest.mark.parametrize("given", [["radius"], ["=3"], ["a=1", "a=2"]])
def test_malformed_parameters_are_refused(given):
    with pytest.raises(InputError):
        parse_parameters(given)


@pytest.mark.parametrize(
    "given", [{"radios": 2}, {"radius": -1}, {"epsilon": "small"}, {"epsilon": float("inf")}]
)
def test_a_built_in_refuses_bad_parameters_before_any_case(given):
    with pytest.raises(InputError):
        full_parameters(describe_refiner("guided-filter"), given)
