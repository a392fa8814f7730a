"""What a language is: a map from sentences to source places and replacement forms.

Words, tags and heads of the new sentences are derived from that map here, and nowhere else.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from typolearn.corpus import schema, spans
from typolearn.errors import InputError, suggest

Tables = dict[str, Any]
"""What a language learns from the training split. Plain JSON, so that it is saved with a run."""


INSERTED = -1
"""The `source` of a word that comes from no word of the sentence."""

_TAGS_OF_INSERTED = {"lemmas": "_", "upos": "X", "xpos": "X", "features": "_", "relations": "dep"}


@dataclass(frozen=True)
class Rewrite:
    """The new sentences of a batch, end to end.

    A source word may be left out, or used several times: its first use keeps its place in the
    tree, and the others hang from that. An `INSERTED` word hangs from the nearest word before it
    that is not inserted, or else from the nearest after it.
    """

    offsets: NDArray[np.int64]
    source: NDArray[np.integer]  # each new word's place in its source sentence, from 0
    forms: pa.Array | None = None  # each new word's form; null keeps the source's


@dataclass(frozen=True)
class Passes:
    """Batches that are read afresh each time round, since a composition fits part after part."""

    read: Callable[[], Iterable[pa.Table]]

    def __iter__(self) -> Iterator[pa.Table]:
        return iter(self.read())


@dataclass(frozen=True, kw_only=True)
class Language(ABC):
    """A subclass's further fields are its options in a job file.

    It states a claim as `permutes = True`, or as a property where that depends on its options.
    `claims.checked` holds it to them.
    """

    name: str
    seed: int = 0

    @property
    def title(self) -> str:
        """What reports call it."""
        return self.name

    @property
    def built_in(self) -> bool:
        return ":" not in self.name

    @property
    def permutes(self) -> bool:
        """Words only change places, which makes losses per token comparable."""
        return False

    @property
    def lossless(self) -> bool:
        """No word is thrown away, nor merged with another. Markers and suffixes may be added."""
        return self.permutes

    @property
    def random(self) -> bool:
        """Another `seed` gives another language."""
        return False

    @property
    def deterministic(self) -> bool:
        """It follows a fixed rule, if one that `seed` chose, and draws nothing per sentence."""
        return not self.random

    @property
    def control(self) -> str | None:
        """The name of the language that it is planned to be compared with."""
        return None

    @property
    def preparation(self) -> str | None:
        """Whose preparation it asks for: `word-order`, `function-words`, or None for either."""
        return "word-order"

    @property
    def needs_dependencies(self) -> bool:
        """Constituents will not do."""
        return False

    def switches(self) -> dict[str, str]:
        """Its level of each factor of its family."""
        return {}

    @property
    def reorders(self) -> bool:
        """Whether the distance from the original order means anything."""
        return self.permutes

    def options(self) -> dict[str, Any]:
        """As JSON that `having` takes back."""
        return {key: value for key, value in asdict(self).items() if key != "name"}

    def option_names(self) -> set[str]:
        return set(self.options())

    def require_options(self, chosen: Iterable[str]) -> None:
        known = self.option_names()
        for option in chosen:
            if option not in known:
                hint = suggest(str(option), known)
                raise InputError(f"{self.name}: unknown option {option!r}. {hint}")

    def having(self, chosen: Mapping[str, Any]) -> "Language":
        """The same with other options, checked as a user's."""
        if not chosen:
            return self
        from pydantic import TypeAdapter, ValidationError

        self.require_options(chosen)
        if isinstance(seed := chosen.get("seed"), int) and abs(seed) >> 63:
            raise InputError(f"{self.name}: seed: must be below 2**63")
        try:
            content = json.dumps(asdict(self) | dict(chosen), default=str)
            return TypeAdapter(type(self)).validate_json(content, strict=True)
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["type"] == "value_error":
                raise InputError(str(problem["ctx"]["error"])) from None
            key, message = problem["loc"][0], problem["msg"].lower()
            raise InputError(f"{self.name}: {key}: {message}") from None

    def anchored(self) -> "Language":
        """With absolute paths in its options, since a worker starts in another folder."""
        return self

    def inputs(self) -> list[str]:
        """Whatever it reads beside its options and the corpus, such as a file's text."""
        return []

    def unforeseen(self) -> dict[str, str]:
        """Digests of files that it has read in this process, though `inputs` does not have them."""
        return {}

    def fit(self, training: Iterable[pa.Table]) -> Tables:
        """Read the prepared training split, at most once."""
        return {}

    @abstractmethod
    def rewrite(self, batch: pa.Table, tables: Tables) -> Rewrite:
        """Say where each word of the new sentences comes from. The batch has been prepared."""

    def transform(self, batch: pa.Table, tables: Tables) -> pa.Table:
        """The batch in this language, with a further column `source`."""
        return apply(batch, self.rewrite(batch, tables))


