"""Ways to run the engine and to compare what it gives."""

from pathlib import Path
from types import SimpleNamespace

from segviewer.engine.reading import LayerReader
from segviewer.engine.runner import Runner
from segviewer.support.progress import no_progress
from segviewer.tasks.scorer import Scorer
from segviewer.workspace.evaluation import open_evaluation
from segviewer.workspace.measurer import Measurer
from segviewer.workspace.settings import Settings


def opened(corpus, jobs=1, **settings):
    return open_evaluation(corpus, Settings(**settings), Runner(jobs))


def scored(corpus, jobs=1, progress=no_progress, **settings):
    """As a new process would: only what is on disk is reused."""
    return opened(corpus, jobs, **settings).score(progress)


def uncached(corpus, **settings):
    return Measurer(None, Runner(1)).score(opened(corpus, **settings).corpus, no_progress)


def everything(results):
    """All that results hold, as plain values that are equal only if the bits are."""
    return {
        "cases": list(results.case_ids),
        "sizes": results.sizes.tolist(),
        "problems": results.problems,
        "layers": {
            name: (
                column.pixels_sha256.tobytes(),
                column.source_sha256.tobytes(),
                [column.kinds[kind] if kind >= 0 else None for kind in column.kind],
            )
            for name, column in results.layers.items()
        },
        "stages": {
            name: (
                stage.scored.tolist(),
                [(key, values.tolist()) for key, values in stage.whole.counts.items()],
                [(key, values.tobytes()) for key, values in stage.whole.scores.items()],
                [(key, values.tobytes()) for key, values in stage.per_class.scores.items()],
                [stage.measurement(index) for index in range(len(results))],
            )
            for name, stage in results.stages.items()
        },
    }


def iou(results, case_id, stage):
    return results.score(results.index_of[case_id], stage, "iou")


def files_in(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def uncached_export(cli, monkeypatch, corpus, folder, *options):
    """The files of a bundle that is made in this process from an empty cache."""
    with monkeypatch.context() as patch:
        patch.setenv("SEGVIEWER_CACHE", str(folder / "cache"))
        run = cli("export", corpus, "--out", folder / "bundle", "--jobs", 1, *options)
    assert run.code == 0, run.err
    return files_in(folder / "bundle")


def watch_work(monkeypatch):
    """From now on, lists the files that are `read` and the masks `measured` in this process."""
    work = SimpleNamespace(read=[], measured=[], counters=set())
    read, count = LayerReader.read, Scorer.count

    def watched_read(reader, locator, *arguments):
        work.read.append(locator.label)
        return read(reader, locator, *arguments)

    def watched_count(scorer, layers, counters):
        work.measured.append(layers.prediction)
        work.counters.update(counter.id for counter in counters)
        return count(scorer, layers, counters)

    monkeypatch.setattr(LayerReader, "read", watched_read)
    monkeypatch.setattr(Scorer, "count", watched_count)
    return work
