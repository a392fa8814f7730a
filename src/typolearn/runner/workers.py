"""Inside a trial: Ray Train runs a host's workers, and each serves the roster.

A lone worker is the trial's own process, which Ray Train calls local mode. That spares three more
processes for each host, and a process group, whose store listens on every address.
"""

import os
import socket
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from typolearn.errors import InputError
from typolearn.runner import cluster, sight
from typolearn.runner.resources import LOGICAL_GPUS, Slot
from typolearn.runner.sight import Sight
from typolearn.runner.storage import Folder


@dataclass(frozen=True)
class Launch:
    """One `typolearn run`."""

    name: str
    out: Folder
    slot: Slot
    checkpoint_seconds: float
    sight: Sight
    disconnects: bool

    @property
    def scratch(self) -> Folder:
        return self.out / ".typolearn-ray"


def trial(launch: Launch, roster: Any, runs: list[Any], config: dict[str, Any]) -> dict[str, Any]:
    """A refusal ends the job. Any other cause ends only this host."""
    from ray.train import RunConfig, ScalingConfig
    from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

    class Trainer(DataParallelTrainer):
        def _create_default_callbacks(self) -> list[Any]:
            usual = super()._create_default_callbacks()
            return [each for each in usual if type(each).__name__ not in idle]

    # Each of these starts a process: to serve Ray datasets, of which there are none, and to free
    # what an ended trainer had booked, which Ray does anyway when the driver disconnects.
    idle = ["DatasetsCallback", *["PlacementGroupCleanerCallback"] * launch.disconnects]
    os.environ["RAY_TRAIN_ENABLE_PREEMPTION_WATCHER"] = "0"  # another process that is not needed
    cluster.go_home()
    slot, host = launch.slot, config["host"]
    with ExitStack() as stack:
        backend, scaling = None, ScalingConfig(num_workers=0)
        if slot.is_team:
            from typolearn.runner import rendezvous

            scaling = ScalingConfig(
                num_workers=slot.resources.workers,
                use_gpu=slot.gpu,
                resources_per_worker=slot.per_worker,
            )
            backend = rendezvous.config(stack.enter_context(tempfile.TemporaryDirectory()))
        trainer = Trainer(
            _work,
            train_loop_config={"launch": launch, "roster": roster, "runs": runs, "host": host},
            backend_config=backend,
            scaling_config=scaling,
            run_config=RunConfig(
                name=f"{launch.name}-{host}",
                storage_path=launch.scratch.path,
                storage_filesystem=launch.scratch.system,
            ),
        )
        try:
            return {"host": host, "refusal": trainer.fit().return_value or ""}
        except Exception as error:
            cause = str(error).strip() or type(error).__name__
            return {"host": host, "cause": cause.splitlines()[-1]}


def _work(config: dict[str, Any]) -> str | None:
    import ray
    import torch

    from typolearn.learners.team import ALONE, Team
    from typolearn.runner.host import Host

    cluster.go_home()
    launch: Launch = config["launch"]
    slot, gpu = launch.slot, launch.slot.gpu and not os.environ.get(LOGICAL_GPUS)
    team = Team.joined(slot.resources.zero) if slot.is_team else ALONE
    refusal = None
    try:
        sight.require(launch.sight)
        if gpu and not torch.cuda.is_available():
            raise InputError("a worker's PyTorch cannot use its GPU: install a CUDA build there")
    except InputError as error:
        refusal = str(error)
    if refusal := team.first(refusal):
        return refusal
    context = ray.get_runtime_context()
    node_cache = Path(context.get_temp_dir(), context.get_session_name(), "typolearn-shards")
    cards = ",".join(map(str, ray.get_gpu_ids()))
    where = f"{socket.gethostname()}:{context.get_node_id()[:6]}" + (cards and f" GPU {cards}")
    Host(launch.out, launch.name, gpu, slot.runs_at_once, team, node_cache, where).serve(
        ray.get(config["runs"][0]),
        lambda *news: ray.get(config["roster"].ask.remote(config["host"], *news)),
        launch.checkpoint_seconds,
    )
    return None
