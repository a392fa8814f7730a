"""Sentence scoring against minicons, on the same sentences, with the scores checked equal.

    python benchmarks/scoring.py BLIMP_FOLDER [--model NAME] [--paradigms 4] [--pairs 1000]

Whole paradigms are drawn, since prefixes are shared mostly within one. minicons gets its sentences
sorted by length, and the batch size at which it is fastest on a trial. Tokenizing is timed on
both sides; loading is not.
"""

import argparse
import random
import time

import numpy as np
import pyarrow.compute as pc
import torch
from minicons import scorer

from typolearn.corpus import pairs
from typolearn.measures import scoring, scoring_models
from typolearn.measures.scoring_tokens import is_masked


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path")
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--paradigms", type=int, default=4)
    parser.add_argument("--pairs", type=int, default=1000, help="per paradigm")
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[16, 32, 64, 128])
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()

    table = pairs.sample(pairs.read([options.path]), options.pairs)
    names = random.Random(0).sample(sorted(set(table["paradigm"].to_pylist())), options.paradigms)
    table = table.filter(pc.field("paradigm").isin(names))
    sentences = table["good"].to_pylist() + table["bad"].to_pylist()
    model, tokenizer = scoring_models.load(options.model, options.device)
    if is_masked(model):
        tokenizer.batch_encode_plus = tokenizer.__call__  # its name before Transformers 5
        peer = scorer.MaskedLMScorer(model, options.device, tokenizer=tokenizer)
        settings = {"PLL_metric": "within_word_l2r"}
    else:
        peer = scorer.IncrementalLMScorer(model, options.device, tokenizer=tokenizer)
        settings = {"bos_token": True}

    def theirs(texts, size):
        order = np.argsort([len(ids) for ids in tokenizer(texts)["input_ids"]], kind="stable")
        sums = np.zeros(len(texts))
        for rows in np.split(order, range(size, len(texts), size)):
            batch = [texts[row] for row in rows]
            sums[rows] = peer.sequence_score(batch, lambda x: x.sum().item(), **settings)
        return sums

    def ours(texts):
        return scoring.score(model, scoring.tokenize(model, tokenizer, texts))["sum"].to_numpy()

    # With one thread, processor time is what a busy machine does not distort.
    alone = options.device == "cpu" and torch.get_num_threads() == 1
    clock = time.process_time if alone else time.perf_counter

    def timed(function, *arguments):
        start = clock()
        return function(*arguments), clock() - start

    ours(sentences[:8]), theirs(sentences[:8], 8)
    # Sentences of like length, as in the sorted run, so that padding penalises no batch size.
    by_length = sorted(sentences, key=lambda text: len(tokenizer.tokenize(text)))
    trial = by_length[len(sentences) // 2 :][: max(options.batch_sizes)]
    trials = {size: timed(theirs, trial, size)[1] for size in options.batch_sizes}
    best = min(trials, key=trials.get)
    expected, their_seconds = timed(theirs, sentences, best)
    found, our_seconds = timed(ours, sentences)
    difference = np.abs(found - expected).max()
    print(f"{options.model}, {len(sentences):,} sentences of {', '.join(names)}")
    print("minicons trial:", ", ".join(f"{size}: {took:.2f} s" for size, took in trials.items()))
    print(f"minicons {their_seconds:.1f} s at batch size {best}; typolearn {our_seconds:.1f} s")
    print(f"{their_seconds / our_seconds:.2f}x; largest difference {difference:.1e}")
    assert difference < 1e-3


if __name__ == "__main__":
    main()
