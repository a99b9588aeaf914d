"""Runs the demo or the tests from a fresh clone, with nothing but Python.

    python3 packaging/bootstrap.py demo [options of `segviewer demo`]
    python3 packaging/bootstrap.py test [arguments of pytest]

Each command makes its own environment in the clone, and reuses it until the requirements change.
"""

from __future__ import annotations

import ctypes
import hashlib
import importlib.util
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OLDEST_PYTHON = (3, 11)
NEWEST_PYTHON_WITH_WHEELS = (3, 14)
ORACLES = Path("tests", "metrics", "requirements.txt")
LOCK = Path("tests", "lock.txt")
TEST_PROGRAMS = {"Xvfb": "xvfb", "xdotool": "xdotool", "chromium": "chromium"}
FONT_FOLDERS = ("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts")
SCREEN = "1920x1200x24"
MOST_TEST_WORKERS = 4


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def missing_libraries() -> dict[str, str]:
    """Each library that Qt needs and that cannot be loaded, with its Debian package."""
    missing = {}
    for line in (ROOT / "resources" / "qt-libraries.txt").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            library, package = line.split()
            try:
                ctypes.CDLL(library)
            except OSError:
                missing[library] = package
    return missing


def has_font() -> bool:
    folders = (Path(os.path.expanduser(folder)) for folder in FONT_FOLDERS)
    return any(any(folder.rglob("*.[ot]t[fc]")) for folder in folders)


def missing_basics() -> dict[str, str]:
    missing = missing_libraries()
    if not has_font():
        missing["a font"] = "fonts-dejavu-core"
    if importlib.util.find_spec("ensurepip") is None:
        missing["Python's venv module"] = f"python3.{sys.version_info.minor}-venv"
    return missing


def missing_test_programs() -> dict[str, str]:
    return {name: package for name, package in TEST_PROGRAMS.items() if not shutil.which(name)}


def is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


def agrees(question: str) -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        return False
    try:
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def provide(missing: dict[str, str]) -> None:
    """Installs system packages where it may, else names them. Much works without them."""
    if not missing:
        return
    say(f"This system lacks: {', '.join(missing)}.")
    if not shutil.which("apt-get"):
        say("Install them with its package manager. Going on without them.")
        return
    packages = list(missing.values())
    command = f"sudo apt-get install {' '.join(packages)}"
    if not is_root() and not (shutil.which("sudo") and agrees(f"Run `{command}`?")):
        say(f"To install them, run `{command}`. Going on without them.")
        return
    sudo = [] if is_root() else ["sudo"]
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    install = [*apt, "install", "--yes", "--no-install-recommends"]
    subprocess.call([*apt, "update"])
    if subprocess.call([*install, *packages]):
        # One name that a derivative of Debian does not know must not hold back the others.
        failed = [package for package in packages if subprocess.call([*install, package])]
        if failed:
            say(f"{', '.join(failed)} could not be installed. Going on without.")


def requirements_digest(installs: list[list[str]]) -> str:
    """Covers all that decides what is installed, and not the settings of tools."""
    import tomllib  # Not at the top: an old Python must get as far as being told that it is old.

    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    listed = [ROOT / each[each.index("-r") + 1] for each in installs if "-r" in each]
    files = [path.read_text("utf-8") for path in listed]
    parts = [settings["build-system"], settings["project"], installs, files, sys.version, str(ROOT)]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def wheel_hint() -> str:
    """The likely cause of a failed install, on a Python that is newer than some wheels."""
    if sys.version_info[:2] <= NEWEST_PYTHON_WITH_WHEELS:
        return ""
    return (
        f"\nh5py had no wheel for Python {sys.version_info.major}.{sys.version_info.minor} when "
        "this was written. Run this with Python 3.11 to 3.14, or install HDF5's headers and a "
        "C compiler so that pip can build it."
    )


