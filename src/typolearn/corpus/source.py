"""One input file, wherever it lies: on disk, compressed, or inside a tar or zip archive."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any, BinaryIO, cast

import pyarrow as pa

from typolearn import stores
from typolearn.errors import InputError

_DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda packed: pa.CompressedInputStream(packed, "zstd"),
}
_SHORT_FORMS = {".tgz": ".gz", ".tbz2": ".bz2", ".txz": ".xz"}
_DAMAGE = (
    OSError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    NotImplementedError,
)


@dataclass(frozen=True)
class Source:
    """Plain data, so that a worker process can be handed one and open it by itself."""

    name: str  # for messages: the path as the user wrote it, then any member
    path: str  # the file on disk, or its URI
    size: int  # bytes as stored, so fewer than `open` gives for a `.gz`
    member: str | None = None  # where `path` is an archive
    split: str | None = None  # what the names of the file and its folders say
    named: bool = False  # by the user, as opposed to found in a folder, archive or glob

    @property
    def plain_name(self) -> str:
        """The file's own name, without folders or the suffix of its compression."""
        return without_compression(PurePath(self.name).name)

    def open(self) -> BinaryIO:
        """The decompressed bytes. Damaged data is an `InputError` when it is read."""
        with _blaming(self.name), ExitStack() as opened:
            stream = opened.enter_context(self.stored())
            if decompress := _DECOMPRESSORS.get(PurePath(self.name).suffix.lower()):
                stream = opened.enter_context(decompress(stream))
            return io.BufferedReader(_Named(self.name, stream, opened.pop_all()), 1 << 16)

    def digest(self) -> bytes:
        with self.open() as stream:
            return hashlib.file_digest(cast(io.BufferedReader, stream), "sha256").digest()

    def stored(self) -> Any:
        """The bytes as they lie, not decompressed."""
        if self.member is None:
            return _seekable(self.path)
        return _archive(self.path)[self.member][1]()


def without_compression(name: str) -> str:
    suffix = PurePath(name).suffix
    return name.removesuffix(suffix) if suffix.lower() in _DECOMPRESSORS else name


def is_archive(name: str) -> bool:
    return without_compression(name).lower().endswith((".tar", ".zip", *_SHORT_FORMS))


def members(archive: Source) -> list[Source]:
    """The files of an archive, in the order that its unpacked folder would give."""
    with _blaming(archive.name):
        contents = _archive(archive.path)
    return [
        Source(f"{archive.name}/{PurePath(member)}", archive.path, contents[member][0], member)
        for member in sorted(contents, key=lambda member: PurePath(member).parts)
    ]


_Contents = dict[str, tuple[int, Callable[[], Any]]]


def _seekable(path: str) -> Any:
    if not stores.is_uri(path):
        return Path(path).open("rb")
    system, key = stores.locate(path)
    return io.BufferedReader(system.open_input_file(key), 1 << 23)


def _archive(path: str) -> _Contents:
    if stores.is_uri(path):
        system, key = stores.locate(path)
        info = system.get_file_info(key)
        return _opened_archive(path, info.mtime_ns, info.size, os.getpid())
    status = Path(path).stat()
    return _opened_archive(path, status.st_mtime_ns, status.st_size, os.getpid())


@lru_cache(maxsize=2)
def _opened_archive(path: str, *_version_and_process: int) -> _Contents:
    """Each member's size and opener.

    A compressed tar can only be read forwards, so reopening it for each member would be
    quadratic. It is decompressed once per process, into a temporary file that has no name
    and so cannot outlive the process.
    """
    suffix = PurePath(path).suffix.lower()
    if suffix == ".zip":
        zipped = zipfile.ZipFile(_seekable(path))
        if any(entry.flag_bits & 1 for entry in zipped.infolist()):
            raise OSError("it is encrypted")
        return {
            entry.filename: (entry.file_size, lambda entry=entry: zipped.open(entry))  # type: ignore[misc]
            for entry in zipped.infolist()
            if not entry.is_dir()
        }
    plain: Any = _seekable(path)
    if decompress := _DECOMPRESSORS.get(_SHORT_FORMS.get(suffix, suffix)):
        with plain as packed, decompress(packed) as stream:
            plain = tempfile.TemporaryFile()  # noqa: SIM115
            room = shutil.disk_usage(tempfile.gettempdir()).free // 2
            while block := stream.read(1 << 20):
                if plain.write(block) and plain.tell() > room:
                    plain.close()
                    raise OSError("it would take over half of the free room in TMPDIR; unpack it")
        plain.seek(0)
    tar = tarfile.TarFile(fileobj=plain)
    return {
        entry.name: (entry.size, lambda entry=entry: tar.extractfile(entry))  # type: ignore[misc]
        for entry in tar
        if entry.isfile() or entry.islnk()
    }


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"{name}: cannot be read: {error}") from error


class _Named(io.RawIOBase):
    """Decompressors' errors do not say which file they are about, and are not all `OSError`."""

    def __init__(self, name: str, stream: Any, opened: ExitStack) -> None:
        self.name, self._stream, self._opened = name, stream, opened

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _blaming(self.name):
            return int(self._stream.readinto(buffer))

    def close(self) -> None:
        self._opened.close()
        super().close()
