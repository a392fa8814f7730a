"""`score` and `probe` on untrained runs of the built-in corpus, mostly with its own parses."""

import json
import math
from collections import Counter
from dataclasses import asdict, replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
import transformers
from typer.testing import CliRunner

from typolearn.cli.main import app
from typolearn.corpus import conllu, generator, parser_training, schema
from typolearn.corpus.pairs import ParsedPairs
from typolearn.corpus.parser_config import TINY, ParserConfig
from typolearn.errors import InputError
from typolearn.languages import catalog, function_words
from typolearn.languages import pairs as in_language
from typolearn.learners import tokenizer as training_tokenizer
from typolearn.learners.settings import TokenizerSettings
from typolearn.measures import scoring_pairs

PARSED = generator.pairs(3)
CORPUS = function_words.prepare(generator.sentences(400), schema.Drops())
WORD_ORDER = "ov-reln-post"


@pytest.fixture(scope="module")
def backend():
    counts = Counter(schema.flat(CORPUS, "words").to_pylist())
    return training_tokenizer.fit(counts, TokenizerSettings(type="bpe", vocabulary=500))


@pytest.fixture
def run(tmp_path, backend):
    """`run(name)` saves a run of that language, and `run(None)` a model from elsewhere."""

    def save(name, parser=None, positions=64, **options):
        folder = tmp_path / "runs" / str(name)
        torch.manual_seed(0)
        sizes = {"n_embd": 16, "n_layer": 2, "n_head": 4, "n_positions": positions}
        config = transformers.GPT2Config(vocab_size=500, initializer_range=0.3, **sizes)
        transformers.GPT2LMHeadModel(config).save_pretrained(folder)
        transformers.PreTrainedTokenizerFast(
            tokenizer_object=backend, bos_token="[END]"
        ).save_pretrained(folder)
        if name:
            tables = catalog.get(name, **options).fit([CORPUS])
            saved = {"format": 1, "name": name, "options": options, "tables": tables}
            (folder / "language.json").write_text(json.dumps(saved | {"parser": parser}))
        return folder

    return save


@pytest.fixture
def pairs(tmp_path):
    path = tmp_path / "pairs.jsonl"
    path.write_text("\n".join(map(json.dumps, PARSED.pairs.to_pylist())))
    return path


@pytest.fixture
def parsers(monkeypatch):
    """The generator's trees stand in for a parser's. Holds the parsers that were asked for."""
    asked = []
    monkeypatch.setattr(
        scoring_pairs, "_parse", lambda _, config, __: asked.append(config) or PARSED
    )
    return asked


