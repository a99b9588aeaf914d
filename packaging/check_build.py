"""Uses the Linux build as a person would, outside the checkout and with no Python on PATH.

It needs Xvfb and xdotool, and the checkout as it was when built: results are compared with those
of a pip install of it that has the same library versions.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import bootstrap
import build
from bootstrap import ROOT, say

PATIENCE_S = 120
STILL_S = 2
# The mounts are private to the command, and end with it.
ENTER_ROOT = """
root=$1 scratch=$2; shift 2
mkdir -p "$root$scratch"
for folder in /dev /proc "$scratch"; do mount --rbind "$folder" "$root$folder"; done
exec chroot "$root" /usr/bin/env --chdir="$scratch" "$@"
"""
REFINER = """
import cv2

def grow(photo, mask):
    return cv2.dilate(mask.astype("uint8"), None)
"""

Found = TypeVar("Found")


def require(holds: object, claim: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {claim}")
    say(f"ok  {claim}")


def wait_for(probe: Callable[[], Found], what: str) -> Found:
    deadline = time.monotonic() + PATIENCE_S
    while not (found := probe()):
        if time.monotonic() > deadline:
            sys.exit(f"FAILED: waited {PATIENCE_S} s for {what}")
        time.sleep(0.2)
    return found


@dataclass
class Install:
    name: str
    scratch: Path
    program: list[str]
    root: Path | None = None

    @property
    def home(self) -> Path:
        return self.scratch / f"{self.name}-home"

    def command(self, arguments: str, *variables: str) -> list[str]:
        folders = f"SEGVIEWER_HOME={self.home}", f"SEGVIEWER_CACHE={self.home / 'cache'}"
        clean = ["/usr/bin/env", "-i", "PATH=/nonexistent", "LANG=C.UTF-8", f"HOME={self.home}"]
        command = [*clean, *folders, *variables, *self.program, *arguments.split()]
        enter = ["unshare", "--mount", "sh", "-ec", ENTER_ROOT, "sh"]
        return [*enter, str(self.root), str(self.scratch), *command] if self.root else command

    def run(self, arguments: str, *variables: str) -> str:
        command = self.command(arguments, *variables)
        done = subprocess.run(
            command, cwd=self.scratch, capture_output=True, text=True, timeout=PATIENCE_S
        )
        output = done.stdout + done.stderr
        if failed := done.returncode != 0 or "Traceback" in output:
            say(output)
        require(not failed, f"{self.name}: segviewer {arguments}")
        return output


def contents(path: Path) -> dict[Path, bytes]:
    files = (each for each in (path, *path.rglob("*")) if each.is_file())
    return {each.relative_to(path): each.read_bytes() for each in files}


def require_same(first: Path, second: Path) -> None:
    one, other = contents(first), contents(second)
    differing = sorted(str(name) for name in {*one, *other} if one.get(name) != other.get(name))
    claim = f"{first.name} and {second.name} have the same bytes (files: {len(one)})"
    require(one and not differing, f"{claim} {' '.join(differing[:10])}".strip())


def above_legend(snapshot: Path) -> bytes:
    """The legend's lettering depends on the system."""
    from PIL import Image

    with Image.open(snapshot) as picture:
        return picture.crop((0, 0, 1200, 800)).tobytes()


def pip_install(scratch: Path) -> Install:
    """The project as a wheel, over the very libraries that were bundled."""
    site = scratch / "pip-site"
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.check_call([*install, "--no-deps", "--target", str(site), str(ROOT)])
    return Install("pip", scratch, [f"PYTHONPATH={site}", sys.executable, "-m", "segviewer"])


def check_codecs(built: Install) -> None:
    """Compressed TIFF needs modules that PyInstaller cannot find by itself."""
    import numpy as np
    import tifffile

    mask = np.tri(32, dtype=np.uint8) * 255
    for name in ("lzw", "packbits", "zlib", "zstd", "lzma", "lerc", "png", "jpeg2000", "jpegxl"):
        for source in ("reference", "test"):
            (built.scratch / "tiffs" / source).mkdir(parents=True, exist_ok=True)
            tifffile.imwrite(built.scratch / f"tiffs/{source}/{name}.tif", mask, compression=name)
    built.run("score tiffs --strict")


