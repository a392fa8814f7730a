"""From the runs' folders to `results.csv`, the report and MLflow."""

from collections.abc import Container, Mapping
from functools import partial

import polars as pl

from typolearn.report import page, tables
from typolearn.report.findings import Findings, RunFacts, Summary
from typolearn.runner import output, scores
from typolearn.runner.output import JOB, RESULTS
from typolearn.runner.state import STATE, State
from typolearn.runner.storage import Folder
from typolearn.runner.tracking import Mirror, Tracked

States = Mapping[str, State]


class Watcher:
    """The state of each run. An object store is asked for one listing, and for what has changed."""

    def __init__(self, out: Folder, summary: Summary) -> None:
        self.out = out
        self.states = {run.folder: State() for run in summary.runs}
        self._pairs = {run.folder: run.pairs for run in summary.runs}
        self._seen: dict[str, int] = {}

    def look(self) -> States:
        listed = {} if self.out.is_local else (self.out / "models").files()
        for folder, state in self.states.items():
            if state.settled:
                continue
            if not self.out.is_local:
                info = listed.get(f"{folder.removeprefix('models/')}/{STATE}")
                if info is None or (
                    state.status != "running" and self._seen.get(folder) == info.mtime_ns
                ):
                    continue
                self._seen[folder] = info.mtime_ns
            self.states[folder] = State.of(self.out / folder, self._pairs[folder])
        return self.states


def title(run: RunFacts) -> str:
    swept = (f"{key.split('.')[-1]}={value}" for key, value in run.swept.items())
    return " ".join([run.language, run.learner, *swept, f"seed {run.seed}"])


def metrics_of(run: RunFacts, state: State) -> list[tuple[int, str, float]]:
    """What the run recorded, and a causal learner's losses again in bits per word and character."""
    rows = state.metrics(run.pairs)
    if not (run.causal and run.held_out):
        return rows
    splits = {"validation_loss": run.held_out.validation, "test_loss": run.held_out.test}
    rates = {metric: extent.bits_per() for metric, extent in splits.items()}
    return rows + [
        (step, metric.replace("loss", f"bits_per_{unit}"), value * rate)
        for step, metric, value in rows
        for unit, rate in rates.get(metric, {}).items()
    ]


def tracked(
    summary: Summary, states: States, launch: str | None, without: Container[str] = ()
) -> list[Tracked]:
    """A run that says it is running, but not in this launch, was killed."""
    runs = []
    for run in summary.runs:
        state, key = states[run.folder], f"{run.folder} {run.pairs or ''}".strip()
        if state.status == "waiting" or key in without:
            continue
        status = {"done": "FINISHED", "running": "KILLED"}.get(state.status, "FAILED")
        if state.status == "running" and state.launch == launch:
            status = "RUNNING"
        corpus = summary.corpora[run.corpus]
        identity = {"language": run.language, "learner": run.learner, "seed": run.seed}
        source = {"corpus": run.corpus, "corpus.hash": corpus.digest}
        options = {f"language.{k}": v for k, v in corpus.languages[run.language].options.items()}
        tags = {"outcome": state.error or state.status, "folder": run.folder}
        parameters = identity | source | options | run.settings
        if run.pairs:
            parameters["pairs.hash"] = run.pairs
        metrics = metrics_of(run, state)
        # MLflow's comparison opens on whichever metric was logged first.
        metrics.sort(
            key=lambda row: row[1] != ("pair_accuracy" if run.pairs else "validation_loss")
        )
        runs.append(Tracked(key, title(run), parameters, status, metrics, tags))
    return runs


def updated(summary: Summary, states: States) -> Summary:
    fields = {"status", "error", "parameters", "seconds", "device"}
    runs = [
        run.model_copy(update=states[run.folder].model_dump(include=fields)) for run in summary.runs
    ]
    for run in runs:  # whoever writes a report holds the folder, so nothing is running
        run.status = "waiting" if run.status == "running" else run.status
    return summary.model_copy(update={"runs": runs})


def table(summary: Summary, states: States) -> pl.DataFrame:
    runs = pl.from_dicts(
        [
            {"run": n, "language": run.language, "learner": run.learner, "seed": run.seed}
            | run.swept
            for n, run in enumerate(summary.runs)
        ],
        infer_schema_length=None,
    )
    rows = pl.DataFrame(
        [
            (n, *row)
            for n, run in enumerate(summary.runs)
            for row in metrics_of(run, states[run.folder])
        ],
        schema={"run": pl.Int64, "step": pl.Int64, "metric": pl.String, "value": pl.Float64},
        orient="row",
    )
    columns = ["language", "learner", "seed", "step", "metric", "value", *summary.runs[0].swept]
    return rows.join(runs, on="run", maintain_order="left").select(columns)


def publish(out: Folder, summary: Summary, states: States, mirror: Mirror) -> Findings:
    """The numbers are stored before the report is drawn, so no fault in a figure can lose them."""
    summary = updated(summary, states)
    findings = Findings(summary, table(summary, states), **scores.gather(out, summary))
    out.write(JOB, findings.summary.model_dump_json(indent=1))
    out.write(RESULTS, tables.csv(findings.results))
    output.publish(out, partial(page.write, findings), mirror, tracked(summary, states, None))
    return findings
