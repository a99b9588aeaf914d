"""Tries a refiner on one case, and stores nothing."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from segviewer.engine.runner import Runner
from segviewer.model.case import CasePixels
from segviewer.model.config import SourceSpec
from segviewer.pixels.decode import decode_raster
from segviewer.replay.call import Job
from segviewer.replay.parent import OpenCorpus
from segviewer.replay.request import ReplayRequest, check_request
from segviewer.replay.workers import run_refiner
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress


def preview(
    evaluation: OpenCorpus, requests: Sequence[ReplayRequest], case_id: str, progress: Progress
) -> CasePixels:
    """The case's pixels, with a layer for each request under the name of its stage."""
    parent, kind = requests[0].parent, evaluation.corpus.task.kind
    pixels = evaluation.load(case_id, [parent], None, photo=True)
    if parent not in pixels.layers:
        raise InputError(f"{parent} has no usable mask for {case_id}.", "Go to another case.")
    layers = dict(pixels.layers)
    for done, request in enumerate(requests):
        recipe = check_request(evaluation, request)
        if recipe.refiner.uses_photo and pixels.photo is None:
            raise InputError(f"{case_id} has no usable photo.", "Go to another case.")
        job = Job(case_id, pixels.photo if recipe.refiner.uses_photo else None, layers[parent])
        heartbeat = partial(progress, "Trying it", done, len(requests))
        with closing(run_refiner(recipe, [job], Runner(1), heartbeat, 1)) as answers:
            refined = next(answers)
        if refined.error:
            raise InputError(*refined.error)
        reading = kind.read(decode_raster(refined.png), SourceSpec(""), is_reference=False)
        layers[request.name] = reading.pixels
    return replace(pixels, layers=layers)
