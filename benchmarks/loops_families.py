"""A plain loop for each family that works on dependency trees.

Each is given a language, its fitted tables, a sentence and that sentence's random draws.
"""

from loops_dependencies import kinds_of

from typolearn.corpus.preparation import lowercase
from typolearn.languages import case_marking, implausible, noun_phrase
from typolearn.languages.case_marking import COPULA, INDIRECT, OBJECT, SUBJECT, O, S, V
from typolearn.languages.dependency_order import SEPARATOR
from typolearn.languages.dependency_rules import Kind
from typolearn.languages.noun_phrase import ADJ, DEM, NUM, PART
from typolearn.languages.word_order import SIX

SUBJECTS = ("nsubj", "csubj")


def word_order(language, tables, tree, drawn):
    clause = language.clause
    ov = clause.index("o") < clause.index("v") if clause else language.ov
    chances = {"ov": ov, "reln": language.reln, "post": language.post}

    def is_final(switch, head):
        chance = chances[switch]
        return chance if chance in (None, 0, 1) else drawn[switch][head] < chance

    def goes_before(kind, head):
        if kind in (Kind.OBJECT, Kind.COMPLEMENT):
            return is_final("ov", head)
        if kind == Kind.MODIFIER:
            return is_final("reln", head)
        if kind == Kind.SUBJECT and clause:
            return clause.index("s") < clause.index("v")
        if kind == Kind.SUBJECT and ov is not None:
            return is_final("ov", head) if tables.get("verb_first") else True
        if kind in (Kind.AUXILIARY, Kind.ADPOSITION, Kind.MARKER):
            final = is_final("ov" if kind == Kind.AUXILIARY else "post", head)
            return None if final is None else not final
        return None

    kinds = kinds_of(tree, every_subject=bool(clause))
    subject_first = clause.index("s") < clause.index("o") if clause else ov is not None or None
    return tree.placed(kinds, list(map(goes_before, kinds, tree.heads)), subject_first)


def head_direction(language, tables, tree, drawn):
    kinds = kinds_of(tree, every_subject=True)
    by_kind = {
        Kind.SUBJECT: not language.s,
        Kind.OBJECT: not language.vp,
        Kind.COMPLEMENT: not language.vp,
        Kind.AUXILIARY: language.vp,
        Kind.MARKER: language.comp,
        Kind.ADPOSITION: language.pp,
        Kind.MODIFIER: not language.pp,
    }

    def goes_before(i, head):
        clause = "acl:relcl" if tree.related(i, "mark") else "acl"
        if kinds[i] == Kind.MARKER and tree.related(head, clause):
            return language.rel
        if tree.related(i, "acl"):
            return not language.rel
        return not language.np if tree.related(i, "amod") else by_kind.get(kinds[i])

    return tree.placed(kinds, list(map(goes_before, tree.places, tree.heads)), not language.s)


def noun_phrases(language, tables, tree, drawn):
    wanted = tuple(noun_phrase.ROLES[name] for name in language.order.split("-"))
    parts = ("compound", "flat", "fixed", "goeswith", "clf")
    part = [tree.related(i, *parts) for i in tree.places]
    for i in tree.places[1:]:
        if tree.words[i] == "-" and tree.related(i - 1, *parts, "amod", "nummod"):
            part[i] = part[i - 1] = True

    def role_of(i, head):
        if tree.tagged(head, "NOUN"):
            if part[i]:
                return PART
            if tree.related(i, "det", "nmod:poss"):
                return DEM
            if tree.related(i, "nummod", "amod"):
                return NUM if tree.related(i, "nummod") else ADJ
        return SEPARATOR if tree.related(i, "punct") else noun_phrase.OTHER

    roles = list(map(role_of, tree.places, tree.heads))
    ahead = wanted[: wanted.index(noun_phrase.HEAD)]
    crosses = [
        role in (DEM, NUM, ADJ) and (role in ahead) != (i < tree.heads[i])
        for i, role in enumerate(roles)
    ]
    return tree.by_roles(roles, crosses, lambda _, family: noun_phrase._order(wanted, 0, family))