def check_commands(built: Install, pip: Install) -> None:
    scratch = built.scratch
    (scratch / "own.py").write_text(REFINER, "utf-8")
    require("No window opened" in built.run("demo corpus --cases 12"), "the demo needs no display")
    shutil.move(scratch / "corpus" / "bundle", scratch / "demo-bundle")
    built.run("replay corpus --from raw --refiner guided-filter --as guided --jobs 2")
    built.run("replay corpus --from raw --refiner own.py:grow --as grown --jobs 2")
    # It is refused unless both installs take the refiner's source to be the same.
    pip.run("replay corpus --from raw --refiner guided-filter --as guided --jobs 2")
    pip.run("replay corpus --as guided --check")
    for each in (built, pip):
        each.run("cache --clear")
        each.run(f"export corpus --out {each.name}-bundle --masks --visuals picks --jobs 2")
        each.run(f"snapshot corpus --case 001-teapot --out {each.name}-snapshot.png")
    require_same(scratch / "build-bundle", scratch / "pip-bundle")
    pictures = [above_legend(scratch / f"{each.name}-snapshot.png") for each in (built, pip)]
    require(pictures[0] == pictures[1], "the snapshots have the same pixels")
    built.run("verify pip-bundle --corpus corpus --jobs 2")
    built.run("demo things --task instances --cases 4 --no-open")
    built.run("export things --out things-bundle --masks --visuals picks")
    built.run("figure things --out things.png")
    built.run("figure corpus --out figure.svg")
    built.run("figure corpus --out figure.pdf")
    require(b"/FontFile2" in (scratch / "figure.pdf").read_bytes(), "the figure embeds its font")
    check_codecs(built)
    # Help imports every command's module.
    built.run("--help")


@dataclass
class Screen:
    display: str
    folder: Path

    def xdotool(self, *arguments: str) -> str:
        env = os.environ | {"DISPLAY": self.display}
        command = ["xdotool", *arguments]
        return subprocess.run(command, env=env, capture_output=True, text=True).stdout.strip()

    def focus(self, title: str) -> None:
        found = wait_for(lambda: self.xdotool("search", "--onlyvisible", "--name", title), title)
        self.xdotool("windowfocus", "--sync", found.split()[0])

    def photograph(self, name: str) -> bytes:
        """Waits until the picture stands still, and saves it."""
        from PIL import ImageGrab

        def still() -> bytes | None:
            before = ImageGrab.grab(xdisplay=self.display).tobytes()
            time.sleep(STILL_S)
            picture = ImageGrab.grab(xdisplay=self.display)
            picture.crop(picture.getbbox()).save(self.folder / f"window-{name}.png")
            return before if picture.tobytes() == before else None

        return wait_for(still, f"the {name} to stand still") or b""


@contextmanager
def running(command: list[str], folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, cwd=folder) as process:
        try:
            yield process
        finally:
            process.kill()


def check_window(built: Install, display: str) -> None:
    scratch, screen = built.scratch, Screen(display, built.scratch)
    on_screen = f"DISPLAY={display}"
    report = built.run("doctor", on_screen)
    say(report)
    require("can open" in report, "doctor finds that a window can open")
    with running(built.command("demo shown --cases 12", on_screen), scratch) as window:
        screen.focus(".+ segviewer$")
        case = screen.photograph("case")
        screen.xdotool("key", "m")
        require(screen.photograph("overview") != case, "M turns the page")
        screen.xdotool("key", "ctrl+e")
        screen.focus("Export a bundle")
        screen.photograph("export")
        screen.xdotool("key", "Return")
        wait_for((scratch / "shown-bundle").exists, "the dialog's bundle")
        screen.photograph("exported")
        screen.xdotool("key", "Escape")
        window.terminate()
        require(window.wait(PATIENCE_S) == 0, "the window closes cleanly")
    # The window survives a failed import, and only logs it.
    require(not (built.home / "segviewer.log").exists(), "the window logged no error")
    built.run("verify shown-bundle")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, help="run the build in this system tree (as root)")
    root = parser.parse_args().root
    if missing := [name for name in ("Xvfb", "xdotool") if not shutil.which(name)]:
        parser.error(f"install {' and '.join(missing)} first")
    if not build.FOLDER.is_dir():
        parser.error("run packaging/build.py first")
    python = build.build_python()
    if Path(sys.prefix) != python.parent.parent:
        return bootstrap.run([str(python), __file__, *sys.argv[1:]])
    if root:
        root = root.resolve()
        require(not any(root.glob("usr/**/*bin/python*")), f"{root} holds no Python")
    scratch = Path(tempfile.mkdtemp(prefix="segviewer-check-"))
    say(f"Results and screenshots go to {scratch}")
    copy = shutil.copytree(build.FOLDER, scratch / "program", symlinks=True)
    try:
        built = Install("build", scratch, [str(copy / "segviewer")], root)
        check_commands(built, pip_install(scratch))
        with bootstrap.virtual_display() as display:
            require(display, "Xvfb starts")
            check_window(built, str(display))
    finally:
        shutil.rmtree(copy)
    say(f"The build works. Look at the screenshots in {scratch}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
