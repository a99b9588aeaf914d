"""Feeds a frozen stage's cases to a refiner, for a replay and its check alike."""

from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from segviewer.engine.runner import Runner
from segviewer.model.case import CasePixels
from segviewer.model.config import PHOTOS
from segviewer.model.results import Results
from segviewer.replay.call import Job, Recipe, Refined
from segviewer.replay.workers import run_refiner
from segviewer.sources.base import Corpus
from segviewer.support.progress import Progress


class OpenCorpus(Protocol):
    """What a replay needs of `workspace.evaluation.Evaluation`, which documents each member."""

    @property
    def path(self) -> Path: ...

    @property
    def corpus(self) -> Corpus: ...

    @property
    def runner(self) -> Runner: ...

    @property
    def is_editable(self) -> bool: ...

    def score(self, progress: Progress = ...) -> Results: ...

    def load(
        self, case_id: str, stages: Collection[str], results: Results | None, *, photo: bool = ...
    ) -> CasePixels: ...

    def reloaded(self) -> Self: ...


@dataclass(frozen=True)
class FrozenParent:
    """A stage as it was scored: a mask that no longer has its hash reaches no refiner."""

    evaluation: OpenCorpus
    results: Results
    stage: str
    recipe: Recipe

    def hashes(self, case_id: str) -> tuple[str, str]:
        """The hashes of the mask's pixels and, if the refiner sees it, of the photo's file."""
        index, layers = self.results.index_of[case_id], self.results.layers
        sees_photo = self.recipe.refiner.uses_photo and PHOTOS in layers
        photo = layers[PHOTOS].source_hash(index) if sees_photo else None
        return layers[self.stage].pixels_hash(index) or "", photo or ""

    def refined(
        self, case_ids: Sequence[str], heartbeat: Callable[[], None]
    ) -> Generator[Refined, None, None]:
        """An answer for every case, in any order. Close it to end the workers."""
        unusable: list[Refined] = []

        def jobs() -> Iterator[Job]:
            for case_id in case_ids:
                job = self._job(case_id)
                if isinstance(job, Job):
                    yield job
                else:
                    unusable.append(job)
                    heartbeat()

        runner = self.evaluation.runner
        with closing(run_refiner(self.recipe, jobs(), runner, heartbeat, len(case_ids))) as answers:
            yield from answers
        yield from unusable

    def _job(self, case_id: str) -> Job | Refined:
        uses_photo = self.recipe.refiner.uses_photo
        pixels = self.evaluation.load(case_id, [self.stage], self.results, photo=uses_photo)
        mask = pixels.layers.get(self.stage)
        if mask is None or pixels.hashes[self.stage] != self.hashes(case_id)[0]:
            source, lack = self.stage, f"{self.stage} has no usable mask to refine."
        elif uses_photo and pixels.photo is None:
            source, lack = PHOTOS, "There is no usable photo to refine it by."
        else:
            return Job(case_id, pixels.photo, mask)
        has_file = source in self.evaluation.corpus.case(case_id).locators
        reasons = [p.cause for p in pixels.problems if p.source == source and has_file]
        remedy = "Mend that file, and replay under a new name."
        return Refined(case_id, error=(" ".join([lack, *reasons[-1:]]), remedy))
