"""Open a model from a folder or the Hugging Face hub, in a way that cannot run its code."""

import re
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from typolearn.errors import InputError


def load(name: str, device: str | None = None) -> tuple[Any, Any]:
    """The causal or masked model in float32, on a GPU if there is one, and its tokenizer."""
    place = _device(device)
    if Path(name).exists() and not (Path(name) / "config.json").is_file():
        raise InputError(f"{name}: not a model's folder, since it holds no config.json")
    if not Path(name).exists() and not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name):
        raise InputError(f"{name}: neither a folder nor the name of a hub model")
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        model, loading = _loader(config).from_pretrained(
            name,
            config=config,
            dtype=torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(f"{name}: {str(error).strip().splitlines()[0]}") from error
    # Transformers fills in missing weights at random, and a missing vocabulary with a stub.
    if missing := sorted(loading["missing_keys"]):
        raise InputError(f"{name}: not a whole language model, since it lacks {missing[0]}")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"{name}: the tokenizer's files are missing")
    return model.to(place), tokenizer


def _loader(config: Any) -> Any:
    """BERT has both kinds of head, so what was saved decides, and then what the family offers."""
    if config.is_encoder_decoder:
        raise ValueError("an encoder-decoder model cannot score a sentence on its own")
    saved_masked = any(name.endswith("ForMaskedLM") for name in config.architectures or [])
    is_encoder = not getattr(config, "is_decoder", False)
    if saved_masked or (is_encoder and type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING):
        return transformers.AutoModelForMaskedLM
    return transformers.AutoModelForCausalLM


def _device(name: str | None) -> torch.device:
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    known = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if name not in known and f"{name}:0" not in known:
        raise InputError(f"no device {name!r} here. Choose from: {', '.join(known)}.")
    return torch.device(name)
