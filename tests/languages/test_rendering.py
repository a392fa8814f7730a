"""From files to a language's sentences, outside a job."""

import pytest

from typolearn.corpus import conllu, files, generator, schema
from typolearn.languages import catalog, rendering


@pytest.mark.parametrize("name", ["bigram-dep", "nondeterministic-shuffle + five-function"])
@pytest.mark.parametrize("splits", ["dev train test", "train other", "dev test"])
def test_a_small_corpus_gives_what_one_that_is_read_twice_does(name, splits, tmp_path, monkeypatch):
    sentences, paths = generator.sentences(90), []
    for place, split in enumerate(splits.split()):
        paths.append(tmp_path / f"{split}.conllu")
        paths[-1].write_text(conllu.write(sentences.slice(20 * place, 40)))

    def result():
        drops = schema.Drops()
        batches = rendering.transformed(files.find(paths), catalog.get(name), drops)
        return "".join(map(rendering.text, batches)), drops

    held = result()
    monkeypatch.setattr(rendering, "SMALL_BYTES", 0)
    assert result() == held
    assert held[0].count("\n") > 35 * len(paths)
