import io
import math

import numpy as np
import pytest
import torch

from typolearn.learners import together
from typolearn.learners.rows import lay_out
from typolearn.learners.run import Run

both = pytest.mark.parametrize("kind", ["gpt2", "bert"])


def finished(run):
    while not run.ended:
        run.advance()
    run.conclude()
    return run


def values(run, metric):
    return [value for _, name, value in run.history if name == metric]


class Keeper:
    def __init__(self, settings, splits, failing_at=None):
        self.made, self.failing_at = (settings, splits), failing_at
        self.run = self.error = None
        self.checkpoints = 0

    def open(self):
        return Run(*self.made)

    def evaluated(self, run):
        if run.step == self.failing_at:
            raise OSError("no space")

    def progress(self, run):
        torch.rand(3)  # whatever else uses the global generator

    def checkpoint(self, run):
        self.checkpoints += 1

    def finish(self, run):
        self.run = run

    def fail(self, error):
        self.error = error


@both
def test_a_resumed_run_equals_an_uninterrupted_one(settings, splits, kind):
    chosen = settings(kind, steps=30)  # past the end of the first epoch
    first, file = Run(chosen, splits), io.BytesIO()
    while first.step < 13:
        first.advance()
    first.save(file)
    resumed = Run(chosen, splits)
    resumed.restore(io.BytesIO(file.getvalue()))
    finished(first), finished(resumed)
    assert resumed.history == first.history
    assert all(map(torch.equal, resumed.learner.parameters(), first.learner.parameters()))


def test_a_run_does_not_depend_on_its_neighbours_or_their_failure(settings, splits):
    wanted = [settings("bert"), settings("gpt2"), settings("gpt2", seed=2)]
    keepers = [Keeper(each, splits) for each in wanted]
    failing = Keeper(settings("bert", seed=3), splits, failing_at=4)
    together.train([failing, *keepers], at_once=3, checkpoint_seconds=1e-9)
    alone = [finished(Run(each, splits)).history for each in wanted]
    assert [keeper.run.history for keeper in keepers] == alone
    assert alone[1] != alone[2]
    assert all(keeper.checkpoints for keeper in keepers)
    assert (str(failing.error), failing.run) == ("no space", None)


@both
def test_a_seed_gives_every_language_the_same_start(settings, splits_in, kind):
    runs = [Run(settings(kind), splits_in(backwards)) for backwards in (False, True)]
    assert all(map(torch.equal, *(run.learner.parameters() for run in runs)))
    orders = [finished(run)._order[1] for run in runs]
    assert np.array_equal(*orders)
    assert values(runs[0], "unigram_loss") == pytest.approx(values(runs[1], "unigram_loss"))


@both
def test_loss_is_summed_and_divided_once(settings, splits, kind):
    run = finished(Run(settings(kind), splits))
    text, learner = splits.train, run.learner.eval()
    singly = [
        learner(lay_out(learner.examples(text, text.starts, np.array([n]), None)))
        for n in range(text.sentences)
    ]
    expected = sum(total.item() for total, _ in singly) / sum(int(count) for _, count in singly)
    assert run.loss(text) == run.loss(text) == pytest.approx(expected, rel=1e-6)


def test_a_step_with_nothing_masked_stays_finite(settings, splits):
    run = finished(Run(settings("bert", batch=1, mask_rate=0.02), splits))
    assert all(math.isfinite(value) for _, _, value in run.history)


def test_the_test_loss_is_that_of_the_best_validation_checkpoint(settings, splits):
    few = type(splits)(splits.test, splits.validation, splits.validation)
    run = finished(Run(settings("gpt2", steps=200, evaluations=10, learning_rate=1e-2), few))
    curve = values(run, "validation_loss")
    assert min(curve) < curve[-1]  # it has overfitted its fifty sentences
    assert run.history[-1] == (20 * int(np.argmin(curve)), "test_loss", min(curve))


def test_divergence_ends_a_run_without_a_test_loss(settings, splits):
    keeper = Keeper(settings("gpt2", learning_rate=1e30), splits)
    together.train([keeper])
    assert keeper.run.diverged
    assert keeper.run.step < 12
    assert not values(keeper.run, "test_loss")


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "precision"), [("gpt2", "fp32"), ("gpt2", "bf16")])
def test_it_learns(settings, splits, kind, precision):
    chosen = settings(kind, steps=300, learning_rate=5e-3, precision=precision)
    run = finished(Run(chosen, splits))
    assert values(run, "test_loss")[0] < 0.8 * values(run, "unigram_test_loss")[0]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@both
def test_graphed_steps_equal_eager_ones(settings, splits, kind):
    from accelerate.state import AcceleratorState

    curves = []
    for gpu in (False, True):
        AcceleratorState._reset_state(reset_partial_state=True)
        run = finished(Run(settings(kind, steps=60, dropout=0.0), splits, gpu))
        curves.append(values(run, "validation_loss"))
    AcceleratorState._reset_state(reset_partial_state=True)
    assert 0 < len(run.update.graphs) < 30
    assert curves[1] == pytest.approx(curves[0], rel=1e-3)
