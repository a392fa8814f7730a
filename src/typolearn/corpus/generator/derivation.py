"""Weighted grammars as data, and derivations that give both kinds of tree at once.

A rule is a line such as `3 VP/{f} -> verb/{f} obj:NP`: a weight, a symbol and its children.

- The child without a relation is the head, as Universal Dependencies has it. The head word of
  each other child depends on its head word.
- A symbol that starts with a capital is a constituent, labelled by what precedes its first `/`.
  The others only group words, or are slots of the lexicon.
- `{f}` is a feature. The line stands for one rule per value, which is how agreement and
  selection are stated. Combinations that the lexicon has no word for are left out.
"""

import math
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, product
from typing import NamedTuple

from typolearn.errors import InputError


class Word(NamedTuple):
    form: str
    lemma: str
    upos: str
    xpos: str
    features: str = "_"


Lexicon = Mapping[str, Sequence[tuple[float, Word]]]
"""Each slot's words, with weights."""

Features = Sequence[Sequence[tuple[float, Mapping[str, str]]]]
"""Independent choices. Each is a list of weighted settings of the features that go together."""

_Children = tuple[tuple[str, str], ...]  # relation and symbol
_RULE = re.compile(r"\s*(\d+(?:\.\d+)?)\s+(\S+)\s+->\s+(.+)")


@dataclass
class Tree:
    words: list[Word] = field(default_factory=list)
    heads: list[int] = field(default_factory=list)
    relations: list[str] = field(default_factory=list)
    word_parents: list[int] = field(default_factory=list)
    node_labels: list[str] = field(default_factory=list)
    node_parents: list[int] = field(default_factory=list)


class Grammar:
    def __init__(self, rules: str, lexicon: Lexicon, features: Features = ()) -> None:
        choices: dict[str, list] = defaultdict(list, {s: list(w) for s, w in lexicon.items()})
        for weight, symbol, children in _usable(rules, lexicon, features):
            choices[symbol].append((weight, children))
        self._symbols = {}
        for symbol, weighted in choices.items():
            totals = list(accumulate(weight for weight, _ in weighted))
            label = symbol.split("/")[0] if symbol[0].isupper() else None
            edges = [total / totals[-1] for total in totals[:-1]]
            self._symbols[symbol] = (label, edges, [choice for _, choice in weighted])

    def derive(self, start: str, random: Callable[[], float]) -> Tree:
        """One number is drawn per symbol, so slots with parallel word lists stay in step."""
        tree, symbols = Tree(), self._symbols
        words, heads, relations = tree.words, tree.heads, tree.relations

        def expand(symbol: str, parent: int) -> int:
            label, edges, choices = symbols[symbol]
            choice = choices[bisect(edges, random())]
            if label:
                tree.node_parents.append(parent)
                parent = len(tree.node_labels)
                tree.node_labels.append(label)
            if type(choice) is Word:
                words.append(choice)
                heads.append(0)
                relations.append("root")
                tree.word_parents.append(parent)
                return len(words)
            head, dependents = 0, []
            for relation, child in choice:
                top = expand(child, parent)
                if relation:
                    relations[top - 1] = relation
                    dependents.append(top)
                else:
                    head = top
            for top in dependents:
                heads[top - 1] = head
            return head

        expand(start, -1)
        return tree


def _usable(rules: str, lexicon: Lexicon, features: Features) -> list[tuple[float, str, _Children]]:
    lines = [line for line in map(str.strip, rules.splitlines()) if line and line[0] != "#"]
    usable = [(line, rule) for line in lines for rule in _instances(line, features)]
    while True:
        known = {*lexicon, *(symbol for _, (_, symbol, _) in usable)}
        kept = [entry for entry in usable if all(child in known for _, child in entry[1][2])]
        if len(kept) == len(usable):
            break
        usable = kept
    if unused := set(lines) - {line for line, _ in usable}:
        raise InputError(f"the rule {min(unused)!r} needs a symbol that derives no words")
    return [rule for _, rule in usable]


def _instances(line: str, features: Features) -> Iterator[tuple[float, str, _Children]]:
    parts = _RULE.fullmatch(line)
    if not parts or sum(":" not in child for child in parts[3].split()) != 1:
        raise InputError(f"the rule {line!r} is not WEIGHT SYMBOL -> CHILDREN with one head")
    named = set(re.findall(r"\{(\w+)\}", line))
    for settings in product(*(choice for choice in features if named & choice[0][1].keys())):
        values = {name: value for _, setting in settings for name, value in setting.items()}
        split = (child.rpartition(":") for child in parts[3].format_map(values).split())
        # A feature that the symbol already fixes is given, not chosen.
        chosen = (w for w, setting in settings if not any(f"{{{n}}}" in parts[2] for n in setting))
        weight = float(parts[1]) * math.prod(chosen)
        yield weight, parts[2].format_map(values), tuple((r, child) for r, _, child in split)
