"""The commands demo: each display is drawn flat and rich, with the same twelve commands."""

import json
from functools import partial

import numpy as np

from segviewer.demo.corpora.encoding import as_grey_png, as_jpeg, as_png
from segviewer.demo.corpora.recipe import Blueprint, Piece
from segviewer.demo.drawing.render import render
from segviewer.demo.drawing.scene import SyntheticScene
from segviewer.demo.plan import credit_tags
from segviewer.demo.referring.following import follow_keywords, repair
from segviewer.demo.referring.script import COMMANDS_PER_PICTURE, Request, requests
from segviewer.demo.referring.segments import colour_segments
from segviewer.demo.scenery.display import Thing, display

_STYLES = ("flat", "rich")

_CONFIGURATION = """\
name = "segviewer-commands-demo"
task = "commands"
reference = "commands.jsonl"
scope = "Synthetic scenes drawn by segviewer. They show the tool and say nothing of real photos."
limitations = [
    "Every picture is synthetic, and its instance map comes from the drawn geometry.",
    "The commands come from a few templates, which the stages' rules were written for.",
    "A scene's flat and rich pictures share their geometry, but intervals resample them apart.",
]

[stages]
raw = { path = "raw", about = "Keyword parser over colour segments" }
test = { path = "test", about = "Rules on raw: negation, synonyms, and no answer without a match" }

[protocol]
held_out_families = { paraphrase = "It asks twice for one target, which would count double." }

[[gate]]
metric = "giou"
compare = ["raw", "test"]
min_gain = 0.02

[[gate]]
metric = "n_acc"
stage = "test"
min = 0.9

[[gate]]
metric = "paired_correct"
compare = ["raw", "test"]
min_gain = 0.0
by = "render_style"
"""


def _picture_files(
    scene: SyntheticScene, things: list[Thing], asked: list[Request], flat: bool
) -> list[bytes]:
    drawn = render(scene, flat=flat)
    jpeg, photo = as_jpeg(drawn.photo)
    instance_map = sum(drawn.mask(thing.instance) * np.uint8(thing.number) for thing in things)
    files, segments = [jpeg, as_png(np.asarray(instance_map, np.uint8))], colour_segments(photo)
    for request in asked:
        raw = follow_keywords(request.text, segments, photo)
        files += [as_grey_png(raw), as_grey_png(repair(request.text, segments, raw))]
    return files


def blueprint(cases: int, seed: int) -> Blueprint:
    """As many whole scenes as come nearest to `cases` commands."""
    lines, pieces = [], []
    for number in range(1, max(1, round(cases / COMMANDS_PER_PICTURE / len(_STYLES))) + 1):
        rng = np.random.default_rng([seed, number])
        scene, things = display(rng)
        asked = requests(things, rng)
        for style in _STYLES:
            picture = f"{number:03d}-{style}"
            paths = [f"images/{picture}.jpg", f"instances/{picture}.png"]
            commands = [
                {"id": f"{at:02d}", **request._asdict(), "pair": request.family}
                for at, request in enumerate(asked, 1)
            ]
            record = {"id": picture, "image": paths[0], "instance_map": paths[1]}
            record |= {"render_style": style, **credit_tags(f"Display, {style}", number, seed)}
            lines.append(json.dumps({**record, "commands": commands}) + "\n")
            paths += [f"{s}/{picture}-{c['id']}.png" for c in commands for s in ("raw", "test")]
            make = partial(_picture_files, scene, things, asked, style == "flat")
            pieces.append(Piece(paths, make))
    return Blueprint(_CONFIGURATION, "commands.jsonl", "".join(lines).encode(), pieces)
