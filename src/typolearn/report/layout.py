"""Fill a template of `templates/` and write it as the output folder's one offline page."""

import math
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

MISSING = "–"


def fixed(value: float | None, digits: int = 3, sign: bool = False) -> str:
    """A number with a real minus sign, or a dash where there is none."""
    if value is None or not math.isfinite(value):
        return MISSING
    return f"{value:{'+' if sign else ''},.{digits}f}".replace("-", "−")


def count(value: float | None) -> str:
    return fixed(value, 0)


def percent(share: float | None, digits: int = 1) -> str:
    return MISSING if share is None or math.isnan(share) else fixed(100 * share, digits) + "%"


def plural(number: int, noun: str, nouns: str = "") -> str:
    return f"{number:,} {noun if number == 1 else nouns or noun + 's'}"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("typolearn.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(fixed=fixed, count=count, percent=percent, plural=plural)
    return environment


def write(template: str, folder: Path, **context: Any) -> Path:
    """Write `report.html`. The template extends `layout.html`, which needs `title`."""
    page = _environment().get_template(template).render(context)
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / "report.html.partial"
    partial.write_text(page, encoding="utf-8")
    return partial.replace(folder / "report.html")
