"""The one exception that means "your input", as opposed to "our bug"."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A user's mistake, in one or two lines that name the file, line or key."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that follows "unknown NAME": the nearest known name, or all of them."""
    names = sorted(known)
    nearest = get_close_matches(name, names, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(names)}."
