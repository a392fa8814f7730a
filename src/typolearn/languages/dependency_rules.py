"""How a head orders itself and its dependents, once each has been told which side to take.

Dependents that stay on their side keep their order. One that crosses goes where its kind belongs:
kinds lie in layers around the head, as `the` lies inside `in`, and `in` inside `that`.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple


class Kind(IntEnum):
    """From the head outward."""

    HEAD = 0
    WORD_PART = 1
    SPECIFIER = 2  # determiners, numerals, adjectives
    MODIFIER = 3  # what RelN moves
    BARE_CONJUNCT = 4  # it shares its head's adposition
    ADPOSITION = 5
    OBJECT = 6
    COMPLEMENT = 7
    VERB_CONJUNCT = 8  # it shares its head's auxiliaries and subject
    AUXILIARY = 9
    SUBJECT = 10
    CLAUSE_CONJUNCT = 11  # it shares its head's complementizer
    MARKER = 12
    LOOSE = 13
    SEPARATOR = 14  # a comma, dash or colon


class Dependent(NamedTuple):
    kind: Kind
    crosses: bool


# These keep their order when they cross. All others mirror, so the nearest stays nearest.
_IN_ORDER = (Kind.OBJECT, Kind.COMPLEMENT)


def order(family: Sequence[Dependent], crossed: bool, subject_first: bool | None) -> list[int]:
    """`crossed` says that this whole subtree has gone to the other side of its own head."""
    kinds = [member.kind for member in family]
    if Kind.HEAD not in kinds:
        return list(range(len(family)))
    head = kinds.index(Kind.HEAD)
    # Both sides are listed from the head outward.
    left, right = list(range(head))[::-1], list(range(head + 1, len(family)))
    crosses = [member.crosses for member in family]
    edges = [side[-1] for side in (left, right) if side and kinds[side[-1]] == Kind.SEPARATOR]
    if crossed and len(edges) == 1:  # the comma that set it off stays toward the head
        crosses[edges[0]] = True
    before = _joined(left, right, kinds, crosses, inside_equals=True)
    after = _joined(right, left, kinds, crosses, inside_equals=False)
    for side, other in ((before, after), (after, before)):
        # The comma of `said , " yes "` follows what it set off.
        if side and kinds[side[-1]] == Kind.SEPARATOR and side[-1] not in edges and other:
            other.insert(0, side.pop())
    if subject_first is not None and Kind.SUBJECT in kinds and Kind.OBJECT in kinds:
        before = _subject_placed(before, kinds, outside=subject_first)
        after = _subject_placed(after, kinds, outside=not subject_first)
    return [*reversed(before), head, *after]


def _joined(
    own: list[int], other: list[int], kinds: list[Kind], crosses: list[bool], inside_equals: bool
) -> list[int]:
    side = [member for member in own if not crosses[member]]
    arriving = [member for member in other if crosses[member]]
    if in_order := [member for member in arriving if kinds[member] in _IN_ORDER]:
        at = _outside(side, kinds, Kind.ADPOSITION if inside_equals else Kind.COMPLEMENT)
        side[at:at] = in_order[::-1]
    at = 0
    for member in arriving:
        if member not in in_order:
            at = max(at, _outside(side, kinds, kinds[member]))
            side.insert(at, member)
            at += 1
    return side


def _outside(side: list[int], kinds: list[Kind], layer: Kind) -> int:
    at = len(side)
    while at and kinds[side[at - 1]] > layer:
        at -= 1
    return at


def _subject_placed(side: list[int], kinds: list[Kind], outside: bool) -> list[int]:
    """Where subject and object are on one side of the verb, one of them is the nearer."""
    objects = [at for at, member in enumerate(side) if kinds[member] == Kind.OBJECT]
    if not objects:
        return side

    def place(at: int) -> float:
        if kinds[side[at]] != Kind.SUBJECT:
            return at
        return max(at, objects[-1] + 0.5) if outside else min(at, objects[0] - 0.5)

    return [side[at] for at in sorted(range(len(side)), key=place)]
