"""The typology page: the function-word paper's claims in each language, and measured orders."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from statistics import median

from typolearn.corpus.wals import Entry
from typolearn.measures import orders, typology, typology_claims, typology_counts
from typolearn.measures.typology import Row, Survey
from typolearn.report import layout, tables, typology_figures, typology_tables


def write(survey: Survey, folder: Path, atlas: Sequence[Entry] = ()) -> Path:
    """Write `report.html`, `figures/` and `tables/`. `atlas` is what `corpus.wals.read` gives."""
    claims = typology_claims.judge(survey.languages)
    treebanks = typology_tables.with_wals(survey, atlas)
    frames = {
        "typology": typology_tables.languages(survey),
        "languages": typology_tables.languages(survey, everything=True),
        "treebanks": typology_tables.treebanks(treebanks),
    }
    measures = [f"{measure}_{name}" for measure in typology.MEASURES for name in typology.CLASSES]
    measures += [f"type_ratio_{name}_subsample" for name in typology.CLASSES]
    compared, agreeing = _agreement(treebanks)
    languages = layout.plural(len(survey.languages), "language")
    return layout.write(
        "typology.html",
        folder,
        title=f"Function words and word order in {languages}",
        survey=survey,
        claims=claims,
        treebanks=treebanks,
        features=list(orders.VALUES),
        medians={name: _median(survey.languages, name) for name in measures},
        figures=typology_figures.draw(survey, claims, folder),
        links={name: tables.write_csv(frame, folder, name) for name, frame in frames.items()},
        has_wals=bool(atlas),
        compared=compared,
        agreeing=agreeing,
        orders=orders,
        replicates=typology_counts.REPLICATES,
        fewest_sentences=typology.FEWEST_SENTENCES,
        version=version("typolearn"),
    )


def _median(rows: list[Row], name: str) -> float | None:
    values = [row[name] for row in rows if row[name] is not None]
    return median(values) if values else None


def _agreement(treebanks: list[Row]) -> tuple[int, int]:
    """Over the features for which both the treebank and WALS name a dominant order."""
    verdicts = [
        measured.dominant == row["wals"].values[feature]
        for row in treebanks
        if row["wals"]
        for feature, measured in row["orders"].items()
        if {measured.dominant, row["wals"].values.get(feature)} <= measured.counts.keys()
    ]
    return len(verdicts), sum(verdicts)
