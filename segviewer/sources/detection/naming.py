"""Works out how each source spells the case ids, and which detected stages really are stages."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import product

from segviewer.model.config import PHOTOS, REFERENCE, RESERVED_NAMES, SourceSpec
from segviewer.sources.detection import finds, names
from segviewer.sources.detection.draft import Draft
from segviewer.sources.detection.samples import Kind, sample_kinds
from segviewer.sources.pairing import loose_pairs, shares_any, tails

_ROLE_WORDS = {word for words in names.ROLE_WORDS.values() for word in words}
_SEPARATOR = re.compile(r"(?<=.)[-_. ](?=[^\W\d_])")
_PREFIX = re.compile(r"([a-z]+)(?:[-_. ]|(?=[0-9]))", re.IGNORECASE)
_OBJECT_ID = re.compile(r".+-[0-9]+")
_CITYSCAPES_FILE = re.compile(r"_gt(?:Fine|Coarse)_(labelIds|labelTrainIds|instanceIds)(?=\.png)")
_CITYSCAPES_KINDS = ("labelIds", "labelTrainIds", "instanceIds")
_NAMES_TRIED = 200

# What stands before and after the case's name.
_Affix = tuple[str, str]


def pick_cityscapes_files(draft: Draft) -> None:
    """Its folders hold several files for each case."""
    for name, place in draft.catalog.places.items():
        if name == PHOTOS or place.spec.pattern or not draft.catalog.is_folder(name):
            continue
        text = "\n".join(place.files)
        found = {each[1]: each[0] for each in _CITYSCAPES_FILE.finditer(text)}
        if len(found) + ("_color.png" in text) < 2 and not (found and "_polygons.json" in text):
            continue
        stated = {"cityscapes-train": "labelTrainIds", "cityscapes-instances": "instanceIds"}
        kinds = (stated.get(place.format, ""), *_CITYSCAPES_KINDS)
        ending = place.spec.suffix or next(found[kind] for kind in kinds if kind in found)
        note = f"Of each case's files in {draft.label(name)}, the one ending in {ending} is read."
        draft.set_source(name, note, pattern=f"*{ending}", suffix=None)


def _base_names(keys: Collection[str]) -> set[str]:
    return {key.rpartition("/")[2] for key in keys}


def _affixes(draft: Draft, name: str, stems: set[str]) -> list[_Affix]:
    """No affix comes first. A word that is not a usual one must be on nearly every name."""
    spec, found = draft.catalog.places[name].spec, Counter[_Affix]()
    if spec.suffix is not None or spec.pattern or not draft.catalog.is_folder(name):
        return [("", "")]
    tried = sorted(stems)[:: len(stems) // _NAMES_TRIED + 1]
    for stem in tried:
        found.update(("", stem[at.start() :]) for at in _SEPARATOR.finditer(stem))
        if (prefix := _PREFIX.match(stem)) and prefix[1].lower() in _ROLE_WORDS:
            found[prefix[0], ""] += 1
    kept = [
        affix
        for affix, count in found.most_common(8)
        if count > 0.8 * len(tried) or _ROLE_WORDS.intersection(names.words("".join(affix)))
    ]
    return [("", ""), *sorted(kept, key=lambda affix: (len("".join(affix)), affix))]


def _stripped(stems: set[str], affix: _Affix) -> set[str]:
    head, tail = affix
    if head:
        return {stem[len(head) :] for stem in stems if stem.startswith(head)}
    return {stem.removesuffix(tail) for stem in stems} if tail else stems


def find_affixes(draft: Draft) -> None:
    """The first source that pairs with the reference settles the reference's own affix."""
    if not draft.catalog.places:
        return
    anchor, *others = draft.catalog.places
    is_settled = False
    for name in others:
        keys, wanted = draft.catalog.keys(name), draft.catalog.keys(anchor)
        lookup = set(wanted) if isinstance(wanted, list) else wanted
        if sum(key in lookup for key in keys) * 10 > 9 * min(len(keys), len(wanted)):
            is_settled = True
            continue
        own, theirs = _base_names(keys), _base_names(wanted)
        options = product(
            [("", "")] if is_settled else _affixes(draft, anchor, theirs),
            _affixes(draft, name, own),
        )
        paired = {
            pair: len(_stripped(theirs, pair[0]) & _stripped(own, pair[1])) for pair in options
        }
        best = max(paired, key=paired.__getitem__)
        is_settled = is_settled or paired[best] > 0
        for source, (head, tail) in zip((anchor, name), best, strict=True):
            note = f"Names in {draft.label(source)} pair without their {head or tail!r}."
            if head:
                draft.set_source(source, note, pattern=f"{head}*")
            elif tail:
                draft.set_source(source, note, suffix=tail)


