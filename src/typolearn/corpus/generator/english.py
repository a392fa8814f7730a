"""A fragment of English, and minimal pairs in it. `derivation` explains the notation."""

from typolearn.corpus.generator.derivation import Features


def _choice(name: str, **weights: float) -> list[tuple[float, dict[str, str]]]:
    return [(weight / sum(weights.values()), {name: value}) for value, weight in weights.items()]


FEATURES: Features = [
    # Number, and the other number.
    [(0.6, {"n": "sg", "m": "pl"}), (0.4, {"n": "pl", "m": "sg"})],
    # The verb's form.
    _choice("f", sg=1, pl=1, past=1, base=1, ing=1, en=1),
    # The kinds of the subject and of the object, and the preposition that a verb selects.
    _choice("k", person=60, animal=24, food=3, text=5, thing=5, place=3),
    _choice("o", person=22, animal=14, food=19, text=16, thing=17, place=12),
    _choice("p", at=1, about=1, **{"for": 1}),
]

RULES = """
# Sentences
93 ROOT -> S/main
5 ROOT -> SQ/main
2 ROOT -> SBARQ
80 S/main -> clause punct:stop
5 S/main -> advcl:fronted_clause clause punct:stop
5 S/main -> clause_with_reason punct:stop
5 S/main -> obl:fronted_place clause punct:stop
5 S/main -> S conj:and_clause punct:stop
1 S -> clause
92 clause -> nsubj:subject/{n}/{k} finite/{n}/{k}
8 clause -> nsubj:pass:subject/{n}/{o} VP/passive/{n}/{o}
1 clause_with_reason -> nsubj:subject/{n}/{k} VP/reason/{k}
1 VP/reason/{k} -> predicate/past/{k} advcl:SBAR/adverbial
1 fronted_clause -> SBAR/adverbial punct:comma
1 fronted_place -> PP/in punct:comma
1 and_clause -> punct:comma cc:and S
1 and_clause -> punct:comma cc:but S
1 SBAR/adverbial -> mark:because S

# Questions
1 SQ/main -> inverted punct:query
1 SBARQ -> advmod:WHADVP SQ punct:query
1 SQ -> inverted
1 WHADVP -> why
3 inverted -> aux:do/{n} nsubj:subject/{n}/{k} VP/base/{k}
2 inverted -> aux:modal nsubj:subject/{n}/{k} VP/base/{k}
1 inverted -> aux:have/{n} nsubj:subject/{n}/{k} VP/en/{k}

# Tense, auxiliaries and negation
34 finite/{n}/{k} -> VP/{n}/{k}
24 finite/{n}/{k} -> VP/past/{k}
32 finite/{n}/{k} -> VP/auxiliary/{n}/{k}
10 finite/{n}/{k} -> VP/copula/{n}/{k}
24 VP/auxiliary/{n}/{k} -> aux:modal VP/base/{k}
6 VP/auxiliary/{n}/{k} -> aux:modal advmod:not VP/base/{k}
3 VP/auxiliary/{n}/{k} -> aux:modal VP/progressive/base/{k}
22 VP/auxiliary/{n}/{k} -> aux:be/{n} VP/ing/{k}
3 VP/auxiliary/{n}/{k} -> aux:be/{n} advmod:not VP/ing/{k}
20 VP/auxiliary/{n}/{k} -> aux:have/{n} VP/en/{k}
3 VP/auxiliary/{n}/{k} -> aux:have/{n} advmod:not VP/en/{k}
3 VP/auxiliary/{n}/{k} -> aux:have/{n} VP/progressive/en/{k}
12 VP/auxiliary/{n}/{k} -> aux:do/{n} advmod:not VP/base/{k}
1 VP/progressive/{f}/{k} -> aux:be/{f} VP/ing/{k}
6 VP/copula/{n}/{k} -> cop:be/{n} ADJP/{k}
1 VP/copula/{n}/{k} -> cop:be/{n} advmod:not ADJP/{k}
1 VP/passive/{n}/{o} -> aux:pass:be/{n} VP/participle/{o}
3 VP/participle/{o} -> transitive/{k}/{o}/en obl:agent:PP/by/{k}
1 VP/participle/{o} -> transitive/{k}/{o}/en obl:PP/in
3 ADJP/{k} -> adjective/{k}
3 ADJP/{k} -> advmod:very adjective/{k}
3 ADJP/person -> proud obl:PP/of/{o}

# Verb phrases
72 VP/{f}/{k} -> predicate/{f}/{k}
14 VP/{f}/{k} -> action/{f}/{k} obl:PP/in
5 VP/{f}/{k} -> action/{f}/{k} advmod:ADVP/manner
3 VP/{f}/{k} -> action/{f}/{k} advmod:ADVP/time
4 VP/{f}/{k} -> VP/conjunct/{f}/{k} conj:and_verb/{f}/{k}
1 VP/conjunct/{f}/{k} -> action/{f}/{k}
1 and_verb/{f}/{k} -> cc:and VP/conjunct/{f}/{k}
76 predicate/{f}/{k} -> action/{f}/{k}
12 predicate/{f}/{k} -> saying/{k}/{f} ccomp:SBAR/that
2 predicate/{f}/{k} -> asking/{k}/{f} ccomp:SBAR/whether
8 predicate/{f}/{k} -> wanting/{k}/{f} xcomp:S/to/{k}
66 action/{f}/{k} -> transitive/{k}/{o}/{f} obj:object/{o}
14 action/{f}/{k} -> intransitive/{k}/{f}
14 action/{f}/{k} -> giving/{k}/{o}/{f} obj:NP/any/{o} obl:PP/to/person
10 action/{f}/{k} -> looking/{p}/{k}/{f} obl:PP/{p}/{o}
1 SBAR/that -> mark:that S
1 SBAR/whether -> mark:whether S
1 S/to/{k} -> VP/to/{k}
1 VP/to/{k} -> mark:infinitival VP/conjunct/base/{k}
1 ADVP/manner -> manner
1 ADVP/time -> time

# Noun phrases
80 subject/{n}/{k} -> phrase/{n}/{k}
18 subject/{n}/{k} -> NP/he/{n}/{k}
10 subject/sg/person -> NP/name
6 subject/pl/{k} -> NP/coordinated/{k}
86 object/{o} -> phrase/{n}/{o}
20 object/{o} -> NP/him/{n}/{o}
10 object/person -> NP/name
4 object/{o} -> NP/coordinated/{o}
1 object/{o} -> NP/alternatives/{o}
77 phrase/{n}/{k} -> NP/{n}/{k}
23 phrase/{n}/{k} -> NP/modified/{n}/{k}
1 NP/he/{n}/{k} -> he/{n}/{k}
1 NP/him/{n}/{k} -> him/{n}/{k}
1 NP/name -> name
1 NP/coordinated/{k} -> NP/any/{k} conj:and_noun/{k}
1 NP/alternatives/{k} -> NP/any/{k} conj:or_noun/{k}
1 and_noun/{k} -> cc:and NP/any/{k}
1 or_noun/{k} -> cc:or NP/any/{k}
1 NP/any/{k} -> determined/{n}/{k}
1 NP/{n}/{k} -> determined/{n}/{k}
50 determined/{n}/{k} -> det:the nominal/{n}/{k}
12 determined/{n}/{k} -> det:this/{n} nominal/{n}/{k}
5 determined/{n}/{k} -> det:every/{n} nominal/{n}/{k}
7 determined/{n}/{k} -> nmod:poss:her nominal/{n}/{k}
2 determined/{n}/{k} -> nmod:poss:NP/possessor nominal/{n}/{k}
24 determined/sg/{k} -> det:a nominal/sg/{k}
8 determined/pl/{k} -> nummod:numeral nominal/pl/{k}
10 determined/pl/{k} -> nominal/pl/{k}
1 NP/possessor -> det:the noun/sg/person case:possessive
1 NP/possessor -> name case:possessive
70 nominal/{n}/{k} -> noun/{n}/{k}
30 nominal/{n}/{k} -> amod:adjective/{k} noun/{n}/{k}
50 NP/modified/{n}/{k} -> NP/{n}/{k} nmod:attribute/{k}
46 NP/modified/{n}/{k} -> NP/{n}/{k} acl:relcl:SBAR/relative/{n}/{k}
4 NP/modified/{n}/{k} -> NP/{n}/{k} nmod:attribute/{k} acl:relcl:SBAR/relative/{n}/{k}

# Relative clauses
1 SBAR/relative/{n}/{k} -> nsubj:WHNP/{k} S/subject_gap/{n}/{k}
1 SBAR/relative/{n}/{o} -> obj:WHNP/{o} S/object_gap/{o}
1 S/subject_gap/{n}/{k} -> finite/{n}/{k}
1 S/object_gap/{o} -> nsubj:subject/{n}/{k} VP/object_gap/{n}/{k}/{o}
1 VP/object_gap/{n}/{k}/{o} -> transitive/{k}/{o}/{n}
1 VP/object_gap/{n}/{k}/{o} -> transitive/{k}/{o}/past
1 WHNP/{k} -> which
4 WHNP/person -> who

# Prepositional phrases
3 attribute/person -> PP/from/place
3 attribute/person -> PP/with/thing
2 attribute/person -> PP/of/person
3 attribute/animal -> PP/of/person
3 attribute/animal -> PP/in
3 attribute/food -> PP/on
2 attribute/food -> PP/from/place
4 attribute/text -> PP/about/{o}
2 attribute/text -> PP/of/person
2 attribute/text -> PP/on
3 attribute/thing -> PP/in
3 attribute/thing -> PP/of/person
3 attribute/place -> PP/of/person
1 attribute/place -> PP/with/thing
1 PP/in -> case:in phrase/{n}/place
1 PP/on -> case:on phrase/{n}/thing
1 PP/{p}/{o} -> case:preposition/{p} phrase/{n}/{o}
1 PP/of/{o} -> case:preposition/of phrase/{n}/{o}
1 PP/to/{o} -> case:preposition/to object/{o}
1 PP/by/{o} -> case:preposition/by object/{o}
1 PP/from/{o} -> case:preposition/from phrase/{n}/{o}
1 PP/with/{o} -> case:preposition/with phrase/{n}/{o}
"""

