"""The generator's words. In each list the r-th is drawn with weight 1 / r, after Zipf.

Nouns come in six kinds, and verbs, adjectives and prepositions each go with some of them.
"""

from collections import defaultdict

from typolearn.corpus.generator.derivation import Lexicon, Word

NOUNS = {
    "person": "child teacher friend doctor student farmer neighbor driver artist cook writer nurse "
    "sailor baker lawyer singer soldier pilot dancer judge tailor poet guest stranger",
    "animal": "dog cat bird horse mouse rabbit fox goat cow wolf duck bear pig goose owl frog",
    "food": "apple cake egg carrot pie potato sandwich orange banana biscuit onion pear melon plum",
    "text": "book letter story report poem note message paper novel essay recipe article list",
    "thing": "box ball key chair cup bag lamp basket bottle hat clock bucket ladder coin blanket",
    "place": "house garden room town school kitchen park village market field forest station barn",
}
ADJECTIVES = {
    "person": "young old happy kind tired clever busy famous polite angry honest shy brave",
    "animal": "small hungry wild old brown happy noisy lazy gentle tame",
    "food": "fresh sweet hot big ripe tasty cold bitter rotten",
    "text": "long new short strange funny famous boring sad useful",
    "thing": "new big red heavy small empty blue wooden cheap green",
    "place": "old quiet large small dark crowded beautiful distant clean",
}
# By the kinds of the subject and then of the object.
VERBS = {
    "transitive/person/person": "see help meet know visit call thank follow teach admire invite",
    "transitive/person/animal": "see feed find watch catch like train chase rescue",
    "transitive/person/food": "eat buy like taste sell cut serve prepare share",
    "transitive/person/text": "read write find understand publish copy remember translate",
    "transitive/person/thing": "take find buy carry break hold lose fix drop borrow",
    "transitive/person/place": "visit leave see reach build enter explore paint",
    "transitive/animal/person": "follow see bite watch frighten like",
    "transitive/animal/animal": "chase see bite catch attack follow",
    "transitive/animal/food": "eat steal find smell chew swallow",
    "transitive/animal/thing": "find break push scratch carry",
    "transitive/animal/place": "leave reach enter guard",
    "transitive/text/person": "describe surprise amuse mention annoy",
    "transitive/text/place": "describe mention praise",
    "transitive/thing/food": "contain cover",
    "intransitive/person": "arrive laugh sleep smile work cry dance travel complain pray",
    "intransitive/animal": "sleep run jump escape growl swim wander crawl",
    "intransitive/food": "fall rot disappear",
    "intransitive/text": "arrive appear disappear",
    "intransitive/thing": "fall disappear roll rattle",
    "intransitive/place": "change burn collapse",
    "objectless/person": "arrive laugh smile complain disappear",
    "saying/person": "say think know believe hope notice claim forget",
    "saying/text": "say suggest explain claim",
    "asking/person": "ask wonder",
    "wanting/person": "want try decide hope refuse promise learn",
    "wanting/animal": "want try begin refuse",
    "giving/person/food": "give bring offer sell",
    "giving/person/text": "send give read lend",
    "giving/person/thing": "give bring lend throw",
    "looking/at/person": "look stare point shout",
    "looking/at/animal": "look stare growl",
    "looking/for/person": "wait look search",
    "looking/about/person": "talk think worry dream",
}
_STRONG = """
see/saw/seen  meet/met/met  know/knew/known  teach/taught/taught  feed/fed/fed
find/found/found  catch/caught/caught  eat/ate/eaten  buy/bought/bought  sell/sold/sold
cut/cut/cut  read/read/read  write/wrote/written  understand/understood/understood  take/took/taken
break/broke/broken  hold/held/held  lose/lost/lost  leave/left/left  build/built/built
bite/bit/bitten  steal/stole/stolen  sleep/slept/slept  run/ran/run  swim/swam/swum
fall/fell/fallen  say/said/said  think/thought/thought  forget/forgot/forgotten  begin/began/begun
give/gave/given  bring/brought/brought  send/sent/sent  lend/lent/lent  throw/threw/thrown
"""
_IRREGULAR = {verb: forms for verb, *forms in (entry.split("/") for entry in _STRONG.split())}
_DOUBLING = {"drop", "cut", "run", "swim", "rot", "forget", "begin"}
_PLURALS = {"child": "children", "mouse": "mice", "goose": "geese", "wolf": "wolves"}

