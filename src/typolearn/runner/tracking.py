"""The driver's mirror of an output folder in MLflow. The folder stays the record.

Mirroring compares before it writes, so a resumed job continues the same MLflow runs, and what an
unreachable server missed is filled in the next time.
"""

import logging
import os
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from typolearn.runner import stages
from typolearn.runner.storage import Folder

QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
# A request that is sent twice may create a run twice, so the mirror does its own retrying.
IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "20"}
KEY = "typolearn.key"
OUT = "typolearn.out"
NOTE = "mlflow.note.content"
DATABASE = "mlflow.db"
RETRY_SECONDS = 20


@dataclass(frozen=True)
class Tracked:
    """One MLflow run, as it should be by now."""

    key: str
    name: str
    parameters: Mapping[str, Any]
    status: str  # RUNNING, FINISHED, FAILED or KILLED
    metrics: Sequence[tuple[int, str, float]]
    tags: Mapping[str, str]


@dataclass
class _Known:
    id: str
    status: str
    name: str
    logged: set[tuple[int, str]] | None


def home(out: Folder) -> Path:
    """Where the default database lies, since it cannot be in an object store."""
    if out.is_local:
        return Path(out.path)
    return Path.home() / ".local" / "share" / "typolearn" / stages.digest(str(out))


def server() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def database(out: Folder) -> str:
    from sqlalchemy import URL

    return URL.create("sqlite", database=str(home(out) / DATABASE)).render_as_string()


def _empty_database() -> bytes:
    """Made elsewhere, since MLflow takes many steps for it and cannot go on after a kill."""
    import mlflow

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        mlflow.MlflowClient(database(Folder.at(scratch))).search_experiments()
        with closing(sqlite3.connect(Path(scratch, DATABASE))) as made:
            return made.serialize()


def without_password(uri: str) -> str:
    parts = urlsplit(uri)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


class Mirror:
    def __init__(self, out: Folder, experiment: str, warn: Callable[[str], None]) -> None:
        os.environ.update(QUIET | {k: v for k, v in IMPATIENT.items() if k not in os.environ})
        self.out, self.experiment, self.warn = out, experiment, warn
        self.client: Any = None
        self.known: dict[str, _Known] = {}
        self.finished: set[str] = set()
        """The keys of the runs that need no further update."""
        self.retry_at = 0.0
        self.moved = False
        # On a server, jobs of one name share an experiment. Each folder keeps to its own runs.
        self.own = stages.digest(str(out)) if server() else "local"

    def update(self, runs: Iterable[Tracked], last: bool = False) -> None:
        """After a failure the server is left alone for a while, unless this is the last chance."""
        if last or time.monotonic() >= self.retry_at:
            with self._surviving():
                mirrored = set()
                for run in runs:
                    self._update(run)
                    mirrored.add(run.key)
                    if run.status == "FINISHED":
                        self.finished.add(run.key)
                if last:
                    self._end_others(mirrored)

    def attach(self, key: str, report: Path) -> None:
        """Only runs have artifacts. So one holds the report, and the experiment links to it."""
        if self.client is not None and key in self.known and not self.moved:
            with self._surviving():
                run = self.known[key].id
                self.client.log_artifact(run, str(report))
                link = f"#/experiments/{self.id}/runs/{run}/artifacts/{report.name}"
                self.client.set_experiment_tag(self.id, NOTE, f"[Open the report]({link})")

    def page(self) -> str:
        """Where MLflow's interface lists this job's runs."""
        with self._surviving():
            self._connect()
            return f"#/experiments/{self.id}/runs?workflowType=machine_learning"
        return ""

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        """Whatever is wrong with tracking, training goes on. Its message may hold a password."""
        try:
            yield
        except Exception as error:
            if not self.retry_at:
                self.warn(
                    f"MLflow failed ({type(error).__name__}). No result is lost: "
                    "the next `typolearn run` or `report` fills in what it misses."
                )
            self.client, self.retry_at = None, time.monotonic() + RETRY_SECONDS

    def _connect(self) -> None:
        import mlflow

        for name in ("mlflow", "alembic", "urllib3"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        artifacts = None
        if not server():
            if not (own := Folder.at(home(self.out))).has(DATABASE):
                own.write(DATABASE, _empty_database())
            artifacts = (home(self.out) / "mlflow-artifacts").as_uri()
        client = mlflow.MlflowClient(server() or database(self.out))
        experiment = client.get_experiment_by_name(self.experiment)
        if experiment is None:
            kind = {"mlflow.experimentKind": "custom_model_development"}
            self.id = client.create_experiment(self.experiment, artifacts, kind)
        else:
            self.id = experiment.experiment_id
            # MLflow cannot change where a folder that was moved once kept its artifacts.
            self.moved = artifacts not in (None, experiment.artifact_location)
            if experiment.lifecycle_stage == "deleted":
                client.restore_experiment(self.id)
        self.known, token = {}, None
        while True:
            page = client.search_runs([self.id], max_results=1000, page_token=token)
            for run in page:
                if KEY in run.data.tags and run.data.tags.get(OUT) == self.own:
                    self.known[run.data.tags[KEY]] = _Known(
                        run.info.run_id, run.info.status, run.info.run_name, None
                    )
            if not (token := page.token):
                break
        self.client = client

    def _end_others(self, mirrored: set[str]) -> None:
        """Those of a killed job that was changed before it was run again."""
        if self.client is None:
            self._connect()
        for key, known in self.known.items():
            if known.status == "RUNNING" and key not in mirrored:
                self.client.set_terminated(known.id, "KILLED")
                known.status = "KILLED"

    def _update(self, run: Tracked) -> None:
        if self.client is None:
            self._connect()
        from mlflow.entities import Metric, Param, RunTag

        client, known = self.client, self.known.get(run.key)
        if known is None:
            tags = {KEY: run.key, OUT: self.own}
            created = client.create_run(self.id, tags=tags, run_name=run.name)
            known = self.known[run.key] = _Known(created.info.run_id, "RUNNING", run.name, None)
        if known.name != run.name:  # the job now calls it something else, or sweeps more
            client.update_run(known.id, name=run.name)
            known.name = run.name
        if known.status == run.status == "FINISHED":
            return
        if known.logged is None:
            data = client.get_run(known.id).data
            missing = [Param(k, str(v)) for k, v in run.parameters.items() if k not in data.params]
            client.log_batch(known.id, params=missing)
            history = (client.get_metric_history(known.id, name) for name in data.metrics)
            known.logged = {(point.step, point.key) for points in history for point in points}
        now = int(time.time() * 1000)
        fresh = (row for row in run.metrics if row[:2] not in known.logged)
        while rows := list(islice(fresh, 1000)):
            client.log_batch(known.id, [Metric(key, value, now, step) for step, key, value in rows])
            known.logged.update(row[:2] for row in rows)
        if known.status != run.status:
            client.log_batch(known.id, tags=[RunTag(*tag) for tag in run.tags.items()])
            if run.status == "RUNNING":
                client.update_run(known.id, status=run.status)
            else:
                client.set_terminated(known.id, run.status)
            known.status = run.status
