"""Every tree of every string, packed in one graph whose nodes the strings share.

A node is a label over a run of tokens, wherever that run occurs. So the graph's size follows the
distinct substrings of a corpus, and a million repeats of a string cost what one does.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from typolearn.errors import InputError, suggest
from typolearn.grammar.kernels import inner
from typolearn.grammar.model import Model, spelled

MAX_TOKENS = 40
MAX_EDGES = 1_000_000
_FEW = 6  # up to this many draws, taking them singly beats a binomial for each edge

_Symbol = str | tuple[str, ...]  # a tuple is the tail of a rule with over two children
_Edge = tuple[int, int, int]


class Forest(NamedTuple):
    """Children come before parents. Node 0 stands for a token, or for no child.

    Rule weights have one more entry than there are rules, always 1, for the tails of long rules.
    """

    first: NDArray[np.uint32]  # node i has the edges first[i]:first[i + 1]
    edges: NDArray[np.uint32]  # rule, left child, right child
    roots: NDArray[np.uint32]  # one for each string

    @property
    def nodes(self) -> NDArray[np.uint32]:
        return np.arange(1, len(self.first) - 1, dtype=np.uint32)

    def edges_of(self, node: int) -> list[list[int]]:
        return self.edges[self.first[node] : self.first[node + 1]].tolist()

    def below(self, roots: Sequence[int] | NDArray) -> NDArray[np.uint32]:
        """The nodes that these roots' trees can use, children first."""
        seen, pending = {0}, [int(root) for root in roots]
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                pending += [child for _, *children in self.edges_of(node) for child in children]
        return np.array(sorted(seen)[1:], dtype=np.uint32)

    def totals(self, weights: NDArray) -> NDArray[np.float64]:
        """For each string, the sum over its trees of the product of their rules' weights."""
        values = np.ones(len(self.first) - 1)
        inside(self.first, self.edges, self.nodes, np.append(weights, 1.0), values)
        return values[self.roots]


def parse(model: Model, strings: Sequence[str]) -> Forest:
    """The forest of these strings. One that the noise rules cannot generate is an error."""
    if model.observes_rules:
        return _observed(model, strings)
    for string in strings:
        _check(model, string)
    chart, roots = _Chart(model), []
    for string in strings:
        cell = chart.fill(spelled(string))
        if model.start not in cell:
            raise InputError(f"the string {string!r} has no parse in {model.name}.")
        roots.append(cell[model.start])
    whole = _packed(chart.edges, roots)
    used = [0, *whole.below(roots).tolist()]
    place = {node: index for index, node in enumerate(used)}
    edges = [[(rule, place[a], place[b]) for rule, a, b in chart.edges[node]] for node in used]
    return _packed(edges, [place[root] for root in roots])


def _check(model: Model, string: str) -> None:
    tokens = spelled(string)
    shown = " ".join(tokens[:8])[:80] + (" ..." if len(tokens) > 8 else "")
    if len(tokens) > MAX_TOKENS:
        raise InputError(
            f"the string {shown!r} has {len(tokens)} tokens; the limit is {MAX_TOKENS}."
        )
    for token in tokens:
        if token not in model.tokens:
            hint = suggest(token[:80], model.tokens)
            raise InputError(f"unknown token {token[:80]!r} in {shown!r} for {model.name}. {hint}")


def _observed(model: Model, strings: Sequence[str]) -> Forest:
    """A rule that was seen is a string with one tree, of one node."""
    known = {str(rule): index for index, rule in enumerate(model.rules)}
    edges: list[list[_Edge]] = [[]]
    for string in strings:
        rule = " ".join(spelled(string.replace("->", " -> ")))
        if rule not in known:
            hint = suggest(rule, known)
            raise InputError(f"{model.name} counts rules, and has no rule {rule!r}. {hint}")
        edges.append([(known[rule], 0, 0)])
    return _packed(edges, range(1, len(edges)))


def _packed(edges: list[list[_Edge]], roots: Sequence[int]) -> Forest:
    return Forest(
        np.cumsum([0, *map(len, edges)]).astype(np.uint32),
        np.array([edge for node in edges for edge in node], dtype=np.uint32),
        np.array(roots, dtype=np.uint32),
    )


