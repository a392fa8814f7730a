"""Word order on Universal Dependencies trees: which side each relation takes.

Subtrees move whole, so a non-projective sentence comes out projective.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache, partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from typolearn.corpus import lookup, schema, spans
from typolearn.corpus.constituents import Indices
from typolearn.languages import annotation, dependency_rules, punctuation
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

Choice = Callable[[Indices], NDArray[np.bool_]]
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
    head = annotation.heads(batch)
    words, relations = np.arange(len(head)), schema.flat(batch, "relations")
    kinds = kinds_of(batch, head, every_subject)
    goes_before = words < head
    for kind, choose in before.items():
        goes_before[kinds == kind] = choose(head[kinds == kind])
    for name in sorted(directions, key=len):  # so that `nmod:poss` overrides `nmod`
        named = spans.classified(relations, partial(_is_named, name)) > 0
        goes_before[named] = directions[name](head[named])
    return crossing(batch, head, kinds, goes_before != (words < head), subject_first)


def crossing(
    batch: pa.Table,
    head: Indices,
    kinds: Indices,
    crosses: NDArray[np.bool_],
    subject_first: bool | None = None,
) -> Indices:
    """Each word that `crosses` takes its subtree over its head, into the layer of its kind."""
    crosses = crosses & (head >= 0)
    rule = partial(_order, subject_first)
    return _arranged(batch, head, 2 * kinds + crosses, crosses.astype(np.int64), rule)


def by_roles(
    batch: pa.Table,
    head: Indices,
    roles: Indices,
    contexts: Indices,
    crosses: NDArray[np.bool_],
    rule: Rule,
) -> Indices:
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

    return _arranged(batch, head, roles, 2 * contexts + crosses, order)


def _arranged(
    batch: pa.Table, head: Indices, categories: Indices, contexts: Indices, rule: Rule
) -> Indices:
    words = np.arange(len(head))
    forest = Forest(words, head, 0 * words, categories, contexts, words)
    return punctuation.around(batch, partial(arrange, forest, rule=rule))


@lru_cache(maxsize=REMEMBERED)
def _order(subject_first: bool | None, crossed: int, family: tuple[int, ...]) -> list[int]:
    return dependency_rules.order([_DEPENDENTS[n] for n in family], bool(crossed), subject_first)


def _is_named(name: str, relation: str) -> bool:
    return relation == name or relation.startswith(f"{name}:")


def kinds_of(batch: pa.Table, head: Indices, every_subject: bool) -> Indices:
    """By relation, but for the few words whose relation hides what they are."""

    @cache
    def encoded(column: str) -> pa.Array:
        return schema.flat(batch, column).dictionary_encode()

    def marked(column: str, test: Callable[[str], bool]) -> NDArray[np.bool_]:
        """With a last entry for the head of a root."""
        if not schema.has(batch, column):
            return np.zeros(len(head) + 1, dtype=bool)
        return np.append(spans.classified(encoded(column), test) > 0, False)

    def spelt(*forms: str) -> NDArray[np.bool_]:
        return np.append(lookup.among(schema.flat(batch, "words"), forms), False)

    @cache
    def related(name: str) -> NDArray[np.bool_]:
        return marked("relations", partial(_is_named, name))

    def heads_of(dependents: NDArray[np.bool_]) -> NDArray[np.bool_]:
        found = np.zeros(len(head) + 1, dtype=bool)
        found[above[dependents]] = True
        return found

    def governs(*wanted: Kind) -> NDArray[np.bool_]:
        return heads_of(np.isin(kinds, wanted))

    kinds = spans.classified(
        encoded("relations"),
        lambda name: KINDS.get(name) or KINDS.get(name.partition(":")[0], Kind.LOOSE),
    )
    kinds, above = np.append(kinds, Kind.LOOSE), np.append(head, -1)
    verb, adverb = marked("upos", "VERB".__eq__), related("advmod")
    pronoun = marked("upos", ("PRON", "DET").__contains__)
    negation = marked("features", lambda features: "Polarity=Neg" in features)
    negation |= spelt("not")
    predicate = verb | governs(Kind.AUXILIARY)
    kinds[adverb & verb[above]] = Kind.COMPLEMENT
    kinds[adverb & negation & predicate[above]] = Kind.AUXILIARY
    kinds[(kinds == Kind.MODIFIER) & pronoun & related("nmod") & ~governs(Kind.ADPOSITION)] = (
        Kind.SPECIFIER
    )
    clitic = (kinds == Kind.ADPOSITION) & marked("upos", "PART".__eq__)
    clitic &= spelt(*POSSESSIVE)
    kinds[clitic | (heads_of(clitic) & (kinds == Kind.MODIFIER))] = Kind.SPECIFIER
    kinds[related("punct") & spelt(*STOPS)] = Kind.LOOSE

    argument = np.isin(kinds, (Kind.OBJECT, Kind.COMPLEMENT, Kind.SUBJECT)) | adverb
    pro_form = argument & marked("upos", ("PRON", "DET", "ADV").__contains__)
    question = pro_form & marked("features", lambda features: "PronType=Int" in features)
    kinds[question] = Kind.LOOSE
    relative = marked(
        "features", lambda features: "Rel" in features.partition("PronType=")[2].partition("|")[0]
    )

    # An adjunct that precedes both subject and verb is outside the VP.
    place, subject = np.arange(len(kinds)), related("nsubj") | related("csubj")
    core = place.copy()
    np.minimum.at(core, above[subject], place[subject])
    adjunct = (adverb & (kinds != Kind.AUXILIARY)) | related("obl") | related("advcl")
    kinds[adjunct & heads_of(subject)[above] & (place < core[above])] = Kind.LOOSE
    kinds[pro_form & relative & related("acl")[above]] = Kind.MARKER
    kinds[adverb & (question | relative) & related("advcl")[above]] = Kind.MARKER  # `when`

    conjunct = related("conj") & ~governs(Kind.MARKER)
    clause = governs(Kind.SUBJECT, Kind.AUXILIARY)
    kinds[conjunct & clause] = Kind.CLAUSE_CONJUNCT
    kinds[conjunct & ~clause & (verb | governs(Kind.ADPOSITION))] = Kind.VERB_CONJUNCT
    kinds[conjunct & ~clause & ~verb & ~governs(Kind.ADPOSITION)] = Kind.BARE_CONJUNCT
    if not every_subject:
        dummy = heads_of(marked("relations", "expl".__eq__) & (place < above))
        kinds[(kinds == Kind.SUBJECT) & dummy[above] & (place > above)] = Kind.COMPLEMENT
    return kinds[:-1]
