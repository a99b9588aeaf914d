import textwrap

import pytest

HEADER = """\
import os, sys, time
from pathlib import Path
import numpy as np

HERE = Path(__file__).parent
(HERE / "imported").touch()

def refine(photo, mask, **parameters):
    # The fixture's photos differ in their blue: this is the case's number, from 0 to 5.
    number = (int(photo[0, 0, 2]) - 100) // 10
    with open(HERE / "calls", "a") as calls:
        calls.write(f"{number}\\n")
"""


@pytest.fixture
def refiner(tmp_path):
    """Writes a refiner with the given body, and gives its name. It logs its calls in `calls`."""

    def write(body="return mask"):
        path = tmp_path / "own.py"
        path.write_text(HEADER + textwrap.indent(textwrap.dedent(body), "    "), encoding="utf-8")
        return f"{path}:refine"

    return write


@pytest.fixture
def run_replay(cli, corpus):
    def run(refiner, *more, name="new", parent="raw", at=corpus):
        arguments = "--from", parent, "--refiner", refiner, "--as", name, "--jobs", 1
        return cli("replay", at, *arguments, *more)

    return run
