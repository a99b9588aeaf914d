"""Feeds a frozen stage's cases to a refiner, for a replay and its check alike."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from segviewer.model.config import PHOTOS
from segviewer.model.results import Results
from segviewer.replay.call import Job, Recipe, Refined
from segviewer.replay.workers import run_refiner
from segviewer.workspace.evaluation import Evaluation


@dataclass(frozen=True)
class FrozenParent:
    """A stage as it was scored: a mask that no longer has its hash reaches no refiner."""

    evaluation: Evaluation
    results: Results
    stage: str
    recipe: Recipe

    def hashes(self, case_id: str) -> tuple[str, str]:
        """Of the mask's pixels, and of the photo's file where the refiner sees it."""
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

        runner = self.evaluation.measurer.runner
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
        reasons = [each.cause for each in pixels.problems if each.source == source and has_file]
        remedy = "Mend that file, and replay under a new name."
        return Refined(case_id, error=(" ".join([lack, *reasons[-1:]]), remedy))
