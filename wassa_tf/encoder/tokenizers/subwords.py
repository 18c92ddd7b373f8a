"""What the tokenizers share: their files in one form, their interface, and their last step."""

from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from wassa_tf.encoder import families
from wassa_tf.encoder.tuning import TOKENIZER, stored_json
from wassa_tf.errors import InputError

Description = dict[str, Any]  # laid out as a tokenizer.json is

_CONTROL_TOKENS = (("<s>", "</s>", "<pad>", "<mask>"), ("[CLS]", "[SEP]", "[PAD]", "[MASK]"))


def read_description(folder: Path) -> Description:
    """A folder's tokenizer, whichever files it was saved in. A file is a whole stored encoder."""
    if folder.is_file():
        return stored_json(folder, TOKENIZER)
    files = families.tokenizer_files(str(folder), lambda name: (folder / name).is_file())
    if files == families.JSON_FILES:
        return families.read_json(folder / "tokenizer.json")
    if files == families.BPE_FILES:
        lines = (folder / "merges.txt").read_text("utf-8").split("\n")
        merges = [line for line in lines if line and not line.startswith("#version")]
        model = {
            "type": "BPE",
            "vocab": families.read_json(folder / "vocab.json"),
            "merges": merges,
        }
        return {"model": model, "pre_tokenizer": {"type": "ByteLevel"}}

    settings = families.read_json(folder / "tokenizer_config.json")
    if (kind := settings.get("tokenizer_class") or "") not in (
        "",
        "BertTokenizer",
        "BertTokenizerFast",
    ):
        raise unsupported(folder, kind)
    tokens = (folder / "vocab.txt").read_text("utf-8").removesuffix("\n").split("\n")
    return {
        "model": {"type": "WordPiece", "vocab": {token: id for id, token in enumerate(tokens)}},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "normalizer": {
            "type": "BertNormalizer",
            "lowercase": settings.get("do_lower_case", True),
            "strip_accents": settings.get("strip_accents"),
            "handle_chinese_chars": settings.get("tokenize_chinese_chars", True),
        },
    }


def unsupported(folder: Path, what: str) -> InputError:
    return InputError(
        f"The tokenizer in {folder} uses {what}, which is not supported. Choose an encoder with "
        "the usual tokenizer of RoBERTa, BERT or XLM-R."
    )


def steps_of(description: Description) -> dict[str, dict[str, Any]]:
    """The settings of each step that comes before the vocabulary, by the step's type."""
    steps = []
    for stage in ("normalizer", "pre_tokenizer"):
        if step := description.get(stage):
            steps += step.get("normalizers", step.get("pretokenizers", [step]))
    return {step["type"]: step for step in steps}


class SubwordTokenizer(keras.layers.Layer):
    """Strings of shape [batch] to ragged token ids. A typed `<mask>` is ordinary text.

    Args:
        folder: The encoder's folder.
        description: Its tokenizer, if the caller has read that already.
    """

    required_steps: frozenset[str] = frozenset()
    optional_steps: frozenset[str] = frozenset()

    def __init__(
        self, folder: str | Path, description: Description | None = None, **kwargs: object
    ) -> None:
        super().__init__(**kwargs)
        self.folder = Path(folder)
        description = description or read_description(self.folder)
        steps = steps_of(description)
        if steps.keys() - self.optional_steps != self.required_steps:
            raise unsupported(self.folder, f"the steps [{', '.join(steps)}]")
        added = description.get("added_tokens") or []
        if words := [token["content"] for token in added if not token["special"]]:
            raise unsupported(self.folder, f"added tokens such as {words[0]!r}")

        ids = self._load(description["model"], steps) | {
            token["content"]: token["id"] for token in added
        }
        control = next((tokens for tokens in _CONTROL_TOKENS if ids.keys() >= {*tokens}), None)
        if control is None:
            raise unsupported(self.folder, "control tokens of its own")
        self.start_id, self.end_id, self.pad_id, self.mask_id = (ids[token] for token in control)
        # Traced once, for every graph and every eager call that uses it.
        signature = [tf.TensorSpec([None], tf.string)]
        self._traced = tf.function(self._tokenize, signature, autograph=False)

    def _load(self, model: dict[str, Any], steps: dict[str, dict[str, Any]]) -> dict[str, int]:
        """Build the tables, and give each token's id."""
        raise NotImplementedError

    def _split(self, texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The stretches that no token crosses, and the index of the text that each came from."""
        raise NotImplementedError

    def _encode(self, chunks: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Every chunk's ids in one vector, and the row splits that part them."""
        raise NotImplementedError

    def call(self, texts: tf.Tensor) -> tf.RaggedTensor:
        return self._traced(texts)

    def _tokenize(self, texts: tf.Tensor) -> tf.RaggedTensor:
        chunks, segment_ids = self._split(texts)
        distinct, which = tf.unique(chunks)
        ids, id_splits = (tf.cast(part, tf.int32) for part in self._encode(distinct))
        starts, ends = tf.gather(id_splits, which), tf.gather(id_splits, which + 1)
        places = tf.raw_ops.RaggedRange(starts=starts, limits=ends, deltas=1, Tsplits=tf.int32)
        text_splits = tf.gather(places.rt_nested_splits, row_splits(segment_ids, tf.size(texts)))
        values = tf.gather(ids, places.rt_dense_values)
        return tf.RaggedTensor.from_row_splits(values, text_splits, validate=False)

    def compute_output_spec(self, texts: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor((texts.shape[0], None), "int32", ragged=True)

    def get_config(self) -> dict[str, object]:
        return super().get_config() | {"folder": str(self.folder)}


def row_splits(segment_ids: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """Where each row starts, and the last ends, given each item's row in sorted order."""
    return tf.searchsorted(segment_ids, tf.range(rows + 1))
