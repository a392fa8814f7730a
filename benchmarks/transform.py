"""`ov-reln-post` from file to text, against plain loops over `nltk.Tree` and `conllu`.

The loops ask the same rules of each node, and do the rest sentence by sentence.

`python benchmarks/transform.py CONLLU...` times every built-in language against a loop that only
reads and prepares, which gives a lower bound for those that have no loop of their own.
"""

import sys
import time
from itertools import accumulate, pairwise
from pathlib import Path

import conllu
from nltk import Tree

from typolearn.corpus import clitics, files, formats, preparation, schema
from typolearn.corpus.constituents import category
from typolearn.languages import (
    catalog,
    dependency_order,
    dependency_rules,
    phrase_order,
    phrase_rules,
    punctuation,
    rendering,
)
from typolearn.languages.dependency_rules import Dependent, Kind

BEFORE = {Kind.OBJECT, Kind.COMPLEMENT, Kind.SUBJECT, Kind.MODIFIER}
AFTER = {Kind.AUXILIARY, Kind.ADPOSITION, Kind.MARKER}


def prepared(forms, tags, silent, bracketed):
    if silent.count(False) < preparation.FEWEST_WORDS or len(forms) > preparation.MOST_WORDS:
        return None
    words = [preparation.plain_form(form, bracketed) for form in forms]
    padding = [""] * clitics.REACH
    near, labels = ["", *(w.replace("’", "'") for w in words), *padding], ["", *tags, *padding]
    for i in range(len(words)):
        if near[i + 1] in clitics.CLITICS:
            window = slice(i, i + clitics.REACH + 2)
            words[i] = clitics.full_form(near[window], labels[window]) or words[i]
    return words


def punctuated(words, silent, reorder):
    first, last = silent.index(False), len(words) - silent[::-1].index(False)
    marks = [(i, word) for i, word in enumerate(words) if silent[i] and word in punctuation.MARKS]
    held = {*range(first), *range(last, len(words)), *(i for i, _ in marks)}
    new = {word: place for place, word in enumerate(reorder(held))}
    free = sorted(new)
    before = [0, *accumulate(i not in held for i in range(len(words)))]
    keys = {i: (before[i], int(i < first)) if i in held else (new[i], 2) for i in range(len(words))}
    for opening, closing in punctuation.pairs(marks, before, 0, len(words)):
        inside = free[before[opening or 0] : before[len(words) if closing is None else closing]]
        if not all(silent[i] for i in inside):
            start, end = punctuation.extent([new[i] for i in inside], [silent[i] for i in inside])
            keys |= {opening: (start, 1), closing: (end + 1, 0)}
    entered = {keys[i][0] for i in held if keys[i][0] != before[i]}
    keys |= {i: (keys[i][0], 0) for i in held if keys[i][0] not in entered}
    return " ".join(words[i] for i in sorted(range(len(words)), key=keys.get))


def pruned(tree):
    if category(tree.label()) in ("-NONE-", "CODE", "EDITED"):
        return None
    if isinstance(tree[0], str):
        return tree
    children = [child for child in map(pruned, tree) if child]
    return Tree(category(tree.label()), children) if children else None


