"""The pair stage: one corpus's minimal pairs, parsed, put into each language and filtered."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from typolearn.corpus import generator
from typolearn.corpus.pairs import ParsedPairs
from typolearn.corpus.schema import Drops
from typolearn.languages import saved
from typolearn.languages.pairs import has_function_words
from typolearn.measures import scoring_sets
from typolearn.report.findings import PairFacts
from typolearn.runner import parsing, stages
from typolearn.runner.inputs import Given
from typolearn.runner.job import PairSettings
from typolearn.runner.parsing import ReadyParser
from typolearn.runner.stages import Spread, Stage
from typolearn.runner.storage import Folder
from typolearn.runner.tokens import Tokens
from typolearn.runner.translations import Translation


@dataclass(frozen=True)
class Pairs:
    """One language's pairs. `key` is their digest, and then what is asked of their scores."""

    folder: Folder
    name: str
    key: str
    settings: PairSettings
    parser: ReadyParser | None

    def tables(self) -> tuple[pa.Table, pa.Table | None]:
        """The pairs, and the same without their function words if the language has any."""
        deleted = f"deleted-{self.name}"
        without = self.folder.read_table(deleted) if self.folder.has(deleted) else None
        return self.folder.read_table(self.name), without


def build(
    settings: PairSettings,
    corpus: str,
    given: Given,
    parser: ReadyParser | None,
    texts: dict[str, Translation],
    readers: dict[str, list[tuple[Tokens, int]]],
    cache: Folder,
    spread: Spread,
) -> tuple[dict[str, Pairs], PairFacts]:
    read: Callable[[Drops], ParsedPairs]
    if given.pairs is not None and parser is not None:
        source, count = stages.names(settings.paths_for(corpus)), len(given.pairs)
        wanted = given.pairs
        if any(has_function_words(text.language) for text in texts.values()):
            wanted = wanted.filter(~pc.field("left_out"))
        origin, read = parsing.parse_pairs(wanted, parser, cache, spread)
        left_out = {"paradigm left out": count - len(wanted)}
    else:
        source, origin = "built-in generator", [str(generator.VERSION), str(settings.generate)]
        read, left_out = partial(_generated, settings.generate or 0), {}
    languages = [
        [
            text.fitted.name,
            text.facts["digest"],
            [(tokens.fitted.name, most) for tokens, most in readers[name]],
        ]
        for name, text in texts.items()
    ]
    folder = cache / f"pairs-{stages.digest(origin, languages, settings.filters)}"
    own = [(text, readers[name]) for name, text in texts.items()]
    task = partial(_prepare, read, own, settings.filters == "authors", folder)
    stage = Stage(folder, [task], lambda results: results[0], [text.language for text, _ in own])
    [facts] = stages.complete("Putting the pairs into each language", [stage], spread)
    drops = {reason: count for reason, count in (facts["drops"] | left_out).items() if count}
    measured = f"{settings.score}{'-probed' * settings.probe}"
    return {
        name: Pairs(folder, f"{n}.arrow", f"{digest}-{measured}", settings, parser)
        for n, (name, digest) in enumerate(zip(texts, facts["digests"], strict=True))
    }, PairFacts(
        source=source,
        read=facts["headline"] + facts["apart"] + sum(drops.values()),
        headline=facts["headline"],
        apart=facts["apart"],
        drops=drops,
        score=settings.score,
    )


def language_file(text: Translation, pairs: Pairs | None, run: Folder) -> dict[str, Any]:
    """What `typolearn score` needs to put other pairs into a run's language."""
    parser = None
    if pairs and pairs.parser:
        parser = asdict(pairs.parser.config)
        if trained := pairs.parser.trained:
            parser |= {"folder": trained.seen_from(run), "treebank": None}
    return saved.describe(text.language) | {"tables": text.tables(), "parser": parser}


def _generated(per_paradigm: int, drops: Drops) -> ParsedPairs:
    return generator.pairs(per_paradigm)


def _prepare(
    read: Callable[[Drops], ParsedPairs],
    own: list[tuple[Translation, list[tuple[Tokens, int]]]],
    authors: bool,
    folder: Folder,
) -> dict[str, Any]:
    drops = Drops()
    languages = [(text.language, text.tables()) for text, _ in own]
    readers = [[(tokens.tokenizer(), most) for tokens, most in each] for _, each in own]
    sets = scoring_sets.in_languages(read(drops), languages, authors, drops, readers)
    for n, (pairs, deleted) in enumerate(sets):
        folder.write_table(f"{n}.arrow", pairs)
        if deleted is not None:
            folder.write_table(f"deleted-{n}.arrow", deleted)
    subsets = sets[0][0]["subset"].to_pylist()
    return {
        "digests": [stages.digest(pairs.to_pydict()) for pairs, _ in sets],
        "headline": subsets.count("headline"),
        "apart": subsets.count("apart"),
        "drops": drops.counts,
    }
