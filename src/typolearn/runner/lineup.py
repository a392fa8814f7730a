"""A job's `languages` multiplied out, each with its label, its variants and its control."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from typolearn.errors import InputError, suggest
from typolearn.languages import catalog, composition
from typolearn.languages.language import Language
from typolearn.learners.settings import require
from typolearn.runner.job import MOST_RUNS, TrainingJob, listed

AUTHORS_OPTIONS: dict[str, Any] = {"match": "form", "draw": "uniform"}
UNCHANGED = ("original", "natural")
_NO_OPTIONS = ("type", "name", "control")


@dataclass(frozen=True)
class Role:
    variant_of: str | None = None
    control: str | None = None


@dataclass(frozen=True)
class _Member:
    name: str
    shown: dict[str, Any]  # the options that may be needed to tell it from its namesakes
    language: Language
    control: str | None

    @property
    def kind(self) -> str:
        """The same for variants that differ only in language seed."""
        language = replace(self.language, seed=0) if self.language.random else self.language
        return repr((self.name, language.name, language.options(), language.inputs()))

    def label(self, is_unique: bool, hidden: str = "") -> str:
        shown = (f"{key}={value}" for key, value in self.shown.items() if key != hidden)
        return self.name if is_unique else " ".join([self.name, *shown])


def expand(job: TrainingJob) -> tuple[dict[str, Language], dict[str, Role]]:
    """A language is called by its `name`, or by its type and any options that tell it apart."""
    members = [member for entry in job.languages for member in _members(job, entry)]
    alike = catalog.alike([member.language for member in members])
    members = [replace(member, language=each) for member, each in zip(members, alike, strict=True)]
    uses = Counter(member.name for member in members)
    labels = [member.label(uses[member.name] == 1) for member in members]
    require_distinct("languages", labels)

    kinds = [member.kind for member in members]
    variants, first = Counter(kinds), dict(zip(kinds, members, strict=True))
    kinds_named = Counter(member.name for member in first.values())
    groups = [
        member.label(kinds_named[member.name] == 1, "seed") if variants[kind] > 1 else label
        for member, kind, label in zip(members, kinds, labels, strict=True)
    ]
    require_distinct("languages", list(dict(zip(kinds, groups, strict=True)).values()))
    by_group = dict(zip(groups, alike, strict=True))
    roles = {
        label: Role(
            group if variants[kind] > 1 else None, _control(member, group, by_group, labels)
        )
        for member, kind, label, group in zip(members, kinds, labels, groups, strict=True)
    }
    return dict(zip(labels, alike, strict=True)), roles


def require_distinct(key: str, names: list[str]) -> None:
    name, uses = Counter(names).most_common(1)[0]
    require(uses == 1, f"{key}: {name!r} is there twice; remove one, or give each a `name`")


def _members(job: TrainingJob, entry: dict[str, Any]) -> list[_Member]:
    require("type" in entry, f"languages: {entry} needs a `type`")
    usual = catalog.named(entry["type"])
    options = {key: listed(value) for key, value in entry.items() if key not in _NO_OPTIONS}
    size = math.prod(map(len, options.values()))
    require(0 < size <= MOST_RUNS, f"languages: {usual.title} has {size:,} variants")
    name, control = str(entry.get("name", usual.title)), entry.get("control")
    members = []
    for values in product(*options.values()):
        chosen = dict(zip(options, values, strict=True))
        language = _with_preset(usual, job).having(chosen).anchored()
        shown = {k: v for k, v in chosen.items() if "name" not in entry or len(options[k]) > 1}
        member = _Member(name, shown, language, None if control is None else str(control))
        has_seed = "seed" in chosen or any(
            part.name.endswith(f"-s{part.seed}") for part in composition.parts_of(usual)
        )
        seeds = job.language_seeds if language.random and not has_seed else None
        if isinstance(seeds, int):
            seeds = [language.seed + n for n in range(seeds)]
        members += [
            replace(member, shown=shown | {"seed": seed}, language=language.having({"seed": seed}))
            for seed in seeds or []
        ] or [member]
    return members


def _with_preset(language: Language, job: TrainingJob) -> Language:
    """Its options go to the function-word languages that have them."""
    if job.preset != "authors":
        return language
    parts = [
        part.having({k: v for k, v in AUTHORS_OPTIONS.items() if k in part.option_names()})
        if part.name in catalog.FAMILIES["function_words"]
        else part
        for part in composition.parts_of(language)
    ]
    return parts[0] if len(parts) == 1 else composition.of(parts)


def _control(
    member: _Member, group: str, by_group: dict[str, Language], labels: list[str]
) -> str | None:
    """The job's word, else the language's. A user's own is otherwise set against unchanged text."""
    if (named := member.control) is not None:
        if named not in (known := {*by_group, *labels} - {group}):
            hint = suggest(named, known) if known else ""
            raise InputError(f"languages: control {named!r} is no other language here. {hint}")
        return named
    language = member.language
    is_new = not language.built_in or isinstance(language, composition.Composition)
    wanted = [language.control] if language.control else []
    if language.control in UNCHANGED or (is_new and not wanted):
        wanted += UNCHANGED
    options = language.options()
    for name in map(catalog.plain, wanted):
        others = {label: each for label, each in by_group.items() if label != group}
        found = [k for k, v in others.items() if name in map(catalog.plain, (k, v.title))]
        if len(found) > 1:  # the one whose options agree
            found = [
                label
                for label in found
                if all(options.get(k, v) == v for k, v in others[label].options().items())
            ]
        if len(found) == 1:
            return found[0]
    return None