def environment(name: str, installs: list[list[str]]) -> Path:
    """The Python of an environment in which each of `installs` has been given to pip."""
    folder = ROOT / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    stamp, digest = folder / "requirements.sha256", requirements_digest(installs)
    if python.exists() and stamp.exists() and stamp.read_text("utf-8") == digest:
        return python
    say(f"Installing into {folder}; this takes a few minutes the first time.")
    stamp.unlink(missing_ok=True)
    steps = [[sys.executable, "-m", "venv", str(folder)]]
    pip = [str(python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    for step in steps + [pip + each for each in installs]:
        if subprocess.call(step, cwd=ROOT):
            sys.exit(f"This failed, for the reason above: {' '.join(step)}{wheel_hint()}")
    # Written last, so that an interrupted install is repeated.
    stamp.write_text(digest, "utf-8")
    return python


@contextmanager
def virtual_display() -> Iterator[str | None]:
    """The name of a new Xvfb display, or None if the server does not start."""
    # The server picks a free number, and prints it once it takes connections.
    options = ["-displayfd", "1", "-screen", "0", SCREEN, "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(
        ["Xvfb", *options], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            number = server.stdout.readline().strip() if server.stdout else ""
            yield f":{number}" if number else None
        finally:
            server.terminate()


def run(command: list[str], cwd: Path | None = None, env: dict[str, str] | None = None) -> int:
    with subprocess.Popen(command, cwd=cwd, env=env) as process:
        while True:
            try:
                return process.wait()
            except KeyboardInterrupt:
                # Ctrl+C has reached the child too, which is left to finish in its own way.
                continue


def demo(arguments: list[str]) -> int:
    if sys.platform == "linux":
        provide(missing_basics())
    python = environment(".venv", [["--editable", "."]])
    return run([str(python), "-m", "segviewer", "demo", *arguments])


def test(arguments: list[str]) -> int:
    if sys.platform == "linux":
        provide(missing_basics() | missing_test_programs())
    # Most modules of these packages are never imported, so none is compiled beforehand.
    installs = [
        ["--no-compile", "-r", str(LOCK), "--editable", ".[dev]"],
        ["--no-compile", "--no-deps", "-r", str(ORACLES)],
    ]
    pytest = [str(environment(".venv-test", installs)), "-m", "pytest"]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = min(cores or 1, MOST_TEST_WORKERS)
    can_use_xvfb = sys.platform == "linux" and shutil.which("Xvfb") and not missing_libraries()
    # Tests start hundreds of processes, which must not each compile the package or start threads.
    unwanted = ("WAYLAND_DISPLAY", "PYTHONDONTWRITEBYTECODE")
    env = {name: value for name, value in os.environ.items() if name not in unwanted}
    env["OPENBLAS_NUM_THREADS"] = "1"
    with ExitStack() as servers:
        # A display for each worker: windows that shared one would take each other's focus.
        count = workers if can_use_xvfb else 0
        displays = [servers.enter_context(virtual_display()) for _ in range(count)]
        if displays and all(displays):
            env |= {"QT_QPA_PLATFORM": "xcb", "DISPLAY": str(displays[0])}
            spread = [f"--tx=popen//env:DISPLAY={display}" for display in displays]
        else:
            say("Xvfb is not available, so windows are tested on Qt's offscreen platform.")
            env |= {"QT_QPA_PLATFORM": "offscreen"}
            spread = [f"--tx={workers}*popen"]
        return run([*pytest, "--dist=worksteal", *spread, *arguments], ROOT, env)


def main(arguments: list[str]) -> int:
    commands = {"demo": demo, "test": test}
    if not arguments or arguments[0] not in commands:
        say(__doc__.strip())
        return 0 if arguments[:1] in (["-h"], ["--help"]) else 2
    if sys.version_info < OLDEST_PYTHON:
        say(f"This is Python {sys.version.split()[0]}; segviewer needs 3.11 or later.")
        return 2
    try:
        return commands[arguments[0]](arguments[1:])
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
