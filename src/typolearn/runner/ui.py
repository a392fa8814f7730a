"""MLflow's pages on an output folder, for this machine only."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from typolearn.errors import InputError
from typolearn.runner import output, tracking
from typolearn.runner.storage import Folder

HOST = "127.0.0.1"
START_SECONDS = 120


@contextmanager
def serving(out: Folder, port: int | None) -> Iterator[tuple[str, subprocess.Popen[bytes] | None]]:
    """The address of the job's experiment, and the server if one had to be started."""
    mirror = tracking.Mirror(out, output.stored_job(out)["name"], lambda message: None)
    if server := tracking.server():
        if server.startswith(("http://", "https://")):
            yield tracking.without_password(server), None
            return
    elif not (tracking.home(out) / tracking.DATABASE).is_file():
        raise InputError(f"{out}: has no MLflow database; `typolearn report {out}` makes it")
    port = _free(port)
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port)]
    settings = {
        "MLFLOW_BACKEND_STORE_URI": server or tracking.database(out),
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    process = subprocess.Popen(
        [*command, "--workers", "1", "--no-serve-artifacts"],
        env=os.environ | tracking.QUIET | settings,
        cwd=tracking.home(out) if tracking.home(out).is_dir() else None,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        page = mirror.page()
        _wait(process, port)
        yield f"http://{HOST}:{port}/{page}", process
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in [*psutil.Process(process.pid).children(recursive=True), process]:
                each.terminate()
        process.wait()


def _free(port: int | None) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port or 0))
        except OSError as error:
            raise InputError(f"--port {port}: {error.strerror}") from None
        return int(probe.getsockname()[1])


def _wait(process: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection((HOST, port)):
            return
        time.sleep(0.2)
    raise InputError("MLflow's server did not start; run `mlflow server` by hand to see why")