# The phenomenon and rules of each paradigm. `good|bad` is the one slot where a pair differs,
# and `@` makes a symbol the paradigm's own. Each starts from `S/@`.
PARADIGMS = {
    "subject_verb": (
        "subject_verb_agreement",
        "1 S/@ -> nsubj:NP/{n}/{k} VP/agreeing/{n}/{k} punct:stop",
    ),
    "subject_verb_across_preposition": (
        "subject_verb_agreement",
        """1 S/@ -> nsubj:NP/@/{n}/{k} VP/agreeing/{n}/{k} punct:stop
        1 NP/@/{n}/person -> NP/{n}/person nmod:PP/@/{m}
        1 NP/@/{n}/animal -> NP/{n}/animal nmod:PP/@/{m}
        1 PP/@/{n} -> case:preposition/of NP/{n}/person""",
    ),
    "subject_verb_across_relative": (
        "subject_verb_agreement",
        """1 S/@ -> nsubj:NP/@/{n}/{k} VP/agreeing/{n}/{k} punct:stop
        1 NP/@/{n}/{k} -> NP/{n}/{k} acl:relcl:SBAR/@/{m}/{k}
        1 SBAR/@/{n}/{k} -> nsubj:WHNP/{k} S/@gap/{n}/{k}
        1 S/@gap/{n}/{k} -> VP/@gap/{n}/{k}
        1 VP/@gap/{n}/{k} -> transitive/{k}/{o}/past obj:NP/{n}/{o}""",
    ),
    "subject_verb_inside_relative": (
        "subject_verb_agreement",
        """1 S/@ -> nsubj:NP/@/{n}/{k} VP/copula/{n}/{k} punct:stop
        1 NP/@/{n}/{k} -> NP/{n}/{k} acl:relcl:SBAR/@/{n}/{k}
        1 SBAR/@/{n}/{k} -> nsubj:WHNP/{k} S/@gap/{n}/{k}
        1 S/@gap/{n}/{k} -> VP/agreeing/{n}/{k}""",
    ),
    "subject_auxiliary": (
        "subject_verb_agreement",
        """1 S/@ -> nsubj:NP/{n}/{k} VP/@/{n}/{k} punct:stop
        1 VP/@/{n}/{k} -> aux:be/{n}|be/{m} VP/conjunct/ing/{k}""",
    ),
    "determiner_noun": (
        "determiner_noun_agreement",
        """1 S/@ -> nsubj:NP/any/{k} VP/@/{k} punct:stop
        1 VP/@/{k} -> transitive/{k}/{o}/past obj:NP/@/{o}
        1 NP/@/{o} -> det:this/{n} noun/{n}/{o}|noun/{m}/{o}""",
    ),
    "determiner_adjective_noun": (
        "determiner_noun_agreement",
        """1 S/@ -> nsubj:NP/any/{k} VP/@/{k} punct:stop
        1 VP/@/{k} -> transitive/{k}/{o}/past obj:NP/@/{o}
        1 NP/@/{o} -> det:this/{n} amod:adjective/{o} noun/{n}/{o}|noun/{m}/{o}""",
    ),
    "verb_form_after_modal": (
        "verb_form",
        """1 S/@ -> nsubj:NP/any/{k} VP/@/{k} punct:stop
        1 VP/@/{k} -> aux:modal VP/@main/{k}
        1 VP/@main/{k} -> transitive/{k}/{o}/base|transitive/{k}/{o}/ing obj:NP/any/{o}""",
    ),
    "verb_form_after_have": (
        "verb_form",
        """1 S/@ -> nsubj:NP/{n}/{k} VP/@/{n}/{k} punct:stop
        1 VP/@/{n}/{k} -> aux:have/{n} VP/@main/{k}
        1 VP/@main/{k} -> transitive/{k}/{o}/en|transitive/{k}/{o}/ing obj:NP/@/{o}
        1 NP/@/{o} -> det:the nominal/{n}/{o}""",
    ),
    "transitive": (
        "argument_structure",
        """1 S/@ -> nsubj:NP/any/{k} VP/@/{k} punct:stop
        1 VP/@/{k} -> transitive/{k}/{o}/past|objectless/{k}/past obj:NP/any/{o}""",
    ),
    "animate_subject": (
        "argument_structure",
        """1 S/@ -> nsubj:NP/@ VP/@ punct:stop
        1 NP/@ -> det:the noun/{n}/person|noun/{n}/food
        1 VP/@ -> transitive/person/{o}/past obj:NP/any/{o}""",
    ),
    "pronoun_case": (
        "case",
        """1 S/@ -> nsubj:NP/any/{k} VP/@/{k} punct:stop
        1 VP/@/{k} -> transitive/{k}/person/past obj:NP/@ obl:PP/@
        1 PP/@ -> case:in NP/any/place
        1 NP/@ -> him/{n}/person|he/{n}/person""",
    ),
}
AGREEING = "1 VP/agreeing/{n}/{k} -> transitive/{k}/{o}/{n}|transitive/{k}/{o}/{m} obj:NP/any/{o}"

# In the bad sentence of a pair these would pass for the past tense, which needs no agreement.
AMBIGUOUS = {"read", "cut"}
