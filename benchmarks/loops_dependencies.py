"""A `conllu` sentence as a plain loop sees it, and its reordering by typolearn's own rules."""

import loops

from typolearn.languages import dependency_order, dependency_rules
from typolearn.languages.dependency_order import HEAD, SEPARATOR
from typolearn.languages.dependency_rules import Dependent, Kind


class Tree:
    """`words` is None if the preparation drops the sentence."""

    def __init__(self, sentence):
        self.tokens = tokens = [token for token in sentence if isinstance(token["id"], int)]
        self.upos = [token["upos"] for token in tokens]
        self.silent = [tag == "PUNCT" for tag in self.upos]
        tags = [token["xpos"] or token["upos"] for token in tokens]
        self.words = loops.prepared([token["form"] for token in tokens], tags, self.silent, False)
        if not self.words:
            return
        self.places = range(len(tokens))
        self.heads = [token["head"] - 1 for token in tokens]
        self.relations = [token["deprel"].partition(":")[0] for token in tokens]
        self.children = [[] for _ in range(len(tokens) + 1)]
        for i, head in enumerate(self.heads):
            self.children[head].append(i)

    def related(self, i, *names):
        return i >= 0 and (self.relations[i] in names or self.tokens[i]["deprel"] in names)

    def tagged(self, i, *tags):
        return i >= 0 and self.upos[i] in tags

    def featured(self, i, name, *values):
        own = (self.tokens[i]["feats"] or {}).get(name)
        return bool(own) and any(value in values for value in own.split(","))

    def dependents(self, i, *names):
        return [child for child in self.children[i] if self.related(child, *names)]

    def arranged(self, order, forms=None):
        """`order(head, members)` gives the new order of a head and its dependents."""

        def walk(head, held):
            parts = {child: walk(child, held) for child in self.children[head]}
            parts[head] = [] if head in held else [head]
            members = sorted(member for member in parts if parts[member])
            if len(members) > 1 and head in members:
                members = [members[at] for at in order(head, members)]
            return [word for member in members for word in parts[member]]

        def reorder(held):
            return [i for root in self.children[-1] for i in walk(root, held)]

        return loops.punctuated(self.words, self.silent, reorder, forms)

    def crossing(self, kinds, crosses, subject_first=None):
        def order(head, members):
            family = [
                Dependent(Kind.HEAD, False) if i == head else Dependent(kinds[i], crosses[i])
                for i in members
            ]
            return dependency_rules.order(family, crosses[head], subject_first)

        return self.arranged(order)

    def placed(self, kinds, before, subject_first):
        """`before` says for each word whether it is to precede its head, or is None."""
        crosses = [
            head >= 0 and side is not None and bool(side) != (i < head)
            for i, (head, side) in enumerate(zip(self.heads, before, strict=True))
        ]
        return self.crossing(kinds, crosses, subject_first)

    def by_roles(self, roles, crosses, rule, forms=None):
        def order(head, members):
            family = tuple(HEAD if i == head else roles[i] for i in members)
            new = list(rule(head, family))
            first, last = (family[new[at]] == SEPARATOR for at in (0, -1))
            if crosses[head] and first != last:
                return [*new[1:], new[0]] if first else [new[-1], *new[:-1]]
            return new

        return self.arranged(order, forms)


def kinds_of(tree, every_subject):
    tokens, words, heads, children = tree.tokens, tree.words, tree.heads, tree.children
    known = dependency_order.KINDS
    relations, upos = tree.relations, tree.upos
    kinds = [
        known.get(token["deprel"]) or known.get(relation, Kind.LOOSE)
        for token, relation in zip(tokens, relations, strict=True)
    ]

    def governs(head, *wanted):
        return any(kinds[child] in wanted for child in children[head])

    predicate = [tag == "VERB" or governs(i, Kind.AUXILIARY) for i, tag in enumerate(upos)]
    for i, (relation, head) in enumerate(zip(relations, heads, strict=True)):
        adverb = relation == "advmod"
        if adverb and upos[head] == "VERB":
            kinds[i] = Kind.COMPLEMENT
        if (
            adverb
            and predicate[head]
            and (tree.featured(i, "Polarity", "Neg") or words[i] == "not")
        ):
            kinds[i] = Kind.AUXILIARY
        if relation == "nmod" and upos[i] in ("PRON", "DET") and not governs(i, Kind.ADPOSITION):
            kinds[i] = Kind.SPECIFIER
        if relation == "case" and upos[i] == "PART" and words[i] in dependency_order.POSSESSIVE:
            kinds[i] = Kind.SPECIFIER
            kinds[head] = Kind.SPECIFIER if kinds[head] == Kind.MODIFIER else kinds[head]
        if relation == "punct" and words[i] in dependency_order.STOPS:
            kinds[i] = Kind.LOOSE
    for i, (relation, head) in enumerate(zip(relations, heads, strict=True)):
        adverb = relation == "advmod"
        argument = adverb or kinds[i] in (Kind.OBJECT, Kind.COMPLEMENT, Kind.SUBJECT)
        pro_form = argument and upos[i] in ("PRON", "DET", "ADV")
        question = pro_form and tree.featured(i, "PronType", "Int")
        relative = (pro_form or adverb) and tree.featured(i, "PronType", "Rel")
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
        postverbal = not every_subject and kinds[i] == Kind.SUBJECT and i > head
        if postverbal and any(c < head and tokens[c]["deprel"] == "expl" for c in children[head]):
            kinds[i] = Kind.COMPLEMENT
    return kinds
