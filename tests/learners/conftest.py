from collections import Counter

import numpy as np
import pytest
import torch

from typolearn.corpus import generator, schema
from typolearn.languages import function_words
from typolearn.languages.language import Rewrite, apply
from typolearn.learners import tokenizer
from typolearn.learners.settings import (
    ModelSettings,
    RunSettings,
    TokenizerSettings,
    TrainingSettings,
)
from typolearn.learners.text import Splits, Text

PIECES = TokenizerSettings(vocabulary=150)
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def sentences():
    return function_words.prepare(generator.sentences(500), schema.Drops())


@pytest.fixture(scope="session")
def pieces(sentences):
    return tokenizer.fit(Counter(schema.flat(sentences, "words").to_pylist()), PIECES)


@pytest.fixture(scope="session")
def splits_in(sentences, pieces):
    """The same sentences forwards or backwards."""

    def build(backwards=False):
        bounds = schema.offsets(sentences)
        source = schema.places(bounds)
        if backwards:
            source = np.diff(bounds)[schema.sentence_of(bounds)] - 1 - source
        encoded = tokenizer.encode(pieces, apply(sentences, Rewrite(bounds, source)))
        parts = encoded.slice(0, 400), encoded.slice(400, 50), encoded.slice(450)
        return Splits(*map(Text.of, parts))

    return build


@pytest.fixture(scope="session")
def splits(splits_in):
    return splits_in()


@pytest.fixture(scope="session")
def settings():
    def build(learner, seed=1, dropout=0.1, **training):
        model = ModelSettings(layers=2, width=32, dropout=dropout)
        training = {"steps": 12, "evaluations": 3} | training
        return RunSettings(learner, seed, PIECES, model, TrainingSettings(**training))

    return build
