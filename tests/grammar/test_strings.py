import pickle

import pytest

from typolearn.errors import InputError
from typolearn.grammar import strings
from typolearn.grammar.strings import Options
from typolearn.languages import catalog

TABLE_2 = {
    "Brown": {"np v": 0.34, "np v np": 0.27, "v": 0.10, "v np": 0.08, "np v np np": 0.07},
    "Lyon": {"np v": 0.45, "np v np": 0.20, "v": 0.12, "np np v": 0.08, "v np": 0.05},
}
TRANSCRIPT = """@UTF8
@Begin
@Languages:\teng, spa
@Participants:\tCHI Lou Target_Child, MOT Mother, FAT Father
@ID:\teng|x|CHI|1;06.20||||Target_Child|||
*CHI:\tI can go .
%mor:\tpro|I mod|can v|go .
*MOT:\tLou didn't see it .
%mor:\tn:prop|Lou mod|do&PAST~neg|not v|see pro|it .
*FAT:\tit's raining .
%mor:\tpron|it-Prs-Nom-S3~aux|be-Fin-Ind-Pres-S3 verb|rain-Part-Pres-S .
*MOT:\t[- spa] a ver .
%mor:\tadp|a verb|ver .
*MOT:\tyou can go .
@End
"""


@pytest.fixture
def transcript(tmp_path):
    (tmp_path / "a.cha").write_text(TRANSCRIPT)
    return strings.find([str(tmp_path)])


def test_every_utterance_is_accounted_for(transcript):
    options = pickle.loads(pickle.dumps(Options()))
    found = pickle.loads(pickle.dumps(strings.count(transcript[0], options)))
    assert found.counts == {"np v np": 1, "np v": 1}
    reasons = ["spoken by the target child", "in another language", "no %mor tier"]
    assert found.drops.counts == dict.fromkeys(reasons, 1)
    assert (found + found).drops.counts == dict.fromkeys(reasons, 2)


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"speakers": ("father",)}, 1),
        ({"speakers": ("MOT", "FAT")}, 2),
        ({"min_age": 18, "max_age": strings.months("1;6")}, 2),
        ({"min_age": 19}, 0),
        ({"max_age": 17}, 0),
        ({"spoken": "French"}, 0),
    ],
)
def test_filters(transcript, options, kept):
    assert strings.count_all(transcript, Options(**options)).counts.total() == kept


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"speakers": ("Mothr",)}, "Did you mean 'Mother'"),
        ({"spoken": "deu"}, "no cue table"),
        ({"cues": ()}, "no cue table for eng"),
        ({"case": True}, "no case markers"),
        ({"min_age": 20, "max_age": 10}, "least age"),
    ],
)
def test_mistakes(transcript, options, message):
    with pytest.raises(InputError, match=message):
        strings.count_all(transcript, Options(**options))


@pytest.mark.slow
@pytest.mark.parametrize(("corpus", "utterances"), [("Brown", 100_351), ("Lyon", 214_916)])
def test_table_2(data, corpus, utterances):
    found = strings.count_all(strings.find([data("childes") / corpus]), Options())
    shares = {text: found.counts[text] / found.counts.total() for text in TABLE_2[corpus]}
    assert shares == pytest.approx(TABLE_2[corpus], abs=0.05)
    assert found.counts.total() + found.drops.counts.total() == utterances


@pytest.mark.parametrize(
    ("treebank", "language", "commonest"),
    [
        ("English-PUD", None, "np v np"),
        ("English-PUD", "sov", "np np v"),
        ("Irish-IDT", None, "v np np"),
        ("Turkish-BOUN", None, "np np v"),
    ],
)
def test_treebanks_show_their_order(data, treebank, language, commonest):
    options = Options(language=language and catalog.get(language))
    found = strings.count_all(strings.find([data("ud") / f"UD_{treebank}"]), options)
    assert next(text for text in found.commonest_first() if text.count("np") == 2) == commonest