def call(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


@torch.no_grad()
def log_probability(folder, ids):
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    ids = torch.tensor([[training_tokenizer.END, *ids]])
    return -model(ids, labels=ids).loss.item() * (ids.shape[1] - 1)


def test_a_model_from_elsewhere_gets_the_pairs_as_written(run, pairs, backend, tmp_path):
    folder, out = run(None, positions=17), tmp_path / "new" / "scores.parquet"
    result = call("score", folder, pairs, "--json", "--out", out)
    rows = [row for row in pq.read_table(out).to_pylist() if row["good_sum"] and row["bad_sum"]]
    assert 0 < result["pairs"] == len(rows) < len(PARSED)
    assert list(result["dropped"].values()) == [len(PARSED) - len(rows)]
    expected = log_probability(folder, backend.encode(rows[0]["good"]).ids)
    assert rows[0]["good_sum"] == pytest.approx(expected, abs=1e-3)
    for paradigm, share in result["paradigms"].items():
        right = [row["good_sum"] > row["bad_sum"] for row in rows if row["paradigm"] == paradigm]
        assert share == sum(right) / len(right)
    shares = result["paradigms"].values()
    assert result["accuracy"] == pytest.approx(sum(shares) / len(shares))
    by_mean = call("score", folder, pairs, "--json", "--by", "mean")
    assert by_mean["accuracy"] == result["accuracy_by"]["mean"]
    assert "(12 pairs, 0.0% tied)" in call("score", run(None), pairs, "--sample", 1)


@pytest.mark.parametrize("name", function_words.LANGUAGES)
def test_a_run_gets_the_studys_pairs_in_its_language(name, run, pairs, parsers, backend, tmp_path):
    folder = run(name, seed=7)
    result = call("score", folder, pairs, "--json", "--out", tmp_path / "scores.parquet")
    languages = [catalog.get(each, seed=7) for each in function_words.LANGUAGES]
    study = {
        each.name: in_language.transform(PARSED, each, each.fit([CORPUS])) for each in languages
    }
    selection = in_language.select(list(study.values()))
    assert result["pairs"] == selection.headline.sum() < len(PARSED)
    rows = pq.read_table(tmp_path / "scores.parquet").to_pylist()
    headline = [row for row in rows if row["subset"] == "headline"]
    expected = study[name].filter(selection.headline)["bad_words"].to_pylist()
    assert [row["bad_words"] for row in headline] == expected
    words = [rows[0]["good_words"]]
    batch = pa.table({"words": words, "source": [list(range(len(words[0])))]})
    as_trained = training_tokenizer.encode(backend, batch)["tokens"][0].as_py()
    assert rows[0]["good_sum"] == pytest.approx(log_probability(folder, as_trained), abs=1e-3)


def test_without_filters_identical_pairs_tie(run, pairs, parsers):
    result = call("score", run("no-function"), pairs, "--json", "--filters", "none")
    assert (result["pairs"], result["paradigms"]["subject_auxiliary"]) == (len(PARSED), 0.5)
    assert result["ties"] >= 1 / 12


def test_a_word_order_run_keeps_every_pair(run, pairs, parsers, tmp_path):
    result = call("score", run(WORD_ORDER), pairs, "--json", "--out", tmp_path / "s.parquet")
    assert (result["pairs"], result["dropped"]) == (len(PARSED), {})
    first = pq.read_table(tmp_path / "s.parquet")["good_words"][0].as_py()
    assert " ".join(first) == "an honest teacher a wild cat sees ."


def test_a_word_order_run_keeps_short_sentences(run, tmp_path, monkeypatch):
    def parse(table, *_):
        tree = {"upos": [["NOUN", "VERB", "NOUN"]], "heads": [[2, 0, 2]]}
        tree["relations"] = [["nsubj", "root", "obj"]]
        words = (table[side][0].as_py().split() for side in ("good", "bad"))
        return ParsedPairs(table, *(schema.batch_of(words=[each], **tree) for each in words))

    monkeypatch.setattr(scoring_pairs, "_parse", parse)
    (tmp_path / "p.csv").write_text("good,bad\nDogs see cats,Dogs sees cats\n")
    call("score", run(WORD_ORDER), tmp_path / "p.csv", "--out", tmp_path / "s.parquet")
    assert pq.read_table(tmp_path / "s.parquet")["bad_words"][0].as_py() == ["dogs", "cats", "sees"]


def test_another_language_can_be_named(run, pairs, parsers):
    natural = run("natural")
    deleted = call("score", natural, pairs, "--json", "--language", "NoFunction")
    assert deleted == call("score", run("no-function"), pairs, "--json")
    assert deleted == call("score", run(None), pairs, "--json", "--language", "no-function")
    probed = call("probe", natural, pairs, "--json")["ablations"]
    assert probed["deleted"]["accuracy"] == pytest.approx(deleted["accuracy"])
    with pytest.raises(InputError, match="needs tables fitted on the training text"):
        call("score", natural, pairs, "--language", "more-function")


def test_the_parser_is_the_runs_unless_another_is_named(run, pairs, parsers):
    folder = run("natural", asdict(ParserConfig(folder="../parser", longest=50)))
    call("score", folder, pairs)
    call("score", folder, pairs, "--parser-language", "fr")
    call("score", run("natural"), pairs)
    assert parsers == [
        ParserConfig(folder=str(folder / "../parser"), longest=50),
        ParserConfig(language="fr"),
        ParserConfig(),
    ]


def test_the_probe_follows_pseudo_words(run, pairs, parsers, tmp_path):
    natural = call("probe", run("natural"), pairs, "--json")
    more = call("probe", run("more-function"), pairs, "--json", "--out", tmp_path / "tables")
    assert 0.2 < more["chance"] == natural["chance"]
    assert sum(head["wins"] for head in more["heads"]) == pytest.approx(len(more["paradigms"]))
    assert len(pq.read_table(tmp_path / "tables" / "heads.parquet")) == 8 * len(more["paradigms"])
    conditions = pq.read_table(tmp_path / "tables" / "pairs.parquet")["condition"].to_pylist()
    count = more["ablations"]["intact"]["pairs"]
    assert Counter(conditions) == dict.fromkeys(["intact", "masked", "deleted"], count)
    assert "Chance is" in call("probe", run("natural"), pairs)


def test_a_model_from_elsewhere_is_probed_on_the_text_as_written(run, tmp_path):
    (tmp_path / "p.csv").write_text("good,bad\nThe dog didn't look at.,The dogs didn't look at.\n")
    folder = run(None)
    result = call("probe", folder, tmp_path / "p.csv", "--by-form", "--json", "--out", tmp_path)
    assert result["chance"] == 3 / 7
    intact, _, deleted = pq.read_table(tmp_path / "pairs.parquet").to_pylist()
    assert "".join(intact["good_words"]) == "The dog didn't look at."
    assert "".join(deleted["good_words"]) == "dog n't look."
    call("score", folder, tmp_path / "p.csv", "--out", tmp_path / "s.parquet")
    written = pq.read_table(tmp_path / "s.parquet")["bad_sum"][0].as_py()
    assert intact["bad_sum"] == pytest.approx(written, abs=1e-4)


@pytest.mark.parametrize("name", ["no-function", WORD_ORDER])
def test_a_language_without_function_words_is_not_probed(name, run, pairs):
    with pytest.raises(InputError, match="marks no function words"):
        call("probe", run(name), pairs)


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"format": 2}', "has format 2"), ('{"format": 1}', "is damaged"), ("[", "is damaged")],
)
def test_a_damaged_run_is_named(content, message, run, pairs):
    folder = run(None)
    (folder / "language.json").write_text(content)
    with pytest.raises(InputError, match=f"language.json: {message}"):
        call("score", folder, pairs)


