"""Work that is done once: a folder named by a hash of its inputs, and marked complete last."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from pathlib import Path, PurePath
from typing import Any, Protocol

import typolearn
from typolearn.corpus.source import Source
from typolearn.errors import InputError
from typolearn.languages import own_reads
from typolearn.languages.language import Language
from typolearn.runner.storage import Folder

FORMAT = 1
MARKER = "complete.json"
UNFORESEEN = "unforeseen"

Task = Callable[..., Any]


class Spread(Protocol):
    def __call__(self, doing: str, tasks: Sequence[Task], tool: Task | None = None) -> list[Any]:
        """Run tasks, somewhere, and give their results in order.

        A `tool` is costly to make. Each worker makes it once, and hands it to its tasks.
        """


class NotDoneError(Exception):
    """A stage is not in the cache, and the caller asked only to look."""


@dataclass(frozen=True)
class Stage:
    folder: Folder
    tasks: Sequence[Task]
    gather: Callable[[list[Any]], dict[str, Any]]
    """From the tasks' results to the JSON that the marker keeps."""
    languages: Sequence[Language] = ()
    """Those that its tasks run. It is done again if a file changes that they turned out to read."""


def complete(doing: str, stages: Sequence[Stage], spread: Spread) -> list[dict[str, Any]]:
    """Each stage's facts. The tasks of all that are missing are spread together."""
    distinct = {stage.folder.path: stage for stage in stages}
    facts = {path: read_stamped(stage.folder, MARKER) for path, stage in distinct.items()}
    missing = [
        stage
        for path, stage in distinct.items()
        if facts[path] is None or own_reads.have_changed(facts[path].get(UNFORESEEN, {}))
    ]
    if missing:
        tasks = [
            partial(_perform, task, stage.languages, facts[stage.folder.path] and stage.folder)
            for stage in missing
            for task in stage.tasks
        ]
        results = iter(spread(doing, tasks))
        for stage in missing:
            own = list(islice(results, len(stage.tasks)))
            gathered = stage.gather([result for result, _ in own])
            if read := {path: digest for _, files in own for path, digest in files.items()}:
                gathered = gathered | {UNFORESEEN: read}
            stage.folder.write_json(MARKER, {"format": FORMAT} | gathered)
            facts[stage.folder.path] = read_stamped(stage.folder, MARKER)
    return [facts[stage.folder.path] for stage in stages]


def _perform(
    task: Task, languages: Sequence[Language], stale: Folder | None
) -> tuple[Any, dict[str, str]]:
    """A stale marker goes first, or an edit that was undone would leave a mix of two results."""
    if stale:
        stale.remove(MARKER)
    return task(), {k: v for language in languages for k, v in language.unforeseen().items()}


def here(doing: str, tasks: Sequence[Task], tool: Task | None = None) -> list[Any]:
    made = [tool()] if tool else []
    return [task(*made) for task in tasks]


def look_only(doing: str, tasks: Sequence[Task], tool: Task | None = None) -> list[Any]:
    raise NotDoneError(doing)


def read_stamped(folder: Folder, name: str) -> Any:
    try:
        content = folder.read_json(name)
    except ValueError as error:
        raise InputError(f"{folder / name}: is damaged ({error}); delete it to redo it") from None
    if isinstance(content, dict) and content.get("format", FORMAT) > FORMAT:
        raise InputError(f"{folder / name}: was written by a newer typolearn; upgrade to open it")
    return content


def names(paths: Sequence[str]) -> str:
    """Without their folders, since a report should not show its author's disk."""
    return ", ".join(PurePath(path).name or path for path in paths)


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def digest_of_bytes(chunks: Iterable[Any]) -> str:
    total = hashlib.sha256()
    for chunk in chunks:
        total.update(hashlib.sha256(chunk).digest())
    return total.hexdigest()[:16]


def digest_of_sources(sources: Iterable[Source]) -> str:
    """Of their decompressed content, so that moving or packing a corpus does not change it."""
    return digest_of_bytes(source.digest() for source in sources)


@cache
def code_digest(*packages: str) -> str:
    """Part of a cheap stage's name, so that a corrected rule is never served stale.

    Costly stages are named by the content that the cheap ones give, and so outlive an upgrade.
    """
    root = Path(typolearn.__file__).parent
    paths = sorted(path for package in packages for path in root.glob(package))
    return digest_of_bytes(path.read_bytes() for path in paths if path.is_file())


def groups(sources: Sequence[Source], size: int = 1 << 23) -> list[list[Source]]:
    """Consecutive files, about `size` bytes to a task."""
    grouped: list[list[Source]] = []
    room = 0
    for source in sources:
        if room <= 0:
            grouped.append([])
            room = size
        grouped[-1].append(source)
        room -= source.size
    return grouped
