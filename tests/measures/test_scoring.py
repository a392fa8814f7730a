"""Scoring against the definition: one sentence at a time, through the model's own forward pass."""

import json
import pickle
from copy import deepcopy
from functools import cache

import numpy as np
import pyarrow as pa
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from typolearn.corpus import pairs
from typolearn.errors import InputError
from typolearn.measures import ablation, accuracy, scoring, scoring_layouts, scoring_models

SPECIAL = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", "<|endoftext|>"]
PIECES = [*SPECIAL, *"abcdefgh", *(f"##{letter}" for letter in "abcdefgh")]
CLS, SEP, MASK, START = 2, 3, 4, 5
RANDOM = np.random.default_rng(0)
SENTENCES = [
    " ".join(RANDOM.choice(["a", "b", "cde"], RANDOM.integers(1, 9))) for _ in range(120)
] + [" ".join("abcdefgh" * 10), "a", "a"]
SIZES = {
    "vocab_size": len(PIECES),
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "intermediate_size": 16,
    "ffn_dim": 16,
    "hidden_dim": 16,
    "max_position_embeddings": 100,
    "pad_token_id": 1,
    "bos_token_id": START,
    "eos_token_id": START,
}


def letters(pre_tokenizer=None, model=None):
    """A piece for each letter."""
    vocabulary = {piece: place for place, piece in enumerate(PIECES)}
    backend = Tokenizer((model or models.WordPiece)(vocabulary, unk_token="[UNK]"))
    backend.pre_tokenizer = pre_tokenizer or pre_tokenizers.WhitespaceSplit()
    backend.post_processor = processors.BertProcessing(("[SEP]", SEP), ("[CLS]", CLS))
    names = [f"{name}_token" for name in ("unk", "pad", "cls", "sep", "mask", "bos")]
    marks = dict(zip(names, SPECIAL, strict=True))
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **marks)


TOKENIZER = letters()


@cache
def tiny(name="GPT2LMHeadModel", **settings):
    """Large weights, so that any leak between sentences moves the scores."""
    kind = getattr(transformers, name)
    stock = kind.config_class()
    sizes = {key: value for key, value in SIZES.items() if hasattr(stock, key)}
    if name.startswith("OPT"):
        sizes["word_embed_proj_dim"] = 8
    torch.manual_seed(0)
    model = kind(kind.config_class(**sizes | settings)).eval()
    for parameter in model.parameters():
        parameter.data.normal_(0, 0.5 if len(parameter.shape) < 2 else len(parameter) ** -0.4)
    return model


def scores(model, sentences, tokenizer=TOKENIZER):
    return scoring.score(model, scoring.tokenize(model, tokenizer, sentences))


@torch.no_grad()
def by_definition(model, sentence, hide_later=True):
    encoded = TOKENIZER(sentence)
    ids, words = encoded["input_ids"], encoded.word_ids()
    places = range(1, len(ids) - 1)
    if "Masked" not in type(model).__name__:
        logits = model(torch.tensor([[START, *ids[1:-1]]])).logits[0].log_softmax(1)
        return sum(logits[place - 1, ids[place]].item() for place in places)
    rows = torch.tensor([ids] * len(ids))
    for place in places:
        later = [at for at in places if at > place and words[at] == words[place] and hide_later]
        rows[place, [place, *later]] = MASK
    logits = model(rows).logits.log_softmax(2)
    return sum(logits[place, place, ids[place]].item() for place in places)


def assert_by_definition(model, sentences=SENTENCES):
    found = scores(model, sentences)["sum"].to_numpy()[::-3]
    expected = [by_definition(model, sentence) for sentence in sentences[::-3]]
    np.testing.assert_allclose(found, expected, atol=1e-4, rtol=1e-6)


@pytest.mark.parametrize("name", scoring.TRANSPARENT)
def test_every_shortcut_equals_plain_scoring(name):
    model = tiny(name)
    assert scoring.is_transparent(model, scoring.tokenize(model, TOKENIZER, SENTENCES))
    assert_by_definition(model, SENTENCES[:-2])


