"""What one panel says on one measure. `Ranking` does this for losses, `Standing` for accuracy."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from typolearn.report import flags, wording
from typolearn.report.contrasts import EQUIVALENT, IDENTICAL, Contrasts
from typolearn.report.effects import Effects
from typolearn.report.flags import Flag
from typolearn.report.layout import plural
from typolearn.report.pace import Pace
from typolearn.report.panels import Panel
from typolearn.report.statistics import Scores
from typolearn.report.units import Unit
from typolearn.report.wording import listing


@dataclass(frozen=True)
class Judgement(ABC):
    panel: Panel

    @property
    @abstractmethod
    def unit(self) -> Unit: ...

    @property
    @abstractmethod
    def scores(self) -> Scores: ...

    @property
    @abstractmethod
    def means(self) -> dict[str, float]:
        """Of the languages that have a result which can be compared."""

    @property
    @abstractmethod
    def withheld(self) -> str | None:
        """Why there is no ranking."""

    @property
    @abstractmethod
    def groups(self) -> list[list[str]]:
        """The languages that are ranked together, best first."""

    @property
    @abstractmethod
    def contrasts(self) -> Contrasts: ...

    @property
    @abstractmethod
    def effects(self) -> list[Effects]: ...

    @property
    @abstractmethod
    def pace(self) -> Pace: ...

    @property
    @abstractmethod
    def flags(self) -> list[Flag]: ...

    @cached_property
    def ranks(self) -> dict[str, int]:
        """From 1 in each group. Languages that came out as the same text share a rank."""
        better, means = self.unit.better, self.means
        return {
            name: 1 + sum((means[other] - means[name]) * better > 1e-9 for other in group)
            for group in self.groups
            for name in group
        }

    @property
    def order(self) -> list[str]:
        return list(self.ranks)

    def against_controls(self) -> str | None:
        """The answer, where each language was built to be compared with a control."""
        contrasts, controls = self.contrasts, self.panel.controls
        pairs = [(a, b) for a, b in contrasts.pairs if controls.get(b) == a]
        if len(pairs) < 2 or not any(p in contrasts.tested or contrasts.exact(p) for p in pairs):
            return None
        signs = Counter(contrasts.direction(pair) for pair in pairs)
        same = sum(contrasts.outcome(pair) in (EQUIVALENT, IDENTICAL) for pair in pairs)
        noun = "loss" if self.unit.relative else "accuracy"
        counts = {
            f"a higher {noun}": signs[self.unit.better],
            f"a lower {noun}": signs[-self.unit.better],
            f"an equivalent {noun}": same,
        }
        found = [f"{n} {'has' if n == 1 else 'have'} {what}" for what, n in counts.items() if n]
        found += [f"{n} {'is' if n == 1 else 'are'} undecided" for n in [signs[0] - same] if n]
        exact = sum(contrasts.exact(pair) for pair in pairs)
        doubt = f" ({exact} without a test, as no seed differs)" * bool(exact)
        return (
            f"Of {plural(len(pairs), 'language')} set against a control, {listing(found)}{doubt}."
        )

    def findings(self, tabled: bool = False) -> list[str]:
        """`tabled` leaves out the verdicts, for when a table beside them has them all."""
        if not self.order:
            return []
        if len({run.facts.seed for run in self.panel.finished}) < 2 and not self.panel.seedless:
            return [wording.ONE_SEED]
        effects = [sentence for design in self.effects for sentence in design.sentences()]
        verdicts = [] if tabled else self.contrasts.sentences()
        verdicts += self.contrasts.advice()
        return verdicts + effects if self.panel.study == "word-order" else effects + verdicts

    def warnings(self) -> list[str]:
        """Every run that is missing or suspect, and whether the suspects change the answer."""
        sentences = flags.sentences(self.panel, self.flags)
        if not (self.flags and self.order):
            return sentences
        other = self.unflagged()
        changes = [
            f"{b}, set against {a}, becomes “{other.contrasts.outcome((a, b))}”"
            for a, b in other.contrasts.pairs
            if other.contrasts.outcome((a, b)) != self.contrasts.outcome((a, b))
        ]
        if len(changes) > 3:
            changes[2:] = [f"{len(changes) - 2} more verdicts change"]
        if not other.order:
            changes = ["there is no ranking"]
        for group in other.groups:
            if group not in self.groups:
                changes.insert(0, f"the order is {', '.join(group[:8])}{', …' * (len(group) > 8)}")
        effect = "; ".join(changes) or "the order and the planned contrasts come out the same"
        return [
            *sentences,
            f"Flagged runs (†) count in every mean and test. Without them, {effect}.",
        ]

    def unflagged(self) -> Self:
        runs = {(flag.language, flag.seed) for flag in self.flags}
        return replace(self, panel=self.panel.without(runs))
