"""Whole jobs, through the command, on real Ray and real MLflow."""

import ipaddress
import json
import os
import re
import subprocess
import sys
from types import SimpleNamespace

import polars as pl
import psutil
import pytest

from typolearn.runner import corpora, inputs, jobfile, stages, sweep, translations
from typolearn.runner.cluster import Cluster
from typolearn.runner.job import TrainingJob
from typolearn.runner.storage import Folder
from typolearn.runner.tracking import Mirror

pytestmark = pytest.mark.ray
COMMAND = [sys.executable, "-m", "typolearn"]
LONGER = ("training.steps=200", "checkpoint_seconds=0.5", "resources.cpus=2")


def mlflow_runs(out, name="demo"):
    mirror = Mirror(Folder.at(out), name, pytest.fail)
    assert mirror.page()
    return mirror.client, mirror.client.search_runs([mirror.id])


def test_by_default_nothing_listens_or_calls_beyond_loopback(program, tiny, tmp_path):
    """The job runs with no network at all, and every address that it tries is recorded."""
    log = tmp_path / "calls"
    isolated = [program("unshare"), "--map-root-user", "--net", "sh", "-c"]
    isolated += [f'{program("ip")} link set lo up && exec "$@"', "-"]
    traced = [program("strace"), "-f", "--seccomp-bpf", "-qq", "-o", log]
    traced += ["-e", "trace=bind,connect,sendto,sendmsg,sendmmsg", "-e", "signal=none", "-s", "0"]
    (tmp_path / "my projects").symlink_to(sys.prefix)  # a space in the interpreter's path, too
    python = tmp_path / "my projects" / os.path.relpath(sys.executable, sys.prefix)
    job = [
        python,
        *COMMAND[1:],
        "demo",
        "--out",
        tmp_path / "out",
        *tiny("seeds=1", "languages=original"),
    ]
    # Nothing else, since MLflow turns its telemetry off wherever a variable hints at a test.
    plain = {key: os.environ[key] for key in ("PATH", "HOME")}
    done = subprocess.run(
        [*isolated, *traced, *job], capture_output=True, text=True, env=plain, timeout=600
    )
    assert done.returncode == 0, done.stderr
    found = re.findall(r'htons\((\d+)\).*?(?:inet_addr\(|AF_INET6, )"([^"]+)"', log.read_text())
    assert len(found) > 20
    for port, address in set(found):
        assert port != "53"
        assert ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback, (address, port)
    assert not re.search(r"raylet|WARNING|INFO|pid=|╭", done.stdout + done.stderr)


@pytest.fixture(scope="module")
def killed_and_resumed(typolearn, tiny, gate, wait_for, tmp_path_factory):
    """The driver is killed with the first seed's runs done, and the second's halfway."""
    out = tmp_path_factory.mktemp("job") / "with space"
    arguments = ["demo", "--out", out, *tiny(*LONGER)]
    gate.hold(100, seeds=[2])
    first = subprocess.Popen([*COMMAND, *arguments], env=os.environ | gate.environment)

    def is_halfway():
        assert first.poll() is None
        steps = [json.loads(path.read_text())["step"] for path in out.glob("models/*/state.json")]
        return sorted(steps) == [100, 100, 200, 200] and len([*out.glob("models/*/*.pt")]) == 2

    try:
        wait_for(is_halfway)
        refusal = typolearn(*arguments, status=2).stderr
        children = psutil.Process(first.pid).children(recursive=True)
    finally:
        first.kill()
    first.wait()

    def left():
        return [child for child in children if child.is_running() and child.status() != "zombie"]

    wait_for(lambda: not left(), 90)
    stopped = typolearn("status", out).stdout
    resumed = typolearn(*arguments)
    return SimpleNamespace(
        out=out, arguments=arguments, refusal=refusal, stopped=stopped, resumed=resumed
    )


