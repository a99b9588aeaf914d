"""Reads a few files of a folder or a source, to tell what it holds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from segviewer.model.case import Locator
from segviewer.model.config import SourceSpec
from segviewer.model.files import fetch
from segviewer.pixels.decode import Raster, decode_raster
from segviewer.pixels.hashes import sha256
from segviewer.sources.catalog import Catalog, format_at
from segviewer.sources.detection.content import REVISION, Kind, Sample, describe
from segviewer.sources.detection.draft import Draft
from segviewer.sources.folder import file_locator, is_mask_name
from segviewer.sources.place import Disk
from segviewer.support.errors import InputError

_PIXELS_READ = 20_000_000
_WORTH_THREADS_PX = range(1 << 20, 1 << 23)
"""Smaller pictures are decoded too soon, and two larger ones would take too much memory."""
_LEAD_SAMPLES, _OTHER_SAMPLES = 12, 3
_DEEPEST_FIRST_FILE = 6
_NO_OPTIONS = SourceSpec("")


def lead_samples(draft: Draft) -> list[Sample]:
    """Of the reference, or else of the first stage."""
    return samples(draft.catalog, draft.mask_sources[0], _LEAD_SAMPLES)


def source_samples(draft: Draft, name: str) -> list[Sample]:
    if name == draft.mask_sources[0]:
        return lead_samples(draft)
    return samples(draft.catalog, name, _OTHER_SAMPLES)


def samples(catalog: Catalog, name: str, count: int) -> list[Sample]:
    """Of a source that is a folder of pictures; none for any other."""
    if not catalog.is_folder(name):
        return []
    source, disk = catalog.folder(name), catalog.disk
    keys = disk.once(("sorted", id(source.case_ids)), lambda: sorted(source.case_ids))
    locators = list(filter(None, map(source.locate, _spread(keys, count))))
    _read_ahead(disk, locators, catalog.places[name].spec)
    return list(_read_all(disk, locators, catalog.places[name].spec))


def _read_ahead(disk: Disk, locators: list[Locator], spec: SourceSpec) -> None:
    """Decodes two at a time the files that `_read_all` is likely to want. `disk` keeps them."""
    first = _read(disk, locators[0], spec) if locators else None
    if first and first.pixels in _WORTH_THREADS_PX:
        likely = locators[1 : _PIXELS_READ // first.pixels + 1]
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(lambda locator: _read(disk, locator, spec), likely))


def file_samples(disk: Disk, folder: Path, files: Sequence[str]) -> Iterator[Sample]:
    """Of some files in a folder that has no role yet. Each is read only when it is asked for."""
    chosen = _spread(sorted(filter(is_mask_name, files)), _OTHER_SAMPLES)
    locators = [file_locator(disk.label(folder / file), str(folder / file)) for file in chosen]
    return _read_all(disk, locators, _NO_OPTIONS)


def _spread(keys: Sequence[str], count: int) -> Sequence[str]:
    """Evenly spaced over sorted names, so that they are the same on every machine."""
    return keys[:: -(-len(keys) // count) or 1]


def _read_all(disk: Disk, locators: list[Locator], spec: SourceSpec) -> Iterator[Sample]:
    pixels = 0
    for locator in locators:
        if pixels > _PIXELS_READ:
            return
        if sample := _read(disk, locator, spec):
            pixels += sample.pixels
            yield sample


def _read(disk: Disk, locator: Locator, spec: SourceSpec) -> Sample | None:
    """None for a file that cannot be read; scoring names its fault."""
    options = SourceSpec("", channel=spec.channel, class_axis=spec.class_axis)
    settings = locator.detail, spec.channel, spec.class_axis

    def described(data: bytes) -> Sample | None:
        try:
            return describe(decoded(data, locator), options)
        except InputError:
            return None

    def remembered() -> Sample | None:
        try:
            data = fetch(locator)
        except InputError:
            return None
        return disk.findings.remember(
            lambda: ("sample", REVISION, sha256(data), locator.label, settings),
            Sample | None,
            lambda: described(data),
        )

    return disk.once(("sample", locator.path or locator.label, settings), remembered)


def decoded(data: bytes, locator: Locator) -> Raster:
    return locator.decode(data, locator) if locator.decode else decode_raster(data)


def first_picture(disk: Disk, folder: Path) -> Path | None:
    """Found without listing all that lies below `folder`, which may be no part of the corpus."""
    for _ in range(_DEEPEST_FIRST_FILE):
        folders, files = disk.unsorted_entries(folder)
        # The first file is nearly always a picture, which spares a test of every name.
        name = min(files, default="")
        if not is_mask_name(name):
            name = min(filter(is_mask_name, files), default="")
        if name:
            return folder / name
        if not folders:
            break
        folder /= min(folders)
    return None


def holds_photos(disk: Disk, folder: Path, *, or_grey: bool = False) -> bool:
    """`or_grey` also takes grey pictures that could be probabilities."""

    def all_are_photos(found: Iterator[Sample]) -> bool:
        verdicts = (sample.is_photo or (or_grey and sample.may_be_photo) for sample in found)
        return next(verdicts, False) and all(verdicts)

    first = first_picture(disk, folder)
    if first is None or not all_are_photos(file_samples(disk, first.parent, [first.name])):
        return False
    # LabelMe and YOLO keep their shapes among the photos.
    if format_at(disk, folder) != "folder":
        return False
    return all_are_photos(file_samples(disk, folder, disk.files(folder)))


def holds_binary_masks(disk: Disk, folder: Path) -> bool:
    found = list(file_samples(disk, folder, disk.files(folder)))
    has_shape = any(sample.values and sample.has_zero for sample in found)
    return has_shape and all(sample.is_binary for sample in found)


def most_are(found: Sequence[Sample], *kinds: Kind) -> bool:
    return sum(sample.kind in kinds for sample in found) * 2 > len(found)


def content_words(found: Sequence[Sample]) -> str:
    """What the samples hold, such as "binary masks". It names every kind among them."""
    if not found:
        return "no picture that can be read"
    counts = Counter(map(_words, found))
    # An empty or one-class picture belongs with the label maps around it.
    if Kind.IDS.value in counts or Kind.COLOURS.value in counts:
        del counts["binary masks"]
    return " and ".join(words for words, _ in counts.most_common())


def _words(sample: Sample) -> str:
    if sample.is_photo:
        return Kind.PHOTO.value
    if sample.may_be_photo:
        return "grey photos or probabilities"
    if sample.is_one_colour:
        return "pictures of one colour"
    if sample.has_void_rim:
        return "binary masks with void"
    return "binary masks" if sample.is_binary else sample.kind.value
