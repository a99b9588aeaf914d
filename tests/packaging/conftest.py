import importlib.util
import sys
from pathlib import Path

import pytest


@pytest.fixture
def script(monkeypatch, pytestconfig):
    """Loads a module of `packaging/`, which is not a package."""

    def load(name):
        path = Path(pytestconfig.rootpath, "packaging", f"{name}.py")
        spec = importlib.util.spec_from_file_location(f"packaging_{name}", path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, spec.name, module)
        spec.loader.exec_module(module)
        return module

    return load
