"""Jobs on several nodes that come and go, with an object store and an MLflow server."""

import io
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import polars as pl
import psutil
import pytest
import requests

from typolearn.corpus import conllu, generator
from typolearn.runner import tracking
from typolearn.runner.storage import Folder

pytestmark = pytest.mark.ray
RAY = [sys.executable, "-m", "ray.scripts.scripts"]
PASSWORD = "a-password-of-the-tracking-server"
MINE = """
def backwards(sentence):
    return sentence[::-1]
"""
OUT_OF_MEMORY = """
from typolearn.runner import workers

def work(config, plain=workers._work):
    import gc, pathlib, weakref, torch
    from typolearn.learners.run import Run

    alive, advance = weakref.WeakSet(), Run.advance

    def hungry(run):
        alive.add(run)
        if len(alive) > 2 and gc.collect() >= 0 and len(alive) > 2 and run.step == 3:
            pathlib.Path(config["launch"].out.path, "ran out").touch()
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return advance(run)

    Run.advance = hungry
    return plain(config)

def install():
    workers._work = work
"""


class Server:
    def __init__(self, folder, wait_for):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.folder, self.wait_for = folder, wait_for
        self.uri = f"http://ann:{PASSWORD}@127.0.0.1:{self.port}"

    def start(self):
        command = [
            sys.executable,
            "-m",
            "mlflow",
            "server",
            "--host",
            "127.0.0.1",
            "--workers",
            "1",
        ]
        command += ["--port", str(self.port), "--backend-store-uri", "sqlite:///mlflow.db"]
        quiet = tracking.QUIET | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
        self.process = psutil.Popen(
            command,
            cwd=self.folder,
            env=os.environ | quiet,
            stdout=(log := (self.folder / "server.log").open("a")),
            stderr=log,
        )
        self.wait_for(lambda: self.runs() is not None)

    def stop(self):
        if self.process.poll() is None:
            for each in [*self.process.children(recursive=True), self.process]:
                each.kill()
            self.process.wait()

    def ask(self, what, **query):
        address = f"http://127.0.0.1:{self.port}/api/2.0/mlflow/{what}"
        if what.endswith("search"):
            return requests.post(address, json=query, timeout=60).json()
        return requests.get(address, query, timeout=60).json()

    def runs(self):
        try:
            return self.ask("runs/search", experiment_ids=["1"]).get("runs", [])
        except requests.ConnectionError:
            return None


@pytest.fixture(scope="module")
def nodes(object_store, python):
    started = runpy.run_path(str(Path(__file__).parents[2] / "cluster/local.py"))["started"]
    with patch.object(sys, "executable", str(python)), started(1, 1) as cluster:
        yield cluster


def submit(nodes, folder, *arguments, log, runtime=None):
    command = [*RAY, "job", "submit", "--address", nodes.dashboard, "--working-dir", "."]
    command += ["--runtime-env-json", json.dumps(runtime or {})]
    command += ["--", sys.executable, "-m", "typolearn", *map(str, arguments)]
    with log.open("a") as file:
        return subprocess.Popen(command, cwd=folder, stdout=file, stderr=subprocess.STDOUT)


def states(out):
    models = out / "models"
    return [models.read_json(name) for name in models.files() if name.endswith("state.json")]


def results(job):
    return [
        (run.cell.language, "gpt2", run.cell.settings.seed, *row)
        for run, state in zip(job.runs, job.states(), strict=True)
        for row in state.history
    ]


def trained(out):
    """Without the rows that are derived from these."""
    table = pl.read_csv(io.BytesIO(out.read("results.csv")))
    return table.filter(~pl.col("metric").str.contains("bits_per")).rows()


@pytest.fixture(scope="module")
def battered(nodes, tiny, gate, wait_for, tmp_path_factory):
    """One job loses its driver, then its tracking server for a while, and a node."""
    work, root = tmp_path_factory.mktemp("my project"), tmp_path_factory.mktemp("logs")
    (work / "mine.py").write_text(MINE)
    (work / "job.yaml").write_text("checkpoint_seconds: 0.5")
    Folder.at("s3://bucket/corpus").write("all.conllu", conllu.write(generator.sentences(600)))
    changes = "corpus.path=s3://bucket/corpus", "training.steps=300"
    changes += ("languages=[original,mine.py:backwards]",)
    out, log, server = Folder.at("s3://bucket/battered"), root / "log", Server(root, wait_for)
    arguments = "run", "job.yaml", "--out", out, *tiny(*changes)
    runtime = {"env_vars": {"MLFLOW_TRACKING_URI": server.uri} | gate.environment}
    second = nodes.add_node(1)

    def held_at(step, but=None):
        assert job.poll() is None, log.read_text()
        return [state for state in states(out) if state["step"] == step and state["launch"] != but]

    server.start()
    try:
        gate.hold(100, seeds=[1, 2])
        job = submit(nodes, work, *arguments, log=log, runtime=runtime)
        wait_for(lambda: held_at(100) and server.runs())
        wait_for(lambda: any(name.endswith("checkpoint.pt") for name in out.files()))
        killed = states(out)[0]["launch"]
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if process.cmdline()[1:4] == ["-m", "typolearn", "run"]:
                    process.kill()
        assert job.wait(120) == 1
        left = [run["info"]["status"] for run in server.runs()]

        gate.hold(200, seeds=[1, 2])
        job = submit(nodes, work, *arguments, log=log, runtime=runtime)
        wait_for(lambda: any(second.node_id[:6] in s["worker"] for s in held_at(200, killed)))
        server.stop()
        nodes.kill_node(second)
        gate.open()
        server.start()
        assert job.wait(500) == 0, log.read_text()
        yield SimpleNamespace(**locals())
    finally:
        server.stop()