def sort_out_stages(draft: Draft) -> None:
    """A detected folder may hold the photos, several stages, or nothing of this corpus."""
    catalog, disk = draft.catalog, draft.disk
    stages: dict[str, str | SourceSpec] = {}
    photos = None
    for name, source in (draft.config.stages or {}).items():
        place = catalog.places[name]
        if not place.path.is_dir() or place.spec.pattern:
            stages[name] = source
            continue
        keys = catalog.keys(name)
        wanted = catalog.keys(REFERENCE) if REFERENCE in catalog.places else keys
        is_exact = shares_any(keys, wanted) or _names_objects(draft, name)
        folders = [] if is_exact else _stage_folders(keys, wanted)
        pairs = is_exact or bool(folders or loose_pairs(keys, wanted))
        is_first = names.is_first_stage(name)
        if not is_exact and finds.is_corpus(disk, place.path):
            draft.notes.append(f"{place.label} is left out: it is a corpus of its own.")
        elif not (is_first and pairs) and _holds_photos(draft, name):
            if pairs and photos is None and draft.config.images is None:
                photos = source
                draft.notes.append(f"The photos are in {place.label}, by the look of its files.")
            else:
                draft.notes.append(f"{place.label} is left out: it holds photos, not masks.")
        elif len(folders) > 1:
            leaves = [folder.rpartition("/")[2] for folder in folders]
            for folder, leaf in zip(folders, leaves, strict=True):
                is_taken = leaves.count(leaf) > 1 or leaf in (*catalog.places, *RESERVED_NAMES)
                stage = f"{name}/{folder}".replace("/", "-") if is_taken else leaf
                stages[stage] = f"{place.spec.path}/{folder}"
            draft.notes.append(f"Each of {len(folders)} folders in {place.label} is a stage.")
        elif pairs or names.is_stage_name(name) or not wanted or _is_plain(draft):
            stages[name] = source
        else:
            draft.notes.append(
                f"{place.label} is left out: none of its names pairs with the reference. List it "
                "under [stages], with `suffix` or `pattern`, to score it."
            )
    ordered = {name: stages[name] for name in sorted(stages, key=names.stage_order)}
    draft.set("", stages=ordered, images=photos or draft.config.images)


def _is_plain(draft: Draft) -> bool:
    """Beside a folder named `reference`, any other folder of masks is a stage."""
    return draft.catalog.places[REFERENCE].label == REFERENCE


def _holds_photos(draft: Draft, name: str) -> bool:
    kinds = sample_kinds(draft.catalog, name, 2)
    return kinds != {Kind.IDS} if names.rank(name, PHOTOS) else kinds == {Kind.PHOTO}


def narrow_to_split(draft: Draft) -> None:
    """Data sets keep all their splits in one folder, and a model is run on one of them."""
    catalog = draft.catalog
    if REFERENCE not in catalog.places or not catalog.stages or _is_plain(draft):
        return
    folder = catalog.places[REFERENCE].path
    splits = draft.disk.entries(folder)[0] if folder.is_dir() else []
    if len(splits) < 2 or not all(map(names.is_split, splits)):
        return
    wanted, used = catalog.keys(REFERENCE), set()
    for keys in map(catalog.keys, catalog.stages):
        used |= {key.partition("/")[0] for key in loose_pairs(keys, wanted).values() or keys}
    if len(used) != 1 or (split := used.pop()) not in splits:
        return
    for name in RESERVED_NAMES:
        if name in catalog.places and (catalog.places[name].path / split).is_dir():
            note = f"Only {split} of {draft.label(name)} is used, since the stages hold no more."
            draft.set_source(name, note, path=f"{catalog.places[name].spec.path}/{split}")


def _names_objects(draft: Draft, name: str) -> bool:
    """Whether its files are named after single objects, as `<picture>-<object>`."""
    catalog = draft.catalog
    if REFERENCE not in catalog.places or not catalog.is_folder(name):
        return False
    lookup = catalog.listing(REFERENCE).object_prefixes
    return any(
        k.rpartition("-")[0] in lookup for k in catalog.keys(name) if _OBJECT_ID.fullmatch(k)
    )


def choose_object_cases(draft: Draft) -> None:
    catalog = draft.catalog
    if REFERENCE not in catalog.places or draft.config.task != "mask":
        return
    if not catalog.format(REFERENCE).lists_objects or catalog.places[REFERENCE].spec.per:
        return
    reference = catalog.listing(REFERENCE)
    for name in catalog.stages:
        stage = catalog.listing(name)
        if stage.keys and not stage.is_joined_to(reference) and not _names_objects(draft, name):
            note = f"A case is a whole photo, since {draft.label(name)} has one mask for each."
            draft.set_source(REFERENCE, note, per="image")
            return
    draft.notes.append('A case is one annotation; `per = "image"` on the reference unites them.')


def _stage_folders(keys: Collection[str], wanted: Collection[str]) -> list[str]:
    """The folders below which a source's names are the reference's."""
    ends = {tail for name in wanted for tail in tails(name)}
    matches = ((key, next((t for t in tails(key) if t in ends), None)) for key in keys)
    prefixes = {key[: -len(tail)] for key, tail in matches if tail}
    outermost: list[str] = []
    for prefix in sorted(prefixes):
        if not (outermost and prefix.startswith(outermost[-1])):
            outermost.append(prefix)
    # Folders that share out the cases between them are one stage, not several.
    held = [{key[len(at) :] for key in keys if key.startswith(at)} for at in outermost[:2]]
    if len(held) == 2 and held[0].isdisjoint(held[1]):
        return []
    return [prefix.rstrip("/") for prefix in outermost if prefix]
