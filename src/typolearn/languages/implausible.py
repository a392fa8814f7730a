"""Xu et al. 2025, "Can language models learn typologically implausible languages?".

Each language reverses one of Greenberg's correlation pairs and leaves the other four, so that a
harmonic language, English or Japanese, becomes one that is hardly attested.

A pair says which dependents cross their heads, and how far out they land: `dependency_rules.Kind`
lists the layers around a head. Only those on the corpus's usual side cross, so what is fronted,
stranded or inverted stays.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from typolearn.corpus import preparation, schema
from typolearn.corpus.constituents import Indices
from typolearn.errors import InputError
from typolearn.languages import annotation, dependency_order
from typolearn.languages.annotation import Mask, Words
from typolearn.languages.dependency_rules import Kind
from typolearn.languages.language import Language, Rewrite, Tables

PAIRS = ("v-o", "adp-np", "cop-pred", "aux-v", "noun-genitive")
INFINITIVAL = ("to", "て", "で")
# Japanese treebanks call these adpositions or auxiliaries.
TOPIC_OR_SUBJECT = ("は", "が")
CONJOINING = ("や", "と")
PART_OF_PREDICATE = ("為る", "する", "だ")


@dataclass(frozen=True, kw_only=True)
class Swap(Language):
    needs_dependencies = True

    pair: Literal["v-o", "adp-np", "cop-pred", "aux-v", "noun-genitive"] | None = None
    genitive: tuple[str, ...] = ("of", "の")
    """The adpositions that make a genitive. A noun with `Case=Gen` and no adposition is one too."""
    punctuation: bool = True
    """The authors remove it."""

    @property
    def permutes(self) -> bool:
        return self.punctuation

    @property
    def control(self) -> str | None:
        return "no-swap" if self.pair else None

    def fit(self, training: Iterable[pa.Table]) -> Tables:
        """Which side of their heads the pair's dependents usually take."""
        before = total = sentences = 0
        for batch in training if self.pair else ():
            words = Words(batch, self.name)
            sides = words.precedes_head[self._members(words)]
            before += int(sides.sum())
            total, sentences = total + len(sides), sentences + len(batch)
        if not total and sentences >= annotation.ENOUGH_TO_TELL:
            hint = " Name its adpositions with the option `genitive`." * (self.pair == PAIRS[-1])
            raise InputError(f"{self.name} has nothing to change: the corpus lacks the pair.{hint}")
        return {"before": 2 * before > total}

    def rewrite(self, batch: pa.Table, tables: Tables) -> Rewrite:
        words = Words(batch, self.name)
        bounds, usual_side = words.bounds, words.precedes_head == tables["before"]
        crosses = self._members(words) & usual_side
        order = dependency_order.crossing(words, self._layers(words, crosses), crosses)
        if self.punctuation:
            return Rewrite(bounds, schema.places(bounds)[order])
        spoken = ~preparation.is_punctuation(batch)[order]
        return Rewrite(
            np.append(0, np.cumsum(spoken))[bounds], schema.places(bounds)[order[spoken]]
        )

    def _members(self, words: Words) -> Mask:
        """The pair's dependents, as Universal Dependencies has them, on either side."""
        case, verb = words.related("case"), words.tagged("VERB")
        match self.pair:
            case "v-o":
                subject = words.related("nsubj", "csubj")
                objects = words.related("obj", "iobj", "obl", "ccomp", "xcomp")
                objects |= words.related("advcl") & ~words.governing(subject)
                there = words.related("expl") & words.spelt("there")
                existential = words.governing(there & words.precedes_head)
                objects |= subject & words.under(existential)
                return objects & words.under(verb) & ~_topics(words)
            case "adp-np":
                conjunction = words.spelt(*CONJOINING) & words.under(words.related("nmod"))
                return case & words.tagged("ADP") & ~words.under(verb) & ~conjunction
            case "cop-pred":
                return words.related("cop") & ~_inverted(words)
            case "aux-v":
                return _auxiliaries(words) & ~_inverted(words)
            case "noun-genitive":
                forms = words.spelt(*self.genitive)
                inflected = words.featured("Case", "Gen") & ~words.governing(case)
                inflected &= words.tagged("NOUN", "PROPN")
                return words.related("nmod") & (words.governing(case & forms) | inflected)
        return np.zeros(len(words.place), dtype=bool)

    def _layers(self, words: Words, crosses: Mask) -> Indices:
        """What crosses lands outside every dependent of its own layer or an inner one."""
        kinds = dependency_order.kinds_of(words, every_subject=False)
        movable = kinds != Kind.SEPARATOR
        if self.pair == "noun-genitive":  # `the [of strawberries] season`
            kinds[crosses | words.related("nummod")] = Kind.WORD_PART
        elif self.pair == "adp-np":
            kinds[crosses] = Kind.ADPOSITION
        elif self.pair == "v-o":  # `[to August] [from July] is running`
            verbal = words.related("aux", "advmod", "compound", "fixed") & (kinds < Kind.MARKER)
            verbal |= words.related("mark") & words.spelt(*INFINITIVAL)
            kinds[movable] = Kind.LOOSE
            kinds[crosses | (verbal & ~_past_a_subject(words))] = Kind.AUXILIARY
        elif self.pair:  # `running from July to August [is]`, but before an adverbial clause
            outside = words.related("advcl") | _past_a_subject(words) | _topics(words)
            kinds[outside & movable] = Kind.LOOSE
            kinds[crosses] = Kind.AUXILIARY
        return kinds


def _auxiliaries(words: Words) -> Mask:
    """With Japanese `て いる` and its kin, which treebanks join to the verb as a marker."""
    joined = words.related("mark") & words.spelt("て", "で")
    light = words.related("fixed") & words.tagged("VERB", "AUX")
    auxiliary = words.related("aux") & ~words.among("lemmas", PART_OF_PREDICATE)
    return auxiliary | (joined & words.governing(light))


def _topics(words: Words) -> Mask:
    return words.governing(words.related("case") & words.spelt(*TOPIC_OR_SUBJECT))


def _past_a_subject(words: Words) -> Mask:
    """Dependents with a subject between them and their head."""
    place, head = words.place, words.head
    subjects = np.flatnonzero(words.related("nsubj", "csubj"))
    left, right = np.full(len(head) + 1, -1), np.full(len(head) + 1, len(head))
    before, after = subjects[subjects < head[subjects]], subjects[subjects > head[subjects]]
    np.maximum.at(left, head[before], before)
    np.minimum.at(right, head[after], after)
    return (place < left[head]) | (place > right[head])


def _inverted(words: Words) -> Mask:
    """As in `is it ripe`, but not in `the fact is that it is ripe`, which has two subjects."""
    past = _past_a_subject(words)
    return past & ~words.under(words.governing(past & words.related("nsubj", "csubj")))


LANGUAGES: dict[str, Language] = {
    "no-swap": Swap(name="no-swap"),
    **{pair: Swap(name=pair, pair=pair) for pair in PAIRS},  # type: ignore[arg-type]
}