def swap(language, tables, tree, drawn):
    pair, related, words = language.pair, tree.related, tree.words

    def is_past_a_subject(i):
        head = tree.heads[i]
        return any(min(i, head) < c < max(i, head) for c in tree.dependents(head, *SUBJECTS))

    def is_inverted(i):
        subjects = tree.dependents(tree.heads[i], *SUBJECTS)
        return is_past_a_subject(i) and not any(map(is_past_a_subject, subjects))

    def is_topic(i):
        return any(words[c] in implausible.TOPIC_OR_SUBJECT for c in tree.dependents(i, "case"))

    def is_member(i, head):
        if pair == "v-o" and tree.tagged(head, "VERB") and not is_topic(i):
            if related(i, *SUBJECTS):
                return any(words[c] == "there" and c < head for c in tree.dependents(head, "expl"))
            if related(i, "advcl"):
                return not tree.dependents(i, *SUBJECTS)
            return related(i, "obj", "iobj", "obl", "ccomp", "xcomp")
        if pair == "adp-np" and related(i, "case") and tree.tagged(i, "ADP"):
            conjoins = words[i] in implausible.CONJOINING and related(head, "nmod")
            return not conjoins and not tree.tagged(head, "VERB")
        if pair == "cop-pred":
            return related(i, "cop") and not is_inverted(i)
        if pair == "aux-v" and related(i, "aux"):
            is_predicate = tree.tokens[i]["lemma"] in implausible.PART_OF_PREDICATE
            return not is_predicate and not is_inverted(i)
        if pair == "aux-v" and related(i, "mark") and words[i] in ("て", "で"):
            is_joined = any(tree.tagged(c, "VERB", "AUX") for c in tree.dependents(i, "fixed"))
            return is_joined and not is_inverted(i)
        if pair == "noun-genitive" and related(i, "nmod"):
            if cases := tree.dependents(i, "case"):
                return any(words[c] in language.genitive for c in cases)
            return tree.featured(i, "Case", "Gen") and tree.tagged(i, "NOUN", "PROPN")
        return False

    def layer(i, kind):
        if pair == "noun-genitive":
            return Kind.WORD_PART if crosses[i] or related(i, "nummod") else kind
        if crosses[i]:
            return Kind.ADPOSITION if pair == "adp-np" else Kind.AUXILIARY
        if pair in (None, "adp-np") or kind == Kind.SEPARATOR:
            return kind
        if pair == "v-o":
            verbal = related(i, "aux", "advmod", "compound", "fixed") and kind < Kind.MARKER
            verbal = verbal or (related(i, "mark") and words[i] in implausible.INFINITIVAL)
            return Kind.AUXILIARY if verbal and not is_past_a_subject(i) else Kind.LOOSE
        return Kind.LOOSE if related(i, "advcl") or is_past_a_subject(i) or is_topic(i) else kind

    crosses = [
        is_member(i, head) and (i < head) == tables["before"] for i, head in enumerate(tree.heads)
    ]
    kinds = kinds_of(tree, every_subject=False)
    return tree.crossing(list(map(layer, tree.places, kinds)), crosses)


