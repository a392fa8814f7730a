"""One run's folder, as a worker keeps it: checkpoints, progress, and at last the model."""

import platform
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict

import torch
import transformers

from typolearn.errors import InputError
from typolearn.learners import together
from typolearn.learners.run import Run
from typolearn.learners.text import Splits
from typolearn.runner import pairs, scores, stages
from typolearn.runner.examiner import Examiner
from typolearn.runner.runs import Assignment
from typolearn.runner.state import State
from typolearn.runner.storage import PARTIAL, Folder
from typolearn.runner.tokens import Tokens

CHECKPOINT = "checkpoint.pt"
MOST_ATTEMPTS = 3


class Host:
    """The runs of one process. It needs no Ray."""

    def __init__(self, out: Folder, launch: str, gpu: bool = False, at_once: int = 1) -> None:
        self.out, self.launch, self.gpu, self.at_once = out, launch, gpu, at_once
        self.errors: dict[str, str] = {}
        """By run folder. These reach the driver even when the disk is full."""
        self._loaded: dict[str, Splits] = {}

    def train(self, assignments: Sequence[Assignment], checkpoint_seconds: float) -> dict[str, str]:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        together.train(self._keepers(assignments), self.at_once, checkpoint_seconds)
        return self.errors

    def splits(self, tokens: Tokens) -> Splits:
        """Runs in progress on the same text share one copy."""
        splits = self._loaded.pop(tokens.folder.path, None) or tokens.splits()
        self._loaded[tokens.folder.path] = splits
        if len(self._loaded) > self.at_once:
            del self._loaded[next(iter(self._loaded))]
        return splits

    def _keepers(self, assignments: Sequence[Assignment]) -> Iterator["FolderKeeper"]:
        """Ray restarts a process that died, and this finds the place where it was."""
        for assignment in assignments:
            state = State.of(self.out / assignment.folder, assignment.pairs_key)
            if state.launch != self.launch:
                state.launch, state.attempts = self.launch, 0
            elif state.status == "failed":
                continue
            if not state.settled:
                yield FolderKeeper(self, assignment, state)


class FolderKeeper:
    def __init__(self, host: Host, assignment: Assignment, state: State) -> None:
        self.host, self.assignment, self.state = host, assignment, state
        self.folder = host.out / assignment.folder
        self.clock = time.monotonic()
        self.examiner: Examiner | None = None

    def open(self) -> Run:
        state, gpu = self.state, self.host.gpu
        if state.attempts >= MOST_ATTEMPTS:
            raise InputError(f"its process died {state.attempts} times, perhaps for lack of memory")
        state.status, state.error, state.attempts = "running", None, state.attempts + 1
        state.save(self.folder)
        run = Run(self.assignment.cell.settings, self.host.splits(self.assignment.tokens), gpu)
        if state.trained:
            with self.folder.on_disk() as saved:
                run.adopt(saved, state.history)
        elif self.folder.has(CHECKPOINT):
            with self.folder.open(CHECKPOINT) as file:
                run.restore(file)
        state.parameters = run.learner.model.num_parameters()
        state.device = torch.cuda.get_device_name() if gpu else f"CPU ({platform.machine()})"
        if own := self.assignment.pairs:
            self.examiner = Examiner(run, own, self.assignment.tokens, self.folder)
        return run

    def evaluated(self, run: Run) -> None:
        if self.examiner and (key := self.assignment.pairs_key):
            earlier = [row for row in self.state.scores.get(key, []) if row[0] < run.step]
            self.state.scores[key] = earlier + self.examiner.evaluated()

    def progress(self, run: Run) -> None:
        started, self.clock = self.clock, time.monotonic()
        self.state.seconds += self.clock - started
        self.state.step, self.state.history = run.step, [(*row,) for row in run.history]
        self.state.save(self.folder)

    def checkpoint(self, run: Run) -> None:
        with self.folder.writing(CHECKPOINT) as file:
            run.save(file)
        self.state.attempts = 1  # only deaths without progress count against it

    def finish(self, run: Run) -> None:
        if not run.diverged:
            self._save_model(run)
            if self.examiner and (key := self.assignment.pairs_key):
                # The summary tables of the same pairs under another key are about to be replaced.
                own = scores.folder_of(self.folder, key)
                self.state.scored = [
                    k for k in self.state.scored if scores.folder_of(self.folder, k) != own
                ]
                self.progress(run)
                self.state.scores[key] = self.examiner.finish()
                self.state.scored.append(key)
        self.state.status = "diverged" if run.diverged else "done"
        self.progress(run)
        for name in self.folder.files():
            if name == CHECKPOINT or name.endswith(PARTIAL):
                self.folder.remove(name)

    def fail(self, error: Exception) -> None:
        expected = isinstance(error, InputError | OSError)
        message = str(error) if expected else f"{type(error).__name__}: {error}"
        self.state.status, self.state.error = "failed", message.splitlines()[0][:300]
        self.host.errors[self.assignment.folder] = self.state.error
        with suppress(OSError):
            self.state.save(self.folder)
            self.folder.write("error.txt", "".join(traceback.format_exception(error)))

    def _save_model(self, run: Run) -> None:
        text, stamp = self.assignment.text, {"format": stages.FORMAT}
        if not self.state.trained:
            with self.folder.receiving() as scratch:
                run.learner.model.save_pretrained(scratch)
                tokenizer = self.assignment.tokens.tokenizer()
                run.learner.stock_tokenizer(tokenizer).save_pretrained(scratch)
        language = pairs.language_file(text, self.assignment.pairs, self.folder)
        self.folder.write_json("language.json", stamp | language)
        self.folder.write_json("settings.json", stamp | asdict(run.settings))
        self.folder.remove("error.txt")
        self.state.trained = True
        self.progress(run)
