"""From an utterance to `np` and `v`, by the few function words that an infant knows.

This is Appendix C of Perkins and Hunter. `%mor` only says where the clitics are and settles
homophones; that a word is a noun or a verb is guessed from its neighbours, mistakes included.
"""

import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from typolearn.corpus.chat import SEPARATORS, Morpheme, Word
from typolearn.grammar.cues_files import NOUN_PHRASES, CueTable


class Token(NamedTuple):
    form: str
    kind: str | None  # its class in the table; None if it is not recognised


class Listener:
    """Applies one table, knowing also the `names` of the people present."""

    def __init__(self, table: CueTable, names: Collection[str] = ()) -> None:
        self._table = table
        self._classes = {name: ["NAME"] for name in names} | table.classes_of()
        self._classes |= {separator: ["OTHER"] for separator in SEPARATORS}
        suffixes = (form for form in self._classes if form.startswith("-") and form[1:])
        self._suffixes = sorted(suffixes, key=len, reverse=True)
        # Nouns come first: `the dancing` and `le bébé` are in both kinds of position.
        self._cues = [
            (symbol, [(at - cue.index("_"), kind) for at, kind in enumerate(cue) if kind != "_"])
            for symbol, cues in (("np", table.noun), ("v", table.verb))
            for cue in map(str.split, cues)
        ]
        self._seen: dict[Word, list[Token]] = {}

    def tokens(self, words: Iterable[Word]) -> list[Token]:
        """With clitics and suffixes split off."""
        tokens = []
        for word in words:
            if word not in self._seen:
                self._seen[word] = self._split(word)
            tokens += self._seen[word]
        return tokens

    def symbols(self, words: Iterable[Word], case: bool = False) -> list[str]:
        """With `case`, an `np` before one of the table's markers is, for example, `np-ga`."""
        tokens, symbols = self.tokens(words), []
        kinds = {at: token.kind for at, token in enumerate(tokens)}
        for at, kind in kinds.items():
            symbol = "np" if kind in NOUN_PHRASES else None
            if kind is None:
                for cued, around in self._cues:
                    if all(kinds.get(at + step) == wanted for step, wanted in around):
                        symbol = cued
                        break
            if case and symbol == "np" and at + 1 < len(tokens):
                marker = self._table.case.get(tokens[at + 1].form)
                symbol = f"np-{marker}" if marker else symbol
            if symbol:
                symbols.append(symbol)
        return symbols

    def _split(self, word: Word) -> list[Token]:
        """A word that the table lists stays whole, as French `du` does in either style of %mor."""
        if len(word.morphemes) == 1 or self._listed(word.form):
            return self._with_suffix(word.form, word.morphemes[0])
        pieces = zip(self._pieces(word), word.morphemes, strict=True)
        return [token for form, morpheme in pieces for token in self._with_suffix(form, morpheme)]

    def _pieces(self, word: Word) -> list[str]:
        count = len(word.morphemes)
        pieces = self._table.contractions.get(word.form.lower(), "").split()
        if not pieces and self._table.clitics == "spelling":
            pieces = re.split(r"(?<=')|-", word.form, maxsplit=count - 1)
        return pieces if len(pieces) == count else [one.lemma for one in word.morphemes]

    def _with_suffix(self, form: str, morpheme: Morpheme) -> list[Token]:
        """A stem is never recognised: the `do` of `doing` is no auxiliary."""
        if listed := self._listed(form):
            return [self._token(listed, morpheme)]
        for suffix in self._suffixes:
            stem = form.removesuffix(suffix[1:])
            inflected = len(stem) > 1 and not form.lower().endswith(morpheme.lemma.lower())
            if stem not in ("", form) and (inflected or not self._table.inflected_only):
                return [Token(stem, None), self._token(suffix, morpheme)]
        return [Token(form, None)]

    def _listed(self, form: str) -> str | None:
        return next((one for one in (form, form.lower()) if one in self._classes), None)

    def _token(self, form: str, morpheme: Morpheme) -> Token:
        rules = self._table.tags.get(form, {})
        for kind, patterns in rules.items():
            if any(fnmatchcase(morpheme.analysis, pattern) for pattern in patterns):
                return Token(form, kind)
        return Token(form, next((kind for kind in self._classes[form] if kind not in rules), None))
