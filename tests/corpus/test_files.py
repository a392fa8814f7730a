import bz2
import gzip
import lzma
import os
import pickle
import shutil
import tarfile
from pathlib import Path

import pyarrow as pa
import pytest

from typolearn.corpus import files, formats, source
from typolearn.errors import InputError

CONLLU = b"# text = Go\n1\tGo\tgo\tVERB\tVB\t_\t0\troot\t_\t_\n\n"
BRACKETS = b"( (S (NP (PRP It)) (VP (VBZ works))) )\n"
COLUMNS = b"#begin document (a); part 000\na 0 0 Go VB (TOP(VP*)) - - - - * -\n\n#end document\n"


def make(folder, contents):
    """Files from a dict of bytes by name, or from names alone."""
    if not isinstance(contents, dict):
        contents = dict.fromkeys(contents, CONLLU)
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def names(sources, root):
    return [str(Path(found.name).relative_to(root)) for found in sources]


def text_of(found):
    with found.open() as stream:
        return stream.read()


def test_strays_are_passed_over_and_treebanks_never(tmp_path):
    wanted = {
        "02-21.10way.clean": BRACKETS,
        "A.CONLLU": CONLLU,
        "a.v4_gold_conll": COLUMNS,
        "broken.mrg.txt": b")",
        "deep/er/train.txt": b"\xef\xbb\xbf" + CONLLU.replace(b"\n", b"\r\n"),
        "license-talk.conllu": CONLLU,
        "ud.conll": CONLLU,
    }
    strays = {
        "README.md": b"# Example\n" + CONLLU,
        "LICENSE": b"(c) someone",
        ".DS_Store": b"\0\1\xff",
        "._A.CONLLU": b"\0\5\x16\7",
        "__MACOSX/x.conllu": b"\0",
        "not-to-release/sources/x.conllu": CONLLU,
        "A.CONLLU~": CONLLU,
        "a.v4_gold_skel": COLUMNS,
        "raw.txt": b"(Reuters) (AP) Plain text.",
        "stats.xml": b"<treebank/>",
    }
    found = files.find([make(tmp_path, wanted | strays)])
    assert names(found, tmp_path) == list(wanted)
    assert [formats.of(each)[:3] for each in found] == ["bra", "con", "col", "bra", *["con"] * 3]


@pytest.mark.parametrize(
    ("name", "folder", "count"),
    [
        ("trees", "masc", 49),
        ("trees", "naturalstories", 1),
        ("trees", "ontonotes-skeletons", 100),
        ("gum", "", 474),
    ],
)
def test_real_folders(data, name, folder, count):
    assert len(files.find([data(name) / folder])) == count


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        (".gz", gzip.compress),
        (".GZ", gzip.compress),
        (".bz2", bz2.compress),
        (".xz", lzma.compress),
        (".zst", lambda text: pa.compress(text, "zstd", asbytes=True)),
    ],
)
def test_compressed_and_cut_short(tmp_path, suffix, compress):
    packed = compress(CONLLU * 50)
    make(tmp_path, {f"a.conllu{suffix}": packed, f"cut.conllu{suffix}": packed[:-12]})
    whole, cut = files.find([tmp_path])
    assert text_of(whole) == CONLLU * 50
    with pytest.raises(InputError, match=r"cut\.conllu"):
        text_of(cut)


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar"])
def test_an_archive_reads_like_its_folder(tmp_path, kind):
    contents = {"b/z.conllu": CONLLU * 2, "b-c.conllu": CONLLU, "a.mrg": BRACKETS, "._a.mrg": b"\0"}
    folder = make(tmp_path / "in", contents | {"c.conllu.gz": gzip.compress(CONLLU * 3)})
    archive = shutil.make_archive(tmp_path / "packed", kind, folder)
    packed, plain = pickle.loads(pickle.dumps(files.find([archive]))), files.find([folder])
    source._opened_archive.cache_clear()
    assert names(packed, archive) == names(plain, folder)
    assert list(map(text_of, packed)) == list(map(text_of, plain))


