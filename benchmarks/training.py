"""The training step against Transformers' `Trainer`, on real sentences.

    python benchmarks/training.py TREEBANK [--gpu]

Both train the same model on the same sentences. Each gets the better of fp32 and bf16. On a CPU
they have one thread, and CPU time is counted. It needs only what the learners need.
"""

import argparse
import tempfile
import time
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import torch
import transformers
from accelerate.state import AcceleratorState

from typolearn.corpus import files, reading, schema
from typolearn.learners import models, tokenizer
from typolearn.learners.run import Run
from typolearn.learners.settings import (
    ModelSettings,
    RunSettings,
    TokenizerSettings,
    TrainingSettings,
)
from typolearn.learners.text import Splits, Text

PIECES = TokenizerSettings(vocabulary=5000)
PAPER_BERT = ModelSettings(layers=12, width=768, heads=12, feed_forward=768)
PAPER_GPT2 = ModelSettings(layers=8, width=768, heads=12)
CPU_ROWS = [
    ("BERT, 2 layers of width 128", "bert", ModelSettings(), 200),
    ("GPT-2, 2 layers of width 128", "gpt2", ModelSettings(), 100),
    ("BERT, paper size", "bert", PAPER_BERT, 10),
]
GPU_ROWS = [
    ("BERT, paper size", "bert", PAPER_BERT, 400),
    ("GPT-2, paper size", "gpt2", PAPER_GPT2, 400),
]


def load(path):
    batches = (b for source in files.find([path]) for b in reading.read(source, schema.Drops()))
    sentences = [[w.lower() for w in words] for b in batches for words in b["words"].to_pylist()]
    sentences = [words for words in sentences if 4 < len(words) <= 150]
    pieces = tokenizer.fit(Counter(word for words in sentences for word in words), PIECES)
    source = [list(range(len(words))) for words in sentences]
    encoded = tokenizer.encode(pieces, pa.table({"words": sentences, "source": source}))
    return pieces, Splits(Text.of(encoded), *[Text.of(encoded.slice(0, 48))] * 2)


def now(gpu):
    if gpu:
        torch.cuda.synchronize()
    return time.perf_counter() if gpu else time.process_time()


def ours(settings, splits, warm, gpu):
    """Seconds per step and run, the sentences of each step, and the loss reached."""
    runs = [Run(replace(settings, seed=1 + n), splits, gpu) for n in range(8 if gpu else 1)]
    start = seconds = 0.0
    while not runs[0].ended:
        if runs[0].step == warm:
            start = now(gpu)
        if runs[0].step == runs[0].steps - 1:  # the last step brings an evaluation
            seconds = (now(gpu) - start) / (runs[0].step - warm) / len(runs)
        for run in runs:
            run.advance()
    return seconds, runs[0]._order[1], runs[0].loss(splits.validation)


def trainer(settings, splits, order, pieces, warm, gpu):
    learner, text, training = models.build(settings), splits.train, settings.training
    stock = learner.stock_tokenizer(pieces)
    rows = [text.stream[text.starts[n] : text.starts[n + 1] + 1].tolist() for n in order]
    if not learner.causal:
        rows = [[tokenizer.CLS, *row[1:]] for row in rows]
    marks = {}

    class Clock(transformers.TrainerCallback):
        def on_step_end(self, args, state, control, **_):
            if state.global_step in (warm, training.steps):
                marks[state.global_step] = now(gpu)

    with tempfile.TemporaryDirectory() as scratch:
        arguments = transformers.TrainingArguments(
            scratch,
            max_steps=training.steps,
            per_device_train_batch_size=training.batch,
            learning_rate=training.learning_rate,
            warmup_steps=training.warmup,
            bf16=training.precision == "bf16",
            train_sampling_strategy="sequential",
            use_cpu=not gpu,
            save_strategy="no",
            logging_strategy="no",
            report_to=[],
            disable_tqdm=True,
        )
        collator = transformers.DataCollatorForLanguageModeling(stock, mlm=not learner.causal)
        dataset = [{"input_ids": row} for row in rows]
        peer = transformers.Trainer(learner.model, arguments, collator, dataset, callbacks=[Clock])
        peer.remove_callback(transformers.PrinterCallback)
        peer.train()
    AcceleratorState._reset_state(reset_partial_state=True)
    judge = Run(settings, splits, gpu)
    judge.learner.load_state_dict(learner.state_dict())
    loss = judge.loss(splits.validation)
    AcceleratorState._reset_state(reset_partial_state=True)
    return (marks[training.steps] - marks[warm]) / (training.steps - warm), loss


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank")
    parser.add_argument("--gpu", action="store_true")
    options = parser.parse_args()
    transformers.logging.set_verbosity_error()
    torch.set_num_threads(1)
    pieces, splits = load(options.treebank)
    print("work | Trainer, ms (fp32, bf16) | typolearn, ms (fp32, bf16) | ratio | losses reached")
    for name, kind, model, steps in GPU_ROWS if options.gpu else CPU_ROWS:
        times, warm = [], steps // 4
        for precision in ("fp32", "bf16"):
            rate = 1e-3 if model.width < 768 else 5e-5
            training = TrainingSettings(
                steps=steps, precision=precision, evaluations=1, learning_rate=rate
            )
            settings = RunSettings(kind, 1, PIECES, model, training)
            own, order, loss = ours(settings, splits, warm, options.gpu)
            AcceleratorState._reset_state(reset_partial_state=True)
            peer, peer_loss = trainer(settings, splits, order, pieces, warm, options.gpu)
            # Masks and dropout are drawn differently; the tests compare the two exactly.
            assert abs(loss - peer_loss) < 0.03 * peer_loss, (loss, peer_loss)
            times.append((1000 * peer, 1000 * own))
        peers, owns = np.array(times).T
        print(
            f"{name} | {peers[0]:.1f}, {peers[1]:.1f} | {owns[0]:.1f}, {owns[1]:.1f} | "
            f"{peers.min() / owns.min():.2f}x | {peer_loss:.3f}, {loss:.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
