"""Twelve commands about a display: a pair in each of six families."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from segviewer.demo.scenery.display import COLOURS, Thing
from segviewer.demo.scenery.palettes import Rng, pick

Line = tuple[str, Sequence[Thing]]

_OTHER_WORDS = {
    "red": "scarlet", "yellow": "golden", "green": "emerald", "blue": "cobalt", "purple": "violet",
    "mug": "cup", "vase": "urn", "ball": "sphere", "bowl": "dish",
}  # fmt: skip


class Request(NamedTuple):
    text: str
    family: str
    targets: list[int]


def _name(thing: Thing) -> str:
    return f"the {thing.colour} {thing.kind}"


def _alike(things: Sequence[Thing], rng: Rng) -> list[Thing]:
    """All the things of a kind that occurs several times, in random order."""
    kinds = [thing.kind for thing in things]
    kind = pick(rng, [each for each in kinds if kinds.count(each) > 1])
    return [things[at] for at in rng.permutation(len(things)) if kinds[at] == kind]


def _attribute(things: Sequence[Thing], rng: Rng) -> list[Line]:
    return [(f"Segment {_name(thing)}.", [thing]) for thing in _alike(things, rng)[:2]]


def _relation(things: Sequence[Thing], rng: Rng) -> list[Line]:
    rows = zip(things, things[1:], things[2:], strict=False)
    left, middle, right = pick(rng, [row for row in rows if row[0].on_shelf == row[2].on_shelf])
    return [
        (f"Segment the thing just {side} of {_name(middle)}.", [thing])
        for side, thing in (("left", left), ("right", right))
    ]


def _multiplicity(things: Sequence[Thing], rng: Rng) -> list[Line]:
    alike = _alike(things, rng)
    kind, side = alike[0].kind, pick(rng, ("leftmost", "rightmost"))
    outermost = (min if side == "leftmost" else max)(alike, key=lambda thing: thing.x)
    reminder = f"Segment all the {kind}s, and do not forget {_name(alike[0])}."
    every = pick(rng, (f"Segment all the {kind}s.", reminder))
    return [(every, alike), (f"Segment only the {side} {kind}.", [outermost])]


def _negative_action(things: Sequence[Thing], rng: Rng) -> list[Line]:
    alike = _alike(things, rng)
    wordings = ("but not", "except", "but do not touch", "and leave out")
    return [
        (
            f"Segment the {spared.kind}s, {pick(rng, wordings)} {_name(spared)}.",
            [thing for thing in alike if thing is not spared],
        )
        for spared in alike[:2]
    ]


def _empty_target(things: Sequence[Thing], rng: Rng) -> list[Line]:
    """Its partner differs by one word, so that answering nothing at all cannot pass the pair."""
    thing = pick(rng, things)
    worn = {other.colour for other in things if other.kind == thing.kind}
    absent = pick(rng, [colour for colour in COLOURS if colour not in worn])
    return [
        (f"Segment the {absent} {thing.kind}, if there is one.", []),
        (f"Segment {_name(thing)}, if there is one.", [thing]),
    ]


def _paraphrase(things: Sequence[Thing], rng: Rng) -> list[Line]:
    thing = pick(rng, things)
    colour, kind = _OTHER_WORDS[thing.colour], _OTHER_WORDS[thing.kind]
    reworded = (
        f"Pick out the {colour} {kind}.",
        f"Which {thing.kind} is {colour}? Mark it.",
        f"Show me the {kind} that is painted {thing.colour}.",
    )
    return [(f"Segment {_name(thing)}.", [thing]), (pick(rng, reworded), [thing])]


_FAMILIES: dict[str, Callable[[Sequence[Thing], Rng], list[Line]]] = {
    "attribute": _attribute,
    "relation": _relation,
    "multiplicity": _multiplicity,
    "negative_action": _negative_action,
    "empty_target": _empty_target,
    "paraphrase": _paraphrase,
}
COMMANDS_PER_PICTURE = 2 * len(_FAMILIES)


def requests(things: Sequence[Thing], rng: Rng) -> list[Request]:
    return [
        Request(text, family, sorted(thing.number for thing in targets))
        for family, write in _FAMILIES.items()
        for text, targets in write(things, rng)
    ]
