"""`typolearn grammar`: which of several grammars is behind a noisy corpus."""

import json
import sys
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from typolearn.cli import strings as strings_command
from typolearn.errors import InputError

if TYPE_CHECKING:
    from typolearn.grammar.pooling import Inference

app = typer.Typer(help="Learn a grammar from noisy strings.", no_args_is_help=True)
app.add_typer(strings_command.app)

_NOT_POSTERIORS = {
    "paper": "Not a posterior: these are the frequencies of Perkins and Hunter's restart sampler.",
    "coverage": "Not a posterior: these are the shares of strings that each core generates alone.",
}
_PROGRESS_SECONDS = 5


@app.command()
def infer(
    corpus: Annotated[
        str, typer.Argument(help="{string: count} JSON, a table, or one string a line; - is stdin.")
    ],
    model: Annotated[str, typer.Option(help="A name from `grammar models`, or a YAML file.")],
    likelihood: Annotated[
        str, typer.Option(help="sequence, count, unweighted, paper or coverage.")
    ] = "sequence",
    precision: Annotated[float, typer.Option(help="The largest standard error.")] = 0.003,
    seed: int = 0,
    max_rounds: Annotated[int, typer.Option(min=1, help="Fail after this many rounds.")] = 1000,
    trees: Annotated[
        int, typer.Option(min=0, max=50, help="Show this many likeliest trees of each string.")
    ] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with diagnostics.")] = False,
) -> None:
    """The posterior over a model's grammars, with its Monte Carlo error.

    Exits with status 1, and prints no posterior, if independent starts do not agree.
    """
    from typolearn.grammar import corpus_files, inference, model_files
    from typolearn.grammar.trees import likeliest

    if trees and likelihood != "sequence":
        raise InputError("--trees needs the likelihood 'sequence'.")
    space, strings, reported = model_files.load(model), corpus_files.read(corpus), time.monotonic()

    def progress(_: object, found: "Inference | None") -> None:
        nonlocal reported
        if found and time.monotonic() > reported + _PROGRESS_SECONDS:
            reported = time.monotonic()
            state = f"standard error {found.largest_error:.2g}, aiming for {precision:g}"
            print(f"round {found.rounds}: {state}", file=sys.stderr)

    try:
        found = inference.infer(
            strings,
            space,
            likelihood,
            precision=precision,
            seed=seed,
            max_rounds=max_rounds,
            on_round=progress,
        )
    except inference.NotConverged as failure:
        print(f"typolearn: no posterior: {failure}", file=sys.stderr)
        raise typer.Exit(1) from None
    content: dict[str, Any] = found.to_json()
    if trees:
        content["trees"] = {
            string: [{"tree": str(tree), "probability": chance} for tree, chance in own]
            for string, own in likeliest(strings, space, found, top=trees).items()
        }
    if not found.is_posterior:
        content["note"] = _NOT_POSTERIORS[likelihood]
    if as_json:
        print(json.dumps(content, indent=2, ensure_ascii=False))
    else:
        _print(found, content)


@app.command()
def models() -> None:
    """The shipped models, and what each chooses among."""
    from typolearn.grammar import model_files

    for name in model_files.shipped():
        print(f"{name:<24}{' '.join(model_files.load(name).outcomes)}")


def _print(found: "Inference", content: dict[str, Any]) -> None:
    print(f"{found.model}, {found.likelihood}, {found.strings:,} strings: {found.method}")
    if "note" in content:
        print(content["note"])
    width = max(map(len, found.posterior))
    for name, value in found.posterior.items():
        error = f" +/- {found.error[name]:.4f}" if found.agreement else ""
        rates = found.noise_rates.get(name, {})
        noise = ", ".join(f"{label} {rate.value:.2f}" for label, rate in rates.items())
        print(f"  {name:<{width}}  {value:.4f}{error}{'   noise: ' + noise if noise else ''}")
    if agreement := found.agreement:
        starts = len(agreement.posteriors)
        print(f"{starts} independent starts agree; they differ by at most {agreement.spread:.4f}.")
    if "trees" in content:
        best = max(found.posterior, key=found.posterior.__getitem__)
        print(f"\nLikeliest trees{f' under {best}; * marks noise' if found.noise_rates else ''}:")
        for string, trees in content["trees"].items():
            print(string)
            for tree in trees:
                print(f"  {tree['probability']:.2f}  {tree['tree']}")
