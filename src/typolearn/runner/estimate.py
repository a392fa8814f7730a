"""`typolearn plan` for a training job: its runs, which are done, and what the rest will take."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from typolearn.corpus import size
from typolearn.learners import cost
from typolearn.learners.settings import RunSettings
from typolearn.runner import inputs, packing, runs, stages, sweep
from typolearn.runner.inputs import Given
from typolearn.runner.job import TrainingJob
from typolearn.runner.progress import duration
from typolearn.runner.state import State
from typolearn.runner.storage import Folder
from typolearn.runner.sweep import Cell

TOKENS_PER_WORD = 1.3
CACHE_BYTES_PER_WORD = 4
START_SECONDS = 45


def plan(job: TrainingJob, out: Folder) -> tuple[list[dict[str, str]], str]:
    swept = sweep.expand(job)
    given = {name: inputs.find(job, name, paths) for name, paths in swept.corpora.items()}
    inputs.frequencies(job)
    exact = False
    with suppress(stages.NotDoneError):
        assignments, _ = runs.prepare(job, swept, given, job.cache_in(out), stages.look_only)
        sizes = [each.size for each in assignments]
        states = [State.of(out / each.folder, each.pairs_key) for each in assignments]
        exact = True
    if not exact:
        sizes, states = _before_the_data(job, swept, given, out)

    from typolearn.learners import timing  # torch, only once the job is known to be sound

    gpus = timing.gpus() if job.resources.gpus != 0 else 0
    seconds: list[float] = []
    paces: dict[tuple[str, RunSettings], float] = {}
    groups: dict[tuple[str, ...], list[tuple[bool, int, float]]] = defaultdict(list)
    disk = 0.0
    for cell, (sentences, tokens), state in zip(swept.cells, sizes, states, strict=True):
        steps, left = cell.settings.training.total_steps(sentences, tokens), 0.0
        if not state.settled:
            kind = cell.corpus, replace(cell.settings, seed=0)
            if kind not in paces:
                paces[kind] = timing.seconds_per_step(cell.settings, sentences, tokens, gpus > 0)
            seconds.append(left := paces[kind] * (steps - state.step))
            disk += 4 * cost.parameters(cell.settings)
        groups[_group(cell)].append((state.settled, steps, left))
    rows = [
        dict(zip(("corpus", "language", "learner"), group, strict=True))
        | {
            "done": f"{sum(done for done, _, _ in own)}/{len(own)}",
            "steps": f"{'' if exact else '~'}{own[0][1]:,}",
            "to go": duration(sum(left for _, _, left in own)),
        }
        for group, own in groups.items()
    ]
    if not exact:
        words = sum(
            {cell.corpus: s[1] for cell, s in zip(swept.cells, sizes, strict=True)}.values()
        )
        disk += CACHE_BYTES_PER_WORD * words * (4 + 2 * len(swept.languages))
    return rows, _totals(job, swept.cells, seconds, gpus, disk)


def _before_the_data(
    job: TrainingJob, swept: sweep.Sweep, given: dict[str, Given], out: Folder
) -> tuple[list[tuple[int, int]], list[State]]:
    """Some data stage is missing. Languages that have all of theirs still show what is done."""
    known: dict[int, tuple[tuple[int, int], State]] = {}
    for name, language in swept.languages.items():
        cells = [cell for cell in swept.cells if cell.language == name]
        with suppress(stages.NotDoneError):
            alone = replace(swept, languages={name: language}, cells=cells)
            unscored = {corpus: replace(each, pairs=None) for corpus, each in given.items()}
            plain = job.model_copy(update={"pairs": type(job.pairs)()})
            assignments, _ = runs.prepare(
                plain, alone, unscored, job.cache_in(out), stages.look_only
            )
            for run in assignments:
                state = State.of(out / run.folder, None)
                if state.status == "done" and plain.pairs != job.pairs:
                    state.status = "waiting"  # trained, but perhaps not scored on these pairs
                known[id(run.cell)] = run.size, state
    guesses = {}
    for name, each in given.items():
        if each.is_text:
            sentences, words = size.of_text(each.paths, job.corpus.words)
        elif each.sources:
            sentences, words = size.of_treebanks(each.sources, job.corpus.on_error == "skip")
        else:
            sentences, words = size.of_generated(job.corpus.generate or 0)
        share = 1 - job.corpus.validation - job.corpus.test
        guesses[name] = max(1, round(share * sentences)), round(share * words * TOKENS_PER_WORD)
    found = [known.get(id(cell), (guesses[cell.corpus], State())) for cell in swept.cells]
    return [each for each, _ in found], [state for _, state in found]


def _group(cell: Cell) -> tuple[str, ...]:
    swept = (f"{k.split('.')[-1]}={v}" for k, v in cell.swept.items() if k != "corpus")
    return cell.corpus, cell.language, " ".join([cell.learner, *swept])


def _totals(
    job: TrainingJob, cells: list[Cell], seconds: list[float], gpus: int, disk: float
) -> str:
    counted = f"{len(cells)} runs, {len(cells) - len(seconds)} done."
    if not seconds:
        return counted
    threads = max(cell.settings.training.threads for cell in cells)
    slots = (gpus and job.resources.gpus) or gpus
    slots = slots or max(1, (job.resources.cpus or os.cpu_count() or 1) // threads)
    wall = max(sum(seconds[run] for run in trial) for trial in packing.pack(seconds, slots))
    unit = "GPU" if gpus else "CPU"
    here = os.cpu_count() or 1
    if max(job.resources.cpus or 1, threads) > here or (job.resources.gpus or 0) > gpus:
        counted += f" This machine has only {here} CPUs and {gpus} GPUs, and would refuse the job."
    return (
        f"{counted} The rest need about {sum(seconds) / 3600:,.2f} {unit}-hours, or "
        f"{duration(wall + START_SECONDS)} on {slots} {unit} workers, and {disk / 1e9:,.2f} GB of "
        "disk.\nTimes come from a few timed steps on this machine, and leave out evaluation, "
        "parsing and scoring."
    )
