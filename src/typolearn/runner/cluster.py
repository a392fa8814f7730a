"""Reaching Ray: a given cluster, the one that runs this job, or a private one on loopback."""

import logging
import os
import secrets
import shlex
import signal
import socket
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from typolearn.errors import InputError
from typolearn.runner import sight, tracking
from typolearn.runner.resources import LOGICAL_GPUS, Capacity, Nodes
from typolearn.runner.sight import Sight
from typolearn.runner.stages import Task
from typolearn.runner.storage import Folder

# Ray reads these when it is imported, so this module imports it late.
QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",
    "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "1",  # a task that was given no GPU sees none
    "RAY_AIR_NEW_OUTPUT": "0",  # or Tune prints a banner however quiet it is asked to be
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "1000000000",  # a job resumes from its own folder, not Tune's
    "HF_HUB_DISABLE_TELEMETRY": "1",
    **tracking.QUIET,  # DeepSpeed imports MLflow in the workers
}
LOOPBACK = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, makes the node 127.0.0.1
    "RAY_AUTH_MODE": "token",  # other users of this machine reach loopback too
    "GLOO_SOCKET_IFNAME": "lo",
    "NCCL_SOCKET_IFNAME": "lo",
}
UNWATCHED = {  # what only a dashboard would read
    "RAY_task_events_report_interval_ms": "0",
    "RAY_enable_metrics_collection": "0",
    "RAY_TRAIN_METRICS_ENABLED": "0",
    "REPORTER_UPDATE_INTERVAL_MS": "600000",
}
CONNECT_SECONDS = 20
REAL_HOME = "TYPOLEARN_HOME"


class Cluster(ExitStack):
    """Connects when there is first something to do, and disconnects when its `with` block ends."""

    def __init__(self, address: str | None, tell: Callable[[str], None]) -> None:
        super().__init__()
        in_job = "auto" if "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ else None
        self.address = address or os.environ.get("RAY_ADDRESS") or in_job
        self.tell = tell
        self.most_cpus: int | None = None
        self.most_gpus: int | None = None
        self.sight = Sight()
        self.disconnects = False
        """It does not, if its caller had connected to Ray."""
        self._needed: tuple[list[Folder], list[str]] = [], []
        os.environ.update(QUIET if self.address else QUIET | LOOPBACK | UNWATCHED)

    @property
    def is_private(self) -> bool:
        """Whether it was started for this job alone."""
        return self.disconnects and self.address is None

    def needs(self, folders: Iterable[Folder], inputs: Iterable[str]) -> None:
        """Name what every node must see, before connecting."""
        self._needed = list(folders), list(inputs)

    def connect(self) -> Any:
        import ray

        if not ray.is_initialized():
            self.disconnects = True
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
        if self.address and self._needed[0] and not self.sight.folders:
            self.sight = self.enter_context(sight.marked(*self._needed))
            from typolearn.runner import spreading

            spreading.require_on_every_node(self.sight)
        return ray

    def capacity(self) -> Capacity:
        self.connect()
        found = capacity()
        if self.address or not found.most("gpus") or _has_cuda():
            return found
        return Capacity([nodes._replace(gpus=0) for nodes in found.there])

    def spread(self, doing: str, tasks: Sequence[Task], tool: Task | None = None) -> list[Any]:
        """Through Ray Data, with an actor pool for a tool. A user's mistake is raised as itself."""
        if not tasks:
            return []
        self.connect()
        from typolearn.runner import spreading

        return spreading.spread(self, doing, tasks, tool)

    def end_spreading(self) -> None:
        """Ray Data leaves actors behind, and an idle one wakes a hundred times a second."""
        ray = self.connect()
        for named in ray.util.list_named_actors(all_namespaces=True) if self.is_private else ():
            ray.kill(ray.get_actor(**named))


def capacity() -> Capacity:
    import ray
    from ray._private.state import state

    def nodes(resources: Any, number: int) -> Nodes:
        return Nodes(int(resources.get("CPU", 0)), int(resources.get("GPU", 0)), number)

    config = state.get_cluster_config()  # the autoscaler's; Ray has no public way to it
    return Capacity(
        [nodes(node["Resources"], 1) for node in ray.nodes() if node["Alive"]],
        [
            nodes(group.resources, group.max_count if group.max_count >= 0 else 10**6)
            for group in (config.node_group_configs if config else ())
        ],
    )


def is_on_loopback() -> bool:
    return os.environ.get("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER") == "0"


def _has_cuda() -> bool:
    """Ray counts every card, also those that this build of torch cannot use."""
    import torch

    return bool(os.environ.get(LOGICAL_GPUS)) or torch.cuda.is_available()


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
    os.environ.update(QUIET | LOOPBACK | UNWATCHED)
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
            except Exception as error:  # Ray has no class for this, and no setting for its 30 s
                if "timed out during startup" not in str(error):
                    raise
                raise InputError(
                    "Ray did not start in time, as happens on a busy machine. Run it again."
                ) from None
            finally:
                go_home()
            # It would read every log ten times a second, for nobody. `ray.init` has no switch.
            ray._private.worker._global_node.kill_log_monitor()
            yield context.address_info["gcs_address"]
        finally:
            ray.shutdown()


@contextmanager
def _joined(address: str) -> Iterator[None]:
    import ray

    if address.startswith(("http://", "https://")):
        raise InputError("that is the address of Ray's job server: use `ray job submit` with it")
    try:
        if (place := urlsplit(f"//{address.removeprefix('ray://')}")).port:
            # Ray itself would go on trying for ten minutes.
            socket.create_connection((place.hostname, place.port), CONNECT_SECONDS).close()
        _init(address)
    except (OSError, ValueError, ray.exceptions.AuthenticationError) as error:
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