def test_a_killed_job_resumes_to_the_results_of_an_undisturbed_one(
    killed_and_resumed, in_process, tmp_path
):
    job = killed_and_resumed
    assert "another job is running there" in job.refusal
    assert len(re.findall(r"seed 2 +stopped +100/200", job.stopped)) == 2
    assert "Training 2 of 4 runs" in job.resumed.stderr
    undisturbed = in_process(tmp_path, *LONGER)
    undisturbed.train()
    expected = [
        (run.cell.language, "gpt2", run.cell.settings.seed, *row)
        for run, state in zip(undisturbed.runs, undisturbed.states(), strict=True)
        for row in state.history
    ]
    results = pl.read_csv(job.out / "results.csv")
    assert results.filter(~pl.col("metric").str.contains("bits_per")).rows() == expected
    assert not [*job.out.glob("models/*/checkpoint.pt"), *job.out.glob("*ray")]


def test_mlflow_has_one_run_per_seed_and_no_step_twice(killed_and_resumed):
    client, runs = mlflow_runs(killed_and_resumed.out)
    names = sorted((run.data.params["language"], run.data.params["seed"]) for run in runs)
    assert names == [(name, seed) for name in ("ov-reln-post", "vo-nrel-pre") for seed in "12"]
    for run in runs:
        curve = client.get_metric_history(run.info.run_id, "validation_loss")
        assert sorted(point.step for point in curve) == list(range(0, 201, 40))
        assert (run.info.status, run.data.params["training.steps"]) == ("FINISHED", "200")
        assert len(run.data.params["corpus.hash"]) == 16
    assert [a.path for run in runs for a in client.list_artifacts(run.info.run_id)] == [
        "report.html"
    ]


def test_a_finished_job_needs_no_ray_and_plans_only_what_is_new(killed_and_resumed, typolearn):
    job = killed_and_resumed
    again = typolearn(*job.arguments)
    assert "Ray" not in again.stderr
    assert again.stdout == job.resumed.stdout == typolearn("report", job.out).stdout
    more = ["--set", "seeds=3", "--set", "languages=[vo-nrel-pre, ov-reln-post, vo-reln-pre]"]
    assert "9 runs, 4 done." in typolearn("plan", *job.arguments, *more).stdout


def test_a_browser_opens_the_report_and_mlflows_comparison(killed_and_resumed, program):
    from playwright.sync_api import expect, sync_playwright

    out = killed_and_resumed.out
    _, runs = mlflow_runs(out)
    server = subprocess.Popen([*COMMAND, "ui", out], stdout=subprocess.PIPE, text=True)
    try:
        address = server.stdout.readline().strip()
        tree = psutil.Process(server.pid).children(recursive=True)
        listening = [c.laddr.ip for p in tree for c in p.net_connections() if c.status == "LISTEN"]
        assert set(listening) == {"127.0.0.1"}
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=program("chromium"),
                args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
            )
            page = browser.new_page(viewport={"width": 1400, "height": 1600})
            expect.set_options(timeout=60_000)
            page.goto((out / "report.html").as_uri())
            expect(page.locator(".answer").first).to_contain_text("test loss")
            page.goto(address)
            expect(page.get_by_text("ov-reln-post gpt2 seed 2").first).to_be_visible()
            ids, experiment = [run.info.run_id for run in runs], [runs[0].info.experiment_id]
            query = f"runs={json.dumps(ids)}&experiments={json.dumps(experiment)}"
            page.goto(f"{address.partition('#')[0]}#/compare-runs?{query}")
            for text in ("Comparing 4 Runs", "validation_loss", "test_loss", "ov-reln-post"):
                expect(page.locator("body")).to_contain_text(text)
    finally:
        server.terminate()
        server.wait()
    assert not psutil.wait_procs(tree, timeout=30)[1]


