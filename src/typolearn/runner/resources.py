"""What a job may take of a cluster, and how many hosts that makes. None of it names a run."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from typolearn.learners.settings import require
from typolearn.runner.jobfile import Section

LOGICAL_GPUS = "TYPOLEARN_LOGICAL_GPUS"
"""Set on a cluster whose GPUs exist only in Ray's books. Their workers train on the CPU."""


class Resources(Section):
    cpus: Annotated[int, Field(ge=1)] | None = None
    gpus: Annotated[int, Field(ge=0)] | None = None
    runs_per_gpu: Annotated[int, Field(ge=1, le=16)] = 8
    workers: Annotated[int, Field(ge=1, le=512)] = 1
    zero: Literal[0, 1, 2] = 0

    @model_validator(mode="after")
    def _zero_can_work(self) -> Self:
        if self.zero:
            require(
                self.workers > 1, "zero shares a run among resources.workers, so give 2 or more"
            )
            require(
                find_spec("deepspeed") is not None,
                "zero needs the `deepspeed` extra: in the checkout, pip install '.[deepspeed]'",
            )
        return self

    def runs_at_once(self, gpu: bool) -> int:
        return self.runs_per_gpu if gpu and self.workers == 1 else 1


class Nodes(NamedTuple):
    """So many alike."""

    cpus: int
    gpus: int
    number: int = 1


@dataclass(frozen=True)
class Capacity:
    there: Sequence[Nodes]
    autoscaled: Sequence[Nodes] = ()
    """All that an autoscaler may have running at once."""

    def most(self, kind: Literal["cpus", "gpus"]) -> int:
        return max(
            sum(getattr(nodes, kind) * nodes.number for nodes in kinds)
            for kinds in (self.there, self.autoscaled)
        )


@dataclass(frozen=True)
class Slot:
    """What one host needs: `workers` processes, each with these."""

    resources: Resources
    cpus: int
    gpu: bool

    @property
    def runs_at_once(self) -> int:
        return self.resources.runs_at_once(self.gpu)

    @property
    def is_team(self) -> bool:
        return self.resources.workers > 1

    @property
    def per_worker(self) -> dict[str, float]:
        return {"CPU": self.cpus, "GPU": 1} if self.gpu else {"CPU": self.cpus}

    def count(self, kinds: Sequence[Nodes]) -> int:
        """How many hosts these nodes hold, within the job's caps."""
        caps = self.resources
        workers = sum(
            nodes.number * min(nodes.cpus // self.cpus, nodes.gpus if self.gpu else nodes.cpus)
            for nodes in kinds
        )
        workers = min(workers, caps.cpus // self.cpus) if caps.cpus else workers
        return (min(workers, caps.gpus) if caps.gpus else workers) // caps.workers

    def describe(self, capacity: Capacity) -> str:
        there, possible = (
            self.count(kinds) * self.resources.workers
            for kinds in (capacity.there, capacity.autoscaled)
        )
        more = f", and up to {possible} as the autoscaler adds nodes" if possible > there else ""
        return f"on {there} {'GPU' if self.gpu else 'CPU'} workers{more}"


def slot_for(resources: Resources, threads: int, capacity: Capacity) -> Slot:
    """Ray would wait for ever for what it can never have, so that is refused here."""
    cpus, gpus = capacity.most("cpus"), capacity.most("gpus")
    require(cpus > 0, "the cluster has no CPUs, and no autoscaler that says it may add any")
    require(
        (resources.cpus or 0) <= cpus, f"resources.cpus is {resources.cpus}, but there are {cpus}"
    )
    require(
        (resources.gpus or 0) <= gpus, f"resources.gpus is {resources.gpus}, but there are {gpus}"
    )
    slot = Slot(resources, threads, bool(gpus if resources.gpus is None else resources.gpus))
    kinds = [*capacity.there, *capacity.autoscaled]
    most = min(resources.cpus or cpus, max(n.cpus for n in kinds if n.gpus or not slot.gpu))
    require(threads <= most, f"training.threads is {threads}, but a run can have {most} CPUs")
    require(
        slot.count(capacity.there) + slot.count(capacity.autoscaled) > 0,
        f"resources.workers is {resources.workers}, but the job may not have so many "
        + ("GPUs" if slot.gpu else f"times {threads} CPUs"),
    )
    return slot
