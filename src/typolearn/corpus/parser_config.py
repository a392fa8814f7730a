"""Which Stanza parser to use. Apart from `parser`, so that checking a job does not load torch."""

from dataclasses import dataclass, field, fields

from typolearn.errors import InputError


@dataclass(frozen=True)
class ParserTraining:
    """The size of a parser trained on a treebank. The defaults take a few minutes on one core."""

    sentences: int = 12_000  # at most; they are sampled from the whole treebank
    held_out: int = 400  # further sentences, on which accuracy is measured
    width: int = 64
    tokenizer_steps: int = 1000
    tagger_steps: int = 1400
    parser_steps: int = 2000

    def __post_init__(self) -> None:
        for setting in fields(self):
            least = 8 if setting.name in ("sentences", "width") else 1
            if getattr(self, setting.name) < least:
                raise InputError(f"parser.training.{setting.name} must be at least {least}")


TINY = ParserTraining(
    sentences=800, held_out=60, width=32, tokenizer_steps=200, tagger_steps=150, parser_steps=150
)
"""For tests and trials only."""


@dataclass(frozen=True)
class ParserConfig:
    language: str = "en"  # Stanza's code; a parser trained here has no use for it
    package: str = "default"
    folder: str | None = None
    """Stanza's models, or a parser trained here. If given, nothing is ever downloaded."""
    treebank: str | None = None
    """Train a parser on this first, with `parser_training.train`, and name its `folder`."""
    training: ParserTraining = field(default_factory=ParserTraining)
    longest: int = 200
    """Sentences of more words are dropped, since parsing takes memory by the square of length."""

    def __post_init__(self) -> None:
        if not 1 <= self.longest <= 1000:
            raise InputError("parser.longest must be 1 to 1,000")
