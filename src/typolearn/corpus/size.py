"""About how many sentences and words a corpus has, from its beginning and its bytes."""

from collections.abc import Sequence

from typolearn.corpus import generator, reading, schema, text
from typolearn.corpus.source import Source

SAMPLE_BYTES = 1 << 24
WORDS_PER_SENTENCE = 22  # of raw text, whose sentences are not known before it is parsed


def of_treebanks(sources: Sequence[Source], skip_bad: bool) -> tuple[float, float]:
    sentences = words = read = 0
    for source in sources:
        for batch in reading.read(source, schema.Drops(), skip_bad):
            sentences, words = sentences + len(batch), words + int(schema.offsets(batch)[-1])
        if (read := read + source.size) > SAMPLE_BYTES:
            break
    scale = sum(source.size for source in sources) / max(read, 1)
    return sentences * scale, words * scale


def of_text(paths: Sequence[str], budget: int | None) -> tuple[float, float]:
    chunks = text.chunks(paths, budget)
    words = sum(text.count_words(each) for chunk in chunks for each in chunk["text"].to_pylist())
    return words / WORDS_PER_SENTENCE, words


def of_generated(count: int) -> tuple[float, float]:
    sample = generator.sentences(200)
    return count, count * int(schema.offsets(sample)[-1]) / len(sample)
