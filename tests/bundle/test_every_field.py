"""Edits every field of every file in turn, and holds the accepted edits to the manual's list.

The forger fits the checksums. After editing a JSON file, they would also write the CSV files and
the summaries again, so faults in those do not count against such an edit.
"""

import csv
import hashlib
import io
import json
import pickle
import re

import numpy as np
import pytest
from PIL import Image

import segviewer
from segviewer.bundle.checks import restatements
from segviewer.bundle.checks.arithmetic import ArithmeticCheck
from segviewer.bundle.checks.pixels import PixelCheck
from segviewer.bundle.container import open_reader
from segviewer.bundle.recorded_only import RECORDED_ONLY
from segviewer.bundle.recount.rules import Rules
from segviewer.bundle.schema import Mismatch
from segviewer.engine.runner import Runner
from segviewer.support.errors import InputError
from segviewer.support.progress import no_progress
from tests.bundle.handling import contents, export, review
from tests.compat.samples import copy_corpus
from tests.conftest import ROOT

BY_NAME = re.compile(
    r"\b(sources|layers|stages|masks|recomputed_metrics|assets|classes)\.(?!images)[^.]+"
)
DOCUMENTS = ("specification.json", "per-case.json", "aggregate.json")


def leaves(value, trail=()):
    """The keys and indices that lead to each field. An empty list or object is a field too."""
    if isinstance(value, dict | list) and value:
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from leaves(value[key], (*trail, key))
    else:
        yield trail


