"""Choosing the tokenizer that an encoder's files describe."""

from pathlib import Path

from wassa_tf.encoder.families import damaged, require_text_ops
from wassa_tf.encoder.tokenizers.bpe import Tokenizer
from wassa_tf.encoder.tokenizers.subwords import (
    Description,
    SubwordTokenizer,
    read_description,
    unsupported,
)
from wassa_tf.encoder.tokenizers.wordpiece import WordPieceTokenizer
from wassa_tf.errors import InputError


def load_tokenizer(folder: Path) -> SubwordTokenizer:
    """The files decide, not the family: some BERTs have XLM-R's tokenizer."""
    try:
        description = read_description(folder)
        return _class_for(folder, description)(folder, description)
    except InputError:
        raise
    except (KeyError, ValueError) as error:
        raise damaged(folder, f"its tokenizer: {error!r}") from error


def _class_for(folder: Path, description: Description) -> type[SubwordTokenizer]:
    model = description["model"]
    # The oldest files name no type.
    untyped = "BPE" if "merges" in model else "Unigram" if "unk_id" in model else "WordPiece"
    kind = model.get("type", untyped)
    if kind == "BPE":
        return Tokenizer
    if kind == "WordPiece":
        return WordPieceTokenizer
    if kind != "Unigram":
        raise unsupported(folder, f"a {kind} model")
    # Imported only now, so that English models run where tensorflow-text cannot be installed.
    require_text_ops(str(folder))
    from wassa_tf.encoder.tokenizers.sentencepiece import SentencePieceTokenizer

    return SentencePieceTokenizer
