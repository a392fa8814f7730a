"""A sweep through `typolearn run` against the same steps in a bare loop, in wall time.

The command is timed from its start to its report, with Ray, the data stages, checkpoints, saved
models and MLflow. The loop is handed the tokens, and only steps and evaluates, in as many
processes. It takes half of the runs before the command and half after, since a machine's speed
drifts. It needs a machine with nothing else to do.
"""

import csv
import math
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import stages
import torch

from typolearn.learners import catalog

JOB = "word-order-small"


def bare(assignment):
    """Which process trained this run, in how many seconds, and the last validation loss."""
    from typolearn.learners.run import Run  # noqa: F401 (imports are not the loop's work)

    settings, splits = assignment.cell.settings, assignment.tokens.splits()
    torch.set_num_threads(settings.training.threads)
    start = time.perf_counter()
    run = catalog.start(settings, splits)
    while not run.ended:
        run.advance()
    run.conclude()
    losses = [value for _, metric, value in run.history if metric == "validation_loss"]
    return os.getpid(), time.perf_counter() - start, losses[-1]


def command(changes, out):
    """Its seconds, and each run's last validation loss by language and seed."""
    settings = [part for change in changes for part in ("--set", change)]
    start = time.perf_counter()
    arguments = [sys.executable, "-m", "typolearn", "run", JOB, "--out", out, *settings]
    subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - start
    with Path(out, "results.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["metric"] == "validation_loss"]
    rows.sort(key=lambda row: int(row["step"]))
    return seconds, {(row["language"], int(row["seed"])): float(row["value"]) for row in rows}


def measure(corpus, cpus, changes):
    changes = [f"corpus.path={corpus}", f"resources.cpus={cpus}", "resources.gpus=0", *changes]
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(cpus, get_context("spawn")) as pool,
    ):
        runs = stages.prepare(JOB, changes, f"{scratch}/loop")
        half = len(runs) // (2 * cpus) * cpus
        looped = list(pool.map(bare, runs[:half]))
        whole, found = command(changes, f"{scratch}/command")
        looped += pool.map(bare, runs[half:])
    seconds = Counter()
    for run, (process, took, loss) in zip(runs, looped, strict=True):
        seconds[process] += took
        assert math.isclose(found[run.cell.language, run.cell.settings.seed], loss, rel_tol=1e-5)
    assert len(found) == len(runs)
    short = "; under ten minutes, so raise training.epochs" if whole < 600 else ""
    return max(seconds.values()), whole, f"{len(found)} runs on {cpus} cores{short}"
