"""Makes a reader for each source of a corpus. Workers need none of the formats it imports."""

from segviewer.engine.reading import LayerReader
from segviewer.model.config import REFERENCE, TRIMAPS
from segviewer.sources.base import Corpus
from segviewer.sources.formats.registry import FORMATS


def layer_readers(corpus: Corpus) -> dict[str, LayerReader]:
    """By source name. The reference comes first, since other layers may depend on its size."""
    revisions = {format.name: format.revision for format in FORMATS}
    readers = {}
    for name in sorted(corpus.sources, key=lambda name: name != REFERENCE):
        source = corpus.sources[name]
        readers[name] = LayerReader(
            name,
            source.spec,
            corpus.task.kind_of(name),
            is_stored=source.is_stored and name != TRIMAPS,
            format=(source.format, revisions.get(source.format, 0)),
        )
    return readers
