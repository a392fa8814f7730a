"""Ravfogel, Goldberg and Linzen 2019: case and agreement suffixes, in any order of S, V and O.

From "Studying the inductive biases of RNNs with synthetic variations of natural languages".
A verb loses its own agreement, and takes a suffix for the number of each argument. With case, the
argument becomes its lemma and takes the same suffix: `the brokerkar tookkarker theyker out`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from typolearn import draws
from typolearn.corpus import lookup, schema, spans
from typolearn.corpus.constituents import Indices
from typolearn.languages import annotation, dependency_order
from typolearn.languages.annotation import Mask, Words, governing, under
from typolearn.languages.arrangement import REMEMBERED
from typolearn.languages.coordinates import fresh_keys
from typolearn.languages.dependency_order import HEAD, SEPARATOR
from typolearn.languages.dependency_rules import Kind
from typolearn.languages.language import Language, Rewrite, Tables
from typolearn.languages.word_order import SIX

# Singular and plural, of the subject, the object and the indirect object.
SUFFIXES = {
    "unambiguous": (("kar", "kon"), ("kin", "ker"), ("kan", "kre")),
    "syncretic": (("kar", "kon"), ("kin", "kar"), ("kan", "kre")),
    "argument-marking": (("kin", "ker"), ("kin", "ker"), ("kin", "ker")),
}
SUBJECT, OBJECT, INDIRECT = range(3)
S, O, V, COPULA, OTHER = range(2, 7)  # noqa: E741


@dataclass(frozen=True, kw_only=True)
class CaseMarking(Language):
    needs_dependencies = True

    order: Literal["original", "svo", "sov", "vso", "vos", "ovs", "osv", "flexible"] = "original"
    """A flexible order is one of the six, drawn for each sentence."""
    case: Literal["none", "unambiguous", "syncretic", "argument-marking"] = "none"
    agreement: Literal["polypersonal", "subject", "none"] = "polypersonal"
    alignment: Literal["accusative", "ergative"] = "accusative"
    """Ergative marks the subject of a verb without an object as an object."""

    @property
    def random(self) -> bool:
        return self.order == "flexible"

    # None is lossless: a lemma merges forms, such as `has` and `have`, that no suffix restores.

    @property
    def control(self) -> str | None:
        """An order is compared with SVO in the same system, which has the same words."""
        return None if self.order in ("original", "svo") else _name("svo", self.case)

    def switches(self) -> dict[str, str]:
        names = ("order", "case", "agreement", "alignment")
        return {name: getattr(self, name) for name in names}

    def fit(self, training: Iterable[pa.Table]) -> Tables:
        def found(batch: pa.Table) -> Mask:
            words = Words(batch, self.name)
            return words.related("nsubj", "obj") & (self._numbers(words) >= 0)

        annotation.requiring(self.name, training, found, "subject or object with a Number feature")
        return {}

    def rewrite(self, batch: pa.Table, tables: Tables) -> Rewrite:
        words = Words(batch, self.name)
        order = words.place if self.order == "original" else self._ordered(words)
        forms = self._suffixed(words).take(spans.numeric(order))
        return Rewrite(words.bounds, schema.places(words.bounds)[order], forms)

    def _numbers(self, words: Words) -> Indices:
        """0 for singular, 1 for plural, and -1 where the treebank does not say, as for `you`."""
        annotation.require(self.name, words.batch, "lemmas", "features")
        found = [words.featured("Number", "Sing"), words.featured("Number", "Plur", "Ptan")]
        nominal = words.tagged("NOUN", "PROPN", "PRON", "DET")
        return np.where(nominal, np.select(found, [0, 1], -1), -1)

    def _suffixed(self, words: Words) -> pa.Array:
        head, own = words.head, self._numbers(words)
        # The copula stands for a predicate that is no verb, or that has a clause as its subject.
        copulas = np.flatnonzero(words.related("cop"))
        verb, host = words.tagged("VERB", "AUX"), np.append(words.place, -1)
        host[head[copulas]] = np.where(verb[head[copulas]], head[copulas], copulas)
        outer = np.append(words.place, -1)
        outer[head[copulas[::-1]]] = copulas[::-1]
        verb_of = np.where(words.related("nsubj:outer"), outer[head], host[head])
        found = [words.related(name) for name in ("nsubj", "obj", "iobj")]
        role = np.select(found, [SUBJECT, OBJECT, INDIRECT], -1)
        role[~under(verb_of, verb | words.related("cop"))] = -1

        # A relative pronoun counts as its noun does, and `Kim and Lee` as a plural.
        relative = words.featured("PronType", "Rel") & words.under(words.related("acl"))
        conjoined = words.related("conj") & words.governing(words.spelt("and"))
        number = np.where(words.governing(conjoined) & (own >= 0), 1, own)
        number[relative] = number[head[head[relative]]]
        cases = role.copy()
        if self.alignment == "ergative":
            cases[(role == SUBJECT) & ~under(verb_of, governing(verb_of, role == OBJECT))] = OBJECT
        table = SUFFIXES["unambiguous" if self.case == "none" else self.case]
        suffixes = ["", *(suffix for pair in table for suffix in pair)]

        slots = np.zeros((3, len(head)), dtype=np.int64)
        nouns = np.flatnonzero((role >= 0) & (own >= 0) & ~relative & (self.case != "none"))
        slots[0, nouns] = 1 + 2 * cases[nouns] + own[nouns]
        known = (role >= 0) & (number >= 0)
        for each in range({"polypersonal": 3, "subject": 1, "none": 0}[self.agreement]):
            at = np.flatnonzero(known & (role == each) & ~words.under(words.related("xcomp")))
            slots[each, verb_of[at]] = 1 + 2 * cases[at] + number[at]
        kinds, kind = np.unique(np.ravel_multi_index(tuple(slots), (7, 7, 7)), return_inverse=True)
        triples = zip(*np.unravel_index(kinds, (7, 7, 7)), strict=True)
        endings = spans.strings(["".join(sorted(suffixes[n] for n in each)) for each in triples])

        agrees = governing(verb_of, known & (role == SUBJECT))
        agrees |= words.related("aux") & under(host[head], agrees)
        stems = _without_agreement(words, agrees, nouns)
        return pc.binary_join_element_wise(
            stems, endings.take(spans.numeric(kind)), spans.strings([""])[0]
        )

    def _ordered(self, words: Words) -> Indices:
        """V is the verb with its auxiliaries, particles and adverbs. O may be a clause."""
        kinds = dependency_order.kinds_of(words, every_subject=True)
        verb, copula = words.tagged("VERB", "AUX"), words.related("cop")
        with_verb = words.related("aux", "advmod", "expl", "compound", "fixed")
        with_verb |= words.related("mark") & words.spelt("to")
        with_copula = words.related("aux", "expl") | (kinds == Kind.AUXILIARY)
        found = {
            S: words.related("nsubj", "csubj"),
            O: words.related("obj", "iobj", "ccomp", "xcomp") & words.under(verb),
            COPULA: copula,
            V: np.where(words.under(verb), with_verb, with_copula),
            SEPARATOR: kinds == Kind.SEPARATOR,
        }
        roles = np.select(list(found.values()), list(found), OTHER)
        # Question words and relative pronouns stay in front, as do `however` and `the fact is`.
        wh = words.featured("PronType", "Int", "Rel")
        wh |= words.governing(wh & words.related("det", "nmod:poss", "advmod")) & ~verb
        fronted = wh | (words.related("advmod") & (kinds == Kind.LOOSE))
        fronted |= words.related("nsubj:outer", "csubj:outer") | (copula & words.under(verb))
        roles[fronted & words.precedes_head] = OTHER

        sentence = schema.sentence_of(words.bounds)
        if self.order == "flexible":
            drawn = draws.uniform(self.seed, "order", fresh_keys(words.batch))
            orders = (drawn * len(SIX)).astype(np.int64)[sentence]
        else:
            orders = 0 * sentence + SIX.index(self.order)
        first = np.array([[o.index(each) < o.index("v") for o in SIX] for each in "so"])
        goes_before = first[(roles == O).astype(np.intp), orders]
        crosses = np.isin(roles, (S, O)) & (goes_before != words.precedes_head)
        return dependency_order.by_roles(words, roles, 2 * orders + verb, crosses, _order)


@lru_cache(maxsize=REMEMBERED)
def _order(context: int, family: tuple[int, ...]) -> Sequence[int]:
    """Whatever else precedes the verb comes first, and whatever else follows it comes last."""
    order, is_verb = SIX[context >> 1], context & 1
    if not (is_verb or COPULA in family) or not {S, O} & set(family):
        return range(len(family))
    verb = family.index(HEAD if is_verb else COPULA)
    parts = {"s": (S,), "o": (O,), "v": (V, COPULA, family[verb])}
    core = [at for letter in order for at, role in enumerate(family) if role in parts[letter]]
    rest = sorted(set(range(len(family))) - set(core))
    return [at for at in rest if at < verb] + core + [at for at in rest if at > verb]


def _without_agreement(words: Words, verbs: Mask, nouns: Indices) -> pa.Array:
    """Lemmas for the nouns and for the verbs in the present tense. Of `be`, `is` and `was` stay."""
    present = verbs & words.featured("Tense", "Pres") & words.featured("VerbForm", "Fin")
    stems = words.lemmatized(np.append(np.flatnonzero(present), nouns))
    for mask, form, plain in ((present, "be", "is"), (verbs, "were", "was")):
        found = spans.numeric(mask & lookup.among(stems, [form]))
        stems = pc.if_else(found, spans.strings([plain])[0], stems)
    return stems


def _name(order: str, case: str) -> str:
    system = {"none": "polypersonal", "argument-marking": case}.get(case, f"{case}-case")
    return system if order == "original" else f"{order}-{system}"


LANGUAGES: dict[str, Language] = {
    _name(order, case): CaseMarking(name=_name(order, case), order=order, case=case)  # type: ignore[arg-type]
    for order in ("original", *SIX, "flexible")
    for case in ("none", *SUFFIXES)
}
