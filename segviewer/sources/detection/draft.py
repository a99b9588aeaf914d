"""A configuration while detection works on it."""

from typing import Any

from msgspec.structs import replace as changed

from segviewer.model.config import REFERENCE, RESERVED_NAMES, Config, SourceSpec
from segviewer.sources.catalog import Catalog, source_specs
from segviewer.sources.place import Disk


class Draft:
    """The configuration so far, and a note for the user on each decision that led to it."""

    def __init__(self, disk: Disk, config: Config, *, may_guess: bool = False) -> None:
        self.disk = disk
        self.given = config
        """What the user set."""
        self.config = config
        self.may_guess = may_guess
        """Whether to take the first of several equal candidates, where opening would ask."""
        self.notes: list[str] = []
        self._catalog: tuple[Config, Catalog] | None = None

    @property
    def catalog(self) -> Catalog:
        if self._catalog is None or self._catalog[0] is not self.config:
            self._catalog = self.config, Catalog(self.disk, self.config)
        return self._catalog[1]

    @property
    def mask_sources(self) -> list[str]:
        """The reference, if there is one, and then the stages. The first is called the lead."""
        catalog = self.catalog
        return [REFERENCE, *catalog.stages] if REFERENCE in catalog.places else catalog.stages

    def spec(self, name: str) -> SourceSpec:
        return source_specs(self.config)[name]

    def label(self, name: str) -> str:
        """What notes call a source."""
        label = self.catalog.places[name].label
        return name if label == "." else label

    def set(self, note: str = "", **settings: Any) -> None:
        self.config = changed(self.config, **settings)
        if note:
            self.notes.append(note)

    def set_ignore(self, value: int, why: str) -> None:
        if self.config.protocol.ignore is None:
            note = f"Reference pixels of {value} are ignored: {why}. `ignore` sets another value."
            self.set(note, protocol=changed(self.config.protocol, ignore=value))

    def set_source(self, name: str, note: str, **options: Any) -> None:
        spec = changed(self.spec(name), **options)
        source = spec.path if spec == SourceSpec(spec.path) else spec
        if name in RESERVED_NAMES:
            self.set(note, **{name: source})
        else:
            self.set(note, stages={**(self.config.stages or {}), name: source})
