"""A run's minimal-pair scores: taken by its worker at checkpoints, and gathered by the driver."""

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from typolearn.report.findings import RunFacts, Summary
from typolearn.runner.storage import Folder

TABLES = ("accuracy", "baselines", "probe")


def folder_of(run: Folder, key: str) -> Folder:
    """Named by the pairs alone, so that another headline or the probe keeps the earlier scores."""
    return run / f"pairs-{key.partition('-')[0]}"


def write(folder: Folder, name: str, table: pa.Table) -> None:
    with folder.writing(f"{name}.parquet") as file:
        pq.write_table(table, file, compression="zstd")


def read(folder: Folder, name: str) -> pa.Table:
    with folder.open(f"{name}.parquet") as file:
        return pq.read_table(file)


def gather(out: Folder, summary: Summary) -> dict[str, pl.DataFrame]:
    """The tables of `Findings`, from the runs that are done."""
    parts: dict[str, list[pl.DataFrame]] = {name: [] for name in TABLES}
    for run in summary.runs:
        if run.pairs and run.status == "done":
            folder = folder_of(out / run.folder, run.pairs)
            for name in TABLES:
                if folder.has(f"{name}.parquet"):
                    parts[name].append(_named(pl.DataFrame(read(folder, name)), run, name))
    return {
        name: pl.concat(tables, how="vertical_relaxed").unique(maintain_order=True)
        for name, tables in parts.items()
        if tables
    }


def _named(table: pl.DataFrame, run: RunFacts, name: str) -> pl.DataFrame:
    """Baselines are the same for every learner and seed."""
    learner = {} if name == "baselines" else {"learner": run.learner, "seed": run.seed}
    names = {"language": run.language} | learner | run.swept
    return pl.DataFrame([names]).join(table, how="cross")
