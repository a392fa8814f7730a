import csv
import io

import polars as pl

from typolearn.report import tables


def test_formulas_are_defused_and_numbers_left_alone():
    texts = ["=1+1", " @SUM(A1)", "-ing", "+x", "\tx", "-3", "+1.5e-3", 'a, "b"\nc', "日本", None]
    table = pl.DataFrame({"=name": texts, "value": [-0.1234567890123] * len(texts)})
    header, *rows = csv.reader(io.StringIO(tables.csv(table)))
    assert header == ["'=name", "value"]
    assert [row[0] for row in rows] == [*("'" + text for text in texts[:5]), *texts[5:-1], ""]
    assert {float(row[1]) for row in rows} == {-0.1234567890123}


def test_latex_keeps_text_as_text():
    text = tables.latex(["a_b", "50%"], [["[x] $x$ \\input{y} & #", "−1.0"]])
    assert r"a\_b & 50\% \\" in text and r"\begin{tabular}{lr}" in text
    assert r"{[}x{]} \$x\$ \textbackslash{}input\{y\} \& \# & $-$1.0 \\" in text
