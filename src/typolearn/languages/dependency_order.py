"""Word order on Universal Dependencies trees: which side each relation takes.

Subtrees move whole, so a non-projective sentence comes out projective.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial

import numpy as np
import pyarrow as pa

from typolearn.corpus.constituents import Indices
from typolearn.languages import dependency_rules, punctuation
from typolearn.languages.annotation import Mask, Words
from typolearn.languages.arrangement import REMEMBERED, Forest, Rule, arrange
from typolearn.languages.dependency_rules import Dependent, Kind

KINDS = {
    relation: kind
    for kind, relations in {
        Kind.WORD_PART: "fixed flat goeswith compound clf",
        Kind.SPECIFIER: "det nummod amod advmod",
        Kind.MODIFIER: "nmod acl",
        Kind.BARE_CONJUNCT: "appos",
        Kind.ADPOSITION: "case",
        Kind.OBJECT: "obj iobj",
        Kind.COMPLEMENT: "obl ccomp xcomp advcl compound:prt",
        Kind.AUXILIARY: "aux cop",
        Kind.SUBJECT: "nsubj csubj",
        Kind.MARKER: "mark",
        Kind.LOOSE: "cc conj expl parataxis discourse vocative dislocated list orphan "
        "reparandum dep",
        Kind.SEPARATOR: "punct",
    }.items()
    for relation in relations.split()
}
# English measure phrases, dates and titles: `two cups sugar`, `President Lincoln`.
KINDS |= dict.fromkeys(("nmod:npmod", "nmod:tmod", "nmod:unmarked", "nmod:desc"), Kind.SPECIFIER)
POSSESSIVE = ("'s", "’s", "'", "’", "s")
STOPS = (*".!?…。！？؟।", "...", "?!", "!!", "!!!", "??")
HEAD, SEPARATOR = range(2)
_DEPENDENTS = [Dependent(kind, crosses) for kind in Kind for crosses in (False, True)]

Choice = Callable[[Indices], Mask]
"""For each of some heads, whether the dependent in question goes before it."""


def reorder(
    batch: pa.Table,
    before: Mapping[Kind, Choice],
    directions: Mapping[str, Choice],
    subject_first: bool | None,
    every_subject: bool = True,
) -> Indices:
    """Kinds and relations that are not named keep the side that they have.

    Unless `every_subject` is to be placed, that of `there is a cat` goes as a complement does.
    """
    words = Words(batch)
    kinds, goes_before = kinds_of(words, every_subject), words.precedes_head.copy()
    choices = [(kinds == kind, choose) for kind, choose in before.items()]
    # By length, so that `nmod:poss` overrides `nmod`.
    choices += [(words.related(name), directions[name]) for name in sorted(directions, key=len)]
    for placed, choose in choices:
        goes_before[placed] = choose(words.head[placed])
    return crossing(words, kinds, goes_before != words.precedes_head, subject_first)


def crossing(
    words: Words, kinds: Indices, crosses: Mask, subject_first: bool | None = None
) -> Indices:
    """Each word that `crosses` takes its subtree over its head, into the layer of its kind."""
    crosses = crosses & (words.head >= 0)
    rule = partial(_order, subject_first)
    return _arranged(words, 2 * kinds + crosses, crosses.astype(np.int64), rule)


def by_roles(words: Words, roles: Indices, contexts: Indices, crosses: Mask, rule: Rule) -> Indices:
    """For a family with a rule of its own, which is given a head's context and the roles around it.

    The roles `HEAD` and `SEPARATOR` are taken. `crosses` says which subtrees the rule will move
    over their heads, so that the comma which set one off can stay toward the head.
    """

    def order(context: int, family: tuple[int, ...]) -> Sequence[int]:
        if HEAD not in family:
            return range(len(family))
        new = list(rule(context >> 1, family))
        first, last = (family[new[at]] == SEPARATOR for at in (0, -1))
        if context & 1 and first != last:
            return [*new[1:], new[0]] if first else [new[-1], *new[:-1]]
        return new

    return _arranged(words, roles, 2 * contexts + crosses, order)


def _arranged(words: Words, categories: Indices, contexts: Indices, rule: Rule) -> Indices:
    place = words.place
    forest = Forest(place, words.head, 0 * place, categories, contexts, place)
    return punctuation.around(words.batch, partial(arrange, forest, rule=rule))


@lru_cache(maxsize=REMEMBERED)
def _order(subject_first: bool | None, crossed: int, family: tuple[int, ...]) -> list[int]:
    return dependency_rules.order([_DEPENDENTS[n] for n in family], bool(crossed), subject_first)


def kinds_of(words: Words, every_subject: bool) -> Indices:
    """By relation, but for the few words whose relation hides what they are."""
    head, related, under, governing = words.head, words.related, words.under, words.governing

    def governs(*wanted: Kind) -> Mask:
        return governing(np.isin(kinds, wanted))

    kinds = words.classified(
        "relations", lambda name: KINDS.get(name) or KINDS.get(name.partition(":")[0], Kind.LOOSE)
    )
    verb, adverb, pronoun = words.tagged("VERB"), related("advmod"), words.tagged("PRON", "DET")
    negation = words.featured("Polarity", "Neg") | words.spelt("not")
    predicate = verb | governs(Kind.AUXILIARY)
    kinds[adverb & under(verb)] = Kind.COMPLEMENT
    kinds[adverb & negation & under(predicate)] = Kind.AUXILIARY
    kinds[(kinds == Kind.MODIFIER) & pronoun & related("nmod") & ~governs(Kind.ADPOSITION)] = (
        Kind.SPECIFIER
    )
    clitic = (kinds == Kind.ADPOSITION) & words.tagged("PART") & words.spelt(*POSSESSIVE)
    kinds[clitic | (governing(clitic) & (kinds == Kind.MODIFIER))] = Kind.SPECIFIER
    kinds[related("punct") & words.spelt(*STOPS)] = Kind.LOOSE

    argument = np.isin(kinds, (Kind.OBJECT, Kind.COMPLEMENT, Kind.SUBJECT)) | adverb
    pro_form = argument & (pronoun | words.tagged("ADV"))
    question = pro_form & words.featured("PronType", "Int")
    kinds[question] = Kind.LOOSE
    relative = words.featured("PronType", "Rel")

    # An adjunct that precedes both subject and verb is outside the VP.
    subject, core = related("nsubj", "csubj") & (head >= 0), words.place.copy()
    np.minimum.at(core, head[subject], words.place[subject])
    adjunct = (adverb & (kinds != Kind.AUXILIARY)) | related("obl", "advcl")
    kinds[adjunct & under(governing(subject)) & (words.place < core[head])] = Kind.LOOSE
    kinds[pro_form & relative & under(related("acl"))] = Kind.MARKER
    kinds[adverb & (question | relative) & under(related("advcl"))] = Kind.MARKER  # `when`

    conjunct = related("conj") & ~governs(Kind.MARKER)
    clause, phrase = governs(Kind.SUBJECT, Kind.AUXILIARY), verb | governs(Kind.ADPOSITION)
    kinds[conjunct] = Kind.BARE_CONJUNCT
    kinds[conjunct & phrase] = Kind.VERB_CONJUNCT
    kinds[conjunct & clause] = Kind.CLAUSE_CONJUNCT
    if not every_subject:
        dummy = governing(words.among("relations", ["expl"]) & words.precedes_head)
        kinds[(kinds == Kind.SUBJECT) & under(dummy) & ~words.precedes_head] = Kind.COMPLEMENT
    return kinds
