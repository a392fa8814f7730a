"""The noisy grammar page: the paper's claims and figures, learning curves, and UD's languages."""

import re
from collections import Counter
from importlib.metadata import version
from pathlib import Path

from markupsafe import Markup, escape

from typolearn.grammar import experiments_claims
from typolearn.grammar.experiments import PAPER
from typolearn.grammar.experiments_findings import Findings, best
from typolearn.report import (
    grammar_curves,
    grammar_figures,
    grammar_tables,
    grammar_text,
    layout,
    tables,
)

_NOISY_LABEL = re.compile(r"(?<=\()\S+\*(?= )")


def write(found: Findings, folder: Path) -> Path:
    """Write `report.html`, `figures/` and `tables/`."""
    has_paper, languages = bool(found.of(PAPER)), found.languages
    offers = {
        "beside": (has_paper and grammar_tables.beside(found), "lll"),
        "flexible": (has_paper and grammar_tables.flexible(found), "lll"),
        "languages": (languages and grammar_tables.languages(languages), "llll"),
    }
    # Of a corpus and model that are both the paper's and a curve's, the details are shown once.
    detailed = {
        (one.question.corpus, one.question.model, str(one.answer["counts"])): one.answer
        for one in found.results
        if one.answer and "trees" in one.answer
    }
    return layout.write(
        "grammar.html",
        folder,
        title="Learning a strict grammar from noisy strings",
        found=found,
        opening=grammar_text.opening(found),
        claims=experiments_claims.judge(found),
        tie=experiments_claims.TIE,
        figures=grammar_figures.draw(found, folder),
        curves=[
            drawing
            for number, curve in enumerate(found.curves, 1)
            if (drawing := grammar_curves.curve(curve, number, folder))
        ],
        curve_links=tables.write_rows(grammar_tables.curve_rows(found.curves), folder, "curves"),
        language_text=grammar_text.of_languages(languages),
        agreement=grammar_curves.agreement(languages, folder),
        posteriors=grammar_curves.posteriors(languages, folder),
        language_links=tables.write_rows(grammar_tables.language_rows(languages), folder, "ud"),
        offers={
            name: tables.offer(table or None, folder, name, align)
            for name, (table, align) in offers.items()
        },
        detailed=detailed,
        grammars=grammar_tables.grammars,
        best=best,
        marked=_marked,
        failures=[one for one in found.results if one.failure],
        treebank_drops=sum((Counter(own.drops) for own in found.treebanks.values()), Counter()),
        methods=grammar_tables.methods(found),
        version=version("typolearn"),
    )


def _marked(tree: str) -> Markup:
    return Markup(_NOISY_LABEL.sub(r'<span class="flag">\g<0></span>', str(escape(tree))))