@pytest.mark.parametrize(
    ("name", "settings", "blocks"),
    [
        ("BloomForCausalLM", {}, False),  # ALiBi
        ("MambaForCausalLM", {}, False),  # recurrent
        ("Gemma2ForCausalLM", {"final_logit_softcapping": 1.0}, True),
        ("MistralForCausalLM", {"sliding_window": 3}, False),
        ("ElectraForMaskedLM", {}, True),
        ("CamembertForMaskedLM", {}, True),
        ("ConvBertForMaskedLM", {}, False),
    ],
)
def test_other_architectures_get_no_shortcut(name, settings, blocks):
    model = tiny(name, **settings)
    tokens = scoring.tokenize(model, TOKENIZER, SENTENCES)
    assert not scoring.is_transparent(model, tokens)
    assert_by_definition(model, SENTENCES[:20])
    assert scoring.can_block(model, tokens) == blocks
    if not blocks:
        with pytest.raises(InputError, match="cannot block attention"):
            scoring.score(model, tokens, block_function=True)


def test_a_causal_head_on_a_model_that_looks_ahead_is_refused():
    with pytest.raises(InputError, match="looks ahead"):
        scores(tiny("BertLMHeadModel"), ["a b"])


def test_another_models_tokenizer_is_refused():
    with pytest.raises(InputError, match="more tokens than the model's 8"):
        scores(tiny(vocab_size=8), ["a h"])


def test_a_subclass_gets_no_shortcut():
    class GPT2LMHeadModel(transformers.GPT2LMHeadModel):
        def forward(self, *arguments, **options):
            output = super().forward(*arguments, **options)
            output.logits = output.logits / 2
            return output

    assert_by_definition(GPT2LMHeadModel(tiny().config).eval(), SENTENCES[:9])


def test_wide_layers_and_a_vocabulary_of_several_blocks():
    assert_by_definition(tiny(hidden_size=256, vocab_size=9000), SENTENCES[:60])


@pytest.mark.parametrize("name", scoring.TRANSPARENT)
def test_the_kernels_for_wide_layers_change_no_score_and_are_taken_off(name, monkeypatch):
    monkeypatch.setattr(scoring, "_PACKED_FROM", 0)
    model = tiny(name, hidden_size=256)
    assert_by_definition(model, SENTENCES[:30])
    assert not any("forward" in vars(module) for module in model.modules())


@given(
    st.lists(st.lists(st.sampled_from("ab"), min_size=1, max_size=90), min_size=1, max_size=40),
    st.sampled_from([1, 300, 4096]),
)
def test_the_tree_shows_each_token_its_prefix_and_nothing_else(sentences, budget):
    tokens = scoring.tokenize(tiny(), TOKENIZER, sentences)
    predicted, computed = [], set()
    for batch in scoring_layouts.tree(tokens, tokens.function, budget):
        first, last = batch.subtrees
        for place, target in zip(batch.places, batch.targets, strict=True):
            row, column = divmod(place, batch.ids.shape[1])
            seen = (first[row] <= first[row, column]) & (first[row, column] <= last[row])
            prefix = tokens.ids[tokens.offsets[tokens.offsets <= target][-1] : target].tolist()
            assert batch.ids[row, seen].tolist() == prefix
            assert batch.positions[row, seen].tolist() == list(range(len(prefix)))
            computed.add((first[row, column], tuple(prefix)))
        predicted.extend(batch.targets)
    assert sorted(predicted) == np.flatnonzero(tokens.words >= 0).tolist()
    if max(map(len, sentences)) <= 64:
        assert len(computed) == len({prefix for _, prefix in computed})


