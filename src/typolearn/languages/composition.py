"""One language after another: `ov-reln-post + no-function`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from typolearn import draws
from typolearn.corpus import schema, spans
from typolearn.errors import InputError, suggest
from typolearn.languages.coordinates import (
    COPY,
    DRAW_KEYS,
    DRAW_PLACES,
    DRAW_SENTENCE,
    sentence_keys,
    with_draws,
)
from typolearn.languages.language import (
    INSERTED,
    Language,
    Passes,
    Rewrite,
    Tables,
    added,
    apply,
    hosts,
)

JOIN = " + "


@dataclass(frozen=True, kw_only=True)
class Composition(Language):
    """Each part is fitted on, and applied to, what those before it give. All have its seed."""

    parts: tuple[Language, ...]

    def __post_init__(self) -> None:
        seeded = tuple(p if p.seed == self.seed else replace(p, seed=self.seed) for p in self.parts)
        object.__setattr__(self, "parts", seeded)

    @property
    def title(self) -> str:
        return JOIN.join(part.title for part in self.parts)

    @property
    def permutes(self) -> bool:
        return all(part.permutes for part in self.parts)

    @property
    def lossless(self) -> bool:
        return all(part.lossless for part in self.parts)

    @property
    def deterministic(self) -> bool:
        return all(part.deterministic for part in self.parts)

    @property
    def random(self) -> bool:
        return any(part.random for part in self.parts)

    @property
    def reorders(self) -> bool:
        return any(part.reorders for part in self.parts)

    @property
    def needs_dependencies(self) -> bool:
        return any(part.needs_dependencies for part in self.parts)

    @property
    def preparation(self) -> str | None:
        return strictest(self.parts)

    def switches(self) -> dict[str, str]:
        return {name: level for part in self.parts for name, level in part.switches().items()}

    def options(self) -> dict[str, Any]:
        return {"seed": self.seed} | {
            part.title: {key: value for key, value in part.options().items() if key != "seed"}
            for part in self.parts
        }

    def having(self, chosen: Mapping[str, Any]) -> "Composition":
        """An option goes to the part that has it. Where two do, it goes under the part's name."""
        given: dict[str, dict[str, Any]] = {part.title: {} for part in self.parts}
        known = {part.title: part.option_names() for part in self.parts}
        for option, value in chosen.items():
            owners = [title for title, names in known.items() if option in names]
            if option in given and isinstance(value, dict):
                if "seed" in value:
                    raise InputError(f"{self.title}: has one seed, for all its parts")
                given[option] |= value
            elif not owners:
                names = {*given, *(name for each in known.values() for name in each)}
                raise InputError(
                    f"{self.title}: unknown option {option!r}. {suggest(str(option), names)}"
                )
            elif len(owners) > 1 and option not in ("seed", "preparation"):
                raise InputError(
                    f"{self.title}: several parts have the option {option!r}. "
                    f"Write it as `{owners[0]}: {{{option}: ...}}`."
                )
            else:
                given |= {title: given[title] | {option: value} for title in owners}
        parts = tuple(part.having(given[part.title]) for part in self.parts)
        return replace(self, seed=parts[0].seed, parts=parts)

    def unforeseen(self) -> dict[str, str]:
        return {path: digest for part in self.parts for path, digest in part.unforeseen().items()}

    def anchored(self) -> Language:
        return replace(self, parts=tuple(part.anchored() for part in self.parts))

    def inputs(self) -> list[str]:
        return [each for part in self.parts for each in part.inputs()]

    def fit(self, training: Iterable[pa.Table]) -> Tables:
        if isinstance(training, Iterator):
            training = list(training)
        fitted: list[Tables] = []

        def so_far() -> Iterator[pa.Table]:
            for batch in training:
                for part, tables in zip(self.parts, fitted, strict=False):
                    batch = _next(batch, part.rewrite(batch, tables)) if len(batch) else batch
                if len(batch):
                    yield batch

        for part in self.parts:
            fitted.append(part.fit(Passes(so_far)))
        return {"parts": fitted}

    def rewrite(self, batch: pa.Table, tables: Tables) -> Rewrite:
        return self.rewrite_by(lambda part, own, given: part.rewrite(given, own), batch, tables)

    def rewrite_by(
        self, act: Callable[[Language, Tables, pa.Table], Rewrite], batch: pa.Table, tables: Tables
    ) -> Rewrite:
        """`act` gives each part's rewrite of what that part is given."""
        bounds, step = schema.offsets(batch), None
        whole = Rewrite(bounds, schema.places(bounds), pa.nulls(bounds[-1], pa.string()))
        for part, own in zip(self.parts, tables["parts"], strict=True):
            if not len(batch := batch if step is None else _next(batch, step)):
                break
            whole = _followed(whole, step := act(part, own, batch))
        return whole


def of(parts: Iterable[Language]) -> Composition:
    """A part whose name comes with a seed, as `deterministic-shuffle-s57`, gives it to all."""
    flat = tuple(each for part in parts for each in parts_of(part))
    name, seeds = JOIN.join(part.name for part in flat), {part.seed for part in flat} - {0}
    if len(seeds) > 1:
        raise InputError(f"{name}: has one seed, but its parts have {sorted(seeds)}")
    return Composition(name=name, seed=max(seeds, default=0), parts=flat)


def parts_of(language: Language) -> tuple[Language, ...]:
    return language.parts if isinstance(language, Composition) else (language,)


def tables_of(language: Language, tables: Tables) -> list[Tables]:
    return tables["parts"] if isinstance(language, Composition) else [tables]


def strictest(languages: Iterable[Language]) -> str | None:
    """The word orders' preparation does all that the other does, and so serves every language."""
    asked = {language.preparation for language in languages}
    return next((name for name in ("word-order", "function-words") if name in asked), None)


def _next(batch: pa.Table, rewrite: Rewrite) -> pa.Table:
    """Without the sentences that are now empty, and with the coordinates of their draws."""
    result, bounds = apply(batch, rewrite).select(schema.SCHEMA.names), rewrite.offsets
    if COPY in batch.column_names:
        result = result.append_column(COPY, batch[COPY])
    if DRAW_SENTENCE in batch.column_names:
        taken, is_new = hosts(schema.offsets(batch), rewrite), added(bounds, rewrite.source)
        every = np.arange(len(taken))
        run_starts = np.maximum(np.where(is_new, 0, every), bounds[schema.sentence_of(bounds)])
        rank = every - np.maximum.accumulate(run_starts)
        places, keys = (
            np.where(is_new, (draws.key(old, rank) >> 1).astype(old.dtype), old)
            for name in (DRAW_PLACES, DRAW_KEYS)
            for old in [schema.numbers(schema.flat(batch, name))[taken]]
        )
        result = with_draws(result, sentence_keys(batch), places, keys)
    return result.filter(spans.numeric(np.diff(bounds) > 0))


def _followed(first: Rewrite, second: Rewrite) -> Rewrite:
    """`second` has only the sentences that `first` leaves some word."""
    lengths = np.diff(first.offsets)
    filled = np.flatnonzero(lengths)
    lengths[filled] = np.diff(second.offsets)
    inserted = second.source == INSERTED
    taken = first.offsets[filled][schema.sentence_of(second.offsets)] + np.maximum(second.source, 0)
    assert first.forms is not None
    forms = first.forms.take(spans.numeric(taken))
    return Rewrite(
        np.append(0, np.cumsum(lengths)),
        np.where(inserted, INSERTED, first.source[taken]),
        forms if second.forms is None else pc.coalesce(second.forms, forms),
    )
