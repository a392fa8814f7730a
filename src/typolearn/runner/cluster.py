"""Reaching Ray: a given cluster, the one that runs this job, or a private one on loopback."""

import logging
import os
import pickle
import secrets
import shlex
import signal
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from typolearn.errors import InputError
from typolearn.runner.stages import Task

# Ray reads these when it is imported, so this module imports it late.
QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",
    "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "1",  # a task that was given no GPU sees none
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}
LOOPBACK = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, makes the node 127.0.0.1
    "RAY_AUTH_MODE": "token",  # other users of this machine reach loopback too
    "GLOO_SOCKET_IFNAME": "lo",
}
TELL_SECONDS = 30
REAL_HOME = "TYPOLEARN_HOME"


@dataclass(frozen=True)
class Capacity:
    cpus: int
    gpus: int
    cpus_per_node: int


class Cluster(ExitStack):
    """Connects when there is first something to do, and disconnects when its `with` block ends."""

    def __init__(self, address: str | None, tell: Callable[[str], None]) -> None:
        super().__init__()
        in_job = "auto" if "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ else None
        self.address = address or os.environ.get("RAY_ADDRESS") or in_job
        self.tell = tell
        self.most_cpus: int | None = None
        self.most_gpus: int | None = None
        os.environ.update(QUIET if self.address else QUIET | LOOPBACK)

    def connect(self) -> Any:
        import ray

        if not ray.is_initialized():
            # Ray prints banners and its nodes' warnings whatever its logging level.
            nowhere = self.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115
            self.enter_context(redirect_stdout(nowhere))
            self.enter_context(redirect_stderr(nowhere))
            if self.address is None:
                self.tell("Starting Ray on this machine")
                self.enter_context(private())
            else:
                self.tell("Connecting to Ray")
                self.enter_context(_joined(self.address))
        return ray

    def capacity(self) -> Capacity:
        nodes = [node["Resources"] for node in self.connect().nodes() if node["Alive"]]
        cpus, gpus = ([int(node.get(kind, 0)) for node in nodes] for kind in ("CPU", "GPU"))
        usable = sum(gpus) if self.address or not any(gpus) or _has_cuda() else 0
        return Capacity(sum(cpus), usable, max(cpus))

    def spread(self, doing: str, tasks: Sequence[Task], tool: Task | None = None) -> list[Any]:
        """Through Ray Data, with an actor pool for a tool. A user's mistake is raised as itself."""
        if not tasks:
            return []
        self.connect()
        import ray.data
        from ray.exceptions import ActorDiedError, OutOfMemoryError, WorkerCrashedError

        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        context.execution_options.preserve_order = True
        silence()
        self.tell(doing)
        items = [{"task": pickle.dumps(task)} for task in tasks]
        blocks = ray.data.from_items(items, override_num_blocks=min(len(items), 10_000))
        if tool is None:
            done = blocks.map(_perform, compute=ray.data.TaskPoolStrategy(self.most_cpus))
        else:
            capacity = self.capacity()
            gpus = capacity.gpus if self.most_gpus is None else self.most_gpus
            workers = min(len(tasks), self.most_cpus or capacity.cpus, gpus or capacity.cpus)
            done = blocks.map(
                _Equipped,
                fn_constructor_args=[tool],
                compute=ray.data.ActorPoolStrategy(size=workers),
                num_cpus=1,
                num_gpus=min(gpus, 1),
                max_restarts=0,  # by default, a task that kills its actor is retried for ever
            )
        try:
            return self._collect(doing, done, len(tasks))
        except (ActorDiedError, OutOfMemoryError, WorkerCrashedError):
            raise InputError(
                f"{doing}: a worker died, perhaps for lack of memory. The same command resumes."
            ) from None

    def _collect(self, doing: str, done: Any, count: int) -> list[Any]:
        results, told = [], time.monotonic()
        for batch in done.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
            for result in map(pickle.loads, batch["result"].to_pylist()):
                if isinstance(result, Exception):
                    raise result
                results.append(result)
            if time.monotonic() - told > TELL_SECONDS:
                self.tell(f"{doing}: {len(results)} of {count} parts done")
                told = time.monotonic()
        return results


def _has_cuda() -> bool:
    """Ray counts every card, also those that this build of torch cannot use."""
    import torch

    return torch.cuda.is_available()


def go_home() -> None:
    """Give a worker of the private cluster its user's caches and credentials back."""
    if REAL_HOME in os.environ:
        os.environ["HOME"] = os.environ[REAL_HOME]


def silence() -> None:
    """Each Ray library sets up its own loggers when imported. Failures reach us as exceptions."""
    warnings.filterwarnings("ignore", module="ray")
    for name in ("ray", "ray.data", "ray.train", "ray.tune"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)


@contextmanager
def private(**options: Any) -> Iterator[str]:
    """A cluster that listens on loopback only, wants a token, and calls nobody. Gives its address.

    Ray asks cloud metadata addresses where it is running unless its home has a launcher's
    configuration, so it gets a home of its own with an empty one.
    """
    os.environ.update(QUIET | LOOPBACK)
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    os.environ[REAL_HOME] = str(Path.home())
    import ray

    # Directly in /tmp, since the path of a socket may have only 107 bytes.
    with tempfile.TemporaryDirectory(prefix="tl-", dir="/tmp", ignore_cleanup_errors=True) as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        try:
            os.environ["HOME"] = home
            try:
                context = _init("local", include_dashboard=False, _temp_dir=home, **options)
            finally:
                go_home()
            yield context.address_info["gcs_address"]
        finally:
            ray.shutdown()


@contextmanager
def _joined(address: str) -> Iterator[None]:
    import ray

    try:
        _init(address)
    except (ConnectionError, ValueError, ray.exceptions.AuthenticationError) as error:
        raise InputError(f"cannot join Ray at {address}: {str(error).splitlines()[0]}") from None
    try:
        yield
    finally:
        ray.shutdown()


def _init(address: str, **options: Any) -> Any:
    import ray

    silence()
    # Ray hands the interpreter's path to a shell unquoted, then waits for ever for its workers.
    if (quoted := shlex.quote(sys.executable)) != sys.executable:
        options["runtime_env"] = {"py_executable": quoted}
    ours = signal.getsignal(signal.SIGTERM)
    context = ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL, **options)
    if callable(ours) and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, ours)  # Ray's own would print a stack dump
    return context


def _perform(row: dict[str, Any], *tools: Task) -> dict[str, Any]:
    """Ray would wrap a user's mistake in a traceback, so it travels as a result."""
    go_home()
    try:
        result = pickle.loads(row["task"])(*(tool() for tool in tools))
    except (InputError, OSError) as error:
        result = error
    return {"result": pickle.dumps(result)}


class _Equipped:
    def __init__(self, tool: Task) -> None:
        self.tool = cache(tool)

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        return _perform(row, self.tool)
