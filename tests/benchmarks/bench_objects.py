"""Whole photos of objects, as whole processes with an empty cache, beside two COCO scorers."""

import importlib.util

import numpy as np
from PIL import Image

from tests.benchmarks.bench_engine import GIGABYTE, described, megabytes
from tests.benchmarks.coco_corpus import write_coco_corpus
from tests.benchmarks.corpora import kept
from tests.benchmarks.measuring import cost_of, cost_of_python, empty_home, warmed

PEER = """
import sys
{imports}
truth = COCO(sys.argv[1])
run = COCOeval(truth, truth.{load}(sys.argv[2]), "segm")
run.evaluate()
run.accumulate()
run.summarize()
"""
PYCOCOTOOLS = PEER.format(
    imports="from pycocotools.coco import COCO\nfrom pycocotools.cocoeval import COCOeval",
    load="loadRes",
)
HOTCOCO = PEER.format(imports="from hotcoco import COCO, COCOeval", load="load_res")


def rows(quick):
    yield from peer_rows(1 if quick else 3)
    yield many_objects_row()
    if not quick:
        yield val2017_row()


def detections(photos):
    def write(folder):
        write_coco_corpus(folder, photos, photos * 74 // 10, results_per_photo=100)

    return warmed(kept(f"detections-{photos}", write))


def scoring_cost(*arguments):
    with empty_home() as home:
        return cost_of(home, "score", *arguments, "--task", "instances")


def peer_rows(repeats):
    corpus = detections(500)
    files = corpus / "instances.json", corpus / "test.json"
    peers = {"pycocotools": PYCOCOTOOLS}
    if importlib.util.find_spec("hotcoco"):
        peers["hotcoco"] = HOTCOCO
    seconds = {name: [] for name in ("ours", *peers)}
    for _ in range(repeats):
        sources = "--reference", files[0], "--stage", f"test={files[1]}"
        seconds["ours"].append(scoring_cost(corpus, *sources).seconds)
        for name, script in peers.items():
            with empty_home() as home:
                seconds[name].append(cost_of_python(home, "-c", script, *files).seconds)
    best = {name: min(each) for name, each in seconds.items()}
    ratio = best["pycocotools"] / best["ours"]
    measured = f"{ratio:.2f}× ({best['ours']:.1f} s against {best['pycocotools']:.1f} s)"
    if "hotcoco" in best:
        measured += f"; {best['hotcoco'] / best['ours']:.2f}× as fast as hotcoco"
    work = "`score --task instances`, 500 photos with 100 results each"
    yield work, measured, "at least 3× as fast as pycocotools", ratio >= 3


def val2017_row():
    cost = scoring_cost(detections(5_000))
    work = "The same for 5,000 photos and two stages, intervals included"
    is_met = cost.seconds < 90 and cost.peak_bytes < 1.5 * GIGABYTE
    return work, f"{described(cost)}; {megabytes(cost)}", "under 90 s and 1.5 GB", is_met


def write_cells(folder):
    """6,000 squares on one picture, numbered otherwise and moved in each stage."""
    ids = np.arange(1, 6001, dtype=np.uint16).reshape(60, 100).repeat(20, 0).repeat(20, 1)
    ids[np.arange(1200) % 20 > 15] = 0
    ids[:, np.arange(2000) % 20 > 15] = 0
    for name, shift in (("reference", 0), ("raw", 3), ("test", 1)):
        (folder / name).mkdir()
        renumbered = np.where(ids, (ids + 7 * shift) % 6000 + 1, 0).astype(np.uint16)
        Image.fromarray(np.roll(renumbered, (shift, shift), (0, 1))).save(folder / name / "a.png")
    (folder / "segviewer.toml").write_text('task = "instances"')


def many_objects_row():
    cost = scoring_cost(kept("cells", write_cells))
    measured = f"{megabytes(cost)}; {described(cost)}"
    return "6,000 objects on one photo", measured, "under 400 MB", cost.peak_bytes < 400 * 10**6
