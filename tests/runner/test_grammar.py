"""The noisy grammar job, through the command, and its pool of actors."""

import json
import os
import signal
import threading
import time
from types import SimpleNamespace

import polars as pl
import pytest

from typolearn.errors import InputError
from typolearn.grammar import experiments, model_files, paper
from typolearn.grammar.inference import infer
from typolearn.runner import grammar_chains, studies, tracking
from typolearn.runner.cluster import Cluster
from typolearn.runner.grammar_chains import Work, checkpoint_file, result_file
from typolearn.runner.storage import Folder

ENGLISH = paper.corpora()["english_50"]
QUIET = SimpleNamespace(tell=lambda message: None, show=lambda progress: None)
MODEL = 'extends: word_order\ngrammars: {"<b>=$x$": {S: NP VP, VP: V NP}, B: {S: VP NP, VP: NP V}}'


def options(*changes):
    return [part for change in changes for part in ("--set", change)]


def work(seed=0, precision=0.002, corpus=ENGLISH, name="a"):
    model = model_files.load("word_order")
    return Work(experiments.whole("corpus", name, corpus, model, precision), seed, 1000)


def assert_same_as_in_process(own, folder):
    expected = infer(ENGLISH, "word_order", precision=own.experiment.precision, seed=own.seed)
    assert expected.to_json().items() <= folder.read_json(result_file(own.key))["answer"].items()
    assert not folder.has(checkpoint_file(own.key))


def mlflow_runs(out):
    os.environ.update(tracking.QUIET)
    import mlflow

    client = mlflow.MlflowClient(tracking.database(Folder.at(out)))
    [experiment] = [one for one in client.search_experiments() if one.name != "Default"]
    return {run.info.run_name: run for run in client.search_runs([experiment.experiment_id])}


def test_an_inference_is_named_by_what_decides_its_answer():
    assert work().key == work(name="b", corpus=dict(reversed(ENGLISH.items()))).key
    others = [work(), work(seed=1), work(precision=0.01), work(corpus=ENGLISH | {"v": 6})]
    assert len({one.key for one in others}) == 4


def test_a_checkpoint_after_every_round_changes_nothing(tmp_path):
    own, folder, turns = work(precision=0.01), Folder.at(tmp_path), 1
    while not grammar_chains.turn(own, folder, seconds=0):
        assert folder.has(checkpoint_file(own.key))
        turns += 1
    assert turns > 4
    assert_same_as_in_process(own, folder)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (["corpus.path=nowhere"], "nowhere: no such file"),
        (["corpus.path=bad.json"], "bad.json, with the model word_order: .*'adj'"),
        (["corpus.path=verbless.txt"], "np np"),
        (["corpus.path=good.json", "models=word_ordr"], "unknown model"),
        (["corpus.path=good.json", "corpus.language=sov"], "language cannot apply"),
        (["corpus.path=[good.json, good.json]"], "2 are called 'good.json'"),
        (["corpus.path.mine.paht=good.json"], "unknown key 'paht'"),
        (["corpus.language=sov"], "needs a corpus.path"),
        (["ud.path=empty"], "holds no treebank"),
        (["paper.figures=false"], "nothing to do"),
        (["curves.samples=-1"], "curves.samples"),
    ],
)
def test_bad_input_is_refused_before_ray_starts(changes, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Cluster, "connect", lambda self: pytest.fail("Ray was started"))
    monkeypatch.setattr(os, "environ", os.environ.copy())
    (tmp_path / "empty").mkdir()
    (tmp_path / "good.json").write_text(json.dumps(ENGLISH))
    (tmp_path / "bad.json").write_text('{"adj v": 1}')
    (tmp_path / "verbless.txt").write_text("np v\nnp np\n")
    with pytest.raises(InputError, match=message):
        studies.run("noisy-grammar", "out", changes, None, QUIET)
    assert not (tmp_path / "out" / "job.json").exists()


@pytest.mark.parametrize("seeds", [[0], [1, 2]], ids=["starts spread", "an actor each"])
def test_killed_actors_change_nothing(seeds, ray_address, tmp_path):
    works, folder, killed = [work(seed, 0.0015) for seed in seeds], Folder.at(tmp_path), []
    with Cluster(ray_address, QUIET.tell) as cluster, grammar_chains.pool_of(cluster, 2) as pool:
        pids = {pid for _, pid in pool.each([os.getpid] * 2)}

        def kill_midway():
            while not list(tmp_path.iterdir()):
                time.sleep(0.01)
            time.sleep(0.1)
            killed.append(len(list(tmp_path.glob("*.json"))))
            for pid in pids:
                os.kill(pid, signal.SIGKILL)

        threading.Thread(target=kill_midway, daemon=True).start()
        assert grammar_chains.finish(works, folder, pool, 0.1, QUIET) == {}
        assert killed == [0]
        assert pids.isdisjoint(pid for _, pid in pool.each([os.getpid] * 2))
    for own in works:
        assert_same_as_in_process(own, folder)


