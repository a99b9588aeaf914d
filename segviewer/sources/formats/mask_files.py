"""The plainest format: a folder with an image or array file for each picture."""

from dataclasses import replace

from segviewer.model.config import SourceSpec
from segviewer.sources.base import Source
from segviewer.sources.folder import Earlier, open_folder
from segviewer.sources.formats.base import Content, Context, Format, Listing
from segviewer.sources.place import Place

_NAMING_OPTIONS = frozenset(("suffix", "pattern", "key"))
_PIXEL_OPTIONS = frozenset(
    ("channel", "threshold", "invert", "ignore", "shift", "ids", "colors", "select", "class_axis")
)


class MaskFiles(Listing):
    """A folder's files, by case."""

    def __init__(self, place: Place) -> None:
        super().__init__(place)
        spec = place.spec
        # Detection tries many options on a folder, and only these change its listing.
        naming = place.name, place.path, len(place.files), spec.suffix, spec.pattern, spec.key
        earlier: Earlier = place.disk.once("earlier folders", list)
        self.files = place.disk.once(
            ("folder", *naming),
            lambda: open_folder(
                place.name, spec, place.path, place.label, place.files, earlier=earlier
            ),
        )
        self.keys = self.files.case_ids

    def source(self, spec: SourceSpec, context: Context) -> Source:
        return replace(self.files, spec=context.classes.with_ids(spec), format=self.place.format)


FORMAT = Format(
    name="folder",
    title="mask files",
    open=MaskFiles,
    options=_NAMING_OPTIONS | _PIXEL_OPTIONS,
    content=Content.PIXELS,
    reads_file=False,
    reads_folder=True,
)
