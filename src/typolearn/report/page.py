"""A training job's report: `report.html` with `figures/` and `tables/`, and a text headline."""

import json
import textwrap
from pathlib import Path
from types import ModuleType

from typolearn.report import function_words, layout, methods, style, word_order
from typolearn.report.findings import Findings


def write(findings: Findings, folder: Path) -> None:
    """Report whatever has finished so far. Writing again replaces the earlier report."""
    summary, study = findings.summary, _study(findings)
    with style.styled():
        context = study.context(findings, folder)
    layout.write(
        f"{study.__name__.rpartition('.')[2]}.html",
        folder,
        title=summary.name,
        summary=summary,
        done=sum(run.status == "done" for run in summary.runs),
        methods=methods.paragraphs(summary),
        software=methods.software(summary),
        job=json.dumps(summary.job, indent=2, ensure_ascii=False, default=str),
        **context,
    )


def headline(findings: Findings) -> str:
    """The ranking of each panel as a plain-text table, with what may be concluded from it."""
    return "\n\n".join(
        "\n".join(
            [
                title,
                table,
                "",
                *(textwrap.fill(text, 100, break_on_hyphens=False) for text in sentences),
            ]
        )
        for title, table, *sentences in _study(findings).headline(findings)
    )


def _study(findings: Findings) -> ModuleType:
    return function_words if findings.summary.study == "function-words" else word_order
