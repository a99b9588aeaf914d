"""The set-up script, with installers that only take notes. CI runs it for real."""

import importlib.util
import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

ROOT = Path(__file__).resolve().parents[2]
MISSING = {"libEGL.so.1": "libegl1", "Xvfb": "xvfb"}
INSTALLS = [["--editable", "."], ["--no-deps", "-r", "oracles.txt"]]


@pytest.fixture
def bootstrap():
    spec = importlib.util.spec_from_file_location("bootstrap", ROOT / "packaging" / "bootstrap.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def system(bootstrap, tmp_path, monkeypatch):
    """A clone in which commands are only listed. Those that hold `refused` fail."""
    system = SimpleNamespace(commands=[], refused=None)

    def call(command, cwd=None):
        system.commands.append(command)
        if "venv" in command:
            for python in ("bin/python", "Scripts/python.exe"):
                Path(command[-1], python).parent.mkdir(parents=True, exist_ok=True)
                Path(command[-1], python).touch()
        return int(system.refused in command)

    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / "oracles.txt").write_text("oracle==1")
    monkeypatch.setattr(bootstrap, "ROOT", tmp_path)
    monkeypatch.setattr(bootstrap, "LOCK", Path("oracles.txt"))
    monkeypatch.setattr(bootstrap, "subprocess", SimpleNamespace(call=call))
    monkeypatch.setattr(bootstrap, "shutil", SimpleNamespace(which=lambda name: name))
    return system


def test_environment_is_installed_again_only_when_requirements_change(bootstrap, system, tmp_path):
    def reinstalls_after(file, old, new):
        (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
        system.commands.clear()
        bootstrap.environment(".venv", INSTALLS)
        return bool(system.commands)

    assert bootstrap.environment(".venv", INSTALLS).exists()
    assert [command[-1] for command in system.commands[1:]] == [".", "oracles.txt"]
    assert not reinstalls_after("pyproject.toml", "line-length = ", "line-length = 1")
    assert reinstalls_after("pyproject.toml", '"click>=', '"click>=1')
    assert reinstalls_after("oracles.txt", "1", "2")


def test_failed_install_is_tried_again(bootstrap, system):
    system.refused = "oracles.txt"
    with pytest.raises(SystemExit, match="This failed"):
        bootstrap.environment(".venv", INSTALLS)
    system.refused, system.commands[:] = None, []
    bootstrap.environment(".venv", INSTALLS)
    assert len(system.commands) == 3


@pytest.mark.parametrize(
    ("is_root", "answer", "program"),
    [(True, None, "env"), (False, "y", "sudo"), (False, "", None), (False, None, None)],
)
def test_only_root_installs_without_asking(
    bootstrap, system, monkeypatch, capsys, is_root, answer, program
):
    monkeypatch.setattr(bootstrap, "is_root", lambda: is_root)
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(isatty=lambda: answer is not None))
    monkeypatch.setattr("builtins.input", lambda question: answer)
    bootstrap.provide(MISSING)

    if program:
        assert (system.commands[-1][0], system.commands[-1][-2:]) == (program, ["libegl1", "xvfb"])
    else:
        assert not system.commands
        assert "sudo apt-get install libegl1 xvfb" in capsys.readouterr().err


def test_one_unknown_package_does_not_hold_back_the_others(bootstrap, system, monkeypatch, capsys):
    monkeypatch.setattr(bootstrap, "is_root", lambda: True)
    system.refused = "xvfb"
    bootstrap.provide(MISSING)

    assert any(command[-1] == "libegl1" for command in system.commands)
    assert "\nxvfb could not be installed" in capsys.readouterr().err


def test_other_systems_are_told_what_is_missing(bootstrap, system, capsys):
    bootstrap.shutil.which = lambda name: None
    bootstrap.provide(MISSING)
    assert not system.commands and "libEGL.so.1, Xvfb" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="Xvfb is only used on Linux")
@pytest.mark.parametrize(("display", "platform"), [(":71", "xcb"), (None, "offscreen")])
def test_tests_run_on_xvfb_or_else_offscreen(bootstrap, system, monkeypatch, display, platform):
    runs = []
    monkeypatch.setattr(bootstrap, "missing_libraries", dict)
    monkeypatch.setattr(bootstrap, "provide", lambda missing: None)
    monkeypatch.setattr(bootstrap, "ORACLES", Path("oracles.txt"))
    monkeypatch.setattr(bootstrap, "virtual_display", contextmanager(lambda: (yield display)))
    monkeypatch.setattr(bootstrap, "run", lambda *run: runs.append(run) or 5)

    assert bootstrap.main(["test", "-k", "a or b"]) == 5
    ((command, _, env),) = runs
    assert env["QT_QPA_PLATFORM"] == platform and command[-2:] == ["-k", "a or b"]
    assert ("--tx=popen//env:DISPLAY=:71" in command) == bool(display)


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs Xvfb")
def test_virtual_display_is_stopped_afterwards(bootstrap):
    def servers():
        return {each.pid for each in psutil.Process().children() if each.name() == "Xvfb"}

    before = servers()
    with bootstrap.virtual_display() as display:
        assert os.path.exists(f"/tmp/.X11-unix/X{display[1:]}") and servers() > before
    assert servers() == before


def test_a_failed_install_on_a_python_without_wheels_says_so(bootstrap, system, monkeypatch):
    system.refused = "."
    with pytest.raises(SystemExit) as on_this_python:
        bootstrap.environment(".venv", INSTALLS)
    monkeypatch.setattr(bootstrap, "NEWEST_PYTHON_WITH_WHEELS", (3, 10))
    with pytest.raises(SystemExit, match="h5py had no wheel") as on_a_newer_one:
        bootstrap.environment(".venv", INSTALLS)
    assert str(on_a_newer_one.value).startswith(str(on_this_python.value).splitlines()[0])
