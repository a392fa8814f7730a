"""The one adapter from a user's per-sentence function to a language."""

import inspect
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import EntryPoint
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from typolearn import draws
from typolearn.corpus import generator, schema, spans
from typolearn.errors import InputError, suggest
from typolearn.languages import catalog, own_code
from typolearn.languages.coordinates import DRAW_PLACES, fresh_keys
from typolearn.languages.language import Language, Rewrite, Tables, sentence_shown
from typolearn.languages.own_code import Code
from typolearn.languages.own_result import ResultError, collect
from typolearn.languages.sentence import Chance, Sentence

Function = Callable[..., Any]
SUPPLIED = ("rng", "seed")
RESERVED = ("type", "name", "control", "preparation")
_DECLARED = "__typolearn__"
_ROWS_AT_ONCE = 1000
_TRIED_ON = 50  # built-in sentences


@dataclass(frozen=True)
class Declared:
    permutes: bool = False
    lossless: bool = False
    deterministic: bool | None = None
    control: str | None = None
    files: tuple[str, ...] = ()


def language(
    function: Function | None = None,
    *,
    permutes: bool = False,
    lossless: bool = False,
    deterministic: bool | None = None,
    control: str | None = None,
    files: Iterable[str] = (),
) -> Function:
    """An optional decorator for a language's function. Its claims are checked on the corpus.

    `control` names the language to compare it with. `files` are patterns for data beside it that
    its source does not name outright.
    """
    patterns = (files,) if isinstance(files, str) else tuple(files)

    def declare(function: Function) -> Function:
        setattr(function, _DECLARED, Declared(permutes, lossless, deterministic, control, patterns))
        return function

    return declare if function is None else declare(function)


@dataclass(frozen=True, kw_only=True)
class Own(Language):
    """Its `name` has a colon, as no built-in one has, so a stored run never mistakes it for one."""

    code: Code
    attribute: str | None  # of the module; None where the code is the function itself
    declared: Declared
    parameters: tuple[str, ...]
    required: tuple[str, ...]
    chosen: dict[str, Any] = field(default_factory=dict)
    copies: dict[str, str] = field(default_factory=dict)  # of options that name a far-off file
    preparation: str | None = None

    @property
    def title(self) -> str:
        return self.name.rpartition(":")[2]

    @property
    def permutes(self) -> bool:
        return self.declared.permutes

    @property
    def lossless(self) -> bool:
        return self.declared.lossless or self.permutes

    @property
    def random(self) -> bool:
        return any(name in self.parameters for name in SUPPLIED)

    @property
    def deterministic(self) -> bool:
        claimed = self.declared.deterministic
        return "rng" not in self.parameters if claimed is None else claimed

    @property
    def control(self) -> str | None:
        return self.declared.control

    @property
    def reorders(self) -> bool:
        return True

    def options(self) -> dict[str, Any]:
        return {"seed": self.seed, "preparation": self.preparation} | self.chosen

    def option_names(self) -> set[str]:
        return {"seed", "preparation", *self.parameters} - {"rng"}

    def having(self, chosen: Mapping[str, Any]) -> "Own":
        self.require_options(chosen)
        try:
            own = json.loads(json.dumps(self.options() | dict(chosen), default=_path_as_text))
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.name}: an option must be plain data ({error})") from None
        seed, preparation = own.pop("seed"), own.pop("preparation")
        if type(seed) is not int or abs(seed) >> 63:
            raise InputError(f"{self.name}: seed: must be a whole number below 2**63")
        if preparation not in (None, "word-order", "function-words"):
            raise InputError(f"{self.name}: preparation: must be word-order or function-words")
        code, copies = self.code, dict(self.copies)
        for option, value in own.items():
            if option in chosen and (path := _file_named(value, Path(code.root))):
                copies[option] = value if own_code.is_inside(value) else f".{option}/{path.name}"
                code = code.with_files({Path(copies[option]).as_posix(): path})
            elif option in chosen:
                copies.pop(option, None)
        return replace(
            self, seed=seed, preparation=preparation, chosen=own, code=code, copies=copies
        )

    def anchored(self) -> "Own":
        """A trial shows which files it reads that do not travel, so that `inputs` covers them."""
        batch = catalog.preparation(self)(generator.sentences(_TRIED_ON), schema.Drops())
        return replace(self, code=self.code.with_read(lambda: self.rewrite(batch, {})))

    def inputs(self) -> list[str]:
        return [self.code.digest]

    def unforeseen(self) -> dict[str, str]:
        return self.code.read()

    def rewrite(self, batch: pa.Table, tables: Tables) -> Rewrite:
        if missing := [name for name in self.required if name not in self.chosen]:
            raise InputError(f"{self.name}: needs a value for its option {missing[0]!r}")
        options = self.chosen | self.copies | ({"seed": self.seed} if self._takes("seed") else {})
        keys = draws.key(self.seed, self.title, fresh_keys(batch)).tolist()
        ends, source, forms = [0], list[int](), list[str | None]()
        with self.code.running() as loaded:
            function = loaded if self.attribute is None else getattr(loaded, self.attribute)
            for number, row in enumerate(_rows(batch)):
                if self._takes("rng"):
                    options["rng"] = Chance(keys[number], row.get(DRAW_PLACES))
                try:
                    collect(function(Sentence(row), **options), row, source, forms)
                except (Exception, SystemExit) as error:
                    is_result = isinstance(error, ResultError)
                    problem = f"{self.name}: {error}" if is_result else self.code.blame(error)
                    raise InputError(f"{problem}\n  {sentence_shown(batch, number)}") from error
                ends.append(len(source))
        return Rewrite(np.array(ends), np.array(source, dtype=np.int64), spans.strings(forms))

    def _takes(self, name: str) -> bool:
        return name in self.parameters


