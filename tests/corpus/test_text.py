import gzip
import io
import json
import re
import textwrap

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from typolearn.corpus import text
from typolearn.errors import InputError


def rows(path, **options):
    return pa.concat_tables(text.chunks([path], **options)).to_pylist()


def paragraphs(tmp_path, content):
    (tmp_path / "a.txt").write_bytes(content.encode())
    return [row["text"] for row in rows(tmp_path)]


def test_wikitext_is_ordinary_text_again(data):
    found = rows(data("wikipedia") / "wikitext-2-raw")
    assert found[0]["line"] == 2
    assert "an English film, television and theatre actor. He had a guest-star" in found[0]["text"]
    assert 'the episode "Teddy\'s Story" of' in found[0]["text"]
    assert any("wouldn't say" in row["text"] for row in found)
    assert not any(re.search("^= .* =$| @", row["text"]) for row in found)
    assert 60 <= len({row["document"] for row in found}) <= 64  # it has 60 articles


def test_a_budget_ends_the_same_chunks_early(data):
    path = data("wikipedia") / "wikitext-2-raw"
    few, many = (list(text.chunks([path], words, chunk_words=1000)) for words in (5500, 9000))
    assert few[:-1] == many[: len(few) - 1]
    lengths = [len(row.split()) for chunk in few for row in chunk["text"].to_pylist()]
    assert sum(lengths[:-1]) < 5500 <= sum(lengths)


def test_a_budget_counts_words_in_chinese_too(tmp_path):
    (tmp_path / "a.txt").write_text("我们今天去公园散步了。\n" * 100, encoding="utf-8")
    assert len(rows(tmp_path, words=60)) == 10


def test_lines_are_paragraphs_unless_wrapped(tmp_path):
    long = "It was the best of times for Mr Lorry and the worst for his bank in London. " * 4
    wrapped = textwrap.fill(long, 70)
    assert paragraphs(tmp_path, f"{wrapped}\n\n{wrapped}") == [long.strip()] * 2
    assert paragraphs(tmp_path, "look at that\nwhere is it\n") == ["look at that", "where is it"]
    assert paragraphs(tmp_path, f"{long[:75]}\n" * 3) == [long[:75]] * 3


def test_files_as_people_save_them(tmp_path):
    assert paragraphs(tmp_path, "\ufeffCafe\u0301 one.\r\n\r\n \r\nTwo\t two.") == [
        "Café one.",
        "Two two.",
    ]
    assert paragraphs(tmp_path, "Il dort : pourquoi ?\n") == ["Il dort : pourquoi ?"]


def test_one_huge_line_is_cut_only_between_sentences(tmp_path):
    pieces = paragraphs(tmp_path, "The dog barks. " * 3000)
    assert len(pieces) > 3
    assert " ".join(pieces) == ("The dog barks. " * 3000).strip()
    assert all(piece.endswith("barks.") for piece in pieces)


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.parquet.gz"])
def test_records_are_documents(name, tmp_path):
    records = [{"id": "7", "text": text} for text in ("One.\n\nTwo.", None, "Three.")]
    content = io.BytesIO()
    if name == "a.jsonl":
        content.write("\n".join(map(json.dumps, records)).encode())
    else:
        pq.write_table(pa.Table.from_pylist(records), content)
    pack = gzip.compress if name.endswith(".gz") else bytes
    (tmp_path / name).write_bytes(pack(content.getvalue()))
    found = rows(tmp_path)
    assert [(row["line"], row["text"]) for row in found] == [
        (1, "One."),
        (1, "Two."),
        (3, "Three."),
    ]
    assert found[0]["document"] == found[1]["document"] != found[2]["document"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"\n \n", "no text"),
        ("a.txt", b"caf\xe9", "UTF-8"),
        ("a.jsonl", b'{"body": "x"}', r"a\.jsonl:1: .*`text`.*body"),
        ("a.conllu", b"1\tHi\thi\tINTJ\t_\t_\t0\troot\t_\t_\n", "treebank"),
    ],
)
def test_bad_files(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        rows(tmp_path / name)
