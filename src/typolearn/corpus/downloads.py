"""Public corpora and benchmarks, each at a fixed revision and checked against a checksum.

`downloads.json` lists them. A file gets its name only once it has passed the check, so an
interrupted fetch is resumed by running it again.
"""

import csv
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import resources
from pathlib import Path
from typing import Any

import pooch
import requests

from typolearn.errors import InputError, suggest

_TIMEOUT = 60  # seconds of silence


@dataclass(frozen=True)
class Download:
    path: str
    url: str
    checksum: str
    features: Sequence[str] = ()  # of a WALS table, the only rows to keep


def registry() -> dict[str, Any]:
    """Each data set's `about`, `licence` and `sources`, by name."""
    text = resources.files(__package__).joinpath("downloads.json").read_text("utf-8")
    return json.loads(text)["sets"]


def find(name: str) -> tuple[str, dict[str, Any]]:
    """The registry's spelling of the name, and its entry."""
    known, spelt = registry(), name.lower().replace("_", "-")
    if spelt not in known:
        raise InputError(f"unknown data set {name!r}. {suggest(spelt, known)}")
    return spelt, known[spelt]


def fetch(
    entry: dict[str, Any], folder: Path, progress: Callable[[int, int], None] | None = None
) -> None:
    """Download what is missing from `folder`. A file there that differs is never overwritten."""
    downloads = [download for source in entry["sources"] for download in _downloads(source)]
    pooch.get_logger().setLevel("WARNING")
    for done, download in enumerate(downloads, 1):
        _fetch(download, folder / download.path)
        if progress:
            progress(done, len(downloads))


def _fetch(download: Download, target: Path) -> None:
    algorithm, _, digest = download.checksum.partition(":")
    if target.exists():
        if pooch.file_hash(str(target), algorithm) != digest:
            raise InputError(f"{target}: differs from the pinned file; move it away to fetch that")
        return
    store = pooch.create(
        target.parent,
        base_url="",
        registry={target.name: download.checksum},
        urls={target.name: download.url},
        retry_if_failed=2,
    )
    try:
        store.fetch(target.name, downloader=partial(_transfer, download.features))
    except requests.RequestException as error:
        raise _unreachable(download.url, error) from error
    except (ValueError, csv.Error) as error:
        raise InputError(
            f"{download.url}: does not match its checksum, and was not kept"
        ) from error


def _transfer(features: Sequence[str], url: str, file: str, store: Any) -> None:
    pooch.HTTPDownloader(timeout=_TIMEOUT, chunk_size=2**20)(url, file, store)
    if not features:
        return
    with Path(file).open(encoding="utf-8", newline="") as stream:
        header, *rows = csv.reader(stream)
    column = header.index("Parameter_ID" if "Parameter_ID" in header else "ID")
    kept = [row for row in rows if len(row) > column and row[column] in features]
    with Path(file).open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows([header, *kept])


def _downloads(source: dict[str, Any]) -> Iterator[Download]:
    if "listing" in source:
        yield _published(source["listing"], source["file"])
        return
    for name, digest in source["files"].items():
        path = str(Path(source.get("folder", ""), name))
        yield Download(path, source["url"] + name, f"sha256:{digest}", source.get("features", ()))


def _published(listing: str, name: str) -> Download:
    """A file of a DSpace repository's item, such as a UD release, with the MD5 published there."""
    try:
        response = requests.get(listing, timeout=_TIMEOUT)
        response.raise_for_status()
    except requests.RequestException as error:
        raise _unreachable(listing, error) from error
    try:
        files = {
            file["name"]: file
            for bundle in response.json()["_embedded"]["bundles"]
            for file in bundle["_embedded"]["bitstreams"]["_embedded"]["bitstreams"]
        }
        url, digest = files[name]["_links"]["content"]["href"], files[name]["checkSum"]["value"]
        return Download(name, url, f"md5:{digest.lower()}")
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{listing}: lists no checksum for {name}") from error


def _unreachable(url: str, error: requests.RequestException) -> InputError:
    response = error.response
    reason = type(error).__name__ if response is None else f"HTTP {response.status_code}"
    return InputError(f"{url}: could not be downloaded ({reason}). Run again to resume.")
