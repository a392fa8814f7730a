"""How long a step takes here, from a few real steps on random text of the right size."""

import time
from dataclasses import replace

import numpy as np
import pyarrow as pa
import torch

from typolearn.corpus import schema
from typolearn.learners.run import Run
from typolearn.learners.settings import RunSettings
from typolearn.learners.text import Splits, Text
from typolearn.learners.tokenizer import SPECIAL

SAMPLE_SECONDS = 1.5
LARGEST_CPU_STEP = 1024  # tokens; a larger step is timed in part, and scaled


def gpus() -> int:
    return torch.cuda.device_count()


def seconds_per_step(settings: RunSettings, sentences: int, tokens: int, gpu: bool) -> float:
    training, mean = settings.training, max(tokens / sentences, 1)
    batch = training.batch
    if not gpu:
        batch = min(batch, max(1, int(LARGEST_CPU_STEP / (training.block or mean))))
    sample = replace(training, batch=batch, epochs=None, steps=10**9, evaluations=1)
    count = 50 * batch * max(1, int((training.block or 0) / mean))
    held_out = _random_text(20, mean, settings)
    splits = Splits(_random_text(count, mean, settings), held_out, held_out)
    torch.set_num_threads(training.threads)
    run = Run(replace(settings, training=sample), splits, gpu)
    run.advance()
    _time(run, SAMPLE_SECONDS if gpu else 0)  # a GPU captures its graphs first
    return _time(run, SAMPLE_SECONDS) * training.batch / batch


def _time(run: Run, seconds: float) -> float:
    first, start = run.step, time.perf_counter()
    while run.step == first or time.perf_counter() - start < seconds:
        run.advance()
    with run.update.queue():
        run.update.totals.tolist()  # waits for the device
    return (time.perf_counter() - start) / (run.step - first)


def _random_text(sentences: int, mean: float, settings: RunSettings) -> Text:
    random = np.random.default_rng(0)
    lengths = np.clip(random.gamma(3, mean / 3, sentences).round(), 1, settings.tokenizer.longest)
    bounds = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    ids = random.integers(len(SPECIAL), settings.tokenizer.vocabulary, bounds[-1], dtype=np.int32)
    origin = schema.places(bounds).astype(np.int32)
    return Text.of(
        pa.table({"tokens": schema.nested(bounds, ids), "origin": schema.nested(bounds, origin)})
    )
