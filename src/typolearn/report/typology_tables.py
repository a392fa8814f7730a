"""A survey as tables to take away. Apart from the page, so that printing one loads no plotting."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from typolearn.measures.typology import COLUMNS, Row, Survey

if TYPE_CHECKING:
    from typolearn.corpus.wals import Entry


def languages(survey: Survey, everything: bool = False) -> pl.DataFrame:
    """The paper's measures; with `everything`, also their intervals, gaps and subsamples."""
    table = pl.DataFrame(survey.languages, infer_schema_length=None)
    return table.select(*COLUMNS, *([pl.exclude(COLUMNS)] if everything else []))


def with_wals(survey: Survey, atlas: Sequence["Entry"]) -> list[Row]:
    """The treebanks' rows, with their entry in WALS, or None, as `wals`."""
    from typolearn.corpus import wals

    return [
        row | {"wals": wals.match(atlas, row["language"], row["code"]) if atlas else None}
        for row in survey.treebanks
    ]


def treebanks(rows: list[Row]) -> pl.DataFrame:
    """The rows of `with_wals`: each feature's dominant order, its counts, and WALS's value."""
    flat = []
    for row in rows:
        entry = row["wals"]
        cells = {name: value for name, value in row.items() if name not in ("orders", "wals")}
        cells["wals_language"] = entry and entry.name
        for feature, measured in row["orders"].items():
            cells[feature] = measured.dominant
            cells |= {f"{feature}_{order.lower()}": n for order, n in measured.counts.items()}
            cells[f"{feature}_wals"] = entry and entry.values.get(feature)
        flat.append(cells)
    return pl.DataFrame(flat, infer_schema_length=None)
