"""Perkins and Hunter's fixed corpora, and the results that they published for them."""

import json
from pathlib import Path
from typing import Any


def corpora() -> dict[str, dict[str, int]]:
    """Named by language and size, such as `english_50`, `japanese_case_50` and `coin_126`."""
    return _content()["corpora"]


def published() -> dict[str, dict[str, dict[str, float]]]:
    """By model, corpus and grammar: the authors' mean of ten chains, which is not a posterior."""
    return _content()["published"]


def _content() -> dict[str, Any]:
    return json.loads(Path(__file__).with_name("paper.json").read_text(encoding="utf-8"))
