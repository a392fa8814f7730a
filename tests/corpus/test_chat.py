import gzip
import unicodedata

import pytest

from typolearn.corpus import chat, files
from typolearn.errors import InputError

HEADER = (
    "@UTF8\n@Begin\n@Languages:\tfra\n@Participants:\tLOU Lou Target_Child, MOT Ana_Roy Mother\n"
    "@ID:\tfra|x|LOU|1;06.20||||Target_Child|||\n@ID:\tfra|x|MOT|25;||||Mother|||\n"
)
BODY = "*MOT:\tc'est [/] c'est ca:ssé .\n%mor:\tpro|ce$v|être&3s\n\tpart|casser-PP .\n@End\n"


def read(folder, content, name="a.cha"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return chat.read(files.find([folder / name])[0])


def test_header_words_and_clitics(tmp_path):
    transcript = read(tmp_path, HEADER + BODY)
    assert (transcript.languages, transcript.age) == (("fra",), 18)
    assert "LOU" in transcript.children and {"Lou", "Ana"} <= transcript.names
    words = transcript.utterances[0].words
    assert [(word.form, [part.lemma for part in word.morphemes]) for word in words] == [
        ("c'est", ["ce", "être"]),
        ("cassé", ["casser"]),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "\n\n").replace("\n\n\t", "\n\t"),
        lambda text: text.removesuffix("\n@End\n"),
        lambda text: unicodedata.normalize("NFD", text),
    ],
)
def test_files_as_people_save_them(tmp_path, saved):
    assert read(tmp_path, saved(HEADER + BODY)) == read(tmp_path, HEADER + BODY)


def test_compressed(tmp_path):
    packed = gzip.compress((HEADER + BODY).encode())
    assert read(tmp_path, packed, "A.CHA.gz") == read(tmp_path, HEADER + BODY)


@pytest.mark.parametrize(
    ("lines", "problem", "forms"),
    [
        ("il dort .", chat.NO_MOR, []),
        ("xxx .", chat.NO_WORDS, []),
        ("il dort .\n%mor:\tpro|il .", chat.MISALIGNED, []),
        ("il dort .\n%mor:\tpro|il v|dormir adv|bien .", chat.MISALIGNED, []),
        ("0il dort .\n%mor:\t0pro:sub|il v|dormir .", None, ["dort"]),
        ("dis “oui” .\n%mor:\tv|dire bq|bq co|oui eq|eq .", None, ["dis", "oui"]),
        ("oui , xxx non .\n%mor:\tco|oui cm|cm co|non .", None, ["oui", ",", "non"]),
    ],
)
def test_what_is_wrong_with_an_utterance_is_stated(tmp_path, lines, problem, forms):
    (utterance,) = read(tmp_path, f"{HEADER}*MOT:\t{lines}\n").utterances
    assert (utterance.problem, [word.form for word in utterance.words]) == (problem, forms)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "*MOT il dort .\n", "a.cha:7"),
        (HEADER + "*MOT:\til\ndort .\n", "a.cha:8"),
        ("", "not a CHAT transcript"),
        ((HEADER + BODY).encode("latin-1"), "not UTF-8"),
    ],
)
def test_refusals(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_every_valid_file_is_read_whole_and_aligned(data):
    root = data("chat-format")
    sources = files.find([root / "testchat/good", root / "chatter/reference"], [".cha"])
    assert len(sources) == 447
    for source in sources:
        with source.open() as stream:
            starred = sum(line.startswith(b"*") for line in stream)
        problems = [utterance.problem for utterance in chat.read(source).utterances]
        assert len(problems) == starred and chat.MISALIGNED not in problems, source.name


def test_invalid_files_are_read_or_refused_by_name(data):
    root = data("chat-format")
    problems = {}
    for source in files.find([root / "testchat/bad", root / "chatter/check"], [".cha"]):
        try:
            problems[source.plain_name] = [one.problem for one in chat.read(source).utterances]
        except InputError as error:
            assert source.name in str(error)
    assert chat.MISALIGNED in problems["CHECK_140_mor_size_mismatch.cha"]
    assert problems["mor-empty.cha"] == [chat.NO_WORDS]
    assert "CHECK_002_missing_main_tier_colon.cha" not in problems
