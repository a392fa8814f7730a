"""The noisy grammar job's answer in words, computed from its numbers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from typolearn.grammar import experiments_claims
from typolearn.grammar.experiments import Result
from typolearn.grammar.experiments_claims import Claim
from typolearn.grammar.experiments_findings import (
    CLOSE,
    MATCH,
    MISS,
    OUTSIDE,
    Findings,
    Language,
    best,
    wins,
)
from typolearn.report.layout import plural

RELIABLE = 0.9  # of the samples
ENOUGH_STRINGS = 100
_NAMED = 5


@dataclass(frozen=True)
class Opening:
    """What the `answer` macro shows."""

    lead: str
    findings: list[str]
    context: list[str]
    warnings: list[str]


def opening(found: Findings) -> Opening:
    claims = experiments_claims.judge(found)
    sentences = _of_claims(claims) + _of_corpora(found) + of_languages(found.languages)[:1]
    lead, *findings = sentences or ["No inference has a posterior."]
    context = (
        "The authors' sampler discards its trees at every step, so the numbers that they published "
        "are not posteriors. Here each claim is judged on the posterior, for the same corpora."
    )
    return Opening(lead, findings, [context] if claims else [], _warnings(found.results))


def headline(found: Findings) -> str:
    own = opening(found)
    return "\n".join([own.lead, *own.findings, *own.warnings])


def _of_claims(claims: Sequence[Claim]) -> list[str]:
    if not claims:
        return []
    counts = Counter(claim.holds for claim in claims)
    lead = f"Of {len(claims)} claims in the paper, {counts[True]} hold under the posterior"
    lead += f" and {counts[False]} {'fails' if counts[False] == 1 else 'fail'}"
    lead += f"; {counts[None]} cannot be judged." if counts[None] else "."
    central = [c.statement for c in claims if c.holds and c.figure in ("12", "18")]
    held = [f"Among those that hold: {'; '.join(map(_lowered, central))}."] if central else []
    others = [
        f"{word}: {_lowered(claim.statement)} (Figure {claim.figure}: {claim.evidence})."
        for holds, word in ((False, "Fails"), (None, "Cannot be judged"))
        for claim in claims
        if claim.holds is holds
    ]
    return [lead, *held, *others]


def _lowered(statement: str) -> str:
    return statement if statement[:2].isupper() else statement[0].lower() + statement[1:]


def _of_corpora(found: Findings) -> list[str]:
    """The paper's own corpora have had their say in its claims, unless the model is another."""
    sentences = []
    for curve in found.curves:
        question, answer = curve.whole.question, curve.whole.answer
        if answer and answer != found.paper(question.model, question.corpus):
            name = best(answer["posterior"])
            standing = "wins" if wins(answer, name) else "is level with another"
            sentence = (
                f"{question.corpus} ({plural(question.strings, 'string')}, {question.model}): "
                f"{name} {standing}, with {answer['posterior'][name]:.2f}."
            )
            reliable = None
            for point in reversed(curve.points[:-1]):
                if not point.wins or point.wins[name] < RELIABLE * sum(point.wins.values()):
                    break
                reliable = point.strings
            if reliable and wins(answer, name):
                sentence += (
                    f" From {reliable:,} strings on, it leads in at least {RELIABLE:.0%} of "
                    f"{plural(found.settings['curves']['samples'], 'random sample')}."
                )
            sentences.append(sentence)
    return sentences


def of_languages(languages: Sequence[Language]) -> list[str]:
    """The first paragraph is the answer, and has the baselines without which it would flatter."""
    if not languages:
        return []
    counts = Counter(one.verdict for one in languages)
    judged = [one for one in languages if one.is_judged]
    answer = (
        f"The inferred order matches the measured one in {counts[MATCH]} of the "
        f"{plural(len(judged), 'UD language')} that can be judged."
    )
    paragraphs = []
    if judged:
        measured = Counter(one.measured.dominant for one in judged).most_common()
        answer += (
            f" Always guessing {measured[0][0]} would match in {measured[0][1]}, and picking the "
            f"core that covers the most strings in {sum(map(_covers_most, judged))}."
        )
        matches = Counter(one.measured.dominant for one in judged if one.verdict == MATCH)
        parts = ", ".join(f"{order} {matches[order]} of {total}" for order, total in measured)
        paragraphs.append(f"Matches by measured order: {parts}. {_errors(judged)}")
    if counts[OUTSIDE]:
        answer += f" Outside the hypothesis space, as VSO or OSV: {counts[OUTSIDE]} more."
    others = Counter(one.verdict for one in languages if not one.is_judged).most_common()
    if others:
        paragraphs.append(f"Not judged: {'; '.join(f'{why}, {n}' for why, n in others)}.")
    return [answer, *paragraphs]


def _errors(judged: Sequence[Language]) -> str:
    sentences = []
    large = [one.verdict for one in judged if one.strings >= ENOUGH_STRINGS]
    if 0 < len(large) < len(judged):
        sentences.append(
            f"With at least {ENOUGH_STRINGS} strings: {large.count(MATCH)} of {len(large)}."
        )
    misses = Counter(
        (one.measured.dominant, best(one.answer["posterior"]))
        for one in judged
        if one.answer and one.verdict == MISS
    )
    for (order, inferred), times in misses.most_common(1):
        sentences.append(
            f"The commonest miss takes {order} for {inferred}: {times} of {misses.total()}."
        )
    if names := [one.name.replace("_", " ") for one in judged if one.verdict == CLOSE]:
        sentences.append(f"Too close to tell, and so no match: {', '.join(names)}.")
    return " ".join(sentences)


def _covers_most(language: Language) -> bool:
    """A tie is no answer."""
    shares = dict((language.answer or {})["coverage"])
    return bool(shares.pop(language.measured.dominant) > max(shares.values()))


def _warnings(results: Sequence[Result]) -> list[str]:
    failed = [str(one.question) for one in results if one.failure]
    waiting = sum(not (one.answer or one.failure) for one in results)
    warnings = []
    if failed:
        more = f"; and {len(failed) - _NAMED} more" if len(failed) > _NAMED else ""
        warnings.append(
            f"{plural(len(failed), 'inference')} failed and gave no posterior: "
            f"{'; '.join(failed[:_NAMED])}{more}."
        )
    if waiting:
        warnings.append(f"Not finished: {plural(waiting, 'inference')}. Run the job again.")
    return warnings
