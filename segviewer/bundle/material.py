"""What a bundle is made from."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from segviewer.analysis.registration import Registered
from segviewer.bundle.schema import Contents, SelectionRecord, Specification
from segviewer.cache.store import Cache
from segviewer.model.case import CasePixels
from segviewer.model.config import PHOTOS
from segviewer.model.files import fetch
from segviewer.model.results import Results
from segviewer.model.review import Review
from segviewer.pixels.hashes import sha256
from segviewer.review.records import Record
from segviewer.sources.base import Corpus
from segviewer.support.errors import InputError

EXPORT_AGAIN = "Reload the corpus and export again."


@dataclass(frozen=True)
class Material:
    """Everything that a bundle is made from."""

    corpus: Corpus
    results: Results
    contents: Contents
    reviews: Sequence[Review]
    registered: Registered | None
    identities: dict[str, str]
    selection: SelectionRecord | None
    load: Callable[[str, Collection[str], bool], CasePixels]
    """Given a case id, stages, and whether to decode the photo."""
    origin: Specification | None = None
    """That of the pack which `corpus` comes from."""
    records: Sequence[Record] = ()
    """The review journal, which only a pack holds."""
    cache: Cache | None = None

    def pixels(self, index: int, sources: Collection[str], *, photo: bool) -> CasePixels:
        """Raises InputError unless each of the sources still has the layer that was scored."""
        case_id = self.results.case_ids[index]
        pixels = self.load(case_id, sources, photo)
        for source in sources:
            if source not in pixels.layers:
                causes = (each.describe() for each in pixels.problems if each.source == source)
                raise InputError(
                    f"The {source} of {case_id} can no longer be read. {next(causes, '')}",
                    EXPORT_AGAIN,
                )
        return pixels

    def photo_bytes(self, index: int) -> bytes | None:
        """The file of a case's photo, if it has one. Raises InputError if that has changed."""
        column = self.results.layers.get(PHOTOS)
        locator = self.corpus.case(self.results.case_ids[index]).locators.get(PHOTOS)
        if column is None or column.kind[index] < 0 or locator is None:
            return None
        try:
            photo = fetch(locator)
        except InputError as error:
            raise InputError(f"{locator.label}: {error.cause}", error.remedy) from error
        if sha256(photo) != column.source_hash(index):
            raise InputError(f"{locator.label} changed after it was scored.", EXPORT_AGAIN)
        return photo
