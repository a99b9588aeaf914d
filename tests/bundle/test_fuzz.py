"""However a bundle is mangled, the answer is a verdict or a two-line error, never a traceback."""

import json
import os
import random
from contextlib import suppress

import pytest

import segviewer
from tests.bundle.handling import export, fit_checksums, review, write_task_corpus

pytestmark = pytest.mark.slow

ROUNDS = int(os.environ.get("SEGVIEWER_FUZZ_ROUNDS", "24"))
ODD_VALUES = (None, True, -1, 0, 2**40, 2**70, 1e308, -0.5, "", "raw", "../x", "ab", [], {}, [[]])
DOCUMENTS = ("specification.json", "per-case.json", "aggregate.json", "visuals/manifest.json")
GATES = """
[[gate]]
metric = "agreement"
parity = ["raw", "test"]
min = 0.5
by = "track"
"""


def mangle(value, chance):
    """Changes, removes or repeats one thing, as likely near the top as deep down."""
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if isinstance(value[key], dict | list) and value[key] and chance.random() < 0.85:
        mangle(value[key], chance)
    elif chance.random() < 0.2:
        del value[key]
    elif isinstance(value, list) and chance.random() < 0.3:
        value.append(value[key])
    else:
        alike = [each for each in ODD_VALUES if type(each) is type(value[key])]
        value[key] = chance.choice(alike if alike and chance.random() < 0.6 else ODD_VALUES)


@pytest.mark.parametrize("task", ["mask", "labels", "matte"])
def test_mangled_json(task, tmp_path, cli):
    corpus = write_task_corpus(tmp_path / "corpus", task, GATES)
    (corpus / "test/same.png").unlink()
    review(corpus, "worse", "verdict", verdict="worse")
    bundle = export(corpus, tmp_path / "bundle", masks=True, visuals="picks")
    chance, codes = random.Random(task), []
    for number in range(ROUNDS):
        path = bundle / DOCUMENTS[number % len(DOCUMENTS)]
        original = path.read_bytes()
        value = json.loads(original)
        mangle(value, chance)
        path.write_text(json.dumps(value))
        fit_checksums(bundle)
        codes.append(cli("verify", bundle, *["--corpus", corpus] * (number % 3 == 0)).code)
        if codes[-1] == 0:
            assert cli("score", bundle).code in (0, 2)
        path.write_bytes(original)
    assert codes.count(1) > ROUNDS // 2


def test_mangled_zip(corpus, tmp_path):
    bundle = export(corpus, tmp_path / "bundle.zip")
    original, digest, chance = (
        bundle.read_bytes(),
        segviewer.verify(bundle).digest,
        random.Random(0),
    )
    for number in range(2 * ROUNDS):
        data = bytearray(original)
        # Most of a zip's structure is in its last kilobyte.
        data[-chance.randrange(1, 900 if number % 2 else len(data))] ^= 1 << chance.randrange(8)
        bundle.write_bytes(data)
        with suppress(segviewer.InputError):
            found = segviewer.verify(bundle)
            assert not found.ok or found.digest == digest
