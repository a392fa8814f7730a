"""Which of the three tree formats a file is in.

Its first lines decide, since treebanks go by many names (`02-21.10way.clean`, `train.txt`) and
`.conll` names two formats. The extension speaks for `.conllu`, and for a file that begins with a
mistake.
"""

import re

from typolearn.corpus.source import Source

_COMMENTS = r"(?:[ \t]*(?:(?:#|\*x\*|;;)[^\n]*)?\n)*+"
_BEGINNINGS = {
    "conllu": re.compile(
        _COMMENTS + r"\d+(?:[-.]\d+)?(?:\t[^\t\n]*){5}\t(?:\d+|_)(?:\t[^\t\n]*){3}$", re.M
    ),
    "columns": re.compile(_COMMENTS + r"\S+[ \t]+\d+[ \t]+0[ \t]+\S+[ \t]+\S+[ \t]+\([^\s*]*\*"),
    "brackets": re.compile(
        _COMMENTS + r"\s*\(\s*(?:[A-Z][^\s()]*\s*)?\(\s*[A-Z`'\"#$,.:-][^\sa-z()]*[\s(]"
    ),
}
_EXTENSIONS = {
    "conllu": re.compile(r"\.conll[ux](\.txt)?$"),
    "shards": re.compile(r"\.arrow$"),
    "columns": re.compile(r"(_skel|[._]conll)(\.txt)?$"),
    "brackets": re.compile(r"\.(mrg|ptb|penn|parse|trees?|psd)(\.txt)?$"),
}
_FIRST_BYTES = 1 << 16


def of(source: Source) -> str | None:
    """`conllu`, `brackets`, `columns` or `shards`, each a module here; None for other files."""
    if by_extension(source) in ("conllu", "shards"):
        return by_extension(source)
    with source.open() as stream:
        beginning = stream.read(_FIRST_BYTES).decode("utf-8-sig", "replace").replace("\r", "\n")
    found = (name for name, pattern in _BEGINNINGS.items() if pattern.match(beginning))
    return next(found, None) or by_extension(source)


def by_extension(source: Source) -> str | None:
    name = source.plain_name.lower()
    return next((format for format, pattern in _EXTENSIONS.items() if pattern.search(name)), None)
