"""`typolearn parse`: raw text to trees."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from typolearn.cli.jobs import Address

app = typer.Typer()


@app.command()
def parse(
    paths: Annotated[
        list[str], typer.Argument(metavar="TEXT...", help="Text, JSON Lines or Parquet.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="PATH", help="A .conllu file, or a folder for Arrow shards.")
    ],
    words: Annotated[int | None, typer.Option(min=1, help="Stop after about so many.")] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="As in a job: parser.language, parser.package, parser.folder or parser.treebank.",
        ),
    ] = None,
    address: Address = None,
) -> None:
    """Parse text with Stanza. Run again, it parses only what is new."""
    from typolearn.cli.terminal import Terminal
    from typolearn.runner import parse_command

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Terminal() as terminal:
        sentences, drops, parser = parse_command.parse(
            paths, out, words, changes or [], address, terminal
        )
        accuracy = "".join(f", {name} {share:.1%}" for name, share in parser.accuracy.items())
        terminal.tell(f"Parser: {parser.name}{accuracy}")
        terminal.tell(f"{sentences:,} sentences. Dropped: {drops}")
    print(out)
