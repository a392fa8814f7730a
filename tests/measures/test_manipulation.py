import pickle

import pytest

from typolearn.corpus import files, reading, schema
from typolearn.languages import function_words
from typolearn.languages.function_words import LANGUAGES
from typolearn.measures import manipulation


def measure(name, batches):
    language = LANGUAGES[name]
    tables = language.fit(batches)
    tallies = [pickle.loads(pickle.dumps(manipulation.tally(language, tables, b))) for b in batches]
    return manipulation.summarize(sum(tallies, manipulation.Tally()))


@pytest.fixture(scope="module")
def ewt(data):
    (source,) = files.find([data("ewt") / "en_ewt-ud-dev.conllu"])
    return function_words.prepare(next(reading.read(source, schema.Drops())), schema.Drops())


def test_values_worked_out_by_hand():
    batch = schema.batch_of(
        words=[["in", "the", "big", "garden", "."], ["in", "the", "garden"]],
        upos=[["ADP", "DET", "ADJ", "NOUN", "PUNCT"], ["ADP", "DET", "NOUN"]],
        heads=[[4, 4, 4, 0, 4], [3, 3, 0]],
        relations=[["case", "det", "amod", "root", "punct"], ["case", "det", "root"]],
    )
    assert measure("natural", [batch]) == {
        "share": 0.5,
        "types": 2,
        "frequency": 250_000,
        "association": 1,
        "next_word": 1,
        "boundary": 1,
        "moved": 0,
    }
    moved = measure("within-boundary", [batch])  # big the in garden . / the in garden
    assert (moved["boundary"], moved["moved"]) == (0.5, 0.75)


def test_each_language_changes_its_own_property_only(ewt):
    found = {name: measure(name, [ewt]) for name in LANGUAGES}
    natural = found["natural"]
    assert set(natural) == set(manipulation.MEASURES)
    assert found.pop("no-function") == {"share": 0, "types": 0, "frequency": 0}
    for name, values in found.items():
        frequency = values["frequency"] / natural["frequency"]
        low, high = {"five-function": (10, 30), "more-function": (0.1, 0.2)}.get(name, (0.85, 1.2))
        assert low < frequency < high, name
        assert values["share"] == natural["share"]
        association = 0 if name.endswith("-dep") else natural["association"]
        assert values["association"] == pytest.approx(association, abs=0.06), name
        assert (values["boundary"] == natural["boundary"]) == (name != "within-boundary")
    assert found["bigram-dep"]["next_word"] == 1
    assert found["random-dep"]["next_word"] == pytest.approx(0, abs=0.03)
    assert found["within-boundary"]["boundary"] < 0.6 < 0.9 < natural["boundary"]


def test_tallies_add_up(ewt):
    parts = [ewt.slice(0, 0), ewt.slice(0, 300), ewt.slice(300)]
    assert measure("within-boundary", parts) == measure("within-boundary", [ewt])
