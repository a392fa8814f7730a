"""Downloads, against a server on this machine only."""

import hashlib
import json
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from typolearn.cli.main import app
from typolearn.corpus import downloads
from typolearn.errors import InputError


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    root, asked = tmp_path / "served", []
    root.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01]).start()
        yield SimpleNamespace(root=root, asked=asked, url=f"http://127.0.0.1:{httpd.server_port}/")
        httpd.shutdown()


def entry_of(server, **files):
    for name, content in files.items():
        (server.root / name).write_bytes(content)
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    return {"about": "x", "licence": "CC0", "sources": [{"url": server.url, "files": digests}]}


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.mark.parametrize("name", ["blimp", "ewt", "gum", "ud-test", "wals"])
def test_the_registry_matches_the_real_files(name, data, server, tmp_path):
    real = data(name.removesuffix("-test"))
    shutil.copytree(real, server.root / "set")
    if name == "wals":  # the source has further features, which are cut before the check
        with (server.root / "set" / "values.csv").open("a") as values:
            values.write('1A-aab,aab,1A,2,1A-2,"see\n81A, too",,\n')
    _, entry = downloads.find(name)
    for source in entry["sources"]:
        source["url"] = f"{server.url}set/{source.get('folder', '.')}/"
    downloads.fetch(entry, tmp_path / "out")
    fetched, expected = contents(tmp_path / "out"), contents(real)
    assert fetched.items() <= expected.items()
    wanted = {path for path in expected if path.endswith((".jsonl", ".conllu", ".ptb", ".csv"))}
    assert wanted <= fetched.keys()


def test_every_source_is_pinned():
    for entry in downloads.registry().values():
        for source in entry["sources"]:
            url = source.get("url") or source["listing"]
            assert re.match(r"https://.*/([0-9a-f]{12,40}|[0-9a-f-]{36})/", url)
            assert all(re.fullmatch("[0-9a-f]{64}", d) for d in source.get("files", {}).values())


def test_a_failed_fetch_resumes(server, tmp_path):
    entry = entry_of(server, one=b"1", two=b"2")
    (server.root / "two").unlink()
    with pytest.raises(InputError, match=r"two: could not be downloaded \(HTTP 404\)"):
        downloads.fetch(entry, tmp_path / "out")
    (server.root / "two").write_bytes(b"2")
    server.asked.clear()
    downloads.fetch(entry, tmp_path / "out")
    assert server.asked == ["/two"]
    assert contents(tmp_path / "out") == {"one": b"1", "two": b"2"}


def test_a_wrong_download_is_not_kept(server, tmp_path):
    entry = entry_of(server, one=b"1")
    (server.root / "one").write_bytes(b"<html>Sign in to this network</html>")
    with pytest.raises(InputError, match="does not match its checksum"):
        downloads.fetch(entry, tmp_path / "out")
    assert contents(tmp_path / "out") == {}


def test_an_edited_file_is_not_overwritten(server, tmp_path):
    (tmp_path / "one").write_bytes(b"my corrections")
    with pytest.raises(InputError, match="one: differs from the pinned file"):
        downloads.fetch(entry_of(server, one=b"1"), tmp_path)
    assert (tmp_path / "one").read_bytes() == b"my corrections"


def test_a_release_is_checked_against_its_published_checksum(server, tmp_path):
    file = {
        "name": "ud.tgz",
        "checkSum": {"checkSumAlgorithm": "MD5", "value": hashlib.md5(b"trees").hexdigest()},
        "_links": {"content": {"href": server.url + "content"}},
    }
    bundle = {"_embedded": {"bitstreams": {"_embedded": {"bitstreams": [file]}}}}
    (server.root / "bundles").write_text(json.dumps({"_embedded": {"bundles": [bundle]}}))
    entry = {"sources": [{"listing": server.url + "bundles", "file": "ud.tgz"}]}
    (server.root / "content").write_bytes(b"tree")
    with pytest.raises(InputError, match="does not match"):
        downloads.fetch(entry, tmp_path / "out")
    (server.root / "content").write_bytes(b"trees")
    downloads.fetch(entry, tmp_path / "out")
    assert contents(tmp_path / "out") == {"ud.tgz": b"trees"}
    (server.root / "bundles").write_text("<html>")
    with pytest.raises(InputError, match="lists no checksum"):
        downloads.fetch(entry, tmp_path / "out")


def test_the_command_prints_the_folder(server, tmp_path, monkeypatch):
    entry = entry_of(server, one=b"1")
    monkeypatch.setattr(downloads, "registry", lambda: {"my-set": entry})
    monkeypatch.chdir(tmp_path)
    for options, folder in [([], "data/my-set"), (["--out", "else where"], "else where")]:
        result = CliRunner().invoke(app, ["data", "fetch", "My_Set", *options])
        assert (result.exit_code, result.stdout) == (0, folder + "\n")
        assert "Licence: CC0" in result.stderr
        assert contents(tmp_path / folder) == {"one": b"1"}


def test_an_unknown_name_suggests_the_nearest(typolearn):
    assert "Did you mean 'blimp'?" in typolearn("data", "fetch", "blip", status=2).stderr
