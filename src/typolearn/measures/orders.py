"""The word order that a dependency treebank really has, feature by feature.

As in WALS, subjects, objects and genitives count only when they are nouns: pronouns often go
their own way, as in French `je le vois`.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from typolearn.corpus import schema, spans
from typolearn.measures.arcs import Arcs

Tally = Counter[tuple[str, str]]
"""Arcs (for `clause`, clauses) by feature and order, such as ("object", "VO"). Tallies add."""

MIXED, TOO_FEW = "no dominant order", "too few"
FEWEST = 10

_NOUNS = ("NOUN", "PROPN")
# Relation; the dependent's tags (any, if none); the head's; the order's name with the dependent
# first, and with the head first.
_ARCS = {
    "subject": ("nsubj", _NOUNS, ("VERB",), "SV", "VS"),
    "object": ("obj", _NOUNS, ("VERB",), "OV", "VO"),
    "adposition": ("case", ("ADP",), (*_NOUNS, "PRON"), "Pre", "Post"),
    "genitive": ("nmod:poss", _NOUNS, ("NOUN",), "GenN", "NGen"),
    "adjective": ("amod", ("ADJ",), ("NOUN",), "AdjN", "NAdj"),
    "relative": ("acl:relcl", (), _NOUNS, "RelN", "NRel"),
    "other_nmod": ("nmod", _NOUNS, ("NOUN",), "GenN", "NGen"),
    "other_acl": ("acl", (), _NOUNS, "RelN", "NRel"),
}
_FALLBACKS = {"genitive": "other_nmod", "relative": "other_acl"}
_RELATIONS = [relation for relation, *_ in _ARCS.values()]
# By whether S precedes V, O precedes V, and S precedes O.
_CLAUSES = {0b111: "SOV", 0b101: "SVO", 0b001: "VSO", 0b000: "VOS", 0b010: "OVS", 0b110: "OSV"}
VALUES = {"clause": tuple(_CLAUSES.values())} | {
    feature: arc[-2:] for feature, arc in _ARCS.items() if feature not in _FALLBACKS.values()
}


@dataclass(frozen=True)
class Measured:
    counts: dict[str, int]

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def commonest(self) -> str:
        return max(self.counts, key=self.counts.__getitem__)

    @property
    def share(self) -> float | None:
        return self.counts[self.commonest] / self.total if self.total else None

    @property
    def dominant(self) -> str:
        """By WALS's rule, an order that is more than twice as frequent as the next."""
        first, second, *_ = sorted(self.counts.values(), reverse=True)
        if self.total < FEWEST:
            return TOO_FEW
        return self.commonest if first > 2 * second else MIXED


def tally(batch: pa.Table) -> Tally:
    """Sentences without a labelled dependency tree add nothing."""
    arcs = Arcs.of(batch.filter(batch["relations"].is_valid()))
    counts: Tally = Counter()
    if not len(arcs.batch):
        return counts
    relation = spans.classified(schema.flat(arcs.batch, "relations"), _relation_number)
    found = {}
    for number, (feature, (_, tags, head_tags, first, last)) in enumerate(_ARCS.items()):
        wanted = (relation == number) & arcs.under(arcs.tagged(*head_tags))
        words = found[feature] = np.flatnonzero(wanted & arcs.tagged(*tags) if tags else wanted)
        counts[feature, first] = int(np.count_nonzero(words < arcs.head[words]))
        counts[feature, last] = len(words) - counts[feature, first]
    subjects, objects = found["subject"], found["object"]
    verbs, s, o = np.intersect1d(arcs.head[subjects], arcs.head[objects], return_indices=True)
    kinds = 4 * (subjects[s] < verbs) + 2 * (objects[o] < verbs) + (subjects[s] < objects[o])
    counts.update(("clause", _CLAUSES[kind]) for kind in kinds.tolist())
    return +counts


def measured(counts: Tally) -> dict[str, Measured]:
    """Each feature of a whole treebank's tally.

    `nmod:poss` and `acl:relcl` are optional in UD: Japanese has plain `nmod` and `acl`. Where the
    subtype is under a tenth of its relation, or too rare to go by, the whole relation counts.
    """
    features = {
        feature: Measured({value: counts[feature, value] for value in values})
        for feature, values in VALUES.items()
    }
    for feature, other in _FALLBACKS.items():
        marked = features[feature]
        whole = Measured({value: n + counts[other, value] for value, n in marked.counts.items()})
        if marked.total < max(FEWEST, whole.total / 10):
            features[feature] = whole
    return features


def _relation_number(relation: str) -> int:
    for name in (relation, relation.partition(":")[0]):
        if name in _RELATIONS:
            return _RELATIONS.index(name)
    return -1