def altered(value):
    """Another value that is as plausible as can be."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + 1
    if isinstance(value, float):
        return value * 0.999 or 0.001
    if isinstance(value, str):
        others = {"PASS": "FAIL", "FAIL": "PASS", "raw": "test", "test": "raw", "worse": "better"}
        return others.get(value, value[:-1] + ("b" if value.endswith("a") else "a"))
    return 0.5 if value is None else ["added"] if value == [] else {"added": "added"}


def json_edits(data):
    for trail in leaves(json.loads(data)):

        def edit(trail=trail):
            holder = whole = json.loads(data)
            for key in trail[:-1]:
                holder = holder[key]
            holder[trail[-1]] = altered(holder[trail[-1]])
            return json.dumps(whole).encode()

        yield ".".join(key.replace(".", "_") for key in trail if isinstance(key, str)), edit


def csv_edits(data):
    header, first, *rest = csv.reader(io.StringIO(data.decode()))
    for at, name in enumerate(header):

        def edit(at=at):
            text, row = io.StringIO(), [*first[:at], first[at] + "1", *first[at + 1 :]]
            csv.writer(text, lineterminator="\n").writerows([header, row, *rest])
            return text.getvalue().encode()

        yield name, edit


def text_edits(data):
    """One edit for each kind of line that holds a figure or a verdict, by how the line starts."""
    for found in re.finditer(rb"^([^\n]{0,6}?)[^\n]*?(\d\.\d|PASS|FAIL|h\d|text)", data, re.M):
        at = found.end()
        yield found[0][:6].decode(errors="ignore"), lambda at=at: data[:at] + b"1" + data[at:]


def picture_edits(data):
    def edit():
        pixels, file = np.array(Image.open(io.BytesIO(data))), io.BytesIO()
        pixels[20, 30] ^= 255 if pixels.dtype == np.uint8 else True
        Image.fromarray(pixels).save(file, "PNG")
        return file.getvalue()

    yield "pixels", edit


EDITS = {"json": json_edits, "csv": csv_edits, "png": picture_edits}


def is_restatement(failure):
    return str(failure).partition(": ")[0].endswith((".csv", ".md", ".html"))


def is_accepted(bundle, name):
    def counts(failure):
        return not (name.endswith(".json") and is_restatement(failure))

    try:
        # The first fault is enough, and most edits never get as far as the pixels.
        with open_reader(bundle) as reader:
            arithmetic = ArithmeticCheck(reader, Runner(1), no_progress)
            if any(map(counts, arithmetic.findings())):
                return False
            pixels = PixelCheck(
                arithmetic.bundle, reader, no_progress, runner=Runner(1), original=None
            )
            order = -1 if name.startswith("visuals/") else 1
            if any(any(check) for check in pixels.findings()[::order]):
                return False
    except (Mismatch, InputError):
        return False
    return not any(map(counts, segviewer.verify(bundle).failures))


def entry_for(file, path):
    for entry in RECORDED_ONLY:
        for pattern in entry.fields.get(file, ()):
            if re.match(re.escape(pattern).replace(r"\*", "[^.]+") + r"(\.|$)", path):
                return entry.label
    return None


class Forger:
    def __init__(self):
        self.tried = set()
        self.accepted = {}
        """By the label of its entry in the list, or else by file and path."""

    def try_each_field(self, bundle):
        files = contents(bundle)
        listed = json.loads(files.pop("checksums.json"))
        for name, data in files.items():
            for path, edit in EDITS.get(name.rpartition(".")[2], text_edits)(data):
                entry = entry_for(name, path)
                # One accepted edit shows that an entry of the list is needed.
                if entry in self.accepted or not self._is_new(name, path):
                    continue
                forged = edit()
                assert forged != data
                (bundle / name).write_bytes(forged)
                fitted = listed["files"] | {name: hashlib.sha256(forged).hexdigest()}
                (bundle / "checksums.json").write_text(json.dumps(listed | {"files": fitted}))
                if is_accepted(bundle, name):
                    self.accepted[entry or f"{name}: {path}"] = path
            (bundle / name).write_bytes(data)

    def _is_new(self, name, path):
        """The same field of another case, stage, class or illustration is not tried again."""
        file = re.sub(r"^masks/.*|(?<=visuals/).*/(raw|test)?", "", name)
        field = file, path if name == "aggregate.json" else BY_NAME.sub(r"\1.*", path)
        is_new = field not in self.tried
        self.tried.add(field)
        return is_new


def bundles(folder, cli):
    for task in ("labels", "matte", "commands", "mask"):
        corpus = copy_corpus(task, folder)
        if task == "mask":
            (corpus / "test/same.png").write_bytes(b"not a picture")
            review(corpus, "worse", "heading", text="It spills")
        yield export(corpus, folder / f"{task}-bundle", masks=True, visuals="picks")
    yield export(copy_corpus("coco", folder), folder / "coco-bundle")
    assert cli("export", corpus, "--out", folder / "subset", "--where", "track=object").code == 0
    yield folder / "subset"


@pytest.fixture
def remembered(monkeypatch):
    """Most edits leave the inputs of the two slowest steps as they were."""

    def remember(owner, name, key):
        compute, known = getattr(owner, name), {}

        def once(*arguments):
            if (inputs := key(*arguments)) not in known:
                known[inputs] = compute(*arguments)
            return known[inputs]

        monkeypatch.setattr(owner, name, once)

    def of_records(rules, records):
        return pickle.dumps((records.spec, records.problems, records.cases, records.detections))

    def of_bundle(bundle, aggregate):
        return repr(bundle.manifest), *((bundle.path / name).read_bytes() for name in DOCUMENTS)

    remember(Rules, "aggregate", of_records)
    remember(restatements, "_written_again", of_bundle)


def test_only_the_listed_fields_can_be_edited(tmp_path, cli, remembered):
    forger = Forger()
    for bundle in bundles(tmp_path, cli):
        forger.try_each_field(bundle)
    assert len(forger.tried) > 600
    assert sorted(forger.accepted) == sorted(entry.label for entry in RECORDED_ONLY)


def test_the_manual_prints_the_list():
    manual = (ROOT / "docs/bundles.md").read_text("utf-8")
    table = manual.partition("### Recorded only")[2].partition("\n#")[0]
    printed = [line for line in table.splitlines() if line.startswith("| ")][1:]
    expected = []
    for entry in RECORDED_ONLY:
        fields = "; ".join(
            f"`{file}`: {', '.join(f'`{path}`' for path in paths)}"
            for file, paths in entry.fields.items()
        )
        compared = "Yes" if entry.is_in_corpus else "No"
        expected.append(f"| {entry.label[0].upper()}{entry.label[1:]} | {fields} | {compared} |")
    assert printed == expected
