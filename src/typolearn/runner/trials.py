"""Ray Tune keeps as many trials going as the cluster has room for. Each is a host of many runs.

A process is slow to start, so a trial lasts as long as the roster has runs for it. However a trial
ends, its runs go back to the roster, and another trial takes its place.
"""

import gc
import time
import traceback
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import ray
from ray import tune
from ray.tune.search import ConcurrencyLimiter, Searcher

from typolearn.errors import InputError
from typolearn.runner import cluster, packing, workers
from typolearn.runner.resources import Slot
from typolearn.runner.runs import Assignment
from typolearn.runner.workers import Launch

LOOK_SECONDS = 2.0
FALSE_STARTS = 3
TRIAL_BYTES = 2**29


def train(
    launch: Launch, assignments: Sequence[Assignment], tell: Callable[[str], None]
) -> dict[str, str]:
    """Train the runs, and give the error of each that failed, by its folder."""
    cluster.silence()
    seeds = [each.cell.settings.seed for each in assignments]
    order = packing.in_order(seeds, [each.work for each in assignments])
    node = ray.get_runtime_context().get_node_id()
    here = {"ray.io/node-id": node}
    booking, most = tune.PlacementGroupFactory([launch.slot.per_worker]), len(assignments)
    if launch.slot.is_team:
        # Its trial only waits for the workers, so it takes no CPU. It stays beside the driver: one
        # that died with a spot node would end workers elsewhere, and could leave their GPUs booked.
        booking = tune.PlacementGroupFactory(
            [{"memory": TRIAL_BYTES}], bundle_label_selector=[here]
        )
        [memory] = [each["Resources"]["memory"] for each in ray.nodes() if each["NodeID"] == node]
        most = int(memory // TRIAL_BYTES)
    remote = ray.remote(num_cpus=0, label_selector=here)(packing.Roster)
    roster = remote.remote(order, launch.slot.runs_at_once)
    staffing = _Staffing(roster, launch.slot, most, tell)
    try:
        tune.Tuner(
            tune.with_resources(
                partial(workers.trial, launch, roster, [ray.put(assignments)]), booking
            ),
            tune_config=tune.TuneConfig(
                search_alg=ConcurrencyLimiter(staffing, len(assignments)), num_samples=-1
            ),
            run_config=tune.RunConfig(
                name=launch.name,
                storage_path=launch.scratch.path,
                storage_filesystem=launch.scratch.system,
                stop=_Done(staffing),
                verbose=0,
            ),
        ).fit()
        errors = ray.get(roster.failures.remote())
    except KeyboardInterrupt as error:
        # Tune now frees its trials' CPUs and GPUs only when it is collected, and a notebook would
        # keep it alive through the traceback.
        traceback.clear_frames(error.__traceback__)
        gc.collect()
        raise
    finally:
        ray.kill(roster)
    with suppress(OSError):
        launch.scratch.clear()
    if staffing.refusal:
        raise InputError(staffing.refusal)
    return {assignments[run].folder: error for run, error in errors.items()}


class _Staffing(Searcher):
    """Trials beyond the nodes that are there wait, and that makes an autoscaler add nodes."""

    def __init__(self, roster: Any, slot: Slot, most: int, tell: Callable[[str], None]) -> None:
        super().__init__(metric="host", mode="max")
        self.roster, self.slot, self.most, self.tell = roster, slot, most, tell
        self.is_held_back = False
        self.hosts: dict[str, str] = {}
        self.wanted, self.looked, self.false_starts = 1, 0.0, 0
        self.refusal: str | None = None

    def is_over(self) -> bool:
        if time.monotonic() - self.looked > LOOK_SECONDS:
            capacity = cluster.capacity()
            there, possible = map(self.slot.count, (capacity.there, capacity.autoscaled))
            # With no node left, one trial waits for the next.
            self.wanted = ray.get(self.roster.wanted.remote(max(there, 1), possible))
            self.looked = time.monotonic()
            if self.wanted > self.most and not self.is_held_back:
                self.is_held_back = True
                short = f"the driver's node has memory for {self.most} hosts, at 0.5 GB each"
                self.tell(f"Not all of the cluster is used: {short}")
                self.refusal = self.refusal if self.most else short
        return not self.wanted or self.refusal is not None

    def suggest(self, trial_id: str) -> Any:
        if self.is_over():
            return Searcher.FINISHED
        if len(self.hosts) >= min(self.wanted, self.most):
            return None
        self.hosts[trial_id] = uuid.uuid4().hex[:8]
        return {"host": self.hosts[trial_id]}

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        if trial_id not in self.hosts:
            return
        has_worked = ray.get(self.roster.leave.remote(self.hosts.pop(trial_id)))
        self.false_starts, self.looked = 0 if has_worked else self.false_starts + 1, 0.0
        result = result or {}
        if result.get("refusal"):
            self.refusal = result["refusal"]
        elif self.false_starts >= FALSE_STARTS * (self.wanted + 1):
            self.refusal = f"no worker could start: {result.get('cause') or 'see the logs of Ray'}"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"tell": None}

    def save(self, checkpoint_path: str) -> None:
        """The output folder is what a job resumes from."""


class _Done(tune.Stopper):
    """Ends the trials that are still waiting for a node."""

    def __init__(self, staffing: _Staffing) -> None:
        self.staffing = staffing

    def __call__(self, trial_id: str, result: Any) -> bool:
        return False

    def stop_all(self) -> bool:
        return self.staffing.is_over()
