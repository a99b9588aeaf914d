import importlib
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from segviewer.cli.app import exit_code
from tests.corpora import write_corpus

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keeps every test out of the user's own cache and settings."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SEGVIEWER_CACHE", str(home / "cache"))
    monkeypatch.setenv("SEGVIEWER_HOME", str(home / "data"))
    return home


@pytest.fixture(scope="session")
def data():
    """The real corpora and known answers, which are not part of the repository."""
    folder = Path(os.environ.get("SEGVIEWER_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no test data: set SEGVIEWER_TEST_DATA to the folder that holds coco60")
    return folder.resolve()


@pytest.fixture(scope="session")
def oracle():
    """Imports an independent implementation by module name."""

    def load(module):
        try:
            return importlib.import_module(module)
        except ImportError as error:
            reason = (
                f"{module} cannot be imported ({error}); "
                "run: pip install --no-deps -r tests/metrics/requirements.txt"
            )
        if os.environ.get("SEGVIEWER_REQUIRE_ORACLES") == "1":
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason)

    return load


@pytest.fixture
def corpus(tmp_path):
    """Six cases of rectangles; see `tests.corpora.write_corpus`."""
    return write_corpus(tmp_path / "corpus")


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and gives its `code`, `out` and `err`."""

    def run(*arguments):
        capsys.readouterr()
        code = exit_code([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run
