"""Pseudo-words in the manner of Wuggy (Keuleers and Brysbaert 2010), from the corpus alone.

The corpus's words are cut into segments: runs of consonants and of vowels in an alphabet, and
single signs in any other script. Candidates are chains in which each segment follows the one
before it as it does in some word of as many syllables. Those most like the source are taken.
Where such chains are all words already, as for one Chinese sign, the rules give way in turn:
first segments join freely, then a syllable is added.
"""

import heapq
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from typolearn import draws
from typolearn.errors import InputError

_VOWELS = {
    "LATIN": "aeiouyæøœıəǝɛɔɨʉɩʊ",
    "CYRILLIC": "аеиоуыэюяіїєәөүұѣӕѧѫ",
    "GREEK": "αεηιουω",
    "ARMENIAN": "աեէըիուօև",
    "GEORGIAN": "აეიოუ",
    "COPTIC": "ⲁⲉⲏⲓⲟⲩⲱ",
}
_LEXICON = 5_000  # the commonest words; rarer ones are often names, foreign or misspelt
_CANDIDATES = 12_000
_MOST_ADDED = 8

Segments = tuple[str, ...]


def make(
    sources: Sequence[str], corpus: Mapping[str, int], each: int, seed: int
) -> dict[str, list[str]]:
    """That many for each source, all distinct and none in the corpus. The first pick first."""
    lexicon = _Lexicon([*sources, *heapq.nsmallest(_LEXICON, corpus, lambda w: (-corpus[w], w))])
    pools: dict[tuple[str, int, bool], _Pool] = {}
    taken = {*corpus, *sources}

    def candidates(source: str) -> Iterator[str]:
        script, model = lexicon.model_for(source)
        for added in range(_MOST_ADDED + 1):
            size = len(model) + added * (2 if script in _VOWELS else 1)
            for free in (False, True):
                if (script, size, free) not in pools:
                    pools[script, size, free] = lexicon.pool(script, size, free, seed)
                yield from pools[script, size, free].nearest(model, len(source))
        raise InputError(f"the corpus has too few words to make pseudo-words like {source!r}")

    made: dict[str, list[str]] = {}
    for source in sources:
        made[source], ranked = [], candidates(source)
        while len(made[source]) < each:
            if (word := next(ranked)) not in taken:
                taken.add(word)
                made[source].append(word)
    return made


def segments(word: str) -> Segments:
    """In an alphabet, consonants and vowels alternate, with a run of consonants at both ends."""
    signs: list[str] = []
    for character in word:
        if signs and _is_dependent(character):
            signs[-1] += character
        elif character.isalpha():
            signs.append(character)
    vowels = _VOWELS.get(_script(word))
    if vowels is None:
        return tuple(signs)
    is_vowel = [_is_vowel(sign, vowels) for sign in signs]
    if signs[0] == "y" and is_vowel[1:2] == [True]:
        is_vowel[0] = False
    runs = groupby(zip(is_vowel, signs, strict=True), lambda pair: pair[0])
    joined = ["".join(sign for _, sign in run) for _, run in runs]
    return ("",) * is_vowel[0] + tuple(joined) + ("",) * is_vowel[-1]


class _Pool:
    """Distinct candidates of one size, the likelier ones first."""

    def __init__(self, names: list[str], codes: NDArray[np.int64]) -> None:
        _, first = np.unique(draws.key(*codes.T), return_index=True)
        self.names, self.code = names, {name: code for code, name in enumerate(names)}
        self.slots = np.ascontiguousarray(codes[np.sort(first)].T)
        self.lengths = np.array([len(name) for name in names], dtype=np.int16)[self.slots]

    def nearest(self, model: Segments, length: int) -> Iterator[str]:
        """By length, then by the lengths of the segments, then by the segments in common."""
        distances = np.zeros((3, self.slots.shape[1]), dtype=np.int16)
        for slot, part in enumerate(model):
            distances[0] += self.slots[slot] != self.code.get(part, -1)
            distances[1] += abs(self.lengths[slot] - len(part))
        distances[2] = abs(self.lengths.sum(axis=0) - length)
        for row in np.lexsort(distances):
            word = "".join([self.names[code] for code in self.slots[:, row].tolist()])
            yield unicodedata.normalize("NFC", word)


class _Lexicon:
    def __init__(self, words: Sequence[str]) -> None:
        self.words: dict[str, list[Segments]] = defaultdict(list)
        for word in dict.fromkeys(words):
            script, parts = _script(word), segments(word)
            spelt = "".join(parts) == word and all(
                _script(part) == script for part in parts if part
            )
            if script and spelt and (script not in _VOWELS or len(parts) > 1):
                self.words[script].append(parts)

    def model_for(self, source: str) -> tuple[str, Segments]:
        """A source with no vowel (`'s`), or with no letter (`&`), counts as one syllable."""
        script, parts = _script(source), segments(source)
        if script not in self.words:
            script, parts = max(self.words, key=lambda s: len(self.words[s]), default=""), ("",)
        return script, ("", "", *parts) if script in _VOWELS and len(parts) == 1 else parts

    def pool(self, script: str, size: int, free: bool, seed: int) -> _Pool:
        words = [parts for parts in self.words[script] if free or len(parts) == size]
        names = sorted({part for parts in words for part in parts})
        code = {name: number for number, name in enumerate(names)}
        chains = np.zeros((_CANDIDATES, size), dtype=np.int64)
        for slot in range(size):
            if free:
                links = [(0, code[part]) for w in words for part in _kin(w, slot, size, script)]
            else:
                links = [(code[w[slot - 1]] if slot else 0, code[w[slot]]) for w in words]
            if not links:
                return _Pool(names, chains[:0])
            starts, ends = np.array(sorted(links)).T
            previous = chains[:, slot - 1] if slot and not free else 0
            low, high = (np.searchsorted(starts, previous, side) for side in ("left", "right"))
            chance = draws.uniform(seed, "pseudowords", size, slot, np.arange(_CANDIDATES))
            chains[:, slot] = ends[low + (chance * (high - low)).astype(int)]
        return _Pool(names, chains)


def _kin(word: Segments, slot: int, size: int, script: str) -> Segments:
    """The segments of a word that could fill a slot, whatever the word's own size."""
    if slot == 0:
        return word[:1]
    if slot == size - 1:
        return word[-1:]
    if script not in _VOWELS:
        return word[1:-1] or word
    return word[1::2] if slot % 2 else word[2:-1:2] or word[:1]


def _script(word: str) -> str:
    return next((_script_of(character) for character in word if character.isalpha()), "")


@cache
def _script_of(letter: str) -> str:
    return unicodedata.name(letter, "UNNAMED").split()[0]


@cache
def _is_dependent(character: str) -> bool:
    """Marks, and the small kana that only modify the sign before them."""
    return (
        unicodedata.category(character)[0] == "M"
        or character in "ぁぃぅぇぉっゃゅょァィゥェォッャュョ"
    )


@cache
def _is_vowel(sign: str, vowels: str) -> bool:
    return sign != "й" and unicodedata.normalize("NFD", sign)[0] in vowels
