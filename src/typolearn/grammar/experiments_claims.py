"""The paper's findings, each judged against the posterior on the paper's own corpora."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from typolearn.grammar.experiments import CASE, LANGUAGES, PAPER, Answer
from typolearn.grammar.experiments_findings import Findings, above, all_of, best, margin, wins

TIE = 0.05  # the widest gap that still counts as one
INPUT_SHARE = 84 / 126

# For the flexible learners the paper gives a few figures in its text, by model and corpus.
PUBLISHED_ANALYSABLE = {
    "flexible": {"english_50": 0.99, "french_50": 0.90, "japanese_50": 0.94},
    "flexible_biased": {"english_50": 1.00, "french_50": 0.99, "japanese_50": 0.016},
    "flexible_case": {CASE: 0.56},
    "flexible_case_biased": {CASE: 0.65},
}
PUBLISHED_GA_SUBJECT = {"flexible_case": 0.13, "flexible_case_biased": 0.73}
# The worked examples: the first from its likelihoods, which the paper gives to three places.
WARM_UPS = {
    ("coin", "coin_10"): {"ka": 0.138 / 0.165, "bo": 0.027 / 0.165},
    ("toy_trees", "toy_trees"): {"SVO": 0.621, "SOV": 0.379},
}

Judged = tuple[bool | None, str]
Test = Callable[[Answer], Judged]


@dataclass(frozen=True)
class Claim:
    figure: str
    statement: str
    holds: bool | None  # None if Monte Carlo error could decide it, or an inference is missing
    evidence: str


def judge(found: Findings) -> list[Claim]:
    if not found.of(PAPER):
        return []
    claims = []
    for figure, statement, test, places in _claims():
        answers = {label: found.paper(*place) for label, place in places.items()}
        judged = {
            label: test(answer) if answer else (None, "no posterior")
            for label, answer in answers.items()
        }
        evidence = "; ".join(f"{label}: {own[1]}".lstrip(": ") for label, own in judged.items())
        claims.append(Claim(figure, statement, all_of([v for v, _ in judged.values()]), evidence))
    return claims


def _claims() -> Iterator[tuple[str, str, Test, dict[str, tuple[str, str]]]]:
    def on(model: str, *languages: str) -> dict[str, tuple[str, str]]:
        return {name.title() * (len(languages) > 1): (model, f"{name}_50") for name in languages}

    def both(model: str, corpus: str) -> dict[str, tuple[str, str]]:
        return {"unbiased": (model, corpus), "biased": (f"{model}_biased", corpus)}

    coin, case = {"": ("coin", "coin_126")}, {"": ("case_marking", CASE)}
    yield "5", "The noisy learner favours ka more than its input does", _regularises, coin
    yield "8", "The toy trees favour SVO", partial(_wins, "SVO"), {"": ("toy_trees", "toy_trees")}
    for name, order in LANGUAGES.items():
        yield "12", f"{order} wins in {name.title()}", partial(_wins, order), on("word_order", name)
    rivals = partial(_above, "OVS", "SVO")
    yield "12", "OVS comes above SVO in Japanese", rivals, on("word_order", "japanese")
    free = on("word_order_free", *LANGUAGES)
    yield "13", "A free order covers the most strings, and still loses", _free_loses, free
    for name in ("english", "french"):
        statement = f"Flexible learners cannot tell SVO from OVS in {name.title()}"
        yield "14", statement, _tie, both("flexible", f"{name}_50")
    statement = "The biased flexible learner seldom finds both a subject and an object in Japanese"
    yield "14", statement, _no_arguments, on("flexible_biased", "japanese")
    optional = "word_order_no_subject"
    statement = "With subjects optional, SVO ties OVS in English and French"
    yield "16", statement, _tie, on(optional, "english", "french")
    for name in ("french", "japanese"):
        statement = f"With subjects optional, SOV wins in {name.title()}"
        yield "16", statement, partial(_wins, "SOV"), on(optional, name)
    yield "18", "The case learner takes ga for the subject's marker", _ga_is_subject, case
    yield "18", "SOV wins on case-marked Japanese", partial(_wins, "SOV_ga_o"), case
    yield "19", "Flexible learners treat ga and o alike", _alike, both("flexible_case", CASE)


def _pair(answer: Answer, first: str, second: str) -> str:
    return ", ".join(f"{name} {answer['posterior'][name]:.2f}" for name in (first, second))


def _exceeds(value: float, bound: float, error: float) -> bool | None:
    return value > bound if abs(value - bound) > error else None


def _regularises(answer: Answer) -> Judged:
    chance = answer["posterior"]["ka"]
    holds = _exceeds(chance, INPUT_SHARE, margin(answer, "ka"))
    return holds, f"ka {chance:.2f}, input {INPUT_SHARE:.2f}"


def _wins(name: str, answer: Answer) -> Judged:
    rival = best({other: p for other, p in answer["posterior"].items() if other != name})
    return wins(answer, name), _pair(answer, name, rival)


def _above(first: str, second: str, answer: Answer) -> Judged:
    return above(answer, first, second), _pair(answer, first, second)


def _tie(answer: Answer) -> Judged:
    gap = abs(answer["posterior"]["SVO"] - answer["posterior"]["OVS"])
    return _exceeds(TIE, gap, margin(answer, "SVO", "OVS")), _pair(answer, "SVO", "OVS")


def _free_loses(answer: Answer) -> Judged:
    winner, coverage = wins(answer, "FREE"), answer["coverage"]
    holds = all_of([None if winner is None else not winner, best(coverage) == "FREE"])
    return holds, f"covers {coverage['FREE']:.0%}, has {answer['posterior']['FREE']:.2f}"


def _no_arguments(answer: Answer) -> Judged:
    without = answer["posterior"]["none"]
    return _exceeds(without, 0.5, margin(answer, "none")), f"in {1 - without:.1%} of tree sets"


def _ga_is_subject(answer: Answer) -> Judged:
    names = [name for name in answer["posterior"] if name.endswith("_ga_o")]
    total = sum(answer["posterior"][name] for name in names)
    return _exceeds(total, 0.5, margin(answer, *names)), f"such grammars have {total:.2f}"


def _alike(answer: Answer) -> Judged:
    """Both are mostly subjects or both mostly objects, where a case system would part them."""
    shares = [answer["shares"][name] for name in ("ga_subject", "o_subject")]
    sides = [_exceeds(share["value"], 0.5, 2 * share["error"]) for share in shares]
    holds = None if None in sides else sides[0] == sides[1]
    return holds, f"{shares[0]['value']:.0%} of ga and {shares[1]['value']:.0%} of o are subjects"