def test_a_diverged_model_gets_no_accuracy(run, pairs):
    folder = run(None)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    model.transformer.wpe.weight.data[3] = math.nan
    model.save_pretrained(folder)
    with pytest.raises(InputError, match="not a number"):
        call("score", folder, pairs, "--json")


def test_bad_pairs_are_refused_before_the_model_is_looked_for(typolearn, tmp_path):
    (tmp_path / "p.jsonl").write_text('{"good": "Dogs bark."}\n')
    assert "p.jsonl:1" in typolearn("score", tmp_path, tmp_path / "p.jsonl", status=2).stderr


@pytest.mark.slow
def test_a_run_with_a_real_parser(run, pairs, typolearn, tmp_path):
    (tmp_path / "trees.conllu").write_text(conllu.write(generator.sentences(400)))
    size = replace(TINY, tokenizer_steps=100, tagger_steps=60, parser_steps=10)
    parser_training.train([tmp_path / "trees.conllu"], tmp_path / "parser", size)
    folder = run("within-boundary", asdict(ParserConfig(folder="../../parser")))
    result = json.loads(typolearn("score", folder, pairs, "--json").stdout)
    apart = result["apart"]["pairs"] if result["apart"] else 0
    assert result["pairs"] + apart + sum(result["dropped"].values()) == len(PARSED)
    assert result["pairs"] > len(PARSED) / 2
    probed = call("probe", run(None), pairs, "--json", "--parser", tmp_path / "parser")
    assert 0.2 < probed["chance"] < 0.5
