"""What the cache and `Results` rely on, for every counter of every scorer."""

import pickle
from dataclasses import replace
from typing import get_args

import msgspec
import numpy as np
import pytest

from segviewer.engine.counts import stage_counts
from segviewer.model.config import SourceSpec
from segviewer.model.counter import Count, Counter, Measurement, Pooling
from segviewer.model.protocol import ScoringProtocol, TaskName
from segviewer.pixels.decode import Raster
from segviewer.tasks import TASKS, make_task, parity_task
from segviewer.tasks.mask_scorer import IOU
from segviewer.tasks.scorer import CaseLayers
from segviewer.tasks.sweeps import threshold_sweep, tolerance_sweep
from tests.corpora import rectangle

LAYERS = CaseLayers(rectangle(14, 6, 40, 34) // 255, rectangle(20, 10, 44, 38) // 255)
OTHER_SETTINGS = {"tolerance": 5, "ignore": 1, "band_width": 3, "omit_classes": (0,)}


def with_every_metric(name, **settings):
    optional = make_task(name, ScoringProtocol()).scorer.optional_metrics
    wanted = tuple(metric.id for metric in optional)
    return make_task(name, ScoringProtocol(metrics=wanted, **settings))


MAKERS = {
    **{name: lambda name=name, **s: with_every_metric(name, **s) for name in TASKS},
    **{f"{n} parity": lambda n=n, **s: parity_task(with_every_metric(n, **s)) for n in TASKS},
    "mask tolerances": lambda **s: tolerance_sweep(with_every_metric("mask", **s)),
    "labels tolerances": lambda **s: tolerance_sweep(with_every_metric("labels", **s)),
    "thresholds": lambda **s: threshold_sweep(with_every_metric("mask", **s), inverted=False),
}
every_scorer = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


def counted(task):
    # As levels, the same prediction needs its full scale.
    is_soft = task.kind.name == "levels"
    layers = CaseLayers(LAYERS.prediction * 255, LAYERS.reference) if is_soft else LAYERS
    if task.kind.lists_objects:
        files = (Raster(each, "sample") for each in (LAYERS.prediction, LAYERS.reference))
        kind = make_task("instances", ScoringProtocol()).kind
        read = [kind.read(file, SourceSpec(""), is_reference=False) for file in files]
        layers = CaseLayers(read[0].pixels, read[1].pixels)
    return task.scorer.count(layers, task.scorer.counters)


def types_of(counts):
    return {name: type(value) for name, value in counts.items()}


def test_every_task_can_be_named_in_a_configuration():
    assert set(get_args(TaskName)) == set(TASKS)


@every_scorer
def test_a_counter_yields_what_it_declares_under_names_of_its_own(make):
    task = make()
    results, names = counted(task), []
    for counter in task.scorer.counters:
        found = results[counter.id]
        assert types_of(found.counts) == {count.name: count.type for count in counter.counts}
        for counts in found.classes.values():
            assert types_of(counts) == {count.name: count.type for count in counter.class_counts}
        assert set(found.tables) <= {table.name for table in counter.tables}
        names += [("count", count.name) for count in counter.counts]
        names += [("class", count.name) for count in counter.class_counts]
        names += [("table", table.name) for table in counter.tables]
    assert len(set(names)) == len(names)


@every_scorer
def test_a_metric_needs_only_the_counters_that_it_names(make):
    task = make()
    results = counted(task)
    everything = Measurement.merged(results.values())
    for metric in task.metrics:
        own = Measurement.merged(results[counter.id] for counter in metric.counters)
        assert metric.formula(own) == metric.formula(everything)


@every_scorer
def test_a_setting_that_changes_a_result_changes_its_key(make):
    task = make()
    results = counted(task)
    keys = {c.id: msgspec.msgpack.encode(c.key(task.protocol)) for c in task.scorer.counters}
    for setting, value in OTHER_SETTINGS.items():
        other = make(**{setting: value})
        other_results = counted(other)
        for counter in other.scorer.counters:
            if msgspec.msgpack.encode(counter.key(other.protocol)) == keys[counter.id]:
                assert other_results[counter.id] == results[counter.id], (counter.id, setting)


def test_a_key_follows_the_revision_and_only_its_own_settings():
    def keys(**settings):
        task = with_every_metric("mask", **settings)
        return {counter.id: counter.key(task.protocol) for counter in task.scorer.counters}

    usual, wider = keys(), keys(tolerance=5)
    assert [name for name in usual if usual[name] != wider[name]] == ["mask_overlap"]
    (overlap,) = IOU.counters
    assert replace(overlap, revision=2).key(ScoringProtocol()) != usual["mask_overlap"]


@pytest.mark.parametrize(
    ("metrics", "added"), [((), []), (("dice",), []), (("hd95", "assd"), ["mask_distances"])]
)
def test_only_the_counters_of_wanted_metrics_run(metrics, added):
    task = make_task("mask", ScoringProtocol(metrics=metrics))
    assert list(counted(task)) == ["mask_overlap", *added]


@every_scorer
def test_a_task_reaches_a_worker_after_it_was_used(make):
    task = make()
    results = counted(task)
    copy = pickle.loads(pickle.dumps(task))
    assert copy == task
    assert counted(copy) == results


def test_a_count_pools_as_declared_whatever_its_name():
    counts = Count("max_tries"), Count("deepest", float, Pooling.MAX)
    counter = Counter("probe", count=None, counts=counts)
    rows = {"counts/max_tries": np.array([3, 2]), "counts/deepest": np.array([-4.0, -0.5])}
    pooled = stage_counts([(counter, rows)], np.array([0, 1]), cases=3).pooled(np.ones(3, bool))
    assert pooled.counts == {"max_tries": 5, "deepest": -0.5}
