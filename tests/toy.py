"""A toy-sized RoBERTa with random weights, in the hub's file format."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import safetensors.numpy
from tokenizers import ByteLevelBPETokenizer

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
CASES = ROOT / "tests/cases"
WIDTH, DEPTH, POSITIONS = 32, 2, 514


def write_toy_encoder(folder, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(
        pd.read_csv(EXAMPLES / "train.csv")["essay"],
        vocab_size=1500,
        special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"],
        show_progress=False,
    )
    tokenizer.save_model(str(folder))

    random, tensors = np.random.default_rng(seed), {}

    def add(name, *shape, mean=0.0, spread=0.1):
        tensors[f"roberta.{name}"] = random.normal(mean, spread, shape).astype(np.float32)

    def add_norm(name):
        add(f"{name}.LayerNorm.weight", WIDTH, mean=1.0)
        add(f"{name}.LayerNorm.bias", WIDTH)

    add("embeddings.word_embeddings.weight", tokenizer.get_vocab_size(), WIDTH, spread=1.0)
    add("embeddings.position_embeddings.weight", POSITIONS, WIDTH)
    add("embeddings.token_type_embeddings.weight", 1, WIDTH)
    add_norm("embeddings")
    shapes = {
        **{f"attention.self.{name}": (WIDTH, WIDTH) for name in ("query", "key", "value")},
        "attention.output.dense": (WIDTH, WIDTH),
        "intermediate.dense": (2 * WIDTH, WIDTH),
        "output.dense": (WIDTH, 2 * WIDTH),
    }
    for layer in (f"encoder.layer.{index}" for index in range(DEPTH)):
        for name, shape in shapes.items():
            add(f"{layer}.{name}.weight", *shape)
            add(f"{layer}.{name}.bias", shape[0])
        add_norm(f"{layer}.attention.output")
        add_norm(f"{layer}.output")
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")

    config = {
        "model_type": "roberta",
        "hidden_size": WIDTH,
        "num_hidden_layers": DEPTH,
        "num_attention_heads": 2,
        "max_position_embeddings": POSITIONS,
        "pad_token_id": 1,
        "layer_norm_eps": 1e-5,
        "hidden_dropout_prob": 0.1,
        "attention_probs_dropout_prob": 0.1,
    }
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def write_toy_nrc(folder):
    """Made-up words and scores, in the official files' format."""
    words = {"fear": "afraid", "sadness": "sad", "disgust": "sick", "anger": "angry", "joy": "glad"}
    lines = "".join(f"{word}\t{emotion}\t0.75\n" for emotion, word in words.items())
    (folder / "NRC-Emotion-Intensity-Lexicon-v1.txt").write_text(lines)
    (folder / "NRC-VAD-Lexicon.txt").write_text("sad\t0.25\t0.5\t0\n")
    return folder
