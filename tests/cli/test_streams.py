"""The command's output where the standard streams are not a UTF-8 terminal."""

import os
import subprocess
import sys

import pytest


def test_redirected_output_is_utf8_whatever_the_locale(corpus):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, "-m", "segviewer", "score", corpus]
    done = subprocess.run(command, env=environment, capture_output=True, check=True)
    text = done.stdout.decode("utf-8")
    assert "↑" in text and "\\u" not in text


@pytest.mark.parametrize("stream", ["stderr", "stdout"])
def test_a_command_runs_without_a_stream(corpus, tmp_path, stream):
    program = f"import sys; sys.{stream} = None; from segviewer.cli import main; main()"
    command = [sys.executable, "-c", program, "export", corpus, "--out", tmp_path / "bundle"]
    subprocess.run(command, capture_output=True, check=True)
    assert (tmp_path / "bundle" / "checksums.json").exists()
