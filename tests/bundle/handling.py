"""Corpora of every task, and ways to read and edit the bundles made from them."""

import csv
import hashlib
import json

import numpy as np

import segviewer
from segviewer.model.review import Reviewer
from segviewer.model.staleness import mask_hashes
from segviewer.review.records import new_record
from segviewer.workspace.evaluation import open_evaluation
from tests.corpora import CASES, REFERENCE, rectangle, save, write_corpus

PAIR = ("raw", "test")


def label_map(box):
    """Class 1 in the box, a small class 2 that follows its corner, and an ignored top row."""
    labels = rectangle(*box) // 255
    labels[box[1] : box[1] + 4, box[0] : box[0] + 4] = 2
    labels[0] = 255
    return labels


def matte(box):
    left, top, right, bottom = box
    inner = rectangle(left + 2, top + 2, right - 2, bottom - 2)
    return np.maximum(rectangle(*box) // 255 * 150, inner)


def write_task_corpus(root, task, config=""):
    """The rectangles of `tests.corpora`, as any task. `config` may open with protocol keys."""
    head = f'task = "{task}"\n'
    if task == "labels":
        head += 'classes = { 0 = "ground", 1 = "box", 2 = "corner" }\n[protocol]\nignore = 255\n'
    else:
        head += "[protocol]\n"
    write_corpus(root, head + config)
    draw = {"labels": label_map, "matte": matte}.get(task)
    for case_id, case in CASES.items() if draw else ():
        for source, box in (("reference", REFERENCE), *((name, case[name]) for name in PAIR)):
            save(root / source / f"{case_id}.png", draw(box))
    return root


def export(corpus, target, **options):
    with segviewer.open(corpus) as workspace:
        workspace.export(target, **options)
    return target


def review(corpus, case_id, action, reviewer="reviewer A", **fields):
    evaluation = open_evaluation(corpus)
    masks = mask_hashes(evaluation.score(), case_id, PAIR)
    evaluation.journal.append(
        new_record(Reviewer(reviewer), action, PAIR, case_id=case_id, masks=masks, **fields)
    )
    evaluation.close()


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def document(path):
    return json.loads(path.read_bytes())


def contents(folder):
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def fit_checksums(bundle):
    """What a careful forger would do after an edit."""
    files = {name: hashlib.sha256(data).hexdigest() for name, data in contents(bundle).items()}
    files.pop("checksums.json", None)
    (bundle / "checksums.json").write_text(json.dumps({"algorithm": "sha256", "files": files}))


def shown(bundle):
    """The illustrated cases, each with its role."""
    cases = document(bundle / "visuals/manifest.json")["cases"]
    return {case["case_id"]: case["selection_role"] for case in cases}
