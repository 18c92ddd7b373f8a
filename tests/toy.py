"""Toy-sized encoders with random weights, in the hub's file format."""

import json
import math
import string
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import safetensors.numpy
from tokenizers import (
    BertWordPieceTokenizer,
    ByteLevelBPETokenizer,
    Tokenizer,
    models,
    pre_tokenizers,
)

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
CASES = ROOT / "tests/cases"
SMALL_BERT = "sentence-transformers/all-MiniLM-L6-v2"  # a real one, for slow tests
WIDTH, DEPTH, POSITIONS = 32, 2, 514


def _write_bpe(folder, essays):
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(
        essays,
        vocab_size=1500,
        special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"],
        show_progress=False,
    )
    tokenizer.save_model(str(folder))
    return tokenizer.get_vocab_size()


# The library's WordPiece and unigram trainers give another vocabulary on each run.
def _common_words(essays):
    words = Counter(word for essay in essays for word in essay.lower().split() if word.isalpha())
    return [word for word, _ in words.most_common(800)]


_PARTS = [*string.ascii_letters, *string.digits, *string.punctuation, *"éжаль难过", "ing", "ed"]


def _write_wordpiece(folder, essays):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *_PARTS, *_common_words(essays)]
    tokens = dict.fromkeys([*tokens, *(f"##{part}" for part in _PARTS)])
    tokenizer = BertWordPieceTokenizer({token: id for id, token in enumerate(tokens)})
    tokenizer.save(str(folder / "tokenizer.json"))
    return len(tokens)


def _write_unigram(folder, essays):
    pieces = ["▁", *(f"▁{word}" for word in _common_words(essays)), *_PARTS]
    scored = [(piece, -math.log(9 + rank)) for rank, piece in enumerate(pieces)]
    control = [(token, 0.0) for token in ("<s>", "<pad>", "</s>", "<unk>", "<mask>")]
    tokenizer = Tokenizer(models.Unigram(control + scored, unk_id=3))
    steps = [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps)
    tokenizer.save(str(folder / "tokenizer.json"))
    return tokenizer.get_vocab_size()


def write_toy_encoder(folder, seed=0, family="roberta"):
    """`family` is "roberta", "bert" or "xlm-roberta". The last needs tensorflow-text to run."""
    folder.mkdir(parents=True, exist_ok=True)
    write = {"roberta": _write_bpe, "bert": _write_wordpiece, "xlm-roberta": _write_unigram}[family]
    vocabulary_size = write(folder, pd.read_csv(EXAMPLES / "train.csv")["essay"])
    is_bert = family == "bert"

    random, tensors = np.random.default_rng(seed), {}

    def add(name, *shape, mean=0.0, spread=0.1):
        tensors[f"{'bert' if is_bert else 'roberta'}.{name}"] = random.normal(
            mean, spread, shape
        ).astype(np.float32)

    def add_norm(name):
        add(f"{name}.LayerNorm.weight", WIDTH, mean=1.0)
        add(f"{name}.LayerNorm.bias", WIDTH)

    add("embeddings.word_embeddings.weight", vocabulary_size, WIDTH, spread=1.0)
    add("embeddings.position_embeddings.weight", POSITIONS, WIDTH)
    add("embeddings.token_type_embeddings.weight", 2 if is_bert else 1, WIDTH)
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
        "model_type": family,
        "hidden_size": WIDTH,
        "num_hidden_layers": DEPTH,
        "num_attention_heads": 2,
        "max_position_embeddings": POSITIONS,
        "pad_token_id": 0 if is_bert else 1,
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
