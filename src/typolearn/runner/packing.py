"""Which runs share a trial. A pure function of their work and of the slots that there are."""

import heapq
from collections.abc import Sequence


def pack(work: Sequence[float], slots: int) -> list[list[int]]:
    """Largest first, each onto the slot with least to do. A trial keeps the sweep's order."""
    loads = [(0.0, slot) for slot in range(min(slots, len(work)))]
    trials: list[list[int]] = [[] for _ in loads]
    for run in sorted(range(len(work)), key=lambda run: -work[run]):
        load, slot = loads[0]
        trials[slot].append(run)
        heapq.heapreplace(loads, (load + work[run], slot))
    return [sorted(trial) for trial in trials]
