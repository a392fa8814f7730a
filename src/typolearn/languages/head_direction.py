"""The six head-direction switches of White and Cotterell 2021, and their 64 languages.

From "Examining the inductive bias of neural language models with artificial languages". A name has
a digit for each switch, 0 for head-final: English is `head-011101`, and Japanese `head-000000`.

| switch | 0                | 1                |
| s      | subject, VP      | VP, subject      |
| vp     | object, verb     | verb, object     |
| comp   | clause, `that`   | `that`, clause   |
| pp     | NP, `of`, noun   | noun, `of`, NP   |
| np     | adjective, noun  | noun, adjective  |
| rel    | VP, `who`, noun  | noun, `who`, VP  |

In sentences from a weighted grammar, a switch at 1 reverses the rules that bear its name.
In any other corpus it places the dependents above.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product
from typing import Literal

import numpy as np
import pyarrow as pa

from typolearn.corpus import derived, schema, spans
from typolearn.corpus.constituents import Constituents, Indices
from typolearn.corpus.derived import SWITCHES
from typolearn.errors import InputError
from typolearn.languages import annotation, dependency_order
from typolearn.languages.annotation import Words
from typolearn.languages.arrangement import Forest, arrange
from typolearn.languages.dependency_rules import Kind
from typolearn.languages.language import Language, Rewrite, Tables

Bit = Literal[0, 1]


@dataclass(frozen=True, kw_only=True)
class HeadDirection(Language):
    permutes = True

    s: Bit = 0
    vp: Bit = 0
    comp: Bit = 0
    pp: Bit = 0
    np: Bit = 0
    rel: Bit = 0
    further: dict[str, Bit] = field(default_factory=dict)
    """A weighted grammar's switches of other names."""

    def __post_init__(self) -> None:
        if twice := [name for name in self.further if name.lower() in SWITCHES]:
            raise InputError(f"{self.name}: further: {twice[0].lower()} is an option of its own")

    def switches(self) -> dict[str, str]:
        bits = {name: getattr(self, name) for name in SWITCHES} | self.further
        return {name.lower(): str(bit) for name, bit in bits.items()}

    def fit(self, training: Iterable[pa.Table]) -> Tables:
        """A switch that no rule bears would give two names to one language."""
        missing, sentences = self._reversed(), 0
        for batch in training:
            if not derived.is_derived(batch):
                if self.further:
                    raise InputError(f"{self.name}: `further` switches need a `corpus.grammar`")
                return {}
            labels = schema.flat(batch, "node_labels").unique().to_pylist()
            missing, sentences = missing - set(map(derived.switch, labels)), sentences + len(batch)
            if not missing:
                return {}
        if sentences >= annotation.ENOUGH_TO_TELL:
            raise InputError(f"{self.name}: no sentence uses a rule marked @{min(missing)}")
        return {}

    def rewrite(self, batch: pa.Table, tables: Tables) -> Rewrite:
        bounds = schema.offsets(batch)
        order = (
            _by_rules(batch, self._reversed())
            if derived.is_derived(batch)
            else self._by_dependencies(batch)
        )
        return Rewrite(bounds, schema.places(bounds)[order])

    def _reversed(self) -> set[str]:
        return {name for name, bit in self.switches().items() if bit == "1"}

    def _by_dependencies(self, batch: pa.Table) -> Indices:
        """In Universal Dependencies a function word depends on its phrase, so 1 puts it before."""
        words = Words(batch, self.name)
        kinds = dependency_order.kinds_of(words, every_subject=True)
        clause = words.related("acl")
        relativizer = (kinds == Kind.MARKER) & words.under(words.related("acl:relcl"))
        relativizer |= (kinds == Kind.MARKER) & ~words.related("mark") & words.under(clause)
        before = words.precedes_head.copy()
        for dependents, goes_before in (
            (kinds == Kind.SUBJECT, not self.s),
            (np.isin(kinds, (Kind.OBJECT, Kind.COMPLEMENT)), not self.vp),
            (kinds == Kind.AUXILIARY, self.vp),
            (kinds == Kind.MARKER, self.comp),
            (kinds == Kind.ADPOSITION, self.pp),
            ((kinds == Kind.MODIFIER) & ~clause, not self.pp),
            (words.related("amod"), not self.np),
            (clause, not self.rel),
            (relativizer, self.rel),
        ):
            before[dependents] = goes_before
        return dependency_order.crossing(words, kinds, before != words.precedes_head, not self.s)


def _by_rules(batch: pa.Table, switches: set[str]) -> Indices:
    trees = Constituents.of(batch)
    reverses = spans.classified(trees.labels, lambda label: derived.switch(label) in switches)
    words, nodes = trees.word_parents, trees.node_parents
    forest = Forest(words, nodes, 0 * words, 0 * nodes, reverses)
    return arrange(
        forest,
        np.ones(len(words), dtype=bool),
        lambda reverse, children: range(len(children))[:: -1 if reverse else 1],
    )


LANGUAGES: dict[str, Language] = {
    "head-direction": HeadDirection(name="head-direction"),
    **{
        name: HeadDirection(name=name, **dict(zip(SWITCHES, bits, strict=True)))  # type: ignore[arg-type]
        for bits in product((0, 1), repeat=len(SWITCHES))
        for name in ["head-" + "".join(map(str, bits))]
    },
}
