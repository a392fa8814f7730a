"""Sentence log-probabilities under a causal model, and pseudo-log-likelihoods under a masked one.

tokens = tokenize(model, tokenizer, sentences)  # once
score(model, tokens)                            # at every checkpoint
"""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray
from torch import Tensor

from typolearn.corpus import schema
from typolearn.errors import InputError
from typolearn.learners import kernels
from typolearn.learners.ngram import Ngram
from typolearn.measures import scoring_layouts as layouts
from typolearn.measures.scoring_layouts import Batch, Indices
from typolearn.measures.scoring_mode import device_of, evaluating, positions_at_once
from typolearn.measures.scoring_tokens import Tokens, is_masked, tokenize

__all__ = ["TRANSPARENT", "Tokens", "can_block", "is_transparent", "score", "summarise", "tokenize"]

TRANSPARENT = (
    "GPT2LMHeadModel",
    "GPTNeoXForCausalLM",
    "LlamaForCausalLM",
    "MistralForCausalLM",
    "Olmo2ForCausalLM",
    "OPTForCausalLM",
    "Qwen2ForCausalLM",
    "Qwen3ForCausalLM",
    "BertForMaskedLM",
    "DistilBertForMaskedLM",
    "RobertaForMaskedLM",
    "XLMRobertaForMaskedLM",
)
"""Architectures whose tokens meet only through the attention mask that they are given, and whose
logits are their output layer's. The tests hold each against its own plain forward pass.

Recurrence, convolution, ALiBi or capped logits would each make the shortcuts wrong without an
error, so any other architecture is run a sentence to a row, exactly as it was written.
"""

UNBLOCKABLE = "no mask alone decides which of its tokens meet"

_LOGITS_AT_ONCE = 2**21  # on a CPU, a block that stays in the cache
_PLAIN_LOGITS_AT_ONCE = 2**26
_PACKED_FROM = 8192  # positions, which earn back the packing of weights

Progress = Callable[[int, int], None]


