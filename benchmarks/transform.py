"""Built-in languages from file to text, against plain loops over `nltk.Tree` and `conllu`.

The loops ask the same rules of each node, and do the rest sentence by sentence. They are handed the
fitted tables and the random draws. A language without a loop is held against one that only reads
and prepares, which gives a lower bound.

`python benchmarks/transform.py CONLLU` prints the ratio of each, on a file or a folder.
"""

import gc
import sys
import time
from itertools import pairwise, repeat
from pathlib import Path

import conllu
import loops
import loops_dependencies
import pyarrow as pa
from loops_families import LOOPS
from nltk import Tree

from typolearn import draws
from typolearn.corpus import files, formats, preparation, reading, schema
from typolearn.languages import (
    case_marking,
    catalog,
    coordinates,
    dependency_order,
    noun_phrase,
    phrase_order,
    rendering,
    word_order,
)


def handed(sources, language):
    """The language's tables, and each sentence's draws."""
    batches = [batch for source in sources for batch in reading.read(source, schema.Drops())]
    whole = preparation.prepare(pa.concat_tables(batches).combine_chunks(), schema.Drops())
    tables = language.fit([whole])
    if not language.random:
        return tables, repeat(None)
    orders = draws.uniform(language.seed, "order", coordinates.fresh_keys(whole)).tolist()
    chances = {s: coordinates.word_draws(whole, language.seed, s) for s in word_order.SWITCHES}
    return tables, iter(
        [
            {"order": order} | {switch: own[start:end].tolist() for switch, own in chances.items()}
            for order, (start, end) in zip(orders, pairwise(schema.offsets(whole)), strict=True)
        ]
    )


def plain(sources, language, tables, drawn):
    loop = LOOPS.get(type(language).__name__, lambda *_: None)
    for source in sources:
        with Path(source.path).open(encoding="utf-8") as file:
            if formats.by_extension(source) != "conllu":
                yield from map(loops.by_constituents, Tree.fromstring(f"(ALL {file.read()})"))
                continue
            for tree in map(loops_dependencies.Tree, conllu.parse_incr(file)):
                if tree.words:
                    yield loop(language, tables, tree, next(drawn))


def ours(sources, language):
    return "".join(map(rendering.text, rendering.transformed(sources, language, schema.Drops())))


def timed(work):
    gc.collect()
    start = time.process_time()
    return work(), time.process_time() - start


def measure(path, name="ov-reln-post"):
    sources, language = files.find([path]), catalog.get(name)
    given = handed(sources, language)  # which also takes pyarrow's late imports
    for module in (phrase_order, dependency_order, case_marking, noun_phrase):
        module._order.cache_clear()
    text, quick = timed(lambda: ours(sources, language))
    expected, slow = timed(lambda: list(filter(None, plain(sources, language, *given))))
    if type(language).__name__ not in LOOPS:
        return slow, quick, "a lower bound"
    for line, wanted in zip(text.split("\n")[:-1], expected, strict=True):
        assert line == wanted, f"{name}\n{line}\n{wanted}"
    return slow, quick, f"{len(expected):,} sentences"


if __name__ == "__main__":
    for listed, _, _ in catalog.listing(False):
        peer, own, remark = measure(sys.argv[1], listed)
        print(
            f"{listed}: {peer:.2f} s against {own:.2f} s, {peer / own:.1f}x; {remark}", flush=True
        )