def by_constituents(tree):
    if not (tree := pruned(tree)):
        return None
    forms, tags = zip(*tree.pos(), strict=True)
    silent = [tag in preparation.PUNCTUATION_TAGS for tag in tags]
    if not (words := prepared(forms, tags, silent, True)):
        return None
    labels, above, parents = [], [], []

    def number(node, parent):
        if isinstance(node[0], str):
            return parents.append(parent)
        own = len(labels)
        labels.append(node.label())
        above.append(parent)
        for child in node:
            number(child, own)

    number(tree, -1)
    verbal = {*preparation.VERB_TAGS, "VP"}
    for phrase in tree.subtrees(lambda node: node.label() == "VP"):
        if not any(child.label() in verbal for child in phrase):
            return None
    names = ["," if tag in phrase_order.SEPARATORS else category(tag) for tag in tags]
    surplus = [0] * len(labels)
    for i, word in enumerate(words):
        if word == "not" and words[i + 1 : i + 2] not in (["only"], ["just"]):
            names[i] = phrase_rules.NOT
        elif word in (":", ";"):
            names[i] = phrase_rules.COLON
        node = parents[i]
        while node >= 0:
            surplus[node] += -1 if names[i] == phrase_rules.HYPHEN else 1
            node = above[node]
    marked = ("PP", "WHPP", "SBAR")
    for i, (own, other) in enumerate(list(pairwise(parents))):
        if words[i] in phrase_order.TWO_WORDS.get(words[i + 1], "").split():
            nested = own == above[other] and labels[own] in (*marked, "ADVP")
            if labels[other] in marked and (nested or other in (own, above[own])):
                parents[i], names[i], names[i + 1] = other, "IN", "IN"

    def reorder(held):
        children = {}
        for i in range(len(words)):
            node, child = parents[i], (names[i], i, None)
            while i not in held and node >= 0:
                known = node in children
                children.setdefault(node, []).append(child)
                node, child = -1 if known else above[node], (labels[node], None, node)

        def walk(node):
            own, on = children[node], surplus[node] > 1
            for at in phrase_rules.order(labels[node], [c[0] for c in own], on, on, on):
                yield from [own[at][1]] if own[at][2] is None else walk(own[at][2])

        return walk(0)

    return punctuated(words, silent, reorder)


def kinds_of(tokens, words, heads, children):
    known = dependency_order.KINDS
    relations = [token["deprel"].partition(":")[0] for token in tokens]
    kinds = [
        known.get(token["deprel"]) or known.get(relation, Kind.LOOSE)
        for token, relation in zip(tokens, relations, strict=True)
    ]
    upos = [token["upos"] for token in tokens]

    def governs(head, *wanted):
        return any(kinds[child] in wanted for child in children[head])

    predicate = [tag == "VERB" or governs(i, Kind.AUXILIARY) for i, tag in enumerate(upos)]
    for i, (token, relation, head) in enumerate(zip(tokens, relations, heads, strict=True)):
        features, adverb = token["feats"] or {}, relation == "advmod"
        if adverb and upos[head] == "VERB":
            kinds[i] = Kind.COMPLEMENT
        if adverb and predicate[head] and (features.get("Polarity") == "Neg" or words[i] == "not"):
            kinds[i] = Kind.AUXILIARY
        if relation == "nmod" and upos[i] in ("PRON", "DET") and not governs(i, Kind.ADPOSITION):
            kinds[i] = Kind.SPECIFIER
        if relation == "case" and upos[i] == "PART" and words[i] in dependency_order.POSSESSIVE:
            kinds[i] = Kind.SPECIFIER
            kinds[head] = Kind.SPECIFIER if kinds[head] == Kind.MODIFIER else kinds[head]
        if relation == "punct" and words[i] in dependency_order.STOPS:
            kinds[i] = Kind.LOOSE
    for i, (token, relation, head) in enumerate(zip(tokens, relations, heads, strict=True)):
        adverb = relation == "advmod"
        argument = adverb or kinds[i] in (Kind.OBJECT, Kind.COMPLEMENT, Kind.SUBJECT)
        pro_form = argument and upos[i] in ("PRON", "DET", "ADV")
        sort = (token["feats"] or {}).get("PronType", "")
        question, relative = pro_form and sort.startswith("Int"), "Rel" in sort
        if question:
            kinds[i] = Kind.LOOSE
        if (adverb and kinds[i] != Kind.AUXILIARY) or relation in ("obl", "advcl"):
            subjects = [c for c in children[head] if relations[c] in ("nsubj", "csubj")]
            if subjects and i < min(head, *subjects):
                kinds[i] = Kind.LOOSE
        if pro_form and relative and relations[head] == "acl":
            kinds[i] = Kind.MARKER
        if adverb and (question or relative) and relations[head] == "advcl":
            kinds[i] = Kind.MARKER
    for i, relation in enumerate(relations):
        if relation == "conj" and not governs(i, Kind.MARKER):
            phrase = upos[i] == "VERB" or governs(i, Kind.ADPOSITION)
            kinds[i] = Kind.VERB_CONJUNCT if phrase else Kind.BARE_CONJUNCT
            if governs(i, Kind.SUBJECT, Kind.AUXILIARY):
                kinds[i] = Kind.CLAUSE_CONJUNCT
    for i, head in enumerate(heads):
        postverbal = kinds[i] == Kind.SUBJECT and i > head
        if postverbal and any(c < head and tokens[c]["deprel"] == "expl" for c in children[head]):
            kinds[i] = Kind.COMPLEMENT
    return kinds


