import pytest

from typolearn.corpus import wals
from typolearn.errors import InputError


def test_published_counts(data, test_data):
    counts = wals.order_counts(test_data / "data" / "wals.tar.xz", by="language")
    assert list(counts.values()) == [323, 20, 1, 0, 9, 78, 1, 106]
    assert list(counts)[::7] == ["vo-nrel-pre", "ov-reln-post"]
    clauses = wals.clause_order_counts(data("wals"), by="language")
    assert clauses == {"sov": 564, "svo": 488, "vso": 95, "vos": 25, "ovs": 11, "osv": 4}


def test_a_genus_counts_once_for_each_order_in_it(tmp_path):
    (tmp_path / "languages.csv").write_text(
        "\ufeffID,Name,ISO639P3code,Family,Genus\r\n"
        "nan,A,,F,G\r\nb,B,,F,G\r\nc,C,,F,G\r\nd,D,nan,F,H"
    )
    (tmp_path / "values.csv").write_text(
        "Language_ID,Code_ID\nnan,81A-1\nb,81A-1\nc,81A-2\nd,81A-1\nd,1A-3\n"
    )
    counts = [wals.clause_order_counts(tmp_path, by) for by in ("language", "genus", "family")]
    assert [(each["sov"], each["svo"]) for each in counts] == [(3, 1), (2, 1), (1, 1)]
    with pytest.raises(InputError, match="Did you mean 'family'"):
        wals.order_counts(tmp_path, "families")
    (tmp_path / "values.csv").unlink()
    with pytest.raises(InputError, match=r"values\.csv"):
        wals.read(tmp_path)


@pytest.mark.parametrize(
    ("language", "code", "name"),
    [
        ("Basque", "eu", "Basque"),
        ("Chinese", "zh", "Mandarin"),
        ("Kiche", "quc", "Quiché"),
        ("Scottish_Gaelic", "gd", "Gaelic (Scots)"),
        ("Estonian", "et", "Estonian"),
        ("Japanese", None, "Japanese"),
        ("Ancient_Greek", "grc", None),
        ("Turkish_German", "qtd", None),
    ],
)
def test_matching(data, language, code, name):
    entry = wals.match(wals.read(data("wals")), language, code)
    assert (entry and entry.name) == name