def score(
    model: Any, tokens: Tokens, *, block_function: bool = False, progress: Progress | None = None
) -> pa.Table:
    """A row per given sentence: `sum` and `mean` in nats, null if it was dropped, and `tokens`.

    `block_function` cuts attention to and from the tokens of function words. `progress` is told
    the tokens done and their total.
    """
    transparent = is_transparent(model, tokens)
    if block_function and not can_block(model, tokens):
        raise InputError(f"cannot block attention in this {type(model).__name__}: {UNBLOCKABLE}")
    counted = isinstance(model, Ngram)
    vocabulary = model.config.vocab_size if counted else len(model.get_input_embeddings().weight)
    if tokens.ids.max(initial=0) >= vocabulary:
        raise InputError(f"the tokenizer has more tokens than the model's {vocabulary:,}")
    if counted:
        return summarise(tokens, model.log_probabilities(tokens.ids, schema.places(tokens.offsets)))
    budget, attention = positions_at_once(model), None
    if not transparent:
        budget = min(budget, _PLAIN_LOGITS_AT_ONCE // vocabulary)
    elif model.config._attn_implementation not in ("sdpa", "eager"):
        attention = "sdpa"  # others ignore a dense mask
    causal_layout = layouts.tree if transparent else layouts.plain
    layout = causal_layout if tokens.mask_id is None else layouts.masked
    predict: Any = _predict_transparently
    if not transparent:
        predict = partial(_predict_plainly, causal=tokens.mask_id is None)

    device = device_of(model)
    values = torch.zeros(len(tokens.ids), dtype=torch.float32, device=device)
    done, total = 0, int((tokens.words >= 0).sum())
    positions = (np.diff(tokens.offsets) ** (2 if layout is layouts.masked else 1)).sum()
    packs = transparent and positions >= _PACKED_FROM
    with (
        evaluating(model, attention),
        kernels.packed_weights(model.base_model) if packs else nullcontext(),
    ):
        if layout is layouts.plain:
            _require_causal(model, vocabulary)
        for batch in layout(tokens, tokens.function & block_function, budget):
            # Near a tree's root, thousands of sentences ask for the same few predictions.
            asked = batch.places * vocabulary + tokens.ids[batch.targets]
            distinct, which = np.unique(asked, return_inverse=True)
            predicted = predict(model, batch, *np.divmod(distinct, vocabulary))
            values[_tensor(batch.targets, device)] = predicted[_tensor(which, device)]
            done += len(asked)
            if progress:
                progress(done, total)
    return summarise(tokens, values.cpu().numpy())


def summarise(tokens: Tokens, values: NDArray[np.floating]) -> pa.Table:
    """Sentence scores from token scores. In float64 their sum does not depend on their order."""
    inside = tokens.words >= 0
    sentences = schema.sentence_of(tokens.offsets)[inside]
    # One bin more than there are sentences: the dropped ones, at -1, read it.
    totals = np.bincount(sentences, values[inside], minlength=len(tokens.offsets))
    sums, dropped = totals.astype(np.float64)[tokens.rows], tokens.rows < 0
    return pa.table(
        {
            "sum": pa.array(sums, mask=dropped),
            "mean": pa.array(sums / np.maximum(tokens.counts, 1), mask=dropped),
            "tokens": tokens.counts,
        }
    )


def is_transparent(model: Any, tokens: Tokens) -> bool:
    """A mask of ours replaces the model's sliding window, so no sentence may outgrow that."""
    kind = type(model)
    if kind.__name__ not in TRANSPARENT or not kind.__module__.startswith("transformers.models."):
        return False
    window = getattr(model.config, "sliding_window", None)
    fits = window is None or np.diff(tokens.offsets).max(initial=0) <= window
    return bool(fits) and type(model.get_output_embeddings()) is torch.nn.Linear


def can_block(model: Any, tokens: Tokens) -> bool:
    """Whether a mask of ours alone decides which tokens meet. Other architectures are tried: one
    that hides nothing must change nothing, and a token that it hides must reach no other. The
    gradient tells that exactly, however weak a leak still is.
    """
    if is_transparent(model, tokens):
        return True
    if isinstance(model, Ngram) or not len(tokens.ids):
        return False
    longest = np.diff(tokens.offsets).argmax()
    ids = np.tile(tokens.ids[slice(*tokens.offsets[longest : longest + 2])], (2, 1))
    hidden = np.arange(ids.shape[1]) == 1
    batch, embedded = Batch(ids, hidden & np.array([[False], [True]]), ids, ids), []

    def watch(_: Any, __: Any, output: Tensor) -> Tensor:
        embedded.append(output.detach().requires_grad_())
        return embedded[-1].clone()

    with evaluating(model):
        inputs = _tensor(ids, device_of(model))
        own = model(input_ids=inputs[:1], attention_mask=torch.ones_like(inputs[:1])).logits[0]
        mask = _attention_mask(batch, inputs.device, causal=tokens.mask_id is None)
        try:
            with torch.enable_grad(), model.get_input_embeddings().register_forward_hook(watch):
                free, blocked = model(input_ids=inputs, attention_mask=mask).logits
                (reach,) = torch.autograd.grad(blocked[~hidden].square().sum(), embedded)
        except Exception:  # a model may reject such a mask in any way
            return False
    same = torch.allclose(own.log_softmax(1), free.log_softmax(1), atol=1e-3)
    return same and not reach[1, 1].any()


def _require_causal(model: Any, vocabulary: int) -> None:
    """Some models with a causal head, such as XLNet, see the very token that they predict."""
    ids = _tensor(vocabulary // 2 + np.array([[0, 1, 2], [0, 1, -1]]), device_of(model))
    logits = model(input_ids=ids, attention_mask=torch.ones_like(ids)).logits
    first, second = logits[:, :2].float().log_softmax(2)
    if not torch.allclose(first, second, atol=1e-3, equal_nan=True):
        raise InputError(
            f"cannot score with {type(model).__name__}: it looks ahead, but is no ...ForMaskedLM"
        )


def _predict_plainly(
    model: Any, batch: Batch, places: Indices, wanted: Indices, causal: bool
) -> Tensor:
    device = device_of(model)
    ids = _tensor(batch.ids, device)
    mask = _attention_mask(batch, device, causal) if batch.blocked.any() else torch.ones_like(ids)
    logits = model(input_ids=ids, attention_mask=mask).logits
    logits = logits.flatten(0, 1)[_tensor(places, device)]
    return logits.float().log_softmax(1).gather(1, _tensor(wanted[:, None], device))[:, 0]


def _predict_transparently(model: Any, batch: Batch, places: Indices, wanted: Indices) -> Tensor:
    """Stop before the output layer, and run that only where a prediction is made."""
    device, output = device_of(model), model.get_output_embeddings()
    inputs: dict[str, Any] = {"input_ids": _tensor(batch.ids, device)}
    inputs["attention_mask"] = _attention_mask(batch, device)
    if batch.positions is not None:
        inputs |= {"position_ids": _tensor(batch.positions, device), "use_cache": False}
    distinct, which = np.unique(places, return_inverse=True)
    cells, caught = _tensor(distinct, device), []

    def select(_: Any, arguments: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return tuple(each.flatten(0, 1)[cells][None] for each in arguments)

    def catch(_: Any, arguments: tuple[Tensor]) -> Tensor:
        caught.append(arguments[0][0])
        return arguments[0][:, :0]

    after = _after_last_attention(model)
    with after.register_forward_pre_hook(select), output.register_forward_pre_hook(catch):
        model(**inputs)
    hidden = caught[0]
    source, ids = _tensor(which, device), _tensor(wanted, device)
    logits = (hidden[source] * output.weight[ids]).sum(1)
    if output.bias is not None:
        logits += output.bias[ids]
    return logits - _log_normalisers(hidden, output)[source]


def _after_last_attention(model: Any) -> Any:
    """From this module on no token reads another, and a masked row needs only one of its tokens."""
    body = model.base_model
    if not is_masked(model) or model.config.chunk_size_feed_forward:
        return model.get_output_embeddings()
    if model.config.model_type == "distilbert":
        return body.transformer.layer[-1].sa_layer_norm
    return body.encoder.layer[-1].attention.output


def _attention_mask(batch: Batch, device: torch.device, causal: bool = False) -> Tensor:
    """What is added to attention scores. A blocked token keeps itself, so that no row is empty."""
    free = torch.from_numpy(~batch.blocked).to(device)
    allowed = free[:, :, None] & free[:, None, :]
    if batch.subtrees is not None:
        first, last = _tensor(batch.subtrees, device)
        allowed &= (first[:, None, :] <= first[:, :, None]) & (
            first[:, :, None] <= last[:, None, :]
        )
    if causal:
        allowed = allowed.tril()
    allowed.diagonal(dim1=1, dim2=2).fill_(True)
    return torch.where(allowed, 0.0, torch.finfo(torch.float32).min)[:, None]


def _log_normalisers(hidden: Tensor, output: Any) -> Tensor:
    """The log-sum-exp of each row's logits, a block of the vocabulary at a time."""
    at_once = _LOGITS_AT_ONCE if hidden.is_cpu else _PLAIN_LOGITS_AT_ONCE
    parts = []
    for block in layouts.slices(len(output.weight), min(at_once // len(hidden), 8192)):
        bias = None if output.bias is None else output.bias[block]
        logits = torch.nn.functional.linear(hidden, output.weight[block], bias)
        # `logsumexp` itself makes several passes, and takes ten times as long.
        parts.append(logits.amax(1) - logits.log_softmax(1).amax(1))
    return torch.stack(parts).logsumexp(0)


def _tensor(indices: Indices, device: torch.device) -> Tensor:
    return torch.from_numpy(indices.astype(np.int64)).to(device)
