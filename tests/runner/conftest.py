import json
import os

import pytest

from typolearn.runner import inputs, jobfile, runs, stages, sweep
from typolearn.runner.host import Host
from typolearn.runner.job import TrainingJob
from typolearn.runner.state import State
from typolearn.runner.storage import Folder

TINY = [
    "corpus.generate=600",
    "languages=[vo-nrel-pre, ov-reln-post]",
    "seeds=2",
    "tokenizer.vocabulary=150",
    "model.width=32",
    "training.batch=8",
    "training.steps=10",
    "training.evaluations=5",
]
GATE = """
from typolearn.runner import workers

def work(config, plain=workers._work):
    import json, pathlib, time
    from typolearn.learners.run import Run

    def gated(run, advance=Run.advance):
        held = json.loads(pathlib.Path(__file__).with_name("held.json").read_text())
        return time.sleep(0.05) if [run.settings.seed, run.step] in held else advance(run)

    Run.advance = gated
    return plain(config)

workers._work = work
"""


class Gate:
    """Keeps runs at a step, so that a test can hurt a job midway however fast the machine is.

    A held run still writes progress and checkpoints. It works where `environment` is set.
    """

    def __init__(self, folder):
        (folder / "sitecustomize.py").write_text(GATE)
        self.folder = Folder.at(folder)
        paths = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
        self.environment = {"PYTHONPATH": os.pathsep.join(paths)}
        self.open()

    def hold(self, step, seeds):
        self.folder.write("held.json", json.dumps([[seed, step] for seed in seeds]))

    def open(self):
        self.hold(0, [])


class InProcess:
    """A job's stages and runs without Ray, through the code that its workers run."""

    def __init__(self, out, *changes, job="demo", spread=stages.here):
        self.out = Folder.at(out)
        self.job = jobfile.check(TrainingJob, jobfile.load(job, [*TINY, *changes]))
        swept = sweep.expand(self.job)
        given = {name: inputs.find(self.job, name, paths) for name, paths in swept.corpora.items()}
        self.runs, self.corpora = runs.prepare(
            self.job, swept, given, self.job.cache_in(self.out), spread
        )
        self.folders = {run.folder for run in self.runs}

    def train(self, launch="first", checkpoint_seconds=30):
        return Host(self.out, launch).train(self.runs, checkpoint_seconds)

    def states(self):
        return [State.of(self.out / run.folder, run.pairs_key) for run in self.runs]


@pytest.fixture(scope="session")
def in_process():
    return InProcess


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    return Gate(tmp_path_factory.mktemp("gate"))


@pytest.fixture(scope="session")
def tiny():
    """Arguments that shrink a shipped job, with further changes."""
    return lambda *changes: [part for each in [*TINY, *changes] for part in ("--set", each)]
