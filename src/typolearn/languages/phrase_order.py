"""Applies `phrase_rules` to a batch of constituency trees."""

from functools import lru_cache, partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from typolearn.corpus import lookup, schema, spans
from typolearn.corpus.constituents import Constituents, Indices, ancestors, category
from typolearn.languages import phrase_rules, punctuation
from typolearn.languages.arrangement import REMEMBERED, Forest, arrange

# Treebanks nest these, as in (PP according (PP to ...)), but each is one preposition.
TWO_WORDS = {
    "of": "because out instead ahead outside inside regardless irrespective off as",
    "to": "according due prior next thanks owing up on contrary close subsequent pursuant as",
    "as": "such so",
    "than": "rather other",
    "from": "apart aside away",
    "with": "along together",
    "on": "depending",
    "for": "except as",
    "if": "even as only",
    "though": "even as",
    "that": "so such now given provided",
}
_SECOND = list(TWO_WORDS)
_FIRST = sorted({word for words in TWO_WORDS.values() for word in words.split()})
_IS_ONE = np.array(
    [[f in TWO_WORDS.get(s, "").split() for s in [*_SECOND, ""]] for f in [*_FIRST, ""]]
)
SEPARATORS = (",", ":", ".", "NFP")


def reorder(batch: pa.Table, switches: Indices) -> Indices:
    """`switches` has a node's OV, RelN and Post in its bits 0, 1 and 2."""
    trees, names = Constituents.of(batch), dict[str, int]()

    def number(name: str) -> int:
        return names.setdefault(name, len(names))

    words = schema.flat(batch, "words")
    tags = spans.classified(
        schema.flat(batch, "xpos"),
        lambda tag: number(phrase_rules.COMMA if tag in SEPARATORS else category(tag)),
    )
    labels = spans.classified(trees.labels, lambda label: number(category(label)))
    correlative = np.append(lookup.among(words, ("only", "just"))[1:], False)  # `not only`
    correlative[trees.bounds[1:] - 1] = False
    tags[lookup.among(words, ["not"]) & ~correlative] = number(phrase_rules.NOT)
    tags[lookup.among(words, ":;")] = number(phrase_rules.COLON)
    switches = switches * ~_is_compound(trees, tags == number(phrase_rules.HYPHEN))
    parents, joined = _with_prepositions_whole(trees, words)
    tags[joined] = tags[joined + 1] = number("IN")
    known = list(names)

    def rule(context: int, children: tuple[int, ...]) -> list[int]:
        return _order(known[context >> 3], tuple(map(known.__getitem__, children)), context & 7)

    forest = Forest(parents, trees.node_parents, tags, labels, labels << 3 | switches)
    return punctuation.around(batch, partial(arrange, forest, rule=rule))


@lru_cache(maxsize=REMEMBERED)
def _order(label: str, categories: tuple[str, ...], switches: int) -> list[int]:
    return phrase_rules.order(label, categories, *(bool(switches & bit) for bit in (1, 2, 4)))


def _is_compound(trees: Constituents, is_hyphen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Phrases such as `state - of - the - art`, which are one word to a reader."""
    surplus = np.zeros(len(trees.node_parents), dtype=np.int64)
    for words, above in ancestors(trees.word_parents, trees.node_parents):
        np.add.at(surplus, above, np.where(is_hyphen[words], -1, 1))
    return surplus <= 1


def _with_prepositions_whole(trees: Constituents, words: pa.Array) -> tuple[Indices, Indices]:
    """The words' parents, with each such first word beside its second; and those words."""
    first, second = lookup.places(words, _FIRST), lookup.places(words, _SECOND)
    at = np.flatnonzero(_IS_ONE[first[:-1], second[1:]])
    parents = trees.word_parents.copy()
    marked = np.append(trees.labelled("PP", "WHPP", "SBAR"), False)
    outer = marked | np.append(trees.labelled("ADVP"), False)
    own, other = parents[at], parents[at + 1]
    nested = (own == other) | (outer[own] & (own == trees.node_parents[other]))
    at = at[marked[other] & (nested | (trees.node_parents[own] == other))]
    parents[at] = parents[at + 1]
    return parents, at
