"""The Python API against the commands, and the pages that teach it, run as they are written."""

import io
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import typolearn as api
from typolearn.corpus import generator
from typolearn.measures import scoring_pairs

DOCS = Path(__file__).parents[2] / "docs"
SMALL = ["corpus.generate=600", "seeds=2", "tokenizer.vocabulary=150", "training.steps=10"]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S)


def python(source, **options):
    done = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_it_loads_nothing_and_every_name_is_there():
    assert python("import sys, typolearn; print('numpy' in sys.modules)") == "False\n"
    documented = (DOCS / "python.md").read_text() + "Phrase Sentence Word"
    for name in api.__all__:
        assert callable(getattr(api, name))
        assert name in documented
    assert "dem-num-adj-n" in api.list_languages()["language"]


def test_transform_and_predictors_equal_the_commands(typolearn, data):
    path = sorted((data("gum") / "dep").iterdir())[0]
    printed = typolearn("transform", path, "--language", "gradient + no-function", "--seed", 2)
    frame = api.transform(path, ("gradient", "no-function"), seed=2)
    assert frame["text"].to_list() == printed.stdout.splitlines()
    printed = typolearn("predictors", "sov", "word-hop", "--set", "corpus.generate=500", "--csv")
    frame = api.predictors(["sov", "word-hop"], changes="corpus.generate=500")
    assert_frame_equal(frame, pl.read_csv(io.StringIO(printed.stdout)))
    with pytest.raises(api.InputError, match="Did you mean 'sov'"):
        api.transform(3, "sovv")


def test_predictors_are_those_of_the_job(in_process, tmp_path):
    [corpus] = in_process(tmp_path, "seeds=1").corpora.values()
    frame = api.predictors(list(corpus.languages), job="demo", changes=["corpus.generate=600"])
    for row in frame.to_dicts():
        assert corpus.languages[row["language"]].measures.items() <= row.items()


def test_typology_equals_the_command(typolearn, data):
    path = next(data("ewt").rglob("*dev*"))
    printed = pl.read_csv(io.StringIO(typolearn("typology", path, "--csv").stdout))
    assert_frame_equal(api.typology(path), printed, check_dtypes=False)


@pytest.mark.slow
def test_grammar_inference_equals_the_command(typolearn, tmp_path):
    strings = {"np v": 5, "np v np": 3}
    (tmp_path / "strings.json").write_text(json.dumps(strings))
    command = ("grammar", "infer", tmp_path / "strings.json", "--model", "word_order", "--json")
    printed = json.loads(typolearn(*command).stdout)
    assert api.infer_grammar(strings, "word_order")["posterior"] == printed["posterior"]


def test_the_example_of_the_languages_page(tmp_path):
    [source] = [text for kind, text in blocks("languages.md") if kind == "python"]
    (tmp_path / "mine.py").write_text(source)
    first = api.transform(1, f"{tmp_path}/mine.py:mark", rate=1)["text"][0]
    assert first == "the children ga called the teachers ."


@pytest.mark.slow
def test_a_run_of_an_own_language_is_scored_once_that_is_named(in_process, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text("def turn(sentence, by=0): return sentence[by:] + sentence[:by]")
    language = "languages=[{type: 'mine.py:turn', by: 2}]"
    job = in_process(tmp_path / "out", language, "seeds=1", "pairs.generate=3")
    job.train()
    given = generator.pairs(3)
    pl.DataFrame(given.pairs.select(["good", "bad"])).write_csv("pairs.csv")
    monkeypatch.setattr(scoring_pairs, "_parse", lambda *_: given)
    model = tmp_path / "out" / job.runs[0].folder
    with pytest.raises(api.InputError, match=r"--language 'mine\.py:turn'"):
        api.score(model, "pairs.csv")
    metrics = job.states()[0].metrics(job.runs[0].pairs_key)
    [kept] = [row[2] for row in metrics if row[1] == "kept_pair_accuracy"]
    assert api.score(model, "pairs.csv", "mine.py:turn")["accuracy"] == pytest.approx(kept)


@pytest.mark.slow
def test_the_tutorial(typolearn, ray_address, tmp_path):
    printed = ""
    for kind, text in blocks("tutorial.md"):
        if named := re.match(r"# (\S+\.\w+)\n", text):
            (tmp_path / named[1]).write_text(text)
        elif kind == "sh":
            arguments = shlex.split(text)[1:]
            if arguments[0] != "transform":
                arguments += [part for change in SMALL for part in ("--set", change)]
            if arguments[0] == "run":
                arguments += ["--address", ray_address]
            printed = typolearn(*arguments, cwd=tmp_path).stdout
        elif kind == "text":
            assert printed == text
        else:
            printed = python(text, cwd=tmp_path)
    assert "shape: (6, 3)" in printed
    assert "after_count" in (tmp_path / "out/verbs/report.html").read_text()
    assert list((tmp_path / "out/verbs/figures").glob("*.pdf"))


@pytest.mark.slow
def test_a_notebook_runs_a_job_twice_with_a_function_of_its_own(ray_address, tmp_path):
    [(_, source)] = blocks("python.md")
    source += """
before = typolearn.status("out/reverse")

def reverse(sentence):
    return sentence[-2::-1] + sentence[-1:]

job["languages"][1] = reverse
assert not typolearn.run(job, "out/reverse").failures
after = typolearn.status("out/reverse")
assert typolearn.rebuild_report("out/reverse").headline
print(after["status"].to_list(), (before["folder"] == after["folder"]).to_list())
print(typolearn.plan(job, "out/reverse")["done"].to_list())
"""
    printed = python(source, cwd=tmp_path, env=os.environ | {"RAY_ADDRESS": ray_address})
    assert printed.splitlines()[-2:] == ["['done', 'done'] [True, False]", "['1/1', '1/1']"]


INTERRUPTED = """
import os, pathlib, signal, threading, time, ray, typolearn

def interrupt():
    while not any(pathlib.Path("out").glob("models/*/state.json")):
        time.sleep(0.1)
    print(ray.available_resources()["CPU"])
    os.kill(os.getpid(), signal.SIGINT)

ray.init(log_to_driver=False)
threading.Thread(target=interrupt, daemon=True).start()
try:
    typolearn.run("demo", "out", changes=CHANGES)
except KeyboardInterrupt as error:
    kept_as_a_notebook_does = error
for _ in range(200):
    if (free := ray.available_resources().get("CPU")) != 4:
        time.sleep(0.1)
print(free)
"""


def test_an_interrupted_notebook_gets_its_cpus_back(ray_address, tmp_path):
    changes = [*SMALL, "training.steps=1000000", "resources.cpus=1"]
    source = INTERRUPTED.replace("CHANGES", repr(changes))
    printed = python(source, cwd=tmp_path, env=os.environ | {"RAY_ADDRESS": ray_address})
    assert printed.split() == ["3.0", "4.0"]
