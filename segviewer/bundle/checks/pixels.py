"""The third level: masks hashed and scored again, from wherever they can be had."""

from collections.abc import Iterator

from segviewer.bundle.checks.corpus import CorpusCheck
from segviewer.bundle.checks.manifest import ManifestCheck
from segviewer.bundle.checks.masks import StoredMaskCheck
from segviewer.bundle.checks.original import Original
from segviewer.bundle.container import Reader
from segviewer.bundle.outcome import Level
from segviewer.bundle.schema import MANIFEST, Manifest, Mismatch
from segviewer.bundle.stored import StoredBundle
from segviewer.engine.runner import Runner
from segviewer.support.progress import Progress


class PixelCheck:
    """Run every one of `findings` before asking for anything else."""

    def __init__(
        self,
        bundle: StoredBundle,
        reader: Reader,
        progress: Progress,
        *,
        runner: Runner | None,
        original: Original | None,
    ) -> None:
        self._bundle = bundle
        self._whole: list[StoredMaskCheck | CorpusCheck] = []
        """The checks that cover every case."""
        self._corpus: CorpusCheck | None = None
        self._manifest: ManifestCheck | None = None
        if runner and bundle.spec.contents.masks:
            self._whole.append(StoredMaskCheck(bundle, runner, progress))
        if runner and original:
            self._corpus = CorpusCheck(bundle, original, runner, progress)
            self._whole.append(self._corpus)
        if bundle.manifest:
            self._manifest = ManifestCheck(bundle, bundle.manifest, reader, progress)

    def findings(self) -> list[Iterator[Mismatch]]:
        """Apart for each origin of masks, so that a fatal fault in one does not stop the others."""
        return [check.findings() for check in (*self._whole, self._manifest) if check]

    def level(self) -> Level:
        """How far it got, given that it found no fault."""
        bundle = self._bundle
        if self._whole:
            origins = " and ".join(check.origin for check in self._whole)
            detail = f"all {len(bundle.results)} cases re-scored from {origins}"
            skipped = set.intersection(*(check.skipped for check in self._whole))
            if not skipped:
                return Level("passed", detail)
            rest = " and ".join(sorted(skipped))
            remedy = "give the corpus's folder as --corpus"
            return Level("partial", f"{detail}, except {rest}; {remedy}")
        if bundle.manifest and bundle.manifest.cases:
            return self._level_of_visuals(bundle.manifest)
        if bundle.spec.contents.masks:
            return Level("not reached", "run `segviewer verify` to re-score its masks")
        return Level("not reached", "it holds no masks; give --corpus, or export with --masks")

    def _level_of_visuals(self, manifest: Manifest) -> Level:
        results, stages = self._bundle.results, dict.fromkeys(manifest.selection.stages)
        shown, cases = len(manifest.cases), len(results)
        detail = f"{' and '.join(stages)} of {shown} of {cases} cases re-scored from visuals/"
        if results.parities:
            return Level("partial", f"{detail}, but not the parity of any stages")
        is_whole = shown == cases and stages.keys() == results.stages.keys()
        return Level("passed" if is_whole else "partial", detail)

    @property
    def unchecked_files(self) -> list[str]:
        return [MANIFEST] if self._manifest and not self._manifest.is_rechecked else []

    @property
    def corpus_differences(self) -> dict[str, str]:
        return self._corpus.differences if self._corpus else {}

    @property
    def notes(self) -> list[str]:
        notes = list(self.corpus_differences.values())
        if self._manifest:
            notes += dict.fromkeys(self._manifest.notes)
        if self._corpus:
            notes += self._corpus.likely_causes()
        return notes