def of_file(path: str, attribute: str) -> Own:
    file = Path(path).expanduser()
    return _built(f"{file.name}:{attribute}", own_code.of_file(file), attribute)


def of_entry_point(entry: EntryPoint) -> Own:
    spec = find_spec(entry.module.partition(".")[0])
    if spec is None or spec.origin is None or not entry.attr:
        raise InputError(f"{entry.name}: its entry point, {entry.value}, names no function")
    root = Path(spec.origin).parents[spec.submodule_search_locations is not None]
    return _built(
        f"{entry.module}:{entry.name}", own_code.of_module(root, entry.module), entry.attr
    )


def of_function(function: Function) -> Own:
    title = re.sub(r"\W", "", getattr(function, "__name__", "")) or "function"
    return _built(f"python:{title}", own_code.of_function(function), None)


def _built(name: str, code: Code, attribute: str | None) -> Own:
    with code.running() as loaded:
        function = loaded if attribute is None else getattr(loaded, attribute, None)
    if not callable(function):
        known = [key for key, value in vars(loaded).items() if inspect.isfunction(value)]
        hint = suggest(str(attribute), known) if known else "It defines none."
        raise InputError(f"{name}: there is no such function. {hint}")
    every = list(inspect.signature(function).parameters.values())
    if not every or every[0].kind in (every[0].KEYWORD_ONLY, every[0].VAR_KEYWORD):
        raise InputError(f"{name}: must take a sentence as its first argument")
    named = [p for p in every[1:] if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    if taken := [p.name for p in named if p.name in RESERVED]:
        raise InputError(f"{name}: rename its option {taken[0]!r}, which job files use themselves")
    declared = getattr(function, _DECLARED, Declared())
    for pattern in declared.files:
        root = Path(code.root)
        found = list(root.glob(pattern)) if pattern and own_code.is_inside(pattern) else []
        files = [p for each in found for p in (each, *each.rglob("*")) if p.is_file()]
        if not files:
            raise InputError(f"{name}: files: {pattern!r} names no file within its folder")
        code = code.with_files({path.relative_to(root).as_posix(): path for path in files})
    return Own(
        name=name,
        code=code,
        attribute=attribute,
        declared=declared,
        parameters=tuple(p.name for p in named),
        required=tuple(p.name for p in named if p.default is p.empty and p.name not in SUPPLIED),
    )


def _rows(batch: pa.Table) -> Iterator[dict[str, Any]]:
    names = [*schema.WORD_COLUMNS, "node_labels", "node_parents", DRAW_PLACES]
    wanted = batch.select([name for name in names if name in batch.column_names])
    for start in range(0, len(batch), _ROWS_AT_ONCE):
        yield from wanted.slice(start, _ROWS_AT_ONCE).to_pylist()


def _file_named(value: Any, root: Path) -> Path | None:
    """From the current folder, like every path of a job, or else from the language's own."""
    if not (isinstance(value, str) and 0 < len(value) < 256 and "\0" not in value):
        return None
    path = Path(value).expanduser() if value.startswith("~/") else Path(value)
    return next((each for each in (path, root / path) if each.is_file()), None)


def _path_as_text(value: Any) -> str:
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"{value!r:.60} is no number, string, list or mapping")
