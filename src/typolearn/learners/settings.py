"""What decides a run's result, apart from its text. A job file's keys are these fields."""

import math
from dataclasses import dataclass, field
from typing import Literal

from typolearn.errors import InputError

LEARNERS = ("gpt2", "bert")


def require(holds: bool, message: str) -> None:
    if not holds:
        raise InputError(message)


@dataclass(frozen=True)
class TokenizerSettings:
    type: Literal["unigram", "bpe"] = "unigram"
    vocabulary: int = 5000
    longest: int = 510
    """Sentences of more tokens are dropped. With its two markers, this fills BERT's positions."""

    def __post_init__(self) -> None:
        require(16 <= self.vocabulary <= 2**20, "tokenizer.vocabulary must be 16 to 1,048,576")
        require(4 <= self.longest <= 4096, "tokenizer.longest must be 4 to 4,096")


@dataclass(frozen=True)
class ModelSettings:
    layers: int = 2
    width: int = 128
    heads: int = 2
    feed_forward: int | None = None
    dropout: float = 0.1

    def __post_init__(self) -> None:
        if self.feed_forward is None:
            object.__setattr__(self, "feed_forward", 4 * self.width)
        for name in ("layers", "width", "heads", "feed_forward"):
            require(getattr(self, name) >= 1, f"model.{name} must be at least 1")
        require(self.width % self.heads == 0, "model.width must be a multiple of model.heads")
        require(0 <= self.dropout < 1, "model.dropout must be at least 0 and below 1")


@dataclass(frozen=True)
class TrainingSettings:
    epochs: int | None = None
    steps: int | None = None
    batch: int = 16
    block: int | None = None
    """Train on running text cut into blocks of this many tokens, instead of on sentences."""
    learning_rate: float = 1e-3
    warmup: float = 0.1
    weight_decay: float = 0.0
    clip: float = 1.0
    mask_rate: float = 0.15
    precision: Literal["fp32", "bf16"] = "fp32"
    evaluations: int = 10
    keep: Literal["best", "last"] = "best"
    threads: int = 1
    """A setting and not a resource, since the order of a sum changes its last bits."""

    def __post_init__(self) -> None:
        if self.epochs is None and self.steps is None:
            object.__setattr__(self, "epochs", 10)
        require(
            self.epochs is None or self.steps is None, "give training.epochs or .steps, not both"
        )
        for name in ("epochs", "steps", "batch", "block", "evaluations", "threads"):
            value = getattr(self, name)
            require(value is None or value >= 1, f"training.{name} must be at least 1")
        for name in ("learning_rate", "clip"):
            require(0 < getattr(self, name) < math.inf, f"training.{name} must be above 0")
        require(0 <= self.weight_decay < math.inf, "training.weight_decay must not be negative")
        require(0 <= self.warmup < 1, "training.warmup is a share of the steps, from 0 to below 1")
        require(0 < self.mask_rate < 1, "training.mask_rate must be between 0 and 1")
        require((self.block or 0) <= 4096, "training.block must be at most 4,096")

    def steps_per_epoch(self, sentences: int, tokens: int) -> int:
        """Running text has an end token after each sentence."""
        items = math.ceil((tokens + sentences) / self.block) if self.block else sentences
        return math.ceil(items / self.batch)

    def total_steps(self, sentences: int, tokens: int) -> int:
        return self.steps or (self.epochs or 0) * self.steps_per_epoch(sentences, tokens)

    def rate_at(self, step: int, total: int) -> float:
        """Linear warm-up and decay, as in Transformers. Steps count from 0."""
        warm = math.ceil(self.warmup * total)
        share = step / warm if step < warm else (total - step) / (total - warm)
        return self.learning_rate * share


@dataclass(frozen=True)
class RunSettings:
    learner: str = "gpt2"
    seed: int = 1
    tokenizer: TokenizerSettings = field(default_factory=TokenizerSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    training: TrainingSettings = field(default_factory=TrainingSettings)

    def __post_init__(self) -> None:
        require(
            self.learner != "bert" or self.training.block is None,
            "bert trains on sentences: set training.block to null for it",
        )

    @property
    def positions(self) -> int:
        """A model trained on blocks has no positions beyond them: it would never learn those."""
        return self.training.block or self.tokenizer.longest + 2

    @property
    def longest_scored(self) -> int:
        """Tokens, beside the markers that a sentence gets."""
        return self.positions - (2 if self.learner == "bert" else 1)
