"""A user's function with the files it needs, as bytes that travel inside the pickled language.

It always runs from a copy of those bytes, even on the machine that has the originals. So what
works on a laptop works on a cluster, and nothing that it read by a relative name escapes the key.
"""

import ast
import atexit
import contextlib
import hashlib
import pickle
import pickletools
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from itertools import product
from pathlib import Path
from types import ModuleType
from typing import Any

from typolearn.errors import InputError
from typolearn.languages import own_reads

MOST_BYTES = 1 << 26


@dataclass
class _Unpacked:
    folder: Path
    modules: dict[str, ModuleType] = field(default_factory=dict)
    main: Any = None
    read: dict[str, str] = field(default_factory=dict)


_unpacked: dict[str, _Unpacked] = {}


@dataclass(frozen=True)
class Code:
    root: str  # the user's folder, as they named it; for messages and to find further files
    main: str | bytes  # a file in `files`, a module's dotted name, or a pickled function
    files: dict[str, bytes] = field(default_factory=dict, repr=False)
    outside: dict[str, str] = field(default_factory=dict)  # digests of files that cannot travel

    @cached_property
    def digest(self) -> str:
        content = (self.main, sorted(self.files.items()), sorted(self.outside.items()))
        return hashlib.sha256(repr(content).encode()).hexdigest()

    @property
    def _module_name(self) -> str:
        return f"typolearn_language_{self.digest[:16]}"

    def with_files(self, paths: dict[str, Path]) -> "Code":
        if sum(map(len, self.files.values())) + _size(paths.values()) > MOST_BYTES:
            largest = max(paths.values(), key=lambda path: path.stat().st_size)
            raise InputError(
                f"{largest}: a language's files travel with the job, "
                f"and may have {MOST_BYTES >> 20} MB in all"
            )
        return replace(self, files=self.files | {n: path.read_bytes() for n, path in paths.items()})

    def with_named(self, names: Iterable[str]) -> "Code":
        """With the files that these strings name, alone, as patterns, or after a folder's name."""
        root, names = Path(self.root), {name for name in names if 0 < len(name) < 256}
        here = {path.name for path in root.iterdir()}
        folders = [name for name in names if name.split("/")[0] in here and _is_dir(root / name)]
        dotted = [name for name in names if "." in name or "/" in name or name in here]
        found, outside = {}, dict(self.outside)
        for folder, name in product(["", *folders], dotted):
            with contextlib.suppress(OSError, ValueError, RuntimeError, NotImplementedError):
                is_pattern = "*." in name and not name.endswith(("*", "."))
                own = root / folder / Path(name).expanduser()
                for path in filter(
                    Path.is_file, (root / folder).glob(name) if is_pattern else [own]
                ):
                    if is_inside(name) and is_inside(folder):
                        found[path.relative_to(root).as_posix()] = path
                    else:
                        outside[str(path)] = own_reads.digest_of(path)
        return replace(self, outside=outside).with_files(found)

    def with_read(self, trial: Callable[[], object]) -> "Code":
        """With digests of what a newly loaded copy reads elsewhere during `trial`."""
        _unpacked[self.digest] = self._unpack()
        with contextlib.suppress(InputError):
            trial()
        return replace(self, outside=self.outside | self.read())

    def read(self) -> dict[str, str]:
        """Digests of what this process's copy has read elsewhere, and `outside` lacks."""
        return _unpacked[self.digest].read if self.digest in _unpacked else {}

    @contextlib.contextmanager
    def running(self) -> Iterator[Any]:
        """The module or function, inside its own folder, with its own siblings importable.

        What it prints goes to standard error, so that it does not end up in a corpus.
        """
        if self.digest not in _unpacked or own_reads.have_changed(self.read()):
            _unpacked[self.digest] = self._unpack()
        own, opened = _unpacked[self.digest], set[str]()
        tops = {name.split("/")[0].removesuffix(".py") for name in self.files if name[-3:] == ".py"}
        tops -= {*sys.stdlib_module_names, "typolearn"}
        hidden = _taken_out(tops)
        before = set(sys.modules)
        sys.modules.update(own.modules)
        sys.path.insert(0, str(own.folder))
        try:
            with (
                contextlib.chdir(own.folder),
                contextlib.redirect_stdout(sys.stderr),
                own_reads.watched() as opened,
            ):
                own.main = own.main or self._load(own.folder)
                yield own.main
        finally:
            sys.path.remove(str(own.folder))
            # One from elsewhere is this copy's too, so that the next copy sees an edit to it.
            for name in sys.modules.keys() - before:
                if own_reads.is_users(getattr(sys.modules[name], "__file__", None)):
                    tops.add(name)
            own.modules = _taken_out(tops - {self._module_name})
            sys.modules.update(hidden)
            opened |= {str(vars(module).get("__file__")) for module in own.modules.values()}
            elsewhere = {path for path in opened if not Path(path).is_relative_to(own.folder)}
            own.read = own_reads.digests(elsewhere - self.outside.keys()) | own.read

    def blame(self, error: BaseException) -> str:
        """The user's own file and line nearest to where it was raised, and what went wrong."""
        copy = f"{_unpacked[self.digest].folder}/"
        places = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
        message = str(error)
        if isinstance(error, SyntaxError) and error.filename:
            places, message = [*places, (error.filename, error.lineno)], error.msg
        own = [place for place in places if place[0].startswith(copy)] or [
            place for place in places if own_reads.is_users(place[0]) and place[0][:7] != "<frozen"
        ]
        if isinstance(error, FileNotFoundError):
            message += ". Keep it beside the language, and list it in `files=[...]`"
        where = "{}:{}: ".format(*own[-1]) if own else ""
        shown = "" if self.root == "." else f"{self.root}/"
        return f"{where}{type(error).__name__}: {message}".replace(copy, shown)

    def _unpack(self) -> _Unpacked:
        folder = Path(tempfile.mkdtemp(prefix="typolearn-language-")).resolve()
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return _Unpacked(folder)

    def _load(self, folder: Path) -> Any:
        try:
            if isinstance(self.main, bytes):
                return pickle.loads(self.main)  # made by `of_function`, and never stored
            if self.main not in self.files:
                return import_module(self.main)
            name = self._module_name
            spec: Any = spec_from_loader(name, SourceFileLoader(name, str(folder / self.main)))
            module = sys.modules[name] = module_from_spec(spec)
            spec.loader.exec_module(module)
            return module
        except (Exception, SystemExit) as error:
            raise InputError(self.blame(error)) from error


