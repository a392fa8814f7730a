"""What a run will take, from its settings and the size of its text. Needs no torch."""

from typolearn.learners.settings import RunSettings

# A step's fixed cost in Python and the optimizer, as so many more tokens and operations.
_OPTIMIZER_TOKENS = 30
_PYTHON_OPERATIONS = 1e8


def body_parameters(settings: RunSettings) -> int:
    model = settings.model
    return model.layers * model.width * (4 * model.width + 2 * (model.feed_forward or 0))


def parameters(settings: RunSettings) -> int:
    """Without biases and norms."""
    embedded = settings.tokenizer.vocabulary + settings.positions
    return body_parameters(settings) + embedded * settings.model.width


def tokens_per_step(settings: RunSettings, sentences: int, tokens: int) -> float:
    training = settings.training
    return (tokens + sentences) / training.steps_per_epoch(sentences, tokens)


def work(settings: RunSettings, sentences: int, tokens: int) -> float:
    """Arithmetic operations, roughly. Good for weighing one run against another."""
    labelled = settings.training.mask_rate if settings.learner == "bert" else 1.0
    output = labelled * settings.tokenizer.vocabulary * settings.model.width
    step = (
        6 * tokens_per_step(settings, sentences, tokens) * (body_parameters(settings) + output)
        + 6 * _OPTIMIZER_TOKENS * parameters(settings)
        + _PYTHON_OPERATIONS * settings.model.layers
    )
    return step * settings.training.total_steps(sentences, tokens)
