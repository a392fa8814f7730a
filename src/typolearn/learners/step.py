"""The training step: forward, backward, clipping and AdamW, without waiting for the device."""

import gc
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any
from weakref import WeakSet

import torch
from accelerate import Accelerator

from typolearn.learners.models import Learner
from typolearn.learners.rows import Rows, Shape


class Step:
    """Dropout is reseeded at each step, so neither a neighbouring run nor a resume changes it."""

    def __init__(self, learner: Learner, accelerator: Accelerator) -> None:
        self.settings = learner.settings.training
        self.accelerator = accelerator
        self.device = accelerator.device
        with self.queue():
            self.learner = accelerator.prepare(learner)
            self.parameters = list(learner.parameters())
            self.optimizer = accelerator.prepare(self._adamw())
            self.totals = torch.zeros(2, dtype=torch.float64, device=self.device)
            """Loss and labels, summed on the device until someone asks."""

    def __call__(self, rows: Rows, rate: float, dropout_seed: int) -> None:
        for group in self.optimizer.param_groups:
            group["lr"].fill_(rate)
        torch.default_generator.manual_seed(dropout_seed)
        self._update(rows)

    def queue(self) -> AbstractContextManager[Any]:
        """Whatever touches this run's tensors must happen inside, to be ordered with its steps."""
        return nullcontext()

    def moments(self) -> dict[int, Any]:
        return self.optimizer.state_dict()["state"]

    def restore(self, moments: dict[int, Any]) -> None:
        """The groups are this device's own, so a checkpoint moves between CPU and GPU."""
        groups = self.optimizer.state_dict()["param_groups"]
        self.optimizer.load_state_dict({"state": moments, "param_groups": groups})

    def _adamw(self) -> torch.optim.AdamW:
        """As in Transformers, biases and norms do not decay."""
        groups = [
            {
                "params": [p for p in self.parameters if (p.ndim > 1) == decays],
                "weight_decay": self.settings.weight_decay * decays,
                "lr": torch.zeros((), device=self.device),
            }
            for decays in (True, False)
        ]
        return torch.optim.AdamW(groups, fused=True, capturable=self.device.type == "cuda")

    def _update(self, rows: Rows) -> None:
        reduced = self.settings.precision == "bf16"
        with torch.autocast(self.device.type, torch.bfloat16, reduced, cache_enabled=False):
            loss, labels = self.learner(rows)
        self.accelerator.backward(loss / labels.clamp(min=1))
        self.accelerator.clip_grad_norm_(self.parameters, self.settings.clip)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.totals += torch.stack([loss.detach().double(), labels.double()])


class GraphedStep(Step):
    """The same step as a CUDA graph per shape, on the run's own stream and generator.

    A shape's first step runs eagerly. That is the warm-up that capturing needs, and as it is a real
    step, nothing has to be undone.
    """

    def __init__(self, learner: Learner, accelerator: Accelerator) -> None:
        self.stream = _unshared_stream(accelerator.device)
        _GRAPHED.add(self)
        self.generator = torch.Generator(accelerator.device)
        self.pool = torch.cuda.graph_pool_handle()
        self.graphs: dict[Shape, tuple[torch.cuda.CUDAGraph, Rows]] = {}
        super().__init__(learner, accelerator)

    def __call__(self, rows: Rows, rate: float, dropout_seed: int) -> None:
        with self.queue():
            for group in self.optimizer.param_groups:
                group["lr"].fill_(rate)
            self.generator.manual_seed(dropout_seed)
            if rows.shape in self.graphs:
                graph, static = self.graphs[rows.shape]
                static.buffer.copy_(rows.buffer.pin_memory(), non_blocking=True)
                graph.replay()
                return
            graph, static = torch.cuda.CUDAGraph(), rows.to(self.device)
            with self._own_generator():
                self._update(static)
                with torch.cuda.graph(graph, self.pool, self.stream, "thread_local"):
                    self._update(static)
            self.graphs[rows.shape] = graph, static

    def queue(self) -> AbstractContextManager[Any]:
        return torch.cuda.stream(self.stream)

    @contextmanager
    def _own_generator(self) -> Iterator[None]:
        default = torch.cuda.default_generators[self.stream.device.index]
        shared = default.graphsafe_get_state()
        default.graphsafe_set_state(self.generator)
        try:
            yield
        finally:
            default.graphsafe_set_state(shared)


_GRAPHED: WeakSet[GraphedStep] = WeakSet()
_POOLED_STREAMS = 32


def _unshared_stream(device: torch.device) -> torch.cuda.Stream:
    """Torch hands out the same few streams in turn. A graph that is destroyed frees its stream's
    cuBLAS workspace, which the graphs of a run on the same stream would go on using.
    """
    gc.collect()
    taken = {step.stream for step in _GRAPHED}
    for _ in range(_POOLED_STREAMS):
        if (stream := torch.cuda.Stream(device)) not in taken:
            return stream
    raise RuntimeError(f"at most {_POOLED_STREAMS} runs can share a GPU in one process")
