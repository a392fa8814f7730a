"""A corpus of strings from a file: JSON counts, a table, or one string a line."""

import csv
import io
import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from typolearn.corpus import files
from typolearn.errors import InputError
from typolearn.grammar.model import spelled

_Rows = Iterator[tuple[str, object, str]]  # a string, its count as written, and where it stands


def read(path: str | Path) -> dict[str, int]:
    """Each string's count. `-` is standard input; repeated entries add up."""
    if str(path) == "-":
        name, plain_name, binary = "standard input", "", sys.stdin.buffer
    elif Path(path).is_dir():
        raise InputError(f"{path}: a corpus of strings is one file, and this is a folder.")
    else:
        source, *others = files.find([str(path)])
        if others:
            raise InputError(f"{path}: a corpus of strings is one file, and this names several.")
        name, plain_name, binary = str(path), source.plain_name, source.open()
    corpus: Counter[str] = Counter()
    try:
        with io.TextIOWrapper(binary, encoding="utf-8-sig") as text:
            for string, count, place in _rows(text, name, Path(plain_name).suffix.lower()):
                corpus[" ".join(spelled(string))] += _count(string, count, place)
    except UnicodeDecodeError:
        raise InputError(f"{name}: not UTF-8 text. Save it as UTF-8.") from None
    if not corpus.total():
        raise InputError(f"{name}: no strings.")
    return dict(corpus)


def _rows(text: Iterable[str], name: str, suffix: str) -> _Rows:
    lines = ((number, line) for number, line in enumerate(text, 1) if line.strip(" \t\n,;"))
    if (first := next(lines, None)) is None:
        return
    number, head = first
    if suffix == ".json" or head.lstrip().startswith("{"):
        yield from _json("\n" * (number - 1) + head + "".join(text), name)
        return
    for delimiter in "\t,;":
        if columns := _columns(_fields(head, delimiter, f"{name}:{number}")):
            string, count, has_header = columns
            for number, line in lines if has_header else chain([first], lines):
                fields = _fields(line, delimiter, place := f"{name}:{number}")
                if len(fields) <= max(string, count):
                    raise InputError(f"{place}: expected a string and its count.")
                yield fields[string], fields[count], place
            return
    if suffix in (".csv", ".tsv") and any(delimiter in head.strip() for delimiter in "\t,;"):
        raise InputError(f"{name}:{number}: a table needs the columns 'string' and 'count'.")
    for line, repeats in Counter(line for _, line in chain([first], lines)).items():
        yield line, repeats, name


def _json(text: str, name: str) -> _Rows:
    try:
        pairs = json.loads(text, object_pairs_hook=tuple)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}:{error.lineno}: not valid JSON: {error.msg}.") from None
    except RecursionError:
        pairs = None
    if not isinstance(pairs, tuple):
        raise InputError(f'{name}: expected strings with their counts, such as {{"np v": 3}}.')
    return ((string, count, name) for string, count in pairs)


def _fields(line: str, delimiter: str, place: str) -> list[str]:
    try:
        return [field.strip() for field in next(csv.reader([line], delimiter=delimiter))]
    except csv.Error as error:
        raise InputError(f"{place}: {error}.") from None


def _columns(fields: list[str]) -> tuple[int, int, bool] | None:
    """If this line begins a table: its string and count columns, and whether it is a header."""
    names = [field.lower() for field in fields]
    if "string" in names and "count" in names:
        return names.index("string"), names.index("count"), True
    if len(fields) == 2 and any(field.isdecimal() for field in fields):
        return (0, 1, False) if fields[1].isdecimal() else (1, 0, False)
    return None


def _count(string: str, written: object, place: str) -> int:
    try:
        count = float(str(written))
    except ValueError:
        count = -1
    if count < 0 or not float(count).is_integer():
        raise InputError(
            f"{place}: the count of {string!r} must be a whole number from 0, not {written!r}."
        )
    return int(count)
