"""The other studies and `parse`, through the command and on real data."""

import json
import shutil
from dataclasses import asdict

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from typolearn.corpus import files, reading, schema
from typolearn.corpus.parser_config import TINY

PARSER = json.dumps(asdict(TINY))


def options(*changes):
    return [part for change in changes for part in ("--set", change)]


@pytest.fixture(scope="module")
def from_wikitext(ray_address, typolearn, data, tmp_path_factory):
    out = tmp_path_factory.mktemp("function-words")
    changes = options(
        f"corpus.path={data('wikipedia') / 'wikitext-2-raw'}",
        "corpus.words=25000",
        f"pairs.path={data('blimp')}",
        "pairs.sample=6",
        f"parser.treebank={data('ewt') / 'en_ewt-ud-dev.conllu'}",
        f"parser.training={PARSER}",
        "languages=[natural, no-function, more-function]",
        "seeds=2",
        "tokenizer.vocabulary=600",
        "model.width=32",
        "training.steps=20",
        "resources.cpus=1",
    )
    typolearn("run", "function-words-small", "--out", out, "--address", ray_address, *changes)
    return out, json.loads((out / "job.json").read_text())


def test_raw_text_goes_through_stanza_training_blimp_and_probe_to_a_report(from_wikitext):
    out, summary = from_wikitext
    [corpus] = summary["corpora"].values()
    assert 0 < corpus["parser"]["accuracy"]["las"] < 1
    assert corpus["pairs"]["read"] == 67 * 6
    assert corpus["pairs"]["drops"]["paradigm left out"] == 13 * 6
    assert (
        corpus["languages"]["no-function"]["words"] < 0.85 * corpus["languages"]["natural"]["words"]
    )
    accuracy = pl.read_csv(out / "results.csv").filter(metric="pair_accuracy")
    assert (len(accuracy), set(accuracy["step"])) == (3 * 2 * 3, {0, 10, 20})
    assert len(list(out.glob("models/*/pairs-*/probe.parquet"))) == 4
    assert "en_ewt-ud-dev" in (out / "report.html").read_text()


def test_score_on_a_runs_folder_gives_what_its_job_found(from_wikitext, typolearn, data, tmp_path):
    out, summary = from_wikitext
    run = next(run for run in summary["runs"] if run["language"] == "more-function")
    found = pl.read_csv(out / "results.csv").filter(
        metric="pair_accuracy", language="more-function", seed=run["seed"], step=20
    )
    moved = shutil.copytree(out, tmp_path / "moved")
    scored = typolearn("score", moved / run["folder"], data("blimp"), "--sample", 6, "--json")
    assert json.loads(scored.stdout)["accuracy"] == pytest.approx(found["value"].item())


def test_parse_resumes_and_writes_both_forms(from_wikitext, ray_address, typolearn, data, tmp_path):
    [parser] = from_wikitext[0].glob("cache/parser-*")
    text = data("wikipedia") / "wikitext-2-raw" / "wiki.test.raw"

    def parse(path, out, words):
        settings = ["--words", words, "--set", f"parser.folder={parser}", "--address", ray_address]
        return typolearn("parse", path, "--out", out, *settings).stderr

    def words_in(path):
        batches = (b for source in files.find([path]) for b in reading.read(source, schema.Drops()))
        return [(row["words"], row["heads"]) for batch in batches for row in batch.to_pylist()]

    assert "Parsing 2 of 2 chunks" in parse(text, tmp_path / "a.conllu", 21_000)
    assert "Parsing 1 of 2 chunks" in parse(text, tmp_path / "a.conllu", 22_000)
    assert "Parsing" not in parse(shutil.copy(text, tmp_path / "moved.txt"), tmp_path, 22_000)
    assert len(words_in(tmp_path / "a.conllu")) > 500
    assert words_in(tmp_path / "part-00000.arrow") == words_in(tmp_path / "a.conllu")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (["parser.folder=/nonexistent"], "holds no Stanza models"),
        (["pairs.path={}/wrong.jsonl"], "wrong.jsonl:1"),
        (["corpus.path={}/empty.txt", "parser.treebank=null"], "empty.txt: holds no text"),
        (["corpus.path={}/empty.txt"], "the corpus is no treebank"),
    ],
)
def test_bad_input_is_refused_before_ray_starts(typolearn, data, tmp_path, changes, message):
    (tmp_path / "wrong.jsonl").write_text('{"text": "no pair"}\n')
    (tmp_path / "empty.txt").touch()
    sound = f"corpus.path={data('ewt')}", f"pairs.path={data('blimp') / 'causative.jsonl'}"
    settings = options(*sound, *(change.format(tmp_path) for change in changes))
    done = typolearn("run", "function-words-small", "--out", tmp_path / "out", *settings, status=2)
    assert message in done.stderr
    assert "Ray" not in done.stderr


def test_the_typology_job_gives_what_the_command_gives(ray_address, typolearn, data, tmp_path):
    treebanks = f"{data('ud')}/UD_[EJ]*"
    changes = options(f"corpus.path={treebanks}", f"wals.path={data('wals')}")
    done = typolearn("run", "typology", "--out", tmp_path, "--address", ray_address, *changes)
    assert "Skipped English-ESL: redacted" in done.stderr
    direct = pl.read_csv(typolearn("typology", treebanks, "--csv").stdout.encode())
    assert_frame_equal(pl.read_csv(tmp_path / "results.csv").select(direct.columns), direct)
    page = (tmp_path / "report.html").read_text()
    (tmp_path / "report.html").unlink()
    assert typolearn("report", tmp_path).stdout == done.stdout
    assert len((tmp_path / "report.html").read_text()) == len(page)
