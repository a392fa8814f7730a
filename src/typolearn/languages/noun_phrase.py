"""The 24 orders of demonstrative, numeral, adjective and noun: Greenberg's Universal 20.

The four gather where the noun is. Its other dependents keep their sides, outside those four.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import permutations
from typing import Literal

import numpy as np
import pyarrow as pa

from typolearn.corpus import schema
from typolearn.errors import InputError
from typolearn.languages import dependency_order
from typolearn.languages.annotation import Words
from typolearn.languages.arrangement import REMEMBERED
from typolearn.languages.dependency_order import HEAD, SEPARATOR
from typolearn.languages.language import Language, Rewrite, Tables

DEM, NUM, ADJ, PART, OTHER = range(2, 7)
ROLES = {"dem": DEM, "num": NUM, "adj": ADJ, "n": HEAD}
ORDERS = tuple("-".join(order) for order in permutations(ROLES))
ENGLISH = ORDERS[0]

# Languages of each order in the handout of Dryer's "The order of demonstrative, numeral, adjective
# and noun". The other six orders have none.
DRYER = {
    "n-adj-num-dem": 163,
    "dem-num-adj-n": 104,
    "num-n-adj-dem": 63,
    "dem-n-adj-num": 47,
    "dem-num-n-adj": 37,
    "n-adj-dem-num": 34,
    "dem-adj-n-num": 14,
    "n-dem-adj-num": 11,
    "n-num-adj-dem": 10,
    "dem-n-num-adj": 9,
    "n-dem-num-adj": 8,
    "num-adj-n-dem": 8,
    "adj-n-dem-num": 5,
    "adj-n-num-dem": 5,
    "num-n-dem-adj": 5,
    "dem-adj-num-n": 3,
    "num-dem-adj-n": 2,
    "n-num-dem-adj": 1,
}


@dataclass(frozen=True, kw_only=True)
class NounPhraseOrder(Language):
    permutes = True
    needs_dependencies = True

    order: str = ENGLISH
    determiners: Literal["all", "demonstratives"] = "all"
    """What takes the demonstrative's place: also articles, quantifiers and possessors, or not."""

    def __post_init__(self) -> None:
        if self.order not in ORDERS:
            raise InputError(f"{self.name}: order: must be dem, num, adj and n, as in {ENGLISH}")

    @property
    def control(self) -> str | None:
        return None if self.order == ENGLISH else ENGLISH

    @property
    def homomorphic(self) -> bool:
        """Whether it can be bracketed as its meaning is: [Dem [Num [Adj N]]], in any direction."""
        places = [self.order.split("-").index(name) for name in ("n", "adj", "num")]
        return all(max(places[:size]) - min(places[:size]) == size - 1 for size in (2, 3))

    @property
    def attested(self) -> bool:
        return self.order in DRYER

    def switches(self) -> dict[str, str]:
        facts = {"homomorphic": self.homomorphic, "attested": self.attested}
        return {name: "yes" if holds else "no" for name, holds in facts.items()}

    def rewrite(self, batch: pa.Table, tables: Tables) -> Rewrite:
        words = Words(batch, self.name)
        determiner = words.related("det")
        if self.determiners == "all":
            determiner |= words.related("nmod:poss")
        else:
            determiner &= words.featured("PronType", "Dem")
        # `long - term` is one word to a reader, and `United States` is a name.
        part = words.related("compound", "flat", "fixed", "goeswith", "clf")
        modifier = part | words.related("amod", "nummod")
        inside = schema.places(words.bounds) > 0
        hyphens = np.flatnonzero(words.spelt("-") & np.roll(modifier, 1) & inside)
        part[hyphens] = part[hyphens - 1] = True
        noun = words.tagged("NOUN")
        found = [part, determiner, words.related("nummod"), words.related("amod")]
        roles = np.select(found, [PART, DEM, NUM, ADJ], OTHER)
        roles[~words.under(noun)] = OTHER
        roles[words.related("punct") & (roles == OTHER)] = SEPARATOR

        wanted = tuple(ROLES[name] for name in self.order.split("-"))
        goes_before = np.isin(roles, wanted[: wanted.index(HEAD)])
        crosses = np.isin(roles, (DEM, NUM, ADJ)) & (goes_before != words.precedes_head)
        rule = partial(_order, wanted)
        order = dependency_order.by_roles(words, roles, 0 * roles, crosses, rule)
        return Rewrite(words.bounds, schema.places(words.bounds)[order])


@lru_cache(maxsize=REMEMBERED)
def _order(wanted: tuple[int, ...], _: int, family: tuple[int, ...]) -> Sequence[int]:
    """Of two adjectives, the one nearer to the noun stays nearer, with any comma between them."""
    if not {DEM, NUM, ADJ} & set(family):
        return range(len(family))
    noun, roles = family.index(HEAD), list(family)
    for at in range(1, len(roles) - 1):
        if roles[at] == SEPARATOR and roles[at - 1] == roles[at + 1] != OTHER:
            roles[at] = roles[at - 1]
    inner: list[int] = []
    for role in wanted:
        members = [at for at, own in enumerate(roles) if (HEAD if own == PART else own) == role]
        if role != HEAD:
            members.sort(key=lambda at: abs(at - noun), reverse=noun not in inner)
        inner += members
    outer = sorted(set(range(len(family))) - set(inner))
    return [at for at in outer if at < noun] + inner + [at for at in outer if at > noun]


LANGUAGES: dict[str, Language] = {name: NounPhraseOrder(name=name, order=name) for name in ORDERS}