def case(language, tables, tree, drawn):
    forms = _suffixed(language, tree)
    if language.order == "original":
        return " ".join(forms)
    order = SIX[int(drawn["order"] * len(SIX))] if language.random else language.order
    kinds, related = kinds_of(tree, every_subject=True), tree.related

    def is_wh(i):
        return tree.featured(i, "PronType", "Int", "Rel")

    def is_fronted(i, head):
        specifiers = tree.dependents(i, "det", "nmod:poss", "advmod")
        return (
            is_wh(i)
            or (not _is_verb(tree, i) and any(map(is_wh, specifiers)))
            or (related(i, "advmod") and kinds[i] == Kind.LOOSE)
            or related(i, "nsubj:outer", "csubj:outer")
            or (related(i, "cop") and _is_verb(tree, head))
        )

    def role_of(i, head):
        if i < head and is_fronted(i, head):
            return case_marking.OTHER
        if related(i, *SUBJECTS, "cop"):
            return COPULA if related(i, "cop") else S
        if _is_verb(tree, head):
            if related(i, "obj", "iobj", "ccomp", "xcomp"):
                return O
            is_to = related(i, "mark") and tree.words[i] == "to"
            if is_to or related(i, "aux", "advmod", "expl", "compound", "fixed"):
                return V
        elif related(i, "aux", "expl") or kinds[i] == Kind.AUXILIARY:
            return V
        return SEPARATOR if kinds[i] == Kind.SEPARATOR else case_marking.OTHER

    def rule(head, family):
        return case_marking._order(2 * SIX.index(order) + _is_verb(tree, head), family)

    roles = list(map(role_of, tree.places, tree.heads))
    before = {S: order.index("s") < order.index("v"), O: order.index("o") < order.index("v")}
    crosses = [r in before and before[r] != (i < tree.heads[i]) for i, r in enumerate(roles)]
    return tree.by_roles(roles, crosses, rule, forms)


def _is_verb(tree, i):
    return tree.tagged(i, "VERB", "AUX")


def _suffixed(language, tree):
    """With polypersonal agreement and accusative alignment, as all built-in ones have."""
    table = case_marking.SUFFIXES["unambiguous" if language.case == "none" else language.case]

    def own_number(i):
        if not tree.tagged(i, "NOUN", "PROPN", "PRON", "DET"):
            return None
        if tree.featured(i, "Number", "Sing"):
            return 0
        return 1 if tree.featured(i, "Number", "Plur", "Ptan") else None

    def number(i):
        conjuncts = tree.dependents(i, "conj")
        is_joined = any(tree.words[c] == "and" for each in conjuncts for c in tree.children[each])
        return 1 if is_joined and own_number(i) is not None else own_number(i)

    def host(head, is_outer=False):
        copulas = tree.dependents(head, "cop")
        if copulas and is_outer:
            return copulas[0]
        return copulas[-1] if copulas and not _is_verb(tree, head) else head

    def lemma(i):
        return (
            tree.words[i] if tree.tokens[i]["lemma"] == "_" else lowercase(tree.tokens[i]["lemma"])
        )

    stems, endings, agreeing = list(tree.words), [{} for _ in tree.places], set()
    for i, head in enumerate(tree.heads):
        role = {"nsubj": SUBJECT, "obj": OBJECT, "iobj": INDIRECT}.get(tree.relations[i])
        if role is None:
            continue
        verb = host(head, tree.related(i, "nsubj:outer"))
        if not (_is_verb(tree, verb) or tree.related(verb, "cop")):
            continue
        is_relative = tree.featured(i, "PronType", "Rel") and tree.related(head, "acl")
        if language.case != "none" and not is_relative and own_number(i) is not None:
            stems[i] = lemma(i)
            endings[i].setdefault(SUBJECT, table[role][own_number(i)])
        if (counted := number(tree.heads[head] if is_relative else i)) is not None:
            agreeing |= {verb} if role == SUBJECT else set()
            if not tree.related(head, "xcomp"):
                endings[verb][role] = table[role][counted]
    for i, head in enumerate(tree.heads):
        if i in agreeing or (tree.related(i, "aux") and host(head) in agreeing):
            if tree.featured(i, "Tense", "Pres") and tree.featured(i, "VerbForm", "Fin"):
                stems[i] = "is" if lemma(i) == "be" else lemma(i)
            stems[i] = "was" if stems[i] == "were" else stems[i]
    return [stem + "".join(sorted(own.values())) for stem, own in zip(stems, endings, strict=True)]


LOOPS = {
    "Original": lambda language, tables, tree, drawn: " ".join(tree.words),
    "WordOrder": word_order,
    "HeadDirection": head_direction,
    "NounPhraseOrder": noun_phrases,
    "Swap": swap,
    "CaseMarking": case,
}
