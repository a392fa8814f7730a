"""A file's language and treebank, by the names that Universal Dependencies uses."""

import os
import re
from dataclasses import dataclass, field
from pathlib import PurePath

from typolearn.corpus.source import Source

_FOLDER = re.compile(
    r"UD_([^-.a-z0-9][^-.]*)(?:-([^-.]+))?.*"
)  # a download adds `-master` or `-r2.17`
_FILE = re.compile(r"(([a-z]{2,3})_[a-z0-9]+)-ud-.*")


@dataclass(frozen=True, order=True)
class Treebank:
    language: str
    name: str
    code: str | None = field(default=None, compare=False)  # the language's, from ISO 639


def treebank_of(source: Source) -> Treebank:
    """From the nearest folder like `UD_French-GSD`, else from a name like `fr_gsd-ud-test`.

    Any other folder counts as a language, and so does any other file that was named outright.
    """
    path = PurePath(os.path.normpath(PurePath(source.path, source.member or "")))
    file = _FILE.fullmatch(path.name)
    code = file[2] if file else None
    for folder in reversed(path.parent.parts):
        # `UD_Treebanks` is no language, if its files say which they are in.
        if (found := _FOLDER.fullmatch(folder)) and (found[2] or not file):
            return Treebank(found[1], "-".join(filter(None, found.groups())), code)
    if file:
        return Treebank(language_name(file[2]), file[1], code)
    stem = PurePath(source.plain_name).stem
    is_whole = source.named and stem.lower() not in ("train", "dev", "test")
    name = stem if is_whole else path.parent.name
    return Treebank(name, name)


def language_name(code: str) -> str:
    import iso639

    return iso639.Lang(code).name if iso639.is_language(code) else code
