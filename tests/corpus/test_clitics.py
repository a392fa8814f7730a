import pytest

from typolearn.corpus import clitics, schema


def spelt(*sentences, column="xpos", **others):
    tokens = [[token.split("/") for token in sentence.split()] for sentence in sentences]
    words, tags = ([[token[at] for token in own] for own in tokens] for at in (0, 1))
    batch = schema.batch_of(words=words, **{column: tags}, **others)
    return " ".join(clitics.spelt_out(batch, schema.flat(batch, "words")).to_pylist())


@pytest.mark.parametrize("apostrophe", "'’")
@pytest.mark.parametrize(
    ("tagged", "expected"),
    [
        ("i/PRP ca/MD n't/RB", "i can not"),
        ("wo/MD n't/RB sha/MD n't/RB", "will not shall not"),
        ("'ve/VBP 're/VBP 'm/VBP 'll/MD", "have are am will"),
        ("i/PRP ai/VBP n't/RB sure/JJ", "i am not sure"),
        ("they/PRP ai/VBP n't/RB here/RB", "they are not here"),
        ("he/PRP ai/VBZ n't/RB got/VBN it/PRP", "he has not got it"),
        ("it/PRP 's/VBZ red/JJ", "it is red"),
        ("it/PRP 's/VBZ never/RB been/VBN red/JJ", "it has never been red"),
        ("she/PRP 's/VBZ eaten/VBN the/DT fish/NN", "she has eaten the fish"),
        ("it/PRP 's/VBZ eaten/VBN by/IN cats/NNS", "it is eaten by cats"),
        ("it/PRP 's/VBZ called/VBN a/DT fish/NN", "it is called a fish"),
        ("he/PRP 's/HVS left/VBN", "he has left"),
        ("we/PRP 'd/MD go/VB", "we would go"),
        ("we/PRP 'd/VBD gone/VBN", "we had gone"),
        ("we/PRP 'd/VBD better/RBR go/VB", "we had better go"),
        ("where/WRB 'd/VBD you/PRP go/VB", "where did you go"),
        ("ann/NNP 's/POS cat/NN", "ann 's cat"),
        ("let/VB 's/PRP go/VB", "let 's go"),
        ("ca/RB 1900/CD ai/NN", "ca 1900 ai"),
    ],
)
def test_clitics(tagged, expected, apostrophe):
    assert spelt(tagged.replace("'", apostrophe)) == expected.replace("'", apostrophe)


def test_the_next_sentence_is_no_context():
    assert spelt("so/RB it/PRP 's/VBZ", "been/VBN there/RB") == "so it is been there"


@pytest.mark.parametrize("xpos", [{}, {"xpos": [["_"] * 5]}])
def test_universal_tags_serve_where_there_are_no_others(xpos):
    tagged = "ann/PROPN 's/PART cat/NOUN 's/AUX n't/PART"
    assert spelt(tagged, column="upos", **xpos) == "ann 's cat is not"
