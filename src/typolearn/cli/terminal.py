"""Progress on standard error: a live bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Sequence
from typing import Self

from rich import progress as bars
from rich.cells import cell_len
from rich.console import Console

from typolearn.runner.progress import Progress, duration

LOG_SECONDS = 20


class Terminal:
    def __init__(self) -> None:
        self.console = Console(file=sys.stderr, markup=False, highlight=False, emoji=False)
        self.bar = bars.Progress(
            bars.BarColumn(),
            bars.TextColumn("{task.description}", markup=False),
            console=self.console,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self.task = self.bar.add_task("", total=1)
        self.logged = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.bar.live.is_started:
            self.bar.stop()

    def tell(self, message: str) -> None:
        self.console.print(message, soft_wrap=True)

    def show(self, progress: Progress) -> None:
        runs = ", ".join(f"{count} {status}" for status, count in sorted(progress.runs.items()))
        left = f"; {duration(progress.seconds_left)} left" if progress.seconds_left else ""
        line = f"{progress.share:4.0%}  {runs}{left}"
        if self.console.is_terminal:
            self.bar.update(self.task, completed=progress.share, description=line)
            self.bar.start()
        elif time.monotonic() - self.logged >= LOG_SECONDS:
            self.logged = time.monotonic()
            self.tell(line)


def print_table(rows: Sequence[dict[str, str]]) -> None:
    """Never wrapped or cut, so that `grep` finds a whole row. Empty columns are left out."""
    columns = [[name, *(row[name] for row in rows)] for name in (rows[0] if rows else ())]
    columns = [column for column in columns if any(column[1:])]
    widths = [max(map(cell_len, column)) for column in columns]
    for cells in zip(*columns, strict=True):
        padded = (c + " " * (width - cell_len(c)) for c, width in zip(cells, widths, strict=True))
        print("  ".join(padded).rstrip())
