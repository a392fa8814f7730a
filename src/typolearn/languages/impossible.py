"""The shuffles, reversals and hops of Kallini et al. 2024, "Mission: Impossible Language Models".

Each puts a sentence's tokens into a new order. Tokens are words, unless `pieces` cuts them.
The markers `R`, `S` and `P` are capitals, which no word of the lowercased text can spell.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from typolearn import draws
from typolearn.corpus import preparation, schema, spans
from typolearn.corpus.constituents import Indices
from typolearn.errors import InputError
from typolearn.languages import annotation, pieces
from typolearn.languages.annotation import Words
from typolearn.languages.coordinates import fresh_keys, slots
from typolearn.languages.language import INSERTED, Language, Rewrite, Tables
from typolearn.languages.pieces import Tokens

MARKERS = ("R", "S", "P")
_R, _S, _P = range(3)


@dataclass(frozen=True, kw_only=True)
class OverTokens(Language):
    lossless = True

    pieces: int | str | None = None
    """The size of a BPE to fit on the training text, or a tokenizer's file or name on the hub."""

    def anchored(self) -> Language:
        if isinstance(self.pieces, str) and Path(self.pieces).exists():
            return replace(self, pieces=str(Path(self.pieces).resolve()))
        return self

    def inputs(self) -> list[str]:
        is_file = isinstance(self.pieces, str) and Path(self.pieces).exists()
        return [pieces.loaded(str(self.pieces))] if is_file else []

    def fit(self, training: Iterable[pa.Table]) -> Tables:
        if isinstance(self.pieces, int):
            return {"tokenizer": pieces.fitted(training, self.pieces)}
        return {"tokenizer": pieces.loaded(self.pieces)} if self.pieces else {}

    def tokens(self, batch: pa.Table, tables: Tables, words: pa.Array | None = None) -> Tokens:
        words = schema.flat(batch, "words") if words is None else words
        return pieces.cut(schema.offsets(batch), words, tables.get("tokenizer"))


@dataclass(frozen=True, kw_only=True)
class Shuffle(OverTokens):
    """NoShuffle, the control of the others."""

    @property
    def permutes(self) -> bool:
        return not self.pieces

    @property
    def control(self) -> str | None:
        return None if type(self) is Shuffle else "no-shuffle"

    def order(self, batch: pa.Table, tokens: Tokens) -> Indices:
        return np.arange(len(tokens.words))

    def rewrite(self, batch: pa.Table, tables: Tables) -> Rewrite:
        tokens = self.tokens(batch, tables)
        order = self.order(batch, tokens)
        forms = tokens.forms.take(spans.numeric(order)) if self.pieces else None
        return Rewrite(tokens.bounds, _sources(batch, tokens)[order], forms)


@dataclass(frozen=True, kw_only=True)
class NondeterministicShuffle(Shuffle):
    """A new shuffle for every sentence."""

    random = True

    def order(self, batch: pa.Table, tokens: Tokens) -> Indices:
        sentence, words = schema.sentence_of(tokens.bounds), tokens.words
        piece = np.arange(len(words)) - np.searchsorted(words, words)
        places = slots(batch)[words] ^ piece << 32
        chance = draws.key(self.seed, "shuffle", fresh_keys(batch)[sentence], places)
        return np.argsort(sentence << 32 | (chance >> 32).astype(np.int64), kind="stable")


@dataclass(frozen=True, kw_only=True)
class DeterministicShuffle(Shuffle):
    """One shuffle for each length. It is numpy's for the seed, which gives the paper's own."""

    random = True
    deterministic = True

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise InputError(f"{self.name}: seed: must not be negative")

    def order(self, batch: pa.Table, tokens: Tokens) -> Indices:
        bounds = tokens.bounds
        lengths, kind = np.unique(np.diff(bounds), return_inverse=True)
        shuffles = [np.random.default_rng(self.seed).permutation(n) for n in lengths.tolist()]
        table, starts = np.concatenate([lengths[:0], *shuffles]), np.cumsum(lengths) - lengths
        part = schema.sentence_of(bounds)
        return bounds[part] + table[starts[kind[part]] + schema.places(bounds)]


@dataclass(frozen=True, kw_only=True)
class LocalShuffle(DeterministicShuffle):
    """The deterministic shuffle within each window. The last window may be shorter."""

    window: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 2 <= self.window <= preparation.MOST_WORDS:
            raise InputError(f"{self.name}: window: must be 2 to {preparation.MOST_WORDS:,}")

    def order(self, batch: pa.Table, tokens: Tokens) -> Indices:
        starts = np.flatnonzero(schema.places(tokens.bounds) % self.window == 0)
        return super().order(batch, replace(tokens, bounds=np.append(starts, tokens.bounds[-1])))


@dataclass(frozen=True, kw_only=True)
class EvenOddShuffle(Shuffle):
    """Tokens 0, 2, 4 and so on, and then tokens 1, 3, 5."""

    def order(self, batch: pa.Table, tokens: Tokens) -> Indices:
        bounds = tokens.bounds
        return np.argsort(2 * schema.sentence_of(bounds) + schema.places(bounds) % 2, kind="stable")