def test_a_battered_job_gives_the_results_of_one_process(
    battered, in_process, tmp_path, monkeypatch
):
    monkeypatch.chdir(battered.work)
    undisturbed = in_process(tmp_path, *battered.changes, job="job.yaml")
    assert undisturbed.train() == {}
    assert trained(battered.out) == results(undisturbed)
    assert b"backwards" in battered.out.read("report.html")
    assert not [name for name in battered.out.files() if "checkpoint" in name or "-ray/" in name]


def test_no_mlflow_run_is_doubled_or_left_running(battered):
    runs = battered.server.runs()
    assert "RUNNING" in battered.left
    assert [run["info"]["status"] for run in runs] == ["FINISHED"] * 4
    for run in runs:
        query = {"run_id": run["info"]["run_id"], "metric_key": "validation_loss"}
        curve = battered.server.ask("metrics/get-history", max_results=99, **query)["metrics"]
        assert sorted(point["step"] for point in curve) == list(range(0, 301, 60))


def test_no_credential_reaches_a_log_a_tag_or_the_output(battered, object_store):
    kept = [battered.log.read_bytes(), json.dumps(battered.server.runs()).encode()]
    kept += [battered.out.read(name) for name in battered.out.files()]
    assert len(kept) > 30
    for secret in (object_store.SECRET, PASSWORD, os.environ["RAY_AUTH_TOKEN"]):
        assert not any(secret.encode() in content for content in kept)


def test_results_are_not_left_in_rays_copy_of_the_working_directory(nodes, tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/notes").touch()
    assert submit(nodes, tmp_path / "work", "demo", log=tmp_path / "log").wait(200) == 1
    assert "is deleted after the job" in (tmp_path / "log").read_text()


def test_a_folder_that_a_node_does_not_see_is_refused_at_once(nodes, typolearn, tiny, tmp_path):
    """In each process this path leads somewhere else, as on nodes that share no disk."""
    arguments = "demo", "--out", "/proc/self/cwd/out", "--address", nodes.address, *tiny()
    done = typolearn(*arguments, cwd=tmp_path, status=2)
    assert "does not see this folder" in done.stderr
    assert "Reading" not in done.stderr


@pytest.fixture(scope="module")
def spread(nodes, tiny, wait_for, tmp_path_factory):
    """The test is the autoscaler: it announces GPU nodes, and adds them once they are asked for."""
    import ray
    from ray.autoscaler.v2.sdk import get_cluster_resource_state
    from ray.core.generated.autoscaler_pb2 import ClusterConfig, NodeGroupConfig

    gcs = ray._raylet.GcsClient(nodes.address)
    group = NodeGroupConfig(name="gpu", resources={"CPU": 2, "GPU": 2}, max_count=2)
    gcs.report_cluster_config(ClusterConfig(node_group_configs=[group]).SerializeToString())
    out = Folder.at(tmp_path_factory.mktemp("spread"))
    changes = "training.steps=1000000", "seeds=4", "resources.runs_per_gpu=4"
    command = [sys.executable, "-m", "typolearn", "demo", "--out", out.path, *tiny(*changes)]
    job = subprocess.Popen(
        [*command, "--address", nodes.address], stderr=subprocess.PIPE, text=True
    )

    def is_asked_for():
        assert job.poll() is None, job.stderr.read()
        return "GPU" in str(get_cluster_resource_state(gcs).pending_gang_resource_requests)

    def crowds():
        assert job.poll() is None, job.stderr.read()
        workers = [state["worker"] for state in states(out) if state["step"]]
        return [workers.count(worker) for worker in set(workers)]

    try:
        wait_for(is_asked_for)
        nodes.add_node(2, 2)
        wait_for(lambda: crowds() == [4, 4])
        nodes.add_node(2, 2)
        wait_for(lambda: crowds() == [2, 2, 2, 2])
        job.send_signal(signal.SIGINT)
        return SimpleNamespace(told=job.communicate(timeout=120)[1], job=job, states=states(out))
    finally:
        job.kill()


def test_a_sweep_spreads_over_four_gpus_as_an_autoscaler_adds_them(spread):
    assert "up to 4 as the autoscaler adds nodes" in spread.told
    assert sorted(state["worker"][-5:] for state in spread.states) == ["GPU 0"] * 4 + ["GPU 1"] * 4
    assert spread.job.returncode == 130


def test_out_of_memory_means_fewer_runs_at_once(nodes, spread, tiny, in_process, tmp_path):
    (work := tmp_path / "work").mkdir()
    (work / "fault.py").write_text(OUT_OF_MEMORY)
    out, changes = Folder.at(tmp_path / "out"), ("training.steps=100", "resources.gpus=1")
    arguments = "demo", "--out", out, *tiny(*changes, "languages=[vo-nrel-pre,ov-reln-post]")
    hook = {"worker_process_setup_hook": "fault.install"}
    job = submit(nodes, work, *arguments, log=tmp_path / "log", runtime=hook)
    assert job.wait(500) == 0, (tmp_path / "log").read_text()
    assert out.has("ran out")
    undisturbed = in_process(tmp_path / "undisturbed", *changes)
    undisturbed.train()
    assert trained(out) == results(undisturbed)