def test_a_tar_is_decompressed_once_in_whatever_order(tmp_path, monkeypatch):
    with tarfile.open(tmp_path / "ud.tgz", "w:gz") as tar:
        for number in reversed(range(30)):
            make(tmp_path, {"one": CONLLU * (number + 1)})
            tar.add(tmp_path / "one", f"{number:02}.conllu")
    opened = []

    def counted(packed):
        opened.append(packed)
        return gzip.open(packed)

    monkeypatch.setitem(source._DECOMPRESSORS, ".gz", counted)
    texts = [text_of(found) for found in files.find([tmp_path / "ud.tgz"])]
    assert texts == [CONLLU * number for number in range(1, 31)]
    assert len(opened) == 1


def test_each_file_is_read_once(tmp_path):
    make(tmp_path, ["ud/a.conllu", "ud/b.conllu"])
    (tmp_path / "link").symlink_to(tmp_path / "ud")
    (tmp_path / "ud" / "loop").symlink_to(tmp_path)
    make(tmp_path, {"ud/a.conllu.gz": gzip.compress(CONLLU), "ud/b.conllu.gz": gzip.compress(b"#")})
    with tarfile.open(tmp_path / "ud.tgz", "w:gz") as tar:
        tar.add(tmp_path / "ud/a.conllu", "ud/a.conllu")
    found = files.find([tmp_path / "ud/b.conllu", tmp_path, f"{tmp_path}/*/*.conllu"])
    assert names(found, tmp_path) == ["ud/b.conllu", "link/a.conllu", "link/b.conllu.gz"]


def test_globs_extensions_and_names_like_globs(tmp_path):
    make(tmp_path, ["x/b.cha", "x/y/a.CHA", "x/c.conllu", "x/README", "[1].conllu"])
    assert names(files.find([f"{tmp_path}/**"], [".cha"]), tmp_path) == ["x/b.cha", "x/y/a.CHA"]
    assert names(files.find([tmp_path / "[1].conllu"]), tmp_path) == ["[1].conllu"]
    expanded = [tmp_path / "x/README", tmp_path / "x/c.conllu"]
    assert names(files.find(expanded), tmp_path) == ["x/c.conllu"]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("missing", "no such file"),
        ("*.mrg", "no such file"),
        ("empty", "holds no treebank"),
        ("bad.tgz", "cannot be read"),
        ("bad.zip", "cannot be read"),
        ("pipe", "is a pipe"),
        ("links", "missing"),
    ],
)
def test_mistakes_are_named(tmp_path, path, message):
    make(tmp_path, {"empty/README": b"", "bad.tgz": b"<html>", "bad.zip": b"", "links/a.mrg": b""})
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "links/b.mrg").symlink_to("nowhere")
    with pytest.raises(InputError, match=message):
        files.find([tmp_path / path])


@pytest.mark.parametrize(
    "splits",
    [
        {"x-ud-train.conllu": "train", "x-ud-dev.conllu": "validation", "x-ud-test.conllu": "test"},
        {"ptb.train.txt": "train", "ptb.VALID.txt": "validation", "train2.conllu": "train"},
        {"development/bc/a.conllu": "validation", "train/bc/GUM_test.conllu": "train"},
        {"GUM_news_test.conllu": None, "GUM_news_a.conllu": None, "GUM_news_b.conllu": None},
        {"latest.conllu": None, "devil.conllu": None, "test.conllu": "test"},
        {"train-dev-test.conllu": None},
    ],
)
def test_splits(tmp_path, splits):
    root = make(tmp_path / "test", list(splits))
    for path in (root, f"{root}/**"):
        found = files.find([path])
        assert dict(zip(names(found, root), (s.split for s in found), strict=True)) == splits


def test_folders_given_as_splits(tmp_path):
    make(tmp_path, ["train/a.conllu", "test/a.conllu"])
    found = files.find([tmp_path / "train", tmp_path / "test"])
    assert [each.split for each in found] == ["train", "test"]
