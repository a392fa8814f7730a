"""The token stages: fit each tokenizer on a training split, then write shards of tokens."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tokenizers import Tokenizer

from typolearn.corpus import schema
from typolearn.corpus.schema import SPLITS
from typolearn.learners import tokenizer
from typolearn.learners.settings import TokenizerSettings, require
from typolearn.learners.text import Splits, Text
from typolearn.runner import stages
from typolearn.runner.stages import Spread, Stage
from typolearn.runner.storage import Folder
from typolearn.runner.translations import Translation

TOKENIZER = "tokenizer.json"


@dataclass(frozen=True)
class Tokens:
    folder: Folder
    facts: dict[str, Any]
    fitted: Folder

    def tokenizer(self) -> Tokenizer:
        return _load(self.fitted)

    def splits(self) -> Splits:
        table = pa.concat_tables(map(self.folder.read_table, self.facts["shards"]))
        return Splits(*(Text.of(table.filter(pc.field("split") == name)) for name in SPLITS))


def build(
    wanted: Sequence[tuple[Translation, TokenizerSettings]], cache: Folder, spread: Spread
) -> list[Tokens]:
    fitting = [_fitting(text, settings, cache) for text, settings in wanted]
    fitted = stages.complete("Fitting the tokenizer", fitting, spread)
    encoding = [
        _encoding(text, settings, fit.folder, facts["digest"], cache)
        for (text, settings), fit, facts in zip(wanted, fitting, fitted, strict=True)
    ]
    encoded = stages.complete("Tokenizing", encoding, spread)
    return [
        Tokens(stage.folder, facts, fit.folder)
        for stage, facts, fit in zip(encoding, encoded, fitting, strict=True)
    ]


def _fitting(text: Translation, settings: TokenizerSettings, cache: Folder) -> Stage:
    key = stages.digest(text.facts["bag"], settings.type, settings.vocabulary)
    folder = cache / f"tokenizer-{key}"

    def gather(results: list[str]) -> dict[str, Any]:
        folder.write(TOKENIZER, results[0])
        return {"digest": stages.digest(results[0])}

    return Stage(folder, [partial(_fit, text.folder, text.facts["shards"], settings)], gather)


def _fit(folder: Folder, shards: list[str], settings: TokenizerSettings) -> str:
    counts = Counter[str]()
    for name in shards:
        training = folder.read_table(name).filter(pc.field("split") == "train")
        words, uses = schema.flat(training, "words").value_counts().flatten()
        counts.update(dict(zip(words.to_pylist(), uses.to_pylist(), strict=True)))
    return str(tokenizer.fit(counts, settings).to_str())


def _encoding(
    text: Translation, settings: TokenizerSettings, fitted: Folder, digest: str, cache: Folder
) -> Stage:
    folder = cache / f"tokens-{stages.digest(text.facts['digest'], digest, asdict(settings))}"
    shards = text.facts["shards"]

    def gather(results: list[Counter[str]]) -> dict[str, Any]:
        counts = sum(results, Counter())
        for split in SPLITS:
            require(
                counts[f"{split} sentences"] > 0,
                f"no {split} sentence of {text.language.name} is left within "
                f"tokenizer.longest, {settings.longest} tokens",
            )
        return {
            "shards": shards,
            "overlong": counts["overlong"],
            "sentences": {split: counts[f"{split} sentences"] for split in SPLITS},
            "tokens": {split: counts[f"{split} tokens"] for split in SPLITS},
        }

    tasks = [partial(_encode, text.folder, n, fitted, settings.longest, folder) for n in shards]
    return Stage(folder, tasks, gather)


def _encode(text: Folder, name: str, fitted: Folder, longest: int, folder: Folder) -> Counter[str]:
    """Every order of a sentence has as many tokens, so an overlong one leaves all of them."""
    batch = text.read_table(name)
    encoded = tokenizer.encode(_load(fitted), batch).append_column("split", batch["split"])
    lengths = np.diff(schema.offsets(encoded, "tokens"))
    kept = (lengths > 0) & (lengths <= longest)
    folder.write_table(name, encoded.filter(kept))
    counts = Counter(overlong=int((lengths > longest).sum()))
    for split in SPLITS:
        own = kept & np.asarray(pc.equal(batch["split"], split))
        counts[f"{split} sentences"] = int(own.sum())
        counts[f"{split} tokens"] = int(lengths[own].sum())
    return counts


def _load(fitted: Folder) -> Tokenizer:
    return Tokenizer.from_str(fitted.read(TOKENIZER).decode())
