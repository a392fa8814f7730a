"""The word-order languages: three switches, the six orders of S, V and O, and any directions."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, product
from typing import Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from typolearn import draws
from typolearn.corpus import schema
from typolearn.errors import InputError, suggest
from typolearn.languages import dependency_order, phrase_order
from typolearn.languages.coordinates import DRAW_SENTENCE, sentence_keys, with_draws, word_draws
from typolearn.languages.dependency_order import Choice
from typolearn.languages.dependency_rules import Kind
from typolearn.languages.language import Language, Rewrite, Tables
from typolearn.measures import orders

SWITCHES = {"ov": ("vo", "ov"), "reln": ("nrel", "reln"), "post": ("pre", "post")}
EIGHT = tuple("-".join(values) for values in product(*SWITCHES.values()))
ENGLISH, HEAD_FINAL = EIGHT[0], EIGHT[-1]
SIX = ("svo", "sov", "vso", "vos", "ovs", "osv")


@dataclass(frozen=True, kw_only=True)
class Original(Language):
    """The prepared text, with all the variation that its order has."""

    permutes = True

    def rewrite(self, batch: pa.Table, tables: Tables) -> Rewrite:
        bounds = schema.offsets(batch)
        return Rewrite(bounds, schema.places(bounds))


@dataclass(frozen=True, kw_only=True)
class WordOrder(Language):
    """A switch is the probability of its head-final value, drawn at each phrase. None leaves it."""

    permutes = True

    ov: float | None = None
    reln: float | None = None
    post: float | None = None
    clause: Literal["svo", "sov", "vso", "vos", "ovs", "osv"] | None = None
    directions: dict[str, Literal["before", "after"] | float] = field(default_factory=dict)
    """By relation, where the dependent goes, or the probability that it goes before its head."""
    trees: Literal["any", "dependency"] = "any"
    """Where sentences have both kinds of tree, constituents are used unless this says otherwise."""

    def __post_init__(self) -> None:
        chances = {name: getattr(self, name) for name in SWITCHES} | self.directions
        for name, chance in chances.items():
            if isinstance(chance, int | float) and not 0 <= chance <= 1:
                raise InputError(f"{self.name}: {name} is a probability, from 0 to 1, not {chance}")
        for relation in self.directions:
            if relation.partition(":")[0] not in (known := dependency_order.KINDS):
                raise InputError(
                    f"{self.name}: unknown relation {relation!r}. {suggest(relation, known)}"
                )
        if self.clause and self.ov is not None:
            raise InputError(f"{self.name}: `clause` already places the object; leave out `ov`")

    @property
    def random(self) -> bool:
        chances = [*(getattr(self, name) for name in SWITCHES), *self.directions.values()]
        return any(isinstance(chance, int | float) and 0 < chance < 1 for chance in chances)

    @property
    def needs_dependencies(self) -> bool:
        return self.trees != "any" or bool(self.clause or self.directions)

    def switches(self) -> dict[str, str]:
        """A switch that is drawn has its probability as its level."""
        levels = {"clause": str(self.clause)} if self.clause else {}
        for name, values in SWITCHES.items():
            if (chance := getattr(self, name)) is not None:
                levels[name] = values[int(chance)] if chance in (0, 1) else f"{chance:g}"
        return levels

    def fit(self, training: Iterable[pa.Table]) -> Tables:
        """OV puts subjects first. So that VO is no freer, it puts them on their commoner side."""
        batches = iter(training)
        first = None if self.ov in (None, 1) else next(batches, None)
        if first is None or self._uses_constituents(first):
            return {}
        counts = sum(map(orders.tally, chain([first], batches)), Counter[tuple[str, str]]())
        return {"verb_first": counts["subject", "VS"] > counts["subject", "SV"]}

    def rewrite(self, batch: pa.Table, tables: Tables) -> Rewrite:
        bounds = schema.offsets(batch)
        if self.random and DRAW_SENTENCE not in batch.column_names:
            batch = with_draws(batch, sentence_keys(batch))  # once, not for each switch
        if self._uses_constituents(batch):
            nodes = np.arange(schema.offsets(batch, "node_labels")[-1])
            switches = (
                self._choice(batch, "node_labels", name, getattr(self, name) or 0)(nodes) << bit
                for bit, name in enumerate(SWITCHES)
            )
            order = phrase_order.reorder(batch, sum(switches, 0 * nodes))
        else:
            order = self._by_dependencies(batch, tables)
        return Rewrite(bounds, order - bounds[schema.sentence_of(bounds)])

    def _uses_constituents(self, batch: pa.Table) -> bool:
        switches_only = not self.needs_dependencies
        if not (switches_only or schema.has(batch, "heads")):
            raise InputError(f"{batch['file'][0]}: {self.name} needs dependency trees (CoNLL-U)")
        return switches_only and schema.has(batch, "node_labels")

    def _by_dependencies(self, batch: pa.Table, tables: Tables) -> NDArray[np.int64]:
        def choice(name: str, chance: float) -> Choice:
            return self._choice(batch, "words", name, chance)

        def opposite(other: Choice) -> Choice:
            return lambda heads: ~other(heads)

        before: dict[Kind, Choice] = {}
        clause, subject_first = self.clause, None
        ov = float(clause.index("o") < clause.index("v")) if clause else self.ov
        if ov is not None:
            before[Kind.OBJECT] = before[Kind.COMPLEMENT] = choice("ov", ov)
            before[Kind.AUXILIARY] = opposite(choice("ov", ov))
            before[Kind.SUBJECT] = choice("ov", ov if tables.get("verb_first") else 1)
            subject_first = True
        if clause:
            before[Kind.SUBJECT] = choice("subject", clause.index("s") < clause.index("v"))
            subject_first = clause.index("s") < clause.index("o")
        if self.reln is not None:
            before[Kind.MODIFIER] = choice("reln", self.reln)
        if self.post is not None:
            before[Kind.ADPOSITION] = before[Kind.MARKER] = opposite(choice("post", self.post))
        directions = {
            name: choice(name, side == "before" if isinstance(side, str) else side)
            for name, side in self.directions.items()
        }
        return dependency_order.reorder(batch, before, directions, subject_first, bool(clause))

    def _choice(self, batch: pa.Table, column: str, name: str, chance: float) -> Choice:
        if chance in (0, 1):
            return lambda places: np.full(len(places), bool(chance))
        if column == "words":
            return (word_draws(batch, self.seed, name) < chance).__getitem__
        bounds = schema.offsets(batch, column)
        keys = sentence_keys(batch)[schema.sentence_of(bounds)]
        return (draws.uniform(self.seed, name, keys, schema.places(bounds)) < chance).__getitem__


LANGUAGES: dict[str, Language] = {
    **{
        name: WordOrder(name=name, ov=ov, reln=reln, post=post)
        for name, (ov, reln, post) in zip(EIGHT, product((0.0, 1.0), repeat=3), strict=True)
    },
    **{name: WordOrder(name=name, clause=name) for name in SIX},  # type: ignore[arg-type]
    "gradient": WordOrder(name="gradient", ov=0.5, reln=0.5, post=0.5),
    "directions": WordOrder(name="directions"),
    "original": Original(name="original"),
}


def baseline(training: Iterable[pa.Table]) -> str:
    """The one of the eight that is the corpus's own commonest order. Penn trees are English."""
    counts = Counter[tuple[str, str]]()
    for batch in training:
        if schema.has(batch, "node_labels"):
            return ENGLISH
        counts += orders.tally(batch)
    measured = orders.measured(counts)
    # A switch with nothing to go by follows the object's, as in a harmonic order.
    features = [
        next((name for name in names if measured[name].total), "object")
        for names in (["object"], ["relative", "genitive"], ["adposition"])
    ]
    head_final = [
        measured[feature].commonest in ("OV", "RelN", "GenN", "Post") for feature in features
    ]
    return "-".join(v[final] for v, final in zip(SWITCHES.values(), head_final, strict=True))


def contrasts(names: Sequence[str], own: str) -> list[tuple[str, str]]:
    """The claim is that a harmonic order beats each mixed one.

    A corpus's own order is no test of that, being the one that it was written in. So it takes no
    part, and the harmonic order compared is the one farther from it: `ov-reln-post` for English.
    """
    head_final = sum(part in HEAD_FINAL.split("-") for part in own.split("-"))
    harmonic = ENGLISH if head_final >= 2 else HEAD_FINAL
    mixed = [name for name in EIGHT[1:-1] if name in names and name != own]
    return [(harmonic, name) for name in mixed if harmonic in names]
