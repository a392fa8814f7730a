"""Minimal-pair results in plain words and table cells. Accuracies are in per cent."""

from collections.abc import Callable

import numpy as np

from typolearn.report import flags, statistics, wording
from typolearn.report.findings import CorpusFacts
from typolearn.report.layout import MISSING, count, fixed, percent
from typolearn.report.standing import BASELINES, Standing, overall
from typolearn.report.wording import Table, listing

PAPER = {
    "natural": 67.3,
    "within-boundary": 65.7,
    "five-function": 64.2,
    "bigram-dep": 62.5,
    "random-dep": 60.7,
    "more-function": 58.5,
    "no-function": 56.5,
}
_PHENOMENA = {
    "anaphor_agreement": "anaphor agr.",
    "argument_structure": "arg. structure",
    "control_raising": "control, raising",
    "determiner_noun_agreement": "det.–noun agr.",
    "filler_gap_dependency": "filler–gap",
    "irregular_forms": "irregular",
    "island_effects": "islands",
    "npi_licensing": "NPI",
    "subject_verb_agreement": "subj.–verb agr.",
}


def points(share: float) -> str:
    return fixed(100 * share, 1)


def lead(standing: Standing) -> str:
    if standing.withheld:
        return standing.withheld
    first, second = standing.order[:2]
    best, next_best = (percent(standing.estimates[name].mean) for name in (first, second))
    verdict = standing.contrasts.get((first, second)) or standing.contrasts.get((second, first))
    start = f"{first} has the highest mean accuracy ({best})"
    if standing.rank(second) == 1:
        return f"{first} and {second} share the highest mean accuracy ({best})."
    if verdict is None or not verdict.tested:
        return f"{start}, followed by {second} ({next_best}); that gap has not been tested."
    if verdict.sign:
        return f"{start}, clearly ahead of the next, {second} ({next_best})."
    return f"{start}, but the seeds and paradigms cannot tell it from {second} ({next_best})."


def findings(standing: Standing) -> list[str]:
    if not standing.order:
        return []
    if all(estimate.size < 2 for estimate in standing.estimates.values()):
        return [wording.ONE_SEED]
    verbs = "is learned better", "is learned worse"
    return wording.contrast_sentences(standing.contrasts, 1, *verbs, "The seeds and paradigms")


def context(standing: Standing) -> list[str]:
    if not standing.order:
        return []
    natural = standing.natural
    bars = {BASELINES[name]: tables[natural] for name, tables in standing.baselines.items()}
    beaten = [f"{name} ({percent(overall(bar))})" for name, bar in bars.items()]
    leads = {n: statistics.crossed(standing.accuracies[natural] - bar) for n, bar in bars.items()}
    narrow = [name for name, lead in leads.items() if lead.p() >= statistics.ALPHA]
    sentences = [
        f"{natural} beats {listing(beaten)}."
        + f" Its lead over {listing(narrow)} could be noise, so read the ranking with care."
        * bool(narrow)
    ]
    here = [name for name in standing.order if name in PAPER]
    if len(here) > 1:
        there = [name for name in PAPER if name in here]
        sentences.append(
            "The paper, with GPT-2 small on 76 million words of English Wikipedia, found "
            f"{listing([f'{name} ({PAPER[name]})' for name in there])}. "
            f"The order here {'is the same' if here == there else 'differs'}."
        )
    return sentences


def warnings(standing: Standing) -> list[str]:
    sentences = flags.missing(standing.panel) + [str(flag) for flag in standing.flags]
    if standing.flags and standing.order:
        sentences.append(wording.without_flagged(standing, standing.unflagged(), 1))
    return sentences


def table(standing: Standing, seeds: bool = True) -> Table:
    names = standing.shown
    estimates = [standing.estimates[name] for name in names]
    columns = {
        "rank": [str(standing.rank(n)) if n in standing.order else MISSING for n in names],
        "language": names,
        "accuracy": [points(estimate.mean) for estimate in estimates],
        "95% interval": [
            " to ".join(map(points, np.clip(e.interval(), 0, 1))) if e.sources else MISSING
            for e in estimates
        ],
    }
    if seeds:
        values = {name: [*map(points, standing.by_seed[name])] for name in names}
        columns |= flags.seed_columns(standing.panel, values, standing.flags)
    else:
        columns["seeds"] = [str(estimate.size) for estimate in estimates]
    return wording.table(columns)


