import socket
import subprocess
import sys
from dataclasses import replace

import pytest

from typolearn.runner import tracking
from typolearn.runner.storage import Folder
from typolearn.runner.tracking import Mirror, Tracked

CURVE = [(0, "loss", 3.0), (5, "loss", 2.0), (10, "loss", float("nan"))]
RUN = Tracked("key", "a run", {"seed": 1}, "RUNNING", CURVE[:2], {})


@pytest.mark.slow
def test_a_second_driver_continues_the_same_run(tmp_path):
    out, warnings = Folder.at(tmp_path / "50% of a folder?"), []
    Mirror(out, "job", warnings.append).update([RUN])
    for _ in range(2):
        mirror = Mirror(out, "job", warnings.append)
        mirror.update([replace(RUN, name="renamed", status="FINISHED", metrics=CURVE)])
    assert not warnings
    assert out.has("mlflow.db")
    [run] = mirror.client.search_runs([mirror.id])
    assert run.info.run_name == "renamed"
    assert (run.info.status, run.data.params) == ("FINISHED", {"seed": "1"})
    assert [m.step for m in mirror.client.get_metric_history(run.info.run_id, "loss")] == [0, 5, 10]


KILLED = """
import os, sys, sqlalchemy
from typolearn.runner.storage import Folder
from typolearn.runner.tracking import Mirror

@sqlalchemy.event.listens_for(sqlalchemy.Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if "CREATE TABLE datasets" in statement:
        cursor.connection.commit()
        os._exit(9)

Mirror(Folder.at(sys.argv[1]), "job", print).page()
"""


@pytest.mark.slow
def test_a_driver_killed_while_the_database_is_made_leaves_none_that_is_broken(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path]).returncode == 9
    mirror = Mirror(Folder.at(tmp_path), "job", pytest.fail)
    mirror.update([RUN])
    assert [run.info.run_name for run in mirror.client.search_runs([mirror.id])] == ["a run"]


@pytest.mark.slow
def test_a_server_that_is_down_costs_one_warning_without_its_password(tmp_path, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        uri = f"http://ann:secret@127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
        warnings = []
        mirror = Mirror(Folder.at(tmp_path), "job", warnings.append)
        mirror.update([RUN])
        mirror.update([RUN], last=True)
    assert len(warnings) == 1
    assert "secret" not in warnings[0] + tracking.without_password(uri)
