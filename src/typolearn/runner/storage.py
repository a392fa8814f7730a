"""A folder on disk or in an object store, in which a file is either whole or absent."""

import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import fs

from typolearn.errors import InputError

PARTIAL = ".partial"


@dataclass(frozen=True)
class Folder:
    system: fs.FileSystem
    path: str

    @classmethod
    def at(cls, location: str | Path) -> "Folder":
        """From a path or a URI. A path is made absolute, since workers start elsewhere."""
        if "://" not in str(location):
            return cls(fs.LocalFileSystem(), str(Path(location).expanduser().absolute()))
        try:
            system, path = fs.FileSystem.from_uri(str(location))
        except pa.ArrowInvalid:
            # Arrow's message repeats the URI, which may hold a password.
            raise InputError("a folder is a path, or a URI like s3://bucket/name") from None
        return cls(system, path.rstrip("/"))

    def __truediv__(self, name: str) -> "Folder":
        return Folder(self.system, f"{self.path}/{name}")

    def __str__(self) -> str:
        """Without the credentials that its URI may have held."""
        scheme = {"local": "", "gcs": "gs://"}.get(self.system.type_name)
        return (f"{self.system.type_name}://" if scheme is None else scheme) + self.path

    @property
    def name(self) -> str:
        return self.path.rsplit("/", 1)[-1]

    @property
    def is_local(self) -> bool:
        return bool(self.system.type_name == "local")

    def seen_from(self, other: "Folder") -> str:
        """A relative path, which stays right when the two are moved together."""
        return os.path.relpath(self.path, other.path)

    def has(self, name: str) -> bool:
        return bool(self.system.get_file_info(f"{self.path}/{name}").type != fs.FileType.NotFound)

    def files(self) -> dict[str, fs.FileInfo]:
        """Every file below this folder, by its path within it."""
        found = self.system.get_file_info(fs.FileSelector(self.path, True, recursive=True))
        return {info.path[len(self.path) + 1 :]: info for info in found if info.is_file}

    def open(self, name: str) -> BinaryIO:
        return self.system.open_input_file(f"{self.path}/{name}")

    def read(self, name: str) -> bytes:
        with self.open(name) as file:
            return file.read()

    def read_json(self, name: str) -> Any:
        """None if there is no such file."""
        try:
            return json.loads(self.read(name))
        except FileNotFoundError:
            return None

    def read_table(self, name: str) -> pa.Table:
        with self.open(name) as file:
            return pa.ipc.open_file(file).read_all()

    @contextmanager
    def writing(self, name: str) -> Iterator[BinaryIO]:
        """Whatever interrupts the writing, an earlier file of that name stays as it was."""
        target = f"{self.path}/{name}"
        partial = f"{target}.{uuid.uuid4().hex[:8]}{PARTIAL}"
        try:
            if self.is_local:
                Path(target).parent.mkdir(parents=True, exist_ok=True)
                with Path(partial).open("wb") as file:
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
            else:
                with self.system.open_output_stream(partial, compression=None) as file:
                    yield file
            self.system.move(partial, target)
        except BaseException as error:
            with suppress(OSError):
                self.system.delete_file(partial)
            if isinstance(error, OSError) and error.errno and not error.filename:
                error.filename = target
            raise

    def write(self, name: str, content: str | bytes) -> None:
        with self.writing(name) as file:
            file.write(content.encode() if isinstance(content, str) else content)

    def write_json(self, name: str, content: Any) -> None:
        self.write(name, json.dumps(content, ensure_ascii=False))

    def write_table(self, name: str, table: pa.Table) -> None:
        options = pa.ipc.IpcWriteOptions(compression="zstd")
        with (
            self.writing(name) as file,
            pa.ipc.new_file(file, table.schema, options=options) as ipc,
        ):
            ipc.write_table(table)

    @contextmanager
    def receiving(self) -> Iterator[Path]:
        """A scratch directory for libraries that write to paths. Its files are then stored here."""
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)
            for path in sorted(Path(scratch).rglob("*")):
                if path.is_file():
                    name = path.relative_to(scratch).as_posix()
                    with path.open("rb") as source, self.writing(name) as target:
                        shutil.copyfileobj(source, target, 1 << 20)

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """This folder for libraries that read from paths."""
        if self.is_local:
            yield Path(self.path)
            return
        with tempfile.TemporaryDirectory() as scratch:
            for name in self.files():
                Folder.at(scratch).write(name, self.read(name))
            yield Path(scratch)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self.system.delete_file(f"{self.path}/{name}")

    def clear(self) -> None:
        with suppress(FileNotFoundError):
            self.system.delete_dir(self.path)
