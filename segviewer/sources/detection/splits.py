"""Narrows a data set's folders to the split that the stages hold."""

from segviewer.model.config import REFERENCE, RESERVED_NAMES
from segviewer.sources.detection import names
from segviewer.sources.detection.draft import Draft
from segviewer.sources.pairing import loose_pairs


def narrow_to_predicted_folder(draft: Draft) -> None:
    """Data sets keep all their splits in one folder, and a model is run on one of them."""
    catalog = draft.catalog
    if REFERENCE not in catalog.places or not catalog.stages:
        return
    reference = catalog.places[REFERENCE]
    if reference.label == REFERENCE or not reference.path.is_dir():
        return
    splits = draft.disk.entries(reference.path)[0]
    if len(splits) < 2 or not all(map(names.is_split, splits)):
        return
    wanted, used = catalog.keys(REFERENCE), set()
    for keys in map(catalog.keys, catalog.stages):
        paired = loose_pairs(keys, wanted).values() or keys
        used |= {key.partition("/")[0] for key in paired}
    if len(used) != 1 or (split := used.pop()) not in splits:
        return
    for name in RESERVED_NAMES:
        if name in catalog.places and (catalog.places[name].path / split).is_dir():
            note = f"Only {split} of {draft.label(name)} is used, since the stages hold no more."
            draft.set_source(name, note, path=f"{draft.spec(name).path}/{split}")
