"""The probe and masking, on a GPT-2 whose weights are written by hand."""

import math

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from typolearn.errors import InputError
from typolearn.measures import probe, scoring

PIECES = ["<s>", "[UNK]", "</s>", "[MASK]", "the", "of", "dog", "cat", "ran", "##s"]
FUNCTION = ("the", "of", "ofs")
WIDTH = 32


@pytest.fixture(scope="module")
def tokenizer():
    backend = Tokenizer(models.WordPiece({piece: at for at, piece in enumerate(PIECES)}))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    backend.post_processor = processors.BertProcessing(("</s>", 2), ("<s>", 0))
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<s>", mask_token="[MASK]"
    )


def config(kind=transformers.GPT2Config, **settings):
    sizes = {"hidden_size": WIDTH, "num_attention_heads": 2, "max_position_embeddings": 16}
    marks = {"vocab_size": len(PIECES), "bos_token_id": 0, "eos_token_id": 0}
    return kind(**sizes, **marks, **settings)


@torch.no_grad()
def built(*layers):
    """Each head attends in proportion to the weights it is given for pieces, 1 by default.

    Embeddings are one-hot and nothing is normalised. Queries are constant, keys hold the weights'
    logarithms, and no layer writes to the residual stream.
    """
    model = transformers.GPT2LMHeadModel(
        config(n_layer=len(layers), scale_attn_weights=False, tie_word_embeddings=False)
    )
    for parameter in model.parameters():
        parameter.zero_()
    model.transformer.wte.weight.copy_(torch.eye(len(PIECES), WIDTH))
    model.transformer.ln_f = torch.nn.Identity()
    for block, heads in zip(model.transformer.h, layers, strict=True):
        block.ln_1 = torch.nn.Identity()
        for start, weights in zip((0, WIDTH // 2), heads, strict=True):
            block.attn.c_attn.bias[start] = 1
            for piece, weight in weights.items():
                block.attn.c_attn.weight[PIECES.index(piece), WIDTH + start] = math.log(weight)
    return model


def tokens_of(model, tokenizer, sentences):
    words = [sentence.split() for sentence in sentences]
    flags = [[word in FUNCTION for word in sentence] for sentence in words]
    return scoring.tokenize(model, tokenizer, words, flags)


def run(model, tokenizer, sentences, paradigms=None):
    tokens = tokens_of(model, tokenizer, sentences)
    return probe.probe(model, tokens, list(paradigms or "p" * len(sentences)))


def test_the_head_built_to_find_function_words_wins(tokenizer):
    model = built([{"dog": 99}, {"dog": 99}], [{"of": 99}, {"the": 99}])
    sentences = ["the dog ran cat", "the dog ran cat", "the dog cat", "dog of cat ran", "dog"]
    result = run(model, tokenizer, sentences, "aabcc")
    # Every word picks the favoured one, except that word itself.
    assert result.paradigms.to_pylist() == [
        {"paradigm": "a", "layer": 1, "head": 1, "score": 3 / 4, "chance": 1 / 4, "words": 8},
        {"paradigm": "b", "layer": 1, "head": 1, "score": 2 / 3, "chance": 1 / 3, "words": 3},
        {"paradigm": "c", "layer": 1, "head": 0, "score": 3 / 4, "chance": 1 / 4, "words": 4},
    ]
    assert result.heads["wins"].to_pylist() == [0, 0, 1, 2]
    assert result.chance == pytest.approx((1 / 4 + 1 / 3 + 1 / 4) / 3)
    assert (result.concentration, result.dropped) == (1, 1)
    assert model.training and model.config._attn_implementation == "sdpa"


def test_pieces_attended_to_are_summed_and_the_start_token_is_never_picked(tokenizer):
    # `cat` gives `dog` 3 parts, and `of`+`s` 2 + 2 in one head but 1 + 1 in the other.
    common = {"<s>": 1000, "dog": 3}
    model = built([common | {"of": 2, "##s": 2}, common])
    # In both, `dog` picks `ofs`, whose attention to it has fewer competitors than `cat`'s.
    assert run(model, tokenizer, ["dog ofs cat"]).scores["score"].to_pylist() == [2 / 3, 1 / 3]


def test_attending_pieces_are_averaged(tokenizer):
    # `dog` gets 1/3 from `cat`. From `of`+`s` it gets 1/4 and 1/5, whose sum would be more.
    model = built([{}, {}])
    result = run(model, tokenizer, ["dog cat ofs"])
    assert result.scores["score"].to_pylist() == [0, 0]
    assert result.heads["wins"].to_pylist() == [0.5, 0.5]


def test_even_attention_scores_chance(tokenizer):
    model = transformers.BertForMaskedLM(config(transformers.BertConfig, num_hidden_layers=3))
    for parameter in model.parameters():
        parameter.data.zero_()
    result = run(model, tokenizer, ["the dog ran of cat", "the cat"])
    assert result.scores["score"].to_pylist() == pytest.approx([3 / 7] * 6)
    assert result.chance == 3 / 7
    assert result.concentration == pytest.approx(5 / 6)


@pytest.mark.parametrize("masked", [False, True])
@torch.no_grad()
def test_a_random_model_against_the_papers_formulas(tokenizer, masked):
    torch.manual_seed(0)
    settings = {"num_hidden_layers": 2, "initializer_range": 0.2, "attn_implementation": "eager"}
    kind = transformers.BertForMaskedLM if masked else transformers.GPT2LMHeadModel
    model = kind(config(kind.config_class, **settings)).eval()
    random = np.random.default_rng(0)
    forms = ["the", "ofs", "dog", "cats", "ranss"]
    sentences = [" ".join(random.choice(forms, random.integers(2, 5))) for _ in range(30)]
    hits = np.zeros((2, 2))
    for sentence in sentences:
        encoded, words = tokenizer(sentence), sentence.split()
        ids = encoded["input_ids"][: None if masked else -1]
        layers = model(torch.tensor([ids]), output_attentions=True).attentions
        spans = [slice(*encoded.word_to_tokens(word)) for word in range(len(words))]
        for layer, head in np.ndindex(2, 2):
            attention = layers[layer][0, head]
            between = np.array([[attention[i, j].sum(1).mean() for j in spans] for i in spans])
            strength = np.maximum(between, between.T) - 2 * np.eye(len(words))
            hits[layer, head] += sum(words[pick] in FUNCTION for pick in strength.argmax(1))
    expected = hits.ravel() / sum(len(sentence.split()) for sentence in sentences)
    np.testing.assert_allclose(run(model, tokenizer, sentences).scores["score"], expected)


def test_a_diverged_model_has_no_top_head(tokenizer):
    result = run(built([{"dog": math.nan}, {}]), tokenizer, ["the dog ran"])
    assert math.isnan(result.concentration)


def test_nothing_to_probe_is_an_error(tokenizer):
    with pytest.raises(InputError, match="no sentence to probe"):
        run(built([{}, {}]), tokenizer, ["dog", "dog " * 20])
    mamba = transformers.MambaForCausalLM(config(transformers.MambaConfig, num_hidden_layers=1))
    with pytest.raises(InputError, match="no attention"):
        run(mamba, tokenizer, ["the dog"])


@torch.no_grad()
def test_masking_blocks_both_directions_and_keeps_the_token_itself(tokenizer):
    """The logit of `ran` is the attention that `the` gets, and that of `cat` what `dog` gets."""
    model = built([{}, {}])
    attention = model.transformer.h[0].attn
    for channel, (source, target) in enumerate([("the", "ran"), ("dog", "cat")]):
        attention.c_attn.weight[PIECES.index(source), 2 * WIDTH + channel] = 1
        attention.c_proj.weight[channel, 20 + channel] = 1
        model.lm_head.weight[PIECES.index(target), 20 + channel] = 1

    def log_probability(logit, ran, cat):
        return logit - math.log(len(PIECES) - 2 + math.exp(ran) + math.exp(cat))

    start = log_probability(0, 0, 0) + log_probability(0, 0, 1 / 2)  # `dog`, then `the`
    intact = start + log_probability(1 / 3, 1 / 3, 1 / 3) + log_probability(1 / 4, 1 / 4, 1 / 4)
    # `the` now sees itself alone, and `ran` sees the start, `dog` and itself.
    masked = start + log_probability(1, 1, 0) + log_probability(1 / 3, 0, 1 / 3)
    tokens = tokens_of(model, tokenizer, ["dog the ran cat"])
    for block, expected in [(False, intact), (True, masked)]:
        found = scoring.score(model, tokens, block_function=block)["sum"][0].as_py()
        assert found == pytest.approx(expected, abs=1e-5)