def of_file(path: Path) -> Code:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    return _gathered(Code(str(path.parent), path.name), [path], None)


def of_module(root: Path, name: str) -> Code:
    """An installed module. Of what is installed beside it, only its own package travels."""
    return _gathered(Code(str(root), name), _module_files(root, name), name.partition(".")[0])


def of_function(function: Callable[..., Any]) -> Code:
    """As it is now, with the values of the variables that it uses: for a notebook."""
    import cloudpickle

    modules = [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType)
        and name == vars(module).get("__name__")
        and name not in cloudpickle.list_registry_pickle_by_value()
        and own_reads.is_users(vars(module).get("__file__"))
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        pickled = cloudpickle.dumps(function)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"{function.__name__}: uses what cannot travel ({error})") from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    strings = (value for _, value, _ in pickletools.genops(pickled) if isinstance(value, str))
    return Code(".", pickled).with_named(name for name in strings if not name.endswith(".py"))


def is_inside(name: str) -> bool:
    return not (Path(name).is_absolute() or name.startswith("~") or ".." in Path(name).parts)


def _gathered(code: Code, waiting: list[Path], package: str | None) -> Code:
    """With the modules that these import from their folder, and the files that they all name."""
    root, seen, strings = Path(code.root), dict[str, Path](), set[str]()
    while waiting:
        path = waiting.pop()
        if (name := path.relative_to(root).as_posix()) in seen:
            continue
        seen[name], within = path, Path(name).parent.parts
        for node in _nodes(path):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                strings |= {node.value, "/".join([*within, node.value])}
            for module in _imported(node, within):
                top = module.partition(".")[0]
                if top not in (*sys.stdlib_module_names, "typolearn") and package in (None, top):
                    waiting += _module_files(root, module)
    return code.with_files(seen).with_named(strings)


def _nodes(path: Path) -> Iterable[ast.AST]:
    try:
        return ast.walk(ast.parse(path.read_bytes()))
    except (SyntaxError, ValueError):
        return []  # importing it will say where


def _imported(node: ast.AST, within: tuple[str, ...]) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if not isinstance(node, ast.ImportFrom):
        return []
    start = within[: len(within) + 1 - node.level] if node.level else ()
    return [".".join(filter(None, [*start, node.module, alias.name])) for alias in node.names]


def _module_files(root: Path, module: str) -> list[Path]:
    parts = module.split(".")
    stems = [root.joinpath(*parts[: n + 1]) for n in range(len(parts))]
    return [p for s in stems for p in (s.with_suffix(".py"), s / "__init__.py") if p.is_file()]


def _taken_out(tops: set[str]) -> dict[str, ModuleType]:
    names = [name for name in list(sys.modules) if name.partition(".")[0] in tops] if tops else []
    return {name: sys.modules.pop(name) for name in names}


def _is_dir(path: Path) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return path.is_dir()
    return False


def _size(paths: Iterable[Path]) -> int:
    return sum(path.stat().st_size for path in paths)