@given(
    st.lists(
        st.lists(st.sampled_from(["a", "b", "cd"]), min_size=1, max_size=4), min_size=1, max_size=30
    ),
    st.sampled_from([1, 40, 4096]),
)
def test_each_masked_row_hides_the_rest_of_its_word_and_is_computed_once(sentences, budget):
    tokens = scoring.tokenize(tiny("BertForMaskedLM"), TOKENIZER, sentences)
    blocked = np.arange(len(tokens.ids)) % 11 == 0
    predicted, computed = [], []
    for batch in scoring_layouts.masked(tokens, blocked, budget):
        computed += map(str, zip(batch.ids.tolist(), batch.blocked.tolist(), strict=True))
        for place, target in zip(batch.places, batch.targets, strict=True):
            row, column = divmod(place, batch.ids.shape[1])
            after = np.searchsorted(tokens.offsets, target, side="right")
            start, end = tokens.offsets[after - 1 : after + 1]
            expected = tokens.ids[start:end].copy()
            expected[column : column + 1 + (PIECES[tokens.ids[target]] == "c")] = MASK
            assert (column, batch.ids[row].tolist()) == (target - start, expected.tolist())
            assert batch.blocked[row].tolist() == blocked[start:end].tolist()
        predicted.extend(batch.targets)
    assert sorted(predicted) == np.flatnonzero(tokens.words >= 0).tolist()
    assert len(computed) == len(set(computed))


def test_the_first_word_counts():
    result = scores(tiny(), ["a", "b", "a b cd"]).to_pydict()
    assert result["sum"][0] == pytest.approx(by_definition(tiny(), "a"), abs=1e-5)
    assert result["sum"][0] != result["sum"][1]
    assert result["tokens"] == [1, 1, 4]
    assert result["mean"][2] == result["sum"][2] / 4


def test_later_pieces_of_a_word_are_hidden():
    model = tiny("BertForMaskedLM")
    found = scores(model, ["a bcd e"])["sum"][0].as_py()
    assert found == pytest.approx(by_definition(model, "a bcd e"), abs=1e-5)
    assert found != pytest.approx(by_definition(model, "a bcd e", hide_later=False), abs=1e-4)


@pytest.mark.parametrize("name", ["GPT2LMHeadModel", "BertForMaskedLM"])
def test_neighbours_change_no_score_and_identical_sentences_tie(name):
    alone = scores(tiny(name), ["a b"])["sum"][0].as_py()
    among = scores(tiny(name), ["a b", *SENTENCES, "a  b"])["sum"].to_pylist()
    assert among[0] == among[-1] == pytest.approx(alone, abs=1e-5)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_model_with_constant_output_ties(dtype):
    model = deepcopy(tiny()).to(dtype)
    model.transformer.ln_f.weight.data.zero_()
    good = SENTENCES[:120]
    bad = [" ".join(reversed(sentence.split())) for sentence in good]
    table = pairs.table_of(paradigm=["p"] * len(good), good=good, bad=bad)
    result = accuracy.accuracy(accuracy.with_scores(table, scores(model, good + bad)))
    assert (result.accuracy, result.ties) == (0.5, 1)


def test_a_model_in_training_is_scored_in_float32_and_left_as_it_was():
    model = deepcopy(tiny()).bfloat16()
    expected = scores(deepcopy(model).float(), SENTENCES)
    model.train().transformer.h[0].eval()
    transformers.AttentionInterface.register("custom", lambda *_, **__: pytest.fail("was used"))
    model.set_attn_implementation("custom")

    def state():
        return (
            [(each.training, "forward" in vars(each)) for each in model.modules()],
            [(each.data_ptr(), each.dtype, each.grad) for each in model.parameters()],
            len(model.lm_head._forward_pre_hooks),
            model.config._attn_implementation,
            torch.get_float32_matmul_precision(),
            torch.get_rng_state().tolist(),
        )

    tokens = pickle.loads(pickle.dumps(scoring.tokenize(model, TOKENIZER, SENTENCES)))
    torch.set_float32_matmul_precision("medium")
    try:
        before = state()
        with torch.autocast("cpu"):
            assert scoring.score(model, tokens) == expected
        with pytest.raises(ZeroDivisionError):
            scoring.score(model, tokens, progress=lambda *_: 1 / 0)
        assert state() == before
    finally:
        torch.set_float32_matmul_precision("highest")


@pytest.mark.parametrize(
    ("name", "longest"),
    [("GPT2LMHeadModel", 99), ("BertForMaskedLM", 98), ("RobertaForMaskedLM", 96)],
)
def test_a_long_or_empty_sentence_is_dropped_and_never_cut(name, longest):
    tokenizer = letters()
    tokenizer.backend_tokenizer.enable_truncation(5)
    result = scores(tiny(name), ["a " * longest, "a " * (longest + 1), "", "b"], tokenizer)
    assert result["sum"].is_null().to_pylist() == [False, True, True, False]
    assert result["tokens"].to_pylist() == [longest, longest + 1, 0, 1]
    assert scores(tiny(name), [[], ["a"] * 2000])["mean"].null_count == 2
    assert len(scores(tiny(name), [])) == 0


