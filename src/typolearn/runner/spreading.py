"""A data stage's tasks on Ray Data, which go on when a worker or its node dies."""

import pickle
import time
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import ray
import ray.data
from ray.exceptions import RayError, RayTaskError

from typolearn.errors import InputError
from typolearn.runner import sight
from typolearn.runner.cluster import Cluster, go_home, silence
from typolearn.runner.sight import Sight
from typolearn.runner.stages import Task

TELL_SECONDS = 30
MOST_DEATHS = 3


def spread(cluster: Cluster, doing: str, tasks: Sequence[Task], tool: Task | None) -> list[Any]:
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    context.execution_options.preserve_order = True
    # A stage's budget is nothing for its first seconds, in which tasks go one at a time. A cluster
    # that is shared or may grow needs that budget.
    context.op_resource_reservation_enabled = not cluster.is_private
    silence()
    cluster.tell(doing)
    results: list[Any] = []
    deaths, told = 0, time.monotonic()
    while len(results) < len(tasks):
        try:
            for result in _results(cluster, tasks[len(results) :], tool):
                if isinstance(result, Exception):
                    raise result
                results.append(result)
                deaths = 0
                if time.monotonic() - told > TELL_SECONDS:
                    cluster.tell(f"{doing}: {len(results)} of {len(tasks)} parts done")
                    told = time.monotonic()
        except RayError as error:
            if not _is_death(error):
                raise
            if (deaths := deaths + 1) == MOST_DEATHS:
                raise InputError(
                    f"{doing}: a worker died {deaths} times, perhaps for lack of memory. "
                    "The same command resumes."
                ) from None
    return results


def _results(cluster: Cluster, tasks: Sequence[Task], tool: Task | None) -> Iterator[Any]:
    """Ray's own retries are off, since it would retry for ever a task that kills its worker."""
    items = [{"task": pickle.dumps(task)} for task in tasks]
    blocks = ray.data.from_items(items, override_num_blocks=min(len(items), 10_000))
    if tool is None:
        pool = ray.data.TaskPoolStrategy(cluster.most_cpus)
        done = blocks.map(_perform, fn_args=[cluster.sight], compute=pool, max_retries=0)
    else:
        found = cluster.capacity()
        gpus = found.most("gpus") if cluster.most_gpus is None else cluster.most_gpus
        most = min(len(tasks), cluster.most_cpus or found.most("cpus"), gpus or len(tasks))
        now = sum(nodes.gpus if gpus else nodes.cpus for nodes in found.there)
        done = blocks.map(
            _Equipped,
            fn_constructor_args=[tool, cluster.sight],
            compute=ray.data.ActorPoolStrategy(
                min_size=1, max_size=most, initial_size=min(max(now, 1), most)
            ),
            num_cpus=1,
            num_gpus=min(gpus, 1),
            max_restarts=0,
        )
    for batch in done.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        yield from map(pickle.loads, batch["result"].to_pylist())


def _is_death(error: Exception) -> bool:
    """Of a process or a node, as opposed to an exception in a task."""
    while isinstance(error, RayTaskError):
        error = error.cause
    return isinstance(error, RayError)


def require_on_every_node(seen: Sight) -> None:
    """A node that comes later checks for itself, before its first task."""
    task = ray.remote(num_cpus=0, max_retries=0)(_perform)
    row = {"task": pickle.dumps(bool)}
    on = [{"ray.io/node-id": node["NodeID"]} for node in ray.nodes() if node["Alive"]]
    asked = [task.options(label_selector=node).remote(row, seen) for node in on]
    answered, silent = ray.wait(asked, num_returns=len(asked), timeout=60)
    for answer in silent:
        ray.cancel(answer)
    for answer in answered:
        try:
            result = pickle.loads(ray.get(answer)["result"])
        except RayError as error:
            if _is_death(error):
                continue
            cause = str(error).strip().splitlines()[-1]
            raise InputError(f"every node needs this typolearn installed: {cause}") from None
        if isinstance(result, Exception):
            raise result


def _perform(row: dict[str, Any], seen: Sight, *tools: Task) -> dict[str, Any]:
    """Ray would wrap a user's mistake in a traceback, so it travels as a result."""
    go_home()
    try:
        sight.require(seen)
        result = pickle.loads(row["task"])(*(tool() for tool in tools))
    except (InputError, OSError) as error:
        result = error
    return {"result": pickle.dumps(result)}


class _Equipped:
    def __init__(self, tool: Task, seen: Sight) -> None:
        self.tool, self.seen = cache(tool), seen

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        return _perform(row, self.seen, self.tool)
