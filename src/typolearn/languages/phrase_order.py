"""Applies `phrase_rules` to a batch of constituency trees."""

from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from typolearn.corpus import schema, spans
from typolearn.corpus.constituents import Constituents, Indices, ancestors, category
from typolearn.languages import phrase_rules, punctuation
from typolearn.languages.arrangement import Forest, arrange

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
    negates = spans.classified(words, lambda word: {"not": 1, "only": 2, "just": 2}.get(word, 0))
    tags[(negates == 1) & (np.append(negates[1:], 0) != 2)] = number(phrase_rules.NOT)
    tags[spans.classified(words, (":", ";").__contains__) > 0] = number(phrase_rules.COLON)
    switches = switches * ~_is_compound(trees, tags == number(phrase_rules.HYPHEN))
    parents, joined = _with_prepositions_whole(trees, words)
    tags[joined] = tags[joined + 1] = number("IN")
    known = list(names)

    def rule(context: int, children: tuple[int, ...]) -> list[int]:
        ov, reln, post = (bool(context & bit) for bit in (1, 2, 4))
        return phrase_rules.order(known[context >> 3], [known[c] for c in children], ov, reln, post)

    forest = Forest(parents, trees.node_parents, tags, labels, labels << 3 | switches)
    return punctuation.around(batch, partial(arrange, forest, rule=rule))


def _is_compound(trees: Constituents, is_hyphen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Phrases such as `state - of - the - art`, which are one word to a reader."""
    surplus = np.zeros(len(trees.node_parents), dtype=np.int64)
    for words, above in ancestors(trees.word_parents, trees.node_parents):
        np.add.at(surplus, above, np.where(is_hyphen[words], -1, 1))
    return surplus <= 1


def _with_prepositions_whole(trees: Constituents, words: pa.Array) -> tuple[Indices, Indices]:
    """The words' parents, with each such first word beside its second, and where those words are."""
    first, second = (
        spans.classified(words, lambda word, own=own: own.index(word) if word in own else -1)  # type: ignore[misc]
        for own in (_FIRST, _SECOND)
    )
    at = np.flatnonzero(_IS_ONE[first[:-1], second[1:]])
    parents, marked = (
        trees.word_parents.copy(),
        np.append(trees.labelled("PP", "WHPP", "SBAR"), False),
    )
    outer = marked | np.append(trees.labelled("ADVP"), False)
    own, other = parents[at], parents[at + 1]
    nested = (own == other) | (outer[own] & (own == trees.node_parents[other]))
    at = at[marked[other] & (nested | (trees.node_parents[own] == other))]
    parents[at] = parents[at + 1]
    return parents, at
