"""A corpus as the report knows it: its strings, what was left out, and its measured order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from typolearn.corpus import reading
from typolearn.corpus.schema import Drops
from typolearn.corpus.source import Source
from typolearn.grammar import strings
from typolearn.measures import orders


@dataclass(frozen=True)
class Counted:
    counts: dict[str, int]
    source: str = ""
    drops: dict[str, int] = field(default_factory=dict)
    malformed: list[str] = field(default_factory=list)
    clauses: dict[str, int] = field(default_factory=dict)  # with a subject and object, by order


def counted(sources: Sequence[Source], options: strings.Options, source: str = "") -> Counted:
    found = strings.count_all(sources, options)
    drops = dict(found.drops.counts.most_common())
    return Counted(found.commonest_first(), source, drops, found.drops.malformed)


def of_language(sources: Sequence[Source], skip_bad: bool) -> Counted:
    """The strings come from the tags alone, and the measured order from the trees."""
    options = strings.Options(skip_bad=skip_bad)
    found, tally = strings.Strings(), orders.Tally()
    for source in sources:
        sentences, own = Counter[str](), orders.Tally()
        for batch in reading.read(source, Drops(), skip_bad):
            sentences.update(read=len(batch), untagged=batch["upos"].null_count)
            own += orders.tally(batch)
        if sentences["untagged"] == sentences["read"]:  # one such file must not stop a release
            found.drops.add("in a file without tags", sentences["read"])
        else:
            found, tally = found + strings.count(source, options), tally + own
    clauses = orders.measured(tally)["clause"].counts
    drops = dict(found.drops.counts.most_common())
    return Counted(found.commonest_first(), "", drops, found.drops.malformed, clauses)