@pytest.mark.parametrize("kind", [models.WordPiece, models.WordLevel])
def test_special_tokens_in_a_sentence_stay_text(kind):
    tokens = scoring.tokenize(tiny(), letters(model=kind), ["a <|endoftext|> [MASK] [PAD]"])
    assert tokens.ids.tolist() == [START, PIECES.index("a"), 0, 0, 0]


def byte_level(**options):
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    pieces = ["<|endoftext|>", *alphabet, "Ġd"]
    backend = Tokenizer(models.BPE({piece: at for at, piece in enumerate(pieces)}, [("Ġ", "d")]))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    backend.post_processor = processors.ByteLevel(**options)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, bos_token=pieces[0])


@pytest.mark.parametrize("trim", [False, True])
def test_words_are_tokenized_as_in_training_and_keep_their_pieces(trim):
    tokenizer = byte_level(trim_offsets=trim)
    words = [["do", "n't", "é", "do"], ["a b", "<|endoftext|>"]]
    flags = [[True, False, True, False], [False, True]]
    tokens = scoring.tokenize(tiny(), tokenizer, pa.array(words), pa.array(flags))
    first, second = np.split(np.arange(len(tokens.ids)), tokens.offsets[1:-1])
    pieces = tokenizer.convert_ids_to_tokens(tokens.ids[first][1:].tolist())
    assert pieces == ["Ġd", "o", "Ġ", "n", "'", "t", "Ġ", "Ã", "©", "Ġd", "o"]
    assert tokens.words[first].tolist() == [-1, 0, 0, 1, 1, 1, 1, 2, 2, 2, 3, 3]
    assert tokens.function[first].tolist() == [word in (0, 2) for word in tokens.words[first]]
    assert tokens.words[second].tolist() == [-1, *[0] * 4, *[1] * 14]
    assert tokens.function[second].sum() == 14
    assert (tokens.ids == 0).sum() == 2


@pytest.mark.parametrize("name", ["GPT2LMHeadModel", "Gemma2ForCausalLM"])
@torch.no_grad()
def test_masking_equals_a_mask_written_by_hand(name):
    model, words = tiny(name), [sentence.split() for sentence in SENTENCES[:40]]
    flags = [(RANDOM.random(len(sentence)) < 0.4).tolist() for sentence in words]
    table = pa.table(
        {"good_words": words[:20], "bad_words": words[20:]}
        | {"good_function": flags[:20], "bad_function": flags[20:]}
    )
    scored = ablation.masking(model, table, accuracy.tokenize_pairs(model, TOKENIZER, table))
    found = scored["good_sum"].to_pylist() + scored["bad_sum"].to_pylist()
    for sentence, function, score in zip(words, flags, found, strict=True):
        ids = [START, *TOKENIZER(" ".join(sentence))["input_ids"][1:-1]]
        blocked = [False, *np.repeat(function, [len(word) for word in sentence])]
        mask = torch.ones(len(ids), len(ids), dtype=torch.bool).tril()
        mask[blocked, :] = mask[:, blocked] = False
        mask.fill_diagonal_(True)
        added = torch.where(mask, 0, -1e9)[None, None]
        logits = model(torch.tensor([ids]), attention_mask=added).logits[0]
        expected = logits.log_softmax(1)[range(len(ids) - 1), ids[1:]].sum().item()
        assert score == pytest.approx(expected, abs=1e-4)


