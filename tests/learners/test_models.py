import copy

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.utils.rnn import pad_sequence

from typolearn.learners import models
from typolearn.learners.rows import IGNORED, Examples, lay_out
from typolearn.learners.run import Run
from typolearn.learners.tokenizer import CLS, END, MASK, PAD


def padded(learner, examples):
    """The batch as a stock collator would make it."""
    labels = np.full(len(examples.inputs), IGNORED)
    labels[examples.labelled] = examples.labels
    ends = np.cumsum(examples.lengths)[:-1]
    inputs, labels = np.split(examples.inputs, ends), np.split(labels, ends)
    if learner.causal:  # the stock model shifts its labels itself
        inputs = labels = [np.append(i, own[-1]) for i, own in zip(inputs, labels, strict=True)]

    def pad(rows, value):
        return pad_sequence([torch.tensor(row).long() for row in rows], True, value)

    mask = pad([np.ones(len(row)) for row in inputs], 0)
    return {"input_ids": pad(inputs, PAD), "attention_mask": mask, "labels": pad(labels, IGNORED)}


@pytest.mark.parametrize("fixed_shapes", [False, True])
@pytest.mark.parametrize(("kind", "block"), [("gpt2", None), ("gpt2", 32), ("bert", None)])
def test_loss_and_gradients_equal_the_stock_models_on_a_padded_batch(
    settings, splits, kind, block, fixed_shapes
):
    learner = models.build(settings(kind, dropout=0.0))
    for weight in learner.parameters():  # so that attention is far from uniform
        weight.data += 0.1 * torch.randn(weight.shape, generator=torch.manual_seed(0))
    config = copy.deepcopy(learner.model.config)
    config._attn_implementation, config.activation_function = "eager", "gelu_new"
    stock = type(learner.model)(config)
    stock.load_state_dict(learner.model.state_dict())
    cuts = splits.train.cuts(block)
    items = np.append(np.arange(15), len(cuts) - 2)
    examples = learner.examples(splits.train, cuts, items, 0)
    assert len(set(examples.lengths)) > 1

    total, count = learner(lay_out(examples, fixed_shapes))
    (total / count).backward()
    expected = stock(**padded(learner, examples)).loss
    expected.backward()

    assert (total / count).item() == pytest.approx(expected.item(), rel=1e-6)
    for ours, theirs in zip(learner.model.parameters(), stock.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad, atol=1e-6, rtol=1e-4)


@pytest.mark.parametrize("kind", ["gpt2", "bert"])
def test_training_equals_trainers_on_the_same_batches(settings, splits, kind, tmp_path):
    chosen = settings(kind, dropout=0.0, weight_decay=0.1, warmup=0.25, clip=0.5, keep="last")
    run = Run(chosen, splits)
    stock, batches, examples_of = copy.deepcopy(run.learner.model), [], run.learner.examples

    def recorded(text, cuts, items, epoch):
        examples = examples_of(text, cuts, items, epoch)
        batches.extend([] if epoch is None else [padded(run.learner, examples)])
        return examples

    run.learner.examples = recorded
    while not run.ended:
        run.advance()
    arguments = transformers.TrainingArguments(
        tmp_path,
        max_steps=12,
        per_device_train_batch_size=1,
        learning_rate=1e-3,
        warmup_steps=3,
        weight_decay=0.1,
        max_grad_norm=0.5,
        train_sampling_strategy="sequential",
        use_cpu=True,
        save_strategy="no",
        report_to=[],
        remove_unused_columns=False,
    )
    transformers.Trainer(stock, arguments, lambda rows: rows[0], batches).train()

    for (name, ours), theirs in zip(
        run.learner.model.named_parameters(), stock.parameters(), strict=True
    ):
        # A key's bias has no effect, so Adam turns its rounding errors into steps.
        if "key.bias" not in name and "c_attn.bias" not in name:
            torch.testing.assert_close(ours, theirs, atol=2e-5, rtol=0)


def test_bert_hides_the_same_pieces_in_every_order(settings, splits_in):
    learner = models.build(settings("bert"))

    def hidden(text, epoch):
        examples = learner.examples(text, text.starts, np.arange(text.sentences), epoch)
        sentence = np.searchsorted(np.cumsum(examples.lengths), examples.labelled, side="right")
        inputs = examples.inputs[examples.labelled]
        return sorted(zip(sentence, examples.labels, inputs, strict=True))

    forwards, backwards = splits_in().train, splits_in(backwards=True).train
    assert not np.array_equal(forwards.stream, backwards.stream)
    for epoch in (None, 0):
        assert hidden(forwards, epoch) == hidden(backwards, epoch)
    assert hidden(forwards, 0) != hidden(forwards, 1)
    assert {masked for _, _, masked in hidden(forwards, None)} == {MASK}
    _, labels, inputs = np.array(hidden(forwards, 0)).T
    assert len(labels) / forwards.tokens == pytest.approx(0.15, abs=0.015)
    assert (inputs == MASK).mean() == pytest.approx(0.8, abs=0.04)
    assert (inputs == labels).mean() == pytest.approx(0.1, abs=0.03)
    assert not {CLS, END} & set(labels)


@pytest.mark.parametrize("block", [None, 7, 128])
def test_gpt2_predicts_every_token_once(settings, splits, block):
    cuts = splits.train.cuts(block)
    items = np.arange(len(cuts) - 1)
    examples = models.build(settings("gpt2")).examples(splits.train, cuts, items, 0)
    assert examples.labels.tolist() == splits.train.stream[1:].tolist()
    one_by_one = settings("gpt2", block=block, batch=1).training
    assert one_by_one.steps_per_epoch(splits.train.sentences, splits.train.tokens) == len(items)


@given(st.lists(st.integers(1, 300), min_size=1, max_size=40), st.booleans())
def test_rows_hold_each_sentence_whole(lengths, fixed_shapes):
    ids = np.arange(1, sum(lengths) + 1)
    rows = lay_out(Examples(np.array(lengths), ids, ids[::3] - 1, ids[::3]), fixed_shapes)
    tokens, positions, sentences = rows.grids()
    for number, own in enumerate(np.split(ids, np.cumsum(lengths)[:-1]), 1):
        assert (sentences == number).any(1).sum() == 1
        assert tokens[sentences == number].tolist() == own.tolist()
        assert positions[sentences == number].tolist() == list(range(len(own)))
    cells, labels = rows.targets()[:, rows.targets()[1] != IGNORED]
    assert tokens.flatten()[cells].tolist() == labels.tolist() == ids[::3].tolist()


@pytest.mark.parametrize("kind", ["gpt2", "bert"])
def test_the_saved_tokenizer_reads_text_as_training_did(
    settings, splits, sentences, pieces, kind, tmp_path
):
    learner = models.build(settings(kind))
    learner.stock_tokenizer(pieces).save_pretrained(tmp_path)
    saved = transformers.AutoTokenizer.from_pretrained(tmp_path)
    examples = learner.examples(splits.train, splits.train.starts, np.array([0]), None)
    examples.inputs[examples.labelled] = (
        examples.inputs[examples.labelled] if learner.causal else examples.labels
    )
    start = [saved.bos_token_id] if learner.causal else []
    assert start + saved(" ".join(sentences["words"][0].as_py()))["input_ids"] == list(
        examples.inputs
    )
