import importlib
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch

from typolearn.languages import catalog
from typolearn.learners.settings import TokenizerSettings

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
WITHOUT_LOOPS = ("function_words", "impossible")  # in transform.py
ON_A_BARE_IMAGE = f"""
import runpy, sys
from importlib.machinery import PathFinder

ABSENT = '''conllu deepspeed matplotlib minicons mlflow nltk numba pandas polars pooch pydantic ray
ruamel scipy sklearn stanza statsmodels'''.split()

class Finder(PathFinder):
    @classmethod
    def find_spec(cls, name, *rest):
        return None if name in ABSENT else super().find_spec(name, *rest)

sys.meta_path[sys.meta_path.index(PathFinder)] = Finder
sys.path.insert(0, {str(BENCHMARKS)!r})
runpy.run_module("gpu", run_name="__main__")
"""


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module


@pytest.mark.slow
def test_the_gpu_command_runs_on_a_bare_image(data, tmp_path):
    (tmp_path / "gum" / "dep").mkdir(parents=True)
    (tmp_path / "blimp").mkdir()
    for folder, name in (("gum/dep", "GUM_bio_*.conllu"), ("blimp", "causative.jsonl")):
        root = data(folder.split("/")[0]).parent
        for path in sorted((root / folder).glob(name))[:8]:
            (tmp_path / folder / path.name).symlink_to(path)
    command = [sys.executable, "-c", ON_A_BARE_IMAGE, tmp_path, "--tiny"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("| Tiny, on a CPU") == 4
    assert "against padded" in done.stdout


@pytest.mark.slow
def test_our_curve_lies_within_trainers_seeds_and_a_wrong_one_does_not(data, script):
    training, curves = script("training"), script("curves")
    torch.set_num_threads(1)
    sentences = (words for words in training.sentences_of(data("ewt")) if len(words) < 12)
    corpus = training.Corpus(islice(sentences, 1500), TokenizerSettings(vocabulary=300))
    settings = training.settings_of("gpt2", 5e-3, 300, layers=1, width=32)
    settings = training.with_training(settings, steps=80, evaluations=2)
    splits = corpus.splits(settings.training, validation_batches=9)
    expected = curves.over_seeds(curves.plain, settings, 5, corpus.pieces, splits)

    def furthest(**changes):
        changed = training.with_training(settings, **changes)
        found = curves.over_seeds(curves.ours, changed, 5, splits)
        return np.abs(curves.distances(found, expected)).max()

    assert furthest(precision="fp32") < curves.ALLOWED
    assert furthest(precision="bf16") < curves.ALLOWED
    assert furthest(learning_rate=1e-3) > curves.ALLOWED


@pytest.mark.slow
@pytest.mark.parametrize("family", [name for name in catalog.FAMILIES if name not in WITHOUT_LOOPS])
def test_a_family_gives_what_its_plain_loop_gives(data, script, tmp_path, family):
    sentences = (data("ewt") / "en_ewt-ud-dev.conllu").read_text(encoding="utf-8").split("\n\n")
    path = tmp_path / "some.conllu"
    path.write_text("\n\n".join(sentences[:-1:4]) + "\n\n", encoding="utf-8")
    for name in catalog.FAMILIES[family]:
        *_, compared = script("transform").measure(path, name)
        assert compared.endswith(" sentences")


def test_a_missed_must_or_a_failed_check_fails_the_command(script, capsys):
    ratios = script("ratios")

    def unequal(_):
        raise AssertionError

    groups = {
        "quick": lambda _: [(ratios.Target(2, 5), ratios.Row("quick", 6, 2))],
        "slow": lambda _: [(ratios.Target(2, 0.5, at_most=True), ratios.Row("slow", None, 3))],
        "unequal": unequal,
    }
    for names, status in ((["quick"], 0), (["slow"], 1), (["unequal", "quick"], 1)):
        with pytest.raises(SystemExit, match=str(status)):
            ratios.show(groups, names, None)
    printed = capsys.readouterr().out
    assert printed.count("| quick | 6 s | 2 s | 3x | 2x | 5x | must |") == 2
    assert "| ≤ 2 s | ≤ 0.5 s | MISSED |" in printed
    assert "FAILED" in printed