def prepared_tokens(sentence):
    tokens = [token for token in sentence if isinstance(token["id"], int)]
    silent = [token["upos"] == "PUNCT" for token in tokens]
    tags = [token["xpos"] or token["upos"] for token in tokens]
    return tokens, silent, prepared([token["form"] for token in tokens], tags, silent, False)


def by_dependencies(sentence):
    tokens, silent, words = prepared_tokens(sentence)
    if not words:
        return None
    heads, children = [token["head"] - 1 for token in tokens], [[] for _ in range(len(words) + 1)]
    for i, head in enumerate(heads):
        children[head].append(i)
    kinds = kinds_of(tokens, words, heads, children)
    crosses = [
        head >= 0 and kind in (AFTER if i < head else BEFORE)
        for i, (head, kind) in enumerate(zip(heads, kinds, strict=True))
    ]

    def walk(head, held):
        parts = {child: walk(child, held) for child in children[head]}
        parts[head] = [] if head in held else [head]
        members = sorted(member for member in parts if parts[member])
        if len(members) > 1:
            family = [
                Dependent(Kind.HEAD, False) if i == head else Dependent(kinds[i], crosses[i])
                for i in members
            ]
            members = [members[at] for at in dependency_rules.order(family, crosses[head], True)]
        return [word for member in members for word in parts[member]]

    return punctuated(words, silent, lambda held: [i for r in children[-1] for i in walk(r, held)])


def plain(sources):
    for source in sources:
        with Path(source.path).open(encoding="utf-8") as file:
            if formats.by_extension(source) == "conllu":
                yield from map(by_dependencies, conllu.parse_incr(file))
            else:
                yield from map(by_constituents, Tree.fromstring(f"(ALL {file.read()})"))


def ours(sources, name="ov-reln-post"):
    batches = rendering.transformed(sources, catalog.get(name), schema.Drops())
    return "".join(map(rendering.text, batches))


def measure(path):
    sources = files.find([path])
    ours(sources[:1])  # pyarrow's late imports
    phrase_order._order.cache_clear()
    dependency_order._order.cache_clear()
    start = time.process_time()
    text = ours(sources)
    between = time.process_time()
    expected = list(filter(None, plain(sources)))
    slow = time.process_time() - between
    for line, wanted in zip(text.split("\n")[:-1], expected, strict=True):
        assert line == wanted, f"{line}\n{wanted}"
    return slow, between - start, f"{len(expected):,} sentences"


def least(sources):
    """The seconds of a loop that reads and prepares sentences, and does nothing with them."""
    start = time.process_time()
    for source in sources:
        with Path(source.path).open(encoding="utf-8") as file:
            for sentence in conllu.parse_incr(file):
                prepared_tokens(sentence)
    return time.process_time() - start


if __name__ == "__main__":
    found = files.find(sys.argv[1:])
    floor = least(found)
    print(f"A loop that only reads and prepares: {floor:.2f} s")
    for language, _, _ in catalog.listing(False):
        ours(found[:1], language)
        dependency_order._order.cache_clear()
        began = time.process_time()
        ours(found, language)
        took = time.process_time() - began
        print(f"{language}: {took:.2f} s, at least {floor / took:.1f}x")
