"""The typology of a Universal Dependencies release: a tally per file, merged into a survey.

survey(files.find(["ud-treebanks-v2.17.tgz"]))  # here, a language at a time
combined(map(of_language, groups))              # the same, with languages measured anywhere
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow.compute as pc

from typolearn import draws
from typolearn.corpus import conllu, formats, schema, spans
from typolearn.corpus.source import Source
from typolearn.corpus.ud import Treebank, treebank_of
from typolearn.errors import InputError
from typolearn.measures import orders, typology_counts
from typolearn.measures.arcs import Arcs
from typolearn.measures.typology_counts import Counts
from typolearn.measures.typology_types import Vocabulary

CLASSES = ("function", "content")
MEASURES = ("type_ratio", "token_ratio", "entropy", "boundary")
COLUMNS = (
    *("language", "treebanks", "sentences", "tokens", "types"),
    *(f"{measure}_{name}" for measure in MEASURES for name in CLASSES),
    *(f"boundary_{name}_all" for name in CLASSES),
)
SUBSAMPLE = 1000
FEWEST_SENTENCES = 5
"""With fewer, resampling sees so little variation that an interval would look narrow."""

Row = dict[str, Any]


@dataclass
class Tally:
    """What a file, treebank or language adds up to. Picklable, and small beside its text."""

    treebank: Treebank
    dependency_files: int = 0
    words: int = 0
    blanks: int = 0
    sentences: int = 0
    counts: Counts = field(default_factory=lambda: np.zeros((1, typology_counts.WIDTH)))
    vocabularies: list[Vocabulary] = field(default_factory=list)
    orders: Counter[tuple[str, str]] = field(default_factory=Counter)
    drops: schema.Drops = field(default_factory=schema.Drops)

    def add(self, other: "Tally") -> None:
        for name in ("dependency_files", "words", "blanks", "sentences", "orders"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        if other.sentences:
            self.counts = self.counts + other.counts
        # Joining only parts of like size keeps thousands of small files from costing their square.
        parts = self.vocabularies
        for part in other.vocabularies:
            while parts and len(parts[-1].forms) <= 2 * len(part.forms):
                part = parts.pop() + part
            parts.append(part)
        self.drops.merge(other.drops)


@dataclass
class Survey:
    """Rows are sorted by name, with None for an undefined value.

    A language's row has `COLUMNS`, `type_ratio_CLASS_subsample`, `dependency_length`, and
    `MEASURE_gap`: function minus content. With intervals, each measure but the type ratios also
    has `..._low` and `..._high`. A treebank's row has its dependency length and `orders`.
    """

    subsample: int
    languages: list[Row] = field(default_factory=list)
    treebanks: list[Row] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # the reason for each treebank
    drops: schema.Drops = field(default_factory=schema.Drops)


def tally(
    source: Source,
    *,
    intervals: bool = True,
    word_orders: bool = True,
    skip_bad: bool = False,
    seed: int = 0,
) -> Tally:
    """The result depends on the file's text and its own name, not on where or when it is read."""
    total = Tally(treebank_of(source))
    if formats.of(source) != "conllu":
        return total
    total.dependency_files = 1
    columns = ["upos", "heads", *["relations"] * word_orders]
    for batch in conllu.read(source, total.drops, skip_bad, columns):
        words, arcs = schema.flat(batch, "words"), Arcs.of(batch)
        blanks = pc.equal(words, spans.strings(["_"])[0]).true_count
        part = Tally(total.treebank, words=len(words), blanks=blanks, sentences=len(arcs.batch))
        part.drops.add("no tags or heads", len(batch) - part.sentences)
        if part.sentences:
            key = draws.key(seed, total.treebank.name, source.plain_name, total.words, len(words))
            part.counts = typology_counts.count(arcs, key.item() if intervals else None)
            part.vocabularies = [Vocabulary.of(arcs)]
            part.orders = orders.tally(batch) if word_orders else Counter()
        total.add(part)
    return total


def by_language(sources: Iterable[Source]) -> dict[str, list[Source]]:
    ordered = sorted(sources, key=treebank_of)
    return {name: list(own) for name, own in groupby(ordered, lambda s: treebank_of(s).language)}


def of_language(sources: Iterable[Source], subsample: int = SUBSAMPLE, **options: Any) -> Survey:
    """Pool files into treebanks, and those into a language. The options are `tally`'s."""
    return _merge((tally(source, **options) for source in sources), Survey(subsample))