@pytest.mark.slow
def test_the_demo_finds_the_three_claims_that_fail(ray_address, typolearn, reference, tmp_path):
    changes = options("resources.cpus=2", "curves.samples=2")
    done = typolearn("demo", "noisy-grammar", "--out", tmp_path, "--address", ray_address, *changes)
    assert "13 hold under the posterior and 3 fail." in done.stdout
    for claim in ("OVS comes above SVO in Japanese", "SOV wins in French", "SOV wins on case"):
        assert any(line.startswith("Fails") and claim in line for line in done.stdout.splitlines())
    drawn = {path.stem for path in tmp_path.glob("figures/figure-*.pdf")}
    assert drawn == {f"figure-{n}" for n in (2, 5, 8, 12, 13, 14, 15, 16, 18, 19)}
    results = pl.read_csv(tmp_path / "results.csv", infer_schema_length=None)
    compared = 0
    for case in reference("noisy_grammar.json"):
        names = [name for name, own in paper.corpora().items() if own == case["corpus"]]
        own = results.filter(
            pl.col("corpus").is_in(names), part="paper", model=case["model"], metric="posterior"
        )
        if case["likelihood"] == "sequence" and len(own):
            found = dict(own.select("outcome", "value").rows())
            assert found == pytest.approx(case["posterior"], abs=max(case["tolerance"], 0.012))
            compared += 1
    assert compared > 20


@pytest.mark.slow
def test_real_corpora_and_a_release(ray_address, typolearn, data, tmp_path):
    (tmp_path / "mine.yaml").write_text(MODEL)
    ud, out = data("ud"), tmp_path / "out"
    english = ud / "UD_English-PUD"
    job = {
        "study": "noisy-grammar",
        "paper": {"figures": False},
        "corpus": {
            "path": {
                "Eve": {"path": str(data("childes") / "Brown" / "Eve"), "models": "mine.yaml"},
                "verb-final": {"path": str(english), "language": "sov"},
            }
        },
        "ud": {"path": [str(ud / f"UD_{name}-*") for name in ("Hindi", "Irish", "Naija")]},
        "curves": {"samples": 3, "sizes": [10]},
        "precision": 0.02,
        "resources": {"cpus": 2},
    }
    (tmp_path / "job.yaml").write_text(json.dumps(job))
    run = ("run", "job.yaml", "--out", out, "--address", ray_address)
    assert "5 corpora not yet counted" in typolearn("plan", *run[1:4], cwd=tmp_path).stdout
    assert not out.exists()
    headline = typolearn(*run, cwd=tmp_path).stdout
    assert "mine): <b>=$x$ wins" in headline
    assert "word_order): SOV wins" in headline
    assert "in 2 of the 2 UD languages" in headline
    languages = pl.read_csv(out / "tables" / "ud.csv")
    assert languages["verdict"].to_list() == ["match", "outside the hypothesis space", "match"]
    page = (out / "report.html").read_text()
    assert "<b>=$x$" not in page
    assert str(tmp_path) not in page

    strings = typolearn("grammar", "strings", english, "--language", "sov", "--json").stdout
    expected = infer(json.loads(strings), "word_order", precision=0.02)
    results = pl.read_csv(out / "results.csv", infer_schema_length=None)
    own = results.filter(part="corpus", corpus="verb-final", metric="posterior")
    assert dict(own.select("outcome", "value").rows()) == expected.posterior
    runs = mlflow_runs(out)
    metrics = runs["corpus: verb-final, word_order"].data.metrics
    assert metrics["posterior/SOV"] == expected.posterior["SOV"]
    assert {"error/SOV", "swap_rate", "mean_swap_rate", "spread", "trips"} <= metrics.keys()
    assert {run.info.status for run in runs.values()} == {"FINISHED"}
    assert "curve: Eve, mine" in runs

    more = typolearn(*run, *options("curves.samples=4"), cwd=tmp_path).stderr
    assert "Running 2 of 13" in more
    assert "Counting" not in more


@pytest.mark.slow
def test_a_failure_is_told_everywhere_and_stops_nothing_else(ray_address, typolearn, tmp_path):
    (tmp_path / "hard.json").write_text(json.dumps(ENGLISH))
    (tmp_path / "easy.txt").write_text("np v\nnp v np\n")
    changes = options(
        "corpus.path=[hard.json, easy.txt]",
        "paper.figures=false",
        "curves.samples=0",
        "precision=0.0001",
        "max_rounds=5",
        "resources.cpus=1",
    )
    out = tmp_path / "out"
    run = ("run", "noisy-grammar", "--out", out, "--address", ray_address, *changes)
    done = typolearn(*run, status=1, cwd=tmp_path)
    assert "hard.json, word_order failed" in done.stderr
    assert "easy.txt (2 strings, word_order): SVO wins" in done.stdout
    assert "1 inference failed and gave no posterior" in (out / "report.html").read_text()
    hard = pl.read_csv(out / "results.csv").filter(corpus="hard.json")
    assert "posterior" not in hard["metric"]
    assert hard.filter(metric="converged")["value"].to_list() == [0]
    failed = mlflow_runs(out)["corpus: hard.json, word_order"]
    assert failed.info.status == "FAILED"
    assert "swap_rate" in failed.data.metrics
    assert "posterior/SVO" not in failed.data.metrics
    assert "1 failed, 1 done" in typolearn("status", out).stdout

    for path in (out / "inferences").iterdir():
        path.unlink()
    assert "Not finished: 2 inferences" in typolearn("report", out).stdout