def test_a_folder_is_opened_whole_or_refused(tmp_path):
    with pytest.raises(InputError, match="neither a folder nor"):
        scoring_models.load(str(tmp_path / "missing"))
    tiny("BertForMaskedLM").save_pretrained(tmp_path)
    with pytest.raises(InputError, match="tokenizer"):
        scoring_models.load(str(tmp_path))
    TOKENIZER.save_pretrained(tmp_path)
    model, tokenizer = scoring_models.load(str(tmp_path), "cpu")
    assert scores(model, ["a bc"], tokenizer) == scores(tiny("BertForMaskedLM"), ["a bc"])
    with pytest.raises(InputError, match="no device 'gpu'"):
        scoring_models.load(str(tmp_path), "gpu")
    tiny("BertForMaskedLM").bert.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="not a whole language model"):
        scoring_models.load(str(tmp_path))
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError):
        scoring_models.load(str(tmp_path))


def test_neither_pickles_nor_a_folders_code_are_run(tmp_path):
    tiny().config.save_pretrained(tmp_path)
    TOKENIZER.save_pretrained(tmp_path)
    torch.save(tiny().state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="safetensors"):
        scoring_models.load(str(tmp_path))
    config = {"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "mine.py").write_text("raise SystemExit('was run')")
    with pytest.raises(InputError, match="custom code"):
        scoring_models.load(str(tmp_path))


@pytest.fixture
def saved(tmp_path):
    """`saved(file, **keys)` is a whole model's folder, with these keys added to that file."""

    def save(file, **keys):
        tiny().save_pretrained(tmp_path)
        TOKENIZER.save_pretrained(tmp_path)
        path = tmp_path / file
        before = json.loads(path.read_text()) if path.exists() else {}
        path.write_text(json.dumps(before | keys))
        (tmp_path / "mine.py").write_text("raise SystemExit('was run')")
        return str(tmp_path)

    return save


@pytest.mark.parametrize(
    ("file", "keys"),
    [
        ("config.json", {"auto_map": {"AutoModelForCausalLM": "mine.Model"}}),
        ("config.json", {"attn_implementation": "nobody/kernel"}),
        ("config.json", {"_attn_implementation": "nobody/kernel"}),
        ("config.json", {"_attn_implementation_internal": "nobody/kernel"}),
        ("tokenizer_config.json", {"auto_map": {"AutoTokenizer": [None, "mine.Tokenizer"]}}),
        ("tokenizer_config.json", {"chat_template": "{{ raise_exception('was rendered') }}"}),
    ],
)
def test_code_that_a_folder_names_is_ignored(file, keys, saved):
    model, tokenizer = scoring_models.load(saved(file, **keys))
    assert model.config._attn_implementation == "sdpa"
    assert scores(model, ["a bc"], tokenizer) == scores(tiny(), ["a bc"])


@pytest.mark.parametrize(
    ("file", "keys"),
    [
        ("config.json", {"transformers_weights": "adapter_model.bin"}),
        ("model.safetensors.index.json", {"weight_map": {"lm_head.weight": "shard.bin"}}),
        ("config.json", {"quantization_config": {"quant_method": "mxfp4"}}),
    ],
)
def test_other_ways_to_a_pickle_or_a_kernel_are_refused(file, keys, saved):
    with pytest.raises(InputError, match=r"must be safetensors|quantized"):
        scoring_models.load(saved(file, **keys))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "paradigms"), [("openai-community/gpt2", 1), ("google-bert/bert-base-uncased", 6)]
)
def test_agreement_with_minicons(name, paradigms, data):
    from minicons import scorer

    table = pairs.sample(pairs.read([data("blimp")]), 1).take(np.arange(0, 67, paradigms * 2))
    sentences = table["good"].to_pylist() + table["bad"].to_pylist()
    model, tokenizer = scoring_models.load(name, "cpu")
    found = scores(model, sentences, tokenizer)
    if "bert" in name:
        tokenizer.batch_encode_plus = tokenizer.__call__  # its name before Transformers 5
        peer = scorer.MaskedLMScorer(model, tokenizer=tokenizer)
        options = {"PLL_metric": "within_word_l2r"}
    else:
        peer = scorer.IncrementalLMScorer(model, tokenizer=tokenizer)
        options = {"bos_token": True}
    expected = peer.sequence_score(sentences, lambda x: (x.sum().item(), len(x)), **options)
    sums, counts = np.array(expected).T
    np.testing.assert_allclose(found["sum"], sums, atol=1e-3, rtol=0)
    assert found["tokens"].to_pylist() == counts.tolist()