def sentence_shown(batch: pa.Table, row: int) -> str:
    """For the second line of a message."""
    file, line, words = (batch[name][row].as_py() for name in ("file", "line", "words"))
    text = " ".join(words)
    place = f"{file}:{line}" if file else "the sentence"
    return f"in {place}: {text[:200]}{'...' * (len(text) > 200)}"


def added(bounds: NDArray[np.int64], source: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Which new words are inserted, or a further use of their source word."""
    places, sentences = np.arange(len(source)), schema.sentence_of(bounds)
    longest = np.zeros(len(bounds), dtype=np.int64)
    if len(filled := np.flatnonzero(np.diff(bounds))):
        longest[filled + 1] = np.maximum.reduceat(source, bounds[filled]) + 2
    slots = np.cumsum(longest)[sentences] + source + 1
    first = np.full(longest.sum(), len(source))
    np.minimum.at(first, slots, places)
    return (first[slots] != places) | (source == INSERTED)


def apply(batch: pa.Table, rewrite: Rewrite) -> pa.Table:
    """Carry every word's annotation to its new place."""
    bounds, new_bounds = schema.offsets(batch), rewrite.offsets
    taken, inserted = hosts(bounds, rewrite), rewrite.source == INSERTED
    used = np.zeros(bounds[-1], dtype=bool)
    used[taken[~inserted]] = True
    is_new = added(new_bounds, rewrite.source) if used.sum() < len(taken) else inserted
    for column in schema.WORD_COLUMNS:
        if not schema.has(batch, column):
            values = None
        elif column == "heads":
            values = _moved_heads(batch, bounds, new_bounds, taken, is_new)
        else:
            values = schema.flat(batch, column).take(spans.numeric(taken))
            marked = is_new if column == "relations" else inserted
            if column in _TAGS_OF_INSERTED and marked.any():
                tag = spans.strings([_TAGS_OF_INSERTED[column]])[0]
                values = pc.if_else(spans.numeric(marked), tag, values)
        if column == "words" and rewrite.forms is not None:
            values = pc.coalesce(rewrite.forms, values)
        field = batch.schema.field(column)
        moved = (
            pa.nulls(len(batch), field.type)
            if values is None
            else schema.nested(new_bounds, values)
        )
        batch = batch.set_column(batch.schema.get_field_index(column), field, moved)
    if not used.all() and schema.has(batch, "heads") and schema.has(batch, "relations"):
        batch = _name_new_roots(batch, new_bounds)
    source = schema.nested(new_bounds, rewrite.source.astype(np.int32))
    return batch.select(schema.SCHEMA.names).append_column("source", source)


def hosts(bounds: NDArray[np.int64], rewrite: Rewrite) -> NDArray[np.int64]:
    """Each new word's source in the whole batch. An inserted one has that of its head."""
    new_bounds, sentences = rewrite.offsets, schema.sentence_of(rewrite.offsets)
    taken, inserted = bounds[sentences] + rewrite.source, rewrite.source == INSERTED
    if not inserted.any():
        return taken
    places = np.arange(len(taken))
    before = np.maximum.accumulate(np.where(inserted, -1, places))
    after = np.minimum.accumulate(np.where(inserted, len(taken), places)[::-1])[::-1]
    host = np.where(before >= new_bounds[sentences], before, after)
    alone = host >= new_bounds[sentences + 1]
    return np.where(alone, np.minimum(bounds[sentences], bounds[-1] - 1), np.append(taken, 0)[host])


def _moved_heads(
    batch: pa.Table,
    bounds: NDArray[np.int64],
    new_bounds: NDArray[np.int64],
    taken: NDArray[np.int64],
    is_new: NDArray[np.bool_],
) -> NDArray[np.int32]:
    """A word whose head vanished hangs from its nearest remaining ancestor.

    If the root itself vanished, the first of its orphans takes its place over the others.
    """
    heads = schema.numbers(schema.flat(batch, "heads"))
    root, ids = len(heads), schema.places(new_bounds) + 1
    above = np.append(np.where(heads, bounds[schema.sentence_of(bounds)] + heads - 1, root), root)
    new_id = np.full(root + 1, -1, dtype=np.int32)
    new_id[taken[~is_new]] = ids[~is_new]
    new_id[root] = 0
    while (lost := np.flatnonzero(new_id[above] < 0)).size:
        above[lost] = above[above[lost]]
    moved = new_id[np.where(is_new, taken, above[taken])]
    orphans = np.flatnonzero((moved < 0) | ((moved == 0) & (heads[taken] != 0)))
    sentences = schema.sentence_of(new_bounds)[orphans]
    first = orphans[np.searchsorted(sentences, sentences)]
    moved[orphans] = np.where(orphans == first, 0, ids[first])
    return moved


def _name_new_roots(batch: pa.Table, bounds: NDArray[np.int64]) -> pa.Table:
    is_root = pc.equal(schema.flat(batch, "heads"), 0)
    relations = schema.nested(bounds, pc.if_else(is_root, "root", schema.flat(batch, "relations")))
    return batch.set_column(batch.schema.get_field_index("relations"), "relations", relations)
