"""Commands that show languages and apply them."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from typolearn.errors import InputError
from typolearn.languages import catalog

app = typer.Typer()


class Form(StrEnum):
    text = "text"
    jsonl = "jsonl"
    conllu = "conllu"


@app.command()
def languages() -> None:
    """List every language, with an example sentence."""
    for examples in catalog.FAMILIES.values():
        for name, example in examples.items():
            print(f"{name:<17}{example}")


@app.command()
def transform(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files, folders or globs.")],
    language: Annotated[str, typer.Option(metavar="NAME", help="See `typolearn languages`.")],
    seed: Annotated[int, typer.Option(metavar="N", help="For a language with random draws.")] = 0,
    to: Form = Form.text,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="OPTION=VALUE", help="An option of the language."),
    ] = None,
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Count and list malformed trees, and go on.")
    ] = False,
) -> None:
    """Put treebanks into a language, one sentence a line."""
    from typolearn.corpus import files
    from typolearn.corpus.schema import Drops
    from typolearn.languages import rendering

    options = {"seed": seed} if seed else {}
    if changes:
        from typolearn.runner import jobfile

        options |= jobfile.changed({}, changes)
    chosen, drops, kept = catalog.get(language, **options), Drops(), 0
    for batch in rendering.transformed(files.find(paths), chosen, drops, skip_bad):
        sys.stdout.buffer.write(rendering.render(batch, to, chosen).encode())
        kept += len(batch)
    sys.stdout.flush()
    for line in drops.malformed:
        print(f"Skipped {line}", file=sys.stderr)
    dropped = ", ".join(f"{count:,} ({reason})" for reason, count in drops.counts.items())
    if not (kept or dropped):
        raise InputError(f"{paths[0]}: holds no sentence")
    print(
        f"Kept {kept:,} sentence{'s' * (kept != 1)}. Dropped: {dropped or 'none'}", file=sys.stderr
    )
