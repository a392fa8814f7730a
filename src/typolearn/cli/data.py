"""`typolearn data`: public corpora and benchmarks."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from typolearn.cli.models import progress_bar

app = typer.Typer(help="Download public corpora and benchmarks.", no_args_is_help=True)


@app.command()
def fetch(
    name: Annotated[str, typer.Argument(help="One of those in `typolearn data list`.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the files go.  [default: data/NAME]")
    ] = None,
) -> None:
    """Download a data set, pinned and checksummed, and print its folder."""
    from typolearn.corpus import downloads

    name, entry = downloads.find(name)
    folder = (out or Path("data", name)).expanduser()
    print(f"{name}: {entry['about']}. Licence: {entry['licence']}.", file=sys.stderr)
    with progress_bar("fetching") as progress:
        downloads.fetch(entry, folder, progress)
    print(folder)


@app.command("list")
def list_sets() -> None:
    """Show what can be fetched."""
    from typolearn.corpus import downloads

    for name, entry in downloads.registry().items():
        print(f"{name:<10} {entry['about']}")
