"""A job's inferences as MLflow runs: one for each whole corpus, and one for each curve."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from typolearn.grammar.experiments import CORPUS, CURVE, PAPER, UD, Result
from typolearn.grammar.experiments_findings import Curve, Findings, diagnostics, numbers
from typolearn.runner import stages
from typolearn.runner.tracking import NOTE, Tracked

Metric = tuple[int, str, float]


def tracked(found: Findings, keys: Sequence[str]) -> list[Tracked]:
    """`keys` are those of `found.results`. What has not ended has no run yet."""
    pairs, seed = list(zip(keys, found.results, strict=True)), found.settings["seed"]
    runs = [
        Tracked(
            key=stages.digest(key, asdict(one.question)),
            name=f"{one.question.part}: {one.question}",
            parameters=_parameters(one, seed),
            status="FAILED" if one.failure else "FINISHED",
            metrics=list(_metrics(one)),
            tags={NOTE: f"No posterior: {one.failure}"} if one.failure else _tags(one),
        )
        for key, one in pairs
        if one.question.part in (PAPER, CORPUS, UD) and (one.answer or one.failure)
    ]
    for curve in found.curves:
        whole = curve.whole.question
        own = {
            key: one
            for key, one in pairs
            if one.question.part in (CURVE, CORPUS)
            and (one.question.corpus, one.question.model) == (whole.corpus, whole.model)
        }
        if len(curve.points) > 1 and all(one.answer or one.failure for one in own.values()):
            failures = [f"{one.question}: {one.failure}" for one in own.values() if one.failure]
            runs.append(
                Tracked(
                    key=stages.digest(list(own), asdict(whole)),
                    name=f"{CURVE}: {whole}",
                    parameters=_parameters(curve.whole, seed) | {"part": CURVE},
                    status="FAILED" if failures else "FINISHED",
                    metrics=list(_curve_metrics(curve, list(own.values()))),
                    tags={NOTE: "No posterior for " + "\n\n".join(failures[:10])}
                    if failures
                    else {},
                )
            )
    return runs


def _parameters(result: Result, seed: int) -> dict[str, object]:
    given = asdict(result.question) | {"seed": seed}
    return {name: value for name, value in given.items() if value is not None}


def _tags(result: Result) -> dict[str, str]:
    assert result.answer is not None
    note = {} if result.answer["is_posterior"] else {NOTE: "Not a posterior."}
    return {"method": result.answer["method"]} | note


def _name(*parts: str) -> str:
    """MLflow refuses most punctuation, which a user's grammar may have in its name."""
    return "/".join(re.sub(r"[^\w -]", "_", part)[:100] for part in parts if part)


def _metrics(result: Result) -> Iterator[Metric]:
    """The step of `swap_rate` is the rung, on the first start's ladder."""
    for metric, outcome, value, error in numbers(result):
        if not metric.startswith("noise_rate"):
            yield 0, _name(metric, outcome), value
            if metric in ("posterior", "frequency") and error is not None:
                yield 0, _name("error", outcome), error
    for ladder in (result.answer or result.diagnosis or {}).get("ladders", [])[:1]:
        yield from ((rung, "swap_rate", rate) for rung, rate in enumerate(ladder["swap_rates"]))


def _curve_metrics(curve: Curve, results: Sequence[Result]) -> Iterator[Metric]:
    """The step is the number of strings, and each diagnostic is that of the worst sample."""
    for point in curve.points:
        for outcome, spread in point.outcomes.items():
            bounds = {"posterior": spread.mean, "low": spread.low, "high": spread.high}
            for kind, value in bounds.items():
                if value is not None:
                    yield point.strings, _name(kind, outcome), value
        own = [one for one in results if one.question.strings == point.strings]
        yield point.strings, "converged", float(not any(one.failure for one in own))
        seen = [diagnostics(one.answer or one.diagnosis) for one in own]
        for name, worst in (("largest_error", max), ("spread", max), ("least_swap_rate", min)):
            if values := [one[name] for one in seen if name in one]:
                yield point.strings, name, worst(values)
