"""Borrow a model, perhaps in mid-training, for exact float32 passes, and hand it back unchanged."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from typing import Any

import torch
from torch.nn import functional
from transformers.activations import NewGELUActivation

from typolearn.learners import kernels


def device_of(model: Any) -> torch.device:
    return next(model.parameters()).device


def positions_at_once(model: Any) -> int:
    """A CPU is fastest while a layer's activations stay in its cache; a GPU wants far more."""
    return 1024 if device_of(model).type == "cpu" else 16384


@contextmanager
def evaluating(model: Any, attention: str | None = None) -> Iterator[None]:
    """No dropout, gradients or lowered precision; and this attention implementation, if named."""
    device = device_of(model)
    kernels.keep_freed_memory()
    with ExitStack() as undo:
        undo.enter_context(torch.no_grad())
        undo.enter_context(torch.autocast(device.type, enabled=False))
        undo.enter_context(torch.random.fork_rng([device] if device.type == "cuda" else []))
        undo.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
        torch.set_float32_matmul_precision("highest")
        # oneDNN compiles a kernel for each shape, which narrow layers do not earn back.
        width = getattr(model.config.get_text_config(), "hidden_size", 0)
        if device.type == "cpu" and width >= 256:
            undo.enter_context(kernels.onednn_products())
            undo.enter_context(kernels.Layers())
        if attention is not None:
            undo.callback(model.set_attn_implementation, model.config._attn_implementation)
            model.set_attn_implementation(attention)
        for tensor in chain(model.parameters(), model.buffers()):
            if tensor.is_floating_point() and tensor.dtype != torch.float32:
                # The same storage goes back: an optimizer or a CUDA graph may point into it.
                undo.callback(setattr, tensor, "data", tensor.data)
                tensor.data = tensor.data.float()
        if "_original_forward" in vars(model):  # Accelerate's wrapper turns autocast on again
            undo.callback(setattr, model, "forward", model.forward)
            model.forward = model._original_forward
        for module in model.modules():
            undo.callback(setattr, module, "training", module.training)
            module.training = False
            if type(module) is NewGELUActivation and "forward" not in vars(module):
                undo.callback(delattr, module, "forward")  # the same function, as one kernel
                module.forward = partial(functional.gelu, approximate="tanh")
        yield
