"""English clitic verbs and negation spelt out, so that they can move like any other word."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from typolearn.corpus import lookup, schema, spans

_PLAIN = {"n't": "not", "'ve": "have", "'re": "are", "'m": "am", "'ll": "will"}
_STEMS = {"ca": "can", "wo": "will", "sha": "shall"}
CLITICS = {*_PLAIN, *_STEMS, "ai", "'s", "'d"}
_TAGS = {"RB", "MD", "VB", "VBD", "VBP", "VBZ", "BES", "HVS", "AUX", "VERB", "PART"}
_PERFECT_ONLY = {
    *("been", "got", "gotten", "had", "become", "come", "happened", "arrived", "died", "fallen"),
    *("lived", "worked", "tried", "started", "decided", "managed", "begun", "risen", "grown"),
}
_PASSIVE_WITH_NOUN = {"called", "named", "considered", "known", "titled", "spelled", "pronounced"}
_OBJECT_TAGS = {"DT", "PRP", "PRP$", "NN", "NNS", "NNP", "NNPS", "CD"}
REACH = 5


def spelt_out(batch: pa.Table, words: pa.Array) -> pa.Array:
    """The batch's lowercased words. Other languages' `'s` has other tags, and is left alone."""
    found = np.flatnonzero(lookup.among(words, CLITICS | {w.replace("'", "’") for w in CLITICS}))
    if not len(found):
        return words
    bounds, tags = schema.offsets(batch), _tags(batch)
    sentence = np.searchsorted(bounds, found, side="right") - 1
    near = found[:, None] + np.arange(-1, REACH + 1)
    outside = (near < bounds[sentence, None]) | (near >= bounds[sentence + 1, None])
    at = spans.numeric(np.where(outside, len(words), near).ravel())
    forms, labels = (
        pa.concat_arrays([each, spans.strings([""])]).take(at).to_pylist() for each in (words, tags)
    )
    size = near.shape[1]
    full = [
        full_form([w.replace("’", "'") for w in forms[at : at + size]], labels[at : at + size])
        for at in range(0, len(forms), size)
    ]
    which = np.full(len(words), len(full))
    which[found] = np.arange(len(found))
    return pc.coalesce(spans.strings([*full, None]).take(spans.numeric(which)), words)


def _tags(batch: pa.Table) -> pa.Array:
    """A word's Penn tag, or its universal one where the treebank gives no other."""
    tags = schema.flat(batch, "xpos" if schema.has(batch, "xpos") else "upos")
    if not schema.has(batch, "upos"):
        return tags
    return pc.if_else(pc.equal(tags, spans.strings(["_"])[0]), schema.flat(batch, "upos"), tags)


def full_form(words: Sequence[str], tags: Sequence[str]) -> str | None:
    """Of the second word, given the one before it and a few after."""
    word, tag = words[1], tags[1]
    if tag not in _TAGS or (word in ("ai", *_STEMS) and words[2] != "n't"):
        return None
    if word in _PLAIN or word in _STEMS:
        return (_PLAIN | _STEMS)[word]
    # The next verb, past adverbs and an inverted subject.
    skipped = ("RB", "PRP", "ADV", "PRON")
    at = next(
        (n for n in range(2, REACH + 1) if tags[n] not in skipped and words[n] != "n't"), REACH
    )
    has_object = tags[at + 1] in _OBJECT_TAGS and words[at] not in _PASSIVE_WITH_NOUN
    perfect = words[at] in _PERFECT_ONLY or (tags[at] in ("VBN", "VBD") and has_object)
    if word == "'d":
        if tag == "VBD" and tags[at] == "VB" and words[at] != "better":
            return "did"
        return "had" if tag == "VBD" or tags[at] == "VBN" or words[at] == "been" else "would"
    if word == "ai":
        person = "i" if "i" in (words[0], words[3]) else "plural" if tag == "VBP" else "third"
        forms = {"i": ("am", "have"), "plural": ("are", "have"), "third": ("is", "has")}
        return forms[person][perfect]
    if tag in ("PART", "RB", "MD"):  # possessive, or mistagged
        return None
    return "has" if tag == "HVS" or (perfect and tag != "BES") else "is"
