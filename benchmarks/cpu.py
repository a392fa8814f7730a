"""Every kind of work on one core, as a ratio to its peer, with the results checked equal.

    python benchmarks/cpu.py DATA [--rows NAME...] [--parser FOLDER]

DATA holds ewt/, gum/ (with dep/ and const/), ud/, blimp/ and wikipedia/wikitext-2-raw/.
The sweep is in wall time, so the machine must have nothing else to do.
The row `pseudo-likelihood` downloads BERT, and runs only when it is named.
"""

import os
import statistics
import tempfile
from functools import cache

import commands
import ratios
from ratios import Row, Target

TRANSFORMATION = Target(5, 20)


@cache
def _corpus(data):
    import training

    return training.Corpus(training.sentences_of(data / "gum" / "dep"))


def _training(name, settings, options, **steps):
    import training

    *times, remark = training.measure(training.Work(settings, **steps), _corpus(options.data))
    return Row(name, *times, remark, "ms")


def bert(options):
    from training import settings_of

    name, steps = "BERT, 2 layers of width 128, a step", {"warm": 100, "timed": 400, "trial": 12}
    yield Target(2.5, 5), _training(name, settings_of("bert"), options, **steps)


def gpt2(options):
    """Most of its step is an output layer that cannot be skipped, so it has the general goal."""
    from training import settings_of

    name, steps = "GPT-2, 2 layers of width 128, a step", {"warm": 60, "timed": 200, "trial": 12}
    yield Target(2, 5), _training(name, settings_of("gpt2"), options, **steps)


def paper_bert(options):
    from training import PAPER_BERT

    name, steps = "BERT, the word-order paper's size, a step", {"warm": 3, "timed": 20, "trial": 2}
    yield Target(1.5, 2.5), _training(name, PAPER_BERT, options, **steps)


def scores(options):
    import scoring

    blimp = options.data / "blimp"
    model = scoring.untrained(list(scoring.sentences_of(blimp)))
    sentences = list(scoring.sentences_of(blimp, paradigms=2))
    found = scoring.measure(*model, sentences, scoring.minicons, [16, 32, 64])
    yield Target(2.5, 4), Row("Scoring BLiMP with GPT-2", *found)


def pseudo_likelihood(options):
    import scoring

    model = scoring.named("google-bert/bert-base-uncased")
    sentences = list(scoring.sentences_of(options.data / "blimp", paradigms=4, pairs=60))
    found = scoring.measure(*model, sentences, scoring.minicons, [2, 4, 8, 16])
    yield Target(2.5, 4), Row("Pseudo-log-likelihood with BERT base", *found)


def reads(options):
    import reading

    for name in ("ewt", "gum/dep"):
        yield (
            Target(10, 25),
            Row(f"CoNLL-U to Arrow: {name}", *reading.measure(options.data / name)),
        )


def transforms(options):
    import function_words
    import transform

    for name in ("ewt", "gum/dep", "gum/const"):
        yield TRANSFORMATION, Row(f"ov-reln-post: {name}", *transform.measure(options.data / name))
    for name, *seconds in function_words.measure(options.data / "ewt" / "en_ewt-ud-train.conllu"):
        yield TRANSFORMATION, Row(f"{name}: ewt's training file", *seconds)


def families(options):
    """Each family's row is that of its worst ratio."""
    import transform

    from typolearn.languages import catalog

    for family, names in catalog.FAMILIES.items():
        if family != "function_words":
            rows = [Row(name, *transform.measure(options.data / "ewt", name)) for name in names]
            worst = min(rows, key=TRANSFORMATION.figure)
            work = f"{family.replace('_', '-')}, the worst of {len(rows)} on ewt: {worst.work}"
            yield TRANSFORMATION, worst._replace(work=work)


def typologies(options):
    import typology

    for name in ("ud", "gum/dep"):
        yield TRANSFORMATION, Row(f"Typology: {name}", *typology.measure(options.data / name))


def parses(options):
    import parsing

    from typolearn.corpus import parser_config, parser_training

    with tempfile.TemporaryDirectory() as scratch:
        folder = options.parser or f"{scratch}/parser"
        if not options.parser:
            parser_training.train([options.data / "ewt"], folder, parser_config.TINY)
        found = parsing.measure(options.data / "wikipedia/wikitext-2-raw/wiki.test.raw", folder)
    yield Target(1.5, 3), Row("Parsing WikiText", *found)


def grammars(options):
    import grammar

    protocol, fifty, large = grammar.measure()
    yield Target(450, 1000), Row("Noisy grammar, the paper's protocol", *protocol)
    yield Target(2000, 10_000), Row("Noisy grammar, 50 strings to within 0.01", *fifty)
    yield Target(10, 2, at_most=True), Row("100,000 strings to within 0.02, against 50", *large)


def start_up(options):
    with tempfile.TemporaryDirectory() as scratch:
        short = [*commands.COMMANDS["transform"], commands.repeated(options.data, 0, scratch)]
        for name, arguments, target in [
            ("--help", [*commands.TYPOLEARN, "--help"], (0.5, 0.2)),
            ("languages", [*commands.TYPOLEARN, "languages"], (0.5, 0.2)),
            ("transform, ten lines", short, (2, 0.5)),
        ]:
            seconds = statistics.median(commands.cost(*arguments)[0] for _ in range(5))
            yield Target(*target, at_most=True), Row(f"typolearn {name}", None, seconds)


def memory(options):
    with tempfile.TemporaryDirectory() as scratch:
        paths = [commands.repeated(options.data, times, scratch) for times in (1, 10)]
        for name in ("transform", "typology", "stages"):
            (short, small), (long, large) = (
                commands.cost(*commands.COMMANDS[name], path) for path in paths
            )
            remark = f"{long / short:.1f} times the time"
            row = Row(f"Peak memory, 10 x ewt against ewt: {name}", small, large, remark, "MB")
            yield Target(1.5, 1.5, at_most=True), row


def sweeps(options):
    import sweep

    found = sweep.measure(options.data / "gum" / "const", options.cpus, options.set)
    yield Target(0.9, 0.97), Row("A sweep through typolearn run", *found)


USUAL = {
    "start-up": start_up,
    "memory": memory,
    "reading": reads,
    "transform": transforms,
    "families": families,
    "typology": typologies,
    "grammar": grammars,
    "parsing": parses,
    "bert": bert,
    "paper-bert": paper_bert,
    "gpt2": gpt2,
    "scoring": scores,
    "sweep": sweeps,
}
GROUPS = USUAL | {"pseudo-likelihood": pseudo_likelihood}

if __name__ == "__main__":
    parser = ratios.command(__doc__, GROUPS)
    parser.add_argument("--parser", help="a parser's folder; without one, a tiny one is trained")
    parser.add_argument("--cpus", type=int, default=2, help="for the sweep")
    parser.add_argument("--set", nargs="+", default=["training.epochs=5"], help="for the sweep")
    options = parser.parse_args()
    os.environ |= commands.ONE_THREAD  # before any library that reads it is imported
    ratios.show(GROUPS, options.rows or USUAL, options)