def combined(parts: Iterable[Survey]) -> Survey:
    found = Survey(SUBSAMPLE)
    for part in parts:
        found.subsample = part.subsample
        found.languages += part.languages
        found.treebanks += part.treebanks
        found.skipped |= part.skipped
        found.drops.merge(part.drops)
    return _checked(found)


def survey(sources: Iterable[Source], subsample: int = SUBSAMPLE, **options: Any) -> Survey:
    """In this process, holding one language at a time."""
    return combined(of_language(own, subsample, **options) for own in by_language(sources).values())


def _merge(tallies: Iterable[Tally], found: Survey) -> Survey:
    treebanks: dict[Treebank, Tally] = {}
    for part in tallies:
        treebanks.setdefault(part.treebank, Tally(part.treebank)).add(part)
    for language, group in groupby(sorted(treebanks), lambda treebank: treebank.language):
        pooled, members = Tally(Treebank(language, language)), 0
        for whole in map(treebanks.__getitem__, group):
            if reason := _reason_to_skip(whole):
                found.skipped[whole.treebank.name] = reason
                found.drops.malformed.extend(whole.drops.malformed)
            else:
                found.treebanks.append(_treebank_row(whole))
                pooled.add(whole)
                members += 1
        if members:
            found.languages.append(_language_row(pooled, members, found.subsample))
            found.drops.merge(pooled.drops)
    found.drops.malformed.sort()
    return found


def _checked(found: Survey) -> Survey:
    if not found.languages:
        reasons = [f"{name}: {reason}" for name, reason in found.skipped.items()]
        raise InputError(f"no treebank can be measured. {'; '.join(reasons[:3])}")
    return found


def _reason_to_skip(whole: Tally) -> str | None:
    if not whole.dependency_files:
        return "not CoNLL-U, so it has no dependency trees"
    if not whole.words:
        return "empty: it has no well-formed sentence"
    if 2 * whole.blanks > whole.words:
        return f"redacted: {whole.blanks / whole.words:.0%} of its forms are _"
    if not whole.sentences:
        return "unannotated: no sentence has both universal tags and heads"
    if not typology_counts.tokens(whole.counts):
        return "unannotated: no word has the universal tag of a function or content word"
    return None


def _treebank_row(whole: Tally) -> Row:
    lengths = typology_counts.measures(whole.counts)["dependency_length"]
    return {
        "treebank": whole.treebank.name,
        "language": whole.treebank.language,
        "code": whole.treebank.code,
        "sentences": whole.sentences,
        **_estimate("dependency_length", lengths, whole.sentences),
        "orders": orders.measured(whole.orders),
    }


def _language_row(pooled: Tally, treebanks: int, subsample: int) -> Row:
    vocabulary = sum(pooled.vocabularies, Vocabulary())
    row: Row = {
        "language": pooled.treebank.language,
        "treebanks": treebanks,
        "sentences": pooled.sentences,
        "tokens": typology_counts.tokens(pooled.counts),
        "types": vocabulary.types,
    }
    for suffix, size in (("", None), ("_subsample", subsample)):
        for name, ratio in zip(CLASSES, vocabulary.ratios(size), strict=True):
            row[f"type_ratio_{name}{suffix}"] = None if np.isnan(ratio) else ratio
    measures = typology_counts.measures(pooled.counts)
    for measure in ("entropy", "boundary"):
        gap = measures[f"{measure}_function"] - measures[f"{measure}_content"]
        measures[f"{measure}_gap"] = gap
    for name, values in measures.items():
        row |= _estimate(name, values, pooled.sentences)
    return row


def _estimate(name: str, values: Counts, sentences: int) -> Row:
    """The value and, if there are replicates, its 95% percentile interval."""
    value, replicates = values[0], values[1:][~np.isnan(values[1:])]
    row = {name: None if np.isnan(value) else float(value)}
    if len(values) > 1:
        low = high = None
        if sentences >= FEWEST_SENTENCES and replicates.size:
            # A resample has fewer distinct arcs than its source, which lowers its entropy.
            bias = np.median(replicates) - value if name.startswith("entropy") else 0
            low, high = (np.quantile(replicates, [0.025, 0.975]) - bias).tolist()
            low, high = min(low, float(value)), max(high, float(value))
        row |= {f"{name}_low": low, f"{name}_high": high}
    return row