class _Chart:
    """CKY whose cells are keyed by their tokens, and not by their position."""

    def __init__(self, model: Model) -> None:
        self.cells: dict[tuple[str, ...], dict[_Symbol, int]] = {}
        self.edges: list[list[_Edge]] = [[]]
        self.size = 0
        self.binary: dict[_Symbol, dict[tuple[_Symbol, _Symbol, int], None]] = defaultdict(dict)
        self.unary: dict[_Symbol, list[tuple[str, int]]] = defaultdict(list)
        order: TopologicalSorter[_Symbol] = TopologicalSorter()
        for index, (label, children) in enumerate(model.rules):
            if len(children) == 1:
                self.unary[children[0]].append((label, index))
                if children[0] not in model.tokens:
                    order.add(label, children[0])
            parent: _Symbol = label
            for place in range(1, len(children)):
                tail = children[place:] if place < len(children) - 1 else children[-1]
                rule = index if place == 1 else len(model.rules)
                self.binary[children[place - 1]][tail, parent, rule] = None
                parent = tail
        self.unary_order = list(order.static_order())

    def fill(self, tokens: tuple[str, ...]) -> Mapping[_Symbol, int]:
        for width in range(1, len(tokens) + 1):
            for start in range(len(tokens) - width + 1):
                if (run := tokens[start : start + width]) not in self.cells:
                    self.cells[run] = self._cell(run)
        return self.cells.get(tokens, {})

    def _cell(self, run: tuple[str, ...]) -> dict[_Symbol, int]:
        cell: dict[_Symbol, int] = {}
        found: dict[_Symbol, list[_Edge]] = defaultdict(list)

        def settle(symbol: _Symbol, node: int) -> None:
            cell[symbol] = node
            for parent, rule in self.unary.get(symbol, ()):
                found[parent].append((rule, node, 0))

        if len(run) == 1:
            settle(run[0], 0)
        for split in range(1, len(run)):
            after = self.cells[run[split:]]
            for symbol, left in self.cells[run[:split]].items():
                for right, parent, rule in self.binary.get(symbol, ()):
                    if right in after:
                        found[parent].append((rule, left, after[right]))
        for symbol in [*self.unary_order, *found]:
            if symbol in found and symbol not in cell:
                self.edges.append(found[symbol])
                self.size += len(found[symbol])
                settle(symbol, len(self.edges) - 1)
        if self.size > MAX_EDGES:
            raise InputError(
                f"the strings' distinct substrings can be built in over {MAX_EDGES:,} ways, which "
                "is the limit. Leave out the longest strings."
            )
        return cell


@inner
def inside(
    first: NDArray, edges: NDArray, nodes: NDArray, weights: NDArray, values: NDArray
) -> None:
    """Set each node's value to the total weight of its trees. `values[0]` must be 1."""
    for node in nodes:
        total = 0.0
        for edge in range(first[node], first[node + 1]):
            total += weights[edges[edge, 0]] * values[edges[edge, 1]] * values[edges[edge, 2]]
        values[node] = total


@inner
def descend(
    first: NDArray,
    edges: NDArray,
    nodes: NDArray,
    weights: NDArray,
    values: NDArray,
    visits: NDArray,
    counts: NDArray,
    rng: np.random.Generator,
) -> None:
    """Draw `visits[node]` trees from each node, add their rules to `counts`, and clear `visits`.

    All the visits to a node are shared among its edges at once, so their number hardly matters.
    """
    for place in range(len(nodes) - 1, -1, -1):
        node = nodes[place]
        waiting, mass = visits[node], values[node]
        visits[node] = 0
        start, last = np.int64(first[node]), np.int64(first[node + 1]) - 1
        while waiting > 0:
            edge, taken = start, 1
            if start == last:
                taken = waiting
            elif waiting > _FEW:
                weight = weights[edges[edge, 0]] * values[edges[edge, 1]] * values[edges[edge, 2]]
                taken = rng.binomial(waiting, weight / mass) if weight < mass else waiting
                mass -= weight
                start += 1
            else:
                point = rng.random() * mass
                while edge < last:
                    point -= (
                        weights[edges[edge, 0]] * values[edges[edge, 1]] * values[edges[edge, 2]]
                    )
                    if point < 0:
                        break
                    edge += 1
            waiting -= taken
            counts[edges[edge, 0]] += taken
            visits[edges[edge, 1]] += taken
            visits[edges[edge, 2]] += taken
    visits[0] = 0
