"""Several runs in one process, a step of each in turn.

A word-order step is too small to fill a GPU, so runs share one, each on its own stream. On a CPU
they follow one another, and share only the cost of starting the process.
"""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Protocol

import torch

from typolearn.learners.run import Run

PROGRESS_SECONDS = 2.0
CHECKPOINT_SHARE = 0.02


class Keeper(Protocol):
    """Where one run comes from and where its results go."""

    def open(self) -> Run:
        """The run, at its last checkpoint if it has one."""

    def evaluated(self, run: Run) -> None: ...

    def progress(self, run: Run) -> None: ...

    def checkpoint(self, run: Run) -> None: ...

    def finish(self, run: Run) -> None: ...

    def fail(self, error: Exception) -> None: ...


def train(keepers: Iterable[Keeper], at_once: int = 1, checkpoint_seconds: float = 30.0) -> None:
    """Train every run to its end. One that raises is reported to its keeper, and the rest go on."""
    waiting = iter(keepers)
    active: deque[tuple[Keeper, Iterator[bool]]] = deque()
    while True:
        while len(active) < at_once and (keeper := next(waiting, None)) is not None:
            active.append((keeper, _steps(keeper, checkpoint_seconds)))
        if not active:
            return
        keeper, steps = active.popleft()
        try:
            if next(steps, False):
                active.append((keeper, steps))
        except Exception as error:
            keeper.fail(error)


def _steps(keeper: Keeper, checkpoint_seconds: float) -> Iterator[bool]:
    run = keeper.open()
    progress_due, checkpoint_due = 0.0, time.monotonic() + checkpoint_seconds
    while not run.ended:
        torch.set_num_threads(run.settings.training.threads)
        if run.advance():
            with run.update.queue():
                keeper.evaluated(run)
        if (now := time.monotonic()) >= progress_due:
            keeper.progress(run)
            progress_due = now + PROGRESS_SECONDS
        if now >= checkpoint_due and not run.diverged:
            keeper.checkpoint(run)
            cost = time.monotonic() - now
            checkpoint_due = now + cost + max(checkpoint_seconds, cost / CHECKPOINT_SHARE)
        yield True
    torch.set_num_threads(run.settings.training.threads)
    if not run.diverged:
        run.conclude()
    with run.update.queue():
        keeper.finish(run)
