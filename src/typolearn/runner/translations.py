"""The language stages: fit each language's tables, then put the corpus into it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from typolearn import draws
from typolearn.corpus import schema
from typolearn.languages import catalog
from typolearn.languages.language import Language, Tables, apply
from typolearn.measures import survey
from typolearn.runner import stages
from typolearn.runner.corpora import Corpus
from typolearn.runner.stages import Spread, Stage
from typolearn.runner.storage import Folder

TABLES = "tables.json"
THOROUGH_SHARDS = 10
CODE = ("languages/**/*.*[!c]", "measures/*.py", "runner/translations.py")


@dataclass(frozen=True)
class Translation:
    """A corpus in one language: shards of `split`, `words` and `source`."""

    language: Language
    folder: Folder
    facts: dict[str, Any]
    fitted: Folder

    def tables(self) -> Tables:
        return _tables(self.fitted)


def build(
    wanted: Sequence[tuple[Corpus, Language]], cache: Folder, spread: Spread
) -> list[Translation]:
    keys = [_key(corpus, language) for corpus, language in wanted]
    fitting = [
        _fitting(corpus, language, cache / f"tables-{key}")
        for (corpus, language), key in zip(wanted, keys, strict=True)
    ]
    stages.complete("Fitting the languages", fitting, spread)
    translating = [
        Stage(
            cache / f"language-{key}",
            [
                partial(_translate, corpus, name, language, fit.folder, cache / f"language-{key}")
                for name in corpus.shards
            ],
            partial(_gather, corpus.shards),
        )
        for (corpus, language), key, fit in zip(wanted, keys, fitting, strict=True)
    ]
    done = stages.complete("Putting the corpus into each language", translating, spread)
    return [
        Translation(language, stage.folder, facts, fit.folder)
        for (_, language), stage, facts, fit in zip(wanted, translating, done, fitting, strict=True)
    ]


def identity(language: Language) -> dict[str, Any]:
    """Only the options that were changed, so that a new option in a release retrains nothing."""
    usual = catalog.options(catalog.get(language.name))
    changed = {k: v for k, v in catalog.options(language).items() if v != usual[k]}
    return {"name": language.name, "options": changed}


def _key(corpus: Corpus, language: Language) -> str:
    return stages.digest(
        corpus.folder.name, identity(language), language.inputs(), stages.code_digest(*CODE)
    )


def _fitting(corpus: Corpus, language: Language, folder: Folder) -> Stage:
    def gather(results: list[Tables]) -> dict[str, Any]:
        folder.write_json(
            TABLES, {"format": stages.FORMAT, "tables": results[0] if results else {}}
        )
        return {}

    learns = type(language).fit is not Language.fit
    return Stage(folder, [partial(_fit, corpus, language)] if learns else [], gather)


def _tables(fitted: Folder) -> Tables:
    return stages.read_stamped(fitted, TABLES)["tables"]


def _fit(corpus: Corpus, language: Language) -> Tables:
    return language.fit(corpus.training())


def _translate(
    corpus: Corpus, name: str, language: Language, fitted: Folder, folder: Folder
) -> dict[str, Any]:
    batch, tables = corpus.shard(name), _tables(fitted)
    rewrite = language.rewrite(batch, tables)
    translated = apply(batch, rewrite)
    folder.write_table(name, translated.select(["split", "words", "source"]))
    training = schema.flat(translated.filter(pc.field("split") == "train"), "words")
    shown = survey.example_rows(batch) if name == corpus.shards[0] else pa.array([], pa.int64())
    content = (
        schema.sentence_keys(translated),
        rewrite.source.astype("int32"),
        draws.text_keys(batch["split"].combine_chunks()),
    )
    return {
        "digest": stages.digest_of_bytes(part.tobytes() for part in content),
        "bag": int(draws.text_keys(training).sum()),
        "words": len(rewrite.source),
        "sources": [" ".join(words) for words in batch["words"].take(shown).to_pylist()],
        "examples": [" ".join(words) for words in translated["words"].take(shown).to_pylist()],
        "tally": survey.tally(
            language, tables, batch, rewrite, translated, name in corpus.shards[:THOROUGH_SHARDS]
        ),
    }


def _gather(shards: list[str], results: list[dict[str, Any]]) -> dict[str, Any]:
    """`bag` ignores order, so languages that only reorder words come to share one tokenizer."""
    return {
        "shards": shards,
        "digest": stages.digest([result["digest"] for result in results]),
        "bag": sum(result["bag"] for result in results) % 2**64,
        "words": sum(result["words"] for result in results),
        "sources": results[0]["sources"],
        "examples": results[0]["examples"],
        "measures": survey.measures([result["tally"] for result in results]),
    }
