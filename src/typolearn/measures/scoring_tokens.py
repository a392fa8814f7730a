"""Sentences as one model's tokens. Made once, they serve every checkpoint of that model."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from typolearn.corpus import schema
from typolearn.errors import InputError

Sentences: TypeAlias = Sequence[str] | Sequence[Sequence[str]] | pa.Array | pa.ChunkedArray
Flags: TypeAlias = Sequence[Sequence[bool]] | pa.Array | pa.ChunkedArray
_AT_ONCE = 4096  # sentences; the tokenizer's own result takes about 100 bytes a token


@dataclass(frozen=True)
class Tokens:
    """Each distinct sentence once, so that identical sentences get the very same score."""

    offsets: NDArray[np.int64]
    ids: NDArray[np.int32]  # with the tokens that the model expects around a sentence
    words: NDArray[np.int32]  # each token's word, from 0; -1 for those around the sentence
    function: NDArray[np.bool_]  # whether that word is a function word
    rows: NDArray[np.int64]  # each given sentence's place among these; -1 if empty or too long
    counts: NDArray[np.int64]  # each given sentence's own tokens
    mask_id: int | None  # None for a causal model

    def by_length(self) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64]]]:
        """Sentences of one length, and the matrix of their tokens' places. They need no pads."""
        lengths = np.diff(self.offsets)
        for length in np.unique(lengths):
            sentences = np.flatnonzero(lengths == length)
            yield sentences, self.offsets[sentences, None] + np.arange(length)


def tokenize(
    model: Any,
    tokenizer: Any,
    sentences: Sentences,
    function: Flags | None = None,
    separator: str = " ",
) -> Tokens:
    """Tokenize strings as they are, or lists of words joined by `separator`.

    `function` flags each word of such lists. Only the model's class and limits are read.
    """
    masked = is_masked(model)
    start = [] if masked else [_start_token(model, tokenizer)]
    limit = _longest(model, tokenizer)
    backend = _plain_backend(tokenizer)
    # Some tokenizers pad with `!`, which in a sentence is only itself.
    special = [backend.token_to_id(text) for text in tokenizer.all_special_tokens if len(text) > 1]
    given = _listed(sentences)
    flags = None if function is None else _listed(function)
    if flags is not None and list(map(len, flags)) != list(map(len, given)):
        raise ValueError("every word needs one function-word flag")

    distinct: dict[bytes, int] = {}
    rows, counts = np.full(len(given), -1), np.zeros(len(given), np.int64)
    for first in range(0, len(given), _AT_ONCE):
        part = slice(first, first + _AT_ONCE)
        bounds, ids, words = _encode(backend, given[part], separator, masked)
        inside, sentence = words >= 0, schema.sentence_of(bounds)
        if tokenizer.unk_token_id is not None:
            # A word-level or unigram vocabulary finds "[MASK]" in text as it would any word.
            ids[inside & np.isin(ids, special)] = tokenizer.unk_token_id
        marks = np.zeros_like(ids)
        if flags is not None:
            flat = np.fromiter(chain.from_iterable(flags[part]), bool)
            marks[inside] = flat[(_bounds(flags[part])[sentence] + words)[inside]]
        counts[part] = np.bincount(sentence[inside], minlength=len(bounds) - 1)
        before = np.array([[token, -1, 0] for token in start], np.int32).tobytes()
        columns = np.stack([ids, words, marks], axis=1)
        for row in np.flatnonzero((counts[part] > 0) & (np.diff(bounds) + len(start) <= limit)):
            key = before + columns[bounds[row] : bounds[row + 1]].tobytes()
            rows[first + row] = distinct.setdefault(key, len(distinct))

    ids, words, marks = np.frombuffer(b"".join(distinct), np.int32).reshape(-1, 3).T.copy()
    offsets = _bounds(list(distinct)) // (3 * ids.itemsize)
    mask_id = _mask_token(tokenizer) if masked else None
    return Tokens(offsets, ids, words, marks.astype(bool), rows, counts, mask_id)


def is_masked(model: Any) -> bool:
    """Whether the model fills in masks, as opposed to predicting the next token."""
    return any(kind.__name__.endswith("ForMaskedLM") for kind in type(model).__mro__)


def _encode(
    backend: Any, sentences: list[Any], separator: str, surrounded: bool
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int32]]:
    """Sentence offsets, token ids and each token's word."""
    as_text = isinstance(sentences[0], str)
    texts = sentences if as_text else [separator.join(words) for words in sentences]
    encodings = backend.encode_batch(texts, add_special_tokens=surrounded)
    ids = np.fromiter(chain.from_iterable(each.ids for each in encodings), np.int32)
    found = chain.from_iterable(each.word_ids for each in encodings)
    words = np.fromiter((-1 if word is None else word for word in found), np.int32)
    bounds = _bounds(encodings)
    if not as_text:
        # The tokenizer would cut `n't` in three words. A token belongs to the given word in
        # which it starts, or to the next if it starts with the separator.
        sentence, firsts = schema.sentence_of(bounds), _bounds(sentences)
        starts = _bounds([word + separator for word in chain.from_iterable(sentences)])
        within = np.fromiter((span[0] for each in encodings for span in each.offsets), np.int64)
        place = starts[firsts[sentence]] + within + len(separator)
        word = np.minimum(np.searchsorted(starts[1:], place, "right"), firsts[sentence + 1] - 1)
        words = np.where(words < 0, -1, word - firsts[sentence]).astype(np.int32)
    return bounds, ids, words


def _plain_backend(tokenizer: Any) -> Any:
    """A copy that never cuts or pads, and reads `<|endoftext|>` in a sentence as text."""
    if not tokenizer.is_fast:
        raise InputError(f"{type(tokenizer).__name__} is not a fast tokenizer, which scoring needs")
    backend = deepcopy(tokenizer.backend_tokenizer)
    backend.no_truncation()
    backend.no_padding()
    backend.encode_special_tokens = True
    return backend


def _start_token(model: Any, tokenizer: Any) -> int:
    """A model without a start token has seen its documents begin after the end token."""
    configured = getattr(model.config, "bos_token_id", None)
    for token in (tokenizer.bos_token_id, tokenizer.eos_token_id, configured):
        if token is not None:
            return int(token)
    raise InputError("the model has no start token, so a sentence's first word cannot be scored")


def _mask_token(tokenizer: Any) -> int:
    if tokenizer.mask_token_id is None:
        raise InputError("the model is a masked one, but its tokenizer has no mask token")
    return int(tokenizer.mask_token_id)


def _longest(model: Any, tokenizer: Any) -> int:
    limit = int(tokenizer.model_max_length)
    positions = getattr(model.config, "max_position_embeddings", None)
    if positions is None or positions < 0:
        return limit
    # RoBERTa's positions start after its padding index.
    embeddings = getattr(getattr(model, "base_model", None), "embeddings", None)
    padding = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
    return min(limit, positions if padding is None else positions - padding - 1)


def _listed(values: Sentences | Flags) -> list[Any]:
    return values.to_pylist() if isinstance(values, pa.Array | pa.ChunkedArray) else list(values)


def _bounds(rows: Sequence[Any]) -> NDArray[np.int64]:
    return np.cumsum([0, *map(len, rows)], dtype=np.int64)
