"""Measures speed and memory against the targets, and prints one Markdown table.

Each `bench_*.py` here has `rows(quick)`, which yields (work, measured, target, met). `met` is None
for a row that could not be measured. The exit code is 1 if any target is missed.
"""

import argparse
import compileall
import importlib
import os
import platform
import sys
import sysconfig
import time
from pathlib import Path

import psutil

import segviewer
from segviewer.engine.processes import available_cores

PARTS = [path.stem for path in sorted(Path(__file__).parent.glob("bench_*.py"))]
ONLY_IF_NAMED = {"bench_million"}


def hardware():
    processor = platform.processor() or platform.machine()
    if os.path.exists("/proc/cpuinfo"):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
        processor = next(names, processor)
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{processor}, {available_cores()} cores, {memory:.0f} GiB, "
        f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"
    )


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
    parser.add_argument(
        "parts", nargs="*", help=f"any of {', '.join(PARTS)}; default: all but million"
    )
    parser.add_argument("--quick", action="store_true", help="skip the largest corpora")
    given = parser.parse_args()
    parts = [f"bench_{name.removeprefix('bench_').removesuffix('.py')}" for name in given.parts]
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no {min(unknown)}; choose from {', '.join(PARTS)}")
    # As pip does on installing. Under PYTHONDONTWRITEBYTECODE every launch would compile anew.
    for folder in (Path(segviewer.__file__).parent, sysconfig.get_path("purelib")):
        compileall.compile_dir(folder, quiet=2, workers=0)
    print("| Work | Measured | Target | Met |\n|---|---|---|---|", flush=True)
    missed, durations = False, []
    for part in parts or [part for part in PARTS if part not in ONLY_IF_NAMED]:
        started = time.monotonic()
        module = importlib.import_module(f"tests.benchmarks.{part}")
        for work, measured, target, met in module.rows(given.quick):
            verdict = "not measured" if met is None else "yes" if met else "**no**"
            print(f"| {work} | {measured} | {target} | {verdict} |", flush=True)
            missed |= met is not None and not met
        durations.append(f"{part} took {time.monotonic() - started:.0f} s")
    print(f"\nHardware: {hardware()}.")
    print("; ".join(durations), file=sys.stderr)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
