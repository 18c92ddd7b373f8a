"""Which encoders we can run, and which of a folder's files each one needs."""

import importlib.util
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from wassa_tf.errors import InputError

CONFIG, WEIGHTS, SHARD_INDEX = "config.json", "model.safetensors", "model.safetensors.index.json"
FAMILIES = {"roberta": "RoBERTa", "bert": "BERT", "xlm-roberta": "XLM-R"}  # by `model_type`
# The values of `hidden_act` that `layers.py` computes.
ACTIVATIONS = ("gelu", "gelu_new", "gelu_pytorch_tanh", "relu", "silu", "swish")
# The forms that a tokenizer is saved in. The first that a folder has in full is read.
BPE_FILES, JSON_FILES = ("vocab.json", "merges.txt"), ("tokenizer.json",)
_TOKENIZER_FILES = (BPE_FILES, JSON_FILES, ("vocab.txt", "tokenizer_config.json"))
# What `transformers` assumes where a config says nothing.
_DEFAULTS = {
    "hidden_act": "gelu",
    "layer_norm_eps": 1e-12,
    "hidden_dropout_prob": 0.1,
    "attention_probs_dropout_prob": 0.1,
    "position_embedding_type": "absolute",
    "is_decoder": False,
}
_SIZES = ("hidden_size", "num_hidden_layers", "num_attention_heads", "max_position_embeddings")
_SUPPORTED_SETTINGS = {
    "hidden_act": ACTIVATIONS,
    "position_embedding_type": ("absolute",),
    "is_decoder": (False,),
}
_USUAL_SPELLINGS = {
    name.lower(): name
    for name in ("ModernBERT", "DistilBERT", "DeBERTa", "DeBERTa-v2", "MPNet", "ALBERT", "ELECTRA")
}


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise damaged(path.parent, f"{path.name}: {error}") from error


def damaged(folder: Path, cause: object) -> InputError:
    return InputError(f"The encoder in {folder} is damaged ({cause}). Delete it and get it again.")


def read_config(folder: Path) -> dict[str, Any]:
    return _DEFAULTS | read_json(folder / CONFIG)


def needed_files(name: str, folder: Path, has: Callable[[str], bool]) -> tuple[str, ...]:
    """The files that the encoder `name` is read from, or a refusal.

    `has` says whether a file is in `folder`, and may download it first. The weights come last,
    so that an encoder that we cannot run is refused before they are fetched.
    """
    if not has(CONFIG):
        raise InputError(f"The encoder {name} has no {CONFIG}. Name a model saved by transformers.")
    check_config(name, folder)
    return CONFIG, *tokenizer_files(name, has), *_weight_files(name, folder, has)


def tokenizer_files(name: str, has: Callable[[str], bool]) -> tuple[str, ...]:
    for files in _TOKENIZER_FILES:
        if all(map(has, files)):
            return files
    forms = ", or ".join(" with ".join(files) for files in _TOKENIZER_FILES)
    raise InputError(
        f"The encoder {name} has no tokenizer that we read: {forms}. In transformers, "
        "AutoTokenizer's save_pretrained writes one."
    )


def _weight_files(name: str, folder: Path, has: Callable[[str], bool]) -> tuple[str, ...]:
    if has(WEIGHTS):
        return (WEIGHTS,)
    if not has(SHARD_INDEX):
        raise InputError(
            f"The encoder {name} has no safetensors file. Weights in a pickle, such as "
            "pytorch_model.bin, can run code and are never loaded. If you trust them, convert them "
            "with save_pretrained in transformers."
        )
    shards = sorted(set(read_json(folder / SHARD_INDEX).get("weight_map", {}).values()))
    for shard in shards:
        if Path(shard).name != shard or not has(shard):
            raise damaged(folder, f"its shard {shard} is not there")
    return SHARD_INDEX, *shards


def check_config(name: str, folder: Path) -> None:
    config = read_config(folder)
    kind = str(config.get("model_type", "A config with no model_type"))
    if kind not in FAMILIES:
        raise InputError(
            f"{_USUAL_SPELLINGS.get(kind, kind)} is not supported, so {name} cannot be the "
            f"encoder. Choose one of these families: {', '.join(FAMILIES.values())}."
        )
    for setting, supported in _SUPPORTED_SETTINGS.items():
        if config[setting] not in supported:
            raise InputError(
                f"{name} has {setting} {config[setting]}, which is not supported. Choose an "
                f"encoder that has {' or '.join(map(str, supported))}."
            )
    for size in _SIZES:
        if not isinstance(config.get(size), int):
            raise damaged(folder, f"config.json gives no whole number for {size}")
    if kind == "xlm-roberta":
        require_text_ops(name)


def require_text_ops(name: str) -> None:
    if importlib.util.find_spec("tensorflow_text") is None:
        raise InputError(
            f"The tokenizer of {name} needs tensorflow-text, which is not installed and has no "
            "build for Windows. There, use WSL or an English model, such as the default. "
            "Elsewhere, run: pip install tensorflow-text"
        )
