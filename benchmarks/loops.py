"""What plain loops share, a sentence at a time: preparation and punctuation. Also the loop that
puts an `nltk.Tree` into `ov-reln-post`, asking typolearn's own rule of each node.
"""

from itertools import accumulate, pairwise

from nltk import Tree

from typolearn.corpus import clitics, preparation
from typolearn.corpus.constituents import category
from typolearn.languages import phrase_order, phrase_rules, punctuation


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


def punctuated(words, silent, reorder, forms=None):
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
    return " ".join((forms or words)[i] for i in sorted(range(len(words)), key=keys.get))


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
