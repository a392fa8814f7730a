"""The runs of a job, with their data built: what a worker needs, and what the driver watches."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any

from typolearn.errors import InputError
from typolearn.languages import catalog, word_order
from typolearn.languages.language import Language
from typolearn.learners import cost
from typolearn.report.findings import CorpusFacts, LanguageFacts
from typolearn.runner import corpora, inputs, pairs, parsing, stages, tokens, translations
from typolearn.runner.corpora import Corpus
from typolearn.runner.inputs import Given, Input
from typolearn.runner.job import TrainingJob
from typolearn.runner.pairs import Pairs
from typolearn.runner.stages import Spread, Stage
from typolearn.runner.storage import Folder
from typolearn.runner.sweep import Cell, Sweep
from typolearn.runner.tokens import Tokens
from typolearn.runner.translations import Translation


@dataclass(frozen=True)
class Assignment:
    """A run's folder is named by its tokens and settings, so nothing is ever trained twice."""

    cell: Cell
    text: Translation
    tokens: Tokens
    pairs: Pairs | None

    @property
    def pairs_key(self) -> str | None:
        return self.pairs.key if self.pairs else None

    @cached_property
    def folder(self) -> str:
        cell = self.cell
        language = translations.identity(self.text.language)
        key = stages.digest(self.tokens.folder.name, language, asdict(cell.settings))
        name = re.sub(r"[^\w.-]+", "-", self.text.language.name)[:80]
        return f"models/{name}_{cell.settings.learner}_seed{cell.settings.seed}_{key[:12]}"

    @property
    def size(self) -> tuple[int, int]:
        return self.tokens.facts["sentences"]["train"], self.tokens.facts["tokens"]["train"]

    @property
    def steps(self) -> int:
        return self.cell.settings.training.total_steps(*self.size)

    @property
    def work(self) -> float:
        return cost.work(self.cell.settings, *self.size)


def prepare(
    job: TrainingJob, sweep: Sweep, given: dict[str, Given], cache: Folder, spread: Spread
) -> tuple[list[Assignment], dict[str, CorpusFacts]]:
    """Run whichever data stages are missing, the costly ones as late as they can be."""
    read = {name: inputs.ready(job, each, cache, spread) for name, each in given.items()}
    built = dict(zip(read, corpora.build(job, list(read.values()), cache, spread), strict=True))
    wanted = [
        (corpus, language) for corpus in built.values() for language in sweep.languages.values()
    ]
    made = iter(translations.build(wanted, cache, spread))
    texts = {corpus: {language: next(made) for language in sweep.languages} for corpus in built}

    needs = list(dict.fromkeys((c.corpus, c.language, c.settings.tokenizer) for c in sweep.cells))
    shards = tokens.build([(texts[c][language], s) for c, language, s in needs], cache, spread)
    encoded = dict(zip(needs, shards, strict=True))

    assignments: dict[int, Assignment] = {}
    facts = {}
    for name, corpus in built.items():
        parser, tests, described = read[name].parser, dict[str, Pairs](), None
        if given[name].pairs is not None and parser is None:
            skip_bad = job.corpus.on_error == "skip"
            parser = parsing.ready(job.parser, given[name].treebank, skip_bad, cache, spread)
        if given[name].pairs is not None or job.pairs.generate:
            limits = dict.fromkeys(
                (c.settings.tokenizer, c.settings.longest_scored) for c in sweep.cells
            )
            readers = {
                language: [(encoded[name, language, pieces], most) for pieces, most in limits]
                for language in sweep.languages
            }
            tests, described = pairs.build(
                job.pairs, name, given[name], parser, texts[name], readers, cache, spread
            )
        own = {
            place: Assignment(
                cell,
                texts[name][cell.language],
                encoded[name, cell.language, cell.settings.tokenizer],
                tests.get(cell.language),
            )
            for place, cell in enumerate(sweep.cells)
            if cell.corpus == name
        }
        assignments |= own
        baseline = _baseline(job, corpus, cache, spread)
        facts[name] = _facts(read[name], corpus, texts[name], list(own.values()), baseline)
        facts[name].pairs, facts[name].parser = described, parser.facts if parser else None
    _require_distinct(list(assignments.values()))
    return [assignments[place] for place in sorted(assignments)], facts


def _require_distinct(assignments: Sequence[Assignment]) -> None:
    seen: dict[str, Cell] = {}
    for assignment in assignments:
        first, cell = seen.setdefault(assignment.folder, assignment.cell), assignment.cell
        if first is not cell:
            one, other = (f"{c.corpus}, {c.language}, {c.learner}" for c in (first, cell))
            raise InputError(f"the job has the same run twice: ({one}) and ({other})")


def _baseline(job: TrainingJob, corpus: Corpus, cache: Folder, spread: Spread) -> str:
    if job.study == "function-words":
        return "natural"
    stage = Stage(
        cache / f"baseline-{corpus.folder.name}",
        [partial(_own_order, corpus)] if corpus.facts["trees"] == "dependency" else [],
        lambda found: {"name": found[0] if found else _own_order(corpus)},
    )
    return str(stages.complete("Finding the corpus's own order", [stage], spread)[0]["name"])


def _own_order(corpus: Corpus) -> str:
    return word_order.baseline(corpus.training())


def _contrasts(names: list[str], baseline: str) -> list[tuple[str, str]]:
    if baseline in word_order.EIGHT:
        return word_order.contrasts(names, baseline)
    return [(baseline, name) for name in names if name != baseline and baseline in names]


def _shown_options(language: Language) -> dict[str, Any]:
    """A word order's name says what its usual options are. Other names do not."""
    if isinstance(language, word_order.WordOrder | word_order.Original):
        return dict(translations.identity(language)["options"])
    return catalog.options(language)


def _facts(
    given: Input,
    corpus: Corpus,
    texts: dict[str, Translation],
    assignments: list[Assignment],
    baseline: str,
) -> CorpusFacts:
    overlong: dict[str, int] = {}
    for assignment in assignments:
        cell, count = assignment.cell, assignment.tokens.facts["overlong"]
        size = cell.settings.tokenizer
        whose = "" if assignment.text.language.permutes else f"{cell.language}, "
        if count:
            overlong[f"over {size.longest} tokens ({whose}vocabulary {size.vocabulary})"] = count
    described: dict[str, Any] = corpus.facts | {"drops": corpus.facts["drops"] | overlong}
    return CorpusFacts(
        **described,
        source=given.source,
        digest=given.digest,
        baseline=baseline,
        contrasts=_contrasts(list(texts), baseline),
        examples=next(iter(texts.values())).facts["sources"],
        languages={
            name: LanguageFacts(
                permutes=text.language.permutes,
                options=_shown_options(text.language),
                **text.facts,
            )
            for name, text in texts.items()
        },
    )
