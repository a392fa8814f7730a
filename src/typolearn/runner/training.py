"""A job that trains learners, from its settings to its report."""

import uuid
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from typolearn.corpus.schema import Drops
from typolearn.report import page
from typolearn.report.findings import CorpusFacts, RunFacts, Summary
from typolearn.runner import estimate, inputs, output, results, runs, sweep
from typolearn.runner.cluster import Cluster
from typolearn.runner.job import TrainingJob
from typolearn.runner.progress import Audience, Outcome, Pace, Progress, repeating
from typolearn.runner.resources import slot_for
from typolearn.runner.results import States, Watcher
from typolearn.runner.runs import Assignment
from typolearn.runner.stages import Task
from typolearn.runner.storage import Folder
from typolearn.runner.tracking import Mirror
from typolearn.runner.workers import Launch

JOB = TrainingJob
plan = estimate.plan
POLL_SECONDS = 2.0


def run(job: TrainingJob, out: Folder, cluster: Cluster, audience: Audience) -> Outcome:
    swept = sweep.expand(job)
    given = {name: inputs.find(job, name, paths) for name, paths in swept.corpora.items()}
    frequencies = inputs.frequencies(job)
    threads = max(cell.settings.training.threads for cell in swept.cells)
    cluster.most_cpus, cluster.most_gpus = job.resources.cpus, job.resources.gpus
    read = [source.path for each in given.values() for source in each.sources if not each.is_text]
    cluster.needs([out, job.cache_in(out)], read)

    def spread(doing: str, tasks: Sequence[Task], tool: Task | None = None) -> list[Any]:
        if tasks:  # refuse impossible resources before any work, but start no Ray for none
            slot_for(job.resources, threads, cluster.capacity())
        return cluster.spread(doing, tasks, tool)

    with output.claimed(out):
        assignments, corpora = runs.prepare(job, swept, given, job.cache_in(out), spread)
        for name, corpus in corpora.items():
            _tell_drops(name, corpus, audience)
        summary = _summary(job, assignments, corpora)
        summary.wals = frequencies
        out.write(output.JOB, summary.model_dump_json(indent=1))
        watcher, mirror = Watcher(out, summary), Mirror(out, job.name, audience.tell)
        states = watcher.look()
        if missing := [each for each in assignments if not states[each.folder].settled]:
            capacity = cluster.capacity()
            slot, launch = slot_for(job.resources, threads, capacity), uuid.uuid4().hex[:12]
            audience.tell(
                f"Training {len(missing)} of {len(assignments)} runs {slot.describe(capacity)}"
            )
            cluster.end_spreading()
            output.withdraw(out)
            watch = _watch(watcher, missing, launch, audience)

            def track() -> None:
                mirror.update(results.tracked(summary, states, launch, mirror.finished))

            try:
                from typolearn.runner import trials  # and so Ray, once it has its settings

                with repeating(watch, POLL_SECONDS), repeating(track, POLL_SECONDS):
                    begun = Launch(
                        launch,
                        out,
                        slot,
                        job.checkpoint_seconds,
                        cluster.sight,
                        cluster.disconnects,
                    )
                    errors = trials.train(begun, missing, audience.tell)
            except BaseException:
                cluster.close()
                mirror.update(results.tracked(summary, watcher.look(), None), last=True)
                raise
            cluster.close()
            watch()
            _note_failures(out, states, errors)
        audience.tell("Writing the report")
        return _conclude(out, summary, states, mirror)


def report(stored: dict[str, Any], out: Folder, audience: Audience) -> Outcome:
    summary = Summary.model_validate(stored)
    mirror = Mirror(out, summary.name, audience.tell)
    with output.claimed(out):
        return _conclude(out, summary, Watcher(out, summary).look(), mirror)


def status(stored: dict[str, Any], out: Folder) -> list[dict[str, str]]:
    summary = Summary.model_validate(stored)
    states, busy = Watcher(out, summary).look(), output.is_busy(out)
    rows = []
    for each in summary.runs:
        state = states[each.folder]
        losses = [value for _, metric, value in state.history if metric == "validation_loss"]
        rows.append(
            {
                "run": results.title(each),
                "status": "stopped" if state.status == "running" and not busy else state.status,
                "steps": f"{state.step}/{each.steps}",
                "validation loss": f"{losses[-1]:.4f}" if losses else "",
                "worker": state.worker if state.status == "running" and busy else "",
                "folder": each.folder,
                "error": state.error or "",
            }
        )
    return rows


def _summary(
    job: TrainingJob, assignments: list[Assignment], corpora: dict[str, CorpusFacts]
) -> Summary:
    return Summary(
        name=job.name,
        study=job.study,
        job=job.resolved(),
        versions=output.versions(),
        contrasts=next(iter(corpora.values())).contrasts or [],
        corpora=corpora,
        runs=[
            RunFacts(
                corpus=each.cell.corpus,
                language=each.cell.language,
                learner=each.cell.learner,
                seed=each.cell.settings.seed,
                swept=each.cell.swept,
                settings=each.cell.settings.flat(),
                folder=each.folder,
                status="waiting",
                steps=each.steps,
                pairs=each.pairs_key,
                causal=each.cell.settings.causal,
                held_out=each.tokens.held_out,
            )
            for each in assignments
        ],
    )


def _tell_drops(name: str, corpus: CorpusFacts, audience: Audience) -> None:
    for line in corpus.malformed:
        audience.tell(f"Skipped {line}")
    kept = ", ".join(f"{count:,} {split}" for split, count in corpus.sentences.items())
    audience.tell(f"{name}: {kept} sentences. Dropped: {Drops(Counter(corpus.drops))}")
    if corpus.repeated:
        held_out = corpus.sentences["validation"] + corpus.sentences["test"]
        audience.tell(f"Held out, but also in another split: {corpus.repeated:,} of {held_out:,}")


def _watch(
    watcher: Watcher, missing: list[Assignment], launch: str, audience: Audience
) -> Callable[[], None]:
    weights = {each.folder: (each.work, each.steps) for each in missing}
    total, pace = sum(work for work, _ in weights.values()), Pace()

    def watch() -> None:
        states = watcher.look()
        statuses = {
            folder: state.status if state.settled or state.launch == launch else "waiting"
            for folder, state in states.items()
        }
        done = sum(
            work
            * (states[folder].step / steps if statuses[folder] in ("waiting", "running") else 1)
            for folder, (work, steps) in weights.items()
        )
        share = done / total
        audience.show(Progress(share, Counter(statuses.values()), pace.seconds_left(share)))

    return watch


def _note_failures(out: Folder, states: States, errors: Mapping[str, str]) -> None:
    for folder, state in states.items():
        if not state.settled and state.status != "failed":
            state.status, state.error = "failed", errors.get(folder, "it was never started")
            with suppress(OSError):
                state.save(out / folder)


def _conclude(out: Folder, summary: Summary, states: States, mirror: Mirror) -> Outcome:
    findings = results.publish(out, summary, states, mirror)
    failures = {
        results.title(each): each.error or "its loss diverged"
        for each in findings.summary.runs
        if each.status in ("failed", "diverged")
    }
    return Outcome(page.headline(findings), failures)