_SING, _PLUR = "Number=Sing", "Number=Plur"
_PRESENT = "Mood=Ind|{}|Person=3|Tense=Pres|VerbForm=Fin"
_PAST = "Mood=Ind|Tense=Past|VerbForm=Fin"
_VERB_FORMS = {
    "sg": ("VBZ", _PRESENT.format(_SING)),
    "pl": ("VBP", _PRESENT.format(_PLUR)),
    "past": ("VBD", _PAST),
    "base": ("VB", "VerbForm=Inf"),
    "ing": ("VBG", "Tense=Pres|VerbForm=Part"),
    "en": ("VBN", "Tense=Past|VerbForm=Part"),
}
# Slot, universal tag, Penn tag, features, and words, as `form=lemma` where the two differ.
_UNINFLECTED = [
    ("the", "DET", "DT", "Definite=Def|PronType=Art", "the"),
    ("a", "DET", "DT", "Definite=Ind|PronType=Art", "a"),
    ("this/sg", "DET", "DT", f"{_SING}|PronType=Dem", "this that"),
    ("this/pl", "DET", "DT", f"{_PLUR}|PronType=Dem", "these=this those=that"),
    ("every/sg", "DET", "DT", "_", "every another each no"),
    ("every/pl", "DET", "DT", "_", "all both no"),
    ("numeral", "NUM", "CD", "NumType=Card", "two three four five six ten"),
    ("her", "PRON", "PRP$", "Poss=Yes|PronType=Prs", "her his their my our your"),
    ("he/sg/person", "PRON", "PRP", f"Case=Nom|{_SING}|PronType=Prs", "she he"),
    ("he/pl/person", "PRON", "PRP", f"Case=Nom|{_PLUR}|PronType=Prs", "they we"),
    ("him/sg/person", "PRON", "PRP", f"Case=Acc|{_SING}|PronType=Prs", "her=she him=he"),
    ("him/pl/person", "PRON", "PRP", f"Case=Acc|{_PLUR}|PronType=Prs", "them=they us=we"),
    ("name", "PROPN", "NNP", _SING, "Alex Sam Robin Kim Jordan Noor Chris Yuki Dana Lee"),
    ("who", "PRON", "WP", "PronType=Rel", "who"),
    ("which", "PRON", "WDT", "PronType=Rel", "that which"),
    ("why", "ADV", "WRB", "PronType=Int", "why when where how"),
    ("and", "CCONJ", "CC", "_", "and"),
    ("or", "CCONJ", "CC", "_", "or"),
    ("but", "CCONJ", "CC", "_", "but yet"),
    ("that", "SCONJ", "IN", "_", "that"),
    ("whether", "SCONJ", "IN", "_", "whether if"),
    ("because", "SCONJ", "IN", "_", "because if while although after before since until"),
    ("modal", "AUX", "MD", "VerbForm=Fin", "will can would could should may must might"),
    ("be/sg", "AUX", *_VERB_FORMS["sg"], "is=be"),
    ("be/sg", "AUX", *_VERB_FORMS["past"], "was=be"),
    ("be/pl", "AUX", *_VERB_FORMS["pl"], "are=be"),
    ("be/pl", "AUX", *_VERB_FORMS["past"], "were=be"),
    ("be/base", "AUX", *_VERB_FORMS["base"], "be"),
    ("be/en", "AUX", *_VERB_FORMS["en"], "been=be"),
    ("have/sg", "AUX", *_VERB_FORMS["sg"], "has=have"),
    ("have/sg", "AUX", *_VERB_FORMS["past"], "had=have"),
    ("have/pl", "AUX", *_VERB_FORMS["pl"], "have"),
    ("have/pl", "AUX", *_VERB_FORMS["past"], "had=have"),
    ("do/sg", "AUX", *_VERB_FORMS["sg"], "does=do"),
    ("do/sg", "AUX", *_VERB_FORMS["past"], "did=do"),
    ("do/pl", "AUX", *_VERB_FORMS["pl"], "do"),
    ("do/pl", "AUX", *_VERB_FORMS["past"], "did=do"),
    ("not", "PART", "RB", "Polarity=Neg", "not"),
    ("infinitival", "PART", "TO", "_", "to"),
    ("possessive", "PART", "POS", "_", "'s"),
    ("in", "ADP", "IN", "_", "in at near behind"),
    ("on", "ADP", "IN", "_", "on under beside"),
    *(
        (f"preposition/{word}", "ADP", "IN", "_", word)
        for word in ("of", "to", "with", "from", "by", "at", "for", "about")
    ),
    ("manner", "ADV", "RB", "_", "quickly quietly slowly suddenly happily carefully"),
    ("time", "ADV", "RB", "_", "again early later soon"),
    ("very", "ADV", "RB", "_", "very quite rather too"),
    ("proud", "ADJ", "JJ", "Degree=Pos", "proud afraid fond"),
    ("stop", "PUNCT", ".", "_", "."),
    ("query", "PUNCT", ".", "_", "?"),
    ("comma", "PUNCT", ",", "_", ","),
]


def lexicon() -> Lexicon:
    slots: dict[str, list[Word]] = defaultdict(list)
    for slot, upos, xpos, features, entries in _UNINFLECTED:
        for form, _, lemma in (entry.partition("=") for entry in entries.split()):
            slots[slot].append(Word(form, lemma or form, upos, xpos, features))
    for kind, nouns in NOUNS.items():
        for noun in nouns.split():
            plural = _PLURALS.get(noun) or _with_s(noun)
            slots[f"noun/sg/{kind}"].append(Word(noun, noun, "NOUN", "NN", _SING))
            slots[f"noun/pl/{kind}"].append(Word(plural, noun, "NOUN", "NNS", _PLUR))
        for word in ADJECTIVES[kind].split():
            slots[f"adjective/{kind}"].append(Word(word, word, "ADJ", "JJ", "Degree=Pos"))
    for frame, verbs in VERBS.items():
        for verb in verbs.split():
            for name, form in _conjugated(verb).items():
                slots[f"{frame}/{name}"].append(Word(form, verb, "VERB", *_VERB_FORMS[name]))
    return {
        slot: [(1 / rank, word) for rank, word in enumerate(words, 1)]
        for slot, words in slots.items()
    }


def _ends_in_consonant_y(word: str) -> bool:
    return word[-1] == "y" and word[-2] not in "aeiou"


def _with_s(word: str) -> str:
    if _ends_in_consonant_y(word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh", "o")) else "s")


def _conjugated(verb: str) -> dict[str, str]:
    stem = verb + verb[-1] if verb in _DOUBLING else verb.removesuffix("e")
    regular = verb[:-1] + "ied" if _ends_in_consonant_y(verb) else stem + "ed"
    past, participle = _IRREGULAR.get(verb, (regular, regular))
    gerund = (verb if verb.endswith("ee") else stem) + "ing"
    return {
        "sg": _with_s(verb),
        "pl": verb,
        "past": past,
        "base": verb,
        "ing": gerund,
        "en": participle,
    }
