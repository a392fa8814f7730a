"""Which of the user's files a function opens while it runs.

Its source does not tell: the path may be computed, or come from an option or the environment.
An edit to such a file must still be noticed.
"""

import contextlib
import hashlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

_NEVER_THE_SAME = ("/proc/", "/sys/")
_watchers: list[set[str]] = []


@contextlib.contextmanager
def watched() -> Iterator[set[str]]:
    """Gathers the absolute paths that are opened for reading alone."""
    _listen()
    _watchers.append(opened := set[str]())
    try:
        yield opened
    finally:
        _watchers.pop()


def digests(paths: set[str]) -> dict[str, str]:
    """Of those that are the user's own files, as opposed to a library's or the system's."""
    own = (path for path in paths if is_users(path) and not path.startswith(_NEVER_THE_SAME))
    return {str(p): digest_of(p) for p in map(Path, own) if p.is_file() and p.suffix != ".pyc"}


def have_changed(read: dict[str, str]) -> bool:
    return digests(set(read)) != read


def digest_of(path: Path) -> str:
    found = path.stat()
    return _digest(path.absolute(), found.st_size, found.st_mtime_ns, found.st_ctime_ns)


@lru_cache(maxsize=1 << 16)
def _digest(path: Path, *version: int) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def is_users(path: str | None) -> bool:
    installed = (
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
        str(Path(__file__).parents[1]),
    )
    return isinstance(path, str) and not path.startswith(installed) and "site-packages" not in path


@cache
def _listen() -> None:
    """Once, since an audit hook cannot be removed."""

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if _watchers and event == "open":
            path, _, flags = arguments
            if not (isinstance(path, int) or flags & (os.O_WRONLY | os.O_RDWR)):
                _watchers[-1].add(str(Path(os.fsdecode(path)).absolute()))

    sys.addaudithook(note)