def contrast_table(standing: Standing) -> Table | None:
    """The second language minus the first, as the paper has its differences."""
    pairs, verdicts = list(standing.contrasts), list(standing.contrasts.values())
    if not pairs:
        return None
    return wording.table(
        {
            "contrast": [f"{second} − {first}" for first, second in pairs],
            "verdict": [wording.outcome(verdict, 1) for verdict in verdicts],
            "difference": [wording.signed(-100 * verdict.mean, 1) for verdict in verdicts],
            f"{wording.level(verdicts)} interval": [wording.interval(-v, 1, 100) for v in verdicts],
            "Holm p": [wording.p_value(verdict.p) for verdict in verdicts],
        }
    )


def t_test_table(standing: Standing) -> Table | None:
    tests = standing.paradigm_tests
    if not tests:
        return None
    return wording.table(
        {
            "contrast": [f"{second} − {first}" for first, second in tests],
            f"t({len(standing.phenomena) - 1})": [fixed(-t, 2) for t, _ in tests.values()],
            "Holm p": [wording.p_value(p) for _, p in tests.values()],
        }
    )


def by_phenomenon(standing: Standing) -> dict[str, list[int]]:
    """The places of each phenomenon's paradigms, after those of all paradigms."""
    phenomena = list(standing.phenomena.values())
    return {"all paradigms": list(range(len(phenomena)))} | {
        name: [place for place, its in enumerate(phenomena) if its == name]
        for name in sorted(set(phenomena))
    }


def phenomenon_table(standing: Standing) -> Table | None:
    """The paper's Table 2: accuracy, and in brackets its difference from the natural language."""
    if not standing.phenomena:
        return None
    columns = {"language": standing.shown}
    for phenomenon, places in by_phenomenon(standing).items():
        means = {name: overall(standing.accuracies[name], places) for name in standing.shown}
        natural = means.get(standing.natural, np.nan)
        columns[f"{_PHENOMENA.get(phenomenon, phenomenon.replace('_', ' '))} ({len(places)})"] = [
            points(mean)
            + f" ({fixed(100 * (mean - natural), 1, sign=True)})"
            * bool(name != standing.natural and np.isfinite(mean - natural))
            for name, mean in means.items()
        ]
    return wording.table(columns)


def check_table(standing: Standing) -> Table:
    """What else could explain a difference: baselines, ties, the score, and training length."""
    names, other = standing.shown, "mean" if standing.score == "sum" else "sum"
    measures = {"accuracy": standing.averages()}
    for baseline, tables in standing.baselines.items():
        measures[baseline.replace("shorter", "shorter wins")] = {
            n: overall(tables[n]) for n in names
        }
    measures["ties"] = standing.averages("ties")
    measures[f"scored by {other}"] = standing.averages(score=other)
    measures["pairs set apart"] = standing.averages(subset="apart")
    columns = {"language": names} | {
        title: [points(values[name]) for name in names]
        for title, values in measures.items()
        if np.isfinite(list(values.values())).any()
    }
    steps = {run.facts.language: run.facts.steps for run in standing.panel.runs}
    return wording.table(columns | {"steps": [count(steps[name]) for name in names]})


def ablation_table(standing: Standing) -> Table | None:
    keys, verdicts = list(standing.ablations), list(standing.ablations.values())
    if not keys:
        return None
    effects = {-1: "lowers accuracy", 0: "no clear effect", 1: "raises accuracy"}
    return wording.table(
        {
            "language": [language for language, _ in keys],
            "function words": [ablation for _, ablation in keys],
            "verdict": [effects[v.sign] if v.tested else "too few seeds" for v in verdicts],
            "change": [wording.signed(100 * verdict.mean, 1) for verdict in verdicts],
            f"{wording.level(verdicts)} interval": [wording.interval(v, 1, 100) for v in verdicts],
            "Holm p": [wording.p_value(verdict.p) for verdict in verdicts],
        }
    )


def manipulation_table(corpus: CorpusFacts) -> Table:
    """The paper's Table 7, as `measures.manipulation` measures it."""
    measures: dict[str, tuple[str, Callable[[float | None], str]]] = {
        "share": ("function words", percent),
        "types": ("types", count),
        "frequency": ("each type, per million", count),
        "association": ("tell their role", lambda value: fixed(value, 2)),
        "next_word": ("told by next word", lambda value: fixed(value, 2)),
        "boundary": ("at a boundary", percent),
        "moved": ("moved", percent),
    }
    facts = corpus.languages.values()
    columns = {"language": list(corpus.languages), "words": [count(f.words) for f in facts]}
    for key, (title, text) in measures.items():
        if any(key in language.measures for language in facts):
            columns[title] = [text(language.measures.get(key)) for language in facts]
    return wording.table(columns)
