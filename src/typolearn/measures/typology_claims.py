"""The function-word paper's three claims, and how each language stands to them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from typolearn.measures.typology import Row

Margin = tuple[float | None, float | None, float | None]
"""How far a language is on the claim's side, and the interval of that."""


@dataclass
class Claim:
    key: str
    statement: str
    clear: list[str] = field(default_factory=list)  # the whole interval agrees
    unclear: list[str] = field(default_factory=list)  # the value agrees, but not the interval
    against: list[str] = field(default_factory=list)  # the value does not agree
    clearly_against: list[str] = field(default_factory=list)  # of those, nor does the interval
    undefined: list[str] = field(default_factory=list)

    @property
    def holding(self) -> int:
        return len(self.clear) + len(self.unclear)

    @property
    def judged(self) -> int:
        return self.holding + len(self.against)

    @property
    def verdict(self) -> str:
        against = f" Against: {', '.join(self.against)}." if self.against else ""
        return f"{self.statement} in {self.holding} of {self.judged}.{against}"


def judge(languages: Iterable[Row]) -> list[Claim]:
    """Without intervals, no language is clear."""
    rows, claims = list(languages), []
    for key, (statement, margin) in _CLAIMS.items():
        claim = Claim(key, statement)
        for row in rows:
            value, low, high = margin(row)
            if value is None:
                verdicts = [claim.undefined]
            elif value > 0:
                verdicts = [claim.clear if low is not None and low > 0 else claim.unclear]
            else:
                verdicts = [claim.against]
                verdicts += [claim.clearly_against] if high is not None and high < 0 else []
            for verdict in verdicts:
                verdict.append(row["language"])
        claims.append(claim)
    return claims


def _margin(row: Row, name: str, sign: int = 1, beyond: float = 0) -> Margin:
    ends = (row.get(name + end) for end in ("", *("_low", "_high")[::sign]))
    value, low, high = (None if end is None else sign * (end - beyond) for end in ends)
    return value, low, high


def _frequency(row: Row) -> Margin:
    """Content words then have the smaller share of tokens, as type ratios sum to 1 or more."""
    return _margin(row, "token_ratio_function", beyond=row["type_ratio_function"])


_CLAIMS: dict[str, tuple[str, Callable[[Row], Margin]]] = {
    "frequency": ("Function words are a larger share of tokens than of types", _frequency),
    "entropy": (
        "Function words have more predictable neighbours than content words",
        lambda row: _margin(row, "entropy_gap", sign=-1),
    ),
    "boundary": (
        "Function words stand at phrase boundaries more often than content words",
        lambda row: _margin(row, "boundary_gap"),
    ),
}
