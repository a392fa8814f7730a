"""The three switches on Penn-style trees: how each phrase orders its children.

A child is known by its category: a phrase's label, a word's tag, or one of those named here.
Each rule takes units, a unit being children that have been joined to move as one.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from typolearn.corpus.preparation import VERB_TAGS

NOT, COMMA, COLON, HYPHEN = "not", ",", "colon", "HYPH"
CONJUNCTIONS = {"CC", "CONJP"}
VERBS = set(VERB_TAGS)
PREPOSITIONS = {"IN", "TO"}
CLAUSES = {"S", "SINV", "SQ", "SBARQ", "FRAG", "UCP", "VP", ""}
MODIFIERS = {"PP", "WHPP", "SBAR", "S", "VP", "RRC"}
NOUN_PHRASES = {"NP", "WHNP", "NML", "NX", "NAC"}
ADJECTIVE_PHRASES = {"ADJP", "WHADJP"}
NOUNS = {"NN", "NNS", "NNP", "NNPS"}
_LINKS = {*CONJUNCTIONS, COMMA, HYPHEN, "SYM"}


class Unit(NamedTuple):
    category: str
    children: tuple[int, ...]


Units = list[Unit]


def order(label: str, categories: Sequence[str], ov: bool, reln: bool, post: bool) -> list[int]:
    takes_complements = label == "VP" and not VERBS.isdisjoint(categories)
    if label in {*NOUN_PHRASES, "VP"} and COLON in categories and not takes_complements:
        # What follows a colon modifies nothing.
        at = categories.index(COLON)
        return [*order(label, categories[:at], ov, reln, post), *range(at, len(categories))]
    units = [Unit(COMMA if name == COLON else name, (n,)) for n, name in enumerate(categories)]
    if ov and label == "VP":
        units = _each_conjunct(units, VERBS | {"VP"}, _verb_last)
    elif ov and label in ("SQ", "SINV"):
        units = _uninverted(units, label)
    elif label in NOUN_PHRASES | ADJECTIVE_PHRASES:
        units = _with_bare_prepositions(units, post)
        if reln:
            units = _modifiers_first(units, label in NOUN_PHRASES)
    elif post and label in ("PP", "WHPP"):
        units = _each_conjunct(units, PREPOSITIONS, _preposition_last)
    elif post and label == "SBAR":
        units = _complementizer_last(units)
    return [child for unit in units for child in unit.children]


def _verb_last(units: Units) -> Units:
    """`will not [eat fish]` gives `[eat fish] not will`. With no verb, an inner VP is head."""
    start = _find(units, VERBS)
    if start is None:
        start = _find(units, {"VP"})
    if start is None:
        return units
    end = _end_of_coordination(units, start, VERBS | {"VP"})
    if units[start].category == "VP" and _find(units[end:], CONJUNCTIONS | {"VP"}) is not None:
        return units  # a list of conjuncts, perhaps with gaps
    while start >= 2 and units[start - 1].category == HYPHEN:
        start -= 2
    negation = units[end : end + 1] if _is(units, end, {NOT}) else []
    return units[:start] + _moved_last(negation + units[start:end], units[end + len(negation) :])


def _uninverted(units: Units, label: str) -> Units:
    """Subject, the rest, verb. The subject is the first NP after a verb."""
    first = _find(units, VERBS | {"VP"})
    subject = None if first is None else _find(units, {"NP"}, first)
    if subject is None:
        return _verb_last(units) if _find(units, VERBS) is not None else units
    verb = max(at for at in range(subject) if units[at].category in VERBS | {"VP"})
    before, between, after = units[:verb], units[verb + 1 : subject], units[subject + 1 :]
    negation = [unit for unit in between + after[:1] if unit.category == NOT]
    rest = [unit for unit in between + after if unit not in negation]
    # What SINV has fronted belongs to the rest. What precedes a question introduces it.
    kept = len(before) if label == "SQ" else int(_is(before, 0, CONJUNCTIONS))
    return [
        *before[:kept],
        units[subject],
        *before[kept:],
        *_moved_last([*negation, units[verb]], rest),
    ]


def _modifiers_first(units: Units, of_noun: bool) -> Units:
    kinds = MODIFIERS | ({"ADJP", "UCP"} if of_noun and _is(units, 0, NOUN_PHRASES) else set())
    return [unit for part in _noun_conjuncts(units, kinds) for unit in _mirrored(part, kinds)]


def _mirrored(units: Units, kinds: set[str]) -> Units:
    """Each modifier in turn goes to the front, so the nearest stays nearest, with its commas."""
    head = next((n for n, u in enumerate(units) if u.category not in kinds | _LINKS), len(units))
    # What stands before a bare noun is part of a compound, as in `an [in depth] study`.
    at = max([head, *(n for n, unit in enumerate(units) if unit.category in NOUNS)]) + 1
    front: Units = []
    rest = units[:at]
    while at < len(units):
        comma = units[at].category == COMMA
        # A whole sentence after a comma or colon is in apposition.
        if not _is(units, at + comma, kinds - {"S"} if comma else kinds):
            rest.append(units[at])
            at += 1
            continue
        end = _end_of_coordination(units, at + comma, kinds, CONJUNCTIONS)
        modifier = units[at + comma : end]
        if comma and _is(units, end, {COMMA}) and not _is(units, end + 1, kinds | NOUN_PHRASES):
            front, at = [units[at], *modifier, units[end], *front], end + 1
        else:
            front, at = [*modifier, *units[at : at + comma], *front], end
    return front + rest


def _noun_conjuncts(units: Units, kinds: set[str]) -> Iterator[Units]:
    """`[cats of Rome] and [dogs of Paris]`, where a treebank has left it flat."""
    start = 0
    for at, unit in enumerate(units):
        if (
            unit.category in CONJUNCTIONS
            and _find(units[start + 1 : at], kinds) is not None
            and not _is(units, at + 1, kinds)
        ):
            yield units[start:at]
            yield [unit]
            start = at + 1
    yield units[start:]


def _with_bare_prepositions(units: Units, post: bool) -> Units:
    """`[NP thanks] to [NP you]` has a PP without its bracket. `about 5` and `in-depth` do not."""
    for at in reversed(range(len(units) - 1)):
        numeral = _is(units, at + 1, {"CD", "QP", "$"})
        joined = _is(units, at + 1, _LINKS | MODIFIERS - {"S"}) or (
            at and _is(units, at - 1, {HYPHEN})
        )
        if units[at].category in PREPOSITIONS and not (numeral or joined):
            end = _find(units, {COMMA, "POS"} | MODIFIERS, at + 2) or len(units)
            phrase = [*units[at + 1 : end], units[at]] if post else units[at:end]
            units = [*units[:at], Unit("PP", sum((u.children for u in phrase), ())), *units[end:]]
    return units


def _preposition_last(units: Units) -> Units:
    """Participles serve as prepositions too, as in `including`. `right` of `right after` stays."""
    start = _find(units[:-1], PREPOSITIONS | VERBS | {"SYM", "FW"})
    if start is None:
        start = _find(units[:-1], {"JJ", "RB", "RP", "NN"})
    if start is None:
        return units
    end = _end_of_coordination(units[:-1], start, PREPOSITIONS | {"RP"})
    while _is(units[:-1], end, PREPOSITIONS | {"RP"}):
        end += 1
    if _is(units, end, {HYPHEN}):
        return units
    return units[:start] + _moved_last(units[start:end], units[end:])


def _complementizer_last(units: Units) -> Units:
    """All from the complementizer to its clause moves, so `in order` and `as if` are whole."""
    clause = _find(units, CLAUSES)
    openers = {"IN", "TO", "DT", "WDT", "WP", "WRB", "WHNP", "WHADVP", "WHADJP", "WHPP"}
    start = _find(units[:clause], openers) if clause else None
    if start is None or clause is None:
        return units
    end = _find(units[:clause], {COMMA}, start) or clause
    return units[:start] + _moved_last(units[start:end], units[end:])


def _moved_last(head: Units, rest: Units) -> Units:
    """A comma between the two stays between them, unless it opens a pair. One at the end stays."""
    opened = _is(rest, 0, {COMMA})
    if opened and not _is(rest, 2, {COMMA}) and len(rest) > 1:
        head, rest = [rest[0], *head], rest[1:]
    closes_a_pair = _is(rest, len(rest) - 3, {COMMA})
    if _is(rest, len(rest) - 1, {COMMA}) and not closes_a_pair:
        return rest[:-1] + head + rest[-1:]
    return rest + head


def _each_conjunct(units: Units, heads: set[str], rule: Callable[[Units], Units]) -> Units:
    """`[ate fish] and [slept]`, where a treebank has left it flat."""
    done: Units = []
    start = 0
    for at, unit in enumerate(units):
        head = _find(units[:at], heads - {"VP"}, start)
        if (
            unit.category in CONJUNCTIONS
            and head is not None
            and _end_of_coordination(units, head, heads) <= at
            and _is(units, at + 1 + _is(units, at + 1, {"ADVP", "RB"}), heads)
        ):
            done += [*rule(units[start:at]), unit]
            start = at + 1
    return done + rule(units[start:])


def _end_of_coordination(
    units: Units, start: int, kinds: set[str], links: set[str] = _LINKS
) -> int:
    """Past `come , see and conquer`, or `co - author`, which move as one."""
    end = start + 1
    while True:
        at = end
        while _is(units, at, links | {COMMA}):
            at += 1
        linked = any(unit.category in links for unit in units[end:at])
        at += linked and _is(units, at, {"ADVP", "RB", NOT})
        hyphenated = at == end + 1 and at < len(units) and units[end].category == HYPHEN
        if not (linked and (hyphenated or _is(units, at, kinds))):
            return end
        end = at + 1


def _find(units: Units, kinds: set[str], start: int = 0) -> int | None:
    return next((at for at in range(start, len(units)) if units[at].category in kinds), None)


def _is(units: Units, at: int, kinds: set[str]) -> bool:
    return 0 <= at < len(units) and units[at].category in kinds
