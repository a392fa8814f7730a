"""The language stages: fit each language's tables, then put the corpus into it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from typolearn import draws
from typolearn.corpus import schema
from typolearn.errors import InputError
from typolearn.languages import catalog, claims, composition
from typolearn.languages.language import Language, Passes, Tables, apply
from typolearn.measures import entropy, survey
from typolearn.runner import stages
from typolearn.runner.corpora import Corpus
from typolearn.runner.stages import Spread, Stage
from typolearn.runner.storage import Folder

TABLES = "tables.json"
THOROUGH_SHARDS = 10
REPEATED_BY_DRIVER = 200
CODE = (
    "languages/**/*.*[!c]",
    "measures/*.py",
    "learners/ngram.py",
    "learners/tokenizer.py",
    "runner/translations.py",
)


@dataclass(frozen=True)
class Translation:
    """A corpus in one language: shards of `split`, `words` and `source`.

    They match the corpus's row for row, so a sentence that the language drops is an empty row.
    """

    language: Language
    folder: Folder
    facts: dict[str, Any]
    fitted: Folder
    corpus: Corpus

    @property
    def permutes(self) -> bool:
        """A user's own need not say so. What it did to the whole corpus is proof enough."""
        language = self.language
        return language.permutes or (not language.built_in and self.facts["permuted"])

    @property
    def lossless(self) -> bool:
        return self.language.lossless or self.permutes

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
            partial(_gather, corpus, language, fit.folder),
            [language],
        )
        for (corpus, language), key, fit in zip(wanted, keys, fitting, strict=True)
    ]
    done = stages.complete("Putting the corpus into each language", translating, spread)
    texts = [
        Translation(language, stage.folder, facts, fit.folder, corpus)
        for (corpus, language), stage, facts, fit in zip(
            wanted, translating, done, fitting, strict=True
        )
    ]
    counting = [_counting(text, cache) for text in texts]
    for text, facts in zip(
        texts, stages.complete("Counting n-grams", counting, spread), strict=True
    ):
        text.facts["measures"] |= facts["measures"]
    return texts


def identity(language: Language) -> dict[str, Any]:
    """Only the options that were changed, so that a new option in a release retrains nothing.

    A user's own source is no part of it: a run is named by its tokens, whatever made them.
    """
    if isinstance(language, composition.Composition):
        return {"name": language.title, "options": {}, "parts": list(map(identity, language.parts))}
    usual = catalog.get(language.name).options() if language.built_in else {"seed": 0}
    changed = {k: v for k, v in language.options().items() if k not in usual or v != usual[k]}
    return {"name": language.title, "options": changed}


def _key(corpus: Corpus, language: Language) -> str:
    return stages.digest(
        corpus.folder.name,
        language.name,
        identity(language),
        language.inputs(),
        stages.code_digest(*CODE),
    )


def _fitting(corpus: Corpus, language: Language, folder: Folder) -> Stage:
    def gather(results: list[Tables]) -> dict[str, Any]:
        folder.write_json(
            TABLES, {"format": stages.FORMAT, "tables": results[0] if results else {}}
        )
        return {}

    learns = type(language).fit is not Language.fit
    return Stage(folder, [partial(_fit, corpus, language)] if learns else [], gather, [language])


def _tables(fitted: Folder) -> Tables:
    return stages.read_stamped(fitted, TABLES)["tables"]


def _fit(corpus: Corpus, language: Language) -> Tables:
    return language.fit(Passes(corpus.training))


def _counting(text: Translation, cache: Folder) -> Stage:
    key = stages.digest(text.facts["digest"], text.corpus.facts["words"], stages.code_digest(*CODE))
    task = partial(_count, text.folder, text.facts["shards"], text.corpus.facts["words"])
    return Stage(cache / f"ngrams-{key}", [task], lambda results: {"measures": results[0]})


def _count(folder: Folder, shards: list[str], words: dict[str, int]) -> dict[str, float]:
    return entropy.measure(map(folder.read_table, shards), words)


def _translate(
    corpus: Corpus, name: str, language: Language, fitted: Folder, folder: Folder
) -> dict[str, Any]:
    batch, tables = corpus.shard(name), _tables(fitted)
    rewrite = claims.checked(language, tables, batch)
    translated = apply(batch, rewrite)
    folder.write_table(name, translated.select(["split", "words", "source"]))
    keys, bounds = draws.text_keys(schema.flat(translated, "words")), rewrite.offsets
    bags = np.diff(np.append(np.uint64(0), np.cumsum(keys))[bounds])
    splits, is_first = draws.text_keys(batch["split"].combine_chunks()), name == corpus.shards[0]
    shown = survey.example_rows(batch) if is_first else pa.array([], pa.int64())
    content = (schema.sentence_keys(translated), rewrite.source.astype("int32"), splits)
    return {
        "digest": stages.digest_of_bytes(part.tobytes() for part in content),
        "bag": int(bags[np.asarray(pc.equal(batch["split"], "train"))].sum()),
        "sentence_bags": int(draws.key(bags, splits).sum()),
        "permuted": not language.built_in and claims.is_permutation(batch, rewrite),
        "emptied": int((np.diff(bounds) == 0).sum()),
        "first": translated["words"][: REPEATED_BY_DRIVER * is_first].to_pylist(),
        "words": len(rewrite.source),
        "sources": [" ".join(words) for words in batch["words"].take(shown).to_pylist()],
        "examples": [" ".join(words) for words in translated["words"].take(shown).to_pylist()],
        "tally": survey.tally(
            language, tables, batch, rewrite, translated, name in corpus.shards[:THOROUGH_SHARDS]
        ),
    }


def _gather(
    corpus: Corpus, language: Language, fitted: Folder, results: list[dict[str, Any]]
) -> dict[str, Any]:
    """`bag` ignores order, so languages that only reorder words come to share one tokenizer."""
    if not sum(result["words"] for result in results):
        raise InputError(f"{language.name}: leaves no word of any sentence")
    if not language.built_in:  # only in another process do `hash` and sets of strings show
        batch = corpus.shard(corpus.shards[0])[:REPEATED_BY_DRIVER]
        if language.transform(batch, _tables(fitted))["words"].to_pylist() != results[0]["first"]:
            raise InputError(f"{language.name}: {claims.unrepeatable(language)}")
    return {
        "shards": corpus.shards,
        "sentence_bags": f"{sum(result['sentence_bags'] for result in results) % 2**64:016x}",
        "permuted": all(result["permuted"] for result in results),
        "emptied": sum(result["emptied"] for result in results),
        "digest": stages.digest([result["digest"] for result in results]),
        "bag": sum(result["bag"] for result in results) % 2**64,
        "words": sum(result["words"] for result in results),
        "sources": results[0]["sources"],
        "examples": results[0]["examples"],
        "measures": survey.measures([result["tally"] for result in results]),
    }