@dataclass(frozen=True, kw_only=True)
class Reverse(OverTokens):
    """`R` goes into a random gap, the same in all three. Then none, the rest or all reverses."""

    random = True

    reverse: Literal["none", "partial", "full"] = "none"

    @property
    def control(self) -> str | None:
        return None if self.reverse == "none" else "no-reverse"

    def rewrite(self, batch: pa.Table, tables: Tables) -> Rewrite:
        tokens = self.tokens(batch, tables)
        rows, lengths = np.arange(len(batch)), np.diff(tokens.bounds)
        gaps = draws.uniform(self.seed, "reverse", fresh_keys(batch)) * (lengths + 1)
        gaps = gaps.astype(np.int64)
        marked = _marked(batch, tokens, rows, tokens.bounds[:-1] + gaps, 0 * rows + _R)
        first = {"none": lengths + 1, "partial": gaps + 1, "full": 0 * rows}[self.reverse]
        sentence, place = schema.sentence_of(marked.offsets), schema.places(marked.offsets)
        place = np.where(place < first[sentence], place, (first + lengths)[sentence] - place)
        return _taken(marked, marked.offsets, marked.offsets[sentence] + place)


@dataclass(frozen=True, kw_only=True)
class Hop(OverTokens):
    """A verb in the third person present becomes its lemma, and `S` or `P` marks its number.

    The marker follows the verb, the fourth token after it, or the fourth word after it.
    """

    needs_dependencies = True

    count: Literal["none", "tokens", "words"] = "none"
    hops: int = 4
    short: Literal["unchanged", "drop"] = "unchanged"
    """What all three do with a sentence that has too few words after such a verb."""

    def __post_init__(self) -> None:
        if not 1 <= self.hops <= preparation.MOST_WORDS:
            raise InputError(f"{self.name}: hops: must be 1 to {preparation.MOST_WORDS:,}")

    @property
    def lossless(self) -> bool:  # type: ignore[override]
        return self.short != "drop"

    @property
    def control(self) -> str | None:
        return None if self.count == "none" else "no-hop"

    def fit(self, training: Iterable[pa.Table]) -> Tables:
        what = "verb with a lemma and the features Person=3, Tense=Pres, VerbForm=Fin and Number"
        found = annotation.requiring(self.name, training, lambda b: self._numbers(Words(b)), what)
        return super().fit(found)

    def rewrite(self, batch: pa.Table, tables: Tables) -> Rewrite:
        words = Words(batch)
        bounds, markers = words.bounds, self._numbers(words)
        sentence, verbs = schema.sentence_of(bounds), np.flatnonzero(markers)
        # Possessive 's is part of the word before it, and punctuation is no word.
        clitic = words.spelt("'s", "’s") & (markers == 0)
        counted = np.cumsum(~(preparation.is_punctuation(batch) | clitic))
        landing = np.searchsorted(counted, counted[verbs] + self.hops)
        fits = np.ones(len(batch), dtype=bool)
        fits[sentence[verbs][landing >= bounds[sentence[verbs] + 1]]] = False
        verbs, landing = verbs[fits[sentence[verbs]]], landing[fits[sentence[verbs]]]
        landing += np.append(clitic & (schema.places(bounds) > 0), False)[landing + 1]

        tokens = self.tokens(batch, tables, words.lemmatized(verbs))
        gaps = np.searchsorted(tokens.words, landing if self.count == "words" else verbs, "right")
        gaps += self.hops * (self.count == "tokens")
        marked = _marked(batch, tokens, sentence[verbs], gaps, markers[verbs])
        if self.short == "unchanged":
            return marked
        kept = np.append(0, np.cumsum(np.diff(marked.offsets) * fits))
        return _taken(marked, kept, np.flatnonzero(fits[schema.sentence_of(marked.offsets)]))

    def _numbers(self, words: Words) -> Indices:
        """Each word's marker, or 0."""

        def marker(features: str) -> int:
            has = set(features.split("|"))
            indicative = "Mood=Ind" in has or "Mood=" not in features
            if not (indicative and has >= {"Person=3", "Tense=Pres", "VerbForm=Fin"}):
                return 0
            return _S if "Number=Sing" in has else _P if "Number=Plur" in has else 0

        annotation.require(self.name, words.batch, "lemmas", "features")
        return words.classified("features", marker) * ~words.among("lemmas", ["_"])


def _sources(batch: pa.Table, tokens: Tokens) -> Indices:
    return schema.places(schema.offsets(batch))[tokens.words]


def _marked(
    batch: pa.Table, tokens: Tokens, sentences: Indices, gaps: Indices, markers: Indices
) -> Rewrite:
    """With each marker before the token that its gap numbers."""
    count = len(tokens.words)
    which = np.insert(np.arange(count), gaps, count + markers)
    forms = pa.concat_arrays([tokens.forms, spans.strings(MARKERS)]).take(spans.numeric(which))
    bounds = tokens.bounds + np.searchsorted(sentences, np.arange(len(tokens.bounds)))
    return Rewrite(bounds, np.insert(_sources(batch, tokens), gaps, INSERTED), forms)


def _taken(marked: Rewrite, bounds: Indices, order: NDArray[np.integer]) -> Rewrite:
    return Rewrite(bounds, marked.source[order], pc.take(marked.forms, spans.numeric(order)))


LANGUAGES: dict[str, Language] = {
    language.name: language
    for language in (
        Shuffle(name="no-shuffle"),
        NondeterministicShuffle(name="nondeterministic-shuffle"),
        DeterministicShuffle(name="deterministic-shuffle", seed=21),
        *(DeterministicShuffle(name=f"deterministic-shuffle-s{s}", seed=s) for s in (21, 57, 84)),
        LocalShuffle(name="local-shuffle"),
        *(LocalShuffle(name=f"local-shuffle-w{w}", window=w) for w in (3, 5, 10)),
        EvenOddShuffle(name="even-odd-shuffle"),
        Reverse(name="no-reverse"),
        Reverse(name="partial-reverse", reverse="partial"),
        Reverse(name="full-reverse", reverse="full"),
        Hop(name="no-hop"),
        Hop(name="token-hop", count="tokens"),
        Hop(name="word-hop", count="words"),
    )
}