def test_one_failed_run_stops_no_other_and_fails_the_job(ray_address, typolearn, tiny, tmp_path):
    changes = "seeds=1", "learners=[bert, gpt2]", "training.learning_rate=[1.0e+30, 0.01]"
    arguments = tiny(*changes, "languages=original", "resources.cpus=1")
    done = typolearn("demo", "--out", tmp_path, "--address", ray_address, *arguments, status=1)
    assert "original bert learning_rate=1e+30 seed 1 failed: its loss diverged" in done.stderr
    tested = pl.read_csv(tmp_path / "results.csv").filter(metric="test_loss")
    assert tested["learner", "training.learning_rate"].rows() == [("bert", 0.01), ("gpt2", 0.01)]
    statuses = sorted(run.info.status for run in mlflow_runs(tmp_path)[1])
    assert statuses == ["FAILED", "FAILED", "FINISHED", "FINISHED"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("resources.cpus=500", "resources.cpus is 500, but there are 4"),
        ("resources.gpus=99", "resources.gpus is 99"),
        ("training.threads=64", "training.threads is 64"),
        ("corpus.path=nowhere.mrg", "nowhere.mrg: no such file"),
        ("tokenizer.vocabulary=9000", "too small for tokenizer.vocabulary 9000"),
    ],
)
def test_an_impossible_job_is_refused_before_training(
    ray_address, typolearn, tiny, tmp_path, change, message
):
    done = typolearn("demo", "--out", tmp_path, "--address", ray_address, *tiny(change), status=2)
    assert message in done.stderr.splitlines()[-1]
    assert not (tmp_path / "models").exists()


def test_the_private_cluster_turns_away_a_client_without_its_token(
    ray_address, typolearn, tiny, tmp_path
):
    stranger = os.environ | {"RAY_AUTH_TOKEN": "0" * 64}
    arguments = "demo", "--out", tmp_path, "--address", ray_address, *tiny()
    assert "cannot join Ray" in typolearn(*arguments, status=2, env=stranger).stderr


@pytest.mark.parametrize("name", ["results.csv", "job.json"])
def test_someone_elses_results_are_not_overwritten(typolearn, tmp_path, name):
    (tmp_path / name).write_text('{"study": "mine"}')
    assert "not typolearn's" in typolearn("demo", "--out", tmp_path, status=2).stderr
    assert (tmp_path / name).read_text() == '{"study": "mine"}'


def test_four_workers_make_the_same_languages_as_one(ray_address, data, tmp_path):
    changes = f"corpus.path={data('ewt')}", f"pairs.path={data('blimp') / 'causative.jsonl'}"
    job = jobfile.check(TrainingJob, jobfile.load("function-words-small", changes))
    swept = sweep.expand(job)

    def words(cache, spread):
        given = inputs.ready(job, inputs.find(job, "ewt", swept.corpora["ewt"]), cache, spread)
        [corpus] = corpora.build(job, swept.languages["natural"], [given], cache, spread)
        assert len(corpus.shards) > 1
        wanted = [(corpus, language) for language in swept.languages.values()]
        return [
            [text.folder.read_table(name) for name in corpus.shards]
            for text in translations.build(wanted, cache, spread)
        ]

    with Cluster(ray_address, print) as cluster:
        spread = words(Folder.at(tmp_path / "four"), cluster.spread)
    assert len(spread) == 7
    assert spread == words(Folder.at(tmp_path / "one"), stages.here)


@pytest.mark.parametrize("zero", [0, 2])
def test_two_workers_give_the_results_of_one(
    ray_address, typolearn, tiny, in_process, tmp_path, zero
):
    changes = "model.dropout=0", "seeds=1", "languages=original", "learners=[gpt2, bert]"
    team = "resources.workers=2", f"resources.zero={zero}", "resources.cpus=2"
    arguments = tiny(*changes, *team, "checkpoint_seconds=0.01")
    typolearn("demo", "--out", tmp_path / "two", "--address", ray_address, *arguments)
    one = in_process(tmp_path / "one", *changes)
    one.train()
    two = in_process(tmp_path / "two", *changes).states()
    assert [state.status for state in two] == ["done", "done"]
    for ours, theirs in zip(two, one.states(), strict=True):
        assert [row[:2] for row in ours.history] == [row[:2] for row in theirs.history]
        values = [[row[2] for row in state.history] for state in (ours, theirs)]
        assert values[0] == pytest.approx(values[1], abs=1e-4)
        assert values[0] != values[1]  # the sums were taken in another order
