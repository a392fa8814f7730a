"""The same mathematics as torch's own, in kernels that are quicker on a CPU.

They are swapped in around a call, not into the model, so they serve any architecture and the model
stays a stock one.
"""

import ctypes
import platform
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_LEVELS = 2**16
_WIDEST = 1024
_MOST_PACKED = 2**29  # weights
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # as glibc's malloc.h numbers them


@cache
def keep_freed_memory() -> None:
    """Or glibc returns a step's tensors to the system, and the next step faults them in again."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_MMAP_THRESHOLD, 2**25)  # the most that it allows
        ctypes.CDLL(None).mallopt(_TRIM_THRESHOLD, 2**30)


@contextmanager
def onednn_products() -> Iterator[None]:
    """Float32 matrix products by oneDNN, forward and backward.

    Torch's default is MKL, which leaves AVX-512 unused on AMD processors and takes twice as long
    there. Torch hands a product to oneDNN only with leave to lower its precision, so that leave is
    given only where oneDNN cannot use it.
    """
    if not _onednn_is_exact():
        yield
        return
    with _leave_to_round():
        yield


@contextmanager
def packed_weights(body: torch.nn.Module) -> Iterator[None]:
    """For many passes in float32 without gradients. oneDNN rearranges a weight for each product;
    a second copy that stays rearranged saves a tenth of the time.
    """
    layers = [m for m in body.modules() if type(m) is torch.nn.Linear and "forward" not in vars(m)]
    small = sum(layer.weight.numel() for layer in layers) <= _MOST_PACKED
    with ExitStack() as undo:
        for layer in layers if small and _onednn_is_exact() else ():
            if layer.weight.is_cpu and layer.in_features >= 256:
                packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 1024)
                undo.callback(delattr, layer, "forward")
                layer.forward = partial(_packed_product, packed, layer.bias)  # type: ignore[method-assign]
        yield


def _packed_product(weight: Tensor, bias: Tensor | None, given: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(given, weight, bias, "none", [], "")


@contextmanager
def _leave_to_round() -> Iterator[None]:
    products = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    before, products.fp32_precision = products.fp32_precision, "bf16"
    try:
        yield
    finally:
        products.fp32_precision = before


@cache
def _onednn_is_exact() -> bool:
    """It rounds float32 only for AMX tiles. A trial product guards against that changing."""
    if torch.backends.cpu.get_cpu_capability() != "AVX512" or torch.cpu._is_amx_tile_supported():
        return False
    fine = torch.full((512, 512), 1 + 2**-20)
    with _leave_to_round(), torch.autocast("cpu", enabled=False):
        return torch.equal(fine @ torch.eye(512), fine)


class Layers(TorchFunctionMode):
    """Attention as two whole products, and dropout from 16 random bits an element.

    Torch's fused attention makes many small products, which is slow under `onednn_products`, and
    its dropout masks cost ten times more. A rate is rounded to a 65,536th, and what is kept is
    scaled by the rounded rate. Tensors on a GPU are left to torch.
    """

    def __init__(self, dropout_seed: int = 0) -> None:
        super().__init__()
        self.bits = np.random.SFC64(dropout_seed)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is functional.dropout and args[0].is_cpu:
            func = self._dropout
        elif func is functional.scaled_dot_product_attention and args and args[0].is_cpu:
            func = self._attention
        return func(*args, **kwargs or {})

    def _dropout(
        self, given: Tensor, p: float, training: bool = True, inplace: bool = False
    ) -> Tensor:
        dropped = round(p * _LEVELS)
        if inplace or not training or not 0 < dropped < _LEVELS:
            return functional.dropout(given, p, training, inplace)
        count = given.numel()
        kept = self.bits.random_raw(-(-count // 4)).view(np.uint16)[:count] >= dropped
        factors = kept.astype(np.float32)
        factors *= _LEVELS / (_LEVELS - dropped)
        return (given * torch.from_numpy(factors).view(given.shape)).to(given.dtype)

    def _attention(self, *given: Any, **named: Any) -> Tensor:
        """For the call that Transformers makes, and rows whose scores are few enough to keep."""
        if len(given) != 3 or named.get("enable_gqa") or given[1].shape[-2] > _WIDEST:
            return functional.scaled_dot_product_attention(*given, **named)
        (query, key, value), mask = given, named.get("attn_mask")
        if mask is None:
            mask = torch.ones(query.shape[-2], key.shape[-2], dtype=torch.bool)
            mask = mask.tril() if named.get("is_causal") else mask
        if mask.dtype == torch.bool:
            mask = (mask.float() - 1).mul_(torch.finfo(torch.float32).max)
        scale = named.get("scale") or query.shape[-1] ** -0.5
        weights = torch.add(mask, query @ key.mT, alpha=scale).softmax(-1)
        return self._dropout(weights, named.get("dropout_p", 0.0)) @ value
